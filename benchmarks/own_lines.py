"""Score the pretrained reader on lines with other crops and colours, and on unknown characters.

    python -m benchmarks.own_lines

The images share no code with the reader's training data. Half of the fonts are not in it either.
"""

import io
import string
from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from course_utils.errors import InputError
from course_utils.fonts import HELD_OUT_FONTS, find_font_path, has_character
from course_utils.models.reader.preprocessing import preprocess_line
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import read_lines

SEED, IMAGE_COUNT = 1, 300
ALPHANUMERIC = string.ascii_letters + string.digits
TRAINING_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "Go-Medium", "OpenSans-Semibold")
UNKNOWN_CHARACTERS = {
    "Greek": "ΓΔΘΛΞΠΣΦΨΩαβγδεζθλμξπσφψω",
    "Cyrillic": "БГДЖИЙЛПФЦЧШЩЫЭЮЯбгджилфцчшщыэюя",
    "accented": "àâäçèéêëîïñôöùüÀÄÇÉÑÖÜ",
    "symbols": "€£¥§¶©±÷<>[]{}~^",
    "Armenian and Georgian, never trained on": "ԱԲԳԴԵԶԹԺԽԾՃՄՆՋՖաբգդեթժխծճმნორსტუფქღ",
}


def render_mask(rng: Generator, text: str, fonts: Iterable[str]) -> Image.Image:
    """Return `text`, white on black with no margin, in one of the `fonts` that can draw it."""
    font = rng.choice([font for font in fonts if all(has_character(font, c) for c in text)])
    face = ImageFont.truetype(find_font_path(font), int(rng.integers(18, 73)))
    mask = Image.new("L", (80 * len(text) + 40, 120))
    ImageDraw.Draw(mask).text((20, 10), text, 255, face)
    return mask.crop(mask.getbbox())


def add_margin(rng: Generator, mask: Image.Image, low: int = 4, high: int = 20) -> Image.Image:
    """Invert `mask` to black on white, with `low` to `high` pixels of margin on each side."""
    return ImageOps.invert(ImageOps.expand(mask, tuple(rng.integers(low, high + 1, 4).tolist())))


def add_frame(rng: Generator, mask: Image.Image) -> Image.Image:
    framed = ImageOps.expand(
        add_margin(rng, mask), int(rng.integers(1, 16)), int(rng.integers(130))
    )
    return ImageOps.expand(framed, int(rng.choice([0, 5, 40])), 255)


def apply_equal_brightness(rng: Generator, mask: Image.Image) -> Image.Image:
    """Colour the text and its background differently, with luma that differs by less than 3."""
    while True:
        colours = rng.integers(256, size=(2, 3))
        difference = colours[0] - colours[1]
        if abs(difference @ (0.299, 0.587, 0.114)) < 3 and np.linalg.norm(difference) > 100:
            black, white = map(tuple, colours.tolist())
            return ImageOps.colorize(add_margin(rng, mask), black, white)


def add_black_lines(rng: Generator, mask: Image.Image) -> Image.Image:
    """Draw the text in a pastel colour, and three black lines over it."""
    colour = tuple(rng.permutation([150, 200, 235]).tolist())
    image = ImageOps.colorize(add_margin(rng, mask), colour, "white")
    for left_y, right_y in rng.integers(image.height, size=(3, 2)).tolist():
        ImageDraw.Draw(image).line((0, left_y, image.width, right_y), "black")
    return image


def simulate_photograph(rng: Generator, mask: Image.Image) -> Image.Image:
    """Add a wide margin, a tint, uneven light, noise and JPEG compression."""
    image = ImageOps.colorize(add_margin(rng, mask, 20, 120), (40, 40, 70), (235, 225, 200))
    light = np.linspace(1, 0.7, image.height)[:, None, None]
    pixels = np.asarray(image) * light + rng.normal(0, 5, (image.height, image.width, 1))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer := io.BytesIO(), "JPEG")
    return Image.open(buffer)


VARIANTS: dict[str, Callable[[Generator, Image.Image], Image.Image]] = {
    "usual margin": add_margin,
    "no margin": lambda rng, mask: ImageOps.invert(mask),
    "wide margin": lambda rng, mask: add_margin(rng, mask, 0, 200),
    "frame": add_frame,
    "light on dark": lambda rng, mask: ImageOps.invert(add_margin(rng, mask, 0, 20)),
    "equal brightness": apply_equal_brightness,
    "pale under black lines": add_black_lines,
    "photograph": simulate_photograph,
}


def sample_text(rng: Generator) -> str:
    return "".join(rng.choice(list(ALPHANUMERIC), rng.integers(4, 9)))


def score_examples(examples: Iterable[tuple[Image.Image, str]]) -> tuple[float, float]:
    """Return the fraction read exactly, and the fraction read wrongly with confidence above 0.9."""
    model, card = load_reader()
    lines, texts, refused_count = [], [], 0
    for image, text in examples:
        try:
            lines.append(preprocess_line(image, model))
            texts.append(text)
        except InputError:
            refused_count += 1
    pairs = list(zip(read_lines(model, card.alphabet, lines), texts, strict=True))
    errors = [reading for reading, text in pairs if reading.text != text]
    confident_count = sum(reading.confidence > 0.9 and reading.text != "" for reading in errors)
    count = len(pairs) + refused_count
    return (len(pairs) - len(errors)) / count, confident_count / count


def score_variant(name: str, fonts: tuple[str, ...], count: int, seed: int) -> tuple[float, float]:
    """Score `count` texts in `VARIANTS[name]`. A `seed` gives all variants the same texts."""
    text_rng, rng = np.random.default_rng(seed).spawn(2)
    texts = [sample_text(text_rng) for _ in range(count)]
    return score_examples(
        (VARIANTS[name](rng, render_mask(text_rng, text, fonts)), text) for text in texts
    )


def score_unknown(characters: str, count: int, seed: int) -> float:
    """Return the fraction of confident errors on texts that hold one of `characters`."""
    rng, examples = np.random.default_rng(seed), []
    for _ in range(count):
        text = sample_text(rng)
        index = rng.integers(len(text))
        text = text[:index] + rng.choice(list(characters)) + text[index + 1 :]
        mask = render_mask(rng, text, TRAINING_FONTS + HELD_OUT_FONTS)
        examples.append((add_margin(rng, mask), text))
    return score_examples(examples)[1]


def main(count: int = IMAGE_COUNT, seed: int = SEED) -> None:
    print(f"{count} images each: exact (wrong above 0.9), in training fonts and in unseen fonts")
    for name in VARIANTS:
        scores = [
            score_variant(name, fonts, count, seed) for fonts in (TRAINING_FONTS, HELD_OUT_FONTS)
        ]
        print(f"{name:24}", *(f"{exact:8.1%} ({wrong:.1%})" for exact, wrong in scores))
    print("One unknown character: wrong above 0.9")
    for name, characters in UNKNOWN_CHARACTERS.items():
        print(f"{name:42}{score_unknown(characters, count, seed):.1%}")


if __name__ == "__main__":
    main()
