"""Slow feature analysis and its hierarchy.

Generated from notebooks/16_learning_from_time.ipynb; edit that.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.datasets import Digits
from course_utils.models.features.stimuli import (
    CANVAS_SIZE,
    extract_patches,
    pad_to_canvas,
    render_videos,
    sample_random_walk,
)
from course_utils.models.probe import FeatureExtractor


def render_digit_videos(digits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """uint8 (count, 28, 28) -> (count, time, 40, 40, 1): a random walk of each pose."""
    poses = sample_random_walk(rng, len(digits), 6, (2, 2, 0.25, 0.12), limits=(7, 7, 0.8, 0.45))
    return np.asarray(render_videos(pad_to_canvas(digits)[..., 0], poses, CANVAS_SIZE))[..., None]


class Projection(NamedTuple):
    mean: jax.Array  # (inputs,)
    weights: jax.Array  # (inputs, outputs)

    def __call__(self, x: jax.Array) -> jax.Array:
        return (x - self.mean) @ self.weights


def compute_second_moments(x: jax.Array) -> jax.Array:
    """(count, time, features) -> (features, features): the covariance, if `x` is centred."""
    rows = x.reshape(-1, x.shape[-1])
    return rows.T @ rows / len(rows)


def compute_noise_variance(x: jax.Array) -> jax.Array:
    """The variance of a little assumed noise, which prevents division by zero."""
    return 1e-4 * x.var(axis=(0, 1)).mean()


@partial(jax.jit, static_argnames="count")
def fit_pca(x: jax.Array, count: int) -> Projection:
    """The `count` directions of most variance in videos (batch, time, features), whitened."""
    mean = x.mean(axis=(0, 1))
    variances, directions = jnp.linalg.eigh(compute_second_moments(x - mean))
    whitening = directions / jnp.sqrt(variances.clip(0) + compute_noise_variance(x))
    return Projection(mean, whitening[:, ::-1][:, :count])


@partial(jax.jit, static_argnames="count")
def fit_sfa(x: jax.Array, count: int) -> Projection:
    """The `count` slowest linear features of videos (batch, time, features), the slowest first."""
    mean, whitening = fit_pca(x, x.shape[-1])
    noise = 2 * compute_noise_variance(x) * jnp.eye(x.shape[-1])
    steps = compute_second_moments(jnp.diff(x, axis=1)) + noise
    _, directions = jnp.linalg.eigh(whitening.T @ steps @ whitening)
    return Projection(mean, whitening @ directions[:, :count])


@jax.jit
def expand_quadratic(x: jax.Array) -> jax.Array:
    """(..., d) -> (..., d + d(d + 1) / 2): the values, then each x[i] * x[j] with i <= j."""
    i, j = np.triu_indices(x.shape[-1])
    return jnp.concatenate([x, x[..., i] * x[..., j]], axis=-1)


class Layer(NamedTuple):
    size: int  # of a node's window
    stride: int
    width: int  # signals kept before the expansion, and after it


LAYERS = (Layer(10, 5, 16), Layer(3, 2, 20), Layer(3, 1, 32))
type Node = tuple[Projection, Projection]


@partial(jax.jit, static_argnames=("width", "method"))
def fit_node(clips: jax.Array, width: int, method: Callable[..., Projection]) -> Node:
    """Fit a node to `clips` (count, time, features). `method` is `fit_sfa` or `fit_pca`."""
    reduce = method(clips, width)
    return reduce, method(expand_quadratic(reduce(clips)), width)


@partial(jax.jit, static_argnames="layer")
def apply_node(node: Node, layer: Layer, maps: jax.Array) -> jax.Array:
    """(batch, height, width, channels) -> (batch, rows, columns, layer.width)."""
    reduce, extract = node
    windows = extract_patches(maps, layer.size, layer.stride)
    return extract(expand_quadratic(reduce(windows))).clip(-4, 4)


def run_layers(stack: list[tuple[Node, Layer]], maps: np.ndarray) -> np.ndarray:
    """Pass `maps` (count, height, width, channels) up through `stack`, in batches of 100."""
    batches: list = np.split(maps, range(100, len(maps), 100))
    for node, layer in stack:
        batches = [apply_node(node, layer, batch) for batch in batches]
    return np.concatenate(batches)


def learn_hierarchy(
    videos: np.ndarray, seed: int, method: Callable[..., Projection] = fit_sfa
) -> FeatureExtractor:
    """Learn from (count, time, 40, 40, 1). The result gives 32 features of each image."""
    rng = np.random.default_rng(seed)
    count, time = videos.shape[:2]
    stack = []
    for layer in LAYERS:
        size = layer.size
        position_count = videos.shape[2] - size + 1
        corners = rng.integers(0, position_count, (count, min(position_count, 4), 2))
        clips = np.array(
            [v[:, r : r + size, c : c + size] for v, row in zip(videos, corners) for r, c in row]
        ).reshape(count * corners.shape[1], time, -1)
        stack.append((fit_node(clips, layer.width, method), layer))
        maps = run_layers(stack[-1:], videos.reshape(-1, *videos.shape[2:]))
        videos = maps.reshape(count, time, *maps.shape[1:])
    return lambda images: run_layers(stack, images).reshape(len(images), -1)


def learn_slow_features(digits: Digits, seed: int) -> FeatureExtractor:
    """An SFA hierarchy, learned from videos of the first 2,000 digits without their labels."""
    videos = render_digit_videos(digits.images[:2000], np.random.default_rng(seed))
    return learn_hierarchy(videos, seed)
