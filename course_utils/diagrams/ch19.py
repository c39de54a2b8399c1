"""Figures of chapter 19's byte plots, faces and logos."""

from collections.abc import Mapping, Sequence

import numpy as np

from course_utils import plots
from course_utils.diagrams.boxes import PALE_ORANGE, create_canvas, draw_arrow, draw_box, draw_chain


def show_chunk_histograms(byte_plot: np.ndarray, histograms: np.ndarray) -> None:
    """Show `byte_plot` beside the file's byte `histograms`, (chunks, 256)."""
    fig, (left, right) = plots.figure(1, 2, (8, 2.7), width_ratios=[1, 3], sharey=True)
    options = {"aspect": "auto", "interpolation": "nearest"}
    left.imshow(byte_plot, cmap="gray", extent=(0, 1, len(histograms), 0), **options)
    left.set(title="Byte plot", ylabel="chunk", xticks=[])
    extent = (-0.5, 255.5, len(histograms), 0)
    image = right.imshow(100 * histograms, cmap="Blues", vmax=4, extent=extent, **options)
    right.set(title="Histogram of each chunk", xlabel="byte value")
    fig.colorbar(image, label="fraction of the chunk (%)", extend="max")
    plots.show(fig, "A byte plot, and the histogram of the 256 byte values in each chunk of it.")


def show_confusion_matrices(
    labels: np.ndarray, predictions: Mapping[str, np.ndarray], names: Sequence[str]
) -> None:
    """Show each method's `predictions` against `labels`, shaded by the fraction of each row."""
    fig, axes = plots.create_panels(predictions, (9, 3.6), "predicted family", "true family")
    for ax, predicted in zip(axes, predictions.values()):
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (labels, predicted), 1)
        texts = np.where(counts, counts.astype(str), "")
        plots.draw_matrix(ax, counts / counts.sum(axis=1, keepdims=True), texts, names, vmax=1)
        ax.set_xticks(range(len(names)), names, rotation=45, ha="right")
    plots.show(fig, "A confusion matrix for each method, with most files on the diagonal.")


def show_triplet(anchor: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> None:
    """Show three faces (height, width, 1) as points, and how the triplet loss moves them."""
    fig, ax = create_canvas(6.4, 2.5)
    faces = {"positive": (positive, 0.9), "anchor": (anchor, 3.6), "negative": (negative, 4.9)}
    for name, (pixels, x) in faces.items():
        ax.imshow(pixels[..., 0], cmap="gray", extent=(x - 0.4, x + 0.4, 1.2, 2.17))
        ax.text(x, 2.25, name, ha="center")
        ax.plot(x, 0.95, "s" if name == "negative" else "o", color=plots.INK, markersize=8)
    for start, end, word, colour in [(1.0, 2.6, "pull", plots.BLUE), (5.0, 6.3, "push", plots.RED)]:
        style = {"arrowstyle": "-|>", "color": colour, "lw": 2}
        ax.annotate("", (end, 0.95), (start, 0.95), arrowprops=style)
        ax.text((start + end) / 2, 1.05, word, ha="center", color=colour)
    for start, end, name in [(0.9, 3.6, "$d_+$"), (3.6, 4.9, "$d_-$")]:
        ax.annotate("", (end, 0.6), (start, 0.6), arrowprops={"arrowstyle": "<->"})
        ax.text((start + end) / 2, 0.3, name, ha="center")
    plots.show(fig, "The positive is pulled towards the anchor, and the negative pushed away.")


def show_distances(pairs: Mapping[str, Sequence[np.ndarray]]) -> None:
    """Show histograms of each method's (genuine, impostor) distances in `pairs`."""
    fig, axes = plots.create_panels(pairs, (8, 2.6), "distance", "fraction of pairs (%)")
    for ax, distances in zip(axes, pairs.values()):
        bins = np.histogram_bin_edges(np.concatenate(distances), 30)
        for values, name, filled in zip(distances, ["genuine", "impostor"], [True, False]):
            percentages = 100 * np.histogram(values, bins)[0] / len(values)
            ax.stairs(percentages, bins, fill=filled, linewidth=2, label=f"{name} pairs")
    axes[0].margins(y=0.3)
    axes[0].legend(loc="upper left", ncols=2)
    plots.show(fig, "Genuine pairs lie closer than impostor pairs, but the distributions overlap.")


def show_false_accepts(person_ids: np.ndarray, false_accepts: np.ndarray) -> None:
    """Show a bar of the rate in `false_accepts` for each of `person_ids`, and their mean."""
    fig, ax = plots.figure(size=(6.5, 2.4))
    ax.bar(person_ids, 100 * false_accepts)
    ax.axhline(100 * false_accepts.mean(), color=plots.RED, linestyle="--", label="mean")
    ax.set(xlabel="person", ylabel="false accept rate (%)", ymargin=0.25)
    ax.legend(loc="upper right")
    plots.show(fig, "The false accept rate differs greatly from one person to the next.")


def show_logo_rule() -> None:
    """Draw the flow chart that decides whether a page is flagged."""
    fig, ax = create_canvas(8.6, 1.9)
    stages = [((0.6, 1.4), "the page's\nlogo"), ((2.9, 1.4), "near a protected\nlogo?")]
    stages += [((5.7, 1.4), "on that brand's\ndomain?")]
    _, near, domain = draw_chain(ax, stages, ["", "yes"])
    passed = draw_box(ax, (4.3, 0.3), "let it pass")
    draw_arrow(ax, domain, draw_box(ax, (8.0, 1.4), "flag it", PALE_ORANGE), "no", 0.58)
    draw_arrow(ax, near, passed, "no", 0.55)
    draw_arrow(ax, domain, passed, "yes", 0.55)
    plots.show(fig, "A page is flagged if its logo matches a brand and its domain does not.")
