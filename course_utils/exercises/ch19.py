"""Checks for chapter 19."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def entropy(answer: Answer) -> None:
    with np.errstate(all="ignore"):
        hint = "Use fractions, and logarithms to base 2."
        expect_output(answer, [np.arange(256, dtype=np.uint8)], 8.0, hint)
        hint = "Values that never occur add nothing."
        expect_output(answer, [np.array([0, 0, 7, 255], np.uint8)], 1.5, hint)
        expect_output(answer, [np.full(5, 9, np.uint8)], 0.0, hint)


def hardest_negatives(answer: Answer) -> None:
    hint = "Choose the nearest embedding among those with another label, and return its index."
    embeddings = np.array([[0.0, 0], [1, 0], [3, 0], [7, 0], [-4, 0]])
    expect_output(answer, [embeddings, np.array([0, 0, 1, 1, 2])], np.array([2, 2, 1, 1, 0]), hint)
    embeddings = np.array([[0.0, 0], [1, 5], [2, 0]])
    expect_output(answer, [embeddings, np.array([7, 3, 3])], np.array([2, 0, 0]), hint)


def belongs_to(answer: Answer) -> None:
    for domain, expected, hint in [
        ("bank.example", True, "A domain belongs to itself."),
        ("login.bank.example", True, "A brand owns the names under its domain."),
        ("Login.BANK.example", True, "Letter case makes no difference to a domain."),
        ("mybank.example", False, "Compare whole parts, from one dot to the next."),
        ("bank.example.prize.example", False, "Ownership is read from the right-hand end."),
        ("a.bank.example.prize.example", False, "Ownership is read from the right-hand end."),
    ]:
        expect_output(answer, [domain, "bank.example"], expected, hint)


def alarm_precision(answer: Answer) -> None:
    hint = "Of 1,000 pages, 100 are fakes. Count the true and the false positives."
    expect_output(answer, [0.8, 0.1, 0.1], 80 / (80 + 90), hint)
    expect_output(answer, [0.5, 0.2, 0.5], 5 / 7, "Only honest pages can be false positives.")
