"""Chapter 12's conditional random field and its cluster sampler."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph
from skimage import measure

from course_utils.diagrams.ch12 import render_poster
from course_utils.models import appearance
from course_utils.models.appearance import (
    REPULSION,
    build_colour_model,
    find_clusters,
    run_annealing,
    run_signed_cluster_step,
    run_swendsen_wang_step,
    sample_appearance,
    sample_mask,
)
from course_utils.models.graphical.belief_propagation import compute_exact_marginals
from course_utils.models.graphical.potts import Potts, convert_to_pairwise
from course_utils.models.shapes.contours import (
    OUTER_CHANNEL_COUNT,
    build_descriptor_map,
    flood_fill,
    trace_contours,
)
from course_utils.sample_data import lettering, silhouettes

COPIES = 40


def trace_descriptor_map(image):
    contours = trace_contours(image)
    points = np.concatenate([contour.points for contour in contours])
    return build_descriptor_map(points, np.concatenate([c.channels for c in contours]), image.shape)


def compute_iou(one, other):
    return (one & other).sum() / (one | other).sum()


def build_tiny_grid(lowest_coupling):
    rng = np.random.default_rng(0)
    horizontal, vertical = rng.uniform(lowest_coupling, 2, (2, 3, 2)).astype(np.float32)
    return Potts(rng.normal(size=(3, 3, 3)).astype(np.float32), horizontal, vertical.T)


def tile_grid(grid):
    """Independent copies of a 3×3 grid, as one large grid."""
    horizontal = np.tile(np.pad(grid.horizontal, [(0, 0), (0, 1)]), (COPIES, COPIES))[:, :-1]
    vertical = np.tile(np.pad(grid.vertical, [(0, 1), (0, 0)]), (COPIES, COPIES))[:-1]
    return Potts(np.tile(grid.field, (COPIES, COPIES)), horizontal, vertical)


def measure_marginal_error(grid, history):
    samples = np.reshape(history[20:], (-1, 3, COPIES, 3)).swapaxes(1, 2).reshape(-1, 9)
    marginals = np.array([np.bincount(pixel, minlength=3) for pixel in samples.T]) / len(samples)
    return np.abs(marginals - compute_exact_marginals(convert_to_pairwise(grid))).max()


@pytest.mark.parametrize(
    ("step_fn", "lowest_coupling", "is_valid"),
    [
        (run_swendsen_wang_step, 0, True),
        (run_signed_cluster_step, -2, True),
        (run_swendsen_wang_step, -2, False),
    ],
)
def test_a_cluster_step_matches_enumeration_where_it_applies(step_fn, lowest_coupling, is_valid):
    grid, rng = build_tiny_grid(lowest_coupling), np.random.default_rng(0)
    copies, history = tile_grid(grid), [np.zeros((3 * COPIES, 3 * COPIES), np.int32)]
    for _ in range(200 if is_valid else 40):
        history.append(step_fn(rng, copies, history[-1]))
    error = measure_marginal_error(grid, history)
    assert error < 0.01 if is_valid else error > 0.05


def test_annealing_scales_the_couplings():
    grid = build_tiny_grid(-2)
    copies = tile_grid(grid)
    doubled = Potts(copies.field, 2 * copies.horizontal, 2 * copies.vertical)
    history = run_annealing(np.random.default_rng(0), doubled, [0.5] * 200, run_signed_cluster_step)
    assert measure_marginal_error(grid, history) < 0.01


@given(st.integers(0, 10_000), st.integers(1, 5), st.integers(1, 5))
def test_clusters_are_the_connected_components_of_the_active_bonds(seed, height, width):
    rng, pixel = np.random.default_rng(seed), np.arange(height * width).reshape(height, width)
    horizontal, vertical = (
        rng.random((height, width - 1)) < 0.5,
        rng.random((height - 1, width)) < 0.5,
    )
    joined = np.zeros((pixel.size, pixel.size))
    joined[pixel[:, :-1], pixel[:, 1:]], joined[pixel[:-1], pixel[1:]] = horizontal, vertical
    count, expected = csgraph.connected_components(joined, directed=False)
    found = find_clusters(horizontal, vertical).ravel()
    assert set(found) == set(range(count))
    np.testing.assert_array_equal(found[:, None] == found, expected[:, None] == expected)


@pytest.mark.parametrize(
    ("angle", "name", "along"), [(0, "vertical", (0, 1)), (8, "horizontal", (1, 0))]
)
def test_an_internal_edge_repels_along_its_own_line(angle, name, along):
    descriptor_map = build_descriptor_map(
        np.array([[4, 4]]), np.array([OUTER_CHANNEL_COUNT + angle]), (9, 9)
    )
    grid = build_colour_model(descriptor_map, np.ones((9, 9), bool))
    expected = 3 + np.arange(3)[:, None] * along
    np.testing.assert_array_equal(
        np.argwhere(getattr(grid, name) == np.float32(REPULSION)), expected
    )
    assert (grid.horizontal < 0).sum() + (grid.vertical < 0).sum() == 3


def test_a_broken_outline_is_filled_where_a_flood_fill_leaks():
    image = silhouettes.render_letter("B")
    descriptor_map, rng = trace_descriptor_map(image), np.random.default_rng(0)
    assert compute_iou(sample_mask(rng, descriptor_map), image > 0) > 0.93
    descriptor_map[58:70, :45] = False
    assert compute_iou(sample_mask(rng, descriptor_map), image > 0) > 0.9
    assert compute_iou(flood_fill(descriptor_map), image > 0) < 0.5


def test_colours_follow_the_regions_and_holes_show_the_background():
    image = silhouettes.render_striped_ball()
    image[58:70, 58:70] = 0
    labels = sample_appearance(np.random.default_rng(0), trace_descriptor_map(image))
    assert labels[64, 64] == labels[0, 0] == 0
    for region in measure.regionprops(image):
        colours = np.bincount(labels[image == region.label])
        assert colours.argmax() > 0
        assert colours.max() > 0.9 * region.area
    assert labels[45, 45] != labels[45, 66] != labels[45, 88]


def test_the_device_is_called_twice_however_many_annealing_steps_there_are(monkeypatch):
    sampler = Mock(wraps=appearance.run_gibbs_sampler)
    monkeypatch.setattr(appearance, "run_gibbs_sampler", sampler)
    descriptor_map = trace_descriptor_map(silhouettes.render_striped_ball())
    sample_appearance(np.random.default_rng(0), descriptor_map=descriptor_map)
    assert sampler.call_count == 2


def test_a_shape_that_reaches_the_border_keeps_its_position():
    image = np.roll(silhouettes.render_striped_ball(), (-23, 23), axis=(0, 1))
    labels = sample_appearance(np.random.default_rng(0), trace_descriptor_map(image))
    assert compute_iou(labels > 0, image > 0) > 0.93


def test_no_outline_gives_bare_background():
    labels = sample_appearance(np.random.default_rng(0), np.zeros((128, 128, 48), bool))
    assert not labels.any()
    assert render_poster(labels).min() > 200


def test_a_title_fits_its_canvas_without_touching():
    positions, (height, width) = lettering.lay_out_text(["WI M", "A"])
    canvas = np.zeros((height + 128, width + 128), int)
    for character, row, column in positions:
        canvas[row : row + 128, column : column + 128] += (
            lettering.render_banded_letter(character) > 0
        )
    assert [character for character, *_ in positions] == list("WIMA")
    assert canvas[64:-64, 64:-64].sum() == canvas.sum()
    assert measure.label(canvas > 0).max() == 4
