"""Removal of the lines around a digit: ruled or squared paper, boxes, circles and borders.

Every function takes an ink map: float (height, width), 0 where there is no ink.
"""

import numpy as np
from scipy import ndimage
from skimage.measure import label, regionprops

from course_utils.handwriting.segmentation import NEIGHBOURS, find_main_marks, resize_array

HOUGH_SIZE = 200  # rules are located in a copy of at most this many pixels a side
MAX_RULE_THICKNESS = 0.035  # as a fraction of the rule's length


def _erase_horizontal_rules(ink: np.ndarray, min_coverage: float) -> tuple[np.ndarray, float]:
    """Erase thin lines within 18° of horizontal that are inked for `min_coverage` of their length.

    Returns the remaining ink, and the erased length in image widths.
    """
    mask = ink > 0.15 * ink.max()
    if mask.any(axis=0).mean() < min_coverage:
        return ink, 0
    height, width = shape = tuple(np.minimum(ink.shape, HOUGH_SIZE))
    rows, columns = np.nonzero(resize_array(mask, shape))
    # A Hough transform: each ink pixel votes for the line of each slope that passes through it.
    slopes = (np.arange(-width // 3, width // 3 + 1)[:, None] + 0.01) / width
    intercepts = np.arange(-width, height + width)
    bins = np.rint(rows - slopes * columns).astype(int) + width
    votes = np.array([np.bincount(row, minlength=len(intercepts)) for row in bins])
    lengths = np.ptp([((y - intercepts) / slopes).clip(0, width) for y in (-0.5, height - 0.5)], 0)
    is_rule = votes >= min_coverage * lengths.clip(width / 2)
    band = np.zeros(shape)
    band[rows, columns] = np.take_along_axis(is_rule, bins, axis=1).any(axis=0)
    band = resize_array(band, ink.shape) > 0
    run_count = int(np.count_nonzero(np.diff(band & mask, axis=0, prepend=0) > 0))
    thickness = np.count_nonzero(band & mask) / max(run_count, 1)
    if not 0 < thickness <= MAX_RULE_THICKNESS * ink.shape[1]:
        return ink, 0
    # A stroke survives where it crosses the rule, or is thicker or darker than the rule.
    crossings = ndimage.grey_opening(ink, (round(thickness) + 3, 1), mode="constant")
    band &= ink < 1.3 * np.percentile(ink[band & mask], 85)
    return np.where(band, crossings, ink), run_count / ink.shape[1]


def _erase_rules(ink: np.ndarray, may_be_single: bool) -> np.ndarray:
    """Erase three or more lines that cross the image, or with `may_be_single` even an underline."""
    digit_height = np.sum(ink.max(axis=1) > 0.4 * ink.max())
    underline_coverage = min(1.5 * digit_height / ink.shape[1], 0.95)
    coverages = (underline_coverage, 0.95) if may_be_single else (0.8, 0.8)
    erased, row_count = _erase_horizontal_rules(ink, coverages[0])
    erased, column_count = _erase_horizontal_rules(erased.T, coverages[1])
    erased = (erased * (erased > 0.15 * ink.max())).T
    if column_count > 2.5:  # a vertical rule clipped by the border leaves a sliver shaped like a 1
        erased[:, np.abs(np.linspace(-1, 1, ink.shape[1])) > 0.95] = 0
    # If what remains has no margin, one or two lines are strokes of a tightly cropped digit.
    offsets = np.abs(np.argwhere(find_main_marks(erased)) / ink.shape - 0.5)
    min_count = 0 if may_be_single and offsets.size and offsets.max() < 0.42 else 2.5
    return erased if row_count + column_count > min_count else ink


def _is_surrounded(marks: np.ndarray, frame_mask: np.ndarray, min_height: float) -> bool:
    """Return whether `frame_mask` spans 260° around `marks`, and one exceeds `min_height`."""
    points = np.argwhere(marks)
    # The tallest mark counts, because the specks that rules leave can be spread widely.
    if max((len(x.image) for x in regionprops(label(marks > 0))), default=0) <= max(7, min_height):
        return False
    angles = np.arctan2(*(np.argwhere(frame_mask) - points.mean(axis=0)).T)
    return len(np.unique(np.degrees(angles) // 10)) >= 26


def _erase_frame(ink: np.ndarray) -> np.ndarray:
    """Erase the outermost mark if it is a frame around a tall mark. Otherwise return `ink`."""
    if not ink.any():
        return ink
    labels = label(ink > 0.2 * ink.max())
    region = max(regionprops(labels), key=lambda region: region.area_bbox)
    box, outer, height = region.slice, region.image, len(region.image)
    # The border closes a frame that runs off one side of the image.
    is_cut = np.equal(np.reshape(region.bbox, (2, 2)), [(0, 0), ink.shape]).T
    closed = np.pad(outer, 1, constant_values=is_cut * (is_cut.sum() == 1))
    filled = ndimage.binary_fill_holes(closed)[1:-1, 1:-1]
    is_rectangle = filled.mean() > 0.87

    inner = ndimage.binary_dilation((labels[box] > 0) & ~outer, NEIGHBOURS)
    content = ink[box] * (inner & ~ndimage.binary_dilation(outer, NEIGHBOURS))
    min_height = (0.05 if is_rectangle else 0.25) * height  # more than the dot in a printed zero
    if _is_surrounded(find_main_marks(content), outer, min_height):
        return content

    # If the digit touches the frame, the frame is the rim of the enclosed region.
    enclosed = ndimage.grey_opening(filled, max(3, height // 6), mode="constant")
    inner_edge = enclosed & ~outer & ndimage.binary_dilation(outer)
    if enclosed.mean() < 0.45 or not inner_edge.any():
        return ink
    inset = ndimage.distance_transform_edt(np.pad(enclosed, 1))[1:-1, 1:-1]
    thickness = np.percentile(inset[inner_edge], 25)
    frame_height, frame_width = np.ptp(np.argwhere(enclosed), axis=0)
    is_wide = is_rectangle or frame_width > 0.75 * frame_height  # unlike a slashed zero
    digit_height = (outer & (inset > 2 * thickness + 1)).any(axis=1).sum()
    if not is_wide or thickness > 0.08 * height or digit_height < 0.35 * frame_height:
        return ink
    digit = outer & ((inset > thickness + 1) | ~ndimage.binary_dilation(enclosed, NEIGHBOURS, 2))
    return content + ink[box] * outer * ndimage.maximum_filter(digit, 2 * round(thickness / 2) + 5)


def remove_frames(ink: np.ndarray) -> np.ndarray:
    """Return the main marks of `ink`, in [0, 1], without rules or the frames that surround them."""
    ink = _erase_frame(_erase_rules(ink, may_be_single=False))
    return find_main_marks(_erase_frame(_erase_rules(ink, may_be_single=True)))
