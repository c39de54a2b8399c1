"""The exception for invalid input."""

from collections.abc import Callable


class InputError(ValueError):
    """An argument or file is invalid. The message is one line that names it and the cause."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would obscure the message.
        return [f"{type(self).__name__}: {self}"]


def capture_error[T](function: Callable[..., T], path: object, *args: object) -> T | InputError:
    """Return `function(path, *args)` or its error, so that no single file ends a batch."""
    try:
        return path if isinstance(path, InputError) else function(path, *args)
    except InputError as error:
        return error
    except Exception as error:  # decoders raise many types on a damaged file
        return InputError(f"{path}: cannot be processed ({type(error).__name__}: {error})")
