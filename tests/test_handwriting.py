"""Digits are read from scans, photos and screenshots, and other marks are rejected."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from typer.testing import CliRunner

from benchmarks import own_digits
from course_utils import cli
from course_utils.datasets import load_mnist
from course_utils.errors import InputError
from course_utils.handwriting import get_preprocessing_stages, to_mnist
from course_utils.tasks.digits import STANDARD_MODEL_PATH, load_digit_model, read_digit

INPUTS = Path(__file__).parent / "inputs"
SAMPLE_ROWS = csv.reader((INPUTS / "digits" / "expected.csv").read_text().splitlines()[1:])
# Path under `INPUTS` -> the digit, or "error: " and a part of the message.
EXPECTED = {f"digits/{name}": expected for name, expected in SAMPLE_ROWS} | {
    "misread/digits/box_7.jpg": "7",
    "misread/digits/circled_5.jpg": "5",
    "misread/digits/screenshot_border_1.jpg": "1",
    "misread/digits/squared_pencil_2.jpg": "2",
    "misread/digits/blank_ruled.jpg": "error: not one digit",
    "misread/digits/letter_H.jpg": "error: not one digit",
    "misread/digits/two_10.jpg": "error: not one digit",
    "misread/digits/two_41.jpg": "error: not one digit",
    "misread/digits/divider.png": "error: not one digit",
    "misread/lines/strip.png": "error: not one digit",
    "formats/miniswhite8.tif": "7",
    "formats/miniswhite16.tif": "7",
    "formats/large_xmp.png": "7",
    "formats/two_pages_K7T4H_92AR5.tif": "error: has 2 pages",
}


def run_digit_command(*arguments):
    """Return the exit status of `course digit`, its digits by path, and its error lines."""
    result = CliRunner().invoke(cli.app, ["digit", *map(str, arguments)], catch_exceptions=False)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    return result.exit_code, {path: digit for path, digit, _ in rows}, result.stderr.splitlines()


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items())
def test_read_digit_gives_the_expected_result(name, expected):
    if expected.isdigit():
        assert read_digit(INPUTS / name)[0] == int(expected)
    else:
        with pytest.raises(InputError, match=f"{name}: .*{expected.removeprefix('error: ')}"):
            read_digit(INPUTS / name)


@pytest.mark.parametrize(
    "options", [[], ["--model", STANDARD_MODEL_PATH]], ids=["default", "model"]
)
def test_the_command_reports_every_file_of_a_batch(options):
    status, digits, messages = run_digit_command(*(INPUTS / name for name in EXPECTED), *options)
    assert status == 1
    assert digits == {str(INPUTS / name): x for name, x in EXPECTED.items() if x.isdigit()}
    errors = {name: x.removeprefix("error: ") for name, x in EXPECTED.items() if not x.isdigit()}
    assert len(messages) == len(errors)
    for name, cause in errors.items():
        assert any(name in message and cause in message for message in messages), name


def test_the_command_applies_the_orientation_of_malformed_exif_data(tmp_path):
    sample = INPUTS / "formats" / "exif_xres_ascii.jpg"
    with Image.open(sample) as image:  # the pixels are upright, and the tag rotates them clockwise
        image.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=image.info["exif"])
    assert read_digit(tmp_path / "a.jpg")[0] == 7
    _, digits, messages = run_digit_command(sample, tmp_path / "a.jpg")
    assert digits[str(tmp_path / "a.jpg")] == "7"
    assert len(digits) + len(messages) == 2
    assert all("not one digit" in message for message in messages)


def test_the_command_uses_the_given_model():
    path = INPUTS / "digits" / "cmyk.jpg"
    result = CliRunner().invoke(cli.app, ["digit", str(path), "--model", str(STANDARD_MODEL_PATH)])
    digit, probability = read_digit(path, load_digit_model())
    assert (result.exit_code, result.stdout) == (0, f"{path}\t{digit}\t{probability:.3f}\n")


# Pen paths as (x, y), in units of the digit's height.
STROKES = {
    7: [(0, 0), (0.65, 0), (0.2, 1)],
    4: [(0.1, 0), (0, 0.55), (0.7, 0.55), (0.55, 0.55), (0.6, 0), (0.5, 1)],
    2: [(0, 0.2), (0.2, 0), (0.5, 0), (0.65, 0.25), (0, 1), (0.75, 1)],
}


def draw_digit(
    digit, size=100, width=8, page=(240, 200), origin=(80, 50), ink="black", background="white"
):
    image = Image.new("RGB", page, background)
    points = [(origin[0] + x * size, origin[1] + y * size) for x, y in STROKES[digit]]
    ImageDraw.Draw(image).line(points, ink, width, joint="curve")
    return image


def draw_rotated_page(digit):
    page = draw_digit(digit, 60, 4, origin=(100, 70))
    return page.rotate(12, expand=True, fillcolor="saddlebrown")


def draw_page_on_desk(digit):
    desk = Image.new("RGB", (420, 380), "saddlebrown")
    desk.paste(draw_rotated_page(digit), (70, 60))
    return desk


def draw_under_shadow(digit):
    y, x = np.ogrid[:200, :240]
    shadow = ndimage.gaussian_filter(1.0 * (np.hypot(y - 110, x - 130) < 65), 10)
    return np.asarray(draw_digit(digit, width=4)) * (1 - 0.4 * shadow[..., None])


def draw_on_rules(digit, is_squared=False):
    pixels = np.array(draw_digit(digit, width=5))
    for view in (pixels, pixels.swapaxes(0, 1))[: 1 + is_squared]:
        view[10::30] = np.minimum(view[10::30], (150, 180, 230))
    return pixels


def draw_in_frame(digit, shape, corners):
    image = draw_digit(digit)
    getattr(ImageDraw.Draw(image), shape)(corners, outline="black", width=3)
    return image


def draw_without_margin(digit, width):
    pixels = np.asarray(draw_digit(digit, width=width).convert("L"))
    return pixels[ndimage.find_objects((pixels < 128).astype(int))[0]]


def draw_on_full_pad(digit):
    pixels = Image.fromarray(255 - draw_without_margin(digit, 9))
    return np.asarray(pixels.resize((28, 28), Image.Resampling.BOX)) / 255


CONDITIONS = {
    "1-pixel stroke": lambda d: draw_digit(d, width=1),
    "24-pixel stroke": lambda d: draw_digit(d, width=24),
    "yellow on white": lambda d: draw_digit(d, ink="yellow"),
    "equal luminance": lambda d: draw_digit(d, ink=(255, 40, 40), background=(0, 175, 0)),
    "low contrast": lambda d: draw_digit(d, width=3, ink="#b8b8b8", background="#e0e0e0"),
    "light on dark": lambda d: draw_digit(d, ink="white", background="darkgreen"),
    "underexposed": lambda d: draw_digit(d, ink="#080808", background="#202020"),
    "small on a large page": lambda d: draw_digit(d, 90, 5, (3000, 2000), (2700, 150)),
    "12 pixels tall": lambda d: draw_digit(d, 12, 2, (16, 16), (3, 2)),
    "touching a corner": lambda d: draw_digit(d, origin=(2, 2)),
    "no margin": lambda d: draw_without_margin(d, 6),
    "no margin, bold": lambda d: draw_without_margin(d, 20),
    "no margin, light on dark": lambda d: 255 - draw_without_margin(d, 14),
    "full drawing pad": draw_on_full_pad,
    "rotated page": draw_rotated_page,
    "page on a desk": draw_page_on_desk,
    "shadow": draw_under_shadow,
    "ruled paper": draw_on_rules,
    "squared paper": lambda d: draw_on_rules(d, is_squared=True),
    "box": lambda d: draw_in_frame(d, "rectangle", (45, 25, 190, 175)),
    "circle": lambda d: draw_in_frame(d, "ellipse", (25, 12, 205, 192)),
    "border": lambda d: draw_in_frame(d, "rectangle", (0, 0, 239, 199)),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_digit_is_read_in_each_condition(condition):
    assert [read_digit(CONDITIONS[condition](digit))[0] for digit in STROKES] == [*STROKES]


def test_the_command_reads_a_digit_that_fills_the_image(tmp_path):
    Image.fromarray(draw_without_margin(4, 6)).save(tmp_path / "4.png")
    Image.fromarray(np.uint8(255 * draw_on_full_pad(7))).save(tmp_path / "7.png")
    expected = {str(tmp_path / f"{digit}.png"): digit for digit in "47"}
    assert run_digit_command(tmp_path) == (0, expected, [])


def test_preprocessing_leaves_mnist_digits_nearly_unchanged():
    digits = load_mnist().validation.images[:100]
    correlations = [np.corrcoef(digit.ravel(), to_mnist(digit).ravel())[0, 1] for digit in digits]
    assert np.median(correlations) > 0.9


def generate_blank_images():
    rng = np.random.default_rng(0)
    y, x = np.ogrid[:300, :400]
    speckled = np.full((300, 400), 240, np.uint8)
    speckled[40:42, 50:52] = speckled[200:203, 300:302] = 0
    yield from (np.zeros((28, 28)), np.ones((1, 1)), np.zeros((50, 50, 4), np.uint8), speckled)
    yield 200 + rng.normal(0, 8, (300, 400))
    yield rng.normal(10, 3, (60, 60))
    yield 120 + x / 4 + y / 10 + rng.normal(0, 3, (300, 400))
    yield np.where(x + y > 380, 110, 220) + rng.normal(0, 2, (300, 400))
    yield rng.integers(256, size=(100, 100))


@pytest.mark.parametrize("image", list(generate_blank_images()))
def test_a_blank_image_is_rejected(image):
    with pytest.raises(InputError, match="no ink"):
        to_mnist(image)


@pytest.mark.parametrize("cell_width", [110, 300])
def test_two_digits_are_rejected(cell_width):
    cells = [draw_digit(digit, page=(cell_width, 140), origin=(20, 20)) for digit in (4, 2)]
    with pytest.raises(InputError, match="not one digit"):
        read_digit(np.hstack(cells))


def test_a_rule_clipped_by_the_border_is_not_read_as_a_one():
    page = Image.new("L", (200, 200), "white")
    for position in range(-2, 200, 40):
        ImageDraw.Draw(page).line([(position + 3, 0), (position - 17, 199)], "grey", 2)
        ImageDraw.Draw(page).line([(0, position + 10), (199, position + 30)], "grey", 2)
    with pytest.raises(InputError, match="no ink"):
        to_mnist(page)


def test_a_solid_shape_is_all_ink():
    y, x = np.ogrid[:120, :120]
    disc = np.hypot(y - 60, x - 60) < 50
    np.testing.assert_array_equal(get_preprocessing_stages(~disc)["ink"] > 0.5, disc)


@pytest.mark.slow
def test_accuracy_on_photos_and_8x8_digits():
    assert own_digits.measure_photo_accuracy("validation", 300) >= 0.98
    assert own_digits.measure_8x8_accuracy(300) >= 0.9


@pytest.mark.slow
def test_accuracy_on_framed_digits():
    accuracies = [
        own_digits.measure_accuracy(*own_digits.generate_digit_images(kind, "validation", 20))
        for kind in own_digits.RENDERERS
    ]
    assert np.mean(accuracies) >= 0.95


@pytest.mark.slow
def test_non_digits_are_rarely_read_with_high_probability():
    kinds = own_digits.generate_non_digits("validation", 40)
    del kinds["handwritten letters (Omniglot)"]  # an optional download
    probabilities = np.concatenate([own_digits.read_digits(x)[1] for x in kinds.values()])
    assert np.mean(probabilities > 0.9) <= 0.02
