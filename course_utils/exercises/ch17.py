"""Checks for chapter 17."""

import numpy as np
from scipy.optimize import approx_fprime

from course_utils.exercises.checker import Answer, expect_output


def code_size(answer: Answer) -> None:
    variances = np.array([2.0, 8.0, 0.5, 4.0, 1.0])
    expect_output(answer, [variances, 2.0], 3, "Keep the widest directions, and sum the others.")
    expect_output(answer, [variances, 3.0], 3, "The sum of those left out must be small enough.")
    expect_output(answer, [variances, 3.5], 2, "An error equal to `max_error` is allowed.")
    expect_output(answer, [variances, 20.0], 0, "Here the average image alone is good enough.")


def weight_change(answer: Answer) -> None:
    weights = np.array([[1.0, -2.0], [0.5, 0.0], [-1.0, 1.5]])
    data = np.array([[1.0, 1, 0], [1, 0, 0], [0, 1, 1]])
    negative_samples = np.eye(3)[1:]

    def compute_objective(flat_weights: np.ndarray) -> float:
        logits = np.vstack([data, negative_samples]) @ flat_weights.reshape(weights.shape)
        terms = np.logaddexp(0, logits).sum(axis=1)
        return float(terms[: len(data)].mean() - terms[len(data) :].mean())

    expected = approx_fprime(weights.ravel(), compute_objective).reshape(weights.shape)
    hint = "The derivative of softplus is the sigmoid. Average each set of images by its own count."
    expect_output(answer, [weights, data, negative_samples], expected, hint)


def rival_chances(answer: Answer) -> None:
    inputs = np.log([1.0, 2.0, 4.0])
    expect_output(answer, [inputs, 0.0], np.array([1, 2, 4]) / 8, "Count the all-off state too.")
    hint = "The score from above counts in every state but the one with all off."
    expect_output(answer, [inputs, np.log(2)], np.array([2, 4, 8]) / 15, hint)
    with np.errstate(all="ignore"):
        hint = "exp overflows here. Subtract the logsumexp first, or use softmax."
        expect_output(answer, [inputs + 2000, 0.0], np.array([1, 2, 4]) / 7, hint)


def turn_between(answer: Answer) -> None:
    for unit_count, steps in [(8, 1), (8, 6), (6, 2), (6, 0)]:
        before, after = np.zeros((2, unit_count, 3))
        for feature, unit in enumerate([0, 3, 4]):
            before[unit, feature], after[(unit + steps) % unit_count, feature] = 0.9, 0.7
        hint = "Roll `before` along the units' axis until it matches `after`."
        expect_output(answer, [before, after], 360 * steps / unit_count, hint)
