"""Boxes joined by arrows, from which the diagrams of networks are made."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils import plots

PALE_BLUE = "#cfe6f5"
PALE_ORANGE = "#fbe6bd"


def create_canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """Create blank axes of `width` × `height` inches, with data coordinates in inches."""
    fig, ax = plots.figure(size=(width, height))
    plots.hide_axes(ax, xlim=(0, width), ylim=(0, height))
    return fig, ax


def draw_box(ax: Axes, centre: tuple[float, float], text: str, fill: str = PALE_BLUE) -> Any:
    """Draw `text` in a rounded box at `centre`, and return the artist for `draw_arrow`."""
    outline = {"boxstyle": "round,pad=0.55", "facecolor": fill, "edgecolor": plots.GREY}
    return ax.text(*centre, text, ha="center", va="center", size=11, bbox=outline)


def draw_arrow(ax: Axes, start: Any, end: Any, label: str = "", along: float = 0.5) -> None:
    """Draw an arrow from box `start` to box `end`, with `label` at the fraction `along` of it."""
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    tail, head = np.array(start.get_position()), np.array(end.get_position())
    style = {"arrowstyle": "-|>", "color": plots.INK} | ends
    ax.annotate("", tuple(head), tuple(tail), arrowprops=style)
    if label:
        x, y = tail + along * (head - tail)
        background = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        ax.text(x, y, label, ha="center", va="center", size=11, bbox=background)


def draw_path(ax: Axes, boxes: Sequence[Any], labels: Sequence[str] = ()) -> None:
    """Draw an arrow from each of `boxes` to the next, with the corresponding one of `labels`."""
    for start, end, label in zip_longest(boxes[:-1], boxes[1:], labels, fillvalue=""):
        draw_arrow(ax, start, end, label)


def draw_chain(ax: Axes, stages: Iterable[tuple], labels: Sequence[str] = ()) -> list[Any]:
    """Draw and return a box for each (centre, text[, fill]) of `stages`, joined by `draw_path`."""
    boxes = [draw_box(ax, *stage) for stage in stages]
    draw_path(ax, boxes, labels)
    return boxes
