"""Figures for chapter 03: a filter at work, pooling, and what each layer finds."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from course_utils import plots


def _draw_matrix(ax: Axes, values: np.ndarray, title: str, limit: float | None = None) -> None:
    limit = limit or np.abs(values).max()
    plots.image(ax, values, title, signed=True, vmin=-limit, vmax=limit)
    colours = np.select([abs(values) > 0.6 * limit, values != 0], ["white", plots.INK], plots.GREY)
    plots.annotate_cells(ax, np.strings.mod("%g", values + 0), colours, size=8)


def show_convolution_step(
    image: np.ndarray, weights: np.ndarray, feature_map: np.ndarray, row: int, column: int
) -> None:
    """Show how `feature_map[row, column]` comes from one patch of `image`."""
    size = len(weights)
    products = image[row : row + size, column : column + size] * weights
    fig, axes = plots.figure(1, 4, size=(9.4, 3.2), width_ratios=[12, 4.5, 4.5, 10])
    _draw_matrix(axes[0], image, "The image, and one patch", limit=2)
    _draw_matrix(axes[1], weights, "× the filter")
    _draw_matrix(axes[2], products, f"= products,\nwhich sum to {products.sum():g}")
    _draw_matrix(axes[3], feature_map, "The feature map")
    plots.draw_outline(axes[0], row, column, size, size)
    plots.draw_outline(axes[3], row, column, 1, 1)
    plots.show(fig, "A patch is multiplied by the filter, and the sum is one entry of the map.")


def show_pooling(feature_map: np.ndarray, active: np.ndarray, pooled: np.ndarray) -> None:
    """Show `feature_map`, its ReLU `active`, and the maximum of each 2 × 2 window in `pooled`."""
    fig, axes = plots.figure(1, 3, size=(8.4, 3.2), width_ratios=[10, 10, 6])
    titles = ["The feature map", "After ReLU", "After 2 × 2 max pooling"]
    for ax, values, title in zip(axes, (feature_map, active, pooled), titles):
        _draw_matrix(ax, values, title)
    for border in np.arange(1.5, len(active) - 1, 2):
        axes[1].axhline(border, color=plots.GREY, lw=0.8)
        axes[1].axvline(border, color=plots.GREY, lw=0.8)
    plots.show(fig, "ReLU clears the negative entries; pooling keeps each window's maximum.")


def show_detections(scene: np.ndarray, layers: Mapping[str, tuple[np.ndarray, list[str]]]) -> None:
    """Mark where each named channel of each layer's (height, width, channels) maps is active."""
    fig, axes = plots.figure(len(layers), 1, size=(8, 1.9 * len(layers)))
    for ax, (title, (maps, names)) in zip(axes, layers.items()):
        plots.image(ax, scene, title, cmap="gray_r", vmax=6)
        for channel, (name, marker) in enumerate(zip(names, "so^D")):
            rows, columns = np.nonzero(np.asarray(maps)[..., channel])
            ax.scatter(columns, rows, 26, marker=marker, label=name)
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plots.show(fig, "Layer 1 marks strokes, layer 2 corners, and layer 3 only the two true boxes.")
