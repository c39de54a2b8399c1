"""Adapting a reader to a small data set.

Generated from notebooks/08_real_captchas.ipynb; edit that.
"""

from typing import Any

import jax
import numpy as np
from flax import nnx

from course_utils.errors import InputError
from course_utils.models.ctc import BLANK
from course_utils.models.reader.training import augment_lines, compute_reader_loss
from course_utils.models.training import Batch


def compute_augmented_reader_loss(model: nnx.Module, batch: Batch, key: jax.Array) -> jax.Array:
    """Compute the mean CTC loss of a randomly augmented `batch` of (pixels, widths, labels)."""
    return compute_reader_loss(model, augment_lines(batch, key), key)


def select_columns(weights: Any, indices: list[int]) -> Any:
    """Select `indices` of `weights` (..., classes). Index -1 is the characters' mean column."""
    columns = np.asarray(weights[...])
    columns = np.concatenate([columns, columns[..., 1:].mean(axis=-1, keepdims=True)], axis=-1)
    return nnx.Param(jax.device_put(columns[..., indices]))


def replace_output_layer(model: Any, old_alphabet: str, new_alphabet: str) -> Any:
    """Copy a reader of `old_alphabet`, with its `output_layer` rearranged for `new_alphabet`."""
    if getattr(getattr(model, "output_layer", None), "out_features", 0) != len(old_alphabet) + 1:
        raise InputError(
            f"`model.output_layer` must be a Linear of {len(old_alphabet) + 1} outputs"
        )
    indices = [BLANK] + [
        old_alphabet.index(c) + 1 if c in old_alphabet else -1 for c in new_alphabet
    ]
    copy = nnx.clone(model)
    layer = copy.output_layer
    layer.kernel = select_columns(layer.kernel, indices)
    if layer.use_bias:
        layer.bias = select_columns(layer.bias, indices)
    layer.out_features = len(indices)
    if hasattr(copy, "classes"):
        copy.classes = len(indices)
    return copy
