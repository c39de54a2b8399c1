"""Two-tone letters for the RCN to learn, and where to put them to spell a title."""

from collections.abc import Sequence

import numpy as np

from course_utils.fonts import glyph
from course_utils.sample_data.silhouettes import CANVAS_SIZE

CAPITAL_HEIGHT = 70
GAP = 16
MARGIN = 22


def render_banded_letter(character: str) -> np.ndarray:
    """A training image of one character, divided into two regions by a wave."""
    rows, columns = np.indices((CANVAS_SIZE, CANVAS_SIZE))
    wave = CANVAS_SIZE / 2 + 9 * np.sin(columns / 12 + ord(character))
    return (glyph(character, size=CAPITAL_HEIGHT, canvas=CANVAS_SIZE) > 127) * (1 + (rows > wave))


def lay_out_text(lines: Sequence[str]) -> tuple[list[tuple[str, int, int]], tuple[int, int]]:
    """Centre some lines of text: each (character, row, column), and the canvas's size."""

    def measure_advance(character: str) -> int:
        return GAP + (GAP if character == " " else glyph(character, size=CAPITAL_HEIGHT).shape[1])

    advances = [np.array([measure_advance(character) for character in line], int) for line in lines]
    width = max(int(line.sum()) for line in advances) + 2 * MARGIN
    pitch = CAPITAL_HEIGHT + GAP + 4
    positions = []
    for index, (line, widths) in enumerate(zip(lines, advances)):
        centres = (width - widths.sum() - widths) // 2 + widths.cumsum()
        row = MARGIN + pitch // 2 + index * pitch
        positions += [(c, row, int(column)) for c, column in zip(line, centres) if c != " "]
    return positions, (len(lines) * pitch + 2 * MARGIN, width)
