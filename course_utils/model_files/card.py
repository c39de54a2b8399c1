"""The model card, and constructor arguments as JSON."""

import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flax import nnx

RECTIFIERS = ["celu", "elu", "gelu", "leaky_relu", "relu", "selu", "silu", "softplus"]
# A file can name only these functions, so loading one never runs code of its choice.
ACTIVATIONS = {name: getattr(nnx, name) for name in [*RECTIFIERS, "hard_tanh", "sigmoid", "tanh"]}


@dataclass(frozen=True)
class Card:
    """How to rebuild and use a saved model."""

    architecture: dict[str, Any]  # "name", then the keyword arguments of the class of that name
    alphabet: str
    preprocessing: dict[str, Any]
    notes: dict[str, Any] = field(default_factory=dict)


def encode_argument(value: Any) -> Any:
    """Return a constructor argument as JSON data, or None if it has no such form."""
    if isinstance(value, tuple | list):
        return list(map(encode_argument, value))
    if isinstance(value, str | int | float | np.number):
        return np.asarray(value).item()
    return next(({"activation": name} for name, f in ACTIVATIONS.items() if f is value), None)


def decode_argument(value: Any) -> Any:
    """Invert `encode_argument`. Lists become tuples, since static attributes must be hashable."""
    if isinstance(value, list):
        return tuple(map(decode_argument, value))
    if isinstance(value, dict) and value.keys() == {"activation"}:
        return ACTIVATIONS.get(value["activation"], value)
    return value


def describe_architecture(model: nnx.Module) -> dict[str, Any]:
    """Describe a module for `Card.architecture`.

    Args:
        model: A module that stores each constructor argument in an attribute of the same name.

    Returns:
        The class name under "name", and each argument that is a number, a string, one of Flax's
        activation functions or a tuple of those.
    """
    names = inspect.signature(type(model).__init__).parameters
    arguments = {name: encode_argument(getattr(model, name, None)) for name in names}
    described = {name: value for name, value in arguments.items() if value is not None}
    return described | {"name": type(model).__name__}
