"""Text-line images and labels as padded arrays.

Generated from notebooks/07_captcha_reader.ipynb; edit that.
"""

from collections.abc import Sequence

import numpy as np
from flax import nnx
from PIL import Image

from course_utils.errors import InputError
from course_utils.images import Source, get_source_name, read_grey
from course_utils.models.ctc import BLANK
from course_utils.text_direction import reorder_text
from course_utils.text_lines import extract_text_line

HEIGHT = 32  # rows of a line, unless the model has a `height` of its own
FRAME_WIDTH = 4  # columns for each frame, at the default strides
MAX_ASPECT_RATIO = 128


def resize_text_line(image: Source, height: int = HEIGHT) -> np.ndarray:
    """Scale a file, Pillow image or array to grey uint8 (height, a multiple of FRAME_WIDTH)."""
    grey = read_grey(image)
    aspect_ratio = grey.shape[1] / grey.shape[0]
    if aspect_ratio > MAX_ASPECT_RATIO:
        name = get_source_name(image)
        raise InputError(f"{name}: more than {MAX_ASPECT_RATIO} times as wide as it is high")
    width = FRAME_WIDTH * max(1, round(aspect_ratio * height / FRAME_WIDTH))
    return np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BILINEAR))


def preprocess_line(image: Source, model: nnx.Module) -> np.ndarray:
    """Convert `image` to the grey uint8 (height, width) array that `model` takes."""
    height = getattr(model, "height", HEIGHT)
    if getattr(model, "auto_crop", False):
        image = extract_text_line(image, height)
    return resize_text_line(image, height)


def pad_lines(lines: Sequence[np.ndarray], width: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Pad `lines` to pixels (batch, height, `width` or more), and return widths (batch,) too."""
    widths = np.array([line.shape[1] for line in lines], np.int32)
    pixels = np.zeros((len(lines), len(lines[0]), widths.max(initial=width)), np.uint8)
    for padded, line in zip(pixels, lines):
        padded[:, : line.shape[1]] = line
    return pixels, widths


def encode_texts(texts: Sequence[str], alphabet: str, length: int = 1) -> np.ndarray:
    """Convert `texts` to labels (batch, `length` or more), padded with blanks."""
    classes = {character: index for index, character in enumerate(alphabet, start=1)}
    labels = np.full((len(texts), max([length, *map(len, texts)])), BLANK, np.int32)
    for label, text in zip(labels, map(reorder_text, texts)):
        if unknown := [character for character in text if character not in classes]:
            raise InputError(f"{unknown[0]!r} is not in the alphabet, which is {alphabet}")
        label[: len(text)] = [classes[character] for character in text]
    return labels


def decode_labels(labels: np.ndarray, alphabet: str) -> list[str]:
    """Convert `labels` (batch, length) to texts, dropping the blanks."""
    symbols = ["", *alphabet]
    return [reorder_text("".join([symbols[c] for c in label])) for label in labels.tolist()]
