"""A labelled directory as training examples: preprocessed, grouped, split and batched."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from flax import nnx
from PIL import Image

from course_utils.errors import InputError, capture_error
from course_utils.folders import describe_labels, read_directory_labels
from course_utils.models.reader.network import compute_logits
from course_utils.models.reader.preprocessing import encode_texts, pad_lines, preprocess_line
from course_utils.models.training import Batch, minibatches
from course_utils.progress import progress

MIN_GROUP_COUNT = 20
MAX_VALIDATION_COUNT = 1000  # groups
DUPLICATE_SIMILARITY = 0.8  # correlation of thumbnails, once the mean thumbnail is subtracted


class Example(NamedTuple):
    path: str
    text: str
    line: np.ndarray  # uint8 (height, width), as `preprocess_line` returns it


def compute_digest(content: np.ndarray | str) -> str:
    """Return a 48-bit hash of a line's pixels, or of a label."""
    data = content.encode() if isinstance(content, str) else content.tobytes()
    return hashlib.sha256(data).hexdigest()[:12]


def load_examples(
    labels: dict[str, str], model: nnx.Module
) -> tuple[list[Example], list[InputError]]:
    """Preprocess each image of `labels` for `model`, and return an error for each that fails.

    The lines are views of a memory-mapped temporary file, so a large set needs little memory.
    """
    entries, errors = [], []
    try:
        with tempfile.TemporaryFile() as file:
            for path, text in progress(labels.items(), len(labels), "loading"):
                line = capture_error(preprocess_line, path, model)
                if isinstance(line, InputError):
                    errors.append(line)
                else:
                    entries.append((path, text, file.tell(), line.shape))
                    file.write(line.tobytes())
            file.flush()
            buffer = np.memmap(file, mode="r") if entries else None
    except OSError as error:
        directory = tempfile.gettempdir()
        raise InputError(f"{directory}: cannot hold the images ({error.strerror})") from error
    return [
        Example(path, text, np.ndarray(shape, np.uint8, buffer, offset))
        for path, text, offset, shape in entries
    ], errors


def check_label_lengths(examples: Sequence[Example], model: nnx.Module) -> Iterator[InputError]:
    """Yield an error for each example whose label needs more frames than `model` gives it."""
    if not examples:
        return
    pixels = np.zeros((1, len(examples[0].line), 1024), np.uint8)
    logits, _ = nnx.eval_shape(compute_logits, model, pixels, np.array([1024], np.int32))
    for path, text, line in examples:
        frame_count = -(-line.shape[1] * logits.shape[1] // 1024)
        required = len(text) + sum(first == second for first, second in pairwise(text))
        if required > frame_count:
            cause = f"its label needs {required} frames, and the image has {frame_count}"
            yield InputError(f"{path}: label too long for the image ({cause})")


def compute_thumbnail(line: np.ndarray) -> np.ndarray:
    """Shrink `line` to a float32 vector (96,) of mean 0 and norm 1, which ignores lighting."""
    thumbnail = np.asarray(Image.fromarray(line).resize((16, 6)), np.float32).ravel()
    thumbnail -= thumbnail.mean()
    return thumbnail / (np.linalg.norm(thumbnail) + 1e-6)


def has_class_labels(texts: Sequence[str]) -> bool:
    """Return whether `texts` are few or single characters, so that unrelated images share them."""
    return len(set(texts)) < MIN_GROUP_COUNT or max(map(len, texts)) == 1


def split_examples(
    examples: Sequence[Example], seed: int
) -> tuple[list[Example], list[list[Example]]]:
    """Return training examples and validation groups: whole labels, or a class's near-copies."""
    texts = [example.text for example in examples]
    _, candidates, label_ids = np.unique(texts, return_index=True, return_inverse=True)
    vectors = np.ones((len(examples), 1))  # every image then counts as a copy within its label
    if has_class_labels(texts):
        candidates = np.arange(len(examples))
        vectors = np.stack([compute_thumbnail(example.line) for example in examples])
        vectors -= 0.9 * vectors.mean(axis=0)  # most of a shared background; a copy never cancels
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    group_count = np.clip(len(candidates) // 10, MIN_GROUP_COUNT // 2, MAX_VALIDATION_COUNT)
    groups: list[list[Example]] = []
    is_training = np.ones(len(examples), bool)
    for index in np.random.default_rng(seed).permutation(candidates):
        if is_training[index] and len(groups) < group_count and is_training.mean() > 0.5:
            similarities = vectors @ vectors[index]
            is_copy = similarities >= DUPLICATE_SIMILARITY * similarities[index]
            members = np.flatnonzero(is_training & is_copy & (label_ids == label_ids[index]))
            is_training[members] = False
            groups.append([examples[member] for member in members.tolist()])
    return [examples[index] for index in np.flatnonzero(is_training).tolist()], groups


def load_split(
    directory: str | Path, model: nnx.Module, seed: int, report: Callable[[str], object]
) -> tuple[list[Example], list[list[Example]]]:
    """Return training examples and validation groups, or report every bad file and raise."""
    labels, errors, origin = read_directory_labels(directory)
    report(describe_labels(labels, origin))
    examples, image_errors = load_examples(labels, model)
    errors += [*image_errors, *check_label_lengths(examples, model)]
    for error in errors:
        report(str(error))
    if errors:
        raise InputError(f"{directory}: not trained on; fix or remove the {len(errors):,} above")
    if len({example.text for example in examples}) == 1 < len(examples):
        advice = "start each file's name with its text, or add a labels.csv"
        raise InputError(f"{directory}: every image is labelled {examples[0].text!r}; {advice}")
    training, groups = split_examples(examples, seed)
    if len({compute_digest(example.line) for example in training}) < MIN_GROUP_COUNT // 2:
        requirement = f"at least {MIN_GROUP_COUNT} images that are not copies of each other"
        raise InputError(f"{directory}: training needs {requirement}")
    report(f"Training on {len(training):,} images, validating on {len(examples) - len(training):,}")
    return training, groups


def generate_batches(
    examples: Sequence[Example], alphabet: str, batch_size: int, seed: int
) -> Iterator[Batch]:
    """Yield (pixels, widths, labels) for ever. A batch has similar widths, to limit padding."""
    seed += jax.process_index()
    buckets = defaultdict(list)
    for example in examples:
        buckets[((example.line.shape[1] - 1) // 256).bit_length()].append(example)

    def stream_bucket(bucket: list[Example]) -> Iterator[Batch]:
        width = max(example.line.shape[1] for example in bucket)
        labels = encode_texts([example.text for example in bucket], alphabet)
        for indices in minibatches(np.arange(len(bucket)), batch_size, seed):
            yield *pad_lines([bucket[index].line for index in indices], width), labels[indices]

    streams = [stream_bucket(bucket) for bucket in buckets.values()]
    probabilities = [len(bucket) / len(examples) for bucket in buckets.values()]
    rng = np.random.default_rng(seed)
    while True:
        yield next(streams[rng.choice(len(streams), p=probabilities)])
