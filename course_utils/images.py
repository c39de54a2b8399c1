"""Image input: any file, Pillow image or array is decoded to the pixels that a viewer shows."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageChops, ImageSequence, ImageStat, PngImagePlugin, TiffImagePlugin
from pillow_heif import register_heif_opener

from course_utils.errors import InputError

register_heif_opener()
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # XMP can exceed the default 1 MB
TiffImagePlugin.OPEN_INFO[b"MM", 0, (1,), 1, (16,), ()] = ("I;16B",) * 2  # big-endian MinIsWhite

Source = Any  # a path, a Pillow image or an array
MAX_PIXELS = 170_000_000
SIZE_ERROR = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "HEIF", "PPM")
ANIMATION_FORMATS = ("PNG", "WEBP", "GIF", "AVIF")
SUFFIXES = frozenset(key for key, name in Image.registered_extensions().items() if name in FORMATS)
ORIENTATION_TAG = 0x0112
# EXIF orientation -> the value of the `Image.Transpose` member that displays it.
TRANSPOSITIONS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}


def get_source_name(source: Source) -> str:
    """Return the name by which an error message refers to `source`."""
    if isinstance(source, str | os.PathLike):
        return str(source)
    return str(getattr(source, "filename", "") or "the image")


def read_image(source: Source, longest: int | None = None) -> np.ndarray:
    """Read an image in colour, as a viewer shows it.

    The EXIF orientation is applied, transparency is composited on a contrasting background, and
    the frames of an animation are merged, so that a character visible in any frame is present.

    Args:
        source: A path, a Pillow image, or an array (height, width) or (height, width, channels).
        longest: If given, a larger image is downscaled to this many pixels on its longer side.

    Returns:
        RGB pixels as uint8 (height, width, 3).

    Raises:
        InputError: If `source` is missing, damaged or too large, has several pages, or is an
            animation whose content moves.
    """
    return np.array(_decode_source(source, longest).convert("RGB"))


def read_grey(source: Source, longest: int | None = None) -> np.ndarray:
    """Read an image as `read_image` does, in greyscale.

    Args:
        source: A path, a Pillow image, or an array (height, width) or (height, width, channels).
        longest: If given, a larger image is downscaled to this many pixels on its longer side.

    Returns:
        Luminance as uint8 (height, width).

    Raises:
        InputError: In the same cases as `read_image`.
    """
    return np.array(_decode_source(source, longest).convert("L"))


def _decode_source(source: Source, longest: int | None) -> Image.Image:
    """Decode `source` to mode L or RGB, and report every failure as an InputError that names it."""
    name = get_source_name(source)
    try:
        with warnings.catch_warnings(action="ignore"):  # of unusual metadata and of large images
            if isinstance(source, Image.Image):
                return _render_frames(source, longest)
            if not isinstance(source, str | os.PathLike):
                return _render_frames(_convert_array(np.asarray(source)), longest)
            with Image.open(Path(source).expanduser(), formats=FORMATS) as image:
                if longest:
                    image.draft(None, (longest, longest))  # JPEG can decode at a reduced scale
                return _render_frames(image, longest)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {SIZE_ERROR}") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name}: damaged, or not an image in a supported format") from error
    except Exception as error:  # decoders raise many types on malformed data
        cause = getattr(error, "strerror", None) or f"damaged file ({' '.join(str(error).split())})"
        raise InputError(f"{name}: {cause[0].lower()}{cause[1:]}") from error


def _check_pixel_count(pixel_count: int) -> None:
    if not 0 < pixel_count <= MAX_PIXELS:
        raise InputError(SIZE_ERROR if pixel_count else "has no pixels")


def _convert_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[-1] == 1:
        array = array[..., 0]
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[-1] <= 4)
    if not is_image or array.dtype.kind not in "biuf":
        raise InputError(
            "expected numbers of shape (height, width) or (height, width, up to 4 channels), "
            f"got {array.dtype} of shape {array.shape}"
        )
    _check_pixel_count(array.shape[0] * array.shape[1])
    return Image.fromarray(_scale_to_uint8(array))


def _scale_to_uint8(array: np.ndarray) -> np.ndarray:
    """Scale from the smallest standard range that holds the values: 0 to 1, 255 or 65,535."""
    if array.dtype == np.uint8 and array.max() > 1:
        return array
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise InputError("holds NaN or infinity")
    # Resampling overshoots a range slightly, which must not select the next range.
    white = next((maximum for maximum in (1, 255, 65535) if high <= 1.5 * maximum), high)
    black, white = (low, high) if low < -0.5 * white else (0, white)
    scaled = (array.astype(np.float32) - black) * (255 / (white - black or 1))
    return scaled.clip(0, 255).round().astype(np.uint8)


def _render_frames(image: Any, longest: int | None) -> Image.Image:
    """Render a still `image` or merge an animation. A document of several pages is an error."""
    _check_pixel_count(image.width * image.height)
    if getattr(image, "is_animated", False) and image.tell() == 0:
        if image.format in ANIMATION_FORMATS:
            _check_pixel_count(image.width * image.height * image.n_frames)
            frames = ImageSequence.all_frames(image)
            return _merge_frames([_render_frame(frame, longest) for frame in frames])
        if image.format == "TIFF":
            # Bits 0 and 2 of NewSubfileType mark a thumbnail and a transparency mask.
            page_count = sum(not x.getexif().get(254, 0) & 5 for x in ImageSequence.Iterator(image))
            image.seek(0)
            if page_count > 1:
                raise InputError(f"has {page_count} pages; save each page as a separate image")
    return _render_frame(image, longest)


def _merge_frames(frames: list[Image.Image]) -> Image.Image:
    """Take each column from the one of `frames` that differs most from the background there."""
    frames = [frame.convert("RGB") for frame in frames]
    colour = np.median([ImageStat.Stat(frame).median for frame in frames], axis=0).astype(int)
    background = Image.new("RGB", frames[0].size, tuple(colour))
    ink = np.array([ImageChops.difference(frame, background).convert("L") for frame in frames])
    indices = ink.sum(axis=1).argmax(axis=0)[None, None]
    merged_ink = np.take_along_axis(ink, indices, axis=0)
    if np.minimum(ink, merged_ink).sum() < 0.7 * ink.sum():
        raise InputError("an animation whose content moves; save one frame as a separate image")
    return Image.fromarray(np.take_along_axis(np.array(frames), indices[..., None], axis=0)[0])


def _render_frame(image: Image.Image, longest: int | None) -> Image.Image:
    """Convert the current frame of `image` to opaque, upright pixels in mode L or RGB."""
    _rescale_colour_key(image)
    image.load()
    transposition = None
    with suppress(Exception):  # a viewer ignores EXIF data that it cannot parse
        transposition = Image.Transpose(TRANSPOSITIONS[image.getexif()[ORIENTATION_TAG]])
    if image.mode.startswith(("I", "F")):
        image = _reduce_bit_depth(image)
    if image.has_transparency_data:
        image = _composite_on_background(image.convert("RGBA"))
    image = image.convert("L" if image.mode in ("1", "L") else "RGB")
    if longest and max(image.size) > longest:  # `thumbnail` can round a side to 0 pixels
        width, height = (max(1, round(side * longest / max(image.size))) for side in image.size)
        image = image.resize((width, height), Image.Resampling.BOX, reducing_gap=2)
    return image if transposition is None else image.transpose(transposition)


def _rescale_colour_key(image: Image.Image) -> None:
    """Rescale a PNG's transparent colour to 8 bits, which Pillow does only for its pixels."""
    tiles = getattr(image, "tile", None)
    key = image.info.get("transparency")
    if image.format == "PNG" and tiles and key is not None:
        raw_mode = tiles[0].args
        if raw_mode in ("L;2", "L;4") and key < (level_count := 2 ** int(raw_mode[-1])):
            image.info["transparency"] = key * 255 // (level_count - 1)
        elif raw_mode == "RGB;16B":
            image.info["transparency"] = tuple(channel >> 8 for channel in key)


def _reduce_bit_depth(image: Image.Image) -> Image.Image:
    """Scale modes I and F to 8 bits. Pillow would clip them, and ignore TIFF's MinIsWhite."""
    values = np.asarray(image)
    grey = Image.fromarray(_scale_to_uint8(values))
    if getattr(image, "tag_v2", {}).get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0:
        grey = ImageChops.invert(grey)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _composite_on_background(image: Image.Image) -> Image.Image:
    """Composite an RGBA `image` on white, or on black if all its visible pixels are near white."""
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image
    histogram = image.convert("L").histogram(alpha.point(lambda level: 255 * (level > 64)))
    is_light = sum(histogram[200:]) > 0 and sum(histogram[:200]) == 0
    background = Image.new("RGB", image.size, "black" if is_light else "white")
    background.paste(image, mask=alpha)
    return background
