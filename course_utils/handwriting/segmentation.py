"""Separation of ink from background, for any colours and lighting."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.measure import label, regionprops

MIN_CONTRAST = 0.06  # of ink, as a fraction of the background's brightness
NEIGHBOURS = np.ones((3, 3))


def resize_array(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resample `pixels` bilinearly to float32 of `shape`, (height, width)."""
    image = Image.fromarray(pixels.astype(np.float32))
    return np.array(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def crop_ink(ink: np.ndarray, threshold: float = 0.3) -> np.ndarray:
    """Crop `ink` to the pixels above the fraction `threshold` of its maximum."""
    return ink[ndimage.find_objects((ink > threshold * ink.max()).astype(int))[0]]


def _compute_local_median(grey: np.ndarray) -> np.ndarray:
    """Return the median of a large window around each pixel, in which the border counts most."""
    small = resize_array(grey, (16, 16))
    return resize_array(ndimage.median_filter(small, 15, mode="nearest"), grey.shape)


def _fill_dark_marks(grey: np.ndarray, window_size: int) -> np.ndarray:
    """Fill in marks narrower than `window_size`. A shadow that reaches the border stays."""
    radius = window_size // 2
    closed = ndimage.grey_closing(np.pad(grey, radius, mode="edge"), size=2 * radius + 1)
    return closed[radius : radius + grey.shape[0], radius : radius + grey.shape[1]]


def _convert_to_grey(image: np.ndarray) -> np.ndarray:
    """Return the luminance, or a channel with far more contrast, as for yellow on white."""
    colours = image.astype(np.float32) / max(image.max(), 16)  # brightens a dim image
    greys = [colours @ np.array([0.3, 0.59, 0.11], np.float32), *np.moveaxis(colours, -1, 0)]
    contrasts = [np.mean(np.square(np.square(x - _compute_local_median(x)))) for x in greys]
    grey = greys[np.argmax(np.multiply(contrasts, [4, 1, 1, 1]))]
    return ndimage.gaussian_filter(grey, 0.8) if max(grey.shape) > 150 else grey  # denoises


def _is_cropped_tightly(grey: np.ndarray) -> bool:
    """Return whether `grey` is bimodal, and both of its modes occur on three sides."""
    contrast = grey - (grey.min() + grey.max()) / 2
    margin = 1 + min(grey.shape) // 25
    sides = [contrast[:margin], contrast[-margin:], contrast[:, :margin], contrast[:, -margin:]]
    side_count = sum(side.min() < 0 < side.max() for side in sides)
    is_bimodal = np.mean(np.abs(contrast) > np.ptp(grey) / 4) > 0.7
    return max(grey.shape) <= 20 or bool(is_bimodal and side_count >= 3)


def _score_as_ink(mask: np.ndarray) -> float:
    """Score one mode of a tight crop: ink is connected, the minority, and rare along the border."""
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    largest_area = np.bincount(label(mask)[mask], minlength=1).max()
    return largest_area / max(mask.sum(), 1) - mask.mean() - border.mean()


def _is_ink_dark(grey: np.ndarray, is_tight: bool) -> bool:
    if is_tight:
        dark_mask = grey < (grey.min() + grey.max()) / 2
        return _score_as_ink(dark_mask) > _score_as_ink(~dark_mask)
    median = _compute_local_median(grey)
    window_size = min(grey.shape) * 3 // 4
    darker = (np.minimum(median, _fill_dark_marks(grey, window_size)) - grey).clip(0)
    lighter = (grey - np.maximum(median, -_fill_dark_marks(-grey, window_size))).clip(0)
    return bool(np.square(np.square(darker)).sum() > np.square(np.square(lighter)).sum())


def _compute_absorption(grey: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the fraction of light that each pixel absorbs, which a shadow does not change."""
    return (background - grey) / np.maximum(background, 0.4)


def _estimate_background(grey: np.ndarray) -> np.ndarray:
    """Fill in the ink with the narrowest window that covers it, which follows shadows best."""
    size = max(grey.shape)
    absorption = _compute_absorption(grey, _fill_dark_marks(grey, size))
    half_width = ndimage.distance_transform_cdt(absorption > 0.6 * absorption.max()).max()
    window_size = int(np.clip(8 * half_width, size / 8, size))
    background = _fill_dark_marks(grey, window_size)
    # Ink in a corner reaches the border as a shadow does, but is connected to the other ink.
    reflected = ndimage.grey_closing(grey, size=window_size)
    absorption = _compute_absorption(grey, background)
    level = max(0.7 * absorption.max(), 2 * MIN_CONTRAST)
    candidates = _compute_absorption(grey, reflected) > level
    connected = ndimage.binary_propagation(absorption > level, mask=candidates)
    return np.where(ndimage.binary_dilation(connected), reflected.clip(background), background)


def _segment_dark_ink(grey: np.ndarray, is_tight: bool) -> dict[str, np.ndarray]:
    background = 0 * grey + np.percentile(grey, 90) if is_tight else _estimate_background(grey)
    absorption = _compute_absorption(grey, background)
    # With a margin, at least a third of the pixels are background, and they show the noise level.
    low, offset = (0, 0) if is_tight else np.percentile(absorption, [10, 33])
    ink_mask = absorption - offset > max(MIN_CONTRAST, 7 * (offset - low))
    return {"greyscale": grey, "background": background, "ink": (absorption - offset) * ink_mask}


def find_main_marks(ink: np.ndarray) -> np.ndarray:
    """Return the heaviest mark in `ink` and the marks near it, in [0, 1]; zeros if only specks."""
    regions = regionprops(label(ink > ink.max() / 4), ink)
    heaviest = max(regions, key=lambda region: region.image_intensity.sum(), default=None)
    if heaviest is None or max(heaviest.image.shape) < np.clip(max(ink.shape) / 50, 4, 10):
        return np.zeros_like(ink)
    ink = (ink / np.percentile(heaviest.image_intensity[heaviest.image], 95)).clip(0, 1)

    labels = label(ink > 0.4)
    masses = np.bincount(labels.ravel(), ink.ravel())[1:]
    boxes = np.array([region.bbox for region in regionprops(labels)])
    # A mark of similar height is a second character, at any distance.
    log_heights = np.log(boxes[:, 2] - boxes[:, 0])
    has_similar_height = abs(log_heights - log_heights[masses.argmax()]) < 0.4
    selected = has_similar_height & (masses > masses.max() / 10)
    for _ in range(8):
        start, stop = boxes[selected, :2].min(0), boxes[selected, 2:].max(0)
        gaps = np.maximum(start - boxes[:, 2:], boxes[:, :2] - stop).max(1) / max(stop - start)
        selected |= (gaps < 1.2) & (masses > masses.max() * (0.01 + 0.2 * gaps.clip(0)))
    return ink * ndimage.binary_dilation(np.append(False, selected)[labels], NEIGHBOURS)


def _is_writing_surface(marks: np.ndarray) -> bool:
    """Return whether `marks` is a solid rectangle or disc with writing on it: paper on a desk."""
    mask = marks > 0.4
    filled = ndimage.binary_fill_holes(mask)
    if filled.sum() < 2500 or not 0.75 < mask.sum() / filled.sum() < 1:
        return False
    angles = np.radians(np.arange(0, 180, 2))
    outline = np.argwhere(filled & ~ndimage.binary_erosion(filled))
    spans = np.ptp(outline @ [np.cos(angles), np.sin(angles)], axis=0)
    extent = filled.sum() / np.min(spans[:45] * spans[45:])  # 1 for a rectangle, 0.79 for a disc
    return bool(extent > (0.74 if spans.min() > 0.94 * spans.max() else 0.88))


def segment_ink(image: np.ndarray) -> dict[str, np.ndarray]:
    """Separate ink of either polarity from the background of uint8 `image` (height, width, 3).

    Returns three float arrays (height, width): "greyscale", in which the ink is the darker;
    "background", with the ink filled in; and "ink", the fraction of light absorbed above the noise.
    """
    grey = _convert_to_grey(image)
    is_tight = _is_cropped_tightly(grey)
    stages = _segment_dark_ink(grey if _is_ink_dark(grey, is_tight) else 1 - grey, is_tight)
    marks = find_main_marks(stages["ink"])
    if not marks.any() or _is_writing_surface(marks):
        return _segment_dark_ink(1 - stages["greyscale"], is_tight=False)
    return stages
