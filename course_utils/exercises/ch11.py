"""Checks for chapter 11."""

import itertools

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def chance_agreement(answer: Answer) -> None:
    hint = "Each axis runs from -pool_radius to +pool_radius inclusive, and both axes must agree."
    for pool_radius, radius in [(1, 0), (1, 1), (4, 1), (4, 3), (2, 4), (2, 7), (0, 0)]:
        states = np.indices((2 * pool_radius + 1,) * 2).reshape(2, -1)
        agree = np.abs(states[:, None] - states[..., None]).max(axis=0) <= radius
        expect_output(answer, (pool_radius, radius), float(np.mean(agree)), hint)


def can_finish(answer: Answer) -> None:
    # A ring of four pools whose laterals have radii 1, 2, 1 and 2.
    radii = np.array([1, 2, 1, 2])
    limits = np.array([[0, 1, 3, 2], [1, 0, 2, 3], [3, 2, 0, 1], [2, 3, 1, 0]])
    one_axis = np.array(list(itertools.product(range(-3, 4), repeat=4)))
    valid = one_axis[np.all(np.abs(one_axis - np.roll(one_axis, -1, axis=1)) <= radii, axis=1)]
    pairs = [{0: (0, 0), 2: (0, 3)}, {0: (0, -2), 2: (0, 2)}, {0: (2, 0), 2: (-2, 0)}]
    pairs += [{0: (-1, -1), 2: (2, 2)}, {3: (0, 0), 1: (3, 0)}]
    triples = [{0: (0, 0), 1: (1, 0), 3: (2, -2)}, {0: (0, 0), 2: (2, 0), 3: (3, 0)}]
    for fixed in [*pairs, *triples, {1: (3, 3)}, {}]:
        matches = valid[:, list(fixed), None] == np.reshape(list(fixed.values()), (-1, 2))
        possible = bool(matches.all(axis=1).any(axis=0).all())  # some state fits, on each axis
        hint = "Compare every pair of fixed pools with its limit, on each axis separately."
        expect_output(answer, (fixed, limits), possible, hint)


def mirror_channel(answer: Answer) -> None:
    angles = np.arange(48) * np.pi / 16
    inward = np.stack([np.cos(angles), np.sin(angles)], axis=1)  # (up, left) from each line
    for channel in (0, 8, 3, 16, 29, 32, 40, 35, 47):
        similarity = inward @ (inward[channel] * (1, -1))
        outer, internal = similarity[:32].argmax(), 32 + np.abs(similarity[32:]).argmax()
        hint = "A mirror swaps left and right but not up and down. Internal edges stay internal."
        expect_output(answer, (channel,), int(outer if channel < 32 else internal), hint)


def greatest_lean(answer: Answer) -> None:
    positions = np.array([[0, 0], [10, 3], [10, 15], [2, 20], [30, 9]])
    hint = "A slant moves a pair apart by the shear times the number of rows between them."
    expect_output(answer, (positions[:2], np.array([[0, 1]]), np.array([2])), 0.2, hint)
    pairs = np.array([[0, 1], [1, 2], [2, 3], [4, 2]])
    for radii, lean in ([3, 1, 1, 4], 1 / 8), ([3, 1, 2, 4], 4 / 20), ([1, 1, 2, 4], 1 / 10):
        expect_output(answer, (positions, pairs, np.array(radii)), lean, hint)
