import struct
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageSequence

from course_utils.errors import InputError
from course_utils.images import SUFFIXES, read_grey, read_image

FORMAT_SAMPLES = Path(__file__).parent / "inputs" / "formats"
RAMP = np.add.outer(np.arange(24) * 4, np.arange(32) * 5).astype(np.uint8)
COLOURS = np.dstack([RAMP, RAMP[::-1], 255 - RAMP])


def compute_difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a.{suffix}", "RGB") for suffix in ["png", "JPG", "webp", "bmp", "tiff", "heic"]),
        ("a.avif", "RGB"),
        ("a.gif", "RGB"),
        ("a.jpg", "CMYK"),
        ("a.tif", "CMYK"),
        ("a.png", "RGBA"),
    ],
)
def test_every_format_gives_the_image(tmp_path, name, mode):
    Image.fromarray(COLOURS).convert(mode).save(tmp_path / name, quality=95)
    assert compute_difference(read_image(tmp_path / name), COLOURS).mean() < 4


@pytest.mark.parametrize(
    "source",
    [
        RAMP,
        RAMP / 255,
        RAMP.astype(float),
        RAMP.astype(np.uint16) * 257,
        RAMP[..., None],
        RAMP.tolist(),
        np.dstack([RAMP] * 3),
        Image.fromarray(RAMP),
        Image.fromarray(RAMP.astype(np.uint16) * 257),
        Image.fromarray((RAMP / 255).astype(np.float32)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_arrays_and_pillow_images_give_the_same_pixels(source):
    np.testing.assert_array_equal(read_grey(source), RAMP)


# How a viewer transforms the stored pixels for each EXIF orientation.
ORIENTATIONS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: np.transpose,
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).T,
    8: np.rot90,
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic", "avif"])
def test_exif_orientation_is_applied_once(tmp_path, suffix):
    for orientation, transform in ORIENTATIONS.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        path = tmp_path / f"{orientation}.{suffix}"
        Image.fromarray(RAMP).convert("RGB").save(path, exif=exif.tobytes(), quality=95)
        assert compute_difference(read_grey(path), transform(RAMP)).mean() < 3


@pytest.mark.parametrize(("ink", "background"), [(0, 255), (255, 0)])
def test_black_and_white_ink_both_show_on_a_transparent_background(ink, background):
    ink_mask = RAMP > 200
    rgba = np.dstack([np.full_like(RAMP, ink)] * 3 + [ink_mask * np.uint8(255)])
    np.testing.assert_array_equal(read_grey(rgba), np.where(ink_mask, ink, background))


def decode_png_on_white(path):
    """Decode `path` with an independent library. Returns the pixels and the quantisation step."""
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).asDirect()
    step = 1 / (2 ** info["bitdepth"] - 1)
    pixels = np.array(list(rows)).reshape(height, width, -1) * step
    colour, opacity = (pixels[..., :-1], pixels[..., -1:]) if info["alpha"] else (pixels, 1)
    return 255 * (np.ones(3) + opacity * (colour - 1)), 255 * step


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_grey_png_with_a_colour_key(tmp_path, depth):
    levels = np.array([[0, 1, 2, 3]]) * (2**depth - 1) // 3
    with (tmp_path / "a.png").open("wb") as file:
        writer = png.Writer(4, 1, greyscale=True, bitdepth=depth, transparent=int(levels[0, 3]))
        writer.write(file, levels.tolist())
    with (tmp_path / "b.png").open("wb") as file:
        colour_key = int(levels[0, 1]) or 1
        png.Writer(4, 1, greyscale=True, bitdepth=depth, transparent=colour_key).write(
            file, levels.tolist()
        )
    for path in tmp_path.iterdir():
        assert compute_difference(read_image(path), decode_png_on_white(path)[0]).max() <= 1


def test_every_valid_form_of_png(reference):
    paths = sorted((reference / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        expected, step = decode_png_on_white(path)
        assert compute_difference(read_image(path), expected).max() <= max(2, step / 4), path.name


def test_photos_in_every_orientation(reference):
    for path in (reference / "exif_orientation").glob("*.jpg"):
        upright = path.with_stem(path.stem[:-1] + "1")
        assert compute_difference(read_grey(path, 120), read_grey(upright, 120)).mean() < 3, (
            path.name
        )


def build_png_header(width, height):
    """Build the start of a PNG, which declares a size and holds no pixels."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "damaged, or not an image"),
        (b"file,text", "damaged, or not an image"),
        (build_png_header(10_000, 10_000), "damaged file"),
        (build_png_header(13_100, 13_100), "larger than the limit of 170 megapixels"),
        (build_png_header(90_000, 90_000), "larger than the limit of 170 megapixels"),
    ],
)
def test_a_bad_file_gets_its_name_and_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.png: {cause}"):
        read_image(tmp_path / "bad.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "bmp", "tiff", "gif", "heic", "avif"])
def test_a_truncated_file_is_rejected_in_one_line(tmp_path, suffix):
    path = tmp_path / f"short.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype="u1")).save(path)
    content = path.read_bytes()
    for fraction in (0.01, 0.1, 0.5, 0.9):
        path.write_bytes(content[: int(fraction * len(content))])
        with pytest.raises(InputError, match=r"short\.\w+: damaged[^\n]*$"):
            read_image(path)


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((3, 28, 28)), np.zeros((0, 4)), np.full((2, 2), np.nan), None]
)
def test_an_array_that_is_no_image_is_rejected(array):
    with pytest.raises(InputError, match="the image: "):
        read_image(array)


def test_the_home_directory_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Image.fromarray(RAMP).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_grey("~/a.png"), RAMP)


@pytest.mark.parametrize(("shape", "expected"), [((1, 3000), (1, 100)), ((3000, 1), (100, 1))])
def test_downscaling_keeps_at_least_one_pixel_on_each_side(shape, expected):
    assert read_grey(np.zeros(shape), longest=100).shape == expected


def test_avif_files_are_listed_as_images():
    assert ".avif" in SUFFIXES


def build_exif(tag, field_type, count, value):
    """Build EXIF data with orientation 6 and one more field, whose `value` is four bytes."""
    fields = sorted([(0x0112, 3, 1, b"\6\0\0\0"), (tag, field_type, count, value)])
    directory = b"".join(struct.pack("<HHI4s", *field) for field in fields)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + directory + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    "field",
    [
        (0x011A, 2, 3, b"72\0\0"),  # XResolution as text
        (0x010F, 3, 2, b"\1\0\2\0"),  # Make as numbers
        (0x8769, 4, 1, b"\xff\xff\0\0"),  # a subdirectory beyond the end of the data
        (0x8825, 2, 4, b"abc\0"),  # an offset as text
    ],
)
def test_a_malformed_exif_field_does_not_affect_the_orientation(tmp_path, suffix, field):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RAMP).save(path, exif=build_exif(*field), quality=95)
    assert compute_difference(read_grey(path), np.rot90(RAMP, -1)).mean() < 3


def test_unparsable_exif_data_is_ignored(tmp_path):
    Image.fromarray(RAMP).save(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    np.testing.assert_array_equal(read_grey(tmp_path / "a.png"), RAMP)


def test_samples_with_unusual_metadata_open():
    with Image.open(FORMAT_SAMPLES / "exif_xres_ascii.jpg") as image:
        expected = ORIENTATIONS[image.getexif()[0x0112]](np.array(image.convert("L")))
    np.testing.assert_array_equal(read_grey(FORMAT_SAMPLES / "exif_xres_ascii.jpg"), expected)
    assert np.ptp(read_grey(FORMAT_SAMPLES / "large_xmp.png")) > 200
    shallow, deep = (read_grey(FORMAT_SAMPLES / f"miniswhite{depth}.tif") for depth in (8, 16))
    np.testing.assert_array_equal(deep, shallow)


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_16_bit_min_is_white_tiff_is_inverted(tmp_path, byte_order, compression):
    path = tmp_path / "a.tif"
    values = (255 - RAMP).astype(np.uint16) * 257
    options = {"byteorder": byte_order, "compression": compression}
    tifffile.imwrite(path, values, photometric="miniswhite", **options)
    np.testing.assert_array_equal(read_grey(path), RAMP)


def test_a_second_page_gets_a_message_but_a_thumbnail_does_not(tmp_path):
    with pytest.raises(InputError, match=r"two_pages_K7T4H_92AR5.tif: has 2 pages"):
        read_grey(FORMAT_SAMPLES / "two_pages_K7T4H_92AR5.tif")
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(RAMP)
        writer.write(RAMP[::4, ::4], subfiletype=1)
    np.testing.assert_array_equal(read_grey(tmp_path / "a.tif"), RAMP)


def save_animation(path, frames):
    first, *others = (Image.fromarray(frame) for frame in frames)
    first.save(path, save_all=True, append_images=others, lossless=True)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
@pytest.mark.parametrize("background", [0, 255])
@pytest.mark.parametrize("visibility", [1 - np.eye(3), np.eye(3), np.tri(4, 3, -1)])
def test_an_animation_keeps_every_character(tmp_path, suffix, background, visibility):
    ink = np.random.default_rng(0).random((20, 60)) < 0.2
    masks = [ink * np.repeat(row, 20) for row in visibility]
    *frames, expected = np.where([*masks, ink], 255 - background, background).astype(np.uint8)
    save_animation(tmp_path / f"a.{suffix}", frames)
    np.testing.assert_array_equal(read_grey(tmp_path / f"a.{suffix}"), expected)


def test_the_blinking_sample_has_the_ink_of_every_frame():
    with Image.open(FORMAT_SAMPLES / "blinking_cp4V.gif") as image:
        frames = [np.array(frame.convert("L")) for frame in ImageSequence.Iterator(image)]
    actual = read_grey(FORMAT_SAMPLES / "blinking_cp4V.gif")
    assert compute_difference(actual, np.min(frames, axis=0)).mean() < 0.5


def test_an_animation_that_moves_gets_a_message(tmp_path):
    pixels = np.where(np.random.default_rng(0).random((20, 60)) < 0.2, 0, 255).astype(np.uint8)
    save_animation(tmp_path / "a.gif", [np.roll(pixels, 7 * step, axis=1) for step in range(4)])
    with pytest.raises(InputError, match=r"a.gif: an animation whose content moves"):
        read_grey(tmp_path / "a.gif")
