"""Checks for chapter 08."""

from itertools import count, product

from course_utils.exercises.checker import Answer, expect_output


def clean_run_needed(answer: Answer) -> None:
    hint = "Solve accuracy ** N <= 0.05 for N, and round so that it still holds."
    for accuracy in (0.5, 0.9, 0.99, 0.999, 0.01):
        expect_output(answer, [accuracy], next(n for n in count() if accuracy**n <= 0.05), hint)


def sign_test(answer: Answer) -> None:
    hint = "Count the splits that are exactly this uneven too, and both directions, each once."
    for only_a, only_b in [(5, 0), (7, 2), (2, 7), (3, 3), (1, 0), (0, 0), (9, 3)]:
        outcomes = list(product((1, -1), repeat=only_a + only_b))
        uneven = sum(abs(sum(tosses)) >= abs(only_a - only_b) for tosses in outcomes)
        expect_output(answer, [only_a, only_b], uneven / len(outcomes), hint)


def confusions(answer: Answer) -> None:
    for predictions, labels, expected, hint in [
        (["2nd"], ["2md"], {("m", "n"): 1}, "The true character comes first in each pair."),
        (["nn4", "cn"], ["mm4", "em"], {("m", "n"): 3, ("e", "c"): 1}, "Count every position."),
        (["b7", "xyy", "6"], ["db7", "xw", "8"], {("8", "6"): 1}, "Skip other lengths."),
        (["gg"], ["gg"], {}, "Correct characters are not confusions."),
    ]:
        expect_output(answer, [predictions, labels], expected, hint)


def seconds_per_success(answer: Answer) -> None:
    hint = "How many hashes does an attempt take, and how many attempts does a success take?"
    for arguments, seconds in [((10, 512, 1.0), 2), ((10, 512, 0.25), 8), ((3, 5, 0.8), 2)]:
        expect_output(answer, arguments, seconds, hint)
