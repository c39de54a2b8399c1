"""FGSM, PGD and adversarial patches.

Generated from notebooks/09_fooling_cnns.ipynb; edit that.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

from course_utils.errors import InputError
from course_utils.models.training import compute_cross_entropy, minibatches, train


@jax.jit
def compute_log_odds(logits: jax.Array, labels: jax.Array) -> jax.Array:
    """Compute log(p / (1 - p)) of each of `labels` (...), from `logits` (..., classes)."""
    is_label = jax.nn.one_hot(labels, logits.shape[-1], dtype=bool)
    others = jax.nn.logsumexp(jnp.where(is_label, -jnp.inf, logits), axis=-1)
    return jnp.where(is_label, logits, 0).sum(axis=-1) - others


def compute_input_gradient(model: Any, images: jax.Array, labels: jax.Array) -> jax.Array:
    """Differentiate each label's log-odds with respect to `images`. `model` is in eval mode."""
    return jax.grad(lambda images: compute_log_odds(model(images), labels).sum())(images)


@nnx.jit
def fgsm(model: Any, images: jax.Array, labels: jax.Array, epsilon: float) -> jax.Array:
    """Attack by the fast gradient sign method (Goodfellow, Shlens and Szegedy, 2015).

    Args:
        model: A module in evaluation mode, from images to logits (batch, classes).
        images: Values from 0 to 1, (batch, height, width, channels).
        labels: The class whose log-odds to lower for each image, (batch,).
        epsilon: The distance that each pixel moves.

    Returns:
        The adversarial examples, with the shape and range of `images`.
    """
    gradient = compute_input_gradient(model, images, labels)
    return jnp.clip(images - epsilon * jnp.sign(gradient), 0, 1)


@nnx.jit
def pgd(
    model: Any,
    images: jax.Array,
    labels: jax.Array,
    epsilon: float,
    key: jax.Array,
    steps: int = 40,
) -> jax.Array:
    """Attack by projected gradient descent from a random start (Madry and others, 2017).

    Args:
        model: A module in evaluation mode, from images to logits (batch, classes).
        images: Values from 0 to 1, (batch, height, width, channels).
        labels: The class whose log-odds to lower for each image, (batch,).
        epsilon: The maximum total change to any pixel.
        key: The random key for the starting point.
        steps: The number of steps. Their size falls linearly from `epsilon`.

    Returns:
        The adversarial examples, with the shape and range of `images`.
    """
    low, high = jnp.maximum(images - epsilon, 0), jnp.minimum(images + epsilon, 1)

    def take_step(index: int, attacked: jax.Array) -> jax.Array:
        direction = jnp.sign(compute_input_gradient(model, attacked, labels))
        return jnp.clip(attacked - epsilon * (1 - index / steps) * direction, low, high)

    start = images + epsilon * jax.random.uniform(key, images.shape, minval=-1)
    return jax.lax.fori_loop(0, steps, take_step, jnp.clip(start, low, high))


@jax.jit
def apply_patch(patch: jax.Array, images: jax.Array, corners: jax.Array) -> jax.Array:
    """Write `patch` into each of `images` at `corners` (batch, 2): top row, left column."""

    def apply_to_image(image: jax.Array, corner: jax.Array) -> jax.Array:
        return jax.lax.dynamic_update_slice(image, patch, (corner[0], corner[1], 0))

    return jax.vmap(apply_to_image)(images, corners)


@jax.jit
def apply_patch_randomly(key: jax.Array, patch: jax.Array, images: jax.Array) -> jax.Array:
    """Write `patch` into each of `images`, at a uniformly sampled position."""
    counts = np.subtract(images.shape[1:3], patch.shape[:2]) + 1
    return apply_patch(patch, images, jax.random.randint(key, (len(images), 2), 0, counts))


class Patch(nnx.Module):
    """Calling it returns trainable pixels (patch_size, patch_size, 1), from 0 to 1."""

    def __init__(self, patch_size: int) -> None:
        self.logits = nnx.Param(jnp.zeros((patch_size, patch_size, 1)))

    def __call__(self) -> jax.Array:
        return jax.nn.sigmoid(self.logits[...])


def train_patch(
    model: Any, images: np.ndarray, target: int, patch_size: int, seed: int = 0, steps: int = 150
) -> np.ndarray:
    """Train a patch (patch_size, patch_size, 1) that makes `model` predict `target`."""
    class_count = jax.eval_shape(lambda: model(jnp.asarray(images[:1]))).shape[-1]
    if target not in range(class_count):
        raise InputError(f"target must be from 0 to {class_count - 1}, got {target}")
    if not 0 < patch_size <= min(images.shape[1:3]):
        raise InputError(f"patch_size must be from 1 to {min(images.shape[1:3])}, got {patch_size}")

    def compute_loss(patch: Patch, batch: jax.Array, key: jax.Array) -> jax.Array:
        logits = model(apply_patch_randomly(key, patch(), batch))
        return compute_cross_entropy(logits, jnp.full(len(batch), target))

    patch = Patch(patch_size)
    train(patch, optax.adam(0.2), compute_loss, minibatches(images, 32, seed), steps, seed=seed)
    return np.asarray(patch())
