"""Checks for chapter 05."""

import jax.numpy as jnp
import numpy as np
from scipy import signal, special

from course_utils.exercises.checker import Answer, expect_output, require_condition


def running_average(answer: Answer) -> None:
    hint = "`scan` returns a pair: the last state, and all the outputs. Return only the outputs."
    require_condition(not isinstance(answer(jnp.ones(2), 0.5), tuple), hint)
    for values, decay, hint in [
        ([1.0, 0.0, 0.0, 0.0], 0.5, "Start from 0, and give the average after each value."),
        ([4.0, -2.0, 6.0], 0.9, "`decay` multiplies the old average, and 1 - decay the new value."),
    ]:
        expected = signal.lfilter([1 - decay], [1, -decay], values)
        expect_output(answer, [jnp.array(values), decay], expected, hint)


def gated_parameters(answer: Answer) -> None:
    hint = "A block is W (features by hidden), U (hidden by hidden) and b. How many has each cell?"
    for sizes, counts in {(1, 1): (12, 9), (3, 2): (48, 36), (10, 100): (44_400, 33_300)}.items():
        expect_output(answer, sizes, counts, hint)


def forget_bias(answer: Answer) -> None:
    hint = "Find the f whose half_life-th power is 1/2, then the b whose sigmoid is f."
    for half_life in (1, 2, 10, 100):
        expected = special.logit(np.exp2(-1 / half_life))
        expect_output(answer, [half_life], expected, hint, tolerance=1e-3)


def reverse_real(answer: Answer) -> None:
    hint = "Step n of a sequence of length N comes from step N - 1 - n; padding stays where it is."
    symbols = np.arange(1, 21).reshape(4, 5)
    for rows, lengths in [(symbols[:1], [3]), (symbols, [5, 2, 0, 4])]:
        expected = np.array([[*row[:n][::-1], *row[n:]] for row, n in zip(rows, lengths)])
        expect_output(answer, [jnp.array(rows), jnp.array(lengths)], expected, hint)
