"""Image transformations, patches and Gabor filters.

Generated from notebooks/15_simple_and_complex_cells.ipynb; edit that.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.ndimage import map_coordinates
from numpy.typing import ArrayLike
from PIL import Image

from course_utils.datasets import as_floats, load_photo

CANVAS_SIZE = 40


def pad_to_canvas(digits: np.ndarray) -> np.ndarray:
    """Centre uint8 `digits` (count, 28, 28) on the canvas: float32 (count, 40, 40, 1)."""
    padding = [CANVAS_SIZE - size for size in digits.shape[1:]]
    if min(padding) < 0:
        raise ValueError(f"`digits` must fit CANVAS_SIZE={CANVAS_SIZE}: got shape {digits.shape}")
    return as_floats(np.pad(digits, [(0, 0), *((gap // 2, gap - gap // 2) for gap in padding)]))


def transform_image(image: jax.Array, pose: jax.Array, size: int) -> jax.Array:
    """The middle (size, size) of an image whose content is rotated, scaled and then moved.

    `pose` is (row shift, column shift, anticlockwise angle in radians, logarithm of the scale).
    """
    row_shift, column_shift, angle, log_scale = pose
    rows, columns = np.indices((size, size)) - (size - 1) / 2
    y, x = (rows - row_shift) * jnp.exp(-log_scale), (columns - column_shift) * jnp.exp(-log_scale)
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    middle = (np.array(image.shape) - 1) / 2
    sources = [middle[0] + cos * y + sin * x, middle[1] + cos * x - sin * y]
    return map_coordinates(image, sources, order=1)


@partial(jax.jit, static_argnames="size")
def transform_images(images: jax.Array, poses: jax.Array, size: int) -> jax.Array:
    """(count, height, width) and (count, 4) -> (count, size, size)."""
    return jax.vmap(partial(transform_image, size=size))(images, poses)


def build_grating(size: int, wavelength: float, angle: float, phase: float = 0.0) -> np.ndarray:
    """(size, size) stripes from -1 to 1, lying at `angle` anticlockwise from the horizontal."""
    rows, columns = np.indices((size, size)) - (size - 1) / 2
    distance = rows * np.cos(angle) + columns * np.sin(angle)
    return np.cos(2 * np.pi * distance / wavelength + phase).astype(np.float32)


def build_gabor_filter(
    size: int, wavelength: float, angle: float, phase: float = 0.0
) -> np.ndarray:
    """A grating in a Gaussian window, with mean 0 and norm 1: (size, size)."""
    offsets = np.indices((size, size)) - (size - 1) / 2
    window = np.exp(-np.sum(offsets**2, axis=0) / (2 * (size / 4) ** 2))
    stripes = build_grating(size, wavelength, angle, phase)
    weights = window * (stripes - np.average(stripes, weights=window))
    return (weights / np.linalg.norm(weights)).astype(np.float32)


def build_gabor_bank(size: int, wavelength: float, angles: int, phase: float = 0.0) -> np.ndarray:
    """Filters (size, size, 1, angles) for `convolve`, evenly spaced over 180°."""
    radians = np.pi * np.arange(angles) / angles
    return np.dstack([build_gabor_filter(size, wavelength, a, phase) for a in radians])[:, :, None]


def extract_patches(maps: jax.Array, size: int, stride: int = 1) -> jax.Array:
    """(batch, height, width, channels) -> (batch, rows, columns, size * size * channels)."""
    batch, height, width, _ = maps.shape
    rows = np.arange(0, height - size + 1, stride)[:, None] + np.arange(size)
    columns = np.arange(0, width - size + 1, stride)[:, None] + np.arange(size)
    indices = rows[:, None, :, None] * width + columns[None, :, None, :]
    patches = jnp.reshape(maps, (batch, height * width, -1))[:, indices]
    return patches.reshape(batch, len(rows), len(columns), -1)


def sample_patches(rng: np.random.Generator, maps: ArrayLike, size: int, count: int) -> np.ndarray:
    """(count, size, size, channels), from anywhere in (batch, height, width, channels)."""
    maps = np.asarray(maps)
    windows = np.lib.stride_tricks.sliding_window_view(maps, (size, size), axis=(1, 2))
    image, row, column = rng.integers(0, windows.shape[:3], (count, 3)).T
    return windows[image, row, column].transpose(0, 2, 3, 1)


def load_grey_photos() -> list[np.ndarray]:
    """The course's six photographs, each (height, width), from 0 to 1."""
    names = ("camera", "chelsea", "coffee", "brick", "grass", "gravel")
    photos = [Image.fromarray(load_photo(name)).convert("L") for name in names]
    return [as_floats(np.asarray(photo))[..., 0] for photo in photos]


def sample_random_walk(
    rng: np.random.Generator, sequences: int, frames: int, steps: ArrayLike, limits: ArrayLike
) -> np.ndarray:
    """Poses (count, time, 4) that start anywhere, take Gaussian steps, and reflect at ±limits.

    `steps` is the standard deviation of one frame's change in each of the pose's four numbers.
    """
    limits = np.asarray(limits, float)
    starts = rng.uniform(-limits, limits, (sequences, 1, 4))
    walks = starts + rng.normal(0, np.asarray(steps), (sequences, frames, 4)).cumsum(axis=1)
    folded = np.abs((walks - limits) % np.maximum(4 * limits, 1e-12) - 2 * limits) - limits
    return folded.astype(np.float32)


@partial(jax.jit, static_argnames="size")
def render_videos(images: jax.Array, poses: jax.Array, size: int) -> jax.Array:
    """(count, height, width) and (count, time, 4) -> (count, time, size, size)."""
    return jax.vmap(jax.vmap(partial(transform_image, size=size), in_axes=(None, 0)))(images, poses)
