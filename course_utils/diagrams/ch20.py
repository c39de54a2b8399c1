"""Figures of chapter 20's detections, restorations and textures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from course_utils import plots
from course_utils.diagrams.boxes import PALE_ORANGE, create_canvas, draw_arrow, draw_chain
from course_utils.plots import Arrays

type Rows = Mapping[str, Sequence[Arrays]]  # (boxes, labels) for each image

# 32 shades keep the notebook's file small.
GREYS: dict[str, Any] = {"cmap": colormaps["gray"].resampled(32), "interpolation": "nearest"}


def _draw_rectangle(ax: Axes, corners: np.ndarray, **style: Any) -> None:
    top, left, bottom, right = corners
    ax.add_patch(Rectangle((left, top), right - left, bottom - top, **style))


def show_scenes(
    images: Arrays, rows: Rows, description: str, heatmaps: Arrays = (), titles: Sequence[str] = ()
) -> None:
    """Show `images` once for each list of (boxes, labels) in `rows`, and then `heatmaps`."""
    count = len(rows) + (len(heatmaps) > 0)
    fig, axes = plots.figure(count, len(images), (9, 8.8 / len(images) * count), squeeze=False)
    backing = {"facecolor": plots.ORANGE, "edgecolor": "none", "pad": 1}
    for row, detections in zip(axes, rows.values()):
        for ax, image, (boxes, labels, *_) in zip(row, images, detections):
            plots.image(ax, image, extent=(0, image.shape[1], image.shape[0], 0), **GREYS)
            # Last to first, so that where two labels collide the higher-scoring one is on top.
            for corners, label in zip(boxes[labels >= 0][::-1], labels[labels >= 0][::-1]):
                _draw_rectangle(ax, corners, fill=False, color=plots.ORANGE, linewidth=1.3)
                top, left = np.maximum(corners[:2], (5, 0))
                ax.text(left, top, str(label), size=9, va="bottom", color="black", bbox=backing)
    plots.draw_images(axes[-1], heatmaps, cmap="magma")
    for ax, name in zip(axes[:, 0], [*rows, "heatmaps"]):
        ax.set_ylabel(name)
    for ax, title in zip(axes[0], titles):
        ax.set_title(title)
    plots.show(fig, description)


def show_overlaps(truth: np.ndarray, predictions: np.ndarray, values: np.ndarray) -> None:
    """Show the box `truth` (4,) with each of `predictions` (count, 4), and their IoU `values`."""
    fig, axes = plots.figure(1, len(predictions), size=(7, 1.9))
    for ax, prediction, value in zip(axes, predictions, values):
        _draw_rectangle(ax, truth, color=plots.BLUE, alpha=0.3)
        _draw_rectangle(ax, prediction, fill=False, color=plots.RED, linestyle="--", linewidth=1.8)
        plots.hide_axes(ax, xlim=(-5, 19), ylim=(25, -4), aspect="equal", title=f"IoU {value:.2f}")
    plots.show(fig, "A true box and four dashed predictions, each with its IoU.")


def show_encoder_decoder() -> None:
    """Show the maps' shapes for a 64×64 scene; coarser maps are drawn lower."""
    fig, ax = create_canvas(9, 3.3)
    encoder = [((1.7, 2.1), "32×32×16"), ((2.7, 1.3), "16×16×32")]
    encoder += [((3.4, 0.35), "8×8×64"), ((4.8, 0.35), "8×8×64")]
    decoder = [((5.5, 1.3), "16×16×32", PALE_ORANGE), ((7.1, 1.3), "16×16×48", PALE_ORANGE)]
    ends = ((0.7, 2.9), "64×64×1", "white"), ((8.0, 2.3), "16×16×outputs", "white")
    boxes = draw_chain(ax, [ends[0], *encoder, *decoder, ends[1]])
    draw_arrow(ax, boxes[2], boxes[5], "skip: add")
    ax.text(1.2, 0.75, "encoder:\nstrided convolutions", ha="center", va="center", size=11)
    ax.text(6.9, 0.5, "decoder:\nupsample, then convolve", ha="center", va="center", size=11)
    plots.show(fig, "Maps shrink through the encoder and grow in the decoder, with a skip across.")


def tint_holes(damaged: np.ndarray) -> np.ndarray:
    """Convert images and masks (..., 2) to colour images whose holes are blue."""
    return np.where(damaged[..., 1:] > 0, to_rgb(plots.BLUE), damaged[..., :1])
