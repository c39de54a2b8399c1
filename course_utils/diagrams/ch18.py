"""Figures of chapter 18's ways to share weights, and of what they achieve."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from course_utils import plots
from course_utils.diagrams.boxes import PALE_BLUE, PALE_ORANGE, create_canvas, draw_box, draw_path

type Accuracies = Mapping[str, np.ndarray]
type Curves = tuple[np.ndarray, Accuracies]  # x coordinates, and the accuracies there
type Step = str | np.ndarray  # a box's text, or an image
ANGLE_LABEL = "rotation (degrees)"


def _draw_node(ax: Axes, centre: tuple[float, float], step: Step, fill: str = PALE_BLUE) -> Any:
    if isinstance(step, str):
        return draw_box(ax, centre, step, fill)
    x, y = centre
    ax.imshow(step.squeeze(), cmap="gray", extent=(x - 0.3, x + 0.3, y - 0.3, y + 0.3))
    # An invisible box of the image's size, at whose edge the arrows stop.
    return ax.text(x, y, " " * 14 + "\n\n", ha="center", va="center", bbox={"alpha": 0})


def show_equivariance(image: np.ndarray, changed: np.ndarray) -> None:
    """Draw the two routes from `image` to the feature maps of its transformed copy `changed`."""
    fig, ax = create_canvas(6, 2.3)
    start = _draw_node(ax, (1, 1.85), image)
    end = draw_box(ax, (4.6, 0.4), r"$\phi(gx)$")
    draw_path(ax, [start, _draw_node(ax, (1, 0.4), changed), end], ["$g$", r"the layers, $\phi$"])
    maps = draw_box(ax, (4.6, 1.85), r"$\phi(x)$")
    draw_path(ax, [start, maps, end], [r"the layers, $\phi$", "$M$ ?"])
    plots.show(fig, "Two routes to the same maps: change the image first, or the maps afterwards.")


def show_branches(
    start: Step, rows: Sequence[Sequence[Step]], ending: Sequence[str], description: str
) -> None:
    """Draw the input `start`, parallel `rows` of steps, and the steps `ending` that join them."""
    pitch = 0.55 if isinstance(start, str) else 0.68
    height = pitch * len(rows)
    fig, ax = create_canvas(9, height)
    xs = np.linspace(0.45, 8.3, 1 + len(rows[0]) + len(ending))
    first = _draw_node(ax, (xs[0], height / 2), start, "white")
    positions = zip(xs[-len(ending) :], ending)
    last = [draw_box(ax, (x, height / 2), text, PALE_ORANGE) for x, text in positions]
    for index, row in enumerate(rows):
        y = height - pitch * (index + 0.5)
        nodes = [_draw_node(ax, (x, y), step) for x, step in zip(xs[1:], row)]
        draw_path(ax, [first, *nodes, last[0]])
    draw_path(ax, last)
    plots.show(fig, description)


def _draw_percentages(ax: Axes, x: np.ndarray, lines: Accuracies, **settings: Any) -> None:
    percentages = {name: (x, 100 * values) for name, values in lines.items()}
    plots.draw_curves(ax, percentages, legend=False, ylim=(0, 106), **settings)


def show_accuracies(
    angles: Curves | None,
    sizes: Curves | None = None,
    training_range: tuple[float, float] | None = None,
    *,
    description: str,
) -> None:
    """Plot accuracy against angle, size or both. `training_range` is the (angle, scale) shaded."""
    count = (angles is not None) + (sizes is not None)
    fig, axes = plots.create_panels([""] * count, (5 + 2 * count, 2.9), ylabel="accuracy (%)")
    if angles:
        _draw_percentages(axes[0], *angles, xlabel=ANGLE_LABEL, xticks=range(-180, 181, 90))
    if sizes:
        _draw_percentages(axes[-1], *sizes, xlabel="size of the digit", xscale="log")
        axes[-1].set_xticks(sizes[0], [f"×{size:.2g}" for size in sizes[0]])
        axes[-1].minorticks_off()
    if training_range:
        axes[0].axvspan(-training_range[0], training_range[0], color=PALE_ORANGE, zorder=0)
        axes[-1].axvspan(1 / training_range[1], training_range[1], color=PALE_ORANGE, zorder=0)
    fig.legend(handles=axes[0].lines, loc="outside right center")
    plots.show(fig, description)


def show_rule_scores(scores: Mapping[str, np.ndarray], rules: Sequence[str]) -> None:
    """Plot each network's R² in `scores`, (blocks, rules), in its own panel."""
    fig, axes = plots.create_panels(scores, (8.5, 2.9), "block", "R² on other digits")
    for ax, matrix in zip(axes, scores.values()):
        blocks = np.arange(1, len(matrix) + 1)
        lines = {rule: (blocks, values) for rule, values in zip(rules, matrix.T)}
        plots.draw_curves(ax, lines, legend=False, xticks=blocks)
    fig.legend(handles=axes[0].lines, loc="outside right center", reverse=True)
    plots.show(fig, "Only the rule that mixes channels predicts the maps of a rotated digit.")


def show_ensembles(angles: np.ndarray, members: Accuracies, ensembles: Accuracies) -> None:
    """Plot the accuracy at `angles` of each of `members`, beside that of each of `ensembles`."""
    titles = ["each specialist alone", "voting"]
    fig, axes = plots.create_panels(titles, (9, 3.4), ANGLE_LABEL, "accuracy (%)")
    for ax, lines in zip(axes, [members, ensembles]):
        _draw_percentages(ax, angles, lines)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
    plots.show(fig, "Three specialists have three narrow peaks, and their vote covers all three.")


def show_tilings(map_size: int, tile_sizes: Sequence[int]) -> None:
    """Show which units of a map share a filter, for each of `tile_sizes`."""
    fig, axes = plots.figure(1, len(tile_sizes), (6.5, 2.2))
    for ax, k in zip(axes, tile_sizes):
        rows, columns = np.indices((map_size, map_size)) % k
        indices = rows * k + columns
        title = f"k = {k}" + {1: ": a convolution", map_size: ": untied"}.get(k, "")
        plots.image(ax, indices, title, cmap="viridis", alpha=0.35, vmin=0, vmax=max(k * k - 1, 1))
        plots.annotate_cells(ax, np.take([*ascii_uppercase], indices))
        plots.draw_outline(ax, 0, 0, 3, 3)
    plots.show(fig, "Grids of letters show which units share a filter, for three sizes of tile.")


def show_tile_filters(tiles: Mapping[str, np.ndarray], patch_size: int) -> None:
    """Show the first map of each tile (k, k, size, size, maps): each unit's filter in its patch."""
    fig, axes = plots.figure(1, len(tiles), (9, 3.2))
    for ax, (name, tile) in zip(axes, tiles.items()):
        k, _, size, *_ = tile.shape
        count = patch_size - size + 1
        patches = np.full((count, count, patch_size, patch_size), np.nan)
        for r, c in np.ndindex(count, count):
            patches[r, c, r : r + size, c : c + size] = tile[r % k, c % k, ..., 0]
        montage = plots.build_montage(np.concatenate(patches), count, gap_value=0)
        plots.image(ax, montage, name, signed=True)
        ax.set(xlabel="unit's column", ylabel="unit's row", facecolor="#c8c8c8")
    plots.show(fig, "A convolution's pattern moves with its window; a learned tile's does not.")


def show_p4_maps(bank: Any, image: np.ndarray, maps: np.ndarray, rotated: np.ndarray) -> None:
    """Show `bank` (size, size, 4, count), and `maps` and `rotated` (rows, columns, 4, count)."""
    filters = {f"filter {i + 1}": w for i, w in enumerate(bank.transpose(3, 2, 0, 1))}
    description = "Each learned filter of the first layer, at four angles."
    titles = [f"r = {r}" for r in range(4)]
    plots.show_image_rows(filters, description, titles=titles, tile_width=0.55, signed=True)
    fig, grid = plots.figure(2, 5, (7, 3.1))
    clearest = maps.std(axis=(0, 1)).mean(axis=0).argmax()
    for times, (axes, shown) in enumerate(zip(grid, [maps, rotated])):
        plots.image(axes[0], np.rot90(image, times), ["Upright", "Rotated"][times])
        for r, ax in enumerate(axes[1:]):
            plots.image(ax, shown[:, :, r, clearest], titles[r], vmin=0, vmax=maps.max())
            ax.spines[:].set(color=plots.PALETTE[(r - times) % 4], linewidth=4)
    plots.show(fig, "When the digit rotates, each map rotates and moves to the next angle.")


def show_strongest_scales(responses: np.ndarray, names: Sequence[str]) -> None:
    """Colour each map of `responses` (sizes, rows, columns, maps) by its strongest size."""
    colours = to_rgba_array(plots.PALETTE[: len(names)])
    fig, axes = plots.figure(1, responses.shape[-1], (9, 1.6))
    for ax, maps in zip(axes, np.moveaxis(responses, -1, 0)):
        pixels, strength = colours[maps.argmax(axis=0)], maps.max(axis=0).clip(0)
        pixels[..., 3] = np.sqrt(strength / (strength.max() or 1))
        plots.image(ax, pixels)
    keys = [Patch(color=colour, label=name) for colour, name in zip(plots.PALETTE, names)]
    fig.legend(handles=keys, loc="outside lower center", ncols=len(names))
    plots.show(fig, "Eight maps of one digit, whose strongest size varies with position.")


def show_probe_scores(results: plots.Scores, notes: Mapping[str, Sequence[str]]) -> None:
    """Tabulate the probe's `results`, beside `notes` on the labels and poses that each saw."""
    tests = list(next(iter(results.values())))
    scores = np.array([[row[test] for test in tests] for row in results.values()])
    fig, ax = plots.figure(size=(8.5, 0.6 + 0.3 * len(results)))
    texts = np.hstack([np.strings.mod("%.0f%%", 100 * scores), [notes[name] for name in results]])
    headings = [*tests, "labels\nseen", "poses\nseen"]
    shades = np.pad(scores, ((0, 0), (0, 2)))
    plots.draw_matrix(ax, shades, texts, list(results), headings, vmin=0.1, aspect="auto")
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    plots.show(fig, "Each model's accuracy on unchanged, shifted, rotated and scaled digits.")
