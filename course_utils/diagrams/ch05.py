"""Drawings for chapter 05: recurrent cells, their gates, and what they remember."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.patches import Ellipse

from course_utils import plots
from course_utils.diagrams.boxes import PALE_ORANGE, create_canvas, draw_arrow, draw_box, draw_path


def show_context() -> None:
    """Show one ring that reads as a zero or as a letter, according to its neighbours."""
    fig, ax = create_canvas(7, 1.1)
    for left, text in [(0.7, "2 48"), (4.3, "C AT")]:
        for index, character in enumerate(text):
            ax.text(left + 0.62 * index, 0.5, character, size=46, ha="center", va="center")
        ax.add_patch(Ellipse((left + 0.62, 0.57), 0.37, 0.44, fill=False, lw=4.5, color=plots.BLUE))
    plots.show(fig, "2048 and COAT, in which the zero and the letter O are the very same ring.")


def show_unrolled() -> None:
    """Show a recurrent cell unrolled over four steps."""
    fig, ax = create_canvas(7.4, 2.3)
    previous = draw_box(ax, (0.4, 1.15), "$h_0 = 0$", "white")
    for n in range(1, 5):
        x = 0.35 + 1.6 * n
        cell = draw_box(ax, (x, 1.15), "cell")
        draw_arrow(ax, previous, cell, "$U$", 0.52)
        draw_arrow(ax, draw_box(ax, (x, 0.15), f"$x_{n}$", "white"), cell, "$W$", 0.45)
        draw_arrow(ax, cell, draw_box(ax, (x, 2.05), f"$h_{n}$", PALE_ORANGE))
        previous = cell
    plots.show(fig, "Four copies of one cell in a row; each takes an input and the previous state.")


def show_lstm() -> None:
    """Show the data flow through an LSTM cell."""
    fig, ax = create_canvas(7.6, 2.9)
    inputs = draw_box(ax, (3.7, 0.18), "$x_n$ and $h_{n-1}$", "white")
    gates = {"forget $f$": 1.9, "input $i$": 3.1, "candidate $g$": 4.4, "output $o$": 6.5}
    f, i, g, o = (draw_box(ax, (x, 1.05), name) for name, x in gates.items())
    centres = (1.9, 2.6), (3.7, 1.85), (6.5, 1.85)
    keep, write, emit = (draw_box(ax, centre, "×", PALE_ORANGE) for centre in centres)
    add = draw_box(ax, (3.7, 2.6), "+", PALE_ORANGE)
    states = {"$c_{n-1}$": (0.4, 2.6), "$c_n$": (5.6, 2.6), "$h_n$": (7.3, 1.85)}
    old, new, output = (draw_box(ax, centre, name, "white") for name, centre in states.items())
    draw_path(ax, [old, keep, add, new, draw_box(ax, (5.6, 1.85), "tanh"), emit, output])
    for path in [f, keep], [i, write, add], [g, write], [o, emit]:
        draw_path(ax, [inputs, *path])
    plots.show(fig, "An LSTM cell: the memory runs along the top, through one product and one sum.")


def show_bidirectional() -> None:
    """Show a bidirectional layer unrolled over four steps."""
    fig, ax = create_canvas(7.6, 2.7)
    forward = [draw_box(ax, (0.55 + 1.9 * n, 0.95), "forward") for n in range(4)]
    backward = [draw_box(ax, (1.45 + 1.9 * n, 1.6), "backward", PALE_ORANGE) for n in range(4)]
    for n, cells in enumerate(zip(forward, backward)):
        inputs = draw_box(ax, (1.45 + 1.9 * n, 0.17), f"$x_{n + 1}$", "white")
        output = draw_box(ax, (0.55 + 1.9 * n, 2.5), f"output {n + 1}", "white")
        for cell in cells:
            draw_path(ax, [inputs, cell, output])
    draw_path(ax, forward)
    draw_path(ax, backward[::-1])
    plots.show(fig, "Two rows of cells run in opposite directions, and both feed each output.")


def show_translator() -> None:
    """Show the encoder and the decoder on one example."""
    fig, ax = create_canvas(8.8, 2.1)
    previous = draw_box(ax, (1.6, 1.05), " " * 10 + "bidirectional encoder" + " " * 10)
    for x, word in [(0.5, "nine"), (1.55, "hundred"), (2.55, "and"), (3.25, "six")]:
        draw_arrow(ax, draw_box(ax, (x - 0.2, 0.15), word, "white"), previous)
    for n, (symbol, output) in enumerate(pairwise(["END", "9", "0", "6", "END"])):
        x = 4.7 + 1.2 * n
        cell = draw_box(ax, (x, 1.05), "decoder", PALE_ORANGE)
        draw_arrow(ax, previous, cell, "" if n else "context", 0.68)
        draw_arrow(ax, draw_box(ax, (x, 0.15), symbol, "white"), cell)
        draw_arrow(ax, cell, draw_box(ax, (x, 1.9), output, "white"))
        previous = cell
    plots.show(fig, "An encoder reads 'nine hundred and six', and a decoder writes 9, 0, 6, END.")


def show_scores(lags: Sequence[int], scores: Mapping[str, np.ndarray], baseline: float) -> None:
    """Show each (lags, runs) array of `scores` as dots, with a line through its medians."""
    fig, ax = plots.figure()
    for index, (name, table) in enumerate(scores.items()):
        x = np.multiply(lags, 0.91 + 0.06 * index)
        style = ["o-", "s--", "^-", "D--"][index % 4]
        ax.plot(x, 100 * np.median(table, axis=1), style, color=plots.PALETTE[index], label=name)
        ax.plot(x, 100 * table, ".", color=plots.PALETTE[index], alpha=0.6)
    ax.axhline(100 * baseline, color=plots.GREY, linestyle=":", label="guessing")
    ax.set(xscale="log", xlabel="lag (steps)", ylabel="letter recalled (%)", ylim=(0, 104))
    ax.set_xticks(lags, [str(lag) for lag in lags])
    ax.minorticks_off()
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plots.show(fig, "Recall against lag: chrono biases keep it high; the others fall to guessing.")


def show_gates(values: Mapping[str, np.ndarray], texts: Sequence[str]) -> None:
    """Show a row for each (sequences, time, units) array of `values`, and a column a text."""
    fig, axes = plots.figure(len(values), len(texts), (9, 4.8), sharex="col", sharey=True)
    for row, (name, array) in zip(axes, values.items()):
        limit = np.abs(array).max()
        colours, vmin, vmax = ("RdBu_r", -limit, limit) if array.min() < 0 else ("Blues", 0, 1)
        for ax, sequence, text in zip(row, array, texts):
            image = ax.imshow(sequence.T, cmap=colours, vmin=vmin, vmax=vmax, aspect="auto")
            ax.set_xticks(range(len(text)), list(text), size=8)
            ax.set_title(f"{name.capitalize()}, starting with {text[0]}")
        row[0].set_ylabel("unit")
        fig.colorbar(image, ax=row, pad=0.01, aspect=10)
    fig.supxlabel("input at each step", size=10)
    plots.show(fig, "An LSTM's gates and memory: the memory of the letter lasts and grows.")


def show_influence(masks: Mapping[str, np.ndarray]) -> None:
    """Show `masks` (input step, output step) of whether the input affects the output."""
    fig, axes = plots.figure(1, len(masks), (7.5, 2.7), sharey=True)
    for ax, (name, table) in zip(axes, masks.items()):
        steps = np.arange(len(table))
        ax.pcolormesh(steps, steps, table, cmap="Blues", vmin=-0.1, vmax=1.3, edgecolor="white")
        ax.set(title=name, xlabel="output that changed", xticks=steps, yticks=steps, aspect=1)
    axes[0].set(ylabel="perturbed input", ylim=axes[0].get_ylim()[::-1])
    plots.show(fig, "Each direction's influence is a triangle; together they fill the square.")
