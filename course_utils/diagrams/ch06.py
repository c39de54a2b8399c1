"""Drawings for chapter 06: CTC's lattice and its paths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from course_utils import plots, widgets


def _find_active_nodes(transitions: np.ndarray, frames: int) -> np.ndarray:
    """Return a mask (time, states) of the nodes that a complete path passes through."""
    counts = np.stack([np.linalg.matrix_power(transitions, n) for n in range(frames)])
    return counts[:, :2].sum(axis=1) * counts[::-1, :, -2:].sum(axis=2) > 0


def draw_lattice(
    ax: Axes,
    states: str,
    transitions: np.ndarray,
    values: np.ndarray,
    title: str,
    decimals: int | None = None,
    route: Sequence[int] = (),
) -> None:
    """Draw nodes shaded by `values` (time, states), and labelled with them if given `decimals`."""
    frames = len(values)
    active = _find_active_nodes(transitions, frames)
    edges = [(n, r, s) for n in range(frames - 1) for r, s in np.argwhere(transitions)]
    lines: Any = [[(n, r), (n + 1, s)] for n, r, s in edges]
    colours = [plots.INK if active[n, r] and active[n + 1, s] else "#dddddd" for n, r, s in edges]
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.9))
    ax.plot(route, color=plots.ORANGE, linewidth=4)
    for (n, s), value in np.ndenumerate(values):
        on_route = n < len(route) and route[n] == s
        fill = plots.ORANGE if on_route else colormaps["Blues"](0.5 * value**0.5)
        outline = plots.INK if active[n, s] else "#cccccc"
        style = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": outline}
        text = states[s] if decimals is None else f"{value:.{decimals}f}"
        ax.text(n, s, text, ha="center", va="center", family="monospace", bbox=style)
    ax.set(title=title, xlabel="frame $n$", ylabel="state $s$", xticks=range(frames))
    ax.set(xlim=(-0.4, frames - 0.6), ylim=(len(states) - 0.5, -0.5), frame_on=False)
    labels = [f"{s}: {symbol}" for s, symbol in enumerate(states)]
    ax.set_yticks(range(len(states)), labels, family="monospace")
    ax.tick_params(length=0)


def build_views(
    states: str, transitions: np.ndarray, variables: Sequence[np.ndarray], frame: int, table: str
) -> list[widgets.View]:
    """Show the path counts `variables`, (alpha, beta), up to `frame`, and its largest node."""
    alpha, beta = variables
    counts = {"forward": alpha, "backward": beta, "whole paths": alpha * beta}[table].copy()
    state = int((alpha * beta)[frame].argmax())
    is_backward = table == "backward"
    counts[slice(frame) if is_backward else slice(frame + 1, None)] = np.nan
    source = frame + 1 if is_backward else frame - 1
    linked = transitions[state] if is_backward else transitions[:, state]
    marks = [(state, frame, 1, 1)]
    if table == "whole paths":
        arithmetic = f"{alpha[frame, state]:.0f} forward × {beta[frame, state]:.0f} backward = "
    elif 0 <= source < len(counts):
        marks += [(int(other), source, 1, 1) for other in np.flatnonzero(linked)]
        arithmetic = " + ".join(f"{count:.0f}" for count in counts[source, linked > 0]) + " = "
    else:
        arithmetic = "the recursion starts here, with "
    title = f"Number of paths ({table}): a row a state, a column a frame"
    labels: Any = {"row_labels": [*states], "column_labels": [*map(str, range(len(counts)))]}
    grid = widgets.Grid(counts.T, title, marks=marks, number_format=".0f", **labels)
    node = f'Frame {frame}, state {state} ("{states[state]}"): {arithmetic}'
    total = alpha[-1, -2:].sum()
    summary = f'Paths of {len(counts)} frames that spell "{states[1::2]}": {total:.0f}.'
    return [grid, widgets.Note(f"{node}{counts[frame, state]:.0f}."), widgets.Note(summary)]


def draw_path_bars(ax: Axes, paths: plots.Scores) -> None:
    """Draw a bar for each label, made of its `paths`' probabilities, with the best highlighted."""
    best = max(max(group.values()) for group in paths.values())
    for row, group in enumerate(paths.values()):
        names = sorted(group, key=group.__getitem__, reverse=True)
        widths = np.array([group[name] for name in names])
        colours = [plots.ORANGE if width == best else plots.SKY for width in widths]
        bars = ax.barh(row, widths, left=widths.cumsum() - widths, color=colours, edgecolor="white")
        texts = [name if group[name] > 0.035 else "" for name in names]
        ax.bar_label(bars, texts, label_type="center", family="monospace", size=9)
    ax.set_yticks(range(len(paths)), [f'"{label}"' for label in paths])
    ax.set(xlabel="probability (each block is one path)", ylabel="label")
    ax.invert_yaxis()
