"""Confidence intervals for an accuracy.

Generated from notebooks/08_real_captchas.ipynb; edit that.
"""

import math
from collections.abc import Sequence

Interval = tuple[float, float]


def compute_wilson_interval(accuracy: float, sample_size: float, z: float = 1.96) -> Interval:
    """Compute the 95% interval for the true accuracy, from `accuracy` on `sample_size` examples."""
    centre = accuracy + z**2 / (2 * sample_size)
    margin = z * math.sqrt(accuracy * (1 - accuracy) / sample_size + (z / (2 * sample_size)) ** 2)
    scale = 1 + z**2 / sample_size
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def compute_effective_size(group_sizes: Sequence[int]) -> float:
    """Compute how many independent examples groups of these `group_sizes` are worth."""
    return sum(group_sizes) ** 2 / sum(size**2 for size in group_sizes)
