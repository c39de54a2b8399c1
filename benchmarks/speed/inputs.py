"""The data for every implementation, made without importing any framework."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from course_utils import real_captchas
from course_utils.captcha import ALPHABET, generate


class Captchas(NamedTuple):
    pixels: np.ndarray  # uint8 (count, height, width)
    texts: list[str]
    alphabet: str

    @property
    def labels(self) -> np.ndarray:
        """(count, length), padded with the blank, which is class 0."""
        length = max(map(len, self.texts))
        return np.array(
            [[self.alphabet.find(c) + 1 for c in text.ljust(length)] for text in self.texts],
            np.int32,
        )

    def decode_paths(self, paths: np.ndarray) -> list[str]:
        """Collapse each frame's best class, (count, time), into texts."""
        labels = np.where(np.diff(paths, prepend=0) != 0, paths, 0)
        return ["".join(self.alphabet[c - 1] for c in row if c) for row in labels.tolist()]

    def measure_accuracy(self, predictions: Sequence[str]) -> float:
        return float(np.mean(np.array(predictions) == self.texts))


def load_greyscale(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("L"))


def resize_captcha(grey: np.ndarray) -> np.ndarray:
    """What the course's `resize_text_line` makes of a 200 by 50 image."""
    return np.asarray(Image.fromarray(grey).resize((128, 32), Image.Resampling.BILINEAR))


def load_real_split(load: Callable[[Path], np.ndarray]) -> tuple[Captchas, Captchas]:
    """The 832 images to train on, and the 208 to test on."""
    parts = real_captchas.split(real_captchas.fetch())
    known = parts.train + parts.validation
    alphabet = "".join(sorted({character for path in known for character in path.stem}))
    train, test = (
        Captchas(np.stack([load(path) for path in paths]), [path.stem for path in paths], alphabet)
        for paths in (known, parts.test)
    )
    return train, test


def generate_lines() -> Captchas:
    images, texts = generate(1024, "hard")
    return Captchas(np.stack([resize_captcha(image) for image in images]), texts, ALPHABET)


def sample_ctc_problem(batch: int, time: int, classes: int, length: int) -> tuple[np.ndarray, ...]:
    """Logits, their lengths, labels and theirs."""
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(batch, time, classes)).astype(np.float32)
    labels = rng.integers(1, classes, (batch, length))
    return logits, np.full(batch, time), labels, np.full(batch, length)


def generate_shuffled_indices(count: int, batch_size: int, seed: int) -> Iterator[np.ndarray]:
    """The indices of the course's `minibatches`, in the same order."""
    rng = np.random.default_rng(seed)
    while True:
        yield from rng.permutation(count)[: count - count % batch_size].reshape(-1, batch_size)
