"""The Potts model and its Gibbs sampler.

Generated from notebooks/10_graphical_models.ipynb; edit that.
"""

import itertools
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.models.graphical.belief_propagation import PairwiseModel

type Array = jax.Array | np.ndarray


class Potts(NamedTuple):
    """A grid of pixels. A bond adds its coupling to the score when its two labels are equal."""

    field: Array  # (labels, height, width): each pixel's own score for each label
    horizontal: Array  # (height, width - 1): the coupling of a pixel to the one on its right
    vertical: Array  # (height - 1, width): the coupling of a pixel to the one below


def convert_to_pairwise(grid: Potts) -> PairwiseModel:
    """Write `grid` as log-potentials, with its pixels indexed in row-major order."""
    label_count, height, width = grid.field.shape
    indices = np.arange(height * width).reshape(height, width)
    directions = (indices[:, :-1], 1, grid.horizontal), (indices[:-1], width, grid.vertical)
    pairwise = {
        (a, a + stride): coupling * np.eye(label_count)
        for starts, stride, couplings in directions
        for a, coupling in zip(starts.ravel().tolist(), np.ravel(couplings), strict=True)
    }
    return PairwiseModel(np.asarray(grid.field, float).reshape(label_count, -1).T, pairwise)


def compute_local_scores(grid: Potts, labels: jax.Array) -> jax.Array:
    """Each pixel's score for each label if its neighbours keep theirs: (labels, height, width)."""
    one_hot = labels == jnp.arange(len(grid.field))[:, None, None]
    from_left = jnp.pad(grid.horizontal * one_hot[:, :, :-1], ((0, 0), (0, 0), (1, 0)))
    from_right = jnp.pad(grid.horizontal * one_hot[:, :, 1:], ((0, 0), (0, 0), (0, 1)))
    from_above = jnp.pad(grid.vertical * one_hot[:, :-1], ((0, 0), (1, 0), (0, 0)))
    from_below = jnp.pad(grid.vertical * one_hot[:, 1:], ((0, 0), (0, 1), (0, 0)))
    return grid.field + from_left + from_right + from_above + from_below


def sample_labels(scores: jax.Array, uniform_samples: jax.Array) -> jax.Array:
    """Sample from softmax(scores) over the first axis: (labels, ...) and (...) -> (...)."""
    weights = jnp.exp(scores - scores.max(axis=0))
    *thresholds, total = itertools.accumulate(weights)
    return jnp.asarray(sum(uniform_samples * total >= threshold for threshold in thresholds))


def run_gibbs_sweep(key: jax.Array, grid: Potts, labels: jax.Array) -> jax.Array:
    """Resample `labels` (height, width): the black squares of a checkerboard, then the white."""
    rows, columns = jnp.indices(labels.shape)
    uniform_samples = jax.random.uniform(key, labels.shape)
    for parity in (0, 1):
        sampled = sample_labels(compute_local_scores(grid, labels), uniform_samples)
        labels = jnp.where((rows + columns) % 2 == parity, sampled, labels)
    return labels


@partial(jax.jit, static_argnames="sweep_count")
def run_gibbs_sampler(
    key: jax.Array, grid: Potts, initial_labels: Array, sweep_count: int
) -> jax.Array:
    """The labels after each sweep: (sweeps, height, width)."""

    def run_sweep(labels: jax.Array, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        labels = run_gibbs_sweep(key, grid, labels)
        return labels, labels

    keys = jax.random.split(key, sweep_count)
    return jax.lax.scan(run_sweep, jnp.asarray(initial_labels), keys)[1]
