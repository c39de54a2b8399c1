"""Figures in the course's one style. Each is shown with a description, which is its alt text."""

import html
import io
import math
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import batched, chain, cycle, repeat
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image

# Okabe and Ito's colours, which colour-blind readers can distinguish.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
YELLOW = "#f0e442"
GREY = "#8a8f98"
INK = "#1f2937"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, YELLOW]

type Arrays = Sequence[np.ndarray] | np.ndarray
type NamedArrays = Mapping[str, np.ndarray]
type Names = Sequence[str]
type Rows = Mapping[str, Iterable[ArrayLike]]  # the images of each labelled row
type Scores = Mapping[str, Mapping[str, float]]  # by row, then by column
type Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]  # the (x, y) coordinates of each line


def apply_style() -> None:
    """Set Matplotlib's defaults to the course's style."""
    mpl.rc("figure", dpi=100, facecolor="white", titlesize=11)
    mpl.rc("font", size=10)
    mpl.rc("text", color=INK)
    mpl.rc("axes", edgecolor=GREY, labelcolor=INK, titlesize=10, axisbelow=True)
    mpl.rc("axes", prop_cycle=cycler(color=PALETTE))
    mpl.rc("axes.spines", top=False, right=False)
    mpl.rc("grid", color="#e6e6e6")
    for axis in "xtick", "ytick":
        mpl.rc(axis, color=GREY, labelcolor=INK, labelsize=9)
    mpl.rc("legend", frameon=False, fontsize=9)
    mpl.rc("lines", linewidth=1.8, markersize=5)


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.5, 3.4), **options: Any
) -> tuple[Figure, Any]:
    """Create a figure in the course's style.

    Args:
        rows: The number of rows of axes.
        columns: The number of columns of axes.
        size: The figure's (width, height), in inches.
        **options: Passed to `Figure.subplots`, such as `sharey`.

    Returns:
        The figure, and its axes: one `Axes` or an array of them, as from `plt.subplots`.
    """
    apply_style()
    fig = Figure(figsize=size, layout="constrained")
    FigureCanvasAgg(fig)
    return fig, fig.subplots(rows, columns, **options)


def create_panels(
    titles: Collection[str], size: tuple[float, float], xlabel: str = "", ylabel: str = ""
) -> tuple[Figure, Any]:
    """Create a row of axes with one of `titles` each, which share their vertical axis."""
    fig, [axes] = figure(1, len(titles), size, sharey=True, squeeze=False)
    for ax, title in zip(axes, titles):
        ax.set_title(title[:1].upper() + title[1:], parse_math=False)
        ax.set_xlabel(xlabel)
    axes[0].set_ylabel(ylabel)
    return fig, axes


def hide_axes(ax: Axes, invert_y: bool = False, **settings: Any) -> None:
    """Pass `settings` to `Axes.set`, and hide the frame and ticks. `invert_y` points y down."""
    ax.set(**settings)
    if invert_y:
        ax.invert_yaxis()
    ax.set_axis_off()


def render_figure(fig: Figure) -> Image.Image:
    """Rasterise `fig` to an RGB image, cropped to its contents."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # A user's label may be in a script that the font lacks; the plot is still worth showing.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        fig.savefig(buffer, format="tiff", bbox_inches="tight", pad_inches=0.06)
    return Image.open(buffer).convert("RGB")


def _quantise_colours(rgb: Image.Image, colour_count: int) -> Image.Image:
    """Reduce `rgb` to a palette that spans its range, so that thin lines keep their hue."""
    reduced = rgb.quantize(colour_count, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    # Each entry then moves to the mean of its pixels, so that a flat background keeps its shade.
    indices = np.asarray(reduced).ravel()
    counts = np.bincount(indices).clip(1)
    means = [np.bincount(indices, np.asarray(band).ravel()) / counts for band in rgb.split()]
    reduced.putpalette(np.transpose(means).round().astype(np.uint8).tobytes())
    return reduced


def encode_png(fig: Figure) -> bytes:
    """Encode `fig` as a PNG of 256 colours, a third of the size of a full-colour one."""
    buffer = io.BytesIO()
    _quantise_colours(render_figure(fig), 256).save(buffer, format="png")
    return buffer.getvalue()


def show(fig: Figure, description: str) -> None:
    """Display a figure as a PNG.

    Args:
        fig: A figure from `figure`.
        description: The alt text, which is stored as the output's plain-text form.
    """
    display({"image/png": encode_png(fig), "text/plain": description}, raw=True)


def image(
    ax: Axes, pixels: ArrayLike, title: str = "", signed: bool = False, **options: Any
) -> AxesImage:
    """Draw a greyscale or colour image, without ticks.

    Args:
        ax: The axes to draw on.
        pixels: (height, width), optionally with 1 or 3 channels. uint8 values are drawn on the
            scale 0 to 255, floats within [0, 1] on that scale, and others on their own range.
        title: The heading, which is never parsed as mathematics.
        signed: Whether to draw zero white, positive values red and negative values blue.
        **options: Passed to `Axes.imshow`, such as `cmap` or `vmax`.

    Returns:
        The Matplotlib image, for use with `Figure.colorbar`.
    """
    array = np.asarray(pixels)
    if array.ndim == 3 and array.shape[-1] == 1:
        array = array[..., 0]
    defaults: dict[str, Any] = {"cmap": "gray"}
    if signed:
        limit = float(np.nanmax(np.abs(array))) or 1.0
        defaults = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    elif array.dtype == np.uint8:
        defaults |= {"vmin": 0, "vmax": 255}
    elif np.nanmin(array) >= 0 and np.nanmax(array) <= 1:
        defaults |= {"vmin": 0, "vmax": 1}
    artist = ax.imshow(array, **defaults | options)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#d0d0d0")
    ax.set_title(title, parse_math=False)
    return artist


def draw_images(axes: Any, images: Iterable, titles: Iterable[str] = (), **options: Any) -> None:
    """Call `image(**options)` for each of `images`, on successive `axes` and under `titles`."""
    for ax, pixels, title in zip(axes, images, chain(titles, repeat(""))):
        image(ax, pixels, title, **options)


def gallery(
    images: Iterable[ArrayLike],
    titles: Iterable[object] = (),
    *,
    description: str,
    columns: int = 10,
    width: float = 9.0,
    **options: Any,
) -> None:
    """Show a grid of images, each under its title.

    Args:
        images: Arrays (height, width), optionally with 1 or 3 channels. Their sizes may differ.
        titles: The heading of each image.
        description: The figure's alt text.
        columns: The maximum number of images in a row.
        width: The figure's maximum width, in inches.
        **options: Passed to `image`, for each image.
    """
    arrays = [np.asarray(pixels) for pixels in images]
    names = [str(title) for title in titles]
    if not arrays:  # as when a model makes no errors
        print("There are no images to show.")
        return
    columns = min(columns, len(arrays))
    rows = math.ceil(len(arrays) / columns)
    aspect = max(array.shape[0] / array.shape[1] for array in arrays)
    cell = min(width / columns, 2.2 / aspect)
    title_lines = max((name.count("\n") + 1 for name in names), default=0)
    size = (cell * columns, rows * (cell * aspect + 0.2 * title_lines + 0.04))
    fig, axes = figure(rows, columns, size, squeeze=False)
    draw_images(axes.flat, arrays, names, **options)
    for ax in axes.flat[len(arrays) :]:
        ax.remove()
    show(fig, description)


def build_montage(tiles: ArrayLike, columns: int, gap_value: float = np.nan) -> np.ndarray:
    """Tile (count, height, width[, 3]) into rows of `columns`, divided by lines of `gap_value`.

    NaN is drawn transparent. uint8 tiles, which cannot hold it, get white lines instead.
    """
    array = np.asarray(tiles)
    gap_value = 255 if array.dtype == np.uint8 and np.isnan(gap_value) else gap_value
    array = array.astype(np.result_type(array, gap_value))
    padding = [(0, -len(array) % columns), (0, 1), (0, 1), (0, 0)][: array.ndim]
    padded = np.pad(array, padding, constant_values=gap_value)
    return np.vstack([np.hstack(row) for row in batched(padded, columns)])[:-1, :-1]


def show_image_rows(
    rows: Rows, description: str, *, titles: Names = (), tile_width: float = 0.85, **options: Any
) -> None:
    """Show a labelled row for each sequence of equally sized images.

    Args:
        rows: Each row's label, and its images: (height, width), optionally with 1 or 3 channels.
        description: The figure's alt text.
        titles: The heading of each column.
        tile_width: An image's width in inches, reduced if the longest row would exceed the page.
        **options: Passed to `image`, for each row.
    """
    arrays = {label: np.array(list(images)) for label, images in rows.items()}
    options.setdefault("interpolation", "nearest")
    column_count = max(map(len, arrays.values()))
    tile_width = min(tile_width, 8 / column_count)
    heights = [tile_width * array.shape[1] / array.shape[2] for array in arrays.values()]
    size = (tile_width * column_count + 1.5, sum(heights) + 0.1 * len(rows) + 0.2)
    fig, axes = figure(len(rows), 1, size, height_ratios=heights, squeeze=False)
    for ax, (label, array) in zip(axes[:, 0], arrays.items()):
        extent = (0, len(array), array.shape[1] / array.shape[2], 0)
        image(ax, np.hstack(list(array)), **options, extent=extent)
        ax.vlines(range(1, len(array)), 0, extent[2], color="white", linewidth=2.5)
        ax.set(xlim=(0, column_count), ylim=extent[2:], frame_on=False)
        ax.set_ylabel(label, rotation=0, ha="right", va="center", parse_math=False)
    axes[0, 0].set_xticks(np.arange(len(titles)) + 0.5, titles, parse_math=False)
    axes[0, 0].tick_params(labeltop=True, labelbottom=False, length=0)
    show(fig, description)


def annotate_cells(ax: Axes, texts: ArrayLike, colours: ArrayLike = INK, **options: Any) -> None:
    """Write `texts` (rows, columns) in a matrix's cells; `colours` broadcasts to that shape."""
    for (row, column), text in np.ndenumerate(texts):
        colour = np.broadcast_to(colours, np.shape(texts))[row, column]
        ax.text(column, row, str(text), ha="center", va="center", color=colour, **options)


def draw_outline(ax: Axes, row: int, column: int, height: int, width: int) -> None:
    """Outline the `height` × `width` cells of an image whose top left is (`row`, `column`)."""
    ax.add_patch(Rectangle((column - 0.5, row - 0.5), width, height, fill=False, ec=ORANGE, lw=2.5))


def draw_matrix(
    ax: Axes,
    values: ArrayLike,
    texts: ArrayLike,
    row_labels: Sequence[object] = (),
    column_labels: Sequence[object] = (),
    **options: Any,
) -> None:
    """Shade `values` (rows, columns) with `imshow(**options)`, under `texts` of the same shape."""
    artist = ax.imshow(values, options.pop("cmap", "Blues"), **options)
    luminance = np.dot(artist.to_rgba(np.asarray(values)), [0.3, 0.59, 0.11, 0])
    annotate_cells(ax, texts, np.where(luminance < 0.5, "white", INK), size=9)
    ax.set_xticks(range(len(column_labels)), map(str, column_labels), parse_math=False)
    ax.set_yticks(range(len(row_labels)), map(str, row_labels), parse_math=False)


def draw_curves(ax: Axes, lines: Curves, legend: bool = True, **settings: Any) -> None:
    """Draw each named (x, y) of `lines` over a grid, and pass `settings` to `Axes.set`."""
    for (name, (x, y)), marker in zip(lines.items(), cycle("os^Dv")):
        ax.plot(x, y, marker=marker if np.size(x) <= 20 else "", label=name)
    ax.set(**settings)
    ax.grid(True)
    if legend and len(lines) > 1:
        ax.legend()


def curves(lines: Curves, *, xlabel: str, ylabel: str, description: str, **settings: Any) -> None:
    """Show a line plot, with a legend if it has several lines.

    Args:
        lines: Each line's name, and its (x, y) coordinates: two arrays (count,).
        xlabel: The label of the horizontal axis.
        ylabel: The label of the vertical axis.
        description: The figure's alt text.
        **settings: Passed to `Axes.set`, such as `yscale`.
    """
    fig, ax = figure()
    draw_curves(ax, lines, xlabel=xlabel, ylabel=ylabel, **settings)
    show(fig, description)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table, as HTML and as plain text.

    Args:
        header: The heading of each column.
        rows: One entry for each column. Entries are converted by `str` and never parsed as markup.
    """
    lines = [[str(entry) for entry in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    plain_text = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def format_row(line: list[str], tag: str) -> str:
        # Jupyter reads text between two dollar signs as maths unless an element separates them.
        entries = (html.escape(entry).replace("$", "<span>$</span>") for entry in line)
        return "<tr>" + "".join(f"<{tag}>{entry}</{tag}>" for entry in entries) + "</tr>"

    body = "".join(format_row(line, "td") for line in lines[1:])
    markup = f"<table><thead>{format_row(lines[0], 'th')}</thead><tbody>{body}</tbody></table>"
    display({"text/html": markup, "text/plain": plain_text}, raw=True)


def animate(frames: Iterable[Figure | ArrayLike], description: str, seconds: float = 0.15) -> None:
    """Show a looping animated PNG. A viewer that cannot play it shows the first frame.

    Args:
        frames: Figures, or uint8 images (height, width[, 3]). All are resized to match the first.
        description: The animation's alt text.
        seconds: The duration of each frame.
    """
    rendered = (render_figure(frame) if isinstance(frame, Figure) else frame for frame in frames)
    images = [Image.fromarray(np.asarray(frame)) for frame in rendered]
    width, height = images[0].size
    strip = np.vstack([np.asarray(x.convert("RGB").resize((width, height))) for x in images])
    reduced = _quantise_colours(Image.fromarray(strip), 128)  # the frames must share one palette
    first, *rest = (reduced.crop((0, y, width, y + height)) for y in range(0, len(strip), height))
    buffer = io.BytesIO()
    first.save(buffer, format="png", save_all=True, append_images=rest, duration=1000 * seconds)
    display({"image/png": buffer.getvalue(), "text/plain": description}, raw=True)
