"""Generated training images for the pretrained reader: CAPTCHAs, typeset text and non-text.

Nothing here imports JAX, so worker processes start quickly.
"""

import io
import string
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from course_utils import captcha
from course_utils.captcha import STYLES, Style
from course_utils.datasets import load_photo
from course_utils.errors import InputError
from course_utils.fonts import FONTS, find_font_path, has_character
from course_utils.text_lines import extract_text_line

ALPHANUMERIC = string.digits + string.ascii_uppercase + string.ascii_lowercase
PUNCTUATION = ".,:;!?'\"-+=/()@#$%&*_"
ALPHABET = ALPHANUMERIC + PUNCTUATION + " "
MAX_LENGTH, MAX_WIDTH = 14, 192

UNICODE_FONTS = (
    *FONTS,
    *("DejaVuSans-Oblique", "DejaVuSansMono-Oblique", "DejaVuSansMono-BoldOblique"),
    *("DejaVuSerif-Italic", "DejaVuSerif-BoldItalic"),
)
TEX_FONTS = ("cmr10", "cmb10", "cmss10", "cmtt10", "cmti10")  # no `"` or `_` at their code points
PILLOW_FONT = "Aileron"
LETTER_FREQUENCIES = "eeeeeetttttaaaaooooiiiinnnnssssrrrhhhlllddccuummffppggwwyybbvkxjqz"
# Characters outside the alphabet. Those that look like one inside it, such as omicron, are omitted.
COMMON_UNKNOWN = (
    "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθλμξπρςστφχψωБГДЖЗИЙЛПФЦЧШЩЪЫЬЭЮЯбвгджзийлмнптфцчшщъыьэюя"
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßðþÀÁÂÄÅÆÇÈÉÊÍÑÓÖØÚÜčšžłğşČŠŽŁ<>[]{}^~<>[]{}\\^~€£¥¢§¶©®°±×÷«»¿¡"
)
RARE_UNKNOWN_RANGES = (
    (0x100, 0x2AF),
    (0x3D0, 0x3FF),
    (0x460, 0x4FF),
    (0x5D0, 0x5EB),
    (0x621, 0x64B),
    (0xE81, 0xEAF),
    (0x1401, 0x1676),
    (0x1D00, 0x1D7F),
    (0x1E00, 0x1EFF),
    (0x2190, 0x22FF),
    (0x25A0, 0x266F),
)

type Example = tuple[Image.Image, str]


def sample_item[Item](rng: Generator, *items: Item) -> Item:
    """Return one of `items`, uniformly; `rng.choice` is ten times slower."""
    return items[int(rng.random() * len(items))]


def sample_string(rng: Generator, characters: str, length: int) -> str:
    return "".join(characters[index] for index in rng.integers(len(characters), size=length))


def sample_text(rng: Generator) -> str:
    """Sample a code, a number, or words with the letter frequencies of English."""
    length = sample_item(rng, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 7, 7, 8, 9, 10)
    word = sample_string(rng, LETTER_FREQUENCIES, length)
    number = sample_string(rng, string.digits, length)
    code = sample_string(rng, ALPHANUMERIC + "IIllO", length)  # the easiest to confuse
    upper_code = sample_string(rng, ALPHANUMERIC[:36], length)
    text = sample_item(
        rng, word, word.title(), word.upper(), number, number, upper_code, *[code] * 5
    )
    if rng.random() < 0.15:
        index = rng.integers(length)
        text = text[: index + 1] + text[index:]  # CTC needs practice at repeated characters
    for _ in range(sample_item(rng, 0, 0, 0, 1, 1, 2)):
        index = rng.integers(len(text) + 1)
        mark = sample_item(rng, *PUNCTUATION, *"...,--:/      ", ", ", ". ", ": ")
        text = text[:index] + mark + text[index:]
    return " ".join(text.split())


def insert_unknown(rng: Generator, text: str, font: str) -> tuple[str, str]:
    """Return `text` with characters outside the alphabet, and a label that is random at each.

    No prediction beats a uniform one there, so the reader learns to report a low confidence.
    """
    characters, label = list(text), list(text)
    for index in rng.integers(len(text), size=sample_item(rng, 1, 1, 1, 1, 1, 2, 3)):
        rare = chr(rng.integers(*sample_item(rng, *RARE_UNKNOWN_RANGES)))
        is_rare = rng.random() < 0.35 and has_character(font, rare)
        characters[index] = rare if is_rare else sample_string(rng, COMMON_UNKNOWN, 1)
        label[index] = sample_string(rng, ALPHANUMERIC, 1)
    return "".join(characters), "".join(label)


@cache
def load_face(font: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if font == PILLOW_FONT:
        return ImageFont.load_default(size)
    return ImageFont.truetype(find_font_path(font), size, layout_engine=ImageFont.Layout.BASIC)


@cache
def render_glyph(character: str, font: str, size: int) -> tuple[Image.Image, int, int, float]:
    """Return a character's mask, its offsets in x and y, and its advance width."""
    face = load_face(font, size)
    left, top, right, bottom = map(int, face.getbbox(character))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), character, 255, face)
    return mask, left, top, face.getlength(character)


def typeset_text(rng: Generator, text: str, font: str) -> Image.Image:
    """Return `text` as a mask cropped to its ink, with a random size, spacing, weight and slant."""
    size = sample_item(rng, 13, 16, 20, 24, 28, 32, 36, 42, 52)
    spacing = 0 if " " in text else size * sample_item(rng, 0, 0, 0, 0, -0.05, 0.1, rng.random())
    glyphs = [render_glyph(character, font, size) for character in text]
    jitter = sample_item(rng, 0, 0, 0, 0, 0.08) * size
    mask = Image.new("L", (int(sum(g[3] + spacing for g in glyphs)) + 2 * size, 2 * size))
    x = float(size)
    for glyph, left, top, advance in glyphs:
        mask.paste(
            255, (round(x + left), size // 3 + top + round(jitter * rng.uniform(-1, 1))), glyph
        )
        x += advance + spacing + rng.uniform(-0.015, 0.015) * size
    if size > 30 and rng.random() < 0.35:
        level = rng.uniform(20, 90 if "Bold" not in font else 170)
        blurred = np.asarray(mask.filter(ImageFilter.BoxBlur(1)), np.float32)
        mask = Image.fromarray(((blurred - level + 20) * 2.5).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.35:
        stretch, slant, slope = rng.uniform((0.82, -0.05, -0.04), (1.25, 0.15, 0.04))
        matrix = (stretch, slant, -slant * size, slope, 1, -slope * mask.width / 2)
        canvas = int(mask.width / stretch), mask.height
        mask = mask.transform(canvas, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    return mask.crop(mask.getbbox())


def sample_colour(rng: Generator, low: int = 0, high: int = 256) -> tuple[int, ...]:
    return tuple(rng.integers(low, high, 3).tolist())


def colourise_mask(rng: Generator, mask: Image.Image) -> Image.Image:
    """Paint `mask` on a background, with random margins, colours and crossing lines."""
    background: tuple[int, ...]
    foreground: tuple[int, ...]
    background, foreground = sample_item(rng, ((255,) * 3, (0,) * 3), ((0,) * 3, (255,) * 3))
    kind = sample_item(rng, "plain", "plain", "colour", "pale")
    if kind == "colour":
        background, foreground = sample_colour(rng), sample_colour(rng)
        while np.abs(np.subtract(background, foreground)).max() < 50:
            foreground = sample_colour(rng)
    elif kind == "pale":
        background = sample_item(rng, (255,) * 3, sample_colour(rng, 235))
    margin = sample_item(rng, 0, 0.15, 0.5, 0.5, 1, 1.3) * mask.height
    mask = ImageOps.expand(mask, tuple(rng.integers(int(margin) + 1, size=4).tolist()))
    image = Image.new("RGB", mask.size, background)
    if kind == "pale":  # the colour may change from one character to the next
        count = sample_item(rng, 1, 8)
        colours = rng.integers(130, 245, (1, count, 3), np.uint8)
        colours[0, range(count), rng.integers(3, size=count)] = rng.integers(90, 185, count)
        image.paste(Image.fromarray(colours).resize(mask.size, Image.Resampling.NEAREST), mask=mask)
    else:
        image.paste(foreground, mask=mask)
    canvas, (width, height) = ImageDraw.Draw(image), image.size
    if height > 24 and rng.random() < (0.8 if kind == "pale" else 0.15):
        for _ in range(rng.integers(1, 7)):
            ends = rng.uniform((-0.2, 0, 0.6, 0), (0.4, 1, 1.2, 1)) * (width, height, width, height)
            colour = sample_item(rng, (0, 0, 0), (0, 0, 0), sample_colour(rng))
            canvas.line(ends.tolist(), colour, sample_item(rng, 1, 1, 1, 1 + height // 50))
    elif margin > 6 and rng.random() < 0.1:  # an underline, a strikethrough or a rule
        y = height * rng.uniform(0.4, 1)
        canvas.line((0, y, width, y), sample_item(rng, foreground, sample_colour(rng)))
    return image


def add_frame(rng: Generator, image: Image.Image) -> Image.Image:
    """Surround `image` with a frame that may be rounded, incomplete, rotated or inside a margin."""
    image = image.convert("RGB")
    background = tuple(np.asarray(image)[0, 0].tolist())
    colour = sample_item(rng, (0, 0, 0), (255, 255, 255), sample_colour(rng), sample_colour(rng))
    thickness = sample_item(rng, 1, 1, 2, 3, 5, 10)
    if rng.random() < 0.25:
        image = ImageOps.expand(image, thickness + 3, background)
        box = 0, 0, image.width - 1, image.height - 1
        radius = int(rng.integers(3, 16))
        ImageDraw.Draw(image).rounded_rectangle(box, radius, None, colour, thickness)
    else:
        is_drawn = rng.random(4) < sample_item(rng, 1, 1, 0.6)
        image = ImageOps.expand(image, tuple((thickness * is_drawn).tolist()), colour)
    if rng.random() < 0.5:
        image = ImageOps.expand(image, int(rng.integers(2, 14)), background)
        if rng.random() < 0.25:
            image = image.rotate(
                rng.uniform(-2, 2), Image.Resampling.BILINEAR, fillcolor=background
            )
    return image


def degrade_image(rng: Generator, image: Image.Image) -> Image.Image:
    """Apply one of: blur, shading with noise, JPEG compression, or rescaling."""
    match rng.integers(4):
        case 0:
            return image.filter(ImageFilter.BoxBlur(rng.uniform(0.2, 0.8)))
        case 1:
            left, right = rng.uniform(0.65, 1, 2).tolist()
            shading = np.linspace(left, right, image.width, dtype=np.float32)
            noise = rng.standard_normal(image.size[::-1], np.float32) * rng.uniform(0, 12)
            pixels = np.asarray(image.convert("RGB")) * shading[:, None] + noise[..., None]
            return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        case 2:
            image.save(buffer := io.BytesIO(), "JPEG", quality=int(rng.integers(30, 90)))
            return Image.open(buffer)
    scale = rng.uniform(0.7, 1.4)
    return image.resize((int(image.width * scale) + 1, int(image.height * scale) + 1))


def generate_typeset_examples(rng: Generator, count: int) -> Iterator[Example]:
    """Yield typeset lines. Some have unknown characters, and a few are upside down."""
    for _ in range(count):
        text = label = sample_text(rng)
        font = sample_item(rng, *UNICODE_FONTS, *FONTS[:2] * 2)
        if rng.random() < 0.15:
            text, label = insert_unknown(rng, text, font)
        elif rng.random() < 0.3 and not {'"', "_"} & set(text):
            font = sample_item(rng, *TEX_FONTS, "cmss10", "cmr10", *[PILLOW_FONT] * 3)
        image = colourise_mask(rng, typeset_text(rng, text, font))
        if len(text) > 3 and rng.random() < 0.015:
            image, label = image.rotate(180), ""
        if rng.random() < 0.2:
            image = add_frame(rng, image)
        yield degrade_image(rng, image) if rng.random() < 0.35 else image, label


def sample_style(rng: Generator) -> Style:
    """Sample a style between the named ones, so that the reader does not overfit to them."""
    height = int(rng.integers(40, 72))
    width = int(height * rng.uniform(2.5, 4.5))
    return Style(
        alphabet=sample_item(rng, captcha.ALPHABET, ALPHANUMERIC, ALPHANUMERIC, ALPHANUMERIC[:36]),
        fonts=UNICODE_FONTS + TEX_FONTS,
        lengths=(2, min(10, width // 24)),
        height=height,
        width=width,
        stretch=(0.85, 1.15),
        gap=(-1, int(rng.integers(1, 12))),
        vertical_jitter=int(rng.integers(height // 8)),
        rotation=15,
        warp=sample_item(rng, 0, 1, 2, 3),
        ripple=sample_item(rng, 0, 0, 0, 2),
        lines=sample_item(rng, 0, 0, 1, 1, 2),
        hooks=sample_item(rng, 0, 0, 1),
        line_width=(rng.uniform(1, 3.5), rng.uniform(1, 3.5)),
        specks=sample_item(rng, 0, 0, 30, 100),
        noise=sample_item(rng, 0, 0, 0.05, 0.12),
        background_range=(rng.uniform(0.6, 1), rng.uniform(0.6, 1)),
        colour=rng.random() < 0.2,
    )


def sample_lookalike_style(rng: Generator) -> Style:
    """Sample a style around `lookalike`, which only approximates the real images."""
    return replace(
        STYLES["lookalike"],
        height=int(rng.integers(48, 53)),
        width=192,
        vertical_offset=int(rng.integers(1, 7)),
        size=(28, 34),
        gap=(-2, int(rng.integers(3, 9))),
        start=(0.25, 0.65),
        warp=rng.uniform(1.5, 3.5),
        ripple=rng.uniform(1, 3.5),
        hooks=sample_item(rng, 0, 0, 0, 0, 1),
        line_width=(rng.uniform(2.5, 4.5), rng.uniform(1, 3)),
    )


def generate_captcha_examples(rng: Generator) -> Iterator[Example]:
    """Yield CAPTCHAs in named and sampled styles, some with unknown characters."""
    hard = STYLES["hard"]
    styles = [STYLES[name] for name in ("fixed", "random", *["lookalike"] * 3, *["colour"] * 6)]
    styles += [hard] * 54 + [replace(hard, fonts=UNICODE_FONTS[12:] + TEX_FONTS)] * 3
    styles += [replace(style, alphabet=ALPHANUMERIC) for style in (hard, STYLES["random"])]
    styles += [sample_style(rng) for _ in range(8)]
    parts = [captcha.generate(32, style, int(rng.integers(2**62))) for style in styles]
    for style in (
        sample_item(rng, hard, hard, STYLES["random"]),
        replace(sample_style(rng), fonts=FONTS),
    ):
        texts = [sample_string(rng, style.alphabet, int(rng.integers(3, 6))) for _ in range(32)]
        texts, labels = map(list, zip(*(insert_unknown(rng, text, "DejaVuSans") for text in texts)))
        try:
            parts.append(
                captcha.Captchas(captcha.draw(texts, style, int(rng.integers(2**62))), labels)
            )
        except InputError:  # a rare character has no ink in the sampled font
            continue
    for images, labels in parts:
        for pixels, label in zip(images, labels, strict=True):
            image = Image.fromarray(pixels)
            if rng.random() < 0.08:
                image = add_frame(rng, image)
            yield degrade_image(rng, image) if rng.random() < 0.08 else image, label


def generate_lookalike_examples(rng: Generator, count: int) -> Iterator[Example]:
    """Yield `count` CAPTCHAs in one style, with a hook that starts vertically, as real ones do."""
    images, texts = captcha.generate(count, sample_lookalike_style(rng), int(rng.integers(2**62)))
    for pixels, text in zip(images, texts, strict=True):
        image = Image.fromarray(pixels)
        control_points = rng.uniform((0, 0), (3, 50), (4, 2)) + [[18, 0], [18, 0], [48, 0], [48, 0]]
        t = np.linspace(0, 1, sample_item(rng, 3, 4, 5, 5, 7, 9))[:, None]
        bezier_basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        first_width = sample_item(rng, 3, 4, 5, 5)
        for index, (start, end) in enumerate(pairwise((bezier_basis @ control_points).tolist())):
            ImageDraw.Draw(image).line([*start, *end], 0, max(first_width - index, 2))
        yield degrade_image(rng, image) if rng.random() < 0.25 else image, text


def generate_empty_examples(rng: Generator) -> Iterator[Example]:
    """Yield clutter, noise, empty frames, photographs and touching lines, with empty labels."""
    for pixels in captcha.draw([""] * 12, sample_style(rng), int(rng.integers(2**62))):
        yield Image.fromarray(pixels), ""
    photo = load_photo(sample_item(rng, "brick", "grass", "coffee"))
    for _ in range(8):
        height = int(rng.integers(16, 100))
        width = int(height * rng.uniform(1, 4))
        top, left = rng.integers(np.subtract(photo.shape[:2], (height, width)))
        yield Image.fromarray(photo[top : top + height, left : left + width]), ""
        noise = rng.normal(rng.uniform(0, 255), rng.uniform(0, 11) ** 2, (height, width))
        yield Image.fromarray(noise.clip(0, 255).astype(np.uint8)), ""
        blank = colourise_mask(rng, Image.new("L", (width + height, height)))
        yield add_frame(rng, blank) if rng.random() < 0.5 else blank, ""
    for _ in range(12):  # those that `extract_text_line` does not refuse must not be read either
        texts = sample_string(rng, ALPHANUMERIC, 6), sample_string(rng, ALPHANUMERIC, 6)
        font, size = sample_item(rng, *FONTS), sample_item(rng, 20, 28)
        mask = Image.new("L", (8 * size, 3 * size))
        for y, text in zip((0, size * rng.uniform(0.75, 1.1)), texts, strict=True):
            ImageDraw.Draw(mask).text(
                (0, y), text[: rng.integers(3, 7)], 255, load_face(font, size)
            )
        yield colourise_mask(rng, mask.crop(mask.getbbox())), ""


def generate_shard(seed: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return about 4,200 preprocessed lines: pixels (count, 32, MAX_WIDTH), widths and labels."""
    rng = np.random.default_rng(seed)
    examples = [
        *generate_captcha_examples(rng),
        *(example for _ in range(20) for example in generate_lookalike_examples(rng, 32)),
        *generate_typeset_examples(rng, 1100),
        *generate_empty_examples(rng),
    ]
    pixels = np.zeros((len(examples), 32, MAX_WIDTH), np.uint8)
    widths: list[int] = []
    labels: list[str] = []
    for image, label in examples:
        try:
            line = extract_text_line(image)
        except InputError:
            continue
        width = line.shape[1]
        if width <= MAX_WIDTH and len(label) <= MAX_LENGTH:
            pixels[len(widths), :, :width] = line
            widths.append(width)
            labels.append(label)
    return pixels[: len(widths)], np.array(widths, np.int32), labels
