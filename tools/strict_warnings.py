"""As a kernel's PYTHONSTARTUP file, this makes any warning fail the cell that raises it."""

import warnings

warnings.simplefilter("error")
# Colab's Matplotlib 3.10.0 and ipykernel 6.17 themselves call deprecated functions.
warnings.filterwarnings("ignore", category=DeprecationWarning, module="matplotlib|ipykernel")
warnings.filterwarnings("ignore", "'parseAll' argument")  # Matplotlib again, inside pyparsing
warnings.filterwarnings("ignore", "Deprecated in traitlets 4.1")  # as does its ipywidgets 7.7
# At shutdown, ipykernel warns that its own `do_shutdown` is not a coroutine.
warnings.filterwarnings("ignore", category=PendingDeprecationWarning, module="ipykernel")
