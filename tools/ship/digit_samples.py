"""Training images for the digit reader: digits in many styles, and marks that are not one digit.

Every `sample_` function returns ink as float (height, width) in [0, 1]. Only MNIST's training split
is used, and none of `HELD_OUT_FONTS`.
"""

import string
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import interpolate, ndimage
from skimage.morphology import skeletonize

from course_utils.datasets import Digits, load_mnist
from course_utils.errors import InputError
from course_utils.fonts import FONTS, glyph, has_character
from course_utils.handwriting import normalise_ink, to_mnist
from course_utils.handwriting.segmentation import crop_ink, resize_array
from course_utils.tasks.digits import NOT_A_DIGIT

type Generator = np.random.Generator

SIZE = 56  # the approximate height at which marks are drawn
TRAINING_FONTS = (*FONTS, "DejaVuSans-Oblique", "DejaVuSerif-Italic", "cmr10", "cmss10", "cmtt10")
# These letters have a digit's shape. They get either label, so that the confidence is moderate.
HOMOGLYPHS = {"O": 0, "o": 0, "I": 1, "l": 1}
LETTERS = "".join(letter for letter in string.ascii_letters if letter not in HOMOGLYPHS)
SYMBOLS = "#$%&*+=?@<>~-×÷£€¥αλπΣΩΔЖЯБ■□▲△★☆♥←→↑↓✓"

# Pen paths on a 10×10 grid. Each point is two numerals, x then y downwards. A spline joins the
# points of a segment, a space starts another segment, and "|" starts another form of the character.
DIGIT_PATHS = [
    "40,12,05,28,49,67,74,61,40|50,21,15,39,68,74,50,31",
    "40,49|23,50 50,59|14,50 50,49|22,40 40,49 19,79",
    "12,30,61,63,19 19,79|12,40,62,46,19 19,28,48,79|12,40,62,47,19,07,27,59,79",
    "11,40,61,53,34 34,65,67,49,18|10,60 60,34 34,65,67,49,18",
    "50,06 06,76 50,59|20,15 15,75 60,59|10,05 05,65 60,69|30,06 06,76 53,59",
    "70,20 20,14 14,43,65,67,39,08|60,10 10,14 14,44,66,48,19",
    "60,31,15,28,49,67,55,35,16|50,23,17,39,67,55,26",
    "00,70 70,39|00,70 70,29 25,75|02,00 00,70 70,49|10,70 70,45,39",
    "40,11,23,55,67,49,17,25,53,61,40|40,21,23,44,63,61,40 44,15,18,49,78,75,44",
    "61,40,11,13,44,62 61,65,58,39,18|61,40,11,13,44,62 60,59|62,40,12,34,62 62,55,39",
]
NON_DIGIT_PATHS = {
    "A": "09,40 40,89 26,66|09,22,40,62,79 15,75",
    "B": "10,19 10,51,53,14 14,65,68,19|10,19 00,50,62,34 34,76,68,09",
    "C": "71,40,12,05,28,49,78|82,50,12,16,49,87",
    "D": "10,19 10,51,74,68,19|20,29 00,61,85,68,09",
    "E": "10,19 10,70 14,64 19,79|71,40,11,23,54 54,15,18,49,78",
    "F": "10,19 10,70 14,54",
    "G": "71,40,12,16,49,78,75 45,85|71,40,03,18,49,76 46,86 76,79",
    "H": "10,19 70,79 15,75|10,19 60,69 04,74",
    "J": "60,66,49,28,17|20,80 50,57,39,17",
    "K": "10,19 70,15 15,79|10,19 60,16 34,79",
    "L": "10,19 19,79",
    "M": "09,10 10,46 46,80 80,99|09,20 20,49 49,70 70,99",
    "N": "19,10 10,79 79,70",
    "P": "10,19 10,51,62,54,15",
    "Q": "40,12,16,48,76,72,40 46,89",
    "R": "10,19 10,51,62,54,15 25,79",
    "T": "00,80 40,49",
    "U": "10,16,39,59,76,70",
    "V": "00,49 49,80",
    "W": "00,29 29,43 43,69 69,90|01,18,38,44 44,58,88,91",
    "X": "00,79 70,09|01,99 81,19",
    "Y": "00,44 80,44 44,49",
    "a": "62,31,04,18,47,62 61,67,89|72,41,13,17,48,75 71,79|11,40,62,69 64,25,07,29,67",
    "d": "65,34,16,28,48,66 60,69|65,34,16,39,66 60,67,89",
    "e": "15,55,73,41,13,16,49,78|06,44,62,40,13,28,59,87",
    "f": "60,41,33,39 14,64|71,50,32,39 05,65",
    "h": "10,19 16,44,66,69|10,19 17,35,55,69",
    "i": "44,49 40,41",
    "j": "53,57,49,28 50,51",
    "k": "10,19 53,16 16,69|10,19 16,44,55,26 26,69",
    "m": "02,08 04,22,44,48 44,62,94,98",
    "n": "11,19 14,41,73,79|01,12,19 15,41,62,68,89",
    "p": "10,19 11,40,62,44,14",
    "r": "21,29 24,41,72|11,22,29 25,42,81",
    "t": "30,37,49,68 13,63|40,49 13,73",
    "u": "11,16,39,67,71 71,79|01,07,38,65,61 61,67,99",
    "y": "10,45 70,29|10,13,34,63,60 60,67,49,18",
    "marks": "05,95 50,59|03,93 06,96|05,95|05,39 39,90|80,15 15,89|00,90 90,99 99,09 09,00",
}
# Letters that many people write as a digit. They are sampled rarely, and only from fonts.
RARE_LETTERS = "SsZzgqb"
# Flips and rotations that turn a handwritten digit into a non-digit: a 3 becomes an E, an m or a w.
NON_DIGIT_TRANSFORMS: list[tuple[int, Callable[[np.ndarray], np.ndarray]]] = [
    (3, np.fliplr),
    (3, np.rot90),
    (3, np.transpose),
    (7, np.fliplr),
    (7, np.flipud),
    (9, np.fliplr),
    (8, np.rot90),
    (5, np.rot90),
]

load_training_digits = cache(lambda: load_mnist().train)


def redraw_strokes(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Redraw the skeleton of `ink` with a random stroke width."""
    distance = ndimage.distance_transform_edt(~skeletonize(np.pad(ink, 5) > 0.35))
    return (rng.uniform(0.01, 0.07) * SIZE + 1 - distance).clip(0, 1)


def stretch_width(ink: np.ndarray, rng: Generator) -> np.ndarray:
    return resize_array(ink, (len(ink), round(ink.shape[1] * rng.uniform(0.7, 1.45))))


def deform_elastically(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Apply a smooth random displacement field, a slant and a change of width to `ink`."""
    ink = np.pad(stretch_width(ink, rng), 12)
    field = [resize_array(x, ink.shape) for x in rng.normal(0, rng.uniform(0, 3.5), (2, 4, 4))]
    rows, columns = np.indices(ink.shape) + field
    columns += rng.normal(0.07, 0.16) * (rows - len(ink) / 2)
    return ndimage.map_coordinates(ink, [rows, columns], order=1)


def draw_segments(segments: list[np.ndarray], rng: Generator) -> np.ndarray:
    """Draw a spline through the (x, y) grid points of each of `segments`."""
    canvas = Image.new("L", (2 * SIZE, 2 * SIZE))
    width = int(rng.integers(2, 9))
    degree = 1 if rng.random() < 0.15 else 3  # a mouse draws straight segments
    for points in segments:
        knots = np.linspace(0, 1, len(points))
        spline = interpolate.make_interp_spline(knots, points, min(len(points) - 1, degree))
        path = (spline(np.linspace(0, 1, 6 * len(points))) + 4.5) * SIZE / 9
        ImageDraw.Draw(canvas).line(path.ravel().tolist(), 255, width, "curve")
    return crop_ink(np.asarray(canvas) / 255)


def sample_pen_path(forms: str, rng: Generator) -> np.ndarray:
    """Draw one of `forms`, with jittered points. Segments that share a point stay joined."""
    grid = np.indices((10, 10)).transpose(1, 2, 0) + rng.normal(
        0, rng.uniform(0.1, 0.5), (10, 10, 2)
    )
    segments = [segment.split(",") for segment in rng.choice(forms.split("|")).split()]
    points = [np.array([grid[int(p[0]), int(p[1])] for p in segment]) for segment in segments]
    return deform_elastically(draw_segments(points, rng), rng)


def sample_glyph(character: str, rng: Generator) -> np.ndarray:
    """Draw `character` in a random font: as printed, deformed, or redrawn as if by hand."""
    is_ascii = character.isalnum() and character.isascii()  # the TeX fonts remap other characters
    fonts = [x for x in (TRAINING_FONTS if is_ascii else FONTS) if has_character(x, character)]
    ink = glyph(character, str(rng.choice(fonts)), SIZE) / 255
    if rng.random() < 0.3:
        return ink
    ink = deform_elastically(ink, rng)
    return redraw_strokes(ink, rng) if rng.random() < 0.5 else ink


def sample_mnist(index: int, rng: Generator) -> np.ndarray:
    digit = load_training_digits().images[index]
    ink = resize_array(digit / digit.max(), (SIZE * 7 // 5,) * 2)
    if rng.random() < 0.3:
        ink = stretch_width(ink, rng)
    if rng.random() < 0.4:
        return redraw_strokes(ink, rng)
    return (rng.uniform(1.5, 5) * (ink - rng.uniform(0.3, 0.5)) + 0.5).clip(0, 1) * (ink > 0.1)


def sample_digit(rng: Generator) -> tuple[np.ndarray, int]:
    index = int(rng.integers(len(load_training_digits().labels)))
    label = int(load_training_digits().labels[index])
    if rng.random() < 0.78:
        return sample_mnist(index, rng), label
    if rng.random() < 0.5:
        return sample_glyph(str(label), rng), label
    return sample_pen_path(DIGIT_PATHS[label], rng), label


def sample_letter(rng: Generator) -> np.ndarray:
    if rng.random() < 0.6:
        return sample_pen_path(rng.choice("|".join(NON_DIGIT_PATHS.values()).split("|")), rng)
    characters = [*LETTERS, *SYMBOLS]
    weights = np.array([0.4 if x in SYMBOLS + RARE_LETTERS else 1 for x in characters])
    return sample_glyph(str(rng.choice(characters, p=weights / weights.sum())), rng)


def sample_sequence(rng: Generator) -> np.ndarray:
    """Draw two to four characters in a row or a column, from touching to far apart."""
    is_column = rng.random() < 0.1
    max_gap = rng.choice([0.1, 0.6, 3], p=[0.4, 0.48, 0.12])
    ink = np.zeros((3 * SIZE, 20 * SIZE), np.float32)
    left = SIZE
    for _ in range(rng.choice([2, 3, 4], p=[0.85, 0.1, 0.05])):
        mark = crop_ink(sample_digit(rng)[0] if rng.random() < 0.85 else sample_letter(rng))
        mark = mark.T if is_column else mark
        top = SIZE // 2 + rng.integers(-6, 7)
        region = ink[top : top + len(mark), left : left + mark.shape[1]]
        np.maximum(region, mark, out=region)
        left += mark.shape[1] + round(rng.uniform(0.1 if is_column else -0.07, max_gap) * SIZE)
    return ink.T if is_column else ink


def sample_empty_box(rng: Generator) -> np.ndarray:
    """Draw a slightly rotated rectangle: outlined or solid, with square or rounded corners."""
    canvas = Image.new("L", (2 * SIZE, 2 * SIZE))
    radii = SIZE * rng.uniform(0.35, 0.6, 2)
    corner_radius = SIZE * rng.choice([0, rng.uniform(0, 0.2)])
    fill = 255 if rng.random() < 0.1 else None
    corners = [*(SIZE - radii), *(SIZE + radii)]
    ImageDraw.Draw(canvas).rounded_rectangle(
        corners, corner_radius, fill, 255, int(rng.integers(1, 5))
    )
    return np.asarray(canvas.rotate(rng.uniform(-8, 8))) / 255


def sample_non_digit(rng: Generator) -> np.ndarray:
    kind = rng.choice(
        ["letter", "sequence", "scribble", "box", "rotated"], p=[0.63, 0.2, 0.05, 0.04, 0.08]
    )
    if kind == "box":
        return sample_empty_box(rng)
    if kind == "letter":
        return sample_letter(rng)
    if kind == "sequence":
        return sample_sequence(rng)
    if kind == "scribble":
        point_counts = rng.integers(4, 9, rng.integers(2, 4))
        return draw_segments([rng.uniform(0, 9, (count, 2)) for count in point_counts], rng)
    label, transform = NON_DIGIT_TRANSFORMS[rng.integers(len(NON_DIGIT_TRANSFORMS))]
    index = int(rng.choice(np.flatnonzero(load_training_digits().labels == label)))
    return transform(sample_mnist(index, rng))


def reduce_resolution(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Shrink cropped `ink` to 8 to 14 pixels, with a thicker stroke and often a wider shape."""
    ink = crop_ink(ndimage.grey_dilation(np.pad(ink, 6), size=int(rng.integers(1, 9))))
    height = int(rng.choice([8, 8, 8, 10, 14]))
    width = np.clip(height * ink.shape[1] / len(ink), height / 4, height)
    width = round(width + rng.uniform(0, 1) * max(0.75 * height - width, 0))
    pixels = Image.fromarray(ink.astype(np.float32)).resize((width, height), Image.Resampling.BOX)
    return np.pad(np.asarray(pixels), [(0, 0), ((height - width) // 2, (height - width + 1) // 2)])


def add_line_residue(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Add to cropped `ink` what `remove_frames` can miss: stubs of rules, a speck or a frame."""
    size = max(ink.shape)
    canvas = Image.new("L", (ink.shape[1] + 2 * size, len(ink) + 2 * size))
    draw = ImageDraw.Draw(canvas)
    width = int(rng.integers(1, 4))
    margins = size * rng.uniform([0.3, 0.1, 0.3, -0.1], [0.7, 0.7, 0.7, 0.25])
    left, top = size - margins[:2]
    right, bottom = np.subtract(canvas.size, size) + margins[2:]
    ink = np.pad(ink, size)
    kind = rng.choice(
        ["stubs", "speck", "underline", "open box", "box"], p=[0.3, 0.15, 0.2, 0.25, 0.1]
    )
    if kind == "stubs":
        rows = (np.arange(len(ink)) + rng.integers(size)) % (size * rng.uniform(0.3, 0.8)) < width
        return np.where(rows[:, None], ndimage.grey_dilation(ink, (1, 2 * width + 3)), ink)
    if kind == "speck":
        draw.circle(
            (rng.choice([left + 0.2 * size, right - 0.2 * size]), rng.uniform(top, bottom)),
            width,
            255,
        )
        return np.maximum(ink, np.asarray(canvas) / 255)
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    paths = {"underline": corners[:2], "open box": corners[3:] + corners[:3]}
    draw.line(paths.get(kind, corners + corners[:1]), 255, width)
    return np.maximum(ink, np.asarray(canvas.rotate(rng.uniform(-6, 6))) / 255)


def sample_example(rng: Generator) -> tuple[np.ndarray, int]:
    """Return one preprocessed image as uint8 (28, 28), and its label."""
    kind = rng.choice(["digit", "non-digit", "homoglyph"], p=[0.56, 0.425, 0.015])
    if kind == "homoglyph":
        letter = str(rng.choice(list(HOMOGLYPHS)))
        ink = glyph(letter, str(rng.choice(TRAINING_FONTS)), SIZE) / 255
        label = HOMOGLYPHS[letter] if rng.random() < 0.65 else NOT_A_DIGIT
    else:
        ink, label = sample_digit(rng) if kind == "digit" else (sample_non_digit(rng), NOT_A_DIGIT)
    ink = crop_ink(ink)
    if rng.random() < (0.1 if kind == "digit" else 0.02):
        return to_mnist(reduce_resolution(ink, rng)), label
    if rng.random() < 0.09:
        ink = crop_ink(add_line_residue(ink, rng))
    return normalise_ink(np.pad(ink, 1))["centred"], label


def generate_examples(seed: int, count: int) -> Digits:
    """Return `count` preprocessed images as uint8 (count, 28, 28), and labels from 0 to 10."""
    rng = np.random.default_rng(seed)
    examples: list[tuple[np.ndarray, int]] = []
    while len(examples) < count:
        with suppress(InputError):  # a few marks vanish at a low resolution
            examples.append(sample_example(rng))
    images, labels = zip(*examples)
    return Digits(np.array(images), np.array(labels, np.int32))
