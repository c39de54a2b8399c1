"""Distortion, clutter and colour, each applied to a batch of masks.

Masks are float32 (batch, height, width), in which 0 is background and 1 is foreground.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from course_utils.captcha.styles import Style

type Floats = NDArray[np.float32]

BLOCK_SIZE = 2  # images for each pass over the pixels, so that temporaries stay in the CPU cache


def shift_rows(masks: Floats, amplitude: float, period: float, rng: Generator) -> None:
    """Shift each row in place, by a sine wave with a wavelength of 1 to 3 times `period`."""
    count, rows, columns = masks.shape
    phase = rng.uniform(0, 2 * np.pi, (count, 1))
    angle = 2 * np.pi * np.arange(rows) / (period * rng.uniform(1, 3, (count, 1))) + phase
    pad = math.ceil(amplitude) + 1
    shift = pad + amplitude * rng.uniform(0.6, 1, (count, 1)) * np.sin(angle.astype(np.float32))
    offsets = shift.astype(np.intp)
    fractions = (shift - offsets).astype(np.float32)[..., None]
    padded = np.zeros((BLOCK_SIZE, rows, columns + 2 * pad), np.float32)
    # Gathering one window for each row is much faster than gathering pixels.
    windows = sliding_window_view(padded, columns, axis=2)
    image_indices, row_indices = np.ogrid[:BLOCK_SIZE, :rows]
    for first in range(0, count, BLOCK_SIZE):
        block, size = slice(first, first + BLOCK_SIZE), min(BLOCK_SIZE, count - first)
        padded[:size, :, pad:-pad] = masks[block]
        left = windows[image_indices[:size], row_indices, offsets[block]]
        right = windows[image_indices[:size], row_indices, offsets[block] + 1]
        right -= left
        right *= fractions[block]
        masks[block] = np.add(left, right, out=right)


def apply_warp(masks: Floats, amplitude: float, rng: Generator) -> None:
    """Shift the columns and then the rows in place, with wavelengths proportional to the height."""
    shift_rows(masks.swapaxes(1, 2), amplitude, 0.6 * masks.shape[1], rng)
    shift_rows(masks, amplitude, masks.shape[1], rng)


def apply_ripple(masks: Floats, amplitude: float, rng: Generator) -> Floats:
    """Displace pixels radially with a wavelength of about two pixels, equally in all masks."""
    count, rows, columns = masks.shape
    y, x = np.mgrid[:rows, :columns]
    dy, dx = y - rows / 2, x - columns / 2 + rng.uniform(-0.2, 0.2) * rows
    radius = np.hypot(dy, dx) + 1e-6
    wave = np.sin(2 * np.pi * radius / rng.uniform(1.9, 2.3) + rng.uniform(0, 2 * np.pi))
    scale = amplitude * wave * np.maximum(1 - radius / rows, 0) / radius
    y = np.rint(y + scale * dy).clip(0, rows - 1).astype(np.intp)
    x = np.rint(x + scale * dx).clip(0, columns - 1).astype(np.intp)
    return masks.reshape(count, -1).take(y * columns + x, axis=1)


def add_curve(
    masks: Floats, control_xs: tuple[float, ...], widths: tuple[float, float], rng: Generator
) -> None:
    """Draw a cubic Bézier curve: `control_xs` are fractions of the width, and the ys are random."""
    count, rows, columns = masks.shape
    first, last = int(control_xs[0] * columns), int(control_xs[-1] * columns)
    t = np.linspace(0, 1, 64)
    basis = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    xs = np.linspace(control_xs[0], control_xs[-1], last - first + 1)
    weights = np.stack([np.interp(xs, np.dot(control_xs, basis), row) for row in basis])
    y = rng.uniform(0, rows, (count, 4)) @ weights  # where the curve enters and leaves each column
    thickness = np.linspace(*widths, last - first) * rng.uniform(0.75, 1.25, (count, 1))
    centre_y = ((y[:, 1:] + y[:, :-1]) / 2).astype(np.float32)
    radius = (thickness * np.hypot(1, np.diff(y)) / 2 + 0.5).astype(np.float32)
    coverage = np.arange(rows, dtype=np.float32)[:, None] - centre_y[:, None]
    np.subtract(radius[:, None], np.abs(coverage, out=coverage), out=coverage)
    region = masks[:, :, first:last]
    np.maximum(region, coverage.clip(0, 1, out=coverage), out=region)


def add_specks(masks: Floats, speck_count: int, rng: Generator) -> None:
    """Set `speck_count` random squares of 2 by 2 pixels in each mask to foreground."""
    count, rows, columns = masks.shape
    y = rng.integers(rows - 1, size=(count, speck_count, 1)) + np.array([0, 0, 1, 1])
    x = rng.integers(columns - 1, size=(count, speck_count, 1)) + np.array([0, 1, 0, 1])
    masks[np.arange(count)[:, None, None], y, x] = 1


def sample_colours(count: int, columns: int, rng: Generator) -> Floats:
    """Sample background and foreground, one dark and one light: (2, count, 3, 1, columns)."""
    endpoints = rng.uniform(0, 0.45, (2, 2, count, 3, 1))
    dark, light = np.linspace(endpoints[:, 0], endpoints[:, 1], columns, axis=-1)
    is_inverted = rng.random((count, 1, 1, 1)) < 0.3
    return np.where(is_inverted, [dark, 1 - light], [1 - light, dark]).astype(np.float32)


def colourise_masks(masks: Floats, style: Style, rng: Generator, out: NDArray[np.uint8]) -> None:
    """Write `masks` as noisy pixels to `out`, (batch, height, width, channels)."""
    count, _, columns = masks.shape
    if style.colour:
        background, foreground = sample_colours(count, columns, rng)
    else:
        gradient = np.linspace(*style.background_range, columns, dtype=np.float32)
        background, foreground = np.tile(gradient, (count, 1, 1, 1)), 0
    offsets, contrasts = 255 * background + 0.5, 255 * (foreground - background)
    for first in range(0, count, BLOCK_SIZE):
        block = slice(first, first + BLOCK_SIZE)
        values = masks[block, None] * contrasts[block]
        values += offsets[block]
        # Random bytes have a standard deviation of 73.9, and are cheaper than normal samples.
        noise = rng.bit_generator.random_raw(-(-values.size // 8)).view(np.int8)[: values.size]
        values += noise.reshape(values.shape) * np.float32(255 * style.noise / 73.9)
        planes = values.clip(0, 255, out=values).astype(np.uint8)
        for channel in range(out.shape[-1]):
            out[block, ..., channel] = planes[:, channel]
