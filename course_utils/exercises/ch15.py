"""Checks for chapter 15."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def energy(answer: Answer) -> None:
    bar, edge = np.array([[0.5, 0.5], [-0.5, -0.5]]), np.array([[0.5, -0.5], [0.5, -0.5]])
    patches = np.array([3 * bar + 4 * edge, -2 * bar, np.ones((2, 2))])
    hint = "Take each filter's weighted sum over a whole patch. Square both, add, take the root."
    expect_output(answer, [patches, bar, edge], np.array([5.0, 2.0, 0.0]), hint)


def pixels_needed(answer: Answer) -> None:
    for pixel_count, r in [(10, 4.0), (25, 1.75), (7, 0.5), (16, 1.0)]:
        counts = np.arange(1, pixel_count + 1)
        minimum = int(counts[counts / np.sqrt(counts * pixel_count) > r / (1 + r)].min())
        hint = "Divide the dot product by both norms. Equalling the threshold is not enough."
        expect_output(answer, [pixel_count, r], minimum, hint)


def most_used(answer: Answer) -> None:
    weights = np.array([[1.0, 1.0, 1.0], [0.0, -3.0, 0.0], [0.1, 0.0, 0.2], [2.0, 0.0, -0.5]])
    hint = "Each feature has a row. Its norm is the root of the sum of its squares."
    expect_output(answer, [weights, 3], np.array([1, 3, 0]), hint)
    expect_output(answer, [weights, 1], np.array([1]), hint)


def optimism(answer: Answer) -> None:
    first, second = np.array([0.6, 0.9, 0.5, 0.8]), np.array([0.85, 0.7, 0.55, 0.8])
    hint = "Choose once, by the first scores, and look up the same models in both."
    expect_output(answer, [first, second, 2], 0.1, hint)
    expect_output(answer, [first, second, 1], 0.2, hint)
