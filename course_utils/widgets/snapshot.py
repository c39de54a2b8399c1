"""A panel's views as one static figure, for readers who have no running kernel."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils import plots
from course_utils.widgets.views import Bars, Grid, Note, Picture, View

PAGE_WIDTH = 900  # in screen pixels, as are the next two
GAP_WIDTH = 36
LINE_HEIGHT = 20
LINE_LENGTH = 115  # in characters


def _draw_view(ax: Axes, view: View) -> tuple[float, float]:
    """Draw `view` on `ax`, and return its (width, height) in screen pixels."""
    for mark in getattr(view, "marks", ()):
        plots.draw_outline(ax, *mark)
    match view:
        case Picture():
            plots.image(ax, rgb := view.render_rgb(), view.title, interpolation="nearest")
            return view.width, view.width * rgb.shape[0] / rgb.shape[1]
        case Grid():
            grid = view.render()
            plots.image(ax, grid["fills"], view.title, aspect="auto")
            colours = np.where(grid["is_dark"], "white", plots.INK)
            plots.annotate_cells(ax, grid["values"], colours, size=7.5)
            ax.set_xticks(range(len(view.column_labels)), view.column_labels, parse_math=False)
            ax.set_yticks(range(len(view.row_labels)), view.row_labels, parse_math=False)
            return colours.shape[1] * grid["cell_width"], colours.shape[0] * 24
        case Bars():
            ax.barh(range(len(view.labels)), np.asarray(view.values))
            ax.set_yticks(range(len(view.labels)), view.labels, parse_math=False)
            ax.set(xlim=(0, 1), ylim=(len(view.labels) - 0.5, -0.5))
            ax.set_title(view.title, parse_math=False)
            return 200, LINE_HEIGHT * len(view.labels)
        case Note():
            ax.text(0, 1, text := textwrap.fill(view.text, LINE_LENGTH), va="top", parse_math=False)
            ax.set_axis_off()
            return PAGE_WIDTH, LINE_HEIGHT * len(text.splitlines())


def render_snapshot(views: Sequence[View]) -> Figure:
    """Lay `views` out in rows, as the browser does."""
    # The figure is 100 pixels square. Its axes lie outside it, and saving crops to their extent.
    fig = Figure(figsize=(1, 1), dpi=100)
    left = top = bottom = 0.0
    for view in views:
        width, height = _draw_view(ax := fig.add_axes((0, 0, 1, 1)), view)
        outer_width = max(width, 7.5 * len(getattr(view, "title", "")))
        if left + outer_width > PAGE_WIDTH:
            left, top = 0, bottom
        margin = 0 if isinstance(view, Note) else LINE_HEIGHT + 4
        bounds = (left + (outer_width - width) / 2, -top - margin - height, width, height)
        ax.set_position(tuple(np.divide(bounds, 100)))
        left += outer_width + GAP_WIDTH
        bottom = max(bottom, top + margin + height + max(margin, 4))
    return fig
