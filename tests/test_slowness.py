"""Chapter 16's models against explicit loops, SciPy and scikit-learn."""

from itertools import product

import jax
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose
from scipy import linalg, ndimage, special
from sklearn.decomposition import PCA
from sklearn.preprocessing import PolynomialFeatures

from course_utils.models.features.slow_features import (
    Layer,
    apply_node,
    expand_quadratic,
    fit_node,
    fit_pca,
    fit_sfa,
)
from tools.definitions import load_definitions

ch16 = load_definitions("16")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compute_reference_inhibition(activations, layer):
    """The published form: a negative Gaussian whose centre makes it sum to 1."""
    offsets = np.arange(32) - 16
    kernel = -layer.inhibition_strength * np.exp(
        -(offsets[:, None] ** 2 + offsets**2) / layer.inhibition_radius**2
    )
    kernel[16, 16] += 1 - kernel.sum()
    return ndimage.correlate(activations, kernel, mode="wrap")


@pytest.mark.parametrize("layer", [ch16.VISNET_LAYERS[0], ch16.VISNET_LAYERS[3]])
def test_inhibition_is_a_convolution_round_the_edges(rng, layer):
    activations = rng.random((32, 32))
    assert_allclose(
        ch16.apply_lateral_inhibition(activations, layer),
        compute_reference_inhibition(activations, layer),
        atol=1e-3,
    )


@pytest.mark.parametrize("size", [32, 128])
def test_two_thirds_of_synapses_lie_within_the_radius(rng, size):
    points = (
        np.array(np.divmod(ch16.sample_connections(rng, ch16.VISNET_LAYERS[1], size), size)) + 0.5
    )
    centres = (np.array(np.divmod(np.arange(1024), 32))[..., None] + 0.5) * size / 32
    gaps = (points - centres + size / 2) % size - size / 2
    assert np.mean(np.hypot(*gaps) <= ch16.VISNET_LAYERS[1].radius) == pytest.approx(0.67, abs=0.03)
    assert np.abs(gaps.mean(axis=(1, 2))).max() < 0.1


@pytest.mark.parametrize("trace", [True, False])
def test_learning_follows_the_rule_frame_by_frame(rng, trace):
    layer, order, inputs = ch16.VISNET_LAYERS[3], np.array([2, 0, 1, 2]), rng.random((3, 1024, 5))
    start = rng.random((1024, 5))
    start /= np.linalg.norm(start, axis=1, keepdims=True)
    weights, history = start, []
    for image in order:
        r = compute_reference_inhibition(
            np.sum(weights * inputs[image], axis=1).reshape(32, 32), layer
        ).ravel()
        above = (r - np.percentile(r, layer.percentile)) / np.abs(r).max()
        firing = special.expit(2 * layer.steepness * above)
        expected_trace = sum(
            (0.2 * 0.8**age * y for age, y in enumerate(history[::-1])), np.zeros(1024)
        )
        weights = weights + 0.3 * (expected_trace if trace else firing)[:, None] * inputs[image]
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        history.append(firing)
    assert_allclose(
        ch16.train_trace_rule(start, inputs, order[None], layer, trace, 0.3), weights, atol=1e-3
    )


def test_information_of_cells_worked_by_hand():
    firing = np.zeros((4, 2, 4))
    firing[0, :, 0] = firing[:, 0, 1] = firing[0, 0, 2] = 1
    half = 0.5 * np.log2(0.5 / 0.125) + 0.5 * np.log2(0.5 / 0.875)
    assert_allclose(ch16.compute_information(firing)[0], [2, 0, half, 0], atol=1e-12)


@pytest.fixture
def videos(rng):
    """Mixed signals of five speeds, with a jump at every cut."""
    noise = rng.normal(size=(20, 50, 5))
    smooth = [ndimage.gaussian_filter1d(noise[..., k], 0.4 + k, axis=1) for k in range(5)]
    signals = np.stack([s / s.std() for s in smooth], axis=-1)
    return np.float32(signals @ (np.diag([1, 1.5, 2, 2.5, 3]) + 0.3 * rng.random((5, 5))) + 7)


def assert_close_up_to_sign(actual, expected):
    assert_allclose(actual * np.sign(np.sum(actual * expected, axis=0)), expected, atol=0.02)


def test_pca_matches_scikit_learn(videos):
    rows = videos.reshape(-1, 5)
    assert_close_up_to_sign(fit_pca(videos, 3)(rows), PCA(3, whiten=True).fit_transform(rows))


def test_sfa_solves_the_generalised_eigenproblem(videos):
    rows = videos.reshape(-1, 5).astype(float)
    steps = np.array([video[n + 1] - video[n] for video in videos for n in range(len(video) - 1)])
    _, vectors = linalg.eigh(steps.T @ steps / len(steps), np.cov(rows.T, bias=True))
    assert_close_up_to_sign(fit_sfa(videos, 3)(rows), (rows - rows.mean(axis=0)) @ vectors[:, :3])


def test_constant_and_repeated_inputs_do_not_pass_for_slow(videos):
    padded = np.concatenate([videos, videos[..., :1], np.ones_like(videos[..., :1])], axis=-1)
    actual, expected = (np.reshape(fit_sfa(x, 3)(x), (-1, 3)) for x in (padded, videos))
    assert_close_up_to_sign(actual, expected)


def test_expansion_matches_scikit_learn(rng):
    x = rng.normal(size=(6, 4))
    assert_allclose(
        expand_quadratic(x), PolynomialFeatures(include_bias=False).fit_transform(x), atol=1e-5
    )


def test_a_node_finds_a_slow_amplitude_and_is_applied_to_every_window(rng):
    radius, phase = rng.uniform(1, 2, (200, 1)), rng.uniform(0, 2 * np.pi, (200, 1)) + np.arange(6)
    clips = np.stack([radius * np.cos(phase + k * np.pi / 2) for k in range(4)], axis=-1)
    reduce, extract = node = fit_node(clips, 2, fit_sfa)
    slowest = apply_node(node, Layer(2, 1, 2), clips[:, 0].reshape(-1, 2, 2, 1))[:, 0, 0, 0]
    assert abs(np.corrcoef(slowest, radius[:, 0] ** 2)[0, 1]) > 0.99
    maps = 2 * rng.normal(size=(1, 4, 6, 1))
    actual = np.asarray(apply_node(node, Layer(2, 2, 2), maps))[0]
    for r, c in product(range(2), range(3)):
        a, b = np.asarray(reduce(maps[0, 2 * r : 2 * r + 2, 2 * c : 2 * c + 2].ravel()))
        expected = np.clip(extract(np.array([a, b, a * a, a * b, b * b])), -4, 4)
        assert_allclose(actual[r, c], expected, atol=1e-4)


def test_coherence_loss_pair_by_pair(rng):
    before, after = rng.normal(size=(2, 4, 3))
    near, far = [], []
    for i, j in product(range(4), repeat=2):
        distance = np.abs(before[i] - after[j]).mean()
        near += [distance] * (i == j)
        far += [max(0, 1 - distance)] * (i != j)
    assert 0 in far and max(far) > 0
    assert ch16.compute_coherence_loss(before, after) == pytest.approx(
        np.mean(near) + np.mean(far), rel=1e-5
    )
    assert ch16.compute_coherence_loss(0 * before, 0 * after) == pytest.approx(1)


def test_slow_pool_loss_frame_by_frame(rng):
    model, x = ch16.PooledAutoencoder(3, 2, rngs=nnx.Rngs(0)), 10 * rng.normal(size=(2, 3, 3))
    encoder = np.asarray(model.encoder.kernel[...])
    decoder = np.array(
        [row / np.linalg.norm(row) for row in np.asarray(model.decoder_weights[...])]
    )
    costs, changes = [], []
    for video in x:
        codes = [np.maximum(frame @ encoder, 0) for frame in video]
        costs += [
            np.sum((h @ decoder - frame) ** 2) + 0.2 * h.sum() for h, frame in zip(codes, video)
        ]
        pools = [np.array([np.linalg.norm([*h[k : k + 4], 0.01]) for k in (0, 4)]) for h in codes]
        changes += [np.abs(pools[n + 1] - pools[n]).sum() for n in range(2)]
    expected = np.mean(costs) + 3 * np.mean(changes)
    assert ch16.compute_slow_pool_loss(model, x, jax.random.key(0), 3.0) == pytest.approx(
        expected, rel=1e-5
    )
