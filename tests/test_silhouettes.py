"""A learner's image of a shape is learned as it looks."""

from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import measure

from course_utils.errors import InputError
from course_utils.fonts import glyph
from course_utils.models.shapes import learn_shapes, sample_scene
from course_utils.models.shapes.contours import flood_fill
from course_utils.sample_data.silhouettes import fit_silhouette, read_silhouette

SHAPES = Path(__file__).parent / "inputs" / "misread" / "shapes"
HOLE_COUNTS = {"die": 5, "disc_margin": 0, "disc_tight": 0, "square_big": 0, "square_hole": 1}


def load_mask(name):
    return np.asarray(Image.open(SHAPES / f"{name}.png").convert("L")) < 128


def draw_ring(width):
    image = Image.new("L", (400, 400))
    ImageDraw.Draw(image).ellipse((110, 90, 300, 310), outline=255, width=width)
    return np.asarray(image) > 127


def paint_mask(mask, foreground=(0, 0, 0), background=(255, 255, 255)):
    return np.where(mask[..., None], foreground, background).astype(np.uint8)


def assert_same_shape(actual, expected_mask, min_iou=0.95):
    actual, expected = actual > 0, fit_silhouette(expected_mask) > 0
    assert (actual & expected).sum() / (actual | expected).sum() > min_iou
    assert measure.euler_number(actual) == measure.euler_number(expected)


@pytest.mark.parametrize(("name", "hole_count"), HOLE_COUNTS.items())
def test_each_file_is_learned_with_its_holes(name, hole_count):
    shapes, _ = learn_shapes({name: read_silhouette(SHAPES / f"{name}.png")})
    scene = sample_scene(jax.random.key(0), [(shapes[name], 64, 64)], (128, 128), reach=0)
    assert_same_shape(flood_fill(scene), load_mask(name), min_iou=0.9)
    assert measure.euler_number(flood_fill(scene)) == 1 - hole_count


@pytest.mark.parametrize("name", HOLE_COUNTS)
@pytest.mark.parametrize(
    "colours",
    [((255, 255, 255), (0, 0, 0)), ((250, 230, 0), (255,) * 3), ((200, 0, 0), (0, 102, 0))],
)
def test_the_colours_do_not_matter(name, colours):
    mask = load_mask(name)[::2, ::2]
    assert_same_shape(read_silhouette(paint_mask(mask, *colours)), mask)


@pytest.mark.parametrize(
    "rows", ["#.# ### #.#", "#.. #.. ###", "### #.. ### #.. ###", ".#. ### .#."]
)
def test_a_dark_shape_may_be_cropped_to_its_bounding_box(rows):
    mask = np.kron([[mark == "#" for mark in row] for row in rows.split()], np.ones((40, 40), bool))
    assert_same_shape(read_silhouette(paint_mask(mask)), mask)


@pytest.mark.parametrize("mask", [draw_ring(3), draw_ring(60), load_mask("die")])
@pytest.mark.parametrize("reflectance", [0.1, 0.6])
def test_uneven_light_noise_and_specks_are_ignored(mask, reflectance):
    y, x = np.indices(mask.shape) / 400
    light = 0.95 - 0.3 * x - 0.5 * (y - 0.5) ** 2
    photo = light * np.where(mask, reflectance, 1)
    photo[12:14, 380:382] *= reflectance
    photo += np.random.default_rng(0).normal(0, 0.015, mask.shape)
    assert_same_shape(read_silhouette((255 * photo.clip(0, 1)).astype(np.uint8)), mask, 0.85)


def test_a_drawing_on_a_sheet_on_a_desk_is_the_shape():
    photo = np.pad(paint_mask(draw_ring(4)), [(50, 50), (70, 70), (0, 0)], constant_values=60)
    assert_same_shape(read_silhouette(photo), draw_ring(4), 0.85)


@pytest.mark.parametrize("symbol", "♞☻")
def test_thin_lines_in_a_light_shape_that_is_no_sheet_stay_holes(symbol):
    image = glyph(symbol, "DejaVuSans", size=150, canvas=240)
    actual, expected = read_silhouette(image), fit_silhouette(image / 255)
    assert (actual & expected).sum() / (actual | expected).sum() > 0.95


def test_separate_pieces_are_kept():
    mask = np.zeros((200, 120), bool)
    mask[20:45, 45:75] = mask[70:180, 45:75] = True
    assert ndimage.label(read_silhouette(paint_mask(mask)))[1] == 2


@pytest.mark.parametrize("std", [0, 8])
def test_a_blank_image_is_refused(std):
    with pytest.raises(InputError, match="no shape found"):
        read_silhouette(np.random.default_rng(0).normal(200, std, (300, 300)).astype(np.uint8))
