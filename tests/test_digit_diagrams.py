"""Chapter 04's figures still draw when a learner changes a size."""

import numpy as np
import pytest

from course_utils import plots
from course_utils.diagrams import ch04
from course_utils.models.training import History


@pytest.fixture
def figures(monkeypatch):
    shown = []
    monkeypatch.setattr(plots, "show", lambda fig, description: shown.append(fig))
    return shown


def test_any_number_of_filters_is_drawn(figures):
    ch04.show_filters_and_maps(np.ones((5, 5, 13)), np.zeros((12, 12, 13)))
    assert [ax.images[0].get_extent()[1] for ax in figures[0].axes] == [10, 10, 3, 3]


def test_a_very_short_run_has_a_loss_curve(figures):
    history = History(np.arange(12.0), {12: 0.6})
    ch04.show_learning_curves({"short": history}, "accuracy", "A short run")
    assert len(figures[0].axes[0].lines[0].get_xdata()) == 12
