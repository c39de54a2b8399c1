"""Train the pretrained reader on generated images only.

python -m tools.ship.reader
"""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import jax
import numpy as np
from flax import nnx

from course_utils.captcha import STYLES, generate
from course_utils.errors import InputError
from course_utils.fonts import HELD_OUT_FONTS
from course_utils.models.reader.network import Reader
from course_utils.models.reader.preprocessing import encode_texts, preprocess_line
from course_utils.models.reader.training import build_reader_optimizer, compute_reader_loss
from course_utils.models.reader_files import PRETRAINED_READER_PATH, save_reader
from course_utils.models.reading import read_lines
from course_utils.models.training import Batch, train
from tools.ship.line_images import ALPHABET, MAX_LENGTH, MAX_WIDTH, generate_shard

SEED = 0
STEP_COUNT = 20_000
BATCH_SIZE = 512
PEAK_LEARNING_RATE = 3e-3
STEPS_PER_SHARD = 48  # generating is slower than training, so an image is used about six times
BUFFER_SIZE = 400_000
TEMPERATURE = 1.2  # divides the logits, which makes unknown characters less often confident
TEST_SEED, TEST_COUNT = 2025, 5000


def generate_batches(step_count: int) -> Iterator[Batch]:
    """Yield batches from a ring buffer, which worker processes refill with new shards."""
    rng, image_count = np.random.default_rng(SEED), 0
    pixels = np.zeros((BUFFER_SIZE, 32, MAX_WIDTH), np.uint8)
    widths = np.zeros(BUFFER_SIZE, np.int32)
    labels = np.zeros((BUFFER_SIZE, MAX_LENGTH), np.int32)
    seeds = [(SEED, index) for index in range(step_count // STEPS_PER_SHARD + 1)]
    worker_count = max(1, (os.process_cpu_count() or 1) - 2)
    with ProcessPoolExecutor(worker_count, get_context("spawn")) as executor:
        for shard_pixels, shard_widths, texts in executor.map(generate_shard, seeds):
            indices = (image_count + np.arange(len(texts))) % BUFFER_SIZE
            pixels[indices], widths[indices] = shard_pixels, shard_widths
            labels[indices] = encode_texts(texts, ALPHABET, MAX_LENGTH)
            image_count += len(texts)
            shape = STEPS_PER_SHARD, BATCH_SIZE
            for indices in rng.integers(min(image_count, BUFFER_SIZE), size=shape):
                yield pixels[indices], widths[indices], labels[indices]


def compute_accuracy(model: Reader, images: np.ndarray, texts: list[str]) -> float:
    """Return the fraction of `images` that are read exactly; a refused image counts as wrong."""
    lines, expected = [], []
    for image, text in zip(images, texts, strict=True):
        with suppress(InputError):
            lines.append(preprocess_line(image, model))
            expected.append(text)
    readings = read_lines(model, ALPHABET, lines)
    return sum(reading.text == text for reading, text in zip(readings, expected)) / len(texts)


def measure_accuracy(
    model: Reader, count: int = TEST_COUNT, seed: int = TEST_SEED
) -> dict[str, float]:
    """Return the exact-match accuracy on `count` new images of each style."""
    styles = STYLES | {"hard, unseen fonts": replace(STYLES["hard"], fonts=HELD_OUT_FONTS)}
    return {
        name: compute_accuracy(model, *generate(count, style, seed))
        for name, style in styles.items()
    }


def build_reader() -> Reader:
    rngs = nnx.Rngs(SEED)
    return Reader(len(ALPHABET) + 1, (16, 48, 64, 96), 128, 64, auto_crop=True, rngs=rngs)


def main(path: Path = PRETRAINED_READER_PATH, step_count: int = STEP_COUNT) -> None:
    model = build_reader()
    optimizer = build_reader_optimizer(step_count, PEAK_LEARNING_RATE)
    train(model, optimizer, compute_reader_loss, generate_batches(step_count), step_count)
    model.output_layer = jax.tree.map(lambda array: array / TEMPERATURE, model.output_layer)
    notes = {
        "temperature": TEMPERATURE,
        "styles": list(STYLES),
        "trained_on": f"{step_count:,} batches of {BATCH_SIZE} generated images and no real one",
        "exact": measure_accuracy(model),
    }
    save_reader(path, model, ALPHABET, notes, overwrite=True)
    print(notes)


if __name__ == "__main__":
    main()
