"""Figures of chapter 15's simple and complex cells."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Ellipse

from course_utils import plots
from course_utils.diagrams import boxes
from course_utils.diagrams.boxes import PALE_BLUE, PALE_ORANGE, create_canvas, draw_arrow, draw_box
from course_utils.diagrams.outlines import draw_dashes


def show_pipeline(steps: Sequence[str], description: str) -> None:
    """Boxes from left to right. Those of C layers are orange."""
    fig, ax = create_canvas(10.4, 1.1)
    widths = np.array([max(map(len, step.split("\n"))) + 8 for step in steps])
    centres = 10.4 * (widths.cumsum() - widths / 2) / widths.sum()
    fills = [PALE_ORANGE if step.startswith("C") else PALE_BLUE for step in steps]
    boxes.draw_chain(ax, zip([(x, 0.55) for x in centres], steps, fills))
    plots.show(fig, description)


def show_cell_diagram() -> None:
    """Three simple cells, with fields in different positions, that feed one complex cell."""
    fig, ax = create_canvas(7.5, 2.7)
    pooled = draw_box(ax, (6.3, 1.25), "complex cell:\nis any of\nthem active?", PALE_ORANGE)
    for index, y in enumerate([2.05, 1.25, 0.45]):
        ax.fill([0.3, 2.1, 2.1, 0.3], y + 0.36 * np.array([-1, -1, 1, 1]), color="#f0f0f0")
        for offset, colour, sign in zip((-1, 0, 1), (plots.SKY, plots.RED, plots.SKY), "−+−"):
            x = 0.75 + 0.45 * index + 0.2 * offset
            ax.add_patch(Ellipse((x, y), 0.19, 0.62, color=colour, linewidth=0))
            ax.text(x, y, sign, ha="center", va="center")
        ax.plot([2.1, 3.5], [y, y], color=plots.INK, linewidth=1)
        draw_arrow(ax, draw_box(ax, (3.5, y), "simple cell"), pooled)
    ax.text(1.2, 2.5, "Receptive fields", ha="center")
    plots.show(fig, "Three simple cells for upright bars in different positions feed one cell.")


def show_tuning(cells: Mapping[str, np.ndarray], angles: np.ndarray, phases: np.ndarray) -> None:
    """Each cell's responses, (angles, phases), as fractions of its largest."""
    fig, axes = plots.figure(1, len(cells), size=(9, 2.7), sharey=True)
    for ax, (name, rates) in zip(axes, cells.items()):
        drawn = ax.pcolormesh(phases, angles, rates / rates.max(), vmin=0, vmax=1)
        ax.set(title=name.capitalize(), xlabel="grating's phase (°)", xticks=range(-180, 181, 90))
    axes[0].set(ylabel="grating's angle (°)", yticks=range(0, 181, 45))
    fig.colorbar(drawn, label="fraction of largest response")
    plots.show(fig, "Only the complex cell responds to its angle at every phase of the grating.")


def show_neocognitron(filters: np.ndarray, outputs: np.ndarray, names: str) -> None:
    """Show first-stage `filters` (count, 5, 5), and `outputs` (images, cells) by digit."""
    fig, (left, right) = plots.figure(1, 2, size=(9.5, 2.8), width_ratios=[1, 4.5])
    scaled = filters / filters.max(axis=(1, 2), keepdims=True)
    plots.image(left, plots.build_montage(scaled, 2), "First-stage weights")
    by_digit = np.concatenate([outputs[digit :: len(names)] for digit in range(len(names))]).T
    active = by_digit[by_digit.any(axis=1)]
    drawn = right.imshow(active, aspect="auto", interpolation="nearest", cmap="Blues", vmin=0)
    right.set_xticks(len(outputs) / len(names) * (np.arange(len(names)) + 0.5) - 0.5, list(names))
    right.set(xlabel="digit shown", ylabel="top cell", yticks=range(len(active)))
    fig.colorbar(drawn, label="response", pad=0.01)
    plots.show(fig, "Learned strokes, and top cells that each respond mainly to one digit.")


def show_prototypes(groups: Mapping[str, np.ndarray]) -> None:
    """Show patches (count, size, size, angles) with a dash for each value, darker if larger."""
    fig, axes = plots.figure(len(groups), max(map(len, groups.values())), size=(9, 2.3))
    for row, (name, patches) in zip(axes, groups.items()):
        for ax, patch in zip(row, patches):
            plots.image(ax, np.ones(patch.shape[:2]))
            rows, columns, steps = np.indices(patch.shape).reshape(3, -1)
            style = {"color": plots.INK, "alpha": (patch.ravel() / patch.max()) ** 2}
            draw_dashes(ax, np.c_[rows, columns], np.pi * steps / patch.shape[-1], 1, **style)
        row[0].set_ylabel(name)
    plots.show(fig, "Dense prototypes have several dashes at each position; sparse ones have one.")


def show_screening(
    screened: np.ndarray, held_out: np.ndarray, undeveloped: np.ndarray, best: np.ndarray
) -> None:
    """The distribution of screening scores, how they carry over, and what development adds."""
    fig, (histogram, transfer, development) = plots.figure(1, 3, size=(9.5, 3))
    histogram.hist(100 * screened, np.arange(40, 101, 2.5), rwidth=0.9)
    histogram.set(xlabel="screening task (%)", ylabel="models")
    labels = "screening task (%)", "held-out task, before development (%)"
    for ax, scores, label in zip((transfer, development), (screened, undeveloped), labels):
        ax.plot(100 * scores, 100 * held_out, "o", markersize=4, alpha=0.7)
        ax.plot(100 * scores[best], 100 * held_out[best], "D", label="screened best")
        ax.set(xlabel=label, ylabel="held-out task (%)")
    development.axline((70, 70), slope=1, color=plots.GREY, linewidth=1, label="no change")
    fig.legend(*development.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    plots.show(fig, "Random models vary widely, and those that screen well do well on a new task.")


def show_probe_scores(scores: plots.Scores) -> None:
    """A group of bars for each test, with one bar for each set of features."""
    fig, ax = plots.figure(size=(8, 3))
    width = 0.8 / len(scores)
    for index, (name, row) in enumerate(scores.items()):
        positions = np.arange(len(row)) + width * (index + 0.5) - 0.4
        bars = ax.bar(positions, 100 * np.array([*row.values()]), 0.92 * width, label=name)
        ax.bar_label(bars, fmt="%.0f", size=8)
    ax.set_xticks(range(len(row)), list(row))
    ax.set(xlabel="test digits", ylabel="accuracy (%)", ylim=(0, 100))
    fig.legend(loc="outside right center")
    plots.show(fig, "The probe's accuracy for each model: rotation is hard for all of them.")
