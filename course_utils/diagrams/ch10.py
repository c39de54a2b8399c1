"""Drawings of small graphical models: circles for variables, lines for links."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from course_utils import plots

type Links = Iterable[tuple[int, int]]
type Positions = Sequence[tuple[float, float]]

ARROW_STYLE = {"arrowstyle": "-|>", "shrinkA": 13, "shrinkB": 13}


def draw_graph(
    ax: Axes, positions: Positions, links: Links, title: str, filled: Sequence[int] = ()
) -> None:
    """Numbered variables at (x, y) `positions`; those listed in `filled` are filled in."""
    for a, b in links:
        ax.plot(*zip(positions[a], positions[b]), color=plots.GREY, zorder=1)
    for variable, position in enumerate(positions):
        face, text = (plots.INK, "white") if variable in filled else ("white", plots.INK)
        ax.add_patch(Circle(position, 0.22, facecolor=face, edgecolor=plots.INK, zorder=2))
        ax.text(*position, str(variable), color=text, ha="center", va="center_baseline", fontsize=9)
    plots.hide_axes(ax, aspect="equal", title=title)


def draw_messages(ax: Axes, positions: Positions, links: Links, colour: str) -> None:
    """Draw a curved arrow beside each (sender, receiver) of `links`."""
    style = ARROW_STYLE | {"connectionstyle": "arc3,rad=-0.4", "color": colour}
    for sender, receiver in links:
        ax.annotate("", positions[receiver], positions[sender], arrowprops=style)


def draw_cells(ax: Axes, matrix: np.ndarray, title: str, outlined_rows: Iterable[int] = ()) -> None:
    """Draw a small non-negative `matrix`, and outline one of `outlined_rows` in each column."""
    rows, columns = map(range, matrix.shape)
    plots.draw_matrix(ax, matrix, np.char.mod("%.2f", matrix), rows, columns, vmin=0)
    ax.set(title=title, xlabel="column", ylabel="row")
    for column, row in enumerate(outlined_rows):
        corner = (column - 0.46, row - 0.46)
        ax.add_patch(Rectangle(corner, 0.92, 0.92, fill=False, edgecolor=plots.RED, linewidth=2))


def lay_out_grid(height: int, width: int) -> tuple[Positions, list[tuple[int, int]]]:
    """The positions and links of a grid of pixels, numbered row by row."""
    positions = [(column, -row) for row in range(height) for column in range(width)]
    horizontal = [(a, a + 1) for a in range(len(positions)) if (a + 1) % width]
    return positions, horizontal + [(a, a + width) for a in range(len(positions) - width)]


def show_message_passing() -> None:
    """What goes into one message, and the two passes that send them all."""
    positions = [(2.4, 0), (1.2, 0), (0.2, 0.6), (0.2, -0.6), (3.4, 0.6), (3.4, -0.6)]
    outward = [(0, 1), (1, 2), (1, 3), (0, 4), (0, 5)]
    fig, axes = plots.figure(1, 3, size=(9.5, 1.9))
    titles = "1 combines 2 and 3, and sends to 0", "First pass: in to the root", "Second pass: out"
    for ax, title in zip(axes, titles):
        draw_graph(ax, positions, outward, title)
    draw_messages(axes[0], positions, [(2, 1), (3, 1)], plots.BLUE)
    draw_messages(axes[0], positions, [(1, 0)], plots.RED)
    draw_messages(axes[1], positions, [(child, parent) for parent, child in outward], plots.BLUE)
    draw_messages(axes[2], positions, outward, plots.BLUE)
    plots.show(fig, "A tree of six variables. Messages flow in to variable 0, then out again.")


def show_loops() -> None:
    """A grid, a message going round one of its loops, and its checkerboard colouring."""
    positions, links = lay_out_grid(3, 3)
    fig, axes = plots.figure(1, 2, size=(6, 2.3))
    draw_graph(axes[0], positions, links, "Evidence from 0 returns to 0")
    draw_messages(axes[0], positions, [(0, 1), (1, 4), (4, 3), (3, 0)], plots.RED)
    draw_graph(axes[1], positions, links, "Every link joins black to white", filled=range(0, 9, 2))
    plots.show(fig, "A 3 by 3 grid with arrows round one loop, and coloured as a checkerboard.")
