"""The RCN's figures show what their captions say, and reject what they cannot draw."""

import numpy as np
import pytest

from course_utils.diagrams.ch13 import paint_template
from course_utils.diagrams.outlines import convert_to_rgb, paint_regions
from course_utils.errors import InputError
from course_utils.plots import INK


def test_only_a_violated_lateral_is_black():
    points, pairs = np.array([[5, 2], [5, 10], [5, 18]]), np.array([[0, 1], [1, 2]])
    image = paint_template(np.zeros((10, 20)), points, pairs, violated=np.array([False, True]))
    left, right = np.hsplit((image == convert_to_rgb(INK)).all(axis=-1), 2)
    assert right.any() and not left.any()


def test_more_labels_than_colours_are_rejected():
    assert paint_regions(np.arange(6)[None]).shape == (1, 6, 3)
    with pytest.raises(InputError, match="below 6: got label 6"):
        paint_regions(np.arange(7)[None])
