"""The montages, image rows, matrices and curves that chapters share."""

import numpy as np
import pytest

from course_utils import plots


@pytest.fixture
def figures(monkeypatch):
    shown = []
    monkeypatch.setattr(plots, "show", lambda fig, description: shown.append(fig))
    return shown


def test_a_montage_is_in_row_major_order_and_pads_its_last_row():
    tiles = np.arange(1.0, 5.0).reshape(4, 1, 1)
    expected = [[1, 0, 2, 0, 3], [0, 0, 0, 0, 0], [4, 0, 0, 0, 0]]
    np.testing.assert_array_equal(plots.build_montage(tiles, 3, gap_value=0), expected)


def test_a_montage_of_uint8_colour_tiles_keeps_its_dtype():
    montage = plots.build_montage(np.zeros((2, 2, 2, 3), np.uint8), 2)
    assert montage.dtype == np.uint8 and montage.shape == (2, 5, 3)
    assert (montage[:, 2] == 255).all()


@pytest.mark.parametrize("signed, limits", [(True, (-0.5, 0.5)), (False, (0, 1))])
def test_the_colour_scale_ignores_a_montages_gaps(signed, limits):
    montage = plots.build_montage(np.full((2, 2, 2), 0.5), 2)
    assert plots.image(plots.figure()[1], montage, signed=signed).get_clim() == limits


def test_image_rows_may_differ_in_length(figures):
    rows = {"long": np.ones((3, 4, 4, 1)), "short": np.ones((2, 4, 8))}
    plots.show_image_rows(rows, "Two rows", titles=np.array(["a", "b", "c"]))
    [fig] = figures
    assert [ax.get_ylabel() for ax in fig.axes] == list(rows)
    assert [ax.images[0].get_extent()[1] for ax in fig.axes] == [3, 2]


def test_cell_annotations_are_placed_by_row_and_column():
    ax = plots.figure()[1]
    plots.annotate_cells(ax, [["a", "b"]], ["red", "blue"])
    actual = [(text.get_text(), text.get_position(), text.get_color()) for text in ax.texts]
    assert actual == [("a", (0, 0), "red"), ("b", (1, 0), "blue")]


def test_a_gallery_may_have_fewer_titles_than_images(figures):
    plots.gallery(np.ones((3, 2, 2)), ["first"], columns=2, description="Three images")
    assert [ax.get_title() for ax in figures[0].axes] == ["first", "", ""]


def test_a_matrix_has_light_text_on_dark_cells_and_literal_labels():
    fig, ax = plots.figure()
    plots.draw_matrix(ax, [[0, 1]], [["low", "high"]], ["$a^$"], ["x", 2])
    assert [text.get_color() for text in ax.texts] == [plots.INK, "white"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["x", "2"]
    plots.render_figure(fig)  # the row label is not valid mathematics


def test_only_short_curves_have_markers_and_only_several_have_a_legend():
    _, (several, single) = plots.create_panels(["several", "single"], (4, 2), "x", "y")
    plots.draw_curves(several, {"short": np.ones((2, 3)), "long": np.ones((2, 50))})
    plots.draw_curves(single, {"short": np.ones((2, 3))})
    assert [line.get_marker() for line in several.lines] == ["o", ""]
    assert several.get_legend() and not single.get_legend()
    assert (single.get_title(), single.get_xlabel(), several.get_ylabel()) == ("Single", "x", "y")
