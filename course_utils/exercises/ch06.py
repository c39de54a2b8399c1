"""Checks for chapter 06."""

import math
from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def min_frames(answer: Answer) -> None:
    hint = "Only two equal characters side by side need a blank between them."
    for label, frames in {"cat": 3, "hello": 6, "aaa": 5, "abab": 4, "aba": 3, "": 0}.items():
        expect_output(answer, [label], frames, hint)


def best_path_probability(answer: Answer) -> None:
    hint = "Take a maximum in place of each sum: over transitions, and over the two final states."
    rng = np.random.default_rng(0)
    for skip, frames in product((1, 0), (3, 4, 5)):
        emissions = rng.uniform(0.1, 0.9, (frames, 3))[:, [0, 1, 0, 1 + skip, 0]].round(1)
        transitions = np.eye(5) + np.eye(5, k=1)
        transitions[1, 3] = skip
        routes = np.array(list(product(range(5), repeat=frames)))
        valid_mask = transitions[routes[:, :-1], routes[:, 1:]].all(axis=1)
        valid_mask &= (routes[:, 0] < 2) & (routes[:, -1] > 2)
        best = emissions[np.arange(frames), routes[valid_mask]].prod(axis=1).max()
        expect_output(answer, [emissions, transitions], best, hint, tolerance=1e-6)


def log_add(answer: Answer) -> None:
    def expect_sum(a: float, b: float, hint: str) -> None:
        expect_output(answer, [a, b], np.logaddexp(a, b), hint, tolerance=1e-7)

    expect_sum(math.log(0.2), math.log(0.3), "The result should be log(0.2 + 0.3).")
    expect_sum(-1000.0, -1001.0, "Take out the larger term before using exp.")
    expect_sum(-2000.0, -3.0, "Either argument may be the larger.")
    expect_sum(-math.inf, -2.0, "Adding zero changes nothing.")
    expect_sum(-2.0, -math.inf, "Adding zero changes nothing.")
    expect_sum(-math.inf, -math.inf, "Zero plus zero is zero, but -inf minus -inf is NaN.")


def character_starts(answer: Answer) -> None:
    expect_output(answer, [[0, 3, 3, 0, 3, 5]], [1, 4, 5], "Only a blank separates two repeats.")
    expect_output(answer, [[2, 2, 1, 0, 2]], [0, 2, 4], "A character can begin at frame 0.")
    expect_output(answer, [[0, 0]], [], "Blanks spell nothing.")
