"""The course's typefaces, and single characters rendered in them."""

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageFont

from course_utils.datasets import DATA
from course_utils.errors import InputError

FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-BoldOblique",
    "DejaVuSansMono",
    "DejaVuSansMono-Bold",
    "DejaVuSerif",
    "DejaVuSerif-Bold",
    "Go-Medium",
    "Go-Bold",
    "LiberationSans-Bold",
    "OpenSans-Semibold",
    "OpenSans-Bold",
)
# No named style uses these, so they measure how a reader generalises to unseen fonts.
HELD_OUT_FONTS = ("STIXGeneral", "STIXGeneralBol", "Go-Mono-Bold", "LiberationMono-Bold")


@cache
def find_font_path(font: str) -> Path:
    """Return the file of `font`: one of the course's, one of matplotlib's, or any font's path."""
    directories = (DATA / "fonts", Path(matplotlib.get_data_path()) / "fonts" / "ttf")
    for path in (*(path / f"{font}.ttf" for path in directories), Path(font).expanduser()):
        if path.is_file():
            return path
    raise InputError(f"{font}: no such font; give a font file or one of {', '.join(FONTS)}")


@cache
def _open_font(font: str) -> FT2Font:
    try:
        return FT2Font(str(find_font_path(font)))
    except RuntimeError as error:
        raise InputError(f"{font}: not a font file") from error


def has_character(font: str, character: str) -> bool:
    """Return whether `font` has a glyph for `character`."""
    return len(character) == 1 and _open_font(font).get_char_index(ord(character)) > 0


@lru_cache(maxsize=256)
def _load_face(font: str, em_size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(find_font_path(font), em_size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _measure_cap_height(font: str) -> float:
    """Return the height of a capital letter at an em size of 100, which differs between fonts."""
    return -_load_face(font, 100).getbbox("H", anchor="ls")[1] if has_character(font, "H") else 72


@lru_cache(maxsize=32_768)
def render_character(character: str, font: str, size: int) -> tuple[Image.Image, int]:
    """Return `character` as a cropped mask, white on black, and its ascent above the baseline."""
    if not has_character(font, character):
        raise InputError(f"{font}: this font has no {character!r}")
    face = _load_face(font, 100 * size / _measure_cap_height(font))
    mask, (_, top) = face.getmask2(character, "L", anchor="ls")
    if (box := mask.getbbox()) is None:
        raise InputError(f"{character!r} has no ink, so it cannot be drawn")
    image = Image.new("L", (box[2] - box[0], box[3] - box[1]))
    image.im = mask.crop(box)  # half the cost of measuring the text and then using ImageDraw
    return image, -top - box[1]


def glyph(
    character: str, font: str = "DejaVuSans-Bold", size: int = 28, canvas: int | None = None
) -> NDArray[np.uint8]:
    """Render one undistorted character, white on black like an MNIST digit.

    Args:
        character: A character that `font` has.
        font: A name from `FONTS` or `HELD_OUT_FONTS`, or the path of a font file.
        size: The height of a capital letter, in pixels.
        canvas: The side of a square to centre the character in. The default is a tight crop.

    Returns:
        Pixels as uint8 (height, width), or (canvas, canvas).
    """
    pixels = np.array(render_character(character, font, size)[0])
    if canvas is None:
        return pixels
    if max(pixels.shape) > canvas:
        raise InputError(f"{character!r} at `size` {size} does not fit in a `canvas` of {canvas}")
    paddings = [canvas - length for length in pixels.shape]
    return np.pad(pixels, [(padding // 2, padding - padding // 2) for padding in paddings])
