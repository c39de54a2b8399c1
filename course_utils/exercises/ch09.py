"""Checks for chapter 09."""

from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def lowest_score(answer: Answer) -> None:
    weights = np.array([2.0, -1.0, 0.5])
    for pixels, hint in [
        ([0.5, 0.4, 0.6], "Move every pixel by the whole of epsilon, against its weight."),
        ([0.05, 1.0, 0.6], "No pixel may leave the range from 0 to 1."),
    ]:
        corners = product(*([max(pixel - 0.2, 0), min(pixel + 0.2, 1)] for pixel in pixels))
        lowest = min(float(weights @ corner) for corner in corners)
        expect_output(answer, [weights, np.array(pixels), 0.2], lowest, hint)


def project_to_ball(answer: Answer) -> None:
    def build_batch(*rows: list[float]) -> np.ndarray:
        return np.reshape(rows, (-1, 2, 2, 1)).astype(float)

    long, shrunk, short = [6.0, 0, 0, -8], [1.2, 0, 0, -1.6], [0.5, 0.5, -0.5, 0]
    expect_output(answer, [build_batch(long), 2.0], build_batch(shrunk), "Change only the norm.")
    hint = "Measure each perturbation separately, and leave the small ones alone."
    expect_output(answer, [build_batch(long, short), 2.0], build_batch(shrunk, short), hint)
    with np.errstate(all="ignore"):
        zeros = np.zeros((1, 2, 2, 1))
        expect_output(answer, [zeros, 2.0], zeros, "Do not divide by zero.")


def single_flips(answer: Answer) -> None:
    image = np.array([[0.0, 0.9, 0.2], [1.0, 0.5, 0.0]])
    expected = np.stack([image] * image.size)
    for index, (row, column) in enumerate(np.ndindex(image.shape)):
        expected[index, row, column] = image[row, column] < 0.5
    expect_output(answer, [image], expected, "In each copy one pixel becomes 0 or 1.")


def targeted_success(answer: Answer) -> None:
    labels = np.array([1, 2, 3, 4, 8, 8, 5])
    before = np.array([1, 2, 3, 4, 8, 8, 8])
    after = np.array([8, 7, 3, 4, 8, 8, 8])
    hint = "Four of these seven digits count, and only a prediction of the target is a success."
    expect_output(answer, [labels, before, after, 8], 1 / 4, hint)
    expect_output(answer, [labels, before, after, 7], 1 / 6, "Use the target that you are given.")
