"""Checks for chapter 16."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def teaching_trace(answer: Answer) -> None:
    hint = "The first frame has a trace of zero, and the second has a fifth of the first."
    expect_output(answer, [np.array([[1.0, 0, 0, 1]])], np.array([[0, 0.2, 0.16, 0.128]]), hint)
    firing, expected = np.array([[1.0, 1, 1], [0, 0.5, 0]]), np.array([[0, 0.2, 0.36], [0, 0, 0.1]])
    expect_output(answer, [firing], expected, "Nothing carries over from one video to the next.")


def delta(answer: Answer) -> None:
    flicker = np.array([[1.0, -1, 1, -1]])
    expect_output(answer, [flicker], 4.0, "Every step is 2 long. Take the mean of their squares.")
    expect_output(answer, [3 * flicker + 5], 4.0, "The feature's mean and scale must not matter.")
    steady = np.array([[1.0, 1, 1], [-1, -1, -1]])
    expect_output(answer, [steady], 0.0, "Take no step from the end of one video into the next.")
    hint = "Use one variance, that of all the frames together."
    expect_output(answer, [np.array([[0.0, 2], [4, 6]])], 0.8, hint)


def energy_weights(answer: Answer) -> None:
    hint = "For two inputs, the expansion is x₀, x₁, x₀², x₀x₁, x₁². Multiply out (x₀ + 3x₁)²."
    expect_output(answer, [np.array([1.0, 3]), np.zeros(2)], np.array([0.0, 0, 1, 6, 9]), hint)
    expected = np.array([0.0, 0, 0, 5, 4, -6, 4, 4, 5])
    hint = "Square each filter's response separately, and keep to the order of `np.triu_indices`."
    expect_output(answer, [np.array([1.0, 2, 1]), np.array([2.0, 0, -2])], expected, hint)


def frame_pairs(answer: Answer) -> None:
    shots = np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, 3])
    for gap in (1, 2, 3):
        pairs = [(n, n + gap) for n in range(len(shots) - gap) if shots[n] == shots[n + gap]]
        expect_output(answer, [shots, gap], np.array(pairs), "Both frames must belong to one shot.")
