"""Checks for chapter 02."""

import jax
import numpy as np
from scipy import special

from course_utils.exercises.checker import Answer, expect_output


def log_softmax(answer: Answer) -> None:
    def expect_logs(logits: list[list[float]], hint: str) -> None:
        with np.errstate(all="ignore"):
            expect_output(answer, [np.array(logits)], special.log_softmax(logits, axis=-1), hint)

    expect_logs([[2, 1, -1.0], [0, 0, 0]], "Treat each row separately, and take logarithms.")
    expect_logs([[1000.0, 999], [-1000, -1002]], "Subtract each row's own largest logit first.")
    expect_logs([[1000.0, 0]], "A probability can round to zero: do not take its logarithm.")


def momentum_step(answer: Answer) -> None:
    weights = np.array([1.0, 2.0])
    gradient = np.array([10.0, -20.0])
    from_rest = (np.array([0.0, 4.0]), gradient)
    hint = "Update the velocity first, then step with the new velocity."
    expect_output(answer, [weights, np.zeros(2), gradient, 0.1, 0.9], from_rest, hint)
    moving = (np.array([-1.4, 5.0]), np.array([12.0, -15.0]))
    hint = "Multiply only the old velocity by beta."
    expect_output(answer, [weights, np.array([4.0, 10.0]), gradient, 0.2, 0.5], moving, hint)


def early_stop(answer: Answer) -> None:
    hint = "If the losses run out, return the best one's index."
    expect_output(answer, [[3.0, 2.0, 1.0], 2], 2, hint)
    losses = [5.0, 3.0, 4.0, 3.5, 2.0, 2.5]
    hint = "Compare with the best so far, and give up after two failures."
    expect_output(answer, [losses, 2], 1, hint)
    expect_output(answer, [losses, 3], 4, "Two failures are not enough to give up.")
    expect_output(answer, [[5.0, 6.0, 4.0, 7.0, 3.0], 2], 4, "A new best starts the count again.")
    expect_output(answer, [[2.0, 2.0, 2.0, 1.0], 2], 0, "A tie does not beat the best.")


def answer_if_sure(answer: Answer) -> None:
    logits = np.array([[0.0, 4.0, 0.0], [5.0, 5.0, 5.5], [-1.0, -9.0, -2.0], [0.0, 0.0, 9.0]])
    hint = "Compare each row's largest probability with the threshold."
    compiled = jax.jit(answer)
    expect_output(compiled, [logits, 0.6], np.array([1, -1, 0, 2]), hint)
    expect_output(compiled, [logits, 0.99], np.array([-1, -1, -1, 2]), hint)
