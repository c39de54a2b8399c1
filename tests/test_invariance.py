"""Chapter 18's measurements and ways of sharing weights, against independent oracles."""

import jax
import numpy as np
import pytest
from flax import nnx
from scipy.linalg import polar
from scipy.ndimage import affine_transform
from scipy.signal import correlate
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

from course_utils.models.training import predict
from tools.definitions import load_definitions

ch18 = load_definitions("18")


def sample_noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def build_with_random_weights(build):
    """Build the module without compiling its initialisers. Its variances are positive."""
    graph, shapes = nnx.split(nnx.eval_shape(lambda: build(nnx.Rngs(0))))
    state = jax.tree.map(
        lambda x: sample_noise(*x.shape) if x.ndim > 1 else np.ones(x.shape, "f"), shapes
    )
    return nnx.merge(graph, state)


def max_pool_plane(plane):
    return plane.reshape(len(plane) // 2, 2, -1, 2).max(axis=(1, 3))


def test_mixing_is_ridge_regression_on_neighbourhoods():
    sources = sample_noise(20, 4, 4, 2)
    targets = sample_noise(20, 4, 4, 3, seed=1)
    padded = np.pad(sources, ((0, 0), (1, 1), (1, 1), (0, 0)))
    rows = [[*padded[n, r : r + 3, c : c + 3].ravel(), 1] for n, r, c in np.ndindex(20, 4, 4)]
    expected = Ridge(5.0, fit_intercept=False).fit(rows, targets.reshape(-1, 3)).predict(rows)
    actual = ch18.fit_channel_mixing(sources, targets, penalty=5.0)(sources)
    np.testing.assert_allclose(actual.reshape(-1, 3), expected, atol=1e-4)


def test_r_squared_is_weighted_by_variance():
    actual = sample_noise(30, 2, 3) * np.arange(1, 4) + np.arange(3)
    predicted = actual + sample_noise(30, 2, 3, seed=1)
    flat = actual.reshape(30, -1), predicted.reshape(30, -1)
    expected = r2_score(*flat, multioutput="variance_weighted")
    assert ch18.compute_r_squared(predicted, actual) == pytest.approx(expected)


def test_an_ensemble_averages_probabilities_and_not_logits():
    member_logits = [np.log([[0.9, 0.1]]) + 5, np.log([[0.3, 0.7]])]
    np.testing.assert_allclose(ch18.average_probabilities(member_logits), [[0.6, 0.4]])


@pytest.mark.parametrize("k", [1, 2])
def test_tiled_units_and_pools_match_loops(k):
    images = sample_noise(1, 7, 6, 1)
    tile = sample_noise(k, k, 3, 3, 2, seed=1)
    units = np.zeros((5, 4, 2))
    for r, c, m in np.ndindex(units.shape):
        units[r, c, m] = np.sum(images[0, r : r + 3, c : c + 3, 0] * tile[r % k, c % k, ..., m])
    np.testing.assert_allclose(jax.jit(ch18.convolve_tiled)(images, tile)[0], units, atol=1e-4)
    pools = np.asarray(ch18.compute_pool_energies(images, tile))[0]
    for r, c, m in np.ndindex(3, 2, 2):
        assert pools[r, c, m] == pytest.approx(np.linalg.norm(units[r : r + 3, c : c + 3, m]), 1e-3)


def test_orthonormal_is_the_polar_factor_at_each_position():
    tile = sample_noise(2, 2, 3, 3, 2)
    for actual, filters in zip(
        np.reshape(ch18.orthonormalise_filters(tile), (4, 9, 2)), tile.reshape(4, 9, 2)
    ):
        np.testing.assert_allclose(actual, polar(filters - filters.mean(axis=0))[0], atol=1e-4)


def test_a_tica_step_lowers_the_pool_energies_without_shrinking_the_filters():
    images = sample_noise(1, 7, 6, 1)
    tile = ch18.orthonormalise_filters(sample_noise(2, 2, 3, 3, 2, seed=1))
    stepped = ch18.take_tica_step(tile, images, 0.1)
    assert np.mean(ch18.compute_pool_energies(images, stepped)) < np.mean(
        ch18.compute_pool_energies(images, tile)
    )
    np.testing.assert_allclose(np.sum(np.square(stepped), axis=(2, 3)), 1, atol=1e-4)


def test_p4_layer_matches_its_formula():
    layer = build_with_random_weights(lambda rngs: ch18.P4ConvPool(2, 3, 3, rngs=rngs))
    maps = sample_noise(1, 6, 6, 4, 2)
    actual = predict(layer, maps)[0]
    w = np.asarray(layer.kernel[...])
    for r, f in np.ndindex(4, 3):
        rotated = [np.rot90(w[:, :, (s - r) % 4, :, f], r) for s in range(4)]
        total = sum(correlate(maps[0, :, :, s], rotated[s], "valid")[..., 0] for s in range(4))
        np.testing.assert_allclose(actual[..., r, f], max_pool_plane(total), atol=1e-4)


def test_the_p4_network_ignores_90_degree_rotations_but_not_mirrors():
    image = sample_noise(1, 40, 40, 1)
    images = np.concatenate([image[:, ::-1], *(ch18.rotate_90(image, times) for times in range(4))])
    model = build_with_random_weights(lambda _: ch18.build_cnn(0, ch18.P4ConvPool, (2, 3, 3)))
    mirrored, upright, *rotated = predict(model, images)
    np.testing.assert_allclose(rotated, [upright] * 3, rtol=1e-4)
    assert not np.allclose(mirrored, upright, rtol=1e-2)


def test_viewpoints_are_each_image_s_own_corners():
    images = sample_noise(2, 40, 40, 1)
    actual = np.asarray(
        ch18.concatenate_viewpoints(jax.jit(ch18.extract_viewpoints)(images))
    ).reshape(2, 4, 32, 32, 1)
    for image, viewpoints in zip(images, actual):
        corners = image[:32, :32], image[:32, 8:], image[8:, 8:], image[8:, :32]
        np.testing.assert_array_equal(viewpoints, [np.rot90(c, r) for r, c in enumerate(corners)])


def test_enlarging_is_bilinear_about_the_centre():
    image = sample_noise(6, 6)
    offset = 2.5 - 4.5 / 1.5
    expected = affine_transform(
        image, [1 / 1.5] * 2, offset, (10, 10), order=1, mode="grid-constant"
    )
    np.testing.assert_allclose(
        ch18.zoom_maps(image[None, ..., None], 1.5, 10)[0, ..., 0], expected, atol=1e-5
    )


def test_shrinking_loses_no_thin_stroke():
    strokes = np.eye(12, dtype=np.float32)[2:-2, None, :, None].repeat(12, axis=1)
    ink = np.asarray(ch18.zoom_maps(strokes, 1 / 3, 4))[:, 1].sum(axis=(1, 2))
    np.testing.assert_allclose(ink, 1 / 3, atol=1e-5)


def test_scale_layer_is_the_largest_of_three_resized_convolutions():
    def zoom_plane(plane, factor, size):
        return np.asarray(ch18.zoom_maps(plane[None, ..., None], factor, size))[0, ..., 0]

    layer = build_with_random_weights(lambda rngs: ch18.ScaleConvPool(1, 1, 3, rngs=rngs))
    image = sample_noise(14, 14)
    w = np.asarray(layer.kernel[...])[..., 0, 0]
    responses = [
        zoom_plane(
            max_pool_plane(correlate(zoom_plane(image, scale, size), w, "valid")), 1 / scale, 6
        )
        for scale, size in zip(ch18.SCALES, [10, 14, 20])
    ]
    actual = predict(layer, image[None, ..., None])[0, ..., 0]
    np.testing.assert_allclose(actual, np.max(responses, axis=0) + layer.bias[...], atol=1e-4)


def test_scale_channels_pool_each_image_with_its_own_copies():
    images = sample_noise(2, 40, 40, 1)
    actual = jax.jit(lambda x: ch18.pool_over_scales(ch18.stack_scales(x).reshape(6, -1)))(images)
    expected = np.max([ch18.zoom_maps(images, scale, 32) for scale in ch18.SCALES], axis=0)
    np.testing.assert_allclose(actual, expected.reshape(2, -1), atol=1e-5)
