"""Synthetic photos and scans of MNIST digits, for testing the preprocessing stages."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from course_utils.handwriting.segmentation import resize_array

STROKE_COLOURS = [(20, 20, 25), (25, 40, 140), (190, 30, 35), (20, 110, 60), (120, 120, 125)]
BACKGROUND_COLOURS = [(250, 250, 250), (240, 228, 200), (215, 220, 230), (250, 235, 130)]


def _redraw_digit(digit: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Enlarge `digit` to (size, size), with a stroke width from hairline to above its own."""
    from skimage.morphology import skeletonize

    ink = resize_array(digit / digit.max(), (size, size))
    if rng.random() < 0.4:
        distance = ndimage.distance_transform_edt(~skeletonize(ink > 0.35))
        return (rng.uniform(0.008, 0.04) * size + 1 - distance).clip(0, 1)
    return (5 * (ink - rng.uniform(0.25, 0.5)) + 0.5).clip(0, 1)


def _sample_illumination(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Sample a (height, width) brightness gradient, with a soft or sharp straight-edged shadow."""
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    gradient, edge = (np.cos(a) * y + np.sin(a) * x for a in rng.uniform(0, 2 * np.pi, 2))
    shadow = (1 + np.tanh((edge - rng.uniform(-0.6, 0.6)) / rng.uniform(0.02, 0.4))) / 2
    return (0.85 + rng.uniform(0, 0.12) * gradient) * (1 - rng.uniform(0, 0.5) * shadow)


def render_mock_photo(digit: np.ndarray, seed: int = 0) -> Image.Image:
    """Render uint8 `digit` as a JPEG of random size, position, colours, dust and lighting."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(50, 200))
    height, width = (size * rng.uniform(1, 2.2, 2)).astype(int)
    top, left = rng.integers(height - size + 1), rng.integers(width - size + 1)
    ink = np.zeros((height, width))
    ink[top : top + size, left : left + size] = _redraw_digit(digit, size, rng)
    ink[rng.integers(height, size=4), rng.integers(width, size=4)] = 1
    stroke, background = rng.choice(STROKE_COLOURS), rng.choice(BACKGROUND_COLOURS)
    if rng.random() < 0.15:  # chalk on a board
        stroke, background = np.array([235, 235, 230]), np.array([35, 60, 50])
    pixels = background + ink[..., None] * (stroke - background)
    if rng.random() < 0.7:  # a photo rather than a scan
        pixels *= _sample_illumination(height, width, rng)[..., None]
    pixels += rng.normal(0, rng.uniform(0, 5), (height, width, 1))
    file = io.BytesIO()
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    image.save(file, format="jpeg", quality=int(rng.integers(50, 95)))
    return Image.open(file)
