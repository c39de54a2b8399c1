"""Checks for chapter 13."""

import itertools

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def negative_edges(answer: Answer) -> None:
    opposite = dict(zip(range(16), [*range(8, 16), *range(8)])) | {-1: -1}
    for edges in [[[0, 4], [7, 1]], [[8, 15], [12, 9]], [[-1, 3, -1], [-1, -1, 11]]]:
        expected = np.array([[opposite[edge] for edge in row] for row in edges])
        hint = "There are 16 orientations round the full circle, and NO_EDGE stays NO_EDGE."
        expect_output(answer, (np.array(edges, np.int8),), expected, hint)


def chain_hits(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    chains = [np.eye(4, dtype=int), np.eye(5, dtype=int)[[0, 4, 0]], np.eye(5, dtype=int)[[0, 2]]]
    chains += [(rng.random((4, 6)) < 0.25).astype(int) for _ in range(6)]
    for evidence, radius in itertools.product(chains, [1, 0, 2]):
        features, states = evidence.shape
        paths = np.array(list(itertools.product(range(states), repeat=features)))
        valid = paths[np.abs(np.diff(paths)).max(axis=1) <= radius]
        expected = int(evidence[np.arange(features), valid].sum(axis=1).max())
        hint = "Slide a maximum of width 2 * radius + 1 over the belief, then add the next row."
        expect_output(answer, (evidence, radius), expected, hint)


def joint_score(answer: Answer) -> None:
    def expect_score(masks: list, misses: list[int], miss_cost: float) -> None:
        pixels = {(row, column) for _, row, column in np.argwhere(masks).tolist()}
        arguments = (np.array(masks, bool), np.array(misses), miss_cost)
        hint = "A pixel scores one point however many templates explain it. Every miss has a cost."
        expect_output(answer, arguments, len(pixels) - miss_cost * sum(misses), hint)

    expect_score([[[1, 1, 0, 0]], [[0, 0, 1, 0]]], [0, 0], 2.0)
    expect_score([[[1, 1, 1, 0]], [[0, 1, 1, 1]]], [0, 0], 2.0)
    expect_score([[[1, 1], [1, 0]], [[1, 0], [0, 0]], [[1, 1], [0, 0]]], [1, 0, 2], 0.5)


def shortlist_ceiling(answer: Answer) -> None:
    scores = np.array([[5, 9, 1, 3], [8, 7, 2, 0], [4, 6, 9, 5], [9, 1, 3, 6]])
    template_labels = np.array([7, 7, 2, 4])
    labels = np.array([7, 2, 4, 4])
    ranks = np.sum(scores[:, None] > scores[..., None], axis=-1)  # how many templates beat each
    for length in (1, 2, 3, 4):
        found = np.any((ranks < length) & (template_labels == labels[:, None]), axis=1)
        hint = "Take each row's highest scores, and compare those templates' labels with `labels`."
        expect_output(answer, (scores, template_labels, labels, length), np.mean(found), hint)
