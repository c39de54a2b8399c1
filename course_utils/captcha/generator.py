"""CAPTCHA generation: random texts, rendered and then distorted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from course_utils.captcha import effects
from course_utils.captcha.layout import render_texts, select_font
from course_utils.captcha.styles import Style, get_style
from course_utils.errors import InputError

type Seed = int | Sequence[int]

CHUNK_SIZE = 32  # images that are distorted together, which amortises NumPy's overhead


class Captchas(NamedTuple):
    images: NDArray[np.uint8]  # (count, height, width), with a last axis of 3 if coloured
    texts: list[str]


def _draw_masks(texts: Sequence[str], style: Style, rng: np.random.Generator) -> effects.Floats:
    # A stream for each stage, so that changing one setting leaves the other stages as they were.
    layout_rng, ripple_rng, warp_rng, curve_rng, speck_rng = rng.spawn(5)
    masks = render_texts(texts, style, layout_rng) * np.float32(1 / 255)
    if style.ripple:
        masks = effects.apply_ripple(masks, style.ripple, ripple_rng)
    if style.warp:
        effects.apply_warp(masks, style.warp, warp_rng)
    for _ in range(style.lines):
        effects.add_curve(masks, (0.1, 0.3, 0.55, 0.9), style.line_width, curve_rng)
    for _ in range(style.hooks):
        effects.add_curve(masks, (0.1, 0.14, 0.21, 0.25), style.line_width, curve_rng)
    effects.add_specks(masks, style.specks, speck_rng)
    return masks


def _create_rng(seed: Seed) -> np.random.Generator:
    if np.min(seed) < 0:
        raise InputError(f"`seed` cannot be negative, got {seed}")
    return np.random.default_rng(seed)


def draw(texts: Sequence[str], style: str | Style = "hard", seed: Seed = 0) -> NDArray[np.uint8]:
    """Draw a CAPTCHA for each of the given texts.

    Args:
        texts: The texts, in any characters that the style's fonts have.
        style: A key of `STYLES`, or a `Style`. Its `alphabet` and `lengths` are not used.
        seed: A non-negative integer, or a sequence of them.

    Returns:
        Images as uint8 (count, height, width), with a last axis of 3 if the style is coloured.
    """
    if isinstance(texts, str):
        raise InputError(f"`texts` must be a list of texts, such as [{texts!r}]")
    style, rng = get_style(style), _create_rng(seed)
    images = np.empty((len(texts), style.height, style.width, 3 if style.colour else 1), np.uint8)
    for first in range(0, len(texts), CHUNK_SIZE):
        chunk = slice(first, first + CHUNK_SIZE)
        masks = _draw_masks(texts[chunk], style, rng)
        effects.colourise_masks(masks, style, rng.spawn(1)[0], images[chunk])
    return images if style.colour else images[..., 0]


def generate(count: int, style: str | Style = "hard", seed: Seed = 0) -> Captchas:
    """Generate CAPTCHAs with random texts.

    Args:
        count: The number of images. A larger count with the same seed only appends to them.
        style: A key of `STYLES`, or a `Style`.
        seed: A non-negative integer, or a sequence such as `(SEED, 1)` for an independent set.

    Returns:
        `images`, as `draw` returns them, and their `texts`.
    """
    if count < 0:
        raise InputError(f"`count` cannot be negative, got {count}")
    style, rng = get_style(style), _create_rng(seed)
    alphabet = list(dict.fromkeys(style.alphabet))
    for character in alphabet:  # fail now, not when a rare character is first sampled
        select_font(character, style.fonts[0], style.fonts)
    min_length, max_length = style.lengths
    texts: list[str] = []
    while len(texts) < count:
        lengths = rng.integers(min_length, max_length + 1, CHUNK_SIZE)
        rows = rng.choice(alphabet, (CHUNK_SIZE, max_length)).tolist()
        texts += ["".join(row[:length]) for row, length in zip(rows, lengths, strict=True)]
    return Captchas(draw(texts, style, seed)[:count], texts[:count])
