"""Saving and loading a reader.

Generated from notebooks/07_captcha_reader.ipynb; edit that.
"""

from pathlib import Path
from typing import Any

from flax import nnx

from course_utils.datasets import DATA
from course_utils.errors import InputError
from course_utils.model_files import Card, describe_architecture, load_model, save_model
from course_utils.models.reader.network import Reader
from course_utils.models.reader.preprocessing import FRAME_WIDTH, HEIGHT

PRETRAINED_READER_PATH = DATA / "models" / "reader.safetensors"
PREPROCESSING = {"colour": "grey", "height": HEIGHT, "frame_width": FRAME_WIDTH, "auto_crop": False}


def build_reader_card(model: nnx.Module, alphabet: str, notes: dict[str, Any]) -> Card:
    """Describe `model`, the preprocessing that it takes and its `alphabet`."""
    settings = {name: getattr(model, name, PREPROCESSING[name]) for name in ("height", "auto_crop")}
    return Card(describe_architecture(model), alphabet, PREPROCESSING | settings, notes)


def save_reader(
    path: str | Path,
    model: nnx.Module,
    alphabet: str,
    notes: dict[str, Any] | None = None,
    overwrite: bool = False,
) -> None:
    """Save a reader, and check that the file rebuilds it.

    Args:
        path: The file to write.
        model: A `Reader`, or any module that `read` takes.
        alphabet: The characters of classes 1, 2, and so on.
        notes: JSON data to keep on the card.
        overwrite: Whether to replace an existing file.
    """
    card = build_reader_card(model, alphabet, notes or {})
    save_model(path, model, card, overwrite, classes={"Reader": Reader})


def load_reader(path: str | Path | None = None, model: Any = None) -> tuple[Any, Card]:
    """Load a reader, and check that it is the network that was saved.

    Args:
        path: A file written by `save_reader`. The default is the course's pretrained reader.
        model: An instance to load the weights into, if the card cannot describe the network.

    Returns:
        The reader, in evaluation mode, and its card, which holds the alphabet.
    """
    path = PRETRAINED_READER_PATH if path is None else path
    model, card = load_model(path, {"Reader": Reader} if model is None else model)
    if PREPROCESSING | card.preprocessing != build_reader_card(model, "", {}).preprocessing:
        raise InputError(f"{path}: its preprocessing, {card.preprocessing}, is not this reader's")
    if getattr(model, "classes", len(card.alphabet) + 1) != len(card.alphabet) + 1:
        raise InputError(f"{path}: its alphabet does not fit the reader's {model.classes} classes")
    return model, card
