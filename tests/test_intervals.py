import pytest
from scipy.stats import binomtest

from course_utils.models.intervals import compute_effective_size, compute_wilson_interval


@pytest.mark.parametrize("correct_count, size", [(0, 57), (1, 1), (7, 20), (206, 208), (208, 208)])
def test_wilson_matches_scipy_and_stays_within_0_and_1(correct_count, size):
    low, high = compute_wilson_interval(correct_count / size, size)
    expected = binomtest(correct_count, size).proportion_ci(method="wilson")
    assert (low, high) == pytest.approx(tuple(expected), abs=1e-4)
    assert 0 <= low < high <= 1


@pytest.mark.parametrize(("sizes", "expected"), [([7] * 50, 50), ([1] * 9, 9), ([3, 1], 1.6)])
def test_copies_do_not_raise_the_effective_size(sizes, expected):
    assert compute_effective_size(sizes) == pytest.approx(expected)
