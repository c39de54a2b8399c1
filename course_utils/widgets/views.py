"""A panel's outputs. `render` returns the fields that the browser and the snapshot draw."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import ArrayLike
from PIL import Image

type Box = tuple[int, int, int, int]  # row, column, height, width


def apply_colour_map(
    values: np.ndarray, signed: bool, limit: float | None, cmap: str
) -> np.ndarray:
    """Map `values` to uint8 RGB, saturating at `limit` (by default, the largest magnitude)."""
    values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    intensity = values / (limit or np.abs(values).max(initial=0) or 1)
    if signed:
        intensity = (intensity + 1) / 2
    return colormaps["RdBu_r" if signed else cmap](intensity, bytes=True)[..., :3]


@dataclass
class Picture:
    """An image in a panel.

    Args:
        pixels: RGB (height, width, 3), or values (height, width) for the colour map.
        title: The caption.
        width: The displayed width in screen pixels.
        signed: Whether zero is white, positive values red and negative values blue.
        limit: The magnitude at which the colour saturates; by default, the largest.
        colours: The Matplotlib colour map, unless `signed`.
        marks: Rectangles to outline, each (row, column, height, width).
    """

    pixels: ArrayLike
    title: str = ""
    width: int = 220
    signed: bool = False
    limit: float | None = None
    colours: str = "gray"
    marks: Sequence[Box] = ()

    def render_rgb(self) -> np.ndarray:
        pixels = np.asarray(self.pixels)
        is_uint8 = pixels.dtype == np.uint8
        if pixels.ndim == 3 and pixels.shape[-1] == 3:
            return pixels if is_uint8 else (pixels.clip(0, 1) * 255).astype(np.uint8)
        limit = self.limit or (255 if is_uint8 else None)
        return apply_colour_map(pixels.reshape(pixels.shape[:2]), self.signed, limit, self.colours)

    def render(self) -> dict[str, Any]:
        rgb = self.render_rgb()
        Image.fromarray(rgb).save(buffer := io.BytesIO(), format="png", compress_level=1)
        png = base64.b64encode(buffer.getvalue()).decode()
        return vars(self) | {"pixels": png, "shape": rgb.shape[:2]}


@dataclass
class Grid:
    """A matrix in a panel, with each number printed in a shaded cell.

    Args:
        values: The matrix, (rows, columns). NaN leaves a cell empty.
        title: The caption.
        signed: Whether zero is white, positive values red and negative values blue.
            Rounding error left by cancellation is then printed as 0.
        limit: The magnitude at which the colour saturates; by default, the largest.
        marks: Rectangles to outline, each (row, column, height, width).
        row_labels: One string for each row.
        column_labels: One string for each column.
        number_format: The format specification of each number.
    """

    values: ArrayLike
    title: str = ""
    signed: bool = False
    limit: float | None = None
    marks: Sequence[Box] = ()
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    number_format: str = ".2g"

    def render(self) -> dict[str, Any]:
        values = np.atleast_2d(np.asarray(self.values, float))
        scale = self.limit or np.abs(values).max(initial=1, where=np.isfinite(values))
        values = np.where(np.abs(values) <= 1e-6 * scale * self.signed, 0.0, values)  # also -0.0
        numbers = [[format(value, self.number_format) for value in row] for row in values]
        texts = np.where(np.isnan(values), "", numbers).tolist()
        fills = apply_colour_map(values, self.signed, self.limit, "Blues")
        cell_width = max(24, 6 + 7 * max(len(text) for row in texts for text in row))
        colours = {"fills": fills, "is_dark": fills @ [0.3, 0.6, 0.1] < 130}
        return vars(self) | colours | {"values": texts, "cell_width": cell_width}


@dataclass
class Bars:
    """A bar chart in a panel.

    Args:
        values: Probabilities from 0 to 1, (count,).
        labels: One string for each bar.
        title: The caption.
    """

    values: ArrayLike
    labels: Sequence[str]
    title: str = ""

    def render(self) -> dict[str, Any]:
        return vars(self) | {"values": np.nan_to_num(np.asarray(self.values, float))}


@dataclass
class Note:
    """A line of text across a panel. The views after it start a new row.

    Args:
        text: Plain text, never interpreted as markup.
    """

    text: str

    def render(self) -> dict[str, Any]:
        return vars(self)


View = Picture | Grid | Bars | Note
