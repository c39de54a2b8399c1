"""Finding one line of text in an image, whatever its margin, frame, polarity and colours.

Images are processed as int16 planes, (channels, height, width). The text is located by its
horizontal gradient, which needs no estimate of the background and ignores horizontal rules.
"""

from itertools import pairwise

import numpy as np
from PIL import Image

from course_utils.errors import InputError
from course_utils.images import Source, get_source_name, read_image

MAX_ASPECT_RATIO = 128
MIN_CONTRAST = 0.15  # fraction of an image's highest contrast below which a difference is ignored
MIN_ROW_DENSITY = 0.15  # fraction of the densest row's edge count that makes a row part of a line
MAX_GAP = 0.13  # fraction of a line's height that a strikethrough may leave without edges
# Margins, as fractions of a line's height. The vertical one grows to include ascenders and accents.
MIN_VERTICAL_MARGIN, MAX_VERTICAL_MARGIN, HORIZONTAL_MARGIN = 0.15, 0.6, 0.3


def get_border(array: np.ndarray) -> np.ndarray:
    """Return the outermost pixels of `array`: (..., height, width) -> (..., perimeter)."""
    return np.concatenate([array[..., 0, :], array[..., -1, :], array[..., 0], array[..., -1]], -1)


def compute_median(values: np.ndarray) -> np.ndarray:
    """Return the upper median along the last axis, several times faster than `np.median`."""
    # NumPy's sort is vectorised for int32 on more processors than for int16.
    return np.sort(values.astype(np.int32))[..., values.shape[-1] // 2].astype(values.dtype)


def remove_frames(planes: np.ndarray) -> np.ndarray:
    """Crop `planes` to the innermost non-uniform rectangle that contrasts with its surroundings."""
    contrast = abs(planes - compute_median(get_border(planes))[:, None, None]).max(axis=0)
    mask, radius = contrast > MIN_CONTRAST * int(contrast.max()), min(contrast.shape) // 5 + 1
    for rows in (mask[:radius], mask[-radius:]):  # a frame's corners may be rounded
        rows[:, :radius] = rows[:, -radius:] = False
    ys, xs = mask.any(axis=1).nonzero()[0], mask.any(axis=0).nonzero()[0]
    if min(len(ys), len(xs)) < 3 or mask.shape == (ys[-1] + 1 - ys[0], xs[-1] + 1 - xs[0]):
        return planes
    box = np.s_[..., ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
    sides = mask[box][0], mask[box][-1], mask[box][:, 0], mask[box][:, -1]
    is_rectangle = all(side[len(side) // 4 : -len(side) // 4].all() for side in sides)
    if is_rectangle and np.ptp(contrast[box][1:-1, 1:-1]) > MIN_CONTRAST * int(contrast.max()) / 2:
        return remove_frames(planes[box])
    return planes


def find_edges(planes: np.ndarray) -> np.ndarray:
    """Return a (height, width) mask of horizontal gradients that stand out from the noise."""
    gradient = np.zeros_like(planes)
    gradient[..., 1:-1] = planes[..., 2:] - planes[..., :-2]
    gradient[:, 1:] += gradient[:, :-1]  # strokes continue in the next row, and noise does not
    magnitude = abs(gradient).max(axis=0)
    peak, noise = int(magnitude.max()), int(compute_median(magnitude[::3, ::3].ravel()))
    return magnitude > int(min(max(MIN_CONTRAST * peak, 5 * noise), peak / 3))


def find_runs(mask: np.ndarray) -> list[list[int]]:
    """Return [start, stop] of each run of True in the 1-D `mask`, merged across small gaps."""
    padded = np.concatenate([[False], mask, [False]])
    runs = (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()
    merged = [list(runs[0])]
    for (first, gap_start), (gap_stop, last) in pairwise(runs):
        if gap_stop - gap_start > MAX_GAP * (last - first):
            merged.append([gap_stop, last])
        merged[-1][1] = last
    return merged


def locate_line(edges: np.ndarray, name: str) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom) of the line in `edges`, with margins; it may overhang."""
    counts, xs = edges.sum(axis=1), edges.any(axis=0).nonzero()[0]
    # Edges that span four rows weigh more: they are strokes, not noise or crossing lines.
    stroke_counts = np.append((edges[:-3] & edges[1:-2] & edges[3:]).sum(axis=1), 0)
    densities = counts + np.convolve(stroke_counts, [2, 2, 2, 2])[: len(counts)]
    ys, runs = counts.nonzero()[0], find_runs(densities > MIN_ROW_DENSITY * densities.max())
    top, bottom = max(runs, key=lambda run: counts[slice(*run)].sum())
    height = bottom - top
    # Dense rows separate lines that touch; rows with any edge find a short line beside a long one.
    line_count = max(
        sum(stop - start > 0.55 * height and counts[start:stop].max() > 3 for start, stop in rows)
        for rows in (runs, find_runs(counts > 0))
    )
    is_tall = ys[-1] - ys[0] > 1.5 * (xs[-1] - xs[0])
    # A column of a single character crosses few edges, and a column of sideways text crosses many.
    if is_tall and (line_count > 1 or (edges[1:] > edges[:-1]).sum() > 4 * len(xs)):
        raise InputError(f"{name}: the text is vertical or sideways; it must run horizontally")
    if line_count > 1:
        raise InputError(f"{name}: has {line_count} lines of text; crop the image to one line")
    low, high = round(MIN_VERTICAL_MARGIN * height), round(MAX_VERTICAL_MARGIN * height)
    ys = ys[(ys >= top - high) & (ys < bottom + high)]
    xs, margin = edges[ys].any(axis=0).nonzero()[0], round(HORIZONTAL_MARGIN * height)
    top, bottom = min(top - low, ys[0] - 1), max(bottom + low, ys[-1] + 1)
    return int(xs[0]) - margin, int(top), int(xs[-1]) + 1 + margin, int(bottom)


def estimate_background(planes: np.ndarray) -> np.ndarray:
    """Return the background colour of `planes`, (channels,): the median of its larger class."""
    plane = max(planes, key=np.ptp)
    is_light = plane >= (plane.min() + plane.max()) // 2
    border_fraction = get_border(is_light).mean()
    # With no margin, bold text can cover half of the image; a tie goes to a light background.
    light_fraction = border_fraction if abs(border_fraction - 0.5) > 0.4 else is_light.mean() + 0.08
    is_background = is_light == (light_fraction > 0.5)
    return compute_median(planes.reshape(len(planes), -1).compress(is_background.ravel(), 1))


def estimate_stroke_contrast(distances: np.ndarray) -> float:
    """Return the typical value of `distances` (height, width) on vertical strokes."""
    step = len(distances) // 32 + 1
    rows = np.concatenate([0 * distances[:step], distances, 0 * distances[:step]])
    eroded = np.minimum(np.minimum(rows[: -2 * step], rows[2 * step :]), distances)
    return max(np.sort(eroded.max(axis=0))[-eroded.shape[1] // 8], MIN_CONTRAST * distances.max())


def extract_text_line(source: Source, height: int = 32) -> np.ndarray:
    """Crop an image to its one line of text, and convert it to dark text on a white background.

    A pixel's darkness is its distance in RGB from the background colour, so text of any colour
    stays visible, also on a background of equal brightness.

    Args:
        source: A path, a Pillow image or an array.
        height: The height of the result, in pixels. The aspect ratio of the crop is preserved.

    Returns:
        Grey uint8 of shape (height, width), where width is a multiple of 4. An image with no
        edge gives a white square.

    Raises:
        InputError: If the image has several lines, if its text is vertical or sideways, or if the
            image or its line is more than `MAX_ASPECT_RATIO` times as wide as it is high.
    """
    name, rgb = get_source_name(source), read_image(source, longest=8192)
    planes = rgb.transpose(2, 0, 1).astype(np.int16, order="C")
    planes = remove_frames(planes[:1] if (planes == planes[0]).all() else planes)
    edges = find_edges(planes)
    left, top, right, bottom = locate_line(edges, name) if edges.any() else (0, 0, 1, 1)
    aspect_ratio = (right - left) / (bottom - top)
    if max(aspect_ratio, rgb.shape[1] / rgb.shape[0]) > MAX_ASPECT_RATIO:
        raise InputError(f"{name}: more than {MAX_ASPECT_RATIO} times as wide as it is high")
    crop = planes[:, max(top, 0) : bottom, max(left, 0) : right]
    offsets = crop - estimate_background(crop[:, ::2, ::2])[:, None, None]
    distances = np.sqrt(np.square(offsets, dtype=np.float32).sum(axis=0))
    # Without the limit, thin black lines would dominate pale text.
    darkness = Image.fromarray(np.minimum(distances, estimate_stroke_contrast(distances)))
    x, y = min(left, 0), min(top, 0)  # Pillow fills an overhanging crop with zeros: background
    padded = darkness.crop((x, y, x + right - left, y + bottom - top))
    size = 4 * max(1, round(height * aspect_ratio / 4)), height  # whole frames of the reader
    line = np.asarray(padded.resize(size, Image.Resampling.BILINEAR))
    return np.asarray(255.5 - line * (255 / max(line.max(), 1)), np.uint8)
