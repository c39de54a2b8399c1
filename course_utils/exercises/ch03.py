"""Checks for chapter 03."""

from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output, require_condition


def speck_filter(answer: Answer) -> None:
    weights = np.asarray(answer())
    require_condition(weights.shape == (3, 3), f"Expected shape (3, 3), got {weights.shape}.")
    for pixels in product((0, 1), repeat=9):
        patch = np.reshape(pixels, (3, 3))
        response = np.sum(patch * weights)
        is_speck = patch[1, 1] == patch.sum() == 1
        expected = "above zero" if is_speck else "zero or less"
        message = f"On {patch.tolist()} the response is {response:g}; it should be {expected}."
        require_condition((response > 0) == is_speck, message)


def pool_winners(answer: Answer) -> None:
    small = np.array([[1.0, 5.0, -2.0, -3.0], [0.0, 2.0, -1.0, -4.0]])
    hint = "Each 2 × 2 window has one maximum, even if all its entries are negative."
    expect_output(answer, [small], np.array([[0, 1, 0, 0], [0, 0, 1, 0]]), hint)
    # The top left window's maximum recurs, but is not the maximum, in the next window.
    repeated = np.array([[4.0, 1, 4, 9], [2, 3, 5, 6], [0, 1, 7, 2], [8, 2, 1, 3]])
    expected = np.array([[1, 0, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]])
    expect_output(answer, [repeated], expected, "Compare each entry with its own window's largest.")


def output_size(answer: Answer) -> None:
    cases = [(12, 3, 1, 0), (12, 3, 1, 1), (12, 3, 2, 0), (7, 3, 2, 0), (28, 5, 3, 2), (4, 4, 2, 0)]
    for input_size, kernel_size, stride, padding in cases:
        starts = range(-padding, input_size + padding, stride)
        count = sum(start + kernel_size <= input_size + padding for start in starts)
        hint = "The padding is on both ends, and only whole steps count."
        expect_output(answer, [input_size, kernel_size, stride, padding], count, hint)


def receptive_field(answer: Answer) -> None:
    pooled = [(3, 1), (2, 2), (3, 1), (2, 2), (3, 1)]
    for layers in [(3, 1), (3, 1), (7, 1)], [(5, 2), (5, 1)], pooled, [(4, 3), (3, 2), (2, 1)]:
        positions = {0}
        for kernel_size, stride in reversed(layers):
            positions = {p * stride + offset for p in positions for offset in range(kernel_size)}
        hint = "Keep track of how many pixels apart each layer's inputs are."
        expect_output(answer, [layers], max(positions) + 1, hint)
