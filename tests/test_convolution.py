"""Chapter 03's convolution and pooling, against SciPy and scikit-image."""

import numpy as np
import pytest
from scipy.signal import correlate
from skimage.measure import block_reduce

from course_utils.models.convolution import convolve, max_pool


@pytest.mark.parametrize(
    ("kernel_size", "stride", "padding"),
    [(3, 1, "VALID"), (4, 2, "VALID"), (5, 1, "SAME"), (3, 2, "SAME")],
)
def test_convolve_is_cross_correlation(kernel_size, stride, padding):
    rng = np.random.default_rng(kernel_size)
    images, filters = (
        rng.normal(size=(2, 9, 13, 3)),
        rng.normal(size=(kernel_size, kernel_size, 3, 4)),
    )
    border = kernel_size // 2 if padding == "SAME" else 0
    padded = np.pad(images, [(0, 0), (border, border), (border, border), (0, 0)])
    maps = [correlate(padded, filters[None, ..., out], mode="valid") for out in range(4)]
    expected = np.concatenate(maps, axis=-1)[:, ::stride, ::stride]
    np.testing.assert_allclose(convolve(images, filters, stride, padding), expected, atol=1e-4)


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_max_pool_keeps_the_maximum_of_each_whole_window(size):
    maps = np.random.default_rng(size).normal(size=(2, 7, 12, 3)) - 2
    expected = block_reduce(maps, (1, size, size, 1), np.max)[:, : 7 // size, : 12 // size]
    np.testing.assert_array_equal(max_pool(maps, size), expected)
