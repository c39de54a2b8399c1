"""Chapter 07's reader, with the JAX settings that the notebooks and commands use."""

from collections.abc import Iterator

import numpy as np
from flax import nnx

from benchmarks.speed.inputs import Captchas, generate_lines, load_real_split
from benchmarks.speed.settings import CAPTCHA_RECIPE, READER_INTERVAL, READER_RECIPE
from benchmarks.speed.timing import JOB_CLOCK, Result, measure_warm_seconds
from course_utils.compilation import configure_jax
from course_utils.models.reader.fine_tuning import compute_augmented_reader_loss
from course_utils.models.reader.preprocessing import pad_lines, resize_text_line
from course_utils.models.reader.training import build_reader_optimizer, compute_reader_loss
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import read_lines
from course_utils.models.training import Batch, count_parameters, minibatches, train


def initialize_reader(alphabet: str, seed: int) -> nnx.Module:
    """Call chapter 08's function. Parsing its notebook is no part of the work, so is not timed."""
    with JOB_CLOCK.pause():
        from tools.definitions import load_definitions

        chapter = load_definitions("08")
    return chapter.initialize_reader(alphabet, seed)


def build_batches(data: Captchas, batch_size: int, seed: int) -> Iterator[Batch]:
    return minibatches((*pad_lines(list(data.pixels)), data.labels), batch_size, seed)


def time_steps_and_reading(seed: int) -> Result:
    """Time a training step, and reading with that reader and with the pretrained one."""
    configure_jax()
    data = generate_lines()
    steps, batch_size, peak_learning_rate = READER_RECIPE
    model = initialize_reader(data.alphabet, seed)
    optimizer = build_reader_optimizer(steps, peak_learning_rate)
    batches = build_batches(data, batch_size, seed)
    history = train(
        model,
        optimizer,
        compute_reader_loss,
        batches,
        steps,
        lambda _: JOB_CLOCK.read(),
        READER_INTERVAL,
    )
    pretrained, card = load_reader()
    lines = list(data.pixels)
    seconds = {
        "step": float(np.median(np.diff(list(history.scores.values())))) / READER_INTERVAL,
        "read": measure_warm_seconds(lambda: read_lines(model, data.alphabet, lines)) / len(lines),
        "command": measure_warm_seconds(lambda: read_lines(pretrained, card.alphabet, lines))
        / len(lines),
    }
    return Result(seconds, {"parameters": count_parameters(model) + count_parameters(pretrained)})


def time_course_recipe(seed: int) -> Result:
    """Time a cold start to the end of training on the real CAPTCHAs."""
    configure_jax()
    data, test = load_real_split(resize_text_line)
    steps, batch_size, peak_learning_rate = CAPTCHA_RECIPE
    model = initialize_reader(data.alphabet, seed)
    optimizer = build_reader_optimizer(steps, peak_learning_rate)
    batches = build_batches(data, batch_size, seed)
    train(model, optimizer, compute_augmented_reader_loss, batches, steps, seed=seed)
    seconds = {"cold": JOB_CLOCK.read()}
    predictions = [reading.text for reading in read_lines(model, test.alphabet, list(test.pixels))]
    return Result(
        seconds, {"parameters": count_parameters(model)}, test.measure_accuracy(predictions)
    )
