"""RCN letter templates learned from a font.

Generated from notebooks/14_rcn_captchas.ipynb; edit that.
"""

import string
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.special import softmax

from course_utils.captcha import Style, draw
from course_utils.errors import InputError
from course_utils.images import Source, get_source_name, read_grey
from course_utils.models.rcn.templates import NO_EDGE, Template, detect_edges, learn_template

HEIGHT = 72  # every image is resized to this many rows
CLEAN_STYLE = Style(
    alphabet=string.ascii_uppercase,
    fonts=("DejaVuSans-Bold",),
    height=HEIGHT,
    width=HEIGHT,
    size=(40, 40),
    start=(0.5, 0.5),
)


class Scene(NamedTuple):
    ink: np.ndarray  # (HEIGHT, width), from 0 to 1
    edges: np.ndarray  # (HEIGHT, width), an edge map


def extract_scene(image: Source, blur: float = 1.0) -> Scene:
    """Return the ink and edges of `image`: a file, Pillow image or array with one line of text."""
    grey = read_grey(image)
    width = max(1, round(HEIGHT * grey.shape[1] / grey.shape[0]))
    if width > 10 * HEIGHT:
        raise InputError(f"{get_source_name(image)}: more than 10 times as wide as it is high")
    grey = np.asarray(Image.fromarray(grey).resize((width, HEIGHT)), np.float32)
    background = np.median(grey)
    ink = background - grey if background > 127 else grey - background
    ink = np.clip(ink / max(ink.max(), 64), 0, 1)  # the noise of a blank image is not amplified
    [edges] = detect_edges(255 * ink[None], blur)
    if np.mean(edges != NO_EDGE) > 0.25:  # in a fine texture, every template would find hits
        raise InputError(f"{get_source_name(image)}: too many edge pixels for a line of text")
    return Scene(ink, edges)


class Letter(NamedTuple):
    character: str
    template: Template
    pixels: np.ndarray  # (pixels, 2): the glyph mask's coordinates when nothing is displaced
    weights: np.ndarray  # (pixels, features): how far each pixel follows each feature


def learn_letter(character: str, image: Source, blur: float = 1.0) -> Letter:
    """Learn `character` from a clean, square `image`, in which it has its usual size in a line."""
    ink, edges = extract_scene(image, blur)
    if ink.shape != (HEIGHT, HEIGHT):
        raise InputError(f"{get_source_name(image)}: the image of {character!r} must be square")
    template = learn_template(edges, stiffness=6, tolerance=3, spacing=3)
    pixels = np.argwhere(ink > 0.5)
    distances = np.linalg.norm(pixels[:, None] - template.positions, axis=-1)
    weights = softmax(-0.5 * (distances / 7) ** 2, axis=1)
    return Letter(character, template, pixels, weights.astype(np.float32))


def learn_font(
    style: Style, angles: Sequence[float] = (-10, 0, 10), blur: float = 1.0
) -> list[Letter]:
    """Learn one letter template for each character, font and angle.

    Args:
        style: Gives the alphabet and fonts. It must draw one centred character in a square image.
        angles: The rotations of each glyph, in degrees.
        blur: The edge detector's standard deviation, in pixels. Give `parse` the same value.

    Returns:
        The letters, for `parse`.
    """
    letters = []
    for font in style.fonts:
        images = map(Image.fromarray, draw(list(style.alphabet), replace(style, fonts=(font,))))
        for character, image in zip(style.alphabet, images):
            rotations = [image.rotate(a, Image.Resampling.BILINEAR, fillcolor=255) for a in angles]
            letters += [learn_letter(character, rotated, blur) for rotated in rotations]
    return letters


def warp_glyph(letter: Letter, placements: np.ndarray) -> np.ndarray:
    """Return the glyph masks (batch, HEIGHT, HEIGHT) under `placements` (batch, features, 2)."""
    offsets = np.tensordot(placements.astype(np.float32), letter.weights, axes=(1, 1))
    rows, columns = (
        (letter.pixels.T + np.rint(offsets).astype(int)).clip(0, HEIGHT - 1).swapaxes(0, 1)
    )
    masks = np.zeros((len(placements), HEIGHT, HEIGHT), bool)
    masks.put((np.arange(len(masks))[:, None] * HEIGHT + rows) * HEIGHT + columns, True)
    masks[:, 1:-1] |= masks[:, :-2] & masks[:, 2:]
    masks[:, :, 1:-1] |= masks[:, :, :-2] & masks[:, :, 2:]
    return masks
