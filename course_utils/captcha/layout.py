"""Text layout: sample each character's shape and position, and render the text as a mask."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from course_utils.captcha.styles import MIN_SIZE, Style
from course_utils.errors import InputError
from course_utils.fonts import has_character, render_character

# Shapes are quantised, so that each is rendered once and cached. The warp fills in between.
ANGLE_STEPS, STRETCH_STEPS, SIZE_STEP = 7, 3, 2
NO_INK = 30_000  # sentinel column for a row with no ink


class Glyph(NamedTuple):
    mask: NDArray[np.uint8]  # (height, width)
    ascent: int  # rows above the baseline
    starts: NDArray[np.intp]  # each row's first column of ink
    ends: NDArray[np.intp]  # one past each row's last


@lru_cache(maxsize=8192)
def compute_rotation(width: int, height: int, angle: float) -> tuple[tuple[int, int], list[float]]:
    """Return the size and the affine matrix that `Image.rotate(angle, expand=True)` would use."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    x = width + 2 * math.ceil((width * abs(cos) + height * abs(sin) - width) / 2)
    y = height + 2 * math.ceil((width * abs(sin) + height * abs(cos) - height) / 2)
    shift_x, shift_y = (width - cos * x + sin * y) / 2, (height - sin * x - cos * y) / 2
    return (x, y), [cos, -sin, shift_x, sin, cos, shift_y]


@lru_cache(maxsize=100_000)
def transform_glyph(character: str, font: str, size: int, stretch: float, angle: float) -> Glyph:
    """Render `character`, scale its width by `stretch`, and rotate it by `angle` degrees."""
    image, ascent = render_character(character, font, size)
    centre_y = ascent - image.height / 2
    if stretch != 1:
        image = image.resize((max(1, round(image.width * stretch)), image.height))
    if angle:
        canvas, matrix = compute_rotation(*image.size, angle)
        image = image.transform(canvas, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    left, top, right, bottom = image.getbbox() or (0, 0, 1, 1)
    pixels = np.ndarray(image.size[::-1], np.uint8, image.tobytes())
    mask = pixels[top:bottom, left:right].copy()  # later operations are faster if it is contiguous
    # `argmax` is several times cheaper than `max` or `any` on arrays this small.
    is_ink = mask > mask.item(mask.argmax()) // 2
    starts, ends = is_ink.argmax(1), right - left - is_ink[:, ::-1].argmax(1)
    is_empty = starts + is_ink[:, 0] == 0
    starts[is_empty], ends[is_empty] = NO_INK, -NO_INK
    return Glyph(mask, round(centre_y + image.height / 2) - top, starts, ends)


@lru_cache(maxsize=8192)
def select_font(character: str, preferred_font: str, fonts: tuple[str, ...]) -> str:
    """Return `preferred_font` if it has `character`, or else the first of `fonts` that has."""
    for font in (preferred_font, *fonts):
        if has_character(font, character):
            return font
    raise InputError(f"none of the style's fonts has {character!r}; add a font file that does")


def kern_glyphs(glyphs: list[Glyph], tops: list[int], gaps: list[int], height: int) -> list[int]:
    """Return the left column at which each glyph's ink is its gap away from the preceding ink."""
    right_edges = np.full(height, -NO_INK)  # of the ink so far, row by row
    lefts, centre = [], 0
    for (mask, _, starts, ends), top, gap in zip(glyphs, tops, gaps, strict=False):
        rows, half_width = right_edges[top : top + len(mask)], mask.shape[1] // 2
        distances = rows - starts
        # A small character may move under a T, but not so far that their order changes.
        lefts.append(max(distances.item(distances.argmax()) + gap, centre - half_width // 2, 0))
        centre = lefts[-1] + half_width
        np.maximum(rows, ends + lefts[-1], out=rows)
    return lefts


def position_glyphs(
    glyphs: list[Glyph], baselines: list[int], gaps: list[int], start: float, style: Style
) -> list[tuple[int, int]] | None:
    """Return each glyph's (top, left), or None if the text does not fit inside the margins."""
    margin = math.ceil(style.warp + style.ripple / 2)  # so that no distortion clips the text
    available_width, tops = style.width - 2 * margin, []
    for glyph, baseline in zip(glyphs, baselines, strict=True):
        max_top = style.height - max(0, margin - style.vertical_offset) - len(glyph.mask)
        if max_top < margin:
            return None
        tops.append(min(max(baseline + style.vertical_offset - glyph.ascent, margin), max_top))
    widths = [glyph.mask.shape[1] for glyph in glyphs]
    if style.gap is None:
        pitch = available_width / len(glyphs)
        lefts = [int(pitch * index + (pitch - width) / 2) for index, width in enumerate(widths)]
        spare_width, start = int(pitch) - max(widths), 0
    else:
        lefts = kern_glyphs(glyphs, tops, gaps, style.height)
        spare_width = available_width - max(map(int.__add__, lefts, widths))
    if spare_width < 0:
        return None
    offset = margin + round(start * spare_width)
    return [(top, left + offset) for top, left in zip(tops, lefts, strict=True)]


def render_texts(texts: Sequence[str], style: Style, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Render `texts` as masks (batch, height, width), in which 255 is full coverage."""
    count, shape = len(texts), (len(texts), max(map(len, texts)))
    min_gap, max_gap = style.gap or (0, 0)
    names = [style.fonts[index] for index in rng.integers(len(style.fonts), size=count)]
    fonts = [[select_font(c, f, style.fonts) for c in text] for text, f in zip(texts, names)]
    sizes = rng.choice(range(style.size[1], style.size[0] - 1, -SIZE_STEP), count).tolist()
    stretches = rng.choice(np.linspace(*style.stretch, STRETCH_STEPS), count).tolist()
    starts = rng.uniform(*style.start, count).tolist()
    angles = (rng.choice(np.linspace(-1, 1, ANGLE_STEPS), shape) * style.rotation).tolist()
    jitters = rng.integers(-style.vertical_jitter, style.vertical_jitter + 1, shape).tolist()
    gaps = rng.integers(min_gap, max_gap + 1, shape).tolist()

    def get_glyphs(index: int, size: int) -> list[Glyph]:
        variants = zip(texts[index], fonts[index], angles[index], strict=False)
        return [transform_glyph(c, font, size, stretches[index], a) for c, font, a in variants]

    # Filling one cache at a time is a tenth faster than interleaving the stages.
    for text, text_fonts, size in zip(texts, fonts, sizes, strict=True):
        for character, font in zip(text, text_fonts, strict=True):
            render_character(character, font, size)
    masks = np.zeros((count, style.height, style.width), np.uint8)
    for index, glyphs in enumerate(list(map(get_glyphs, range(count), sizes))):
        if not glyphs:
            continue
        for size in range(sizes[index], MIN_SIZE - 1, -SIZE_STEP):
            glyphs = glyphs if size == sizes[index] else get_glyphs(index, size)
            baselines = [(style.height + size) // 2 + y for y in jitters[index][: len(glyphs)]]
            if corners := position_glyphs(glyphs, baselines, gaps[index], starts[index], style):
                break
        else:
            raise InputError(f"{len(glyphs)} characters do not fit in {style.width}x{style.height}")
        for (mask, _, _, _), (top, left) in zip(glyphs, corners, strict=True):
            region = masks[index, top : top + mask.shape[0], left : left + mask.shape[1]]
            np.maximum(region, mask, out=region)
    return masks
