"""Images of the RCN's edges, parts and laterals. The `paint` functions return uint8 RGB."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from course_utils import plots
from course_utils.errors import InputError
from course_utils.plots import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY

BACKGROUND_COLOUR = "#faf6ec"
PALE = "#cfd4dc"
NAVY = "#27355c"


def convert_to_rgb(*colours: str) -> np.ndarray:
    return (255 * to_rgba_array(list(colours))[:, :3]).round().astype(np.uint8)


PART_COLOURS = convert_to_rgb(ORANGE, BLUE, RED, GREEN, PURPLE, SKY)
_HEADING_COLOURS = LinearSegmentedColormap.from_list("", [ORANGE, RED, PURPLE, BLUE, GREEN, ORANGE])
CHANNEL_COLOURS = _HEADING_COLOURS(np.arange(48) / 32, bytes=True)[:, :3]
CHANNEL_COLOURS[32:] = convert_to_rgb(INK)  # internal edges


def paint_edges(points: np.ndarray, colours: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Paint each edge (..., 2) as its 3×3 footprint. `colours` broadcasts to (..., 3)."""
    colours = np.broadcast_to(colours, (*points.shape[:-1], 3)).reshape(-1, 3)
    canvas = np.full((*size, 3), 255, np.uint8)
    for (row, column), colour in zip(points.reshape(-1, 2).tolist(), colours, strict=True):
        canvas[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = colour
    return canvas


def paint_parts(points: np.ndarray, size: int) -> np.ndarray:
    """Paint edges (parts, edges, 2), a colour to each part."""
    colours = PART_COLOURS[np.arange(len(points)) % len(PART_COLOURS)]
    return paint_edges(points, colours[:, None], (size, size))


def paint_descriptor_map(descriptor_map: np.ndarray) -> np.ndarray:
    """Paint a descriptor map: outer edges by heading, internal ones in black."""
    rows, columns, channels = np.unravel_index(np.flatnonzero(descriptor_map), descriptor_map.shape)
    return paint_edges(np.c_[rows, columns], CHANNEL_COLOURS[channels], descriptor_map.shape[:2])


def paint_regions(regions: np.ndarray) -> np.ndarray:
    """Paint a mask, or an image of up to five numbered regions."""
    palette = convert_to_rgb(BACKGROUND_COLOUR, NAVY, ORANGE, GREEN, RED, SKY)
    if regions.max() >= len(palette):
        raise InputError(f"regions must be below {len(palette)}: got label {regions.max()}")
    return palette.take(regions, axis=0)


def paint_pools(anchors: np.ndarray, pairs: np.ndarray, moved: np.ndarray, size: int) -> np.ndarray:
    """Paint pools at `moved` (pools, 2), with their laterals and trails from their `anchors`."""
    zoom = 3
    canvas = Image.new("RGB", (zoom * size, zoom * size), "white")
    draw = ImageDraw.Draw(canvas)
    origins, positions = (zoom * points[:, ::-1] for points in (anchors, moved))
    for ends in positions[pairs]:
        draw.line(ends.ravel().tolist(), GREY, 3)
    for origin, position in zip(origins, positions, strict=True):
        draw.line([*origin.tolist(), *position.tolist()], ORANGE, 4)
        draw.ellipse([*(position - 5).tolist(), *(position + 5).tolist()], BLUE)
    return np.asarray(canvas.reduce(2))  # drawing large and shrinking smooths the lines


def draw_dashes(ax: Axes, points: np.ndarray, angles: np.ndarray, size: int, **style: Any) -> None:
    """Draw a dash of length `size` through each of `points`, at anticlockwise `angles` (rad)."""
    half = size / 2 * np.c_[np.cos(angles), -np.sin(angles)]
    ends = np.stack([points[:, ::-1] - half, points[:, ::-1] + half], axis=1)
    ax.add_collection(LineCollection(list(ends), **{"linewidths": 2.5} | style), autolim=False)


def draw_laterals(
    ax: Axes, positions: np.ndarray, pairs: np.ndarray, radii: np.ndarray | None, title: str
) -> None:
    """Draw pools as dots and laterals as lines, numbered by radius if `radii` is given."""
    ends = positions[pairs][..., ::-1]
    ax.add_collection(LineCollection(list(ends), colors=ORANGE, linewidths=1.3, zorder=1))
    ax.scatter(positions[:, 1], positions[:, 0], s=4 if radii is None else 22, color=BLUE)
    if radii is not None:
        text_box = {"facecolor": "white", "edgecolor": "none", "pad": 0.4}
        for (x, y), radius in zip(ends.mean(axis=1), radii, strict=True):
            ax.text(x, y, str(radius), size=8, ha="center", va="center", bbox=text_box)
    plots.hide_axes(ax, invert_y=True, aspect="equal", title=title)


def show_tiles(tiles: ArrayLike, columns: int, description: str) -> None:
    """Show uint8 `tiles` (count, height, width[, 3]) as a montage, `columns` to a row."""
    montage = plots.build_montage(tiles, columns, gap_value=255)
    fig, ax = plots.figure(size=(9, 9 * montage.shape[0] / montage.shape[1] + 0.1))
    plots.image(ax, montage, interpolation="nearest")
    ax.set_axis_off()
    plots.show(fig, description)
