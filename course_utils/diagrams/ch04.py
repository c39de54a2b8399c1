"""Figures of chapter 04's networks, their training and what they learn."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from course_utils import plots
from course_utils.diagrams.boxes import PALE_BLUE, PALE_ORANGE, create_canvas, draw_box

type LayerSummaries = Sequence[tuple[str, tuple[int, ...], int]]  # name, output shape, parameters


def show_layers(layers: LayerSummaries, input_shape: tuple[int, ...]) -> None:
    """Tabulate `layers`, and draw each output: feature maps as a stack, a vector as a bar."""
    rows = [*layers, ("Total", "", sum(count for _, _, count in layers))]
    plots.table(["Layer", "Output", "Parameters"], [(*row[:2], f"{row[2]:,}") for row in rows])
    fig, ax = plots.figure(size=(9, 2.4))
    left = 0.0
    for name, shape, _ in [("image", input_shape, 0), *layers]:
        if len(shape) == 3:
            width = shape[0] + 0.55 * (shape[2] - 1)
            for offset in 0.55 * np.arange(shape[2])[::-1]:
                corner = (left + offset, offset - width / 2)
                ax.add_patch(Rectangle(corner, *shape[:2], fc=PALE_BLUE, ec=plots.BLUE, lw=0.5))
        else:
            width, height = 3, 2.1 * shape[0] ** 0.5
            ax.add_patch(Rectangle((left, -height / 2), width, height, fc=plots.ORANGE))
        ax.text(left + width / 2, 24, name, ha="center", size=9)
        ax.text(left + width / 2, -28, "×".join(map(str, shape)), ha="center", size=9)
        if left:
            ax.annotate("", (left - 3, 0), (left - 11, 0), arrowprops={"arrowstyle": "->"})
        left += width + 14
    plots.hide_axes(ax, xlim=(-1, left - 8), ylim=(-30, 29), aspect="equal")
    plots.show(fig, "The image becomes ever smaller stacks of maps, then ever shorter vectors.")


def show_learning_curves(
    runs: Mapping[str, Any], score_name: str, description: str, **loss_settings: Any
) -> None:
    """Plot each run's `losses`, averaged over up to 20 steps, beside its validation `scores`."""
    losses, scores = {}, {}
    for name, run in runs.items():
        windows = batched(enumerate(run.losses), np.clip(len(run.losses) // 20, 1, 20))
        losses[name] = tuple(np.transpose([np.mean(window, axis=0) for window in windows]))
        scores[name] = list(run.scores), list(run.scores.values())
    fig, (left, right) = plots.figure(1, 2, size=(8, 2.8))
    plots.draw_curves(left, losses, xlabel="step", ylabel="training loss", **loss_settings)
    plots.draw_curves(right, scores, False, xlabel="step", ylabel=f"validation {score_name}")
    plots.show(fig, description)


def show_confusion_matrix(counts: np.ndarray) -> None:
    """Show `counts` (classes, classes). Only errors are shaded, since the diagonal dominates."""
    classes = range(len(counts))
    errors = counts - np.diag(np.diag(counts))
    fig, ax = plots.figure(size=(4.8, 4.4))
    plots.draw_matrix(ax, errors, np.where(counts, counts.astype(str), ""), classes, classes)
    ax.set(xlabel="prediction", ylabel="label")
    plots.show(fig, "A confusion matrix: about 1,000 in each diagonal cell and a few elsewhere.")


def show_filters_and_maps(filters: np.ndarray, maps: np.ndarray, columns: int = 10) -> None:
    """Show each of `filters` above its map in `maps`. Both are (height, width, channels)."""
    rows = {}
    for start in range(0, filters.shape[-1], columns):
        for name, array in {"filters": filters, "maps": maps}.items():
            tiles = np.moveaxis(array[..., start : start + columns], -1, 0)
            peaks = np.abs(tiles).max(axis=(1, 2), keepdims=True).clip(1e-6)
            rows[f"{name} {start + 1}–{start + len(tiles)}"] = tiles / peaks
    description = "The first layer's filters, each above its response to one digit."
    plots.show_image_rows(rows, description, tile_width=0.7, signed=True)


def show_top_stimuli(stimuli: ArrayLike, xlabel: str, description: str) -> None:
    """Show `stimuli` (units, count, height, width), as a column of images for each unit."""
    tiles = np.asarray(stimuli).swapaxes(0, 1)
    count, unit_count, height, width = tiles.shape
    fig, ax = plots.figure(size=(8, 3.7))
    montage = plots.build_montage(tiles.reshape(-1, height, width), unit_count)
    plots.image(ax, montage, interpolation="nearest")
    numbers = np.arange(unit_count) + 1
    ax.set_xticks((width + 1) * numbers - width / 2 - 1, numbers)
    ax.set(xlabel=xlabel, ylabel=f"its top {count} inputs", facecolor=plots.BLUE)
    plots.show(fig, description)


def show_batch_norm_axes() -> None:
    """Draw a batch's feature maps, and mark those that share one mean and variance."""
    fig, ax = create_canvas(6, 2.3)
    for image, channel in np.ndindex(4, 3):
        text = f"image {image + 1}\nchannel {channel + 1}"
        centre = (0.6 + 1.15 * image, 1.9 - 0.75 * channel)
        draw_box(ax, centre, text, PALE_ORANGE if channel == 1 else PALE_BLUE)
    ax.text(4.75, 1.15, "one mean and\none variance", va="center")
    plots.show(fig, "One channel's maps, from all the images of a batch, are normalised together.")
