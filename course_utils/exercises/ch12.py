"""Checks for chapter 12's exercises."""

import numpy as np
from scipy import stats

from course_utils.exercises.checker import Answer, expect_output


def potts_score(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    hint = "Add each pixel's field for its own label, and each coupling whose two labels agree."
    for height, width in (2, 3), (4, 5):
        shapes = (3, height, width), (height, width - 1), (height - 1, width)
        field, horizontal, vertical = (rng.normal(size=shape).round(1) for shape in shapes)
        labels = rng.integers(3, size=(height, width))
        score = sum(field[label, r, c] for (r, c), label in np.ndenumerate(labels))
        score += np.sum(horizontal * (np.diff(labels, axis=1) == 0))
        score += np.sum(vertical * (np.diff(labels, axis=0) == 0))
        expect_output(answer, (field, horizontal, vertical, labels), score, hint)


def chance_all_gone(answer: Answer) -> None:
    hint = "How likely is one blob to survive a step? To survive them all? Blobs are independent."
    for blob_count, step_count in (1, 1), (1, 3), (2, 1), (5, 2), (100, 7):
        expected = stats.geom.cdf(step_count, 0.5) ** blob_count
        expect_output(answer, (blob_count, step_count), expected, hint)


def crossed_bonds(answer: Answer) -> None:
    hint = "There are six horizontal bonds and six vertical. A distance of zero is not above zero."
    level = np.array([[1.0, 1, 1], [0, 0, 0], [-1, -1, -1]])
    diagonal = np.array([[1, 0.7, 0], [0.7, 0, -0.7], [0, -0.7, -1]])
    shallow = np.array([[1, 0.9, 0.5], [0.4, 0, -0.4], [-0.5, -0.9, -1]])
    for patch, count in (level, 3), (level.T, 3), (diagonal, 4), (shallow, 4), (-shallow.T, 4):
        expect_output(answer, (patch,), count, hint)


def count_appearances(answer: Answer) -> None:
    hint = "List every way to colour the regions, and keep those in which no touching pair matches."
    expect_output(answer, (2, [], 5), 25, hint)
    expect_output(answer, (3, [(0, 1), (1, 2)], 5), 80, hint)
    expect_output(answer, (3, [(0, 1), (1, 2), (0, 2)], 5), 60, hint)
    expect_output(answer, (4, [(0, 1), (1, 2), (2, 3), (3, 0)], 3), 18, hint)
