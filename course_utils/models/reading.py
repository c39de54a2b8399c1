"""Batched inference with a reader, and text metrics.

Generated from notebooks/07_captcha_reader.ipynb; edit that.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, chain
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from course_utils.errors import InputError
from course_utils.images import Source
from course_utils.models.ctc import ctc_loss
from course_utils.models.decoding import greedy_decode
from course_utils.models.reader.network import compute_logits
from course_utils.models.reader.preprocessing import decode_labels, pad_lines, preprocess_line
from course_utils.models.training import Batch


def compute_edit_distance(first: str, second: str) -> int:
    """Count the insertions, deletions and substitutions that turn `first` into `second`."""
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, start=1):
        previous_row, row = row, [i]
        for j, b in enumerate(second, start=1):
            row.append(min(previous_row[j] + 1, row[j - 1] + 1, previous_row[j - 1] + (a != b)))
    return row[-1]


class Score(NamedTuple):
    exact: float
    cer: float


def score_texts(predictions: Sequence[str], targets: Sequence[str]) -> Score:
    """Compute the exact-match rate and the character error rate of `predictions`."""
    distances = [compute_edit_distance(*pair) for pair in zip(predictions, targets, strict=True)]
    return Score(distances.count(0) / len(targets), sum(distances) / max(1, sum(map(len, targets))))


@partial(jax.jit, static_argnums=0)
def read_batch(graph: Any, state: Any, pixels: jax.Array, widths: jax.Array) -> Batch:
    """Return labels (batch, time), confidences, frame probabilities and valid frame counts."""
    model = nnx.merge(graph, state)
    model.eval()
    logits, frame_counts = compute_logits(model, pixels, widths)
    labels, lengths = greedy_decode(logits, frame_counts)
    confidences = jnp.exp(-ctc_loss(logits, frame_counts, labels, lengths))
    return labels, confidences, nnx.softmax(logits), frame_counts


def bucket_lines(lines: Sequence[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each batch's padded width and its indices into `lines`. Repeats fill a short batch."""
    widths = np.array([max(128, line.shape[1]) for line in lines])
    exponents = np.ceil(np.log2(widths))
    for exponent in np.unique(exponents):
        width = 32 * math.ceil(widths[exponents == exponent].max() / 32)
        batch_size = max(1, 4096 // width)
        for indices in batched(np.flatnonzero(exponents == exponent).tolist(), batch_size):
            yield width, np.resize(indices, batch_size)


class Reading(NamedTuple):
    text: str
    confidence: float
    frames: np.ndarray  # probabilities, (time, classes)


def read_lines(model: nnx.Module, alphabet: str, lines: Sequence[np.ndarray]) -> list[Reading]:
    """Read `lines` of any widths, each already through `preprocess_line`."""
    graph, state = nnx.split(model)

    def read_bucket(bucket: tuple[int, np.ndarray]) -> Iterable[tuple[int, Reading]]:
        width, indices = bucket
        outputs = read_batch(graph, state, *pad_lines([lines[i] for i in indices], width))
        labels, confidences, probabilities, frame_counts = map(np.asarray, outputs)
        if (classes := probabilities.shape[-1]) != len(alphabet) + 1:
            raise InputError(f"`alphabet` has {len(alphabet)} characters, the model {classes - 1}")
        frames = [table[:count] for table, count in zip(probabilities, frame_counts)]
        texts = decode_labels(labels, alphabet)
        return zip(indices.tolist(), map(Reading, texts, confidences.tolist(), frames))

    with ThreadPoolExecutor(4) as threads:
        readings = dict(chain.from_iterable(threads.map(read_bucket, bucket_lines(lines))))
    return [readings[index] for index in range(len(lines))]


def read(model: nnx.Module, alphabet: str, images: Iterable[Source]) -> list[Reading]:
    """Read a line of text from each image, by greedy CTC decoding.

    Args:
        model: A `Reader`, or any module that maps uint8 pixels (batch, height, width) and widths
            (batch,) to logits (batch, time, classes). It may have a `height`, an `auto_crop` and
            a `count_frames`, as `Reader` does.
        alphabet: The characters of classes 1, 2, and so on.
        images: Paths, Pillow images or arrays, of any sizes.

    Returns:
        For each image: its `text`, the probability of that text as `confidence`, and the class
        probabilities (time, classes) as `frames`.
    """
    return read_lines(model, alphabet, [preprocess_line(image, model) for image in images])
