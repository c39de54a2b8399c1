"""Saving and loading digit networks, and reading an image of a digit with one.

A digit network is any NNX module whose `model(images)` maps float32 images (batch, size, size, 1),
white on black in [0, 1], to logits (batch, 10). `size` is its `image_size` attribute, or else 28.
"""

from functools import cache
from pathlib import Path
from typing import Any

from flax import nnx
from scipy.special import softmax

from course_utils.datasets import DATA, as_floats, resize_digits
from course_utils.errors import InputError
from course_utils.handwriting import MNIST_SIZE, to_mnist
from course_utils.images import Source, get_source_name
from course_utils.model_files import Card, describe_architecture, load_model, save_model
from course_utils.models.digit_networks import DeepDigitCNN, DigitCNN
from course_utils.models.training import MLP, predict

STANDARD_MODEL_PATH = DATA / "models" / "digits.safetensors"
BEST_MODEL_PATH = DATA / "models" / "digits_best.safetensors"
READER_MODEL_PATH = DATA / "models" / "digits_reader.safetensors"
NOT_A_DIGIT = 10  # the index of the reader's eleventh class
REJECTION_THRESHOLD = 0.8  # on that class's probability; below it, the confidence is only reduced
NETWORKS = {"DigitCNN": DigitCNN, "DeepDigitCNN": DeepDigitCNN, "MLP": MLP}


def save_digit_model(
    path: str | Path, model: nnx.Module, overwrite: bool = False, **notes: Any
) -> None:
    """Write a digit network to a model file.

    Args:
        path: The file to write.
        model: Any NNX module that maps images (batch, size, size, 1) to logits (batch, 10), where
            `size` is `model.image_size`, or 28 if it has no such attribute. If it is not one of the
            course's classes, one printed line says that it must be loaded into an instance.
        overwrite: Whether to replace an existing file.
        **notes: JSON values to record on the model card.

    Raises:
        InputError: If the file exists or cannot be written, or a weight is not finite.
    """
    size = getattr(model, "image_size", MNIST_SIZE)
    preprocessing = {"height": size, "width": size, "ink": "white on black", "range": [0, 1]}
    card = Card(describe_architecture(model), "0123456789", preprocessing, notes)
    save_model(path, model, card, overwrite, classes=NETWORKS)


def load_digit_model(path: str | Path | None = None, model: nnx.Module | None = None) -> Any:
    """Load a digit network, and check that it computes what the saved network did.

    Args:
        path: A file written by `save_digit_model`. The default is the pretrained `DigitCNN`.
        model: An instance of your own class, which receives the weights in place. The default is
            to rebuild one of the course's classes from the model card.

    Returns:
        The network in evaluation mode: images (batch, size, size, 1) -> logits (batch, 10).

    Raises:
        InputError: If the file is damaged, or was saved from a different network.
    """
    path = STANDARD_MODEL_PATH if path is None else path
    return load_model(path, NETWORKS if model is None else model)[0]


_load_cached_model = cache(load_digit_model)


def read_digit(source: Source, model: nnx.Module | None = None) -> tuple[int, float]:
    """Read the one digit in an image.

    A pretrained network with an eleventh class, "not one digit", first rejects any other mark.

    Args:
        source: A path, a Pillow image or an array.
        model: Any NNX module that maps float32 images (batch, size, size, 1), white on black in
            [0, 1], to logits (batch, 10), where `size` is `model.image_size`, or 28 if it has no
            such attribute. The default averages the probabilities of the most accurate pretrained
            network and the one with the eleventh class.

    Returns:
        The digit and its probability, which includes the probability that the mark is a digit.

    Raises:
        InputError: If the image cannot be read or does not hold exactly one digit.
    """
    pixels = to_mnist(source)[None]
    [reader_output] = softmax(predict(_load_cached_model(READER_MODEL_PATH), as_floats(pixels)))
    if reader_output[NOT_A_DIGIT] > REJECTION_THRESHOLD:
        raise InputError(f"{get_source_name(source)}: not one digit; it resembles other characters")
    network = _load_cached_model(BEST_MODEL_PATH) if model is None else model
    images = resize_digits(pixels, getattr(network, "image_size", MNIST_SIZE))
    if (logits := predict(network, as_floats(images))).shape != (1, 10):
        raise InputError(f"`model` must return logits of shape (1, 10), got {logits.shape}")
    probabilities = softmax(logits[0]) * (1 - reader_output[NOT_A_DIGIT])
    if model is None:
        probabilities = (probabilities + reader_output[:NOT_A_DIGIT]) / 2
    return int(probabilities.argmax()), float(probabilities.max())
