"""Training images for the RCN generator: 0 is the background, 1, 2, ... are a shape's regions."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import measure

from course_utils.datasets import load_mnist
from course_utils.errors import InputError
from course_utils.fonts import glyph
from course_utils.images import Source, get_source_name, read_image

CANVAS_SIZE = 128
BOX_SIZE = 80  # a shape's longer side; the rest of the canvas allows for displacement
MIN_STROKE_WIDTH = 6  # the two sides of a stroke need room for their 3×3 patches
SUPERSAMPLING = 4  # strokes are measured and thickened at this many times the final resolution
MIN_CONTRAST = 0.06  # between a shape and its background, as a fraction of the full range


def _find_largest_component(mask: np.ndarray) -> np.ndarray:
    components, _ = ndimage.label(mask, np.ones((3, 3)))
    return components == 1 + np.bincount(components.ravel(), minlength=2)[1:].argmax()


def _find_background(grey: np.ndarray) -> np.ndarray:
    """Mask the darker or the lighter pixels of `grey`, whichever surround the others."""
    dark = grey <= (grey.min() + grey.max()) / 2
    sides = [dark[0], dark[-1], dark[:, 0], dark[:, -1]]
    if np.concatenate(sides).mean() > 0.98:
        return dark
    if all(0 < side.mean() < 1 for side in sides):
        # A shape that touches all four sides cuts its background into pieces.
        return min((~dark, dark), key=lambda mask: _find_largest_component(mask).sum() / mask.sum())
    return ~dark


def _segment_foreground(pixels: np.ndarray, name: str) -> np.ndarray:
    """Ink from 0 to 1: the distance of `pixels` (height, width, 3) from the background's colour."""
    is_background = _find_background(pixels[..., np.ptp(pixels, axis=(0, 1)).argmax()])
    distance = np.abs(pixels - np.median(pixels[is_background], axis=0)).max(axis=-1)
    y, x = np.indices(distance.shape) / max(distance.shape) - 0.5
    basis = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    for _ in range(3):  # Uneven lighting is fitted as a quadratic, away from the shape's edges.
        inliers = distance <= 0.25 * distance.max()
        inliers = ndimage.binary_erosion(inliers, iterations=2, border_value=1)
        if inliers.mean() > 0.1:
            weights = np.linalg.lstsq(basis[inliers], pixels[inliers])[0]
            distance = np.abs(pixels - basis @ weights).max(axis=-1)
    peak = distance.max()
    residuals = distance[distance <= peak / 2]
    if peak < MIN_CONTRAST or not residuals.size or peak < 12 * np.median(residuals):
        raise InputError(f"{name}: no shape found; the image is blank or too faint")
    ink = (distance / np.percentile(distance[distance > peak / 2], 75)).clip(0, 1)
    components, _ = ndimage.label(ink > 0.5, np.ones((3, 3)))
    areas = np.bincount(components.ravel(), (components > 0).ravel())
    return ink * ndimage.binary_dilation((areas > 0.01 * areas.max())[components])  # no specks


def _is_drawing(holes: np.ndarray, ink: np.ndarray) -> bool:
    """Whether `holes` are thin lines and `ink` a rectangle around them: a sheet on a desk."""
    [sheet] = measure.regionprops((holes | (ink > 0.5)).astype(int))
    # This ratio is 12 for any parallelogram, 4π for an ellipse, and 10.4 for a triangle.
    area_ratio = sheet.area / np.sqrt(np.linalg.det(sheet.inertia_tensor))
    is_thin = 4 * ndimage.distance_transform_edt(holes).max() < np.sqrt(holes.sum())
    return bool(is_thin and sheet.solidity > 0.95 and 11.7 < area_ratio < 12.2)


def read_silhouette(source: Source) -> np.ndarray:
    """The shape in an image, filled or outlined and with its holes, as int32 (128, 128)."""
    pixels = read_image(source, 512) / 255
    pixels = ndimage.gaussian_filter(pixels, max(pixels.shape) / 700, axes=(0, 1))
    ink = _segment_foreground(pixels, get_source_name(source))
    holes = ndimage.binary_fill_holes(ink > 0.5) & (ink <= 0.5)
    if holes.any() and pixels[holes].mean() < pixels[ink > 0.5].mean() and _is_drawing(holes, ink):
        ink = holes.astype(float)
    return fit_silhouette(ink)


def fit_silhouette(ink: np.ndarray) -> np.ndarray:
    """Scale an ink map (0 to 1) to the box, thicken it if its strokes are thin, and centre it."""
    rows, columns = np.nonzero(ink > 0.5)
    if not len(rows):
        raise InputError("`ink` has no value above 0.5, so there is no shape to fit")
    cropped = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    # A border of background at least one pixel wide lets the outermost strokes fade out.
    padding = max(cropped.shape) + 2 - np.array(cropped.shape)
    square = np.pad(cropped.astype(np.float32), np.c_[padding // 2, padding - padding // 2])
    fine_size = SUPERSAMPLING * BOX_SIZE
    fitted = Image.fromarray(square).resize((fine_size, fine_size), Image.Resampling.BICUBIC)
    fine = np.pad(np.asarray(fitted), SUPERSAMPLING * (CANVAS_SIZE - BOX_SIZE) // 2)
    mask = fine > fine.max() / 2
    # Across a stroke, the mean distance to the background is a quarter of its width.
    stroke_width = 4 * ndimage.distance_transform_edt(mask)[mask].mean()
    if (missing := SUPERSAMPLING * MIN_STROKE_WIDTH - stroke_width) > 0:
        mask = ndimage.distance_transform_edt(~mask) <= missing / 2
    return (measure.block_reduce(mask, SUPERSAMPLING, np.mean) >= 0.5).astype(np.int32)


def render_letter(character: str, font: str = "DejaVuSans-Bold") -> np.ndarray:
    """One character of a font, as a silhouette."""
    return fit_silhouette(glyph(character, font, size=2 * BOX_SIZE) / 255)


def render_striped_ball() -> np.ndarray:
    """A disc divided into three regions by two wavy lines."""
    rows, columns = np.indices((CANVAS_SIZE, CANVAS_SIZE)) - (CANVAS_SIZE - 1) / 2
    stripes = np.digitize(columns + 6 * np.sin(rows / 13), [-12, 12]) + 1
    return np.where(np.hypot(rows, columns) < BOX_SIZE / 2, stripes, 0).astype(np.int32)


def find_typical_digits() -> list[np.ndarray]:
    """For each digit, the training image nearest its mean, among those with at least median ink.

    Without the second condition the thinnest strokes would win, the mean being a blur.
    """
    train = load_mnist().train
    typical = []
    for digit in range(10):
        ink = train.images[train.labels == digit].astype(np.float32) / 255
        amounts = ink.sum(axis=(1, 2))
        bold = ink[amounts >= np.median(amounts)]
        typical.append(bold[np.square(bold - ink.mean(axis=0)).sum(axis=(1, 2)).argmin()])
    return typical


def build_training_images() -> dict[str, np.ndarray]:
    """Sixteen classes, one image each: four glyphs, two shapes with regions, and ten digits."""
    images = {character: render_letter(character) for character in "iAB&"}
    images["ball"] = render_striped_ball()
    images["two-tone A"] = images["A"].copy()
    images["two-tone A"][CANVAS_SIZE // 2 - 6 :] *= 2
    return images | {str(k): fit_silhouette(ink) for k, ink in enumerate(find_typical_digits())}
