"""Checks for chapter 23."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def choose_bucket(answer: Answer) -> None:
    expect_output(answer, [260, 128], 512, "Round up, so that the whole line fits.")
    expect_output(answer, [256, 128], 256, "A power of two needs no padding.")
    expect_output(answer, [20, 64], 64, "The result is at least `min_width`.")


def compute_overhead(answer: Answer) -> None:
    for size, expected in [(3, 16 / 9), (5, 1.44)]:
        expect_output(answer, [size], expected, "Compare the areas of the window and the kernel.")


def combine_gradients(answer: Answer) -> None:
    gradients = np.array([[1.0, 0.0, 2.0], [5.0, 4.0, -2.0]])
    hint = "Weight each gradient by its shard's fraction of the batch."
    expect_output(answer, [gradients, np.array([3, 1])], np.array([2.0, 1.0, 1.0]), hint)
