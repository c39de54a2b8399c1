"""Locating one line of text in an image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFont, ImageOps

from course_utils.captcha import STYLES, generate
from course_utils.errors import InputError
from course_utils.fonts import find_font_path
from course_utils.text_lines import MAX_ASPECT_RATIO, extract_text_line


def render_text(text, font="DejaVuSans", size=30, margin=10, spacing=4):
    """Return `text` in black on white, with `margin` pixels around its ink."""
    mask = Image.new("L", (size * len(text) + 40, size * 2 * (text.count("\n") + 1)))
    face = ImageFont.truetype(find_font_path(font), size)
    ImageDraw.Draw(mask).text((20, 5), text, 255, face, spacing=spacing)
    return ImageOps.invert(ImageOps.expand(mask.crop(mask.getbbox()), margin))


def assert_same_line(image, tolerance=2):
    """Assert that the mean difference from the reference line is below `tolerance` grey levels."""
    actual = extract_text_line(image)
    expected = extract_text_line(render_text("K7g4H"))
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).mean() < tolerance


def test_the_result_is_dark_on_white_at_the_requested_height():
    line = extract_text_line(ImageOps.invert(render_text("K7g4H")), height=48)
    assert line.dtype == np.uint8 and line.shape[0] == 48 and line.shape[1] % 4 == 0
    assert line.min() == 0 and (line[:, 0] == 255).all() and (line[:, -1] == 255).all()


@given(st.tuples(*[st.integers(2, 150)] * 4))
def test_the_margin_has_no_effect(margin):
    assert_same_line(render_text("K7g4H", margin=margin))


@given(st.integers(1, 20), st.integers(0, 150), st.sampled_from([0, 3, 30]))
def test_a_frame_has_no_effect(thickness, grey, outer_margin):
    framed = ImageOps.expand(render_text("K7g4H"), thickness, grey)
    assert_same_line(ImageOps.expand(framed, outer_margin, 255))


@pytest.mark.parametrize(
    ("foreground", "background"),
    [((255, 0, 0), (0, 130, 0)), ((0, 0, 255), (97, 0, 0)), ("white", "black")],
)
def test_colours_have_no_effect(foreground, background):
    assert_same_line(ImageOps.colorize(render_text("K7g4H"), foreground, background))


def test_pale_text_gets_full_contrast():
    actual = extract_text_line(ImageOps.colorize(render_text("K7g4H"), "#ddd", "white"))
    expected = extract_text_line(render_text("K7g4H"))
    assert abs(actual.shape[1] - expected.shape[1]) <= 4  # 34 grey levels can move an edge by a row
    assert actual.min() == 0 and actual.mean() == pytest.approx(expected.mean(), abs=4)


def test_thin_black_lines_do_not_dim_pale_text():
    image = ImageOps.colorize(render_text("HHHHH", "DejaVuSans-Bold"), (170, 200, 235), "white")
    expected = (extract_text_line(image) < 64).mean()
    ImageDraw.Draw(image).line((0, 14, image.width, 20), "black")
    assert (extract_text_line(image) < 64).mean() > 0.7 * expected


@pytest.mark.parametrize("text", ["K7T4H\n92AR5", "first line\nand\na third", "1234567890\nend"])
def test_several_lines_are_counted(text):
    with pytest.raises(InputError, match=f"has {len(text.splitlines())} lines of text"):
        extract_text_line(render_text(text))


@pytest.mark.parametrize("text", ["K7T4H", "hello world", "2580"])
def test_vertical_and_sideways_text_is_rejected(text):
    line = render_text(text)
    column = render_text("\n".join(text.replace(" ", "")))
    for image in (line.rotate(90, expand=True), line.rotate(270, expand=True), column):
        with pytest.raises(InputError, match="vertical or sideways"):
            extract_text_line(image)


@pytest.mark.parametrize("text", [*"1lIij7f8B!?", "1=2", "Éé", "a:b", "mini", "x_y", "%"])
def test_a_narrow_or_disconnected_line_is_accepted(text):
    assert extract_text_line(render_text(text)).min() == 0


@pytest.mark.parametrize("style", STYLES)
def test_generated_captchas_are_accepted(style):
    assert all(extract_text_line(image).shape[1] > 48 for image in generate(64, style).images)


@pytest.mark.parametrize("name", ["early_print", "caroline", "uw3_lines"])
def test_scanned_lines_are_accepted(name, reference):
    paths = sorted((reference / name).rglob("*.png"))[::10]
    assert paths and all(extract_text_line(path).min() == 0 for path in paths)


def test_the_aspect_limit_is_exact():
    assert extract_text_line(np.zeros((10, 10 * MAX_ASPECT_RATIO), np.uint8)).shape == (32, 32)
    with pytest.raises(InputError, match=f"more than {MAX_ASPECT_RATIO} times as wide"):
        extract_text_line(np.zeros((10, 10 * MAX_ASPECT_RATIO + 1), np.uint8))


@given(arrays(np.uint8, st.tuples(st.integers(1, 24), st.integers(1, 24), st.sampled_from([1, 3]))))
def test_any_image_gives_a_line_or_an_input_error(pixels):
    try:
        line = extract_text_line(pixels)
    except InputError as error:
        assert "text" in str(error)
    else:
        assert line.shape[0] == 32 and line.shape[1] >= 4
