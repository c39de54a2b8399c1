"""The CAPTCHA generator and its fonts."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from course_utils.captcha import ALPHABET, STYLES, Style, draw, effects, generate
from course_utils.captcha.layout import compute_rotation
from course_utils.errors import InputError
from course_utils.fonts import FONTS, HELD_OUT_FONTS, find_font_path, glyph, has_character

CLEAN_HARD = replace(STYLES["hard"], lines=0, specks=0, noise=0)


def sum_darkness(images):
    return (255 - images.astype(float)).sum(axis=(-2, -1))


@pytest.mark.parametrize("name", STYLES)
def test_a_style_is_seeded_and_follows_its_settings(name):
    style, (images, texts) = STYLES[name], generate(40, name, seed=3)
    assert images.dtype == np.uint8
    assert images.shape == (40, 50, 200, 3)[: 4 if style.colour else 3]
    assert set("".join(texts)) <= set(style.alphabet) <= set(ALPHABET)
    assert (min(map(len, texts)), max(map(len, texts))) == style.lengths
    prefix = generate(5, name, seed=3)
    assert prefix.texts == texts[:5] and (prefix.images == images[:5]).all()
    assert not set(generate(40, name, seed=(3, 1)).texts) & set(texts)
    assert not set(style.fonts) & set(HELD_OUT_FONTS)


def test_the_hard_style_applies_each_distortion_and_touches_characters():
    hard = STYLES["hard"]
    assert len(set(hard.alphabet)) >= 30 and len(set(hard.fonts)) >= 10
    assert hard.lengths == (4, 8) and hard.rotation == 15
    reference = draw(["A4x7"], Style())
    for setting in ("rotation", "warp", "lines", "specks", "noise"):
        assert (
            draw(["A4x7"], replace(Style(), **{setting: getattr(hard, setting)})) != reference
        ).any()
    images, texts = generate(96, replace(CLEAN_HARD, alphabet=ALPHABET[1:]))  # zeros hold dots
    gap_count = sum(ndimage.label(image < 200, np.ones((3, 3)))[1] - 1 for image in images)
    assert gap_count < 0.05 * sum(len(text) - 1 for text in texts)


def test_an_image_shows_its_text_in_order():
    style = Style(fonts=("Go-Bold",), size=(24, 24), gap=None)
    for image, text in zip(*generate(8, replace(style, lengths=(4, 4))), strict=True):
        for cell, character in zip(np.split(255 - image, 4, axis=1), text, strict=True):
            (box,) = ndimage.find_objects((cell > 0).astype(int))
            np.testing.assert_array_equal(cell[box], glyph(character, "Go-Bold", 24))


@pytest.mark.parametrize("gap", [1, 4, 9])
def test_the_gap_is_measured_from_ink_to_ink(gap):
    (image,) = draw(["HH"], Style(fonts=("DejaVuSans-Bold",), gap=(gap, gap)))
    ink_columns = np.flatnonzero((image < 128).any(axis=0))
    assert np.diff(ink_columns).max() - 1 == gap


@given(
    st.text(ALPHABET + "Éç_", min_size=1, max_size=14),
    st.integers(0, 1000),
    st.sampled_from([0, 1]),
)
def test_distortion_clips_no_ink(text, seed, start):
    style = replace(CLEAN_HARD, start=(start, start), vertical_jitter=20, warp=3)
    warped = draw([text], style, seed)
    reference = draw([text], replace(style, warp=2.001), seed)  # the same margin and layout
    assert sum_darkness(warped) == pytest.approx(sum_darkness(reference), rel=0.005)
    assert sum_darkness(warped) > 255 * len(text)


def test_shift_rows_matches_linear_interpolation():
    masks = np.zeros((3, 20, 40), np.float32)
    masks[:, :, 10:30] = np.random.default_rng(0).random((3, 20, 20))
    rows = masks.reshape(-1, 40).copy()
    effects.shift_rows(masks, 4.0, 10, np.random.default_rng(1))
    shifted_rows = masks.reshape(-1, 40)
    x = np.arange(40)
    shifts = (shifted_rows - rows) @ x / rows.sum(axis=1)
    assert 2 < np.abs(shifts).max() <= 4
    for row, actual, shift in zip(rows, shifted_rows, shifts, strict=True):
        np.testing.assert_allclose(actual, np.interp(x - shift, x, row), atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(-80, 80))
def test_compute_rotation_matches_pillow(width, height, angle):
    image = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(height, width), dtype="u1")
    )
    angle += 0.37  # avoids sample points exactly on the border
    size, matrix = compute_rotation(width, height, angle)
    actual = image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    expected = image.rotate(angle, Image.Resampling.BILINEAR, expand=True)
    np.testing.assert_allclose(np.array(actual, int), np.array(expected, int), atol=1)


def test_coloured_text_keeps_its_contrast_in_greyscale():
    style = replace(CLEAN_HARD, colour=True)
    grey = generate(64, style).images @ [0.299, 0.587, 0.114]
    reference = generate(64, CLEAN_HARD).images
    contrast = [g[p == 255].mean() - g[p < 30].mean() for g, p in zip(grey, reference, strict=True)]
    assert np.abs(contrast).min() > 40 and min(contrast) < 0 < max(contrast)


@pytest.mark.parametrize("font", FONTS + HELD_OUT_FONTS)
def test_every_font_has_the_alphabet_at_one_scale(font):
    assert all(has_character(font, character) for character in ALPHABET)
    assert abs(len(glyph("H", font, 40)) - 40) <= 1
    square = glyph("g", font, 16, canvas=28)
    assert square.shape == (28, 28) and square.sum() == glyph("g", font, 16).sum()


def test_a_missing_character_falls_back_to_another_font():
    assert not has_character("Go-Bold", "Ա")
    style = Style(fonts=("Go-Bold", "DejaVuSans"), size=(24, 24))
    expected = glyph("Ա", "DejaVuSans", 24).sum()
    assert (sum_darkness(draw(["Ա"] * 8, style)) == expected).all()


def test_a_font_may_be_a_file(tmp_path):
    (tmp_path / "custom.ttf").write_bytes(find_font_path("Go-Bold").read_bytes())
    assert (glyph("Q", str(tmp_path / "custom.ttf")) == glyph("Q", "Go-Bold")).all()


def test_zero_images_and_an_empty_text():
    assert generate(0).images.shape == (0, 50, 200)
    assert (draw([""], CLEAN_HARD) == 255).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate(1, Style(alphabet=ALPHABET + "漢")), "fonts has '漢'"),
        (lambda: glyph("漢"), "has no '漢'"),
        (lambda: glyph("W", canvas=10), "does not fit"),
        (lambda: glyph("A", "Nameless"), "no such font"),
        (lambda: glyph("A", __file__), "not a font file"),
        (lambda: draw(["A b"]), "no ink"),
        (lambda: draw(["m" * 60]), "do not fit"),
        (lambda: draw("Abc"), "list of texts"),
        (lambda: generate(1, "easy"), "choose from fixed"),
        (lambda: generate(-1), "negative"),
        (lambda: generate(1, seed=-1), "negative"),
        (lambda: Style(lengths=(5, 4)), "smaller value first"),
        (lambda: Style(warp=-1), "`warp` must be at least 0"),
        (lambda: Style(alphabet=""), "at least one"),
        (lambda: glyph("AB"), "has no 'AB'"),
        (lambda: Style(stretch=(0, 1)), "`stretch` must be at least 0.01"),
        (lambda: Style(start=(0, 2)), "`start` must be at most 1"),
        (lambda: Style(height=4), "at least 8"),
    ],
)
def test_invalid_arguments_raise_input_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
