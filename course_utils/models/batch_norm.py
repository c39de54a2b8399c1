"""Batch normalisation.

Generated from notebooks/04_mnist_cnn.ipynb; edit that.
"""

import jax
import jax.numpy as jnp
from flax import nnx


class BatchNorm(nnx.Module):
    """Normalise each channel over all the other axes: (batch, ..., channels) -> the same shape.

    Args:
        channels: The size of the last axis.
        momentum: The fraction of each running average that a training step keeps.
    """

    def __init__(self, channels: int, momentum: float = 0.9) -> None:
        self.scale = nnx.Param(jnp.ones(channels))
        self.bias = nnx.Param(jnp.zeros(channels))
        self.mean = nnx.BatchStat(jnp.zeros(channels))
        self.variance = nnx.BatchStat(jnp.ones(channels))
        self.momentum = momentum
        self.use_running_average = False

    def __call__(self, x: jax.Array) -> jax.Array:
        mean, variance = self.mean[...], self.variance[...]
        if not self.use_running_average:
            axes = tuple(range(x.ndim - 1))
            mean, variance = x.mean(axes), x.var(axes)
            for running, latest in ((self.mean, mean), (self.variance, variance)):
                running[...] = self.momentum * running[...] + (1 - self.momentum) * latest
        return (x - mean) * (self.scale[...] / jnp.sqrt(variance + 1e-5)) + self.bias[...]
