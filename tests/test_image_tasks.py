"""Chapter 20's detector, restorer and style transfer, against loops, SciPy and scikit-learn."""

import jax
import numpy as np
import pytest
from flax import nnx
from PIL import Image
from scipy import ndimage, special
from skimage.transform import downscale_local_mean
from sklearn.metrics import precision_recall_curve

from course_utils.datasets import Digits
from course_utils.models.training import predict
from course_utils.sample_data.digit_scenes import generate_scenes
from tools.definitions import load_definitions

ch20 = load_definitions("20")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def scenes():
    """Scenes of solid rectangles, whose shade gives away their label."""
    images = np.zeros((10, 28, 28), np.uint8)
    for label, image in enumerate(images):
        image[4:24, 5 : 13 + label] = 100 + label
    return generate_scenes(Digits(images, np.arange(10)), 12, seed=0, distractor_count=0)


def list_pixels(box):
    top, left, bottom, right = map(int, box)
    return {(row, column) for row in range(top, bottom) for column in range(left, right)}


def build_perfect_maps(scenes):
    maps = np.full((len(scenes.images), 16, 16, 14), -20, np.float32)
    for scene, slot in np.argwhere(scenes.labels >= 0):
        top, left, bottom, right = scenes.boxes[scene, slot] / 4
        (row, offset_y), (column, offset_x) = (
            divmod((top + bottom) / 2, 1),
            divmod((left + right) / 2, 1),
        )
        cell = maps[scene, int(row), int(column)]
        cell[scenes.labels[scene, slot]] = 20
        cell[10:] = offset_y, offset_x, bottom - top, right - left
    return maps


def test_boxes_hold_exactly_their_digits(scenes):
    for image, boxes, labels in zip(*scenes):
        expected = np.zeros_like(image)
        for (top, left, bottom, right), label in zip(boxes.astype(int), labels):
            expected[top:bottom, left:right] += np.uint8(100 + label)
        np.testing.assert_array_equal(image, expected)


def test_iou_counts_pixels(rng):
    corners = rng.integers(0, 10, (8, 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 8, (8, 2))])
    sets = [list_pixels(box) for box in boxes]
    expected = [[len(a & b) / len(a | b) for b in sets] for a in sets[:5]]
    np.testing.assert_allclose(ch20.compute_iou(boxes[:5], boxes), expected)


def test_a_match_needs_the_label_the_overlap_and_an_unmatched_digit():
    exact, near, far = [0, 0, 10, 10], [0, 1, 10, 11], [0, 6, 10, 16]
    detections = ch20.Detections(
        np.array([exact, far, near, exact]), np.array([5, 3, 3, 3]), np.arange(4, 0, -1)
    )
    match_mask = ch20.match_detections(detections, np.array([exact]), np.array([3]), 0.5)
    assert match_mask.tolist() == [False, False, True, False]


def test_average_precision_is_the_area_under_the_best_precision(rng):
    match_mask = rng.random(40) < np.linspace(0.9, 0.1, 40)
    precision, recall, _ = precision_recall_curve(match_mask, -np.arange(40))
    best = [
        precision[recall >= (n + 0.5) / match_mask.sum()].max() for n in range(match_mask.sum())
    ]
    assert ch20.compute_average_precision(match_mask, match_mask.sum() + 3) == pytest.approx(
        sum(best) / (match_mask.sum() + 3)
    )


def test_a_suppressed_box_suppresses_nothing():
    chain = np.array([[0, left, 10, left + 10] for left in (4, 0, 8)])
    assert ch20.suppress_non_maxima(chain, np.array([0.8, 0.9, 0.7])).tolist() == [1, 2]
    assert ch20.suppress_non_maxima(chain[:0], np.zeros(0)).tolist() == []


def test_perfect_maps_give_back_the_boxes_and_blank_maps_none(scenes):
    maps = build_perfect_maps(scenes)
    assert ch20.compute_mean_ap([ch20.decode_peaks(one) for one in maps], scenes, 0.999) == 1
    assert (
        ch20.compute_mean_ap([ch20.decode_peaks(np.full_like(one, -20)) for one in maps], scenes)
        == 0
    )


def test_only_the_highest_of_neighbouring_cells_is_a_peak():
    maps = np.full((4, 4, 14), -20.0)
    maps[1, :, 7] = 1, 2, 0, 3
    np.testing.assert_allclose(ch20.decode_peaks(maps).scores, special.expit([3, 2]))


def test_the_loss_is_zero_for_perfect_maps_and_penalises_a_wrong_size(scenes):
    loss = jax.jit(lambda maps: ch20.compute_detection_loss(lambda _: maps, scenes, None))
    maps = build_perfect_maps(scenes)
    assert loss(maps) == pytest.approx(0, abs=1e-5)
    maps[..., 12] += 1
    assert loss(maps) == pytest.approx(0.5, abs=1e-5)


def test_focal_loss_matches_its_formula():
    p, t = np.array([0.3, 0.6, 0.1]), np.array([1, 0.5, 0])
    expected = -(0.7**2 * np.log(0.3) + 0.5**4 * 0.6**2 * np.log(0.4) + 0.1**2 * np.log(0.9))
    assert jax.jit(ch20.compute_focal_loss)(special.logit(p), t) == pytest.approx(
        expected, rel=1e-5
    )


def test_pixel_shuffle_lays_channels_out_as_blocks(rng):
    maps = rng.random((1, 2, 3, 8))
    large = ch20.shuffle_pixels(maps, 2)
    for row, column, channel in np.ndindex(4, 6, 2):
        source = 2 * (2 * (row % 2) + column % 2) + channel
        assert large[0, row, column, channel] == maps[0, row // 2, column // 2, source]


def test_damage_leaks_nothing_of_what_it_removes(rng):
    images = rng.random((3, 32, 32, 1), np.float32)
    holed = ch20.cut_holes(images, 16, rng)
    assert (holed[..., 1].sum(axis=(1, 2)) == 256).all() and not holed.prod(axis=-1).any()
    tiny = downscale_local_mean(images, (1, 4, 4, 1))
    np.testing.assert_allclose(ch20.average_blocks(images, 4), tiny, atol=1e-6)
    blocky = tiny.repeat(4, axis=1).repeat(4, axis=2)
    np.testing.assert_allclose(ch20.blur_images(images), ch20.blur_images(blocky), atol=1e-5)


def test_damage_suits_any_size_of_image_and_hole(rng):
    images = rng.random((20, 48, 64, 1), np.float32)
    assert ch20.blur_images(images).shape == (20, 48, 64, 2)
    assert ch20.cut_holes(images, 12, rng)[:, 24, 32, 1].all()
    assert ch20.cut_holes(images[:, :32, :32], 28, rng)[:, 16, 16, 1].all()


def test_a_size_that_cannot_be_halved_three_times_is_refused():
    with pytest.raises(ValueError, match="multiples of 8"):
        nnx.eval_shape(lambda: ch20.Restorer(rngs=nnx.Rngs(0))(np.zeros((1, 28, 28, 2))))


def test_the_restorer_draws_only_what_is_unknown(rng):
    images = rng.uniform(0.5, 1, (2, 32, 32, 1)).astype(np.float32)
    damaged = np.concatenate([ch20.cut_holes(images[:1], 8, rng), ch20.blur_images(images[1:])])
    model = nnx.eval_shape(lambda: ch20.Restorer(rngs=nnx.Rngs(0)))
    graph, shapes = nnx.split(model)
    zeros = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
    filled, enlarged = predict(nnx.merge(graph, zeros), damaged)
    dark = special.expit(-2)
    np.testing.assert_allclose(filled, np.where(damaged[0, ..., 1:], dark, images[0]), atol=1e-6)
    np.testing.assert_allclose(enlarged, dark, atol=1e-6)


def test_texture_features_are_rectified_correlations(rng):
    image, filters = rng.random((16, 16), np.float32), ch20.sample_filters(rng)
    for factor, features in zip((1, 2, 4), ch20.extract_texture_features(image, filters)):
        copy = Image.fromarray(image).resize((16 // factor,) * 2, Image.Resampling.BILINEAR)
        maps = [ndimage.correlate(copy, one.reshape(7, 7), mode="mirror") for one in filters.T]
        np.testing.assert_allclose(features, np.reshape(maps, (96, -1)).T.clip(0), atol=1e-5)


def test_a_gram_matrix_is_a_mean_over_positions_in_any_order(rng):
    features = rng.random((20, 3))
    expected = np.mean([np.outer(row, row) for row in features], axis=0)
    np.testing.assert_allclose(ch20.compute_gram(rng.permutation(features)), expected)


def test_optimisation_turns_noise_into_the_stripes_of_its_style(rng):
    stripes = np.tile(np.sin(np.arange(16, dtype=np.float32)), (16, 1))
    filters, noise = ch20.sample_filters(rng), 0.1 * rng.standard_normal((16, 16), np.float32)
    image = ch20.optimise_image(
        noise, ch20.compute_targets(noise, stripes, filters), filters, 0, 40
    )
    assert np.diff(image, axis=0).std() < 0.4 * np.diff(image, axis=1).std()
