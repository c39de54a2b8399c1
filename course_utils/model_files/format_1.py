"""Migration of the tensor keys in files of format 1."""

import re
from collections.abc import Collection

# Format 1 kept the digit networks' layers in one list. These are their names by index.
DIGIT_LAYERS = {0: "convs.0", 2: "convs.1"}
DIGIT_LAYERS |= {6: "hidden_layers.0", 8: "hidden_layers.1", 10: "output_layer"}
DEEP_LAYERS = {0: "convs.0", 1: "norms.0", 3: "convs.1", 4: "norms.1", 6: "convs.2", 7: "norms.2"}
DEEP_LAYERS |= {10: "hidden_layer", 11: "hidden_norm", 13: "output_layer"}
# By architecture: the layer names of format 1, and those that replace them.
LAYER_NAMES = {
    "DigitCNN": {f"layers.{index}": name for index, name in DIGIT_LAYERS.items()},
    "DeepDigitCNN": {f"layers.{index}": name for index, name in DEEP_LAYERS.items()},
    "MLP": {"hidden": "hidden_layer", "output": "output_layer"},
    "Reader": {"dense": "projection", "norm": "projection_norm", "output": "output_layer"},
}
LAYER_NAMES["MyReader"] = LAYER_NAMES["Reader"]
# The course's GRU and BatchNorm can also be layers of a learner's own module.
VARIABLE_NAMES = {"drive": "input_projection", "recurrent": "recurrent_kernel", "variance": "var"}


def migrate_key(key: str, architecture: str, expected_keys: Collection[str]) -> str:
    """Return the one of `expected_keys` that a format 1 `key` stands for, or else `key`."""
    layer, _, variable = key.rpartition(".")
    new_layer = LAYER_NAMES.get(architecture, {}).get(layer)
    candidates = [key, f"{new_layer}.{variable}"]
    candidates += [re.sub(r"\w+", lambda m: VARIABLE_NAMES.get(m[0], m[0]), c) for c in candidates]
    return next((candidate for candidate in candidates if candidate in expected_keys), key)
