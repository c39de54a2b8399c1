"""Figures of a CTC reader: its architecture, its frames and its scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from course_utils import plots
from course_utils.diagrams.boxes import create_canvas, draw_arrow, draw_chain
from course_utils.fonts import render_character
from course_utils.plots import BLUE, INK, ORANGE, Arrays, NamedArrays, Names

type Scores = Mapping[str, Sequence[float]]

BAR_WIDTH = 18  # in pixels, as are the next two
BAR_HEIGHT = 54
LABEL_HEIGHT = 24


def render_frames(frames: np.ndarray, alphabet: str) -> np.ndarray:
    """Render probabilities (time, classes) as RGB: a stacked bar for each frame, the blank on top.

    The likeliest character is blue, and is labelled if its probability is at least 0.1. All the
    other characters together are orange.
    """
    image = Image.new("RGB", (BAR_WIDTH * len(frames), LABEL_HEIGHT + BAR_HEIGHT), "white")
    for left, frame in zip(range(0, image.width, BAR_WIDTH), frames):
        best = int(frame[1:].argmax())
        for fraction, colour in [(1, "#e4e4e4"), (1 - frame[0], ORANGE), (frame[1 + best], BLUE)]:
            if height := round(BAR_HEIGHT * float(fraction)):
                box = (left + 1, image.height - height, left + BAR_WIDTH - 2, image.height)
                ImageDraw.Draw(image).rectangle(box, colour)
        if frame[1 + best] >= 0.1:
            mask, top = render_character(alphabet[best], "DejaVuSans-Bold", 13)
            image.paste(INK, (left + (BAR_WIDTH - mask.width) // 2, LABEL_HEIGHT - 6 - top), mask)
    return np.asarray(image)


def show_frames(
    images: Arrays, frames: Arrays, titles: Names, alphabet: str, description: str
) -> None:
    """Show `images` side by side, each above its `frames`, probabilities (time, classes)."""
    size = (9, 0.75 + 115 / sum(map(len, frames)))
    fig, axes = plots.figure(2, len(images), size, squeeze=False, height_ratios=[4, 3])
    for (above, below), image, table, title in zip(axes.T, images, frames, titles, strict=True):
        plots.image(above, image, title, aspect="auto", interpolation="nearest")
        extent = (0, len(table), 0, 1 + LABEL_HEIGHT / BAR_HEIGHT)
        below.imshow(render_frames(table, alphabet), extent=extent, aspect="auto")
        below.set(xlabel="frame", yticks=[0, 1])
    axes[1, 0].set_ylabel("probability")
    plots.show(fig, description)


def show_architecture() -> None:
    """Show the reader's stages, from the image to the text."""
    fig, ax = create_canvas(9, 1.6)
    stages = [((0.4, 0.4), "image", "white"), ((1.7, 0.4), "blocks"), ((3.2, 0.4), "projection")]
    stages += [((4.7, 1.2), "bidirectional GRU"), ((6.2, 0.4), "output layer")]
    boxes = draw_chain(ax, [*stages, ((7.6, 0.4), "CTC"), ((8.7, 0.4), "text", "white")])
    draw_arrow(ax, boxes[2], boxes[4], "skip connection", 0.48)
    plots.show(fig, "Blocks, a projection, a GRU with a skip connection, an output layer and CTC.")


def show_scores(samples: NamedArrays, scores: Scores, readers: Names, description: str) -> None:
    """Show a row for each named image of `samples`, with a bar of `scores` for each reader."""
    fig, (left, right) = plots.figure(1, 2, (8, 4), width_ratios=[1, 3], sharey=True)
    for row, sample in enumerate(samples.values()):
        extent = (0, 1, row + 0.44, row - 0.44)
        left.imshow(sample, cmap="gray", vmin=0, vmax=255, extent=extent, aspect="auto")
    rows = np.arange(len(samples))
    height = 0.8 / len(readers)
    for index, reader in enumerate(readers):
        percentages = [100 * scores[name][index] for name in samples]
        bars = right.barh(rows - 0.4 + height * (index + 0.5), percentages, height, label=reader)
        right.bar_label(bars, fmt="%.0f", padding=2, size=8)
    left.set(xticks=[], yticks=rows, yticklabels=list(samples), ylim=(len(rows) - 0.5, -0.5))
    left.spines[:].set_visible(False)
    right.set(xlabel="texts read exactly (%)", xlim=(0, 105))
    fig.legend(loc="outside upper right", ncols=len(readers))
    plots.show(fig, description)
