"""Checks for chapter 18."""

from itertools import product

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def with_mirrors(answer: Answer) -> None:
    hint = "Reverse the columns of each filter, and put the new filters after the old."
    for shape in [(2, 2, 1, 1), (3, 3, 2, 3)]:
        filters = np.arange(np.prod(shape), dtype=float).reshape(shape)
        expect_output(answer, [filters], np.block([filters, np.fliplr(filters)]), hint)


def turn_proof(answer: Answer) -> None:
    def square_top_left(image: np.ndarray) -> np.ndarray:
        return image[0, :2] ** 2

    image = np.array([[1.0, 2, 3], [8, 0, 4], [7, 6, 5]])
    expected = np.mean(np.square([[1, 3, 5, 7], [2, 4, 6, 8]]), axis=1)  # corners, then edges
    hint = "Average the function's outputs, not its inputs, over all four 90° rotations."
    expect_output(answer, [square_top_left, image], expected, hint)


def tile_numbers(answer: Answer) -> None:
    for rows, columns, k in [(2, 4, 2), (4, 5, 3), (2, 2, 1)]:
        tiling = np.tile(np.arange(k * k).reshape(k, k), (rows, columns))
        hint = "The whole tile repeats every k steps, along rows and along columns."
        expect_output(answer, [rows, columns, k], tiling[:rows, :columns], hint)


def keeps_symmetry(answer: Answer) -> None:
    for input_size, window_size, stride in product([6, 7, 8], [2, 3], [2, 3, 1]):
        starts = set(range(0, input_size - window_size + 1, stride))
        from_the_right = set(range(input_size - window_size, -1, -stride))
        hint = "Is any pixel left over after the last window?"
        expect_output(answer, [input_size, window_size, stride], starts == from_the_right, hint)
