"""How well `course digit` reads images that are not in MNIST's format, and rejects other marks.

Usage: python -m benchmarks.own_digits [--split validation] [--count N] [--photo-count N]

Settings were chosen on the validation split. The test split has other digits, fonts, writers and
seeds. No image drawn here is used for training.
"""

import argparse
import io
import string
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.morphology import skeletonize
from sklearn.datasets import load_digits

from course_utils.datasets import Digits, get_download_directory, load_mnist
from course_utils.errors import InputError
from course_utils.fonts import HELD_OUT_FONTS, glyph
from course_utils.handwriting.segmentation import crop_ink, resize_array
from course_utils.images import Source
from course_utils.sample_data.mock_photos import render_mock_photo
from course_utils.tasks.digits import read_digit

type Generator = np.random.Generator

SPLITS = ("validation", "test")
REJECTED = -1
# Many people write a digit in the shape of one of these letters.
LOOKALIKES = "OoIlSsZzgqb"
INK_COLOURS = [(15, 15, 20), (20, 40, 150), (170, 30, 30), (110, 110, 115)]
RULE_COLOURS = [(150, 175, 220), (170, 170, 170), (120, 190, 150), (100, 130, 190)]


def redraw_digit(digit: np.ndarray, size: int, rng: Generator) -> np.ndarray:
    """Enlarge `digit` to cropped ink about `size` pixels tall, with its own or a thin stroke."""
    ink = resize_array(digit / digit.max(), (size * 7 // 5,) * 2)
    if rng.random() < 0.5:
        return crop_ink((4 * ink - 1.1).clip(0, 1))
    distance = ndimage.distance_transform_edt(~skeletonize(ink > 0.35))
    return crop_ink((rng.uniform(0.01, 0.04) * size + 1 - distance).clip(0, 1))


def render_page(ink: np.ndarray, lines: np.ndarray, line_colour: tuple, rng: Generator) -> Source:
    """Colour the `ink` and `lines` masks, and return a scan or a rotated, shaded photo, as JPEG."""
    pixels = np.array([248, 246, 238]) * (1 - lines[..., None]) + lines[..., None] * line_colour
    pixels += ink[..., None] * (rng.choice(INK_COLOURS) - pixels)
    if rng.random() < 0.6:
        shading = np.linspace(rng.uniform(0.65, 1), rng.uniform(0.65, 1), len(pixels))[
            :, None, None
        ]
        pixels = pixels * shading + rng.normal(0, 3, (*ink.shape, 1))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "jpeg", quality=85)
    return Image.open(file)


def render_framed(kind: str, digit: np.ndarray | None, rng: Generator) -> Source:
    """Draw `digit` (28, 28), or nothing, with the lines that `kind` names."""
    size = int(rng.integers(50, 100))
    mark = np.zeros((size, size)) if digit is None else redraw_digit(digit, size, rng)
    size = max(mark.shape)
    height, width = (size * rng.uniform(2.3, 3, 2)).astype(int)
    top, left = (np.array([height, width]) - mark.shape) // 2
    ink = np.zeros((height, width))
    ink[top : top + len(mark), left : left + mark.shape[1]] = mark

    # The lines are drawn at twice the resolution, for antialiasing.
    canvas = Image.new("L", (2 * width, 2 * height))
    draw = ImageDraw.Draw(canvas)
    thickness = int(rng.integers(2, 7))
    low, high = (0.75, 1) if "circle" in kind else (0.62, 0.95)
    radii = 2 * size * rng.uniform(low, high, 2)
    centre = np.array([width, height]) + size * rng.uniform(-0.1, 0.1, 2)
    angle = rng.uniform(-6, 6)
    colour = tuple(rng.choice(INK_COLOURS))
    if kind == "touching a box":
        centre[1] = height + len(mark) - radii[1] - rng.uniform(0, 0.1) * size
    if "box" in kind:
        corner_radius = rng.choice([0, 0.3 * size])
        draw.rounded_rectangle(
            [*(centre - radii), *(centre + radii)], corner_radius, None, 255, thickness
        )
    elif kind == "circle":  # drawn by hand: irregular, and open or overlapping at its ends
        angles = rng.uniform(0, 7) + np.linspace(0, rng.uniform(5.8, 6.8), 80)
        scale = 1 + 0.03 * np.sin(3 * angles) + np.linspace(0, rng.uniform(0, 0.08), 80)
        points = centre + radii * (scale * [np.cos(angles), np.sin(angles)]).T
        draw.line(points.ravel().tolist(), 255, thickness, "curve")
    elif kind == "screenshot border":
        angle = 0
        margin = int(rng.integers(0, 16))
        corners = [margin, margin, canvas.width - 1 - margin, canvas.height - 1 - margin]
        draw.rectangle(corners, None, 255, thickness * int(rng.choice([1, 1, 4])))
    elif kind == "underline":
        y = height + len(mark) + rng.uniform(-0.05, 0.4) * size
        draw.line([width - 2 * size, y, width + 2 * size, y], 255, thickness)
    else:
        colour = tuple(rng.choice(RULE_COLOURS))
        spacing = 2 * size * rng.uniform(0.3, 0.75)
        shift = np.tan(np.radians(angle)) * canvas.width
        angle = 0
        for position in np.arange(-rng.uniform(2, 3) * spacing, 8 * size, spacing):
            draw.line([0, position, canvas.width, position + shift], 255, thickness // 2 + 1)
            if kind == "squared paper":
                draw.line([position, 0, position - shift, canvas.height], 255, thickness // 2 + 1)
    lines = np.asarray(canvas.rotate(angle).reduce(2)) / 255
    return render_page(ink, lines, colour, rng)


def render_without_margin(digit: np.ndarray, rng: Generator) -> Source:
    ink = redraw_digit(digit, int(rng.integers(30, 200)), rng)
    return ink if rng.random() < 0.25 else render_page(ink, 0 * ink, (0, 0, 0), rng)


def render_full_pad(digit: np.ndarray, rng: Generator) -> Source:
    """Draw `digit` from edge to edge of chapter 04's 28×28 drawing pad, with the pad's brush."""
    skeleton = crop_ink(skeletonize(resize_array(digit, (112, 112)) > 0.35 * digit.max()))
    extent = np.maximum(np.array(skeleton.shape) - 1, 1)
    scale = (27 / extent).clip(max=rng.uniform(1, 1.4) * 27 / extent.max())
    points = (np.argwhere(skeleton) - extent / 2) * scale + 13.5
    distances = np.linalg.norm(np.indices((28, 28)).T[..., None, :] - points, axis=-1).min(-1).T
    return np.pad((1.7 - distances).clip(0, 1), rng.choice([0, 4]))


FRAMES = (
    "box",
    "touching a box",
    "circle",
    "ruled paper",
    "squared paper",
    "screenshot border",
    "underline",
)
RENDERERS: dict[str, Callable[[np.ndarray, Generator], Source]] = {
    **{kind: partial(render_framed, kind) for kind in FRAMES},
    "no margin": render_without_margin,
    "full drawing pad": render_full_pad,
}


def generate_digit_images(kind: str, split: str, count: int) -> tuple[list[Source], np.ndarray]:
    """Return `count` images by `RENDERERS[kind]` and their labels. Each kind has its own digits."""
    index = list(RENDERERS).index(kind)
    rng = np.random.default_rng([SPLITS.index(split), index])
    digits: Digits = getattr(load_mnist(), split)
    indices = rng.permutation(len(digits.labels))[:count]
    return [RENDERERS[kind](digits.images[i], rng) for i in indices], digits.labels[indices]


def generate_letters(split: str, letters: Iterable[str]) -> Iterator[Source]:
    """Yield `letters` in the two fonts of `split`, which no shipped model was trained on."""
    for letter, font in product(letters, HELD_OUT_FONTS[SPLITS.index(split) :: 2]):
        yield 255 - glyph(letter, font, 50, canvas=120)


def generate_pairs(split: str, count: int) -> Iterator[Source]:
    """Yield photos of two handwritten digits, from touching to half their height apart."""
    rng = np.random.default_rng(SPLITS.index(split))
    for pair in rng.choice(getattr(load_mnist(), split).images, (count, 2)):
        first, second = (redraw_digit(digit, 60, rng) for digit in pair)
        ink = np.zeros((130, 220))
        ink[30 : 30 + len(first), 20 : 20 + first.shape[1]] = first
        top, left = rng.integers(24, 37), 20 + first.shape[1] + rng.integers(0, 30)
        ink[top : top + len(second), left : left + second.shape[1]] = second
        yield render_page(ink, 0 * ink, (0, 0, 0), rng)


def generate_empty_pages(split: str, count: int) -> Iterator[Source]:
    rng = np.random.default_rng(SPLITS.index(split))
    for kind in rng.choice([kind for kind in FRAMES if kind != "circle"], count):
        yield render_framed(kind, None, rng)


def load_handwritten_letters(split: str, letters: str) -> Iterator[Source]:
    """Yield Omniglot's Latin `letters` by the ten writers of `split`; none if it is absent."""
    path = get_download_directory() / "omniglot" / "images_background_small1.zip"
    if not path.is_file():
        return
    with zipfile.ZipFile(path) as archive:
        names = sorted(x for x in archive.namelist() if "/Latin/" in x and x.endswith(".png"))
        for name in names[SPLITS.index(split) :: 2]:
            if string.ascii_lowercase[int(name.split("/")[-2][-2:]) - 1] in letters:
                yield Image.open(io.BytesIO(archive.read(name)))


def read_digits(images: Iterable[Source]) -> tuple[np.ndarray, np.ndarray]:
    """Return the prediction and probability for each image; `REJECTED` and 0 for a message."""

    def read_or_reject(image: Source) -> tuple[int, float]:
        try:
            return read_digit(image)
        except InputError:
            return REJECTED, 0

    predictions, probabilities = np.reshape([*map(read_or_reject, images)], (-1, 2)).T
    return predictions, probabilities


def measure_accuracy(images: Iterable[Source], labels: np.ndarray) -> float:
    """Return the fraction of `images` read as `labels`. A rejection counts as an error."""
    return float(np.mean(read_digits(images)[0] == labels))


def measure_photo_accuracy(split: str, count: int) -> float:
    images, labels = (array[:count] for array in getattr(load_mnist(), split))
    return measure_accuracy(map(render_mock_photo, images, range(count)), labels)


def measure_8x8_accuracy(count: int | None = None) -> float:
    digits = load_digits()
    return measure_accuracy(digits.images[:count], digits.target[:count])


def generate_non_digits(split: str, count: int) -> dict[str, Iterator[Source]]:
    """Return images that hold no single digit, by kind. `count` sizes the random kinds."""
    letters = "".join(x for x in string.ascii_letters if x not in LOOKALIKES)
    return {
        "printed letters": generate_letters(split, letters),
        "printed symbols": generate_letters(split, "#$%&*+=?@<>~"),
        "handwritten letters (Omniglot)": load_handwritten_letters(split, letters),
        "two digits": generate_pairs(split, count),
        "empty pages and boxes": generate_empty_pages(split, count),
    }


def print_rejections(name: str, images: Iterable[Source]) -> None:
    predictions, probabilities = read_digits(images)
    if len(predictions):
        rejected = np.mean(predictions == REJECTED)
        confident = np.mean(probabilities > 0.9)
        print(f"{name}: {rejected:.1%} of {len(predictions)} rejected, {confident:.1%} above 0.9")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--count", type=int, default=200, help="images of each kind")
    parser.add_argument("--photo-count", type=int, default=10_000)
    arguments = parser.parse_args()
    split, count = arguments.split, arguments.count
    for kind in RENDERERS:
        print(f"{kind}: {measure_accuracy(*generate_digit_images(kind, split, count)):.1%}")
    for name, images in generate_non_digits(split, count).items():
        print_rejections(name, images)
    print_rejections(f"printed {LOOKALIKES}", generate_letters(split, LOOKALIKES))
    print_rejections("handwritten olszgqb", load_handwritten_letters(split, LOOKALIKES))
    print(f"scikit-learn's 8×8 digits: {measure_8x8_accuracy():.2%}")
    print(f"MNIST as photos and scans: {measure_photo_accuracy(split, arguments.photo_count):.2%}")


if __name__ == "__main__":
    main()
