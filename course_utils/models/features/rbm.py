"""Restricted Boltzmann machines and their pooled forms.

Generated from notebooks/17_generative_features.ipynb; edit that.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from numpy.typing import ArrayLike
from scipy.special import logit

from course_utils.datasets import Digits, as_floats
from course_utils.models.features.stimuli import transform_image, transform_images
from course_utils.models.graphical.potts import sample_labels
from course_utils.models.probe import FeatureExtractor
from course_utils.models.training import History, LossFunction, minibatches, predict, train

BATCH_SIZE = 64


def train_unsupervised(
    model: nnx.Module,
    loss_fn: LossFunction,
    data: np.ndarray,
    *,
    steps: int,
    learning_rate: float,
    seed: int,
    batch_size: int = BATCH_SIZE,
    **options: Any,
) -> History:
    """Train `model` in place on unlabelled `data` (count, ...). `options` go to `train`."""
    optimizer = optax.adam(optax.linear_schedule(learning_rate, 0, steps), b1=0.5)
    batches = minibatches(data, batch_size, seed)
    return train(model, optimizer, loss_fn, batches, steps, seed=seed, **options)


def sample_bernoulli(key: jax.Array, probabilities: jax.Array) -> jax.Array:
    return jax.random.bernoulli(key, probabilities).astype(jnp.float32)


class RBM(nnx.Module):
    """It starts close to independent visible units with the probabilities `average` (visible,)."""

    def __init__(self, average: np.ndarray, hidden_count: int, *, rngs: nnx.Rngs) -> None:
        shape = (len(average), hidden_count)
        self.weights = nnx.Param(0.01 * jax.random.normal(rngs.params(), shape))
        self.visible_bias = nnx.Param(jnp.asarray(logit(average.clip(0.001, 0.999))))
        self.hidden_bias = nnx.Param(jnp.zeros(hidden_count))

    def compute_hidden_logits(self, visible: jax.Array) -> jax.Array:
        """The way up: (batch, visible) -> (batch, hidden)."""
        return visible @ self.weights[...] + self.hidden_bias[...]

    def compute_visible_logits(self, hidden: jax.Array) -> jax.Array:
        """The way down: (batch, hidden) -> (batch, visible)."""
        return hidden @ self.weights[...].T + self.visible_bias[...]

    def __call__(self, visible: jax.Array) -> jax.Array:
        """The features: each hidden unit's probability of being on."""
        return jax.nn.sigmoid(self.compute_hidden_logits(visible))

    def sample_hidden(self, key: jax.Array, visible: jax.Array) -> jax.Array:
        return sample_bernoulli(key, self(visible))

    def sample_visible(self, key: jax.Array, hidden: jax.Array) -> jax.Array:
        return sample_bernoulli(key, jax.nn.sigmoid(self.compute_visible_logits(hidden)))

    def run_gibbs_sweep(self, key: jax.Array, visible: jax.Array) -> jax.Array:
        up_key, down_key = jax.random.split(key)
        return self.sample_visible(down_key, self.sample_hidden(up_key, visible))

    def compute_free_energy(self, visible: jax.Array) -> jax.Array:
        """(batch, visible) -> (batch,)."""
        hidden_terms = jax.nn.softplus(self.compute_hidden_logits(visible)).sum(axis=-1)
        return -visible @ self.visible_bias[...] - hidden_terms


def compute_free_energy_gap(rbm: RBM, data: jax.Array, negative_samples: jax.Array) -> jax.Array:
    negative_energy = rbm.compute_free_energy(jax.lax.stop_gradient(negative_samples))
    return rbm.compute_free_energy(data).mean() - negative_energy.mean()


def compute_cd_loss(rbm: RBM, batch: jax.Array, key: jax.Array) -> jax.Array:
    return compute_free_energy_gap(rbm, batch, rbm.run_gibbs_sweep(key, batch))


def learn_rbm(data: np.ndarray, *, hidden_count: int, steps: int, seed: int) -> RBM:
    rbm = RBM(data.mean(axis=0), hidden_count, rngs=nnx.Rngs(seed))
    train_unsupervised(rbm, compute_cd_loss, data, steps=steps, learning_rate=0.01, seed=seed)
    return rbm


def prepend_off_state(logits: jax.Array) -> jax.Array:
    """(units, ...) -> the scores of a pool's states, (1 + units, ...), with all-off first."""
    return jnp.concatenate([jnp.zeros_like(logits[:1]), logits])


class PooledRBM(RBM):
    """An RBM whose hidden logits are (units, batch, ..., filters). At most one unit may be on."""

    def compute_log_normalisers(self, visible: jax.Array) -> jax.Array:
        """log(1 + sum of exp(logit)) for each pool, which replaces softplus."""
        return jax.nn.logsumexp(prepend_off_state(self.compute_hidden_logits(visible)), axis=0)

    def __call__(self, visible: jax.Array) -> jax.Array:
        """The features: each pool's probability of being on."""
        return 1 - jnp.exp(-self.compute_log_normalisers(visible))

    def sample_hidden(self, key: jax.Array, visible: jax.Array) -> jax.Array:
        logits = self.compute_hidden_logits(visible)
        state = sample_labels(prepend_off_state(logits), jax.random.uniform(key, logits.shape[1:]))
        return jax.nn.one_hot(state - 1, len(logits), axis=0)  # -1 gives all zeros

    def compute_free_energy(self, visible: jax.Array) -> jax.Array:
        terms = visible * self.visible_bias[...], self.compute_log_normalisers(visible)
        return -jnp.hstack([term.reshape(len(visible), -1) for term in terms]).sum(axis=1)


def train_sparse_rbm(rbm: RBM, data: np.ndarray, target: float, **options: Any) -> None:
    """Contrastive divergence, with each filter's mean activity held near `target`."""

    def compute_loss(rbm: RBM, batch: jax.Array, key: jax.Array) -> jax.Array:
        loss = compute_cd_loss(rbm, batch, key)
        features = rbm(batch)
        activity = features.reshape(-1, features.shape[-1]).mean(axis=0)
        rbm.hidden_bias[...] += 0.1 * jnp.maximum(1 - activity / target, -3)
        return loss

    rbm.hidden_bias[...] = jnp.full_like(rbm.hidden_bias[...], -4.5)  # Start nearly inactive.
    train_unsupervised(rbm, compute_loss, data, **options)


SMALL_SIZE = 18


def downscale_images(images: np.ndarray, angles: ArrayLike = 0.0) -> np.ndarray:
    """Rotate `images` (count, height, width, 1), scale them by 2/3, and flatten: (count, 324)."""
    poses = np.zeros((len(images), 4), np.float32)
    poses[:, 2] = angles
    poses[:, 3] = np.log(2 / 3)
    return np.asarray(transform_images(images[..., 0], poses, SMALL_SIZE)).reshape(len(images), -1)


@partial(jax.jit, static_argnames=("count", "size"))
def build_rotation_matrices(count: int, size: int = SMALL_SIZE) -> jax.Array:
    """Matrices (count, pixels, pixels) that rotate a flattened image by equal steps of a circle."""
    basis = jnp.eye(size * size).reshape(size, size, -1)
    poses = jnp.asarray(np.outer(2 * np.pi * np.arange(count) / count, [0, 0, 1, 0]))
    rotate_basis = jax.vmap(partial(transform_image, size=size), in_axes=(2, None), out_axes=2)
    return jax.vmap(rotate_basis, in_axes=(None, 0))(basis, poses).reshape(count, size * size, -1)


class TransformationRBM(PooledRBM):
    def __init__(
        self, average: np.ndarray, filters: int, transforms: jax.Array, *, rngs: nnx.Rngs
    ) -> None:
        super().__init__(average, filters, rngs=rngs)
        self.transforms = nnx.Variable(transforms)

    def transform_filters(self) -> jax.Array:
        """Every filter under every transformation: (units, visible, filters)."""
        return self.transforms[...] @ self.weights[...]

    def compute_hidden_logits(self, visible: jax.Array) -> jax.Array:
        return jnp.einsum("bv,uvf->ubf", visible, self.transform_filters()) + self.hidden_bias[...]

    def compute_visible_logits(self, hidden: jax.Array) -> jax.Array:
        return jnp.einsum("ubf,uvf->bv", hidden, self.transform_filters()) + self.visible_bias[...]


def crop_centre(images: np.ndarray) -> np.ndarray:
    """(count, 40, 40, 1) -> (count, 784)."""
    return images[:, 6:34, 6:34].reshape(len(images), -1)


def learn_rbm_features(digits: Digits, seed: int) -> FeatureExtractor:
    """The 256 hidden units of one RBM."""
    data = as_floats(digits.images[:10_000]).reshape(-1, 784)
    rbm = learn_rbm(data, hidden_count=256, steps=300, seed=seed)
    return lambda images: predict(rbm, crop_centre(images))


def learn_transformation_rbm_features(digits: Digits, seed: int) -> FeatureExtractor:
    """The pools of 48 filters, each shared across 12 rotations."""
    data = downscale_images(as_floats(digits.images[:5000]))
    rbm = TransformationRBM(data.mean(axis=0), 48, build_rotation_matrices(12), rngs=nnx.Rngs(seed))
    train_sparse_rbm(rbm, data, target=0.15, steps=150, learning_rate=0.05, seed=seed)
    return lambda images: predict(rbm, downscale_images(images))
