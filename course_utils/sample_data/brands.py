"""Invented brands, and small images of pages that show their logos.

Every domain ends in `.example`, which is reserved, so none of them can belong to anyone.
"""

import io
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from course_utils.fonts import FONTS, render_character

LOGO_SIZE = 40  # the width and height of a logo, in pixels
_CANVAS_SIZE = 2 * LOGO_SIZE  # logos are drawn at this size and downsampled, for antialiasing
_SYLLABLES = ["".join(letters) for letters in product("bdfghjklmnprstvwz", "aeiou")]


class Brand(NamedTuple):
    """A logo is the name's initial on a polygon, the `plate`, with a small polygon on its edge."""

    name: str
    font: str
    colour: tuple[int, ...]
    plate: tuple[int, float, bool]  # number of sides, angle in degrees, filled or not
    badge: tuple[int, float]  # number of sides, direction from the centre in degrees

    @property
    def domain(self) -> str:
        return f"{self.name}.example"


class Page(NamedTuple):
    domain: str
    image: np.ndarray  # uint8 (height, width, 3)
    corner: tuple[int, int]  # the top and left of the logo

    @property
    def logo(self) -> np.ndarray:
        """The part of the image that holds the logo, as uint8 grey (LOGO_SIZE, LOGO_SIZE)."""
        top, left = self.corner
        crop = self.image[top : top + LOGO_SIZE, left : left + LOGO_SIZE]
        return np.asarray(Image.fromarray(crop).convert("L"))


def _sample_colour(rng: np.random.Generator, dark: bool) -> tuple[int, ...]:
    return tuple((rng.integers(0, 140, 3) if dark else rng.integers(205, 256, 3)).tolist())


def _sample_brand(rng: np.random.Generator, name: str) -> Brand:
    font = str(rng.choice(FONTS))
    colour = _sample_colour(rng, dark=True)
    plate = (int(rng.choice([4, 5, 6, 32])), 45.0 * rng.integers(8), rng.random() < 0.5)
    badge = (int(rng.choice([3, 4, 32])), rng.uniform(0, 360))
    return Brand(name, font, colour, plate, badge)


def sample_brands(rng: np.random.Generator, count: int) -> list[Brand]:
    """Sample `count` brands, all with different names."""
    shape = (len(_SYLLABLES),) * 3
    spellings = np.unravel_index(rng.choice(np.prod(shape), count, replace=False), shape)
    return [_sample_brand(rng, "".join(np.take(_SYLLABLES, row))) for row in zip(*spellings)]


def _render_mask(brand: Brand) -> Image.Image:
    """Render the logo of `brand` in white on black."""
    mask = Image.new("L", (_CANVAS_SIZE, _CANVAS_SIZE))
    centre = _CANVAS_SIZE // 2
    draw = ImageDraw.Draw(mask)
    sides, angle, filled = brand.plate
    draw.regular_polygon((centre, centre, 30), sides, angle, fill=255)
    if not filled:
        draw.regular_polygon((centre, centre, 25), sides, angle, fill=0)
    letter = render_character(brand.name[0].upper(), brand.font, 24)[0]
    corner = (centre - letter.width // 2, centre - letter.height // 2)
    mask.paste(0 if filled else 255, corner, letter)
    sides, angle = brand.badge
    x, y = centre + 26 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    for radius, fill in [(12, 0), (8, 255)]:
        draw.regular_polygon((x, y, radius), sides, fill=fill)
    return mask


def _render_rgb(brand: Brand, rng: np.random.Generator, altered: bool) -> tuple[Image.Image, tuple]:
    """Return the logo of `brand` in colour, and its background colour."""
    mask = _render_mask(brand._replace(font=str(rng.choice(FONTS))) if altered else brand)
    colour = brand.colour
    background = _sample_colour(rng, dark=False)
    if altered:
        linear = np.eye(2) * rng.uniform(0.95, 1.2) + rng.uniform(-0.12, 0.12, (2, 2))
        shift = _CANVAS_SIZE / 2 * (1 - linear.sum(axis=1)) + rng.uniform(-5, 5, 2)
        matrix = np.column_stack([linear, shift]).ravel().tolist()
        mask = mask.transform(mask.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        colour = _sample_colour(rng, dark=True)
        if rng.random() < 0.3:
            colour, background = background, colour
    logo = Image.new("RGB", (LOGO_SIZE, LOGO_SIZE), background)
    logo.paste(colour, mask=mask.reduce(2))
    return logo, background


def _compress_image(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "jpeg", quality=int(rng.integers(40, 95)))
    return Image.open(file)


def render_logo(brand: Brand, rng: np.random.Generator, altered: bool = False) -> np.ndarray:
    """Render a JPEG copy of the logo of `brand`, as uint8 grey (LOGO_SIZE, LOGO_SIZE).

    An `altered` one is also shifted, stretched, sheared, recoloured and set in another typeface.
    """
    return np.asarray(_compress_image(_render_rgb(brand, rng, altered)[0], rng).convert("L"))


def render_page(brand: Brand, domain: str, rng: np.random.Generator, altered: bool = False) -> Page:
    """Render a sign-in page on `domain`, with the logo of `brand` somewhere along the top."""
    logo, background = _render_rgb(brand, rng, altered)
    image = Image.new("RGB", (160, 120), "white")
    left = int(rng.integers(4, 117))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 160, LOGO_SIZE + 7), background)
    image.paste(_compress_image(logo, rng), (left, 4))
    for top in range(58, 110, 10):
        draw.rectangle((8, top, int(rng.integers(40, 76)), top + 3), "#d0d0d0")
    for top in (58, 76):
        draw.rectangle((88, top, 150, top + 12), outline="#909090")
    draw.rectangle((88, 96, 120, 108), brand.colour)
    return Page(domain, np.asarray(image), (4, left))
