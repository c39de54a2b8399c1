"""Scenes of several digits among fragments of handwriting, with a box round each digit."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from course_utils.datasets import Digits

SCENE_SIZE = 64  # a scene's height and width
MAX_DIGITS = 4  # digits in a scene
PATCH_SIZE = 8  # a distractor's height and width

type Range = tuple[int, int]  # inclusive


class Scenes(NamedTuple):
    images: np.ndarray  # uint8 (count, SCENE_SIZE, SCENE_SIZE)
    boxes: np.ndarray  # float32 (count, MAX_DIGITS, 4): top, left, bottom, right
    labels: np.ndarray  # int32 (count, MAX_DIGITS); -1 marks padding


def _crop_digit(digit: np.ndarray, size: int) -> np.ndarray:
    """Crop `digit` to its ink, and scale it so that its longer side is `size`."""
    image = Image.fromarray(digit)
    image = image.crop(image.getbbox())
    width, height = (max(1, round(length * size / max(image.size))) for length in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def _sample_free_box(
    shape: tuple[int, ...], occupied: list[list[int]], rng: np.random.Generator
) -> list[int] | None:
    """Sample a box of `shape` that overlaps none of `occupied`; return None after 20 tries."""
    corners = rng.random((20, 2)) * (SCENE_SIZE + 1 - np.array(shape))
    for top, left in corners.astype(int).tolist():
        bottom, right = top + shape[0], left + shape[1]
        if not any(top < b and t < bottom and left < r and e < right for t, e, b, r in occupied):
            return [top, left, bottom, right]
    return None


def _add_ink(scene: np.ndarray, ink: np.ndarray, top: int, left: int) -> None:
    """Combine `ink` with `scene` in place, by their maximum, at (`top`, `left`)."""
    region = scene[top : top + ink.shape[0], left : left + ink.shape[1]]
    np.maximum(region, ink, out=region)


def generate_scenes(
    digits: Digits, count: int, seed: int, sizes: Range = (13, 24), distractor_count: int = 6
) -> Scenes:
    """Generate scenes of up to MAX_DIGITS digits, whose longer sides lie within `sizes`.

    Digits may touch each other but do not overlap. Distractors fall anywhere, even on a digit.
    """
    rng = np.random.default_rng(seed)
    images = np.zeros((count, SCENE_SIZE, SCENE_SIZE), np.uint8)
    boxes = np.zeros((count, MAX_DIGITS, 4), np.float32)
    labels = np.full((count, MAX_DIGITS), -1, np.int32)
    limits = [len(digits.images), 15, 15, *[SCENE_SIZE - PATCH_SIZE + 1] * 2]
    patches = rng.integers([0, 6, 6, 0, 0], limits, (count, distractor_count, 5))
    for scene_index, scene in enumerate(images):
        occupied: list[list[int]] = []
        for index in rng.integers(len(digits.images), size=rng.integers(2, MAX_DIGITS + 1)):
            ink = _crop_digit(digits.images[index], int(rng.integers(sizes[0], sizes[1] + 1)))
            if box := _sample_free_box(ink.shape, occupied, rng):
                _add_ink(scene, ink, *box[:2])
                boxes[scene_index, len(occupied)] = box
                labels[scene_index, len(occupied)] = digits.labels[index]
                occupied.append(box)
        for index, y, x, top, left in patches[scene_index].tolist():
            _add_ink(scene, digits.images[index, y : y + PATCH_SIZE, x : x + PATCH_SIZE], top, left)
    return Scenes(images, boxes, labels)
