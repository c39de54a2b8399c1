"""The figures that show the RCN's layers, one function each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import findfont
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFont

from course_utils import plots
from course_utils.diagrams import outlines
from course_utils.diagrams.outlines import NAVY, PALE, PART_COLOURS, convert_to_rgb, paint_edges
from course_utils.plots import BLUE, GREEN, GREY, INK, ORANGE, RED

type TopBit = tuple[str, int, int]  # class, row, column

SAND = "#e3cf9f"
ARCS = ["top", "left", "bottom", "right"]
VOTE_COLOURS = LinearSegmentedColormap.from_list("", [SAND, "white", NAVY], N=33)
VOTE_STYLE: dict[str, Any] = {"cmap": VOTE_COLOURS, "vmin": -1, "vmax": 1}


def show_hierarchy() -> None:
    """The layers from class to pixels, as a tree with laterals."""
    layers = [  # name, how many nodes, marker, colour
        ("Classes: which objects, and where", 1, "s", BLUE),
        ("Part pools: how far each part moves", 3, "o", ORANGE),
        ("Parts: short pieces of outline", 3, "s", BLUE),
        ("Edge pools: how far each edge moves", 9, "o", ORANGE),
        ("Edges: 3×3 patch descriptors", 9, "s", BLUE),
        ("Surface: inside or out, and colour (chapter 12)", 18, "D", GREEN),
        ("Pixels", 18, "s", GREY),
    ]
    fig, ax = plots.figure(size=(8.5, 3.3))
    xs = [(np.arange(count) + 0.5) / count for _, count, _, _ in layers]
    for depth, (name, count, marker, colour) in enumerate(layers):
        if depth:
            parents = xs[depth - 1].repeat(count // len(xs[depth - 1]))
            ax.plot([parents, xs[depth]], [1 - depth, -depth], color=PALE, lw=1.2, zorder=0)
        if marker != "s":
            ax.plot(xs[depth], [-depth] * count, color=RED if marker == "o" else GREEN, linewidth=2)
        ax.plot(xs[depth], [-depth] * count, marker, color=colour, ms=7 if count > 9 else 11)
        ax.text(1.03, -depth, name, va="center")
    ax.text(1 / 3, -1.12, "lateral", color=RED, ha="center", va="top")
    plots.hide_axes(ax, xlim=(0, 1.7))
    plots.show(fig, "The RCN from the top: classes, part pools, parts, edge pools, edges, surface.")


def show_circle_channels(top: np.ndarray, arcs: np.ndarray, edges: np.ndarray) -> None:
    """Every channel of the circle's three feature layers."""
    grids = [top[..., 0], *arcs.transpose(2, 0, 1), edges[..., 0]]
    titles = ["Top layer:\ncircle", *(f"Middle layer:\n{a} arc" for a in ARCS), "Last layer:\nedge"]
    fig, axes = plots.figure(1, 6, size=(9, 2))
    for ax, grid, title, colour in zip(axes, grids, titles, [INK, *PART_COLOURS[:4] / 255, INK]):
        plots.image(ax, np.where(grid | ~edges[..., 0], 1, 0.88), title)
        ax.plot(*np.nonzero(grid)[::-1], "s", color=colour, markersize=6 if grid.sum() < 2 else 1)
    plots.show(fig, "One circle bit switches on one bit in each of four arc channels, then edges.")


def show_pool_states(states: np.ndarray, pool_radius: int, circle: np.ndarray) -> None:
    """Each arc's pool as a grid with its chosen state marked, and the circle that results."""
    fig, axes = plots.figure(1, 5, size=(9, 2.2))
    size = 2 * pool_radius + 1
    ticks = [-pool_radius, 0, pool_radius]
    extent = np.array([-1, 1, 1, -1]) * size / 2
    for ax, arc, state, colour in zip(axes, ARCS, states, PART_COLOURS):
        grid = np.resize(convert_to_rgb("#f2f3f5", "white"), (size, size, 3))
        grid[divmod(state, size)] = colour
        plots.image(ax, grid, f"{arc.title()} arc: state {state}", extent=extent)
        ax.set(xticks=ticks, yticks=ticks, xlabel="columns")
    axes[0].set_ylabel("rows")
    plots.image(axes[4], circle, "The result")
    plots.show(fig, "Four pools each choose one of 81 displacements, and the arcs come apart.")


def show_intervals(arcs: np.ndarray, intervals: Mapping[str, np.ndarray]) -> None:
    """Show each stage's (low, high) displacements (2, arcs, 2), at twice the circle's scale."""
    fig, axes = plots.figure(1, len(intervals), size=(9, 2.5))
    origins = arcs[:, arcs.shape[1] // 2]
    boxes = [(origins + 2 * bounds + [[[-1]], [[1]]])[..., ::-1] for bounds in intervals.values()]
    for ax, title, corners in zip(axes, intervals, boxes):
        plots.image(ax, paint_edges(arcs, convert_to_rgb("#e6e8ec"), (72, 72)), title)
        for low, high in zip(*boxes[0]):
            ax.add_patch(Rectangle(low, *(high - low), facecolor="white", edgecolor=GREY))
        for low, high, colour in zip(*corners, PART_COLOURS / 255):
            ax.add_patch(Rectangle(low, *(high - low), facecolor=colour))
    plots.show(fig, "Four arcs' intervals shrink as one arc after another chooses a displacement.")


def interpolate_samples(stages: Mapping[str, np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Frames that move from each sample (samples, parts, edges, 2) to the next, side by side."""
    font = ImageFont.truetype(findfont("DejaVu Sans"), 13)
    width = 3 * size
    heading = Image.new("RGB", (width * len(stages), 24), "white")
    for index, name in enumerate(stages):
        ImageDraw.Draw(heading).text(((index + 0.5) * width, 12), name, INK, font, anchor="mm")
    samples = np.array(list(stages.values())).swapaxes(0, 1)
    for start, end in zip(samples, np.roll(samples, -1, axis=0)):
        for fraction in (0, 0, 0, 0, 1 / 3, 2 / 3):
            between = np.round(start + fraction * (end - start)).astype(int)
            panels = np.hstack([outlines.paint_parts(points, size) for points in between])
            yield np.vstack([np.asarray(heading), panels.repeat(3, axis=0).repeat(3, axis=1)])


def show_descriptors(patches: np.ndarray) -> None:
    """The 48 patches, a row to each kind, with their lines in the channels' colours."""
    fig, ax = plots.figure(size=(9, 2.2))
    shades = np.where(np.arange(48)[:, None, None] < 32, patches, 1)
    plots.image(ax, plots.build_montage(shades, 16), **VOTE_STYLE)
    kinds, steps = np.divmod(np.arange(48), 16)
    colours = np.where(kinds[:, None] < 2, outlines.CHANNEL_COLOURS / 255, 1)
    outlines.draw_dashes(ax, 4 * np.c_[kinds, steps] + 1, steps * np.pi / 16, 3, color=colours)
    ax.set_yticks([1, 5, 9], ["0–15: inside left", "16–31: inside right", "32–47: internal"])
    ax.set_xticks(np.arange(1, 64, 8), [f"{22.5 * step:g}°" for step in range(8)])
    ax.set(xlabel="angle of the line", frame_on=False)
    plots.show(fig, "The 48 descriptors: 16 angles each of inside left, inside right and internal.")


def show_traced_letter(image: np.ndarray, descriptor_map: np.ndarray, votes: np.ndarray) -> None:
    """A letter, its descriptors, their votes, and a close view of its top."""
    fig, axes = plots.figure(1, 4, size=(9, 3.2), width_ratios=[1, 1, 1, 1.6])
    crop = np.s_[18:110, 38:90]
    plots.image(axes[0], outlines.paint_regions(image)[crop], "The image")
    plots.image(axes[1], outlines.paint_descriptor_map(descriptor_map)[crop], "Its descriptors")
    plots.image(axes[2], votes.clip(-1, 1)[crop], "Their votes", **VOTE_STYLE)
    plots.image(axes[3], votes.clip(-1, 1), "Close up", **VOTE_STYLE)
    rows, columns, channels = np.nonzero(descriptor_map)
    colours = outlines.CHANNEL_COLOURS[channels] / 255
    outlines.draw_dashes(axes[3], np.c_[rows, columns], channels * np.pi / 16, 1, color=colours)
    axes[3].set(xlim=(49, 78), ylim=(52, 20))
    plots.show(fig, "The letter i as descriptors, which vote IN within its outline and OUT beyond.")


def show_dictionary(
    offsets: np.ndarray, channels: np.ndarray, uses: np.ndarray, classes: Sequence[tuple]
) -> None:
    """The most used entries, and some classes, each (anchors, entries), built from them."""
    ranked = np.argsort(-uses, kind="stable")[:18]
    colours = np.repeat(convert_to_rgb(PALE), len(uses), axis=0)
    colours[ranked[:5]] = PART_COLOURS[:5]
    fig, (top, bottom) = plots.figure(2, 1, size=(9, 2.9), height_ratios=[1, 3])
    shades = [*colours[ranked[:5]], *convert_to_rgb(*[GREY] * 13)]
    tiles = [paint_edges(9 + offsets[n], shade, (19, 19)) for n, shade in zip(ranked, shades)]
    plots.image(top, np.hstack(tiles), "The most used entries (arrows point inside) and their uses")
    inward = channels[ranked, channels.shape[1] // 2] * np.pi / 16 + np.pi / 2
    for index in np.flatnonzero(channels[ranked, 0] < 32):
        dx, dy = 5 * np.cos(inward[index]), -5 * np.sin(inward[index])
        top.arrow(9 + 19 * index, 9, dx, dy, head_width=1.8, color=INK, linewidth=0.7)
    top.set_xticks(9 + 19 * np.arange(len(ranked)), uses[ranked])
    shapes = [(46 + xy[:, None] + offsets[ids], colours[ids, None]) for xy, ids in classes]
    strip = np.hstack([paint_edges(points, shade, (92, 92)) for points, shade in shapes])
    plots.image(bottom, strip, interpolation="nearest")
    plots.show(fig, "The most used dictionary entries, and six classes in which they recur.")


def _draw_top_layer(ax: Axes, top_bits: Sequence[TopBit], size: Sequence[int]) -> None:
    rows, columns = np.mgrid[8 : size[0] : 14, 8 : size[1] : 14]
    ax.plot(columns.ravel(), rows.ravel(), ".", color="#e3e6ea", markersize=3, zorder=0.5)
    badge = {"boxstyle": "round", "facecolor": RED, "edgecolor": "none"}
    for name, y, x in top_bits:
        ax.text(x, y, name, color="white", weight="bold", ha="center", va="center", bbox=badge)


def show_layers(
    name: str,
    *,
    anchors: np.ndarray,
    pairs: np.ndarray,
    part_displacements: np.ndarray,
    entries: np.ndarray,
    points: np.ndarray,
    edge_states: np.ndarray,
    descriptor_map: np.ndarray,
    mask: np.ndarray,
) -> None:
    """One sample in each layer of the hierarchy, from the class's bit to the filled shape."""
    size = mask.shape
    blank = np.ones((*size, 3))
    own_colours = PART_COLOURS[np.unique(entries, return_inverse=True)[1] % len(PART_COLOURS)]
    state_colours = colormaps["viridis"](edge_states / 24, bytes=True)[..., :3]
    panels = {
        "1. Top layer: one bit is on": blank,
        "2. Part pools and laterals": blank,
        "3. Parts, by dictionary entry": paint_edges(points, own_colours[:, None], size),
        "4. Edge pools: state 0 (dark) to 24": paint_edges(points, state_colours, size),
        "5. Descriptors, by channel": outlines.paint_descriptor_map(descriptor_map),
        "6. Flood fill (a stand-in)": convert_to_rgb("white", NAVY)[mask.astype(int)],
    }
    limits = {"xlim": (6, size[1] - 6), "ylim": (size[0] - 6, 6)}
    fig, axes = plots.figure(2, 3, size=(8.4, 5.9), subplot_kw=limits)
    plots.draw_images(axes.flat, panels.values(), panels, interpolation="nearest")
    top, pools, parts = axes[0]
    _draw_top_layer(top, [(name, size[0] // 2, size[1] // 2)], size)
    pools.add_collection(LineCollection(list(anchors[pairs][..., ::-1]), colors=PALE, zorder=1))
    pools.scatter(*anchors.T[::-1], s=20, color=own_colours / 255)
    arrows = np.c_[anchors[:, ::-1], part_displacements[:, ::-1]]
    pools.quiver(*arrows.T, color=INK, angles="xy", scale_units="xy", scale=1)
    label_positions: list[np.ndarray] = []
    for position, edges, entry in zip(anchors + part_displacements, points, entries, strict=True):
        dy, dx = 5.5 * (edges[-1] - edges[0]) / np.linalg.norm(edges[-1] - edges[0])
        label_position = position[::-1] + (-dy, dx)  # just outside the shape
        if all(np.abs(label_position - other).max() > 7 for other in label_positions):
            parts.text(*label_position, str(entry), size=8, ha="center", va="center")
            label_positions.append(label_position)
    plots.show(fig, f"One sample of {name} in every layer, from one bit to a filled shape.")


def show_scene(top_bits: Sequence[TopBit], descriptor_map: np.ndarray, mask: np.ndarray) -> None:
    """Show a scene's `top_bits`, its `descriptor_map` and its filled `mask`."""
    fig, axes = plots.figure(3, 1, size=(9, 5.4))
    titles = f"Top layer: {len(top_bits)} bits are on", "One descriptor map", "Flood fill"
    layers = outlines.paint_descriptor_map(descriptor_map), outlines.paint_regions(mask)
    plots.draw_images(axes, [np.ones((*mask.shape, 3)), *layers], titles, interpolation="nearest")
    _draw_top_layer(axes[0], top_bits, mask.shape)
    plots.show(fig, "Several top-layer bits make one descriptor map; two objects overlap and tear.")
