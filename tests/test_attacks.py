"""Chapter 09's attacks, on linear models whose best attack is known exactly."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from scipy import special

from course_utils.models.digit_networks import flatten_features
from course_utils.models.gradient_attacks import (
    apply_patch,
    apply_patch_randomly,
    compute_log_odds,
    fgsm,
    pgd,
    train_patch,
)
from tools.definitions import load_definitions

ch09 = load_definitions("09")

KEY = jax.random.key(0)


def build_linear_model(weights):
    """Two classes: the logit of class 0 is the weighted sum of the pixels, and of class 1 zero."""
    layer = nnx.Linear(weights.size, 2, kernel_init=nnx.initializers.zeros, rngs=nnx.Rngs(0))
    layer.kernel[...] = jnp.asarray(np.outer(weights, [1, 0]), jnp.float32)
    return nnx.Sequential(flatten_features, layer)


def test_log_odds_match_the_probabilities_and_do_not_saturate():
    logits = np.array([[1.0, -2, 0.5], [0, 3, 1]])
    labels = np.array([0, 2])
    expected = special.logit(special.softmax(logits, axis=1)[[0, 1], labels])
    np.testing.assert_allclose(compute_log_odds(logits, labels), expected, atol=1e-5)
    value, gradients = jax.value_and_grad(compute_log_odds)(np.array([500.0, 0, 0]), 0)
    assert value == pytest.approx(500 - np.log(2))
    np.testing.assert_allclose(gradients, [1, -0.5, -0.5])


@pytest.mark.parametrize("epsilon", [0.0, 0.1, 0.7])
def test_fgsm_and_pgd_reach_the_worst_corner(epsilon):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(5, 4, 1))
    images = rng.random((2, 5, 4, 1), np.float32)
    model = build_linear_model(weights)
    labels = np.array([0, 1])
    worst = np.clip(images + epsilon * np.sign([-weights, weights]), 0, 1)
    np.testing.assert_allclose(fgsm(model, images, labels, epsilon), worst, atol=1e-6)
    np.testing.assert_allclose(pgd(model, images, labels, epsilon, KEY, 6), worst, atol=1e-6)


def test_flips_cover_the_central_box_and_leave_the_input_alone():
    images = np.zeros((2, 28, 28, 1), np.float32)
    images[1] = 0.8
    candidates = np.array([[[0, 0], [0.999, 0.5]], [[0.5, 0.999], [0.5, 0.999]]])
    flipped = ch09.flip_pixels(images, candidates)
    changed = np.argwhere((flipped != images)[..., 0])
    assert changed.tolist() == [[0, 4, 4], [0, 23, 14], [1, 14, 23]]
    assert flipped[flipped != images].tolist() == [1, 1, 0]


def test_a_position_that_rounds_up_to_one_stays_inside_a_small_image():
    assert ch09.flip_pixels(np.zeros((1, 5, 5, 1)), np.ones((1, 1, 2)))[0, 4, 4, 0] == 1


def test_evolution_finds_the_best_pixel_and_keeps_to_its_budget():
    rows, columns = np.indices((28, 28))
    weights = -np.exp(-((rows - 9) ** 2 + (columns - 17) ** 2) / 60)
    query_counts = []

    def classify(images):
        query_counts.append(len(images))
        return np.outer((images[..., 0] * weights).sum(axis=(1, 2)), [1, 0])

    images = np.zeros((4, 28, 28, 1), np.float32)
    labels = np.zeros(4, int)
    attacked = ch09.run_few_pixel_attack(classify, images, labels, pixel_count=1)
    assert np.argwhere(attacked)[:, 1:3].tolist() == [[9, 17]] * 4
    assert sum(query_counts) == 4 * 648
    counts = ch09.run_few_pixel_attack(classify, images, labels, pixel_count=5).sum(axis=(1, 2, 3))
    assert counts.tolist() == [5] * 4


def test_a_patch_lands_whole_and_reaches_every_position():
    patch = np.arange(1, 7.0).reshape(2, 3, 1)
    images = np.zeros((200, 4, 6, 1))
    expected = np.zeros((4, 6, 1))
    expected[2:, 1:4] = patch
    np.testing.assert_array_equal(apply_patch(patch, images[:1], np.array([[2, 1]]))[0], expected)
    patched = np.asarray(apply_patch_randomly(KEY, patch, images))
    assert (patched.sum(axis=(1, 2, 3)) == patch.sum()).all()
    assert {tuple(position) for position in np.argwhere(patched == 1)[:, 1:3]} == set(
        np.ndindex(3, 4)
    )


def test_a_patch_raises_its_targets_logit_and_does_not_change_the_model():
    model = build_linear_model(np.full((6, 6, 1), 0.1))
    images = np.zeros((32, 6, 6, 1), np.float32)
    assert train_patch(model, images, target=0, patch_size=3, steps=40).min() > 0.9
    assert train_patch(model, images, target=1, patch_size=3, steps=40).max() < 0.1
    np.testing.assert_allclose(model.layers[1].kernel[...][:, 0], 0.1)


@pytest.mark.parametrize(
    ("target", "patch_size", "message"),
    [
        (2, 3, "target .* 0 to 1, got 2"),
        (-1, 3, "got -1"),
        (0, 7, "patch_size .* 1 to 6, got 7"),
        (0, 0, "got 0"),
    ],
)
def test_a_patch_needs_a_valid_target_and_size(target, patch_size, message):
    model = build_linear_model(np.ones((6, 6, 1)))
    images = np.zeros((32, 6, 6, 1), np.float32)
    with pytest.raises(ValueError, match=message):
        train_patch(model, images, target, patch_size)
