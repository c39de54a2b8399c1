"""A network's output on a fixed input, which distinguishes it from others with the same weights."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import jax
import numpy as np
from flax import nnx

type Arrays = Sequence[np.ndarray]

RELATIVE_TOLERANCE = 1e-3  # of the largest output; devices differ by about 1e-6


def compute_outputs(model: nnx.Module, inputs: Arrays) -> list[np.ndarray]:
    """Call a copy of `model`, in evaluation mode and at full precision, on `inputs`."""
    copy: Any = nnx.clone(model)
    copy.eval()
    graph, state = nnx.split(copy)
    # A new function for each call: a cached trace would hide an edit to the model's code.
    call = jax.jit(lambda state, inputs: nnx.merge(graph, state)(*inputs))
    with jax.default_matmul_precision("highest"):
        return [np.asarray(output) for output in jax.tree.leaves(call(state, inputs))]


def generate_candidates(model: nnx.Module, preprocessing: dict[str, Any]) -> Iterator[Arrays]:
    """Yield random inputs of the forms that `preprocessing` or the model's layers suggest."""
    rng = np.random.default_rng(0)
    height = preprocessing.get("height", 28)
    if "frame_width" in preprocessing:
        yield rng.integers(256, size=(2, height, 128), dtype=np.uint8), np.array([128, 96], "i4")
    shapes: list[tuple[int, ...]] = [(height, preprocessing.get("width", height), 1)]
    for _, layer in nnx.iter_graph(model):
        if isinstance(layer, nnx.Linear):
            shapes += [(layer.in_features,), (8, layer.in_features)]
        elif isinstance(layer, nnx.Conv):
            shapes += [(*[size] * len(layer.kernel_size), layer.in_features) for size in (28, 32)]
    yield from ([rng.random((2, *shape), np.float32)] for shape in dict.fromkeys(shapes))
    yield [rng.integers(2, size=(2, 8), dtype=np.int32)]  # token indices


def run_probe(model: nnx.Module, preprocessing: dict[str, Any]) -> tuple[Arrays, Arrays] | None:
    """Return the first candidate inputs that `model` accepts and its outputs, or None."""
    for inputs in generate_candidates(model, preprocessing):
        with suppress(Exception):  # a module rejects inputs with any exception type
            return inputs, compute_outputs(model, inputs)
    return None


def reproduces_outputs(model: nnx.Module, inputs: Arrays, expected: Arrays) -> bool:
    """Return whether `model` maps `inputs` to `expected`, up to another device's rounding."""
    with suppress(Exception):
        pairs = zip(compute_outputs(model, inputs), expected, strict=True)
        return all(is_close(*pair) for pair in pairs)
    return False


def is_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    """Compare two outputs, with a tolerance that ignores masked (infinite) entries."""
    atol = RELATIVE_TOLERANCE * float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    return actual.shape == expected.shape and np.allclose(actual, expected, 0, atol, equal_nan=True)
