"""Preprocessing of any image of a digit into MNIST's format."""

import numpy as np
from scipy import ndimage

from course_utils.errors import InputError
from course_utils.handwriting.frames import remove_frames
from course_utils.handwriting.segmentation import crop_ink, resize_array, segment_ink
from course_utils.images import Source, get_source_name, read_image

__all__ = ["MNIST_SIZE", "get_preprocessing_stages", "normalise_ink", "to_mnist"]

WORKING_SIZE = 800  # larger images are downscaled to this many pixels on their longer side
MNIST_SIZE = 28
BOX_SIZE = 20  # MNIST fits each digit in a box of this side, then centres its mass
STROKE_WIDTH_RANGE = (0.085, 0.2)  # as a fraction of the digit's size; others are redrawn


def _resize_to_fit(ink: np.ndarray, size: int) -> np.ndarray:
    scale = size / max(ink.shape)
    return resize_array(ink, tuple(max(1, round(side * scale)) for side in ink.shape))


def _normalise_stroke_width(ink: np.ndarray) -> np.ndarray:
    size = max(*ink.shape, 5 * BOX_SIZE)
    ink = np.pad(_resize_to_fit(ink, size), size // 8)
    mask = ink > 0.4 * ink.max()
    inset = ndimage.distance_transform_edt(mask)
    width = 4 * inset[mask].mean() - 2  # across a stroke, the mean inset is a quarter of its width
    min_width, max_width = np.multiply(STROKE_WIDTH_RANGE, size)
    if width < min_width:
        ink = (ndimage.distance_transform_edt(~mask) <= (0.12 * size - width) / 2).astype(float)
    elif width > max_width:
        ink = ink * (inset > min(width - max_width, width / 3) / 2)
    return crop_ink(ink)


def _centre_mass(digit: np.ndarray) -> np.ndarray:
    canvas = np.zeros((MNIST_SIZE, MNIST_SIZE), np.uint8)
    corner = np.round(MNIST_SIZE / 2 - np.array(ndimage.center_of_mass(digit))).astype(int)
    top, left = corner.clip(0, MNIST_SIZE - np.array(digit.shape))
    canvas[top : top + digit.shape[0], left : left + digit.shape[1]] = np.round(255 * digit)
    return canvas


def normalise_ink(ink: np.ndarray) -> dict[str, np.ndarray]:
    """Return the last three stages of `get_preprocessing_stages` for cropped `ink` in [0, 1]."""
    strokes = _normalise_stroke_width(ink)
    resized = _resize_to_fit(strokes, BOX_SIZE)
    resized = (1.2 * resized / resized.max() - 0.1).clip(0, 1)  # undoes the blur of resampling
    return {"stroke normalised": strokes, "resized": resized, "centred": _centre_mass(resized)}


def get_preprocessing_stages(source: Source) -> dict[str, np.ndarray]:
    """Preprocess an image of a digit, and return the result of each stage.

    Args:
        source: A path, a Pillow image or an array.

    Returns:
        Images by stage name, in order: "image" as uint8 (height, width, 3); "greyscale",
        "background" and "ink" as float (height, width); "frame removed", "stroke normalised" and
        "resized", which are cropped; and "centred" as uint8 (28, 28).

    Raises:
        InputError: If the image cannot be read, or has no ink apart from rules.
    """
    image = read_image(source, WORKING_SIZE)
    stages = segment_ink(image)
    if not (content := remove_frames(stages["ink"])).any():
        raise InputError(f"{get_source_name(source)}: not one digit; no ink found")
    content = crop_ink(content, threshold=0)
    return {"image": image, **stages, "frame removed": content, **normalise_ink(content)}


def to_mnist(source: Source) -> np.ndarray:
    """Convert an image of a digit to MNIST's format. It does not check that the mark is a digit.

    Args:
        source: A path, a Pillow image or an array.

    Returns:
        uint8 (28, 28), white on black, fitted to a box of 20×20 pixels and centred by its mass.

    Raises:
        InputError: If the image cannot be read, or has no ink apart from rules.
    """
    return get_preprocessing_stages(source)["centred"]
