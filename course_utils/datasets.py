"""The data that ships with the course, and the directory for downloaded data."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from platformdirs import user_cache_path

from course_utils.errors import InputError

DATA = Path(str(files("course_utils.data")))
CACHE = user_cache_path("how-machines-read", appauthor=False)
VALIDATION_COUNT = 5_000


class Digits(NamedTuple):
    images: np.ndarray  # uint8 (count, 28, 28), white strokes on black
    labels: np.ndarray  # int32 (count,)


class Mnist(NamedTuple):
    train: Digits
    validation: Digits
    test: Digits


@cache
def _read_mnist_arrays() -> dict[str, np.ndarray]:
    with np.load(DATA / "mnist.npz") as arrays:
        return dict(arrays)


def load_mnist() -> Mnist:
    """Load MNIST, with the last 5,000 of its 60,000 training digits as the validation set.

    Returns:
        `train` (55,000), `validation` (5,000) and `test` (10,000). Each has uint8 `images`
        (count, 28, 28) and int32 `labels` (count,), which are copies that the caller may change.
    """
    arrays = _read_mnist_arrays()

    def copy_split(name: str, rows: slice) -> Digits:
        return Digits(arrays[f"x_{name}"][rows].copy(), arrays[f"y_{name}"][rows].astype(np.int32))

    train = copy_split("train", slice(-VALIDATION_COUNT))
    validation = copy_split("train", slice(-VALIDATION_COUNT, None))
    return Mnist(train, validation, test=copy_split("test", slice(None)))


def as_floats(images: ArrayLike) -> np.ndarray:
    """Convert greyscale images to a network's input format.

    Args:
        images: Grey levels from 0 to 255, (..., height, width).

    Returns:
        float32 values from 0 to 1, (..., height, width, 1).
    """
    return np.divide(np.asarray(images), 255, dtype=np.float32)[..., None]


def resize_digits(images: np.ndarray, size: int) -> np.ndarray:
    """Resample digits bilinearly, for a network with another input size.

    Args:
        images: uint8 (count, height, width).
        size: The side of the result, in pixels.

    Returns:
        uint8 (count, size, size).
    """
    if size < 1:
        raise InputError(f"size must be at least 1, got {size}")
    if images.shape[1:] == (size, size):
        return images
    resized = [Image.fromarray(x).resize((size, size), Image.Resampling.BILINEAR) for x in images]
    return np.array(resized, np.uint8).reshape(-1, size, size)


def load_photo(name: str) -> np.ndarray:
    """Load a photograph that ships with the course.

    Args:
        name: "camera", "chelsea", "coffee", "brick", "grass" or "gravel".

    Returns:
        uint8 pixels: (height, width) if greyscale, (height, width, 3) if in colour.
    """
    photos = {path.stem: path for path in sorted((DATA / "photos").glob("*.jpg"))}
    if name not in photos:
        raise InputError(f"name must be one of {', '.join(photos)}; got {name!r}")
    with Image.open(photos[name]) as photo:
        return np.array(photo)


def get_download_directory() -> Path:
    """Return the directory of downloaded data sets: COURSE_DATA if set, else the user's cache."""
    return Path(os.environ.get("COURSE_DATA") or CACHE).expanduser()
