"""HMAX.

Generated from notebooks/15_simple_and_complex_cells.ipynb; edit that.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.datasets import Digits
from course_utils.models.convolution import convolve, max_pool
from course_utils.models.features.stimuli import (
    build_gabor_bank,
    extract_patches,
    pad_to_canvas,
    sample_patches,
)
from course_utils.models.probe import FeatureExtractor

FILTER_SIZES = (5, 7, 9, 11, 13, 15)
STRIDES = (2, 3, 4)


def sum_windows(maps: jax.Array, size: int | np.float32, stride: int = 1) -> jax.Array:
    """Sum each channel of `maps` (batch, height, height, channels) over odd-sized windows."""
    positions = np.arange(maps.shape[1])
    near = jnp.less_equal(np.abs(positions - positions[::stride, None]), size // 2).astype(float)
    return jnp.einsum("ir,jc,brck->bijk", near, near, maps)


def compute_s1(images: jax.Array, angles: int) -> jax.Array:
    """(batch, height, width, 1) -> (batch, height, width, sizes, angles)."""
    bank = np.zeros((FILTER_SIZES[-1], FILTER_SIZES[-1], 1, len(FILTER_SIZES), angles), np.float32)
    for index, size in enumerate(FILTER_SIZES):  # Small filters are centred among zeros.
        centre = slice((len(bank) - size) // 2, (len(bank) + size) // 2)
        bank[centre, centre, :, index] = build_gabor_bank(size, 0.8 * size, angles)
    responses = convolve(images, jnp.reshape(bank, (*bank.shape[:3], -1)), padding="SAME")
    norms = jnp.sqrt(1 + jnp.stack([sum_windows(images**2, size) for size in FILTER_SIZES], axis=3))
    return jnp.abs(responses).reshape(*images.shape[:3], len(FILTER_SIZES), angles) / norms


@partial(jax.jit, static_argnames="angles")
def compute_c1(images: jax.Array, angles: int = 4) -> list[jax.Array]:
    """Three bands, each (batch, rows, columns, angles). Neighbouring windows overlap by half."""
    s1 = compute_s1(images, angles)
    bands = []
    for band, stride in enumerate(STRIDES):
        blocks = max_pool(jnp.maximum(s1[..., 2 * band, :], s1[..., 2 * band + 1, :]), stride)
        pairs = jnp.maximum(blocks[:, :-1], blocks[:, 1:])
        bands.append(jnp.maximum(pairs[:, :, :-1], pairs[:, :, 1:]))
    return bands


PATCH_SIZE = 4


class Prototypes(NamedTuple):
    values: np.ndarray  # (count, PATCH_SIZE, PATCH_SIZE, angles)
    masks: np.ndarray  # the same shape: 1 where a value counts, otherwise 0
    positions: np.ndarray  # (count, 2), in pixels


def sample_prototypes(bands: Sequence[jax.Array], seed: int, count: int = 256) -> Prototypes:
    """Sample `count` patches of the middle one of C1's `bands`."""
    maps = np.asarray(bands[1])
    positions = STRIDES[1] * (1 + np.indices(maps.shape[:3], np.float32)[1:].transpose(1, 2, 3, 0))
    with_positions = np.concatenate([maps, positions], axis=-1)
    patches = sample_patches(np.random.default_rng(seed), with_positions, PATCH_SIZE, 2 * count)
    patches = patches[np.argsort(-np.sum(patches[..., :-2] ** 2, axis=(1, 2, 3)))[:count]]
    values = patches[..., :-2]
    return Prototypes(values, np.ones_like(values), patches[..., -2:].mean(axis=(1, 2)))


def compute_s2(band: jax.Array, prototypes: Prototypes) -> jax.Array:
    """(batch, height, width, angles) -> (batch, rows, columns, prototypes)."""
    x = extract_patches(band, PATCH_SIZE)
    count = len(prototypes.values)
    masks = prototypes.masks.reshape(count, -1).T
    w = prototypes.values.reshape(count, -1).T * masks
    squares = jnp.sum(w**2, axis=0)
    return jnp.exp(-(x**2 @ masks - 2 * x @ w + squares) / squares.mean())


@jax.jit
def compute_c2(
    bands: Sequence[jax.Array], prototypes: Prototypes, pool_radius: float = np.inf
) -> jax.Array:
    """Each prototype's best match within `pool_radius` of its position: (batch, prototypes)."""
    best = []
    for band, stride in zip(bands, STRIDES):
        matches = compute_s2(band, prototypes)
        positions = stride * (
            np.stack([*np.indices(matches.shape[1:3])], -1) + (PATCH_SIZE + 1) / 2
        )
        near = jnp.abs(positions[:, :, None] - prototypes.positions).max(axis=-1) <= pool_radius
        best.append(jnp.where(near, matches, 0).max(axis=(1, 2)))
    return jnp.stack(best).max(axis=0)


def learn_hmax_features(digits: Digits, seed: int) -> FeatureExtractor:
    """C2, with prototypes cut from the first hundred digits."""
    prototypes = sample_prototypes(compute_c1(pad_to_canvas(digits.images[:100])), seed)
    return lambda images: np.asarray(compute_c2(compute_c1(images), prototypes))
