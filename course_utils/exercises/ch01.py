"""Checks for chapter 01."""

from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output, require_condition


def veto_neuron(answer: Answer) -> None:
    result = answer()
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    require_condition(is_pair, "Return two values: the weights and the bias.")
    weights, bias = result
    shapes = np.shape(weights), np.shape(bias)
    require_condition(shapes == ((3,), ()), f"Expected three weights and one bias; got {shapes=}.")
    for inputs in product((0, 1), repeat=3):
        total = np.dot(inputs, weights) + bias
        should_fire = any(inputs[:2]) and not inputs[2]
        requirement = "be above zero" if should_fire else "not be above zero"
        message = f"For the inputs {inputs} the total is {total:g}, but it should {requirement}."
        require_condition((total > 0) == should_fire, message)


def numerical_gradient(answer: Answer) -> None:
    def sum_squares(point: np.ndarray) -> float:
        return float(np.sum(point**2))

    point = np.array([1.0, -2.0, 3.0])
    hint = "Perturb one entry at a time, in a fresh copy of `point`."
    expect_output(answer, [sum_squares, point], 2 * point, hint, 1e-2)
    expect_output(answer, [np.prod, point], np.array([-6.0, 3.0, -2.0]), tolerance=1e-2)
    # With a large epsilon, only the two-sided difference is still exact for a square.
    hint = "Perturb each entry both up and down, by epsilon."
    expect_output(answer, [sum_squares, point, 0.5], 2 * point, hint)
    answer(sum_squares, point)
    require_condition(np.allclose(point, [1, -2, 3]), "`point` was changed. Perturb a copy.")


def relu_backward(answer: Answer) -> None:
    one_neuron_off = [np.array([[2.0]]), np.array([[3.0, -1.0]]), np.array([[10.0, 7.0]])]
    hint = "A neuron whose weighted sum was negative passes nothing back."
    expect_output(answer, one_neuron_off, np.array([[30.0]]), hint)
    rng = np.random.default_rng(0)
    inputs, weights, d_outputs = (rng.normal(size=shape) for shape in [(4, 3), (3, 5), (4, 5)])
    expected = np.zeros_like(inputs)
    for example, neuron in np.ndindex(d_outputs.shape):
        if inputs[example] @ weights[:, neuron] > 0:
            expected[example] += d_outputs[example, neuron] * weights[:, neuron]
    expect_output(answer, [inputs, weights, d_outputs], expected, hint)


def tree_length(answer: Answer) -> None:
    flat = {"w": np.array([3.0]), "b": np.array([-4.0])}
    expect_output(answer, [flat], 5.0, "Take one square root.")
    nested = [np.array([[1.0, 2.0], [2.0, -4.0]]), {"inner": (np.array(12.0), np.zeros(3))}]
    expect_output(answer, [nested], 13.0, "Leaves may have any shape and lie at any depth.")
