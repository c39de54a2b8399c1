"""Figures of chapter 09's attacks."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps

from course_utils import plots


def show_confidence_histograms(confidences: Mapping[str, np.ndarray]) -> None:
    """Show a histogram of each kind of image's `confidences`, which run from 0.1 to 1."""
    titles = [f"{name}\n{np.mean(p > 0.9):.0%} are above 90%" for name, p in confidences.items()]
    fig, axes = plots.create_panels(titles, (9, 2.6), "confidence (%)", "fraction of images (%)")
    for ax, values in zip(axes, confidences.values()):
        weights = np.full(len(values), 100 / len(values))
        ax.hist(100 * values, np.arange(10, 101, 10), weights=weights, rwidth=0.9)
    plots.show(fig, "Histograms of the network's confidence for each kind of image.")


def map_signed_colours(values: np.ndarray) -> np.ndarray:
    """Map `values` (count, height, width, 1) to RGBA: positive red, zero white, negative blue."""
    return colormaps["RdBu_r"](0.5 + 0.5 * values[..., 0] / np.abs(values).max())


def show_hit_rates(hit_rates: np.ndarray, offsets: Sequence[int]) -> None:
    """Show a patch's `hit_rates` (rows, columns) at each pair of `offsets`."""
    fig, ax = plots.figure(size=(4.2, 3.1))
    artist = ax.pcolormesh(offsets, offsets, 100 * hit_rates, vmin=0, vmax=100)
    fig.colorbar(artist, label="success (%)")
    ax.set(xlabel="patch's left column", ylabel="patch's top row", aspect="equal")
    ax.invert_yaxis()
    plots.show(fig, "A map of the patch's success by position, highest in the middle.")
