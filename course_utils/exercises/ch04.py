"""Checks for chapter 04."""

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.exercises.checker import Answer, expect_output, require_condition


def block_summary(answer: Answer) -> None:
    hint = "Each filter has one bias, and the pooling halves the sides."
    expect_output(answer, [(28, 28, 1), 5, 30], ((12, 12, 30), 780), hint)
    hint = "A filter has weights for every input channel."
    expect_output(answer, [(12, 12, 30), 3, 15], ((5, 5, 15), 4065), hint)
    hint = "Treat height and width separately. Pooling drops a row that is left over."
    expect_output(answer, [(13, 50, 3), 3, 8], ((5, 24, 8), 224), hint)
    expect_output(answer, [(10, 11, 2), 4, 1], ((3, 4, 1), 33), hint)


def precision_and_recall(answer: Answer) -> None:
    confusion = np.array([[8, 2, 0], [0, 4, 1], [0, 2, 3]])
    expected = (np.array([1, 0.5, 0.75]), np.array([0.8, 0.8, 0.6]))
    expect_output(answer, [confusion], expected, "Rows are labels, and columns are predictions.")


def dropout(answer: Answer) -> None:
    values = jnp.asarray(np.random.default_rng(0).uniform(1, 2, (100, 100)))

    def apply_answer(rate: float, seed: int) -> np.ndarray:
        return np.asarray(answer(values, rate, jax.random.key(seed)))

    expect_output(answer, [values, 0.0, jax.random.key(0)], values, "Rate 0 drops nothing.")
    for rate in (0.2, 0.7):
        result = apply_answer(rate, 0)
        keep_mask = result != 0
        dropped = 1 - keep_mask.mean()
        require_condition(abs(dropped - rate) < 0.03, f"At {rate=}, {dropped:.0%} were dropped.")
        is_scaled = np.allclose(result * (1 - rate), keep_mask * np.asarray(values), rtol=1e-4)
        require_condition(is_scaled, "The values that are kept should be divided by 1 - rate.")
        is_independent = keep_mask.std(axis=0).all() and keep_mask.std(axis=1).all()
        require_condition(is_independent, "Sample for every value, not for whole rows or columns.")
    depends_on_key = (apply_answer(0.2, 0) != apply_answer(0.2, 1)).any()
    require_condition(depends_on_key, "Another key should drop other values.")


def merge_batch_norm(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(2, 3))
    bias, mean, gamma, beta = rng.normal(size=(4, 3))
    for variance, hint in [
        (np.array([4.0, 0.25, 9.0]), "Put x @ weights + bias into BatchNorm's formula."),
        (np.array([1e-5, 1.0, 1e-4]), "Remember epsilon."),
    ]:
        # A linear function is fixed by what it gives for zero and for each unit vector.
        dense = np.vstack([np.zeros(2), np.eye(2)]) @ weights + bias
        outputs = gamma * (dense - mean) / np.sqrt(variance + 1e-5) + beta
        expected = (outputs[1:] - outputs[0], outputs[0])
        expect_output(answer, [weights, bias, mean, variance, gamma, beta], expected, hint)
