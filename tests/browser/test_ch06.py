"""Chapter 06's lattice panel, against the closed form for the number of paths."""

from math import comb

import numpy as np
import pytest

pytestmark = pytest.mark.browser


def test_stepping_through_the_lattice(open_widget):
    panel = open_widget("06")

    def read_grid():
        return panel.read_numbers("Number of").reshape(-1, 10)

    assert f'"cat": {comb(13, 6)}.' in panel.notes
    assert read_grid()[-2:, 5].sum() == comb(9, 6) and np.isnan(read_grid()[:, 6:]).all()
    panel.press_keys("Frame", "ArrowRight")
    assert read_grid()[-2:, 6].sum() == comb(10, 6)

    panel.set_value("Label", "too")  # the blank that separates the double uses up a frame
    panel.set_value("Frame", 9)
    panel.select_option("Count", "whole paths")
    assert (read_grid().sum(axis=0) == comb(12, 6)).all()
    panel.select_option("Count", "backward")
    panel.set_value("Frame", 0)
    assert read_grid()[:2, 0].sum() == comb(12, 6)

    for label, paths in {"aaaaaa": 0, "": 1}.items():
        panel.set_value("Label", label)
        assert f'"{label}": {paths}.' in panel.notes
    for label in ("<b>", "a-b"):
        panel.set_value("Label", label)
        assert panel.message == "Label: use only the letters a to z."
    panel.set_value("Label", "a" * 41)
    assert "at most 6 characters" in panel.message

    panel.run_code("def build_transitions(s): return np.eye(len(s)) + np.eye(len(s), k=1)")
    panel.set_value("Label", "cat")  # with no skips, it needs both inner blanks
    assert f'"cat": {comb(11, 6)}.' in panel.notes
    assert panel.compilation_count == 0
