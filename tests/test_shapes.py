"""The RCN generator: descriptors, the dictionary, learned classes and their samples."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import measure

from course_utils.errors import InputError
from course_utils.models.shapes.contours import (
    OUTER_CHANNEL_COUNT,
    PATCHES,
    VOTES,
    build_descriptor_map,
    flood_fill,
    scatter_add_patches,
    trace_contours,
)
from course_utils.models.shapes.generator import (
    learn_shapes,
    relearn_part_laterals,
    sample_scene,
    sample_shapes,
)
from course_utils.models.shapes.laterals import MAX_POOL_RADIUS, count_violations, sample_pools
from course_utils.sample_data import silhouettes

SIZE = (128, 128)
KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def images():
    return silhouettes.build_training_images()


@pytest.fixture(scope="module")
def shapes(images):
    return learn_shapes(images)[0]


def compute_true_points(shape):
    return shape.anchors[:, None] + shape.parts.offsets + shape.residuals


def assert_valid(shape, sample, pool_radius):
    totals = (sample.points - compute_true_points(shape)).reshape(-1, 2)
    assert count_violations(totals, shape.edge_laterals) == 0
    assert count_violations(sample.part_displacements, shape.part_laterals) == 0
    assert np.abs(sample.part_displacements).max() <= pool_radius
    assert np.abs(sample.edge_displacements).max() <= 2


def compute_iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.slow
def test_no_lateral_breaks_in_ten_thousand_samples(shapes):
    for key, shape in zip(jax.random.split(KEY, 80), itertools.cycle(shapes.values())):
        for sample in sample_shapes(key, shape, 125, 8):
            assert_valid(shape, sample, 8)


def test_every_loop_of_the_sampler_has_a_static_trip_count(shapes):
    layers = shapes["B"].part_adjacency, shapes["B"].edge_adjacency
    program = str(jax.make_jaxpr(sample_pools)(KEY, *layers, np.zeros((48, 8, 2), np.int32), 8))
    assert "scan[" in program
    assert "while[" not in program


def test_descriptors_put_the_inside_on_the_named_side():
    np.testing.assert_array_equal(PATCHES[0], [[1, 1, 1], [0, 0, 0], [-1, -1, -1]])
    np.testing.assert_array_equal(PATCHES[8], [[1, 0, -1]] * 3)
    np.testing.assert_array_equal(PATCHES[16:32], -PATCHES[:16])
    assert len(np.unique(PATCHES[:OUTER_CHANNEL_COUNT], axis=0)) == 32


def test_scatter_add_is_a_convolution():
    descriptor_map = np.random.default_rng(0).random((9, 11, 48)) < 0.02
    layers = [
        ndimage.convolve(descriptor_map[..., c] * 1.0, PATCHES[c], mode="constant")
        for c in range(48)
    ]
    np.testing.assert_allclose(scatter_add_patches(descriptor_map, PATCHES), sum(layers), atol=1e-5)


def test_a_ring_is_traced_with_its_ink_on_the_left():
    radii = np.hypot(*(np.indices(SIZE) - 64))
    contours = trace_contours(((radii > 20) & (radii < 40)).astype(int))
    assert [contour.closed for contour in contours] == [True, True]
    for points, channels, _ in contours:
        outwards = (points - 64) / np.linalg.norm(points - 64, axis=1, keepdims=True)
        left = -np.stack([np.cos(channels * np.pi / 16), np.sin(channels * np.pi / 16)], axis=1)
        side = 1 if radii[tuple(points[0])] < 30 else -1
        assert (side * np.sum(outwards * left, axis=1)).min() > 0.95
        assert np.abs(points - np.roll(points, 1, axis=0)).max() <= 2


def test_a_border_between_regions_gives_internal_edges():
    image = np.zeros((60, 60), int)
    image[10:50, 10:30], image[10:50, 30:50] = 1, 5
    outline, border = trace_contours(image)
    assert outline.channels.max() < OUTER_CHANNEL_COUNT
    assert not border.closed
    assert set(border.channels) == {OUTER_CHANNEL_COUNT + 8}
    assert np.abs(border.points[:, 1] - 29.5).max() <= 0.5
    assert np.ptp(border.points[:, 0]) >= 38


def test_an_outline_that_touches_the_border_still_closes():
    assert [contour.closed for contour in trace_contours(np.ones((30, 30), int))] == [True]


def test_edges_off_the_canvas_are_dropped_not_wrapped():
    descriptor_map = build_descriptor_map(
        np.array([[-1, 2], [2, 5], [3, 4]]), np.array([0, 1, 2]), (4, 5)
    )
    assert np.argwhere(descriptor_map).tolist() == [[3, 4, 2]]


def test_shared_parts_and_residuals_rebuild_each_image(images, shapes):
    for name, shape in shapes.items():
        traced = np.concatenate([contour.points for contour in trace_contours(images[name])])
        np.testing.assert_array_equal(64 + compute_true_points(shape).reshape(-1, 2), traced)
        assert np.abs(shape.residuals).max() <= 1
        fill = flood_fill(build_descriptor_map(traced, shape.parts.channels, SIZE))
        assert compute_iou(fill, images[name] > 0) > 0.93
    entries = np.concatenate([shape.entries for shape in shapes.values()])
    assert len(set(entries)) < len(entries) / 5


def test_all_settings_are_valid_and_share_one_compilation(shapes):
    sizes = set()
    for index, (shape, stiffness) in enumerate(itertools.product(shapes.values(), range(1, 13))):
        shape, pool_radius = relearn_part_laterals(shape, stiffness), index % (MAX_POOL_RADIUS + 1)
        assert_valid(
            shape, sample_shapes(jax.random.key(index), shape, 1, pool_radius)[0], pool_radius
        )
        sizes.add(tuple(table.shape for table in (*shape.part_adjacency, *shape.edge_adjacency)))
    assert len(sizes) == 1


@pytest.mark.slow
def test_samples_differ_but_keep_their_pieces_and_holes(images, shapes):
    def describe_topology(mask):
        return ndimage.label(mask)[1], measure.euler_number(mask, connectivity=1)

    matches = []
    for name, shape in shapes.items():
        keys = jax.random.split(KEY, 5)
        fills = [flood_fill(sample_scene(key, [(shape, 64, 64)], SIZE)) for key in keys]
        assert len(np.unique(fills, axis=0)) == 5
        matches += [
            describe_topology(fill) == describe_topology(images[name] > 0) for fill in fills
        ]
    assert np.mean(matches) >= 0.9


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_any_blob_with_regions_samples_validly(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 40, 40)), (0, 3, 3))
    image = (noise[0] > np.median(noise[0])) * (1 + (noise[1] > 0))
    shape = relearn_part_laterals(learn_shapes({"blob": image})[0]["blob"], 1)
    for key in jax.random.split(KEY, 10):
        assert_valid(shape, sample_shapes(key, shape, 1, MAX_POOL_RADIUS)[0], MAX_POOL_RADIUS)


def test_a_scene_places_each_object_and_draws_it_afresh(shapes):
    scene = sample_scene(KEY, [(shapes["B"], 64, 64), (shapes["B"], 64, 192)], (128, 256))
    np.testing.assert_array_equal(scene[:, :128], sample_scene(KEY, [(shapes["B"], 64, 64)], SIZE))
    assert scene[:, 128:].sum() > 200
    assert not np.array_equal(scene[:, :128], scene[:, 128:])
    assert not scatter_add_patches(sample_scene(KEY, [], SIZE), VOTES).any()


@pytest.mark.parametrize("side", [30, 300, 1500])
def test_a_thin_pen_drawing_becomes_a_centred_ring(side):
    page = Image.new("L", (2 * side, side + 9))
    ImageDraw.Draw(page).ellipse((3, 3, side, side), outline=255, width=max(1, side // 200))
    ring = silhouettes.fit_silhouette(np.asarray(page) / 255)
    assert len(trace_contours(ring)) == 2
    np.testing.assert_allclose(ndimage.center_of_mass(ring), 63.5, atol=2)
    assert ring[64].sum() >= 10


def test_bad_input_is_refused_by_name(shapes):
    with pytest.raises(InputError, match="no shape"):
        silhouettes.fit_silhouette(np.zeros((9, 9)))
    with pytest.raises(InputError, match="blank: its outline has 0 parts"):
        learn_shapes({"blank": np.zeros(SIZE, int)})
    with pytest.raises(InputError, match="stripes: its outline has"):
        learn_shapes({"stripes": np.indices((200, 200))[0] // 5 % 2})
    with pytest.raises(InputError, match="pool radius"):
        sample_shapes(KEY, shapes["A"], 1, MAX_POOL_RADIUS + 1)
    with pytest.raises(InputError, match="stiffness"):
        relearn_part_laterals(shapes["A"], 0)
