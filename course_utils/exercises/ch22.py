"""Checks for chapter 22."""

import statistics

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def leaked(answer: Answer) -> None:
    hint = "A group that appears twice in one split has not leaked."
    expect_output(answer, [["ana", "ana", "bo", "cy"], ["training"] * 3 + ["test"]], set(), hint)
    groups = ["ana", "bo", "cy", "di", "cy", "ana", "di", "di"]
    splits = ["training", "test", "validation", "test", "test", "test", "training", "validation"]
    hint = "Any two splits count, validation and test included."
    expect_output(answer, [groups, splits], {"ana", "cy", "di"}, hint)


def score_by(answer: Answer) -> None:
    is_correct = np.array([True, False, True, True, False, False])
    hint = "Divide by the number of images with that key, and keep keys with no correct image."
    expected = {4: (2 / 3, 3), 5: (1.0, 1), 6: (0.0, 2)}
    expect_output(answer, [[4, 6, 5, 4, 4, 6], is_correct], expected, hint)
    expect_output(answer, [["pen"] * 6, is_correct], {"pen": (0.5, 6)}, "Keys need not be numbers.")


def paired_gain(answer: Answer) -> None:
    hint = "Subtract seed by seed, and take the standard deviation of that with ddof=1."
    for first, second in [([0.9, 0.8, 0.7], [0.85, 0.79, 0.61]), ([0.5, 0.6], [0.8, 0.5])]:
        gains = [a - b for a, b in zip(first, second)]
        expected = statistics.mean(gains), statistics.stdev(gains) / len(gains) ** 0.5
        expect_output(answer, [np.array(first), np.array(second)], expected, hint)
