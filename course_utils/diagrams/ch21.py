"""Figures of sound, and of a network that speaks."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from course_utils import plots
from course_utils.diagrams.boxes import PALE_BLUE, PALE_ORANGE, create_canvas, draw_box, draw_path
from course_utils.sample_data.sound import SAMPLE_RATE

MAX_KHZ = SAMPLE_RATE / 2000
IMAGE_OPTIONS: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}


def _draw_spectrogram(ax: Axes, frames: np.ndarray, hop: int, title: str) -> None:
    shades = mpl.colormaps["Greys"].resampled(16)
    extent = (0, len(frames) * hop / SAMPLE_RATE, 0, MAX_KHZ)
    ax.imshow(frames.T, cmap=shades, vmin=0, vmax=1.8, extent=extent, **IMAGE_OPTIONS)
    ax.set(title=title, xlabel="time (s)", ylabel="frequency (kHz)", yticks=[0, 2, 4])


def show_waveform(samples: np.ndarray, text: str, segment: slice) -> None:
    """Show a whole recording, and a close view of one `segment` of it."""
    fig, (whole, close) = plots.figure(1, 2, (9, 2.2), width_ratios=[2, 1], sharey=True)
    seconds = np.arange(len(samples)) / SAMPLE_RATE
    whole.plot(seconds, samples, linewidth=0.5)
    whole.plot(seconds[segment], samples[segment], linewidth=0.5, color=plots.ORANGE)
    whole.set(xlabel="time (s)", ylabel="air pressure", title=f"“{' '.join(text)}”")
    close.plot(seconds[segment], samples[segment], linewidth=1, color=plots.ORANGE)
    close.set(xlabel="time (s)", title="The orange segment")
    plots.show(fig, "Spoken digits as a wave; close up, a vowel repeats one shape several times.")


def show_spectra(lines: plots.NamedArrays, ylabel: str, description: str) -> None:
    """Show each frame (bins,) of `lines` as a curve over frequency."""
    fig, ax = plots.figure(size=(7.5, 2.5))
    curves = {name: (np.linspace(0, MAX_KHZ, len(y)), y) for name, y in lines.items()}
    plots.draw_curves(ax, curves, xlabel="frequency (kHz)", ylabel=ylabel, xlim=(0, MAX_KHZ))
    plots.show(fig, description)


def show_spectrograms(arrays: plots.NamedArrays, hop: int, description: str) -> None:
    """Show (frames, bins) arrays, two to a row. `hop` is the samples from frame to frame."""
    columns = min(2, len(arrays))
    rows = len(arrays) // columns
    size = (5.5 + 3.5 * (columns - 1), 0.5 + 1.9 * rows)
    fig, axes = plots.figure(rows, columns, size, squeeze=False, sharex=True, sharey=True)
    for ax, (title, frames) in zip(axes.flat, arrays.items(), strict=True):
        _draw_spectrogram(ax, frames, hop, title.capitalize())
        ax.label_outer()
    plots.show(fig, description)


def show_alignment(weights: np.ndarray, symbols: list[str], frames: np.ndarray, hop: int) -> None:
    """Show attention `weights` (steps, symbols) above the predicted `frames` (frames, bins)."""
    fig, (above, below) = plots.figure(2, 1, (9, 4.2), sharex=True)
    _draw_spectrogram(below, frames, hop, "Predicted spectrogram")
    extent = (0, len(frames) * hop / SAMPLE_RATE, -0.5, len(symbols) - 0.5)
    above.imshow(weights.T, cmap="Blues", vmin=0, vmax=1, extent=extent, **IMAGE_OPTIONS)
    above.set_yticks(range(len(symbols)), symbols)
    above.set(ylabel="symbol", title="Attention weights (darker is larger)")
    plots.show(fig, "The window steps through ten digits in turn, as each is spoken below it.")


def show_architecture() -> None:
    """Show the synthesiser's stages, and the loop that moves its attention."""
    fig, ax = create_canvas(9, 2.3)
    names = ["digits", "encoder", "attention", "decoder\nGRU", "dense\nlayers", "four\nframes"]
    fills = [PALE_ORANGE, *[PALE_BLUE] * 4, PALE_ORANGE]
    boxes = [draw_box(ax, (0.5 + 1.6 * i, 1.8), *box) for i, box in enumerate(zip(names, fills))]
    position = draw_box(ax, (4.5, 0.4), "position in the text")
    draw_path(ax, boxes)
    draw_path(ax, [boxes[3], position, boxes[2]], ["advances", "centres"])
    plots.show(fig, "A GRU attends to the encoded digits at a position, which it also advances.")


def show_detector(values: plots.NamedArrays, threshold: float) -> None:
    """Show a row of dots for each set of `values`, and the `threshold` for flagging a clip."""
    fig, ax = plots.figure(size=(7.5, 0.8 + 0.45 * len(values)))
    for row, dots in enumerate(values.values()):
        ax.plot(dots, row + np.linspace(-0.2, 0.2, len(dots)), ".")
    ax.axvline(threshold, color=plots.INK, linestyle="--", linewidth=1)
    ax.set(yticks=range(len(values)), yticklabels=list(values), ylim=(len(values) - 0.5, -0.5))
    ax.set(xlabel="ripple (a clip left of the dashed line is flagged as an imitation)")
    plots.show(fig, "Imitations fall left of the detector's line, until an echo is added.")
