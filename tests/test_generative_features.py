"""Chapter 17's models, against enumeration, explicit loops, SciPy and scikit-learn."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from scipy import signal, special
from sklearn.decomposition import PCA
from sklearn.neural_network import BernoulliRBM

from course_utils.datasets import load_mnist
from course_utils.models.features.rbm import (
    RBM,
    TransformationRBM,
    build_rotation_matrices,
    compute_free_energy_gap,
    learn_rbm_features,
    learn_transformation_rbm_features,
    train_sparse_rbm,
    train_unsupervised,
)
from course_utils.models.probe import probe
from course_utils.models.training import predict, train
from tools.definitions import load_definitions

ch17 = load_definitions("17")

KEY = jax.random.key(0)


def list_patterns(units):
    return np.array(list(product((0, 1), repeat=units)), np.float32)


def randomise_parameters(rbm, seed=0):
    """Give the RBM large random parameters, and return them."""
    rng, arrays = np.random.default_rng(seed), []
    for param in (rbm.weights, rbm.visible_bias, rbm.hidden_bias):
        arrays.append(rng.normal(size=param[...].shape).astype(np.float32))
        param[...] = jnp.asarray(arrays[-1])
    return arrays


def build_rbm(visible=3, hidden=2, kind=RBM):
    return kind(np.full(visible, 0.5, np.float32), hidden, rngs=nnx.Rngs(0))


def compute_joint(weights, visible_bias, hidden_bias, visible, hidden):
    """p(v, h) for each of the listed visible and hidden patterns."""
    scores = [
        [v @ visible_bias + h @ hidden_bias + v @ weights @ h for h in hidden] for v in visible
    ]
    return special.softmax(scores)


def test_a_linear_autoencoder_and_our_components_match_scikit_learn():
    rng = np.random.default_rng(0)
    data = (rng.normal(size=(64, 5)) @ rng.normal(size=(5, 5)) + 1).astype(np.float32)
    pca = PCA(2).fit(data)
    overlap = np.abs(pca.components_ @ ch17.find_principal_components(data)[:, :2])
    np.testing.assert_allclose(overlap, np.eye(2), atol=1e-4)
    best = np.sum((pca.inverse_transform(pca.transform(data)) - data) ** 2) / len(data)
    model = nnx.Sequential(nnx.Linear(5, 2, rngs=nnx.Rngs(0)), nnx.Linear(2, 5, rngs=nnx.Rngs(1)))
    error = train_unsupervised(
        model, ch17.compute_squared_error, data, steps=600, learning_rate=0.05, seed=0
    ).losses[-1]
    assert best - 1e-4 < error < 1.02 * best


def test_rbm_matches_enumeration_and_scikit_learn():
    rbm, images, peer = build_rbm(), list_patterns(3), BernoulliRBM()
    weights, visible_bias, hidden_bias = randomise_parameters(rbm)
    expected = compute_joint(weights, visible_bias, hidden_bias, images, list_patterns(2)).sum(
        axis=1
    )
    np.testing.assert_allclose(
        np.exp(ch17.compute_log_likelihood(rbm, images)), expected, atol=1e-5
    )
    peer.components_, peer.intercept_hidden_ = weights.T, hidden_bias
    np.testing.assert_allclose(predict(rbm, images), peer.transform(images), atol=1e-5)


def test_the_free_energy_gap_with_exact_samples_has_the_exact_gradient():
    rbm, images = build_rbm(), list_patterns(3)
    table = compute_joint(*randomise_parameters(rbm), images, list_patterns(2))
    negative_samples = images.repeat((20_000 * table.sum(axis=1)).round().astype(int), axis=0)
    actual = nnx.jit(nnx.grad(compute_free_energy_gap))(rbm, images[5:6], negative_samples)[
        "weights"
    ][...]
    positive = np.outer(images[5], table[5] @ list_patterns(2) / table[5].sum())
    np.testing.assert_allclose(actual, images.T @ table @ list_patterns(2) - positive, atol=1e-3)


def test_persistent_samples_converge_to_the_models_distribution():
    rbm = build_rbm(kind=ch17.PersistentRBM)
    expected = compute_joint(*randomise_parameters(rbm), list_patterns(3), list_patterns(2)).sum(
        axis=1
    )
    rbm.negative_samples = nnx.Variable(jnp.zeros((8000, 3)))
    train(rbm, optax.sgd(0.0), ch17.compute_persistent_cd_loss, [list_patterns(3)] * 20, 20)
    counts = np.bincount(np.asarray(rbm.negative_samples[...], int) @ [4, 2, 1], minlength=8)
    np.testing.assert_allclose(counts / 8000, expected, atol=0.02)


def test_a_belief_net_samples_from_its_distribution_given_the_label():
    first, second, top = build_rbm(4, 3), build_rbm(3, 2), build_rbm(12, 3, ch17.LabelledRBM)
    (w1, c1, _), (w2, c2, _) = randomise_parameters(first, 1), randomise_parameters(second, 2)
    parameters, expected = randomise_parameters(top, 3), []
    for label in (2, 7):
        visible = np.hstack([list_patterns(2), np.eye(10)[[label] * 4]])
        upper = compute_joint(*parameters, visible, list_patterns(3)).sum(axis=1)
        on = special.expit(list_patterns(2) @ w2.T + c2)[:, None]
        lower = upper @ np.where(list_patterns(3), on, 1 - on).prod(axis=2)
        expected.append(lower @ special.expit(list_patterns(3) @ w1.T + c1))
    sampled = np.asarray(
        ch17.sample_conditional_images(KEY, top, [first, second], np.repeat([2, 7], 10_000), 15)
    )
    np.testing.assert_allclose(sampled.reshape(2, -1, 4).mean(axis=1), expected, atol=0.01)


@pytest.mark.parametrize("kind", [ch17.ConvRBM, ch17.GaussianConvRBM])
def test_conv_rbm_matches_scipy_and_the_five_states_of_a_pool(kind):
    rbm = kind(2, 3, 3, rngs=nnx.Rngs(0))
    weights, visible_bias, hidden_bias = randomise_parameters(rbm)
    image = np.random.default_rng(1).random((6, 8, 2), np.float32)

    @nnx.jit
    def run_rbm(rbm, batch):
        hidden = rbm.sample_hidden(KEY, batch.repeat(3000, axis=0))
        return (
            rbm(batch)[0],
            rbm.compute_free_energy(batch)[0],
            hidden,
            rbm.compute_visible_logits(hidden[:, :1])[0],
        )

    pools, energy, hidden, visible_logits = map(np.asarray, run_rbm(rbm, image[None]))
    assert hidden.sum(axis=0).max() == 1
    expected_energy = (kind is ch17.GaussianConvRBM) * np.sum(image**2) / 2 - np.sum(
        image * visible_bias
    )
    expected_logits = np.zeros_like(image) + visible_bias
    for row, column, k in np.ndindex(pools.shape):
        inputs = signal.correlate(image, weights[..., k], "valid")[..., 0] + hidden_bias[k]
        positions = list(product((2 * row, 2 * row + 1), (2 * column, 2 * column + 1)))
        scores = [0, *(inputs[position] for position in positions)]
        probabilities, sampled = special.softmax(scores)[1:], hidden[:, :, row, column, k]
        assert pools[row, column, k] == pytest.approx(probabilities.sum(), abs=1e-5)
        np.testing.assert_allclose(sampled.mean(axis=1), probabilities, atol=0.04)
        expected_energy -= special.logsumexp(scores)
        for (y, x), on in zip(positions, sampled[:, 0]):
            expected_logits[y : y + 3, x : x + 3] += on * weights[..., k]
    assert energy == pytest.approx(expected_energy, rel=1e-4)
    np.testing.assert_allclose(visible_logits, expected_logits, atol=1e-4)


def test_impossible_sizes_are_refused():
    with pytest.raises(ValueError, match="at most 16 hidden units: got 17"):
        ch17.compute_log_likelihood(build_rbm(hidden=17), list_patterns(3))
    with pytest.raises(ValueError, match="do not fit 9×9 maps"):
        ch17.ConvRBM(1, 2, 4, rngs=nnx.Rngs(0))(np.zeros((1, 12, 12, 1), np.float32))


def test_sparse_learning_reaches_its_target():
    rbm, data = build_rbm(), list_patterns(3)
    train_sparse_rbm(rbm, data, 0.2, steps=150, learning_rate=0.001, seed=0, batch_size=8)
    np.testing.assert_allclose(predict(rbm, data).mean(axis=0), 0.2, atol=0.02)


@pytest.mark.parametrize("unit_count", [1, 3])
def test_transformation_rbm_matches_enumeration(unit_count):
    """With the identity alone it is a plain RBM."""
    transforms = np.float32(
        [np.eye(3), *np.random.default_rng(1).normal(size=(unit_count - 1, 3, 3))]
    )
    rbm = TransformationRBM(np.full(3, 0.5), 2, jnp.asarray(transforms), rngs=nnx.Rngs(0))
    weights, visible_bias, hidden_bias = randomise_parameters(rbm)
    wide, images = np.hstack(list(transforms @ weights)), list_patterns(3)
    states = list_patterns(2 * unit_count).reshape(-1, unit_count, 2)
    states = states[states.sum(axis=1).max(axis=1) <= 1]
    flat = states.reshape(len(states), -1)
    table = compute_joint(wide, visible_bias, np.tile(hidden_bias, unit_count), images, flat)
    run_rbm = nnx.jit(lambda m, v, h: (m.compute_free_energy(v), m(v), m.compute_visible_logits(h)))
    energy, pools, visible_logits = map(np.asarray, run_rbm(rbm, images, states.swapaxes(0, 1)))
    np.testing.assert_allclose(special.softmax(-energy), table.sum(axis=1), atol=1e-5)
    expected = table @ states.sum(axis=1) / table.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(pools, expected, atol=1e-5)
    np.testing.assert_allclose(visible_logits, flat @ wide.T + visible_bias, atol=1e-5)


def test_rotation_matrices_rotate_an_image_anticlockwise():
    image = np.random.default_rng(0).random((4, 4))
    rotated = (np.asarray(build_rotation_matrices(4, 4)) @ image.ravel()).reshape(4, 4, 4)
    np.testing.assert_allclose(rotated, [np.rot90(image, k) for k in range(4)], atol=1e-5)


@pytest.mark.slow
def test_only_the_rotating_filters_survive_rotation():
    mnist = load_mnist()
    fixed, rotating = (
        probe(build(mnist.train, 0), mnist.train, mnist.validation, 0)
        for build in (learn_rbm_features, learn_transformation_rbm_features)
    )
    assert fixed["unchanged"] > 0.75 and rotating["rotated"] > fixed["rotated"] + 0.1
