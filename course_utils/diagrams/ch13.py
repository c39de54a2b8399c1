"""Figures of edge maps, and of templates fitted to images."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from course_utils import plots
from course_utils.diagrams.outlines import CHANNEL_COLOURS, PALE, convert_to_rgb, draw_laterals
from course_utils.plots import BLUE, GREY, INK, ORANGE, RED

COLOURS = CHANNEL_COLOURS[:32:2]  # a colour for each of the 16 orientations
ZOOM = 8


def paint_edge_map(edges: np.ndarray) -> np.ndarray:
    """Colour each edge pixel by its orientation."""
    return np.where(edges[..., None] >= 0, COLOURS[edges], np.uint8(255))


def paint_explained(edges: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """Colour the `explained` pixels of `edges` blue, and the other edge pixels orange."""
    return convert_to_rgb("white", ORANGE, BLUE)[(edges >= 0).astype(int) + explained]


def paint_template(
    image: np.ndarray, points: np.ndarray, pairs: Any, hits: Any = True, violated: Any = False
) -> np.ndarray:
    """Draw features at `points` (features, 2), and their laterals `pairs`, over a pale `image`.

    A miss is a cross, and a lateral that is marked in `violated` is thick and black.
    """
    background = Image.fromarray((255 - 0.2 * np.clip(image, 0, 255)).astype(np.uint8))
    canvas = ImageOps.scale(background, ZOOM, Image.Resampling.BILINEAR).convert("RGB")
    draw = ImageDraw.Draw(canvas)
    centres = ZOOM * (points[:, ::-1] + 0.5)
    for ends in centres[pairs]:
        draw.line(ends.ravel().tolist(), fill=GREY, width=3)
    hits = np.broadcast_to(hits, len(points))
    for x, y in centres[hits]:
        draw.ellipse([x - 5, y - 5, x + 5, y + 5], fill=BLUE)
    for x, y in centres[~hits]:
        draw.line([x - 8, y - 8, x + 8, y + 8, x, y, x - 8, y + 8, x + 8, y - 8], RED, width=5)
    for ends in centres[pairs[np.broadcast_to(violated, len(pairs))]]:
        draw.line(ends.ravel().tolist(), fill=INK, width=8)
    return np.asarray(canvas.reduce(2))


def show_edge_stages(image: np.ndarray, magnitude: np.ndarray, edges: np.ndarray) -> None:
    """Show `image`, its gradient `magnitude` and its `edges`, with a key to the colours."""
    fig, axes = plots.figure(1, 4, size=(9, 2.5))
    plots.image(axes[0], image, "Upsampled digit", vmin=0, vmax=255)
    plots.image(axes[1], magnitude, "Gradient magnitude", vmin=0, vmax=1)
    plots.image(axes[2], paint_edge_map(edges), "Edge map")
    for orientation, colour in enumerate(COLOURS / 255):
        x, y = np.cos(orientation * np.pi / 8), np.sin(orientation * np.pi / 8)
        axes[3].arrow(0.3 * x, 0.3 * y, 0.5 * x, 0.5 * y, width=0.035, color=colour)
        axes[3].text(1.22 * x, 1.22 * y, orientation, size=8, ha="center", va="center")
    axes[3].set(xlim=(-1.4, 1.4), ylim=(1.4, -1.4), aspect="equal", title="Towards the ink")
    axes[3].set_axis_off()
    plots.show(fig, "A digit, its gradient magnitude, and its edges coloured by orientation.")


def show_template_stages(
    edges: np.ndarray, positions: np.ndarray, pairs: np.ndarray, tree: np.ndarray
) -> None:
    """Show `edges`, the features at `positions`, their laterals `pairs`, and the `tree`."""
    fig, axes = plots.figure(1, 4, size=(9, 2.9))
    plots.image(axes[0], paint_edge_map(edges), f"{np.sum(edges >= 0)} edge pixels")
    y, x = positions.T
    angles = edges[y, x] * np.pi / 8
    colours = COLOURS[edges[y, x]] / 255
    axes[1].scatter(x, y, 9, colours)
    axes[1].quiver(x, y, np.cos(angles), np.sin(angles), color=colours, angles="xy", scale=17)
    axes[1].set_title(f"{len(positions)} features")
    draw_laterals(axes[2], positions, pairs, None, f"{len(pairs)} laterals")
    axes[3].plot(x[pairs.T], y[pairs.T], color=PALE, linewidth=1.3, zorder=0)
    draw_laterals(axes[3], positions, tree, None, f"{len(tree)} of them make a tree")
    axes[3].annotate("root", (x[0], y[0]), (6, 4), textcoords="offset points", size=9)
    axes[3].scatter(x[0], y[0], 40, INK, marker="s")
    for ax in axes:
        ax.set(xlim=(x.min() - 3, x.max() + 3), ylim=(y.max() + 3, y.min() - 5), aspect="equal")
        ax.set_axis_off()
    plots.show(fig, "An edge map is sparsified to features, linked by laterals, and cut to a tree.")


def show_pool_arrays(edges: np.ndarray, centre: np.ndarray, arrays: Mapping[str, Any]) -> None:
    """Mark the window at `centre` in `edges`, and show titled `arrays` over its displacements."""
    fig, axes = plots.figure(1, 1 + len(arrays), size=(9.5, 2.5))
    half = len(next(iter(arrays.values()))) / 2
    plots.image(axes[0], paint_edge_map(edges), "One pool's window")
    row, column = centre - int(half)
    plots.draw_outline(axes[0], row, column, int(2 * half), int(2 * half))
    ticks = [-int(half), 0, int(half)]
    for ax, (title, array) in zip(axes[1:], arrays.items()):
        heatmap = ax.imshow(array, cmap="Blues", extent=(-half, half, half, -half))
        ax.set(title=title, xticks=ticks, yticks=ticks, xlabel="column displacement")
        ax.spines[:].set_visible(True)
        fig.colorbar(heatmap, ticks=[array.min(), array.max()], shrink=0.6)
    axes[1].set_ylabel("row displacement")
    plots.show(fig, "One pool's window, its hits, belief and message, and the root's belief.")


def show_corruption_curves(accuracies: Mapping[str, Any], names: Sequence[str]) -> None:
    """Plot `accuracies[kind][severity]`, a percentage for each of the classifiers in `names`."""
    fig, axes = plots.create_panels([""] * len(accuracies), (9.5, 2.9), ylabel="accuracy (%)")
    for ax, (kind, rows) in zip(axes, accuracies.items()):
        lines = {name: (list(rows), curve) for name, curve in zip(names, zip(*rows.values()))}
        plots.draw_curves(ax, lines, legend=False, xlabel=kind, xticks=list(rows), ylim=(0, 102))
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    plots.show(fig, "Each classifier's accuracy as noise, clutter, occlusion and a shift increase.")
