"""The Neocognitron.

Generated from notebooks/15_simple_and_complex_cells.ipynb; edit that.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.datasets import Digits
from course_utils.models.features.stimuli import extract_patches, pad_to_canvas
from course_utils.models.probe import FeatureExtractor


class Stage(NamedTuple):
    a: jax.Array | np.ndarray  # (25 * planes below, planes)
    b: jax.Array | np.ndarray  # (planes,)
    r: float
    pool_std: float  # the standard deviation of its C cells' Gaussian windows


def downsample_images(images: np.ndarray) -> np.ndarray:
    """(batch, height, width, 1) -> (batch, height / 2, width / 2, 1), rounding down."""
    rows, columns = images.shape[-3] // 2, images.shape[-2] // 2
    blocks = images[..., : 2 * rows, : 2 * columns, :].reshape(-1, rows, 2, columns, 2, 1)
    return blocks.mean(axis=(2, 4))


def extract_windows(maps: jax.Array, size: int = 5) -> jax.Array:
    """The patch centred on each position: (batch, height, width, size * size * planes)."""
    margin = (size // 2, size // 2)
    return extract_patches(jnp.pad(maps, ((0, 0), margin, margin, (0, 0))), size)


def build_inhibition_weights(value_count: int) -> np.ndarray:
    """The fixed weights c (value_count,) of a 5×5 window."""
    c = np.repeat(0.7 ** np.hypot(*np.indices((5, 5)) - 2), value_count // 25)
    return (c / c.sum()).astype(np.float32)


def compute_s_cells(u: jax.Array, stage: Stage) -> jax.Array:
    """Windows (..., values) -> responses (..., planes)."""
    a, b, r, _ = stage
    v = jnp.sqrt(u**2 @ build_inhibition_weights(len(a)))[..., None]
    return r * jax.nn.relu((1 + u @ a) / (1 + 2 * r / (1 + r) * b * v) - 1)


def compute_c_cells(maps: jax.Array, pool_std: float, size: int) -> jax.Array:
    """(batch, height, height, planes) -> (batch, size, size, planes)."""
    height = maps.shape[1]
    centres = (np.arange(size)[:, None] + 0.5) * height / size - 0.5
    squares = (np.arange(height) - centres) ** 2
    weights = jnp.exp((squares.min() - squares) / (2 * pool_std**2))  # 1 at the nearest cells
    e = jnp.einsum("ir,jc,brck->bijk", weights, weights, maps)
    z = jax.nn.relu((1 + e) / (1 + e.mean(axis=-1, keepdims=True)) - 1)
    return z / (0.5 + z)


@partial(jax.jit, static_argnames="size")
def apply_stage(maps: jax.Array, stage: Stage, size: int) -> jax.Array:
    return compute_c_cells(compute_s_cells(extract_windows(maps), stage), stage.pool_std, size)


@partial(jax.jit, static_argnames="neighbourhood")
def train_stage(
    maps: jax.Array, stage: Stage, initial_weights: jax.Array, neighbourhood: int, inhibition: float
) -> Stage:
    """Train `stage` on `maps` (count, height, width, planes below), one after another."""
    q = 16
    c = build_inhibition_weights(len(initial_weights))

    def update_stage(stage: Stage, image: jax.Array) -> tuple[Stage, None]:
        u = extract_windows(image[None])
        s = compute_s_cells(u, stage._replace(a=stage.a + initial_weights))
        strongest = extract_windows(s.max(axis=-1, keepdims=True), neighbourhood).max(axis=-1)
        nominees = jnp.where(s >= strongest[..., None], s, 0).reshape(-1, s.shape[-1])
        inputs = u.reshape(-1, len(c))[nominees.argmax(axis=0)] * nominees.any(axis=0)[:, None]
        a = stage.a + q * (c * inputs).T
        b = stage.b + inhibition * q / 2 * jnp.sqrt(inputs**2 @ c)
        return stage._replace(a=a, b=b), None

    return jax.lax.scan(update_stage, stage, maps)[0]


PLANE_COUNTS = (12, 32, 64)
MAP_SIZES = (10, 5, 1)
NEIGHBOURHOODS = (3, 3, 9)


def train_neocognitron(
    images: np.ndarray,
    seed: int,
    *,
    selectivities: Sequence[float] = (2.2, 5.5, 3.0),
    pool_stds: Sequence[float] = (1.35, 2.4, 3.0),
    inhibition: float = 1.0,
    lenient: bool = False,
) -> list[Stage]:
    """Three stages, learned from unlabelled images (count, 40, 40, 1)."""
    rng = np.random.default_rng(seed)
    maps = downsample_images(images)
    stages = []
    settings = zip(PLANE_COUNTS, MAP_SIZES, NEIGHBOURHOODS, selectivities, pool_stds)
    for planes, size, neighbourhood, r, pool_std in settings:
        c = build_inhibition_weights(25 * maps.shape[-1])
        initial_weights = 0.01 * c[:, None] * rng.random((len(c), planes), np.float32)
        blank = Stage(0 * initial_weights, 0 * initial_weights[0], r, pool_std)
        a, b, *_ = train_stage(maps, blank, initial_weights, neighbourhood, inhibition)
        stages.append(Stage(a, b, 1.0 if lenient else r, pool_std))
        maps = apply_stage(maps, stages[-1], size)
    return stages


def apply_neocognitron(stages: Sequence[Stage], images: np.ndarray) -> np.ndarray:
    """The top C cells: (batch, 40, 40, 1) -> (batch, planes)."""
    maps = downsample_images(images)
    for stage, size in zip(stages, MAP_SIZES):
        maps = apply_stage(maps, stage, size)
    return np.asarray(maps)[:, 0, 0]


def learn_neocognitron_features(data: Digits, seed: int, lenient: bool = True) -> FeatureExtractor:
    """The top cells of a Neocognitron that has seen a hundred digits, without their labels."""
    images = pad_to_canvas(np.random.default_rng(seed).choice(data.images, 100, replace=False))
    stages = train_neocognitron(
        images, seed, selectivities=(4.0, 4.0, 6.0), pool_stds=(1.0, 1.2, 3.0), lenient=lenient
    )
    return partial(apply_neocognitron, stages)
