"""Rebuild the pretrained digit models.

Usage: python -m tools.ship.digits [reader] [standard] [best]
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from flax import nnx

from course_utils.datasets import Digits, Mnist, as_floats, load_mnist
from course_utils.models.digit_networks import (
    DeepDigitCNN,
    DigitCNN,
    calibrate_temperature,
    compute_augmented_digit_loss,
    compute_smoothed_loss,
    train_digits,
)
from course_utils.models.training import LossFunction, compute_accuracy
from course_utils.tasks.digits import (
    BEST_MODEL_PATH,
    NOT_A_DIGIT,
    READER_MODEL_PATH,
    STANDARD_MODEL_PATH,
    save_digit_model,
)
from tools.ship.digit_samples import generate_examples

SEED = 0
SHARD_COUNT = 50
SHARD_SIZE = 1000
VALIDATION_SHARD_COUNT = 2
MNIST_COUNT = 20_000  # unmodified training digits that join the generated examples


def concatenate_digits(*parts: Digits) -> Digits:
    return Digits(*map(np.concatenate, zip(*parts)))


def build_reader_data() -> Mnist:
    """Add generated examples to MNIST's training split, and non-digits to its validation split."""
    shards = [generate_examples(seed, SHARD_SIZE) for seed in range(SHARD_COUNT)]
    # A generated digit may be a redrawn training digit, so only non-digits can validate.
    images, labels = concatenate_digits(*shards[:VALIDATION_SHARD_COUNT])
    non_digits = Digits(images[labels == NOT_A_DIGIT], labels[labels == NOT_A_DIGIT])
    train, validation, test = load_mnist()
    originals = Digits(train.images[:MNIST_COUNT], train.labels[:MNIST_COUNT])
    train = concatenate_digits(originals, *shards[VALIDATION_SHARD_COUNT:])
    return Mnist(train, concatenate_digits(validation, non_digits), test)


class Recipe(NamedTuple):
    path: Path
    build_network: Callable[..., nnx.Module]
    epochs: int
    loss_fn: LossFunction = compute_augmented_digit_loss
    batch_size: int = 64
    load_data: Callable[[], Mnist] = load_mnist


RECIPES = {
    "reader": Recipe(
        READER_MODEL_PATH,
        partial(DeepDigitCNN, width=24, class_count=NOT_A_DIGIT + 1),
        epochs=10,
        batch_size=128,
        load_data=build_reader_data,
    ),
    "standard": Recipe(STANDARD_MODEL_PATH, DigitCNN, epochs=6, loss_fn=compute_smoothed_loss),
    "best": Recipe(BEST_MODEL_PATH, partial(DeepDigitCNN, width=24), epochs=12),
}


def main(*names: str) -> None:
    for name in names or RECIPES:
        recipe = RECIPES[name]
        data = recipe.load_data()
        model = recipe.build_network(rngs=nnx.Rngs(SEED))
        history = train_digits(model, data, recipe.epochs, recipe.loss_fn, SEED, recipe.batch_size)
        calibrate_temperature(model, data.validation)
        notes = {
            "epochs": recipe.epochs,
            "loss": recipe.loss_fn.__name__,
            "validation_accuracy": history.scores[max(history.scores)],
            "test_accuracy": compute_accuracy(model, as_floats(data.test.images), data.test.labels),
        }
        save_digit_model(recipe.path, model, overwrite=True, **notes)
        print(recipe.path.name, notes)


if __name__ == "__main__":
    main(*sys.argv[1:])
