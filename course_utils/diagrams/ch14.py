"""Figures of a line of text and of the letters that were found in it."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from course_utils import plots

PALETTE = (plots.BLUE, plots.ORANGE, plots.GREEN, plots.RED, plots.SKY, plots.PURPLE)
ZOOM = 2


def paint_ink(ink: np.ndarray) -> np.ndarray:
    """Quantise `ink` (height, width) to six greys, so that noise does not enlarge the notebook."""
    return (255 - 51 * np.rint(5 * ink)).astype(np.uint8)


def paint_parse(ink: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Outline each of `masks` (letters, height, width) in its own colour over `ink`: uint8 RGB."""
    faded = Image.fromarray((200 + paint_ink(ink) * (55 / 255)).astype(np.uint8))
    canvas = ImageOps.scale(faded, ZOOM, Image.Resampling.NEAREST).convert("RGB")
    outlines = []
    for mask, colour in zip(masks, cycle(PALETTE)):
        left, right = np.flatnonzero(mask.any(axis=0))[[0, -1]].tolist()
        glyph = Image.fromarray(mask * np.uint8(255)).crop((left - 2, 0, right + 3, len(mask)))
        large = np.asarray(ImageOps.scale(glyph, ZOOM))
        inside = ndimage.uniform_filter(large, 3) > 127
        corner = (ZOOM * (left - 2), 0)
        canvas.paste(colour, corner, Image.fromarray(inside * np.uint8(90)))
        outline = inside & ~ndimage.binary_erosion(inside, iterations=2)
        outlines.append((colour, corner, Image.fromarray(outline)))
    for arguments in outlines:  # last, so that a hidden contour is visible
        canvas.paste(*arguments)
    return np.asarray(canvas)


def show_candidates(
    ink: np.ndarray, texts: Sequence[str], spans: np.ndarray, scores: np.ndarray, chain: list[int]
) -> None:
    """Plot candidates' `texts` by `spans` (count, 2) and `scores`, with `chain` in colour."""
    fig, (top, ax) = plots.figure(2, 1, (7, 5), sharex=True, height_ratios=[1, 2])
    plots.image(top, paint_ink(ink), aspect="auto")
    points = np.column_stack([spans.mean(axis=1), scores])
    label_size = np.array([ink.shape[1] / 55, scores.max() / 17])
    for index, colour in zip(chain, cycle(PALETTE)):
        ax.plot(spans[index], scores[[index, index]], color=colour)
        ax.text(*points[index], texts[index], color=colour, size=15, ha="center", va="bottom")
    occupied = [*points[chain], *(points[chain] + label_size * (0, 1))]
    for index in np.argsort(-scores)[: np.sum(scores > 0)]:
        if not any(np.all(np.abs(points[index] - point) < label_size) for point in occupied):
            ax.text(*points[index], texts[index], color=plots.GREY, ha="center", va="center")
            occupied.append(points[index])
    ax.set_xticks(range(0, ink.shape[1], 40))
    ax.set(xlabel="column", ylabel="unary score", ylim=(0, 1.15 * scores.max()))
    plots.show(fig, "Candidates by position and score. The selected ones are coloured.")
