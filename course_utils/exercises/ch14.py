"""Checks for chapter 14."""

from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def spare_reach(answer: Answer) -> None:
    hint = "In the worst case a letter lies midway between two windows, in whole pixels."
    for pool_radius, stride in [(6, 5), (6, 8), (8, 1), (4, 2), (3, 7), (2, 9)]:
        worst = max(min(column, stride - column) for column in range(stride))
        expect_output(answer, [pool_radius, stride], pool_radius - worst, hint)


def overcount(answer: Answer) -> None:
    for rows, expected, hint in [
        (["1100", "0110"], 0, "Two neighbours that share a pixel are corrected exactly."),
        (["1100", "0010", "0101"], 1, "The first and last share a pixel that is never subtracted."),
        (["0100", "0100", "0100"], 0, "Counted three times and subtracted twice is right."),
        (["11", "00", "11", "00", "10"], 3, "A pixel may be counted more than twice."),
        (["0110"], 0, "One letter shares nothing."),
    ]:
        masks = np.array([[[bit == "1" for bit in row]] for row in rows])
        expect_output(answer, [masks], expected, hint)


def best_of_length(answer: Answer) -> None:
    hint = "`pair_scores[a, b]` is the score of b directly after a. There are `length - 1` links."
    rng = np.random.default_rng(0)
    for length in (1, 2, 3, 4):
        unary = rng.integers(-5, 20, 5).astype(float)
        pair_scores = np.where(np.tri(5), -np.inf, -rng.integers(0, 15, (5, 5)))
        chains = np.array(list(product(range(5), repeat=length)))
        totals = unary[chains].sum(axis=1) + pair_scores[chains[:, :-1], chains[:, 1:]].sum(axis=1)
        expect_output(answer, [unary, pair_scores, length], totals.max(), hint)


def unexplained(answer: Answer) -> None:
    ink = np.array([[1.0, 1.0, 0.5, 0.0], [0.0, 1.0, 0.5, 0.0]])
    left, middle = (np.tile(np.array(row, bool), (2, 1)) for row in ([1, 1, 0, 0], [0, 1, 1, 0]))
    expect_output(answer, [ink, left[None]], 0.25, "Add up the ink; do not count pixels.")
    expect_output(answer, [ink, np.stack([left, middle])], 0.0, "Ink under two masks counts once.")
    expect_output(answer, [ink, left[None][:0]], 1.0, "With no masks, nothing is explained.")
    expect_output(answer, [0 * ink, left[None]], 0.0, "A blank image leaves nothing unexplained.")
