"""Chapter 04's layers and losses against NumPy, SciPy, Flax and Optax."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from scipy import ndimage, special

from course_utils.datasets import Digits, Mnist, as_floats
from course_utils.models.batch_norm import BatchNorm
from course_utils.models.digit_networks import (
    augment_images,
    calibrate_temperature,
    compute_smoothed_loss,
    flatten_features,
    train_digits,
)


def sample_arrays(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize("shape", [(6, 3), (4, 5, 2, 3)])
def test_batch_norm_matches_flax_while_training_and_after(shape):
    by_hand = BatchNorm(3)
    by_flax = nnx.BatchNorm(3, momentum=0.9, rngs=nnx.Rngs(0))
    scale, bias, *batches = sample_arrays(3, 3, shape, shape)
    for layer in (by_hand, by_flax):
        layer.scale[...] = jnp.asarray(scale)
        layer.bias[...] = jnp.asarray(bias)
    differentiate = nnx.jit(
        nnx.value_and_grad(lambda layer, x: jnp.sin(layer(2 * x + 1)).sum(), argnums=1)
    )
    for mode in ("train", "eval"):
        getattr(by_hand, mode)()
        getattr(by_flax, mode)()
        for batch in batches:
            for actual, expected in zip(
                differentiate(by_hand, batch), differentiate(by_flax, batch)
            ):
                np.testing.assert_allclose(actual, expected, atol=1e-3)
    np.testing.assert_allclose(by_hand.variance[...], by_flax.var[...], rtol=1e-4)


def test_augmentation_moves_each_image_a_little_and_differently():
    images = np.zeros((200, 20, 30, 1), np.float32)
    images[:, 6:14, 11:19] = 1
    augmented = np.asarray(jax.jit(augment_images)(jax.random.key(0), images))
    assert augmented.shape == images.shape and augmented.min() >= 0 and augmented.max() <= 1 + 1e-6
    shifts = np.array([ndimage.center_of_mass(image[..., 0]) for image in augmented]) - [9.5, 14.5]
    assert np.abs(shifts).max() < 2.5 and np.abs(shifts.mean(axis=0)).max() < 0.25
    assert shifts.std(axis=0).min() > 0.6
    assert 0.7 < augmented.sum(axis=(1, 2, 3)).min() / 64 < 0.95


def test_smoothed_loss_matches_optax():
    [logits] = sample_arrays((5, 10))
    labels = np.array([0, 3, 3, 9, 1])
    targets = optax.smooth_labels(np.eye(10)[labels], 0.1)
    expected = float(optax.softmax_cross_entropy(logits, targets).mean())
    assert compute_smoothed_loss(lambda x: x, (logits, labels), None) == pytest.approx(
        expected, rel=1e-5
    )


def test_calibration_recovers_the_factor_that_made_the_labels():
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (4000, 2, 2), np.uint8)
    layer = nnx.Linear(4, 10, bias_init=nnx.initializers.normal(1), rngs=nnx.Rngs(0))
    model = nnx.Sequential(flatten_features, layer)
    true_logits = 2.5 * np.asarray(model(as_floats(images)), float)
    labels = rng.multinomial(1, special.softmax(true_logits, axis=1)).argmax(axis=1)
    factor = calibrate_temperature(model, Digits(images, labels))
    assert factor == pytest.approx(2.5, rel=0.08)
    np.testing.assert_allclose(model(as_floats(images)), true_logits * factor / 2.5, atol=1e-4)


def test_a_batch_larger_than_the_data_makes_an_epoch_of_one_step():
    digits = Digits(np.zeros((4, 2, 2), np.uint8), np.arange(4))
    model = nnx.Sequential(flatten_features, nnx.Linear(4, 10, rngs=nnx.Rngs(0)))
    assert list(train_digits(model, Mnist(digits, digits, digits), epochs=2).scores) == [1, 2]
