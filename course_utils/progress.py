"""A progress bar for notebooks and terminals that is erased when it completes."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm

PROGRESS_KEY = "course_progress"  # marks a bar's output, so that it is never committed


class _NotebookStream:
    """A stream for tqdm that updates one cell output; stderr would leave a red block there."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self.handle = DisplayHandle()
        self.publish = self.handle.display

    def write(self, text: str) -> None:
        if text.strip("\r"):
            bundle = {"text/plain": text.strip()} if text.strip() else {}
            self.publish(bundle, raw=True, metadata={PROGRESS_KEY: True})
            self.publish = self.handle.update


def progress[T](items: Iterable[T], total: int | None = None, label: str = "") -> Iterator[T]:
    """Iterate with a progress bar, which appears once the loop has run for a second.

    Args:
        items: The iterable.
        total: The number of items, if `items` has no length.
        label: The text before the bar.

    Yields:
        Each of `items`, unchanged.
    """
    options: dict[str, Any] = {"leave": False, "delay": 1, "mininterval": 0.3, "position": 0}
    if "ipykernel" in sys.modules:
        yield from tqdm(items, label, total, file=_NotebookStream(), ncols=90, **options)
    else:
        yield from tqdm(items, label, total, disable=not sys.stderr.isatty(), **options)
