"""Rebuild data/speech.npz with the espeak-ng program. Usage: python -m tools.ship.speech"""

import io
import shutil
import subprocess
import wave
from itertools import cycle
from typing import Any

import numpy as np
from scipy.signal import resample_poly

from course_utils.files import write_atomically
from course_utils.sample_data.sound import RECORDINGS_PATH, SAMPLE_RATE

SEED = 0
VOICE = "en-gb"
OTHER_VOICES = ["en-gb+m3", "en-gb+f2", "en-us+m7", "en-gb-scotland+m1", "en-us+f4"]
WORDS_PER_MINUTE = 190
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
COUNTS = {  # part -> digits in a string -> strings
    "train": {1: 10, 2: 30, 3: 60, 4: 80},
    "validation": {4: 20},
    "test": {4: 50},
}


def encode_mu_law(samples: np.ndarray) -> np.ndarray:
    """Convert `samples` from -1 to 1 to int8 mu-law codes."""
    return np.round(127 * np.sign(samples) * np.log1p(255 * abs(samples)) / np.log(256)).astype("b")


def record_digits(text: str, voice: str) -> np.ndarray:
    """Synthesise `text` in `voice` without a pause, and trim the silence at either end."""
    words = " ".join(NAMES[int(digit)] for digit in text)
    command = ["espeak-ng", "-v", voice, "-s", str(WORDS_PER_MINUTE), "--stdout", words]
    with wave.open(io.BytesIO(subprocess.check_output(command))) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 2**15
        samples = resample_poly(samples, SAMPLE_RATE, file.getframerate()).clip(-1, 1)
    audible_indices = np.flatnonzero(abs(samples) > 0.002)
    return samples[audible_indices[0] : audible_indices[-1] + 1]


def sample_texts() -> dict[str, list[str]]:
    """Sample the strings of each part. No string occurs twice."""
    rng = np.random.default_rng(SEED)
    unused = {digits: iter(rng.permutation(10**digits)) for digits in range(1, 5)}
    return {
        part: [
            f"{next(unused[digits]):0{digits}}" for digits in counts for _ in range(counts[digits])
        ]
        for part, counts in COUNTS.items()
    }


def main() -> None:
    if not shutil.which("espeak-ng"):
        raise SystemExit("espeak-ng is not installed; the course's file was made with version 1.51")
    texts = sample_texts()
    texts["other_voices"] = texts["test"][: 4 * len(OTHER_VOICES)]
    arrays: dict[str, Any] = {}
    for part, strings in texts.items():
        voices = cycle(OTHER_VOICES if part == "other_voices" else [VOICE])
        waves = [record_digits(text, voice) for text, voice in zip(strings, voices)]
        arrays[f"{part}_texts"] = np.array(strings)
        arrays[f"{part}_samples"] = encode_mu_law(np.concatenate(waves))
        arrays[f"{part}_ends"] = np.cumsum([len(samples) for samples in waves])
        print(f"{part}: {len(waves)} recordings, {sum(map(len, waves)) / SAMPLE_RATE:.0f} s")
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    write_atomically(RECORDINGS_PATH, buffer.getvalue())


if __name__ == "__main__":
    main()
