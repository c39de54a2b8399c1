"""Fine-tuning a line reader on a labelled directory, with nothing to tune."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import filelock
import jax
import numpy as np
from flax import nnx

from course_utils.errors import InputError
from course_utils.models.intervals import compute_effective_size, compute_wilson_interval
from course_utils.models.reader import fine_tuning
from course_utils.models.reader.training import build_reader_optimizer
from course_utils.models.reader_files import load_reader, save_reader
from course_utils.models.reading import Score, read_lines, score_texts
from course_utils.models.training import train
from course_utils.tasks.examples import Example, compute_digest, generate_batches, load_split
from course_utils.tasks.reading import Report, describe_interval

BATCH_SIZE = 16
MIN_ROUND_STEPS = (250, 1200, 3600)  # a large set gets 3, 9 and 27 epochs instead
MAX_EPOCH_SIZE = 21_000  # images, which limits the first round to about 4,000 steps
PEAK_LEARNING_RATE = 4e-3
TARGET_ACCURACY = 0.975  # exact matches on the validation images
PLATEAU_LOSS = 1.0  # for each character; above it, CTC has found no alignment yet
# A starting reader that may be this accurate has more to lose from training than to gain. It gets
# a small learning rate, and a small validation set replaces it only by a margin.
HIGH_ACCURACY = 0.9
LOW_LEARNING_RATE = 5e-4
SMALL_VALIDATION_SIZE = 50  # groups
MARGIN = 3  # groups
# Characters absent from the labels are dropped only if each that is present has been seen often.
MIN_LABELS_TO_NARROW = 500
MIN_CHARACTER_COUNT = 10


def score_examples(model: nnx.Module, alphabet: str, examples: Sequence[Example]) -> Score:
    readings = read_lines(model, alphabet, [example.line for example in examples])
    return score_texts([reading.text for reading in readings], [e.text for e in examples])


def select_alphabet(initial_alphabet: str, texts: Sequence[str]) -> str:
    """Extend `initial_alphabet` by the characters of `texts`, or replace it if they are many."""
    counts = Counter("".join(texts))
    if len(set(texts)) >= MIN_LABELS_TO_NARROW and min(counts.values()) >= MIN_CHARACTER_COUNT:
        return "".join(sorted(counts))
    return initial_alphabet + "".join(sorted(counts.keys() - set(initial_alphabet)))


class ValidationSet:
    """The images that select a reader, with the number of independent ones that they are worth."""

    def __init__(self, groups: list[list[Example]]) -> None:
        self.examples = [example for group in groups for example in group]
        self.sample_size = compute_effective_size(list(map(len, groups)))
        # The control: the lowest error rate of one prediction for every image.
        texts = [example.text for example in self.examples]
        guesses = ["", *texts[:: len(texts) // 10 or 1]]
        self.constant_cer = min(score_texts([guess] * len(texts), texts).cer for guess in guesses)

    def describe_score(self, score: Score) -> str:
        interval = describe_interval(score.exact, self.sample_size)
        count = f"{len(self.examples):,} validation images"
        return f"exact {score.exact:.4f} ({interval}), cer {score.cer:.4f} on {count}"


def reserve_output(path: Path, overwrite: bool) -> AbstractContextManager[object]:
    """Check before training that `path` can be written, and keep other runs from writing it."""
    lock_name = f"course-{compute_digest(ascii(path.resolve()))}.lock"
    lock = filelock.FileLock(Path(tempfile.gettempdir(), lock_name), blocking=False)
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a directory; name a file, such as reader.safetensors")
        if path.exists() and not overwrite:
            advice = "choose another name, or give --overwrite (in Python, overwrite=True)"
            raise InputError(f"{path}: already exists; {advice}")
        tempfile.TemporaryFile(dir=next(p for p in path.resolve().parents if p.exists())).close()
        return lock.acquire() if jax.process_index() == 0 else nullcontext()
    except filelock.Timeout:
        raise InputError(f"{path}: another run is training to this file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error


def train_reader(
    folder: str | Path,
    out: str | Path,
    seed: int = 0,
    overwrite: bool = False,
    report: Report = print,
    *,
    initial_reader: tuple[nnx.Module, str] | None = None,
) -> Score:
    """Fine-tune a reader on labelled images, and save the best one.

    If training does not improve on the starting reader, that reader is saved. An interrupt leaves
    the best trained reader so far in `out`, or nothing if there is none.

    Args:
        folder: A directory that `read_directory_labels` accepts.
        out: The model file to write.
        seed: Selects the validation images, the batches and the augmentation.
        overwrite: Whether to replace an existing `out`.
        report: Called with each line for the user.
        initial_reader: A module and its alphabet, to start from in place of the pretrained reader.
            The module is one that `replace_output_layer` accepts, and is not changed.

    Returns:
        The saved reader's exact-match accuracy and character error rate on the validation images.

    Raises:
        InputError: For bad files, or a failure to learn. `out` is then left as it was.
    """
    path = Path(out).expanduser()
    if not 0 <= seed < 2**32:
        raise InputError(f"seed {seed}: it must be from 0 to {2**32 - 1}")
    with reserve_output(path, overwrite):
        if initial_reader is None:
            pretrained, card = load_reader()
            initial_reader = pretrained, card.alphabet
        training, groups = load_split(folder, initial_reader[0], seed, report)
        validation = ValidationSet(groups)
        initial_score = score_examples(*initial_reader, validation.examples)
        report(f"Starting reader: {validation.describe_score(initial_score)}")
        digests = {compute_digest(value) for e in training for value in (e.line, e.text)}
        characters = "".join(sorted({c for example in training for c in example.text}))
        notes = {"training_characters": characters, "training_digests": " ".join(sorted(digests))}
        saved_score = None
        readers = run_rounds(*initial_reader, initial_score, training, validation, seed, report)
        try:
            for model, alphabet, score in readers:
                if score.cer < validation.constant_cer / 2:
                    notes["validation"] = validation.describe_score(score)
                    save_reader(path, model, alphabet, notes, overwrite or bool(saved_score))
                    saved_score = score
        except KeyboardInterrupt:
            contents = f"{path} holds {notes['validation']}" if saved_score else "Nothing was saved"
            report(f"Interrupted. {contents}")
            raise
        if not saved_score and initial_score.cer >= validation.constant_cer / 2:
            raise InputError(
                f"{folder}: the reader failed to learn (it needs a validation cer below "
                f"{validation.constant_cer / 2:.4f}), so none was saved; check that the labels "
                "match the images, or add images"
            )
        if not saved_score:
            report("Validation can show no clear gain, so the starting reader is saved unchanged")
            save_reader(path, *initial_reader, {}, overwrite)
    report(f"Saved {path.name}: {validation.describe_score(saved_score or initial_score)}")
    return saved_score or initial_score


def run_rounds(
    initial_model: nnx.Module,
    initial_alphabet: str,
    initial_score: Score,
    training: Sequence[Example],
    validation: ValidationSet,
    seed: int,
    report: Report,
) -> Iterator[tuple[nnx.Module, str, Score]]:
    """Train a copy for up to three rounds, and yield it whenever it is the best reader so far."""
    examples = [*training, *validation.examples]
    sample = examples[:: len(examples) // 100 or 1]  # the starting reader has seen none of them
    accuracy = score_examples(initial_model, initial_alphabet, sample).exact
    is_accurate = compute_wilson_interval(accuracy, len(sample))[1] >= HIGH_ACCURACY
    needs_margin = is_accurate and validation.sample_size < SMALL_VALIDATION_SIZE
    required_accuracy = initial_score.exact + needs_margin * MARGIN / validation.sample_size - 1e-9
    if required_accuracy > 1:
        return
    alphabet = select_alphabet(initial_alphabet, [example.text for example in examples])
    model = fine_tuning.replace_output_layer(initial_model, initial_alphabet, alphabet)
    loss_fn = fine_tuning.compute_augmented_reader_loss
    batches = generate_batches(training, alphabet, BATCH_SIZE, seed)
    epoch_steps = min(len(training), MAX_EPOCH_SIZE) // BATCH_SIZE
    plateau_loss = PLATEAU_LOSS * np.mean([len(example.text) for example in training])
    best = initial_score
    for round_number, min_steps in enumerate(MIN_ROUND_STEPS, start=1):
        steps = max(min_steps, 3**round_number * epoch_steps)
        report(f"Round {round_number} of at most 3: {steps:,} steps")
        rate = LOW_LEARNING_RATE if is_accurate else PEAK_LEARNING_RATE
        optimizer = build_reader_optimizer(steps, rate)
        try:
            losses = train(model, optimizer, loss_fn, batches, steps, seed=seed).losses
        except KeyboardInterrupt:
            score = score_examples(model, alphabet, validation.examples)
            if score.cer < best.cer and score.exact >= required_accuracy:
                yield model, alphabet, score
            raise
        score = score_examples(model, alphabet, validation.examples)
        report(f"Trained reader: {validation.describe_score(score)}")
        previous_cer = min(best.cer, validation.constant_cer)
        if score.cer <= best.cer and score.exact >= required_accuracy:
            best = score
            yield model, alphabet, score
        is_promising = best.cer < 0.9 * previous_cer or losses[-50:].mean() > plateau_loss
        if best.exact >= TARGET_ACCURACY or not is_promising:
            break
