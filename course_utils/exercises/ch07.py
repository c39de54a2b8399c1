"""Checks for chapter 07."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def expected_exact(answer: Answer) -> None:
    hint = "Find the probability of a whole text for each length, and only then take the mean."
    expect_output(answer, [0.5, [3]], 0.125, "Every one of the three characters must be right.")
    expect_output(answer, [0.5, [1, 3]], 0.3125, hint)
    expect_output(answer, [0.98, [4, 5, 6, 7, 8]], 0.886204, hint)


def ink_runs(answer: Answer) -> None:
    def expect_runs(columns: str, runs: list[tuple[int, int]], hint: str) -> None:
        expect_output(answer, [np.array(list(columns)) == "#"], runs, hint)

    expect_runs("..##.#..", [(2, 4), (5, 6)], "`stop` is one past the run's last column.")
    expect_runs("#.##", [(0, 1), (2, 4)], "A run can touch either edge.")
    expect_runs("###", [(0, 3)], "A run can touch either edge.")
    expect_runs("...", [], "No ink, no runs.")


def blind_loss(answer: Answer) -> None:
    expect_output(answer, [10, [3]], np.log(1000), "Take the natural logarithm of 1,000 texts.")
    hint = "Predicting the length has a cost too. Average the losses, not the probabilities."
    expect_output(answer, [2, [1, 3]], (np.log(4) + np.log(16)) / 2, hint)
    expect_output(answer, [33, [4, 5, 6, 7, 8]], 22.58848, hint)


def answer_if_sure(answer: Answer) -> None:
    arrays = np.array([0.99, 0.5, 0.95, 0.75, 0.25]), np.array([True, True, False, True, False])
    expect_output(answer, [*arrays, 0.9], (0.4, 0.5), "The accuracy is over accepted images only.")
    expect_output(answer, [*arrays, 0.75], (0.6, 2 / 3), "Accept a confidence of `threshold` too.")
    expect_output(answer, [*arrays, 1.0], (0.0, 1.0), "With no accepted image, the accuracy is 1.")
