"""Reading any number of files with a line reader, and scoring it on a labelled directory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
from flax import nnx

from course_utils.errors import InputError, capture_error
from course_utils.folders import describe_labels, list_image_paths, read_directory_labels
from course_utils.model_files import Card
from course_utils.models.intervals import compute_effective_size, compute_wilson_interval
from course_utils.models.reader.preprocessing import preprocess_line
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import read_lines, score_texts
from course_utils.progress import progress
from course_utils.tasks.examples import compute_digest, has_class_labels

CHUNK_SIZE = 256  # images that are preprocessed before the model is called

type Report = Callable[[str], object]  # is called with each line for the user
type LoadedFile = tuple[str, np.ndarray | InputError]


class Answer(NamedTuple):
    path: str
    text: str
    confidence: float


class Evaluation(NamedTuple):
    exact: float
    cer: float
    images: int  # how many were scored
    mistakes: list[tuple[Answer, str]]  # each with its label
    problems: list[InputError]  # files and rows that could not be scored


def describe_reader(card: Card) -> str:
    """Return one line with the alphabet and the styles that the reader was trained on."""
    styles = card.notes.get("styles")
    scope = f"in the styles {', '.join(styles)}" if styles else "as in its training images"
    characters = card.notes.get("training_characters", card.alphabet)
    return f"This reader knows the characters {characters} {scope}."


def describe_interval(accuracy: float, sample_size: float) -> str:
    return "95% interval {:.1%} to {:.1%}".format(*compute_wilson_interval(accuracy, sample_size))


def stream_answers(
    model: nnx.Module, alphabet: str, files: Iterable[LoadedFile]
) -> Iterator[Answer | InputError]:
    """Yield an answer for each of the preprocessed `files`, or pass on its error."""

    def read_chunk(chunk: Sequence[LoadedFile]) -> list[Answer | InputError]:
        lines = [line for _, line in chunk if not isinstance(line, InputError)]
        # A line of text is never empty, so an empty prediction is never reliable.
        results = (
            (r.text, r.confidence * bool(r.text)) for r in read_lines(model, alphabet, lines)
        )
        return [x if isinstance(x, InputError) else Answer(p, *next(results)) for p, x in chunk]

    with ThreadPoolExecutor(1) as worker:  # runs the model while the next files are loaded
        running = worker.submit(read_chunk, [])
        for chunk in batched(files, CHUNK_SIZE, strict=False):
            finished, running = running, worker.submit(read_chunk, chunk)
            yield from finished.result()
        yield from running.result()


def read_files(
    paths: str | Path | Iterable[str | Path],
    model_file: str | Path | None = None,
    report: Report = print,
    *,
    model: nnx.Module | None = None,
) -> Iterator[Answer | InputError]:
    """Read the line of text in each image.

    Args:
        paths: Image files, and directories that are searched recursively.
        model_file: A saved reader. The default is the pretrained one.
        report: Called with each line for the user.
        model: An instance to load `model_file` into, if its card cannot describe the network.

    Returns:
        An iterator of (path, text, confidence), in order, with an InputError for each bad file.
    """
    reader, card = load_reader(model_file, model)
    report(describe_reader(card))
    files = ((str(p), capture_error(preprocess_line, p, reader)) for p in list_image_paths(paths))
    return stream_answers(reader, card.alphabet, files)


def evaluate_folder(
    folder: str | Path,
    model_file: str | Path | None = None,
    report: Report = print,
    *,
    ignore_case: bool = False,
    model: nnx.Module | None = None,
) -> Evaluation:
    """Score a reader on labelled images.

    Args:
        folder: A directory that `read_directory_labels` accepts.
        model_file: A saved reader. The default is the pretrained one.
        report: Called with each line for the user: sample labels, images that were left out or
            that the reader was trained on, and a 95% interval.
        ignore_case: Whether to compare predictions with labels in lower case.
        model: An instance to load `model_file` into, if its card cannot describe the network.

    Returns:
        The exact-match accuracy, the character error rate, the number of images scored, the
        mistakes, and an InputError for each file or row that could not be scored.
    """
    labels, errors, origin = read_directory_labels(folder)
    reader, card = load_reader(model_file, model)
    report(describe_labels(labels, origin))
    report(describe_reader(card))
    fold_case = str.lower if ignore_case else str
    if unknown := set(fold_case("".join(labels.values()))) - set(fold_case(card.alphabet)):
        report(f"The labels also hold {''.join(sorted(unknown))!r}, which it cannot predict.")
    training_digests = set(card.notes.get("training_digests", "").split())
    seen_paths = set()

    def load_file(path: str) -> LoadedFile:
        line = capture_error(preprocess_line, path, reader)
        if not isinstance(line, InputError) and compute_digest(line) in training_digests:
            seen_paths.add(path)
        return path, line

    stream = stream_answers(reader, card.alphabet, map(load_file, labels))
    results = list(progress(stream, len(labels), "reading"))
    answers = [result for result in results if isinstance(result, Answer)]
    errors += [result for result in results if isinstance(result, InputError)]
    for error in errors:
        report(str(error))
    if not answers:
        raise InputError(f"{folder}: none of its images could be scored")
    texts = [labels[answer.path] for answer in answers]
    exact, cer = score_texts([fold_case(a.text) for a in answers], list(map(fold_case, texts)))
    mistakes = [(a, t) for a, t in zip(answers, texts) if fold_case(a.text) != fold_case(t)]
    shared_count = sum(compute_digest(text) in training_digests for text in texts)
    case_count = sum(answer.text.lower() == text.lower() for answer, text in mistakes)
    counts = {
        "Left out, for the errors above": len(errors),
        "Images that this reader was trained on, which inflate its score": len(seen_paths),
        "Images with a training image's label, which inflate it if they are copies": shared_count,
        "Mistakes in which only the letter case differs, which --ignore-case accepts": case_count,
    }
    for description, count in counts.items():
        if count:
            report(f"{description}: {count:,}")
    group_sizes = [1] * len(texts) if has_class_labels(texts) else list(Counter(texts).values())
    interval = describe_interval(exact, compute_effective_size(group_sizes))
    report(f"{len(answers) - len(mistakes):,} of {len(answers):,} read exactly ({interval})")
    return Evaluation(exact, cer, len(answers), mistakes, errors)
