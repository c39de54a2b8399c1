"""Figures of chapter 17's autoencoders and Boltzmann machines."""

from collections.abc import Mapping
from itertools import cycle, product

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from course_utils import plots
from course_utils.diagrams import boxes
from course_utils.diagrams.boxes import PALE_BLUE, PALE_ORANGE, create_canvas, draw_arrow, draw_box


def show_tile_groups(
    groups: Mapping[str, ArrayLike], description: str, columns: int = 16, signed: bool = False
) -> None:
    """Show named groups of square images, flat or not. If `signed`, each has its own scale."""
    rows = {}
    for name, group in zip(groups, map(np.asarray, groups.values())):
        tiles = group.reshape(len(group), round(group[0].size ** 0.5), -1)
        if signed:
            tiles = 0.5 + tiles / np.abs(tiles).max(axis=(1, 2), keepdims=True) / 2
        montage = plots.build_montage(tiles, columns)
        rows[name] = [(montage * 16).round() / 16]  # Few grey levels make a small file.
    plots.show_image_rows(rows, description, tile_width=0.46 * columns, vmin=0, vmax=1)


def show_autoencoder() -> None:
    fig, ax = create_canvas(8, 1.5)
    names = ["image\n784 pixels", "128\nneurons", "code", "128\nneurons", "copy\n784 pixels"]
    fills = ["white", PALE_BLUE, PALE_ORANGE, PALE_BLUE, "white"]
    boxes.draw_chain(ax, [((0.7 + 1.65 * i, 0.55), names[i], fills[i]) for i in range(5)])
    for x, name in [(2.35, "encoder"), (5.65, "decoder")]:
        ax.text(x, 1.2, name, ha="center", size=11)
    plots.show(fig, "An encoder squeezes an image into a short code; a decoder reconstructs it.")


def show_compression(
    pca_errors: ArrayLike, errors: Mapping[int, float], decoded: np.ndarray, codes: np.ndarray
) -> None:
    """Show `errors` by code size, and the `decoded` images (count, 784) of a grid of `codes`."""
    fig, (left, right) = plots.figure(1, 2, size=(8.4, 3.7), width_ratios=[1.2, 1])
    curves = {"PCA": (np.arange(np.size(pca_errors)) + 1, pca_errors)}
    curves["autoencoder"] = np.array(list(errors)), list(errors.values())
    plots.draw_curves(left, curves, xlabel="code size", ylabel="squared error of a digit", ylim=0)
    size = round(len(decoded) ** 0.5)
    montage = plots.build_montage(np.concatenate(decoded.reshape(size, -1, 28, 28)[::-1]), size, 0)
    plots.image(right, (montage * 8).round() / 8, "What a code of two numbers draws")
    centres = 14 + 29 * np.arange(0, size, 3)
    right.set_xticks(centres, [f"{number:.1f}" for number in codes[:size:3, 0]])
    right.set_yticks(centres, [f"{number:.1f}" for number in codes[:: -3 * size, 1]])
    right.set(xlabel="first number", ylabel="second number")
    plots.show(fig, "The autoencoder's error is below PCA's; two numbers lay out a map of digits.")


def show_rbm() -> None:
    """The two layers, and the zigzag of Gibbs sampling between them."""
    fig, ax = create_canvas(9, 2.1)
    visible, hidden = 1.05 + 0.5 * np.arange(5), 1.45 + 0.6 * np.arange(3)
    for low, high in product(visible, hidden):
        ax.plot([low, high], [0.45, 1.65], color=plots.GREY, linewidth=0.8, zorder=1)
    for xs, y, fill in (visible, 0.45, PALE_BLUE), (hidden, 1.65, PALE_ORANGE):
        ax.text(0.05, y, "visible" if xs is visible else "hidden", va="center", size=11)
        ax.scatter(xs, [y] * len(xs), 450, fill, edgecolors=plots.INK, zorder=2)
    names = ["a digit", "$h$", "after one sweep", "$h$", "after two"]
    centres = [(4.3 + i, 1.65 if i % 2 else 0.45) for i in range(len(names))]
    boxes.draw_chain(ax, zip(centres, names, cycle([PALE_BLUE, PALE_ORANGE])), ["up", "down"] * 2)
    plots.show(fig, "Every visible unit is linked to every hidden one; sampling goes up and down.")


def show_belief_net() -> None:
    fig, ax = create_canvas(9, 2)
    pixels = draw_box(ax, (0.7, 1.4), "784 pixels", "white")
    first, second = (draw_box(ax, (x, 1.4), "256 units") for x in (3.1, 5.5))
    label = draw_box(ax, (5.5, 0.4), "10 labels", "white")
    top = draw_box(ax, (8.2, 0.9), "500 units", PALE_ORANGE)
    draw_arrow(ax, first, pixels, "RBM 1")
    draw_arrow(ax, second, first, "RBM 2")
    for below in (second, label):
        draw_arrow(ax, top, below)
        draw_arrow(ax, below, top)
    ax.text(6.6, 0.9, "RBM 3", ha="center", va="center", size=11)
    plots.show(fig, "The top RBM samples to and fro; the two below it pass the result to pixels.")


def show_pool_states() -> None:
    """The five states that a pool of 2 × 2 hidden units may take."""
    fig, ax = create_canvas(7.5, 2.1)
    for state in range(5):
        x = 1.9 + 1.25 * state
        ax.add_patch(Rectangle((x - 0.42, 0.45), 0.84, 0.84, fill=False, edgecolor=plots.GREY))
        ax.plot([x, x], [1.29, 1.8], color=plots.GREY, linewidth=0.8, zorder=1)
        fills = [plots.ORANGE if on else "white" for on in (state, *np.equal(range(1, 5), state))]
        xs = x + np.array([0, -0.2, 0.2, -0.2, 0.2])
        ax.scatter(xs, [1.8, 1.07, 1.07, 0.67, 0.67], 420, fills, edgecolors=plots.INK, zorder=2)
        ax.text(x, 0.12, f"$z_{state}$" if state else "0", ha="center", size=11)
    for y, name in [(1.8, "pool"), (0.87, "hidden units"), (0.17, "score")]:
        ax.text(0.05, y, name, va="center", size=11)
    plots.show(fig, "Either all four units and their pool are off, or one and the pool are on.")


def show_rotation_tuning(
    digits: np.ndarray, copies: np.ndarray, probabilities: np.ndarray, degrees: np.ndarray
) -> None:
    """A rotating digit (angles, pixels), a filter's (copies, pixels) and their (copies, angles)."""
    fig, axes = plots.figure(3, 1, size=(8.4, 3.9), height_ratios=[1, 1, 3.2], sharex=True)
    size = round(digits.shape[1] ** 0.5)
    shown = np.linspace(0, len(digits) - 1, 13).astype(int)
    half = (degrees[-1] - degrees[0]) / 24
    rows = {"digit": digits[shown], "winning\ncopy": copies[probabilities.argmax(axis=0)[shown]]}
    for ax, (name, images) in zip(axes, rows.items()):
        strip = plots.build_montage(images.reshape(-1, size, size), len(shown))
        extent = (degrees[0] - half, degrees[-1] + half, 0, 1)
        ax.imshow(strip, cmap="gray", extent=extent, aspect="auto", interpolation="nearest")
        ax.set(yticks=[], frame_on=False)
        ax.set_ylabel(name, rotation=0, ha="right", va="center")
        ax.tick_params(bottom=False)
    ax = axes[-1]
    ax.plot(degrees, probabilities.T, color=plots.SKY, linewidth=1)
    ax.lines[0].set(color=plots.BLUE, linewidth=2, label="one copy", zorder=3)
    ax.lines[-1].set_label("the other copies")
    ax.plot(degrees, probabilities.sum(axis=0), color=plots.RED, label="their pool")
    ax.set(xlabel="angle of the digit (degrees)", ylabel="probability of being on", ylim=(0, 1.3))
    ax.set(xticks=range(0, 361, 90), yticks=[0, 0.5, 1])
    ax.legend(ncols=3, loc="upper center")
    plots.show(fig, "As a digit rotates, one copy of a filter hands over to the next.")
