"""What each notebook's first cell sets up."""

import numpy as np
from IPython.core.getipython import get_ipython

from course_utils import plots
from course_utils.compilation import configure_jax
from course_utils.notebook.staleness import track_staleness


def configure_notebook() -> None:
    """Configure JAX, the plot style and array printing, and track stale values."""
    configure_jax()
    plots.apply_style()
    np.set_printoptions(precision=4, suppress=True, linewidth=100)
    if shell := get_ipython():
        track_staleness(shell)
