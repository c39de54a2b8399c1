"""Checks for chapter 20."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def recall_at(answer: Answer) -> None:
    match_mask = np.array([True, False, True, True, False, False, True])
    expect_output(answer, [match_mask, 5, 0.9], 1 / 5, "Recall counts every object, found or not.")
    expect_output(answer, [match_mask, 5, 0.7], 3 / 5, "Precision can dip and then recover.")
    expect_output(answer, [match_mask, 5, 0.75], 3 / 5, "Exactly `min_precision` is enough.")
    expect_output(answer, [np.array([False, True]), 2, 0.9], 0.0, "No threshold will do.")


def zoom_boxes(answer: Answer) -> None:
    hint = "Enlarge first. Then rows move by the corner's row, and columns by its column."
    inside = np.array([[10.0, 20, 30, 32]])
    expect_output(answer, [inside, 1.5, (4, 10)], np.array([[11.0, 20, 41, 38]]), hint)
    at_edges = np.array([[0.0, 2, 20, 16], [30, 28, 50, 44]])
    trimmed = np.array([[0.0, 0, 32, 26], [52, 50, 64, 64]])
    expect_output(answer, [at_edges, 2.0, (8, 6)], trimmed, "Clip each coordinate to [0, 64].")


def make_consistent(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    large, tiny = rng.random((2, 32, 32, 1)), rng.random((2, 8, 8, 1))
    expected = large.copy()
    for index, row, column in np.ndindex(2, 8, 8):
        block = expected[index, 4 * row : 4 * row + 4, 4 * column : 4 * column + 4]
        block += tiny[index, row, column] - block.mean()
    hint = "Add to each block whatever its mean lacks, and do not clip."
    expect_output(answer, [large, tiny], expected, hint)


def joined_gram(answer: Answer) -> None:
    features = np.random.default_rng(0).random((8, 3))
    first, second, both = (f.T @ f / len(f) for f in (features[:2], features[2:], features))
    expect_output(answer, [first, 2, second, 6], both, "Each matrix is a mean over its positions.")
