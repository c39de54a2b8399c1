"""Checks for chapter 10's exercises."""

import itertools

import numpy as np

from course_utils.exercises.checker import Answer, expect_output, require_condition


def covered_posterior(answer: Answer) -> None:
    probabilities = np.random.default_rng(0).uniform(0.1, 0.9, (3, 2, 3))
    image = np.array([[True, False, True], [False, False, True]])
    hint = "A visible pixel counts whether it is ink or background; a covered one is left out."
    for visible_mask in np.ones_like(image), np.array([[True, True, False], [False, True, True]]):
        weights = np.where(image, probabilities, 1 - probabilities)[:, visible_mask].prod(axis=1)
        expect_output(answer, (probabilities, image, visible_mask), weights / weights.sum(), hint)


def observe(answer: Answer) -> None:
    unary = np.array([[0.5, 1.0, -2.0], [3.0, -1.0, 0.25]])
    hint = "Only that variable's other states change. Which score gives a probability of zero?"
    expect_output(answer, (unary, 1, 2), np.array([[0.5, 1, -2], [-np.inf, -np.inf, 0.25]]), hint)
    expect_output(answer, (unary, 0, 1), np.array([[-np.inf, 1, -np.inf], [3, -1, 0.25]]), hint)
    given = unary.copy()
    answer(given, 0, 0)
    require_condition(np.array_equal(given, unary), "You modified `unary`. Change a copy of it.")


def best_ring_score(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    hint = "Fix variable 0, pass a message round the ring, and read it at that same state."
    for variables in 3, 4, 5, 5, 6, 6:
        unary, potential = rng.normal(size=(variables, 3)), 2 * rng.normal(size=(3, 3))
        rings = np.array(list(itertools.product(range(3), repeat=variables)))
        scores = unary[np.arange(variables), rings] + potential[rings, np.roll(rings, -1, axis=1)]
        expect_output(answer, (unary, potential), scores.sum(axis=1).max(), hint)


def chance_of_ink(answer: Answer) -> None:
    hint = "Both labels score their agreeing neighbours, and ink scores the evidence too."
    cases = [(0.0, 2, 1.0), (0.0, 3, 1.0), (1.5, 0, 0.5), (-1.0, 4, 0.3)]
    for evidence, ink_count, coupling in cases:
        ink = np.exp(evidence + ink_count * coupling)
        background = np.exp((4 - ink_count) * coupling)
        expect_output(answer, (evidence, ink_count, coupling), ink / (ink + background), hint)
