"""Images of the RCN's surfaces: flat colours, textures, bonds and clusters."""

from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from PIL import Image
from scipy import ndimage, stats

from course_utils import plots
from course_utils.datasets import load_photo
from course_utils.diagrams.outlines import BACKGROUND_COLOUR, convert_to_rgb, paint_regions

# For each label: a photograph, the part of it to use, its scale, and tints from dark to light.
MATERIALS = [
    ("gravel", np.s_[:, :], 0.5, ["#ece6d8", "#f5f0e4", BACKGROUND_COLOUR]),
    ("gravel", np.s_[:, :], 0.4, ["#0d1838", "#27458f", "#7fa6e8"]),
    ("chelsea", np.s_[:85, 150:310], 0.8, ["#a85400", "#f0a81c", "#ffe9a0"]),
    ("grass", np.s_[:, :], 0.6, ["#03382b", "#0c9468", "#9be3a8"]),
    ("brick", np.s_[::-1, 60:450], 0.3, ["#a82c10", "#d4491c", "#ffd2b0"]),
    ("grass", np.s_[:, :], 1.2, ["#1d7fc0", "#5fbdee", "#e2f6ff"]),
]


@lru_cache(maxsize=2)
def build_textures(height: int, width: int) -> np.ndarray:
    """A tinted photograph for each label, mirrored to fill the size: (labels, height, width, 3)."""
    textures = []
    for name, crop, scale, tints in MATERIALS:
        photo = Image.fromarray(load_photo(name)[crop]).convert("L")
        grey = np.asarray(photo.resize([round(scale * size) for size in photo.size]), float)
        grey = grey.T if name == "brick" else grey
        shade = (0.5 + stats.zscore(grey, axis=None) / 4.5).clip(0, 1)
        tile = LinearSegmentedColormap.from_list("", tints)(shade, bytes=True)[..., :3]
        textures.append(np.pad(tile, [(0, height), (0, width), (0, 0)], "symmetric"))
    return np.array([texture[:height, :width] for texture in textures])


def render_poster(labels: np.ndarray, zoom: int = 2) -> np.ndarray:
    """Texture `labels` at `zoom` times their size, with smooth borders and shadows: uint8 RGB."""
    large = labels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    present = np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1
    masks = (large == present[:, None, None]).astype(np.float32)
    blurred = ndimage.gaussian_filter(masks, 0.9 * zoom, axes=(1, 2), truncate=3)
    weights = np.concatenate([1 - blurred.sum(axis=0, keepdims=True), blurred])
    weights *= np.square(np.square(weights))  # The fifth power sharpens the borders.
    weights /= weights.sum(axis=0)
    relief = ndimage.gaussian_filter(1 - weights[0], zoom, truncate=3)
    shadow = ndimage.gaussian_filter(relief, 1.7 * zoom, truncate=3)
    weights[0] *= 1 - 0.4 * np.roll(shadow, (2 * zoom, zoom), axis=(0, 1))
    weights[1:] *= 1 + 0.9 * zoom * np.gradient(relief, axis=0)
    poster = convert_to_rgb(BACKGROUND_COLOUR).T[..., None] * weights[0]
    for weight, label in zip(weights[1:], present):
        poster += weight * np.moveaxis(build_textures(*large.shape)[label], -1, 0)
    return np.moveaxis(poster.clip(0, 255).astype(np.uint8), 0, -1).copy()


def draw_bonds(
    ax: Axes, labels: np.ndarray, horizontal: np.ndarray, vertical: np.ndarray, title: str
) -> None:
    """Pixels as dots in their labels' colours. Positive bonds are dark, negative ones red."""
    for couplings, step in (horizontal, (1, 0)), (vertical, (0, 1)):
        for sign, colour in (1, plots.INK), (-1, plots.RED):
            selected_mask = sign * couplings > 0
            starts = np.argwhere(selected_mask)[:, ::-1]
            widths = 2.5 if sign < 0 else 2.5 * couplings[selected_mask] / couplings.max(initial=1)
            lines = list(np.stack([starts, starts + step], axis=1))
            ax.add_collection(LineCollection(lines, colors=colour, linewidths=widths, zorder=1))
    rows, columns = np.indices(labels.shape).reshape(2, -1)
    colours = paint_regions(labels).reshape(-1, 3) / 255
    ax.scatter(columns, rows, s=70, c=colours, edgecolors=plots.GREY, linewidths=0.7)
    plots.hide_axes(ax, invert_y=True, aspect="equal", title=title)
