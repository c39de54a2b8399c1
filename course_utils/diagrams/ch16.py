"""Figures for chapter 16: videos, and the models that learn from them."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from course_utils import plots
from course_utils.diagrams.boxes import PALE_ORANGE, create_canvas, draw_arrow, draw_box, draw_chain


def show_videos(groups: Mapping[str, np.ndarray]) -> None:
    """Show each named group of videos (count, time, height, width, 1), a video to a row."""
    fig, axes = plots.figure(1, len(groups), size=(8.5, 2.6))
    for ax, (name, videos) in zip(axes, groups.items()):
        frames = np.concatenate(videos[..., 0]).clip(0, 1)
        plots.image(ax, plots.build_montage(frames, videos.shape[1], 1), name)
        ax.set(xlabel="time →", ylabel="video")
    plots.show(fig, "Three videos of a moving digit, and three in which every frame is unrelated.")


def show_visnet(retinas: np.ndarray, firing: np.ndarray, sources: Sequence[np.ndarray]) -> None:
    """Images (2, side, side), firing (layers, 2, cells), and each layer's (cells, synapses)."""
    size = round(firing.shape[-1] ** 0.5)
    levels = [retinas, *firing.reshape(len(firing), -1, size, size)]
    fig, axes = plots.figure(1, len(levels), size=(9, 3.9))
    for level, (ax, images) in enumerate(zip(axes, levels)):
        plots.image(ax, plots.build_montage(images, 1), f"Layer {level}" if level else "Retina")
    for ax, images, connections in zip(axes, levels, sources):
        rows, columns = np.divmod(connections[size * (size + 1) // 2], images.shape[-1])
        ax.scatter(columns, rows, s=4, color=plots.ORANGE, linewidths=0)
    axes[0].set_ylabel("two positions of one letter")
    plots.show(fig, "A letter in two positions, and the cells that fire in each of four layers.")


def show_best_cells(firing: plots.NamedArrays, bits: plots.NamedArrays, letters: str) -> None:
    """Firing is (letters, positions, cells), and bits (letters, cells). Two networks are drawn."""
    fig, ax = plots.figure(size=(9.5, 3.2))
    ax.remove()
    grid = fig.add_gridspec(2, len(letters) + 1, width_ratios=[1] * len(letters) + [2.3])
    for row, name in enumerate(list(firing)[:2]):
        for column, cell in enumerate(bits[name].argmax(axis=1)):
            ax = fig.add_subplot(grid[row, column])
            title = "" if row else f"Best cell for {letters[column]}"
            plots.image(ax, firing[name][..., cell], title, aspect="auto", cmap="cividis")
            ax.set_yticks(range(len(letters)), letters)
            ax.set(xlabel="position" if row else "", ylabel="" if column else name)
    ax = fig.add_subplot(grid[:, -1])
    for (name, values), style in zip(bits.items(), ["-", "--", "-.", ":"]):
        ax.plot(range(1, 201), np.sort(values.max(axis=0))[::-1][:200], style, label=name)
    ax.set(xlabel="cells, best first", ylabel="information (bits)", ylim=0)
    ax.legend()
    plots.show(fig, "Trace-rule cells fire for one letter in many positions, and carry most bits.")


def show_unmixing(mixed: np.ndarray, whitened: np.ndarray, slow: np.ndarray) -> None:
    """Three pairs of signals, each (time, 2), against time and against each other."""
    stages = {"The mixtures": mixed, "Whitened by PCA": whitened, "Rotated by SFA": slow}
    fig, axes = plots.figure(2, 3, size=(9, 4.2), height_ratios=[1, 1.3])
    for (top, bottom), (name, signals) in zip(axes.T, stages.items()):
        top.plot(signals / signals.std(axis=0) + [2.2, -2.2], linewidth=1)
        top.set(title=name, xlabel="frame", yticks=[2.2, -2.2], yticklabels=["first", "second"])
        bottom.plot(*signals.T, color=plots.GREY, linewidth=0.8)
        bottom.set(xlabel="first", ylabel="second", xlim=(-2.2, 2.2), ylim=(-2.2, 2.2), aspect=1)
    plots.show(fig, "Two mixed waves stay mixed under PCA, and are separated by SFA.")


def show_cells(groups: Mapping[str, tuple[np.ndarray, np.ndarray]], description: str) -> None:
    """Show each group's filters (cells, count, size, size) and rates (cells, angles, phases)."""
    widths = [len(filters) for filters, _ in groups.values()]
    count = next(iter(groups.values()))[0].shape[1]
    layout = {"width_ratios": widths, "height_ratios": [count, 0.8], "squeeze": False}
    fig, axes = plots.figure(2, len(groups), (9.5, 0.82 * count + 1.2), **layout)
    for (top, bottom), (name, (filters, rates)) in zip(axes.T, groups.items()):
        scaled = np.hstack(list(filters / np.abs(filters).max(axis=(2, 3), keepdims=True)))
        tiles = scaled.reshape(-1, *filters.shape[2:])
        plots.image(top, plots.build_montage(tiles, len(filters)), name, signed=True, aspect="auto")
        tuning = plots.build_montage(rates / rates.max(axis=(1, 2), keepdims=True), len(rates))
        plots.image(bottom, tuning, aspect="auto")
        bottom.set_xlabel("phase, for each cell")
    axes[0, 0].set_ylabel("filters")
    axes[1, 0].set_ylabel("angle")
    plots.show(fig, description)


def show_hierarchy(layers: Sequence[tuple[int, int, int]], map_size: int) -> None:
    """Layers are (window, stride, width), on an image of the given size."""
    fig, ax = create_canvas(9, 2.4)
    stages = [((1.2, 1.85), f"image\n{map_size}×{map_size}")]
    for index, (size, stride, width) in enumerate(layers, 1):
        map_size = (map_size - size) // stride + 1
        stages += [((1.2 + 2.3 * index, 1.85), f"{map_size}×{map_size} nodes\nof {width} outputs")]
        ax.text(0.05 + 2.3 * index, 2.0, f"{size}×{size}\nwindows", ha="center", size=9)
    draw_chain(ax, stages)
    ax.text(0.3, 0.5, "inside\na node:", va="center", size=11)
    names = ["window", "SFA", "expand", "SFA", "clip to ±4"]
    draw_chain(ax, [((2 + 1.5 * k, 0.5), name, PALE_ORANGE) for k, name in enumerate(names)])
    plots.show(fig, "Three layers of nodes, each of which applies SFA, expands, and applies SFA.")


def show_slow_outputs(
    outputs: Mapping[str, np.ndarray], classes: np.ndarray, names: str, poses: np.ndarray
) -> None:
    """The first two of each set of outputs, and the first set's best match to position."""
    title, first = next(iter(outputs.items()))
    best = np.abs(np.corrcoef(poses[:, 1], first.T)[0, 1:]).argmax()
    panels = [(name, y[:, 0], y[:, 1], "output 1", "output 2") for name, y in outputs.items()]
    panels.append((title, poses[:, 1], first[:, best], "position (pixels)", f"output {best + 1}"))
    fig, axes = plots.figure(1, len(panels), size=(9.5, 2.6))
    for ax, (title, x, y, xlabel, ylabel) in zip(axes, panels):
        for label, (name, marker) in enumerate(zip(names, cycle("os^D"))):
            indices = np.flatnonzero(classes == label)[:150]
            ax.scatter(x[indices], y[indices], s=7, marker=marker, label=name, linewidths=0)
        ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", markerscale=2.5)
    plots.show(fig, "The slowest outputs cluster by letter, and a later one follows position.")


def show_shared_network() -> None:
    fig, ax = create_canvas(8.5, 2.5)
    heights = (2.1, 1.25, 0.4)
    encoders = [draw_box(ax, (3.1, y), "encoder") for y in heights]
    for name, y, encoder in zip(["labelled digit", "frame n", "frame n + 1"], heights, encoders):
        draw_arrow(ax, draw_box(ax, (0.9, y), name, "white"), encoder)
    head = draw_box(ax, (5.2, 2.1), "ten logits")
    distance = draw_box(ax, (5.2, 0.82), "distance D")
    for encoder, end in zip(encoders, [head, distance, distance]):
        draw_arrow(ax, encoder, end)
    draw_arrow(ax, head, draw_box(ax, (7.4, 2.1), "cross-entropy", PALE_ORANGE))
    draw_arrow(ax, distance, draw_box(ax, (7.4, 0.82), "coherence loss", PALE_ORANGE))
    plots.show(fig, "One CNN serves a labelled digit and two frames, feeding two losses.")


def show_tolerance(panels: Mapping[str, tuple[ArrayLike, Mapping[str, Sequence[float]]]]) -> None:
    """For each kind of change, its amounts and every network's accuracy at them."""
    fig, axes = plots.create_panels([""] * len(panels), (8.5, 3.2), ylabel="accuracy (%)")
    for ax, (change, (amounts, lines)) in zip(axes, panels.items()):
        curves = {name: (amounts, 100 * np.array(scores)) for name, scores in lines.items()}
        plots.draw_curves(ax, curves, legend=False, xlabel=change, xticks=amounts, ylim=(0, 100))
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    plots.show(fig, "Accuracy falls with shift and angle, and least after training on videos.")


def show_distances(matrices: Mapping[str, np.ndarray], frames: int) -> None:
    """Square matrices of distances between the frames of several videos, each `frames` long."""
    fig, axes = plots.figure(1, len(matrices), size=(9, 3.1))
    for ax, (name, matrix) in zip(axes, matrices.items()):
        drawn = plots.image(ax, matrix / matrix.mean(), name.capitalize(), vmin=0, vmax=1.4)
        ticks = np.arange(0, len(matrix), frames)
        ax.set(xlabel="frame, video by video", xticks=ticks, yticks=ticks)
    axes[0].set(ylabel="frame, video by video")
    fig.colorbar(drawn, ax=axes, label="distance / mean distance", shrink=0.85)
    plots.show(fig, "Distances between frames; training on videos makes a dark block for each.")
