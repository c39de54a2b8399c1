"""The generator's settings, and the named styles from easy to hard."""

from dataclasses import dataclass, replace

from course_utils.errors import InputError
from course_utils.fonts import FONTS

# The digits, and every letter but I, J and O, each in one case: a lone x cannot be told from X.
ALPHABET = "0123456789AbcdefgHKLmnpQRSTUVwxyZ"
MIN_SIZE = 8
RANGES = ("lengths", "size", "stretch", "gap", "start")
MINIMA = {"size": MIN_SIZE, "height": MIN_SIZE, "width": MIN_SIZE, "stretch": 0.01}
MINIMA |= dict.fromkeys(("lengths", "start", "lines", "hooks", "specks", "noise"), 0)
MINIMA |= dict.fromkeys(("vertical_jitter", "rotation", "warp", "ripple"), 0)


@dataclass(frozen=True)
class Style:
    """Settings for the generator; vary one with `dataclasses.replace`.

    Distances are in pixels. A pair is a range to sample from, unless stated otherwise.

    Args:
        alphabet: The characters that texts are sampled from.
        fonts: Names from `course_utils.fonts`, or paths of font files.
        lengths: The number of characters in a text.
        height: The image's height.
        width: The image's width.
        size: The height of a capital letter. A text that does not fit is scaled down.
        stretch: The factor on the characters' width.
        gap: The distance between characters: 0 touches, and less overlaps. None is a fixed pitch.
        start: The fraction of the spare width that lies left of the text.
        vertical_offset: How far the text and its margin move down. Only this can clip a descender.
        vertical_jitter: The largest vertical shift of a character.
        rotation: The largest rotation of a character, in degrees.
        warp: The amplitude of the sine waves that shift the rows and the columns.
        ripple: The amplitude of a fine radial wave around the centre.
        lines: The number of curves along the text.
        hooks: The number of short curves over the start of the text.
        line_width: A curve's width at its left end and at its right end.
        specks: The number of dots.
        noise: The standard deviation of pixel noise, where black to white is 1.
        background_range: The background's brightness at the left edge and at the right edge.
        colour: Whether random colours, light on dark or dark on light, replace `background_range`.
    """

    alphabet: str = ALPHABET
    fonts: tuple[str, ...] = FONTS
    lengths: tuple[int, int] = (4, 8)
    height: int = 50
    width: int = 200
    size: tuple[int, int] = (26, 30)
    stretch: tuple[float, float] = (1.0, 1.0)
    gap: tuple[int, int] | None = (2, 8)
    start: tuple[float, float] = (0.0, 1.0)
    vertical_offset: int = 0
    vertical_jitter: int = 0
    rotation: float = 0.0
    warp: float = 0.0
    ripple: float = 0.0
    lines: int = 0
    hooks: int = 0
    line_width: tuple[float, float] = (2.0, 2.0)
    specks: int = 0
    noise: float = 0.0
    background_range: tuple[float, float] = (1.0, 1.0)
    colour: bool = False

    def __post_init__(self) -> None:
        if not self.alphabet or not self.fonts:
            raise InputError("a style needs at least one character and one font")
        for name, value in vars(self).items():
            if name in RANGES and value is not None and value[0] > value[1]:
                raise InputError(f"`{name}` must have the smaller value first, got {value}")
            if name in MINIMA and (value[0] if name in RANGES else value) < MINIMA[name]:
                raise InputError(f"`{name}` must be at least {MINIMA[name]}, got {value}")
        if self.start[1] > 1:
            raise InputError(f"`start` must be at most 1, got {self.start}")


_RANDOM = Style(vertical_jitter=2, rotation=6, noise=0.03)
_HARD = Style(gap=(-1, 0), vertical_jitter=2, rotation=15, warp=2.0, lines=1, specks=30, noise=0.08)

STYLES = {
    "fixed": replace(_RANDOM, lengths=(5, 5), gap=None),
    "random": _RANDOM,
    "hard": _HARD,
    "colour": replace(_HARD, colour=True, noise=0.04),
    # Imitates the CAPTCHA Images set (Wilhelmy and Rosas, 2013), judged by its training split.
    "lookalike": Style(
        alphabet="2345678bcdefgmnpwxy",
        fonts=(
            "DejaVuSans-Bold",
            "DejaVuSansMono-Bold",
            "Go-Medium",
            "Go-Bold",
            "LiberationSans-Bold",
            "OpenSans-Semibold",
            "OpenSans-Bold",
        ),
        lengths=(5, 5),
        size=(28, 32),
        stretch=(0.85, 1.05),
        gap=(-2, 5),
        start=(0.2, 0.45),
        vertical_offset=3,
        vertical_jitter=1,
        rotation=6,
        warp=2.0,
        ripple=2.5,
        lines=1,
        hooks=1,
        line_width=(3.4, 1.4),
        background_range=(0.76, 1.0),
    ),
}


def get_style(style: str | Style) -> Style:
    """Return the entry of `STYLES` that `style` names, or `style` itself if it is a `Style`."""
    if isinstance(style, Style):
        return style
    if style not in STYLES:
        raise InputError(f"{style}: no such style; choose from {', '.join(STYLES)}")
    return STYLES[style]
