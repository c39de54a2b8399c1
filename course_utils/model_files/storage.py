"""Saving and loading models, with a check at both ends that the network is the same."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import safetensors.numpy
from flax import nnx
from safetensors import SafetensorError, safe_open

from course_utils.errors import InputError
from course_utils.files import write_atomically
from course_utils.model_files import probe
from course_utils.model_files.card import Card, decode_argument
from course_utils.model_files.format_1 import migrate_key

FORMAT_VERSION = 2
HEADER_KEY = "how_machines_read"
STORED = nnx.Any(nnx.Param, nnx.BatchStat)
INSTANCE_ADVICE = "in Python, load it into an instance of the class that you trained"


class Contents(NamedTuple):
    card: Card
    weights: dict[str, np.ndarray]
    probe_inputs: probe.Arrays
    probe_outputs: probe.Arrays
    format_version: int = FORMAT_VERSION


def get_stored_arrays(state: nnx.State) -> dict[str, jax.Array]:
    """Return the arrays of `state` under dotted keys, in the order of its pytree leaves."""
    paths = [path for path, variable in nnx.to_flat_state(state) if jax.tree.leaves(variable)]
    return {".".join(map(str, path)): leaf for path, leaf in zip(paths, jax.tree.leaves(state))}


def check_finite(path: Path, weights: dict[str, np.ndarray]) -> None:
    """Raise InputError if any of `weights` holds NaN or infinity."""
    if keys := [key for key, array in weights.items() if not np.isfinite(array).all()]:
        raise InputError(f"{path}: the weights of {keys[0]} are not finite; training diverged")


def save_model(
    path: str | Path,
    model: nnx.Module,
    card: Card,
    overwrite: bool = False,
    *,
    classes: Mapping[str, Callable[..., nnx.Module]] | None = None,
    probe_inputs: probe.Arrays | None = None,
) -> None:
    """Write a model, its card and its output on a probe input to one file, atomically.

    Args:
        path: The file to write.
        model: Any NNX module. Its parameters and running statistics are stored.
        card: Its description.
        overwrite: Whether to replace an existing file.
        classes: The classes that the file will be loaded with, by name. If they do not rebuild
            `model` from `card`, the file is still written, and one line says how to load it.
        probe_inputs: Positional arguments for `model`, which are stored in the file. The default
            is random input in a form inferred from `card.preprocessing` or from the layers.

    Raises:
        InputError: If the file cannot be written, a weight is not finite, or `model` accepts no
            inferred input.
    """
    path = Path(path).expanduser()
    arrays = get_stored_arrays(nnx.state(model, STORED))
    weights = {key: np.array(array, order="C") for key, array in arrays.items()}
    check_finite(path, weights)
    if probe_inputs is not None:
        result: Any = probe_inputs, probe.compute_outputs(model, probe_inputs)
    elif inferred := probe.run_probe(model, card.preprocessing) if callable(model) else ([], []):
        result = inferred
    else:
        raise InputError(f"{path}: not saved; pass `probe_inputs`, arguments that `model` accepts")
    tensors = dict(weights)
    for kind, values in zip(("inputs", "outputs"), result):
        tensors |= {f"probe/{kind}/{i:03}": np.array(x, order="C") for i, x in enumerate(values)}
    header = json.dumps({"format_version": FORMAT_VERSION, **asdict(card)})
    if jax.process_index() > 0:  # under jax.distributed, every process holds the same model
        return
    write_atomically(path, safetensors.numpy.save(tensors, {HEADER_KEY: header}), overwrite)
    if classes is not None:
        try:
            load_model(path, classes)
        except InputError:
            print(f"Saved {path.name}. Its card cannot describe this network: {INSTANCE_ADVICE}.")


def read_contents(path: Path) -> Contents:
    """Parse the model file at `path`."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = (file.metadata() or {}).get(HEADER_KEY)
            if header is None:
                raise InputError(f"{path}: a safetensors file, but not a model of this course")
            fields = json.loads(header)
            if (version := fields.pop("format_version")) > FORMAT_VERSION:
                raise InputError(f"{path}: has format {version}; update the course to open it")
            tensors = {key: file.get_tensor(key) for key in sorted(file.keys())}
            card = Card(**fields | {"architecture": {**fields["architecture"]}})
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: truncated, or not a model file ({error})") from error
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: its model card is damaged") from error
    inputs = [tensors.pop(key) for key in list(tensors) if key.startswith("probe/inputs/")]
    outputs = [tensors.pop(key) for key in list(tensors) if key.startswith("probe/outputs/")]
    return Contents(card, tensors, inputs, outputs, version)


def build_without_weights[Model: nnx.Module](build: Callable[[], Model]) -> Model:
    """Return `build()` with shapes in place of weights, which take seconds to initialise."""
    graph, abstract_weights, *other_states = nnx.split(nnx.eval_shape(build), STORED, ...)
    if jax.tree.leaves(other_states):  # such as dropout's keys
        other_states = [jax.jit(lambda: nnx.state(build(), nnx.Not(STORED)))()]
    return nnx.merge(graph, abstract_weights, *other_states)


def restore_weights[Model: nnx.Module](path: Path, model: Model, contents: Contents) -> Model:
    """Return a copy of `model` with the file's weights, if it reproduces the file's probe."""
    graph, state, *others = nnx.split(model, STORED, ...)
    shapes = {key: array.shape for key, array in get_stored_arrays(state).items()}
    weights = contents.weights
    if contents.format_version == 1:
        name = contents.card.architecture.get("name", "")
        weights = {migrate_key(key, name, shapes): array for key, array in weights.items()}
    mismatch = f"{path}: was saved from a network other than this {type(model).__name__}"
    if shapes != {key: array.shape for key, array in weights.items()}:
        raise InputError(f"{mismatch} (its weights do not fit); {INSTANCE_ADVICE}")
    leaves = jax.device_put([weights[key] for key in shapes])
    restored = nnx.merge(graph, jax.tree.unflatten(jax.tree.structure(state), leaves), *others)
    inputs, outputs = contents.probe_inputs, contents.probe_outputs
    if outputs and not probe.reproduces_outputs(restored, inputs, outputs):
        raise InputError(f"{mismatch} (its output differs); {INSTANCE_ADVICE}")
    return restored


def load_model[Model: nnx.Module](
    path: str | Path, classes: Mapping[str, Callable[..., Model]] | Model
) -> tuple[Model, Card]:
    """Load a saved model, and check that it computes what the saved network did.

    Args:
        path: A file written by `save_model`.
        classes: Either a mapping from architecture names to classes, or an instance of the saved
            network, which is updated in place if the check passes.

    Returns:
        The model, in evaluation mode, and its card.

    Raises:
        InputError: If the file is damaged, or was saved from a different network.
    """
    if not Path(path).expanduser().is_file():
        raise InputError(f"{path or 'an empty path'}: no such model file")
    path = Path(path).expanduser()
    contents = read_contents(path)
    check_finite(path, contents.weights)
    card = contents.card
    model = build_from_card(path, card, classes) if isinstance(classes, Mapping) else classes
    nnx.update(model, nnx.state(restore_weights(path, model, contents), STORED))
    model.eval()
    return model, card


def build_from_card[Model: nnx.Module](
    path: Path, card: Card, classes: Mapping[str, Callable[..., Model]]
) -> Model:
    """Construct the one of `classes` that `card` names, without weights."""
    arguments = {key: decode_argument(value) for key, value in card.architecture.items()}
    name = str(arguments.pop("name", None))
    if name not in classes:
        raise InputError(f"{path}: holds a {name}, not a {' or '.join(classes)}; {INSTANCE_ADVICE}")
    try:
        return build_without_weights(lambda: classes[name](**arguments, rngs=nnx.Rngs(0)))
    except (TypeError, ValueError, ArithmeticError) as error:
        message = f"{path}: its settings do not fit the class {name}; {INSTANCE_ADVICE}"
        raise InputError(message) from error
