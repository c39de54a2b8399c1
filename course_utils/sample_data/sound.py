"""The course's recordings of spoken digits, and a player for notebooks."""

import html
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from IPython.display import Audio, display

from course_utils.datasets import DATA
from course_utils.errors import InputError

SAMPLE_RATE = 8000  # samples a second
RECORDINGS_PATH = DATA / "speech.npz"


class Recordings(NamedTuple):
    texts: list[str]
    waves: list[np.ndarray]  # float32 (samples,), from -1 to 1


def decode_mu_law(codes: np.ndarray) -> np.ndarray:
    """Convert int8 mu-law `codes`, which have finer steps for quiet sounds, to samples."""
    return (np.sign(codes) * (256 ** (abs(codes) / 127) - 1) / 255).astype(np.float32)


def load_recordings(part: str) -> Recordings:
    """Load one voice's "train", "validation" or "test" strings, or "other_voices"."""
    with np.load(RECORDINGS_PATH) as arrays:
        parts = [name.removesuffix("_texts") for name in arrays if name.endswith("_texts")]
        if part not in parts:
            raise InputError(f"`part` must be one of {', '.join(parts)}: got {part!r}")
        waves = np.split(decode_mu_law(arrays[f"{part}_samples"]), arrays[f"{part}_ends"][:-1])
        return Recordings(arrays[f"{part}_texts"].tolist(), waves)


def play_audio(clips: Mapping[str, np.ndarray]) -> None:
    """Show a player for each named waveform, normalised to a peak of half the full volume."""
    markup = ""
    for name, samples in zip(map(html.escape, clips), clips.values()):
        scaled = 0.5 * samples / np.abs(samples).max(initial=1e-3)
        source = Audio(scaled, rate=SAMPLE_RATE, normalize=False).src_attr()
        markup += f'<p>{name}<br><audio controls aria-label="{name}" src="{source}"></audio></p>'
    display({"text/html": markup, "text/plain": "Sound: " + "; ".join(clips)}, raw=True)
