import json
import subprocess
import sys

import jax
import numpy as np
import pytest
import safetensors.numpy
from flax import nnx

from course_utils import files
from course_utils.errors import InputError
from course_utils.model_files import HEADER_KEY, Card, describe_architecture, load_model, save_model

CARD = Card({"name": "Tiny", "width": 5}, "aé=$", {"height": 28}, {"accuracy": 0.5})
INPUTS = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)


def build_tiny(width, rngs):
    return nnx.Sequential(
        nnx.Linear(3, width, use_bias=False, rngs=rngs),
        nnx.BatchNorm(width, momentum=0.5, rngs=rngs),
        nnx.Dropout(0.5, rngs=rngs),
    )


@pytest.fixture
def saved(tmp_path):
    model = build_tiny(5, nnx.Rngs(7))
    model(INPUTS + 1)  # moves the running statistics
    model.eval()
    save_model(tmp_path / "tiny.safetensors", model, CARD)
    return tmp_path / "tiny.safetensors", model


def test_a_fresh_process_predicts_identically(saved):
    path, model = saved
    script = (
        "import sys; from tests.test_model_files import *;"
        "print(load_model(sys.argv[1], {'Tiny': build_tiny})[0](INPUTS).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path])
    assert json.loads(printed) == model(INPUTS).tolist()


def test_the_card_returns_and_the_model_can_train_on(saved):
    model, card = load_model(saved[0], {"Tiny": build_tiny})
    assert card == CARD
    model.train()
    assert (np.asarray(model(INPUTS)) == 0).any()


def test_a_file_is_replaced_only_when_asked(saved):
    path, _ = saved
    before, other = path.read_bytes(), build_tiny(5, nnx.Rngs(8))
    with pytest.raises(InputError, match="already exists"):
        save_model(path, other, CARD)
    assert path.read_bytes() == before
    save_model(path, other, CARD, overwrite=True)
    assert path.read_bytes() != before


def test_a_kill_during_a_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"earlier")
    script = (
        "import os, sys; from course_utils.files import write_atomically;"
        "os.fsync = lambda _: os._exit(9); write_atomically(sys.argv[1], b'later')"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == b"earlier"


def test_a_failed_write_is_reported_and_leaves_no_partial_file(tmp_path):
    (tmp_path / "directory").mkdir()
    with pytest.raises(InputError, match="directory: cannot be written"):
        files.write_atomically(tmp_path / "directory", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["directory"]


def replace_header(header):
    return lambda _: safetensors.numpy.save({"x": np.zeros(1)}, header and {HEADER_KEY: header})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-9], "truncated"),
        (lambda content: b"", "truncated"),
        (lambda content: b"\x80\x04a pickle, say", "not a model file"),
        (replace_header(None), "not a model of this course"),
        (replace_header("{"), "card is damaged"),
        (replace_header("[]"), "card is damaged"),
        (replace_header('{"format_version": 3}'), "update the course"),
        (lambda content: content.replace(b"Tiny", b"Huge"), "holds a Huge"),
        (lambda content: content.replace(b'width\\": 5', b'width\\": 6'), "weights do not fit"),
        (lambda content: content.replace(b"width", b"depth"), "settings do not fit"),
    ],
)
def test_a_bad_file_gets_one_line_with_its_name_and_cause(saved, damage, cause):
    path, _ = saved
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"tiny.safetensors: .*{cause}") as error:
        load_model(path, {"Tiny": build_tiny})
    assert "\n" not in str(error.value)


def test_a_setting_that_was_a_tuple_comes_back_as_one(tmp_path):
    def build_layer(sizes, rngs):
        layer = nnx.Linear(2, 2, rngs=rngs)
        layer.sizes = sizes
        return layer

    sizes, path = ((1, 2), (3,)), tmp_path / "mine.safetensors"
    save_model(
        path, build_layer(sizes, nnx.Rngs(0)), Card({"name": "Mine", "sizes": sizes}, "", {}, {})
    )
    assert load_model(path, {"Mine": build_layer})[0].sizes == sizes


class Network(nnx.Module):
    def __init__(self, width=4, activation=nnx.relu, *, rngs):
        self.width = width
        self.activation = activation
        self.hidden_layer = nnx.Linear(3, width, rngs=rngs)
        self.output_layer = nnx.Linear(width, 2, rngs=rngs)

    def __call__(self, inputs):
        return self.output_layer(self.activation(self.hidden_layer(inputs)))


CLASSES = {"Network": Network}


def save_network(directory, model):
    path = directory / "network.safetensors"
    save_model(path, model, Card(describe_architecture(model), "", {}), classes=CLASSES)
    return path


@pytest.mark.parametrize("activation", [nnx.tanh, jax.numpy.tanh, nnx.gelu, nnx.leaky_relu])
def test_a_stock_activation_is_rebuilt_from_the_card(tmp_path, capsys, activation):
    model = Network(6, activation, rngs=nnx.Rngs(1))
    loaded, _ = load_model(save_network(tmp_path, model), CLASSES)
    np.testing.assert_array_equal(loaded(INPUTS), model(INPUTS))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("activation", [lambda x: nnx.tanh(x), lambda x: nnx.leaky_relu(x)])
def test_an_edited_network_loads_only_into_its_own_instance(tmp_path, capsys, activation):
    model = Network(6, activation, rngs=nnx.Rngs(1))
    path = save_network(tmp_path, model)
    assert "cannot describe" in capsys.readouterr().out
    with pytest.raises(InputError, match="output differs.*instance"):
        load_model(path, CLASSES)
    instance = Network(6, activation, rngs=nnx.Rngs(2))
    assert load_model(path, instance)[0] is instance
    np.testing.assert_array_equal(instance(INPUTS), model(INPUTS))


def test_a_mismatched_instance_is_refused_and_keeps_its_weights(tmp_path):
    path = save_network(tmp_path, Network(rngs=nnx.Rngs(1)))
    instance = Network(4, nnx.tanh, rngs=nnx.Rngs(2))
    expected = instance(INPUTS)
    with pytest.raises(InputError, match="output differs"):
        load_model(path, instance)
    np.testing.assert_array_equal(instance(INPUTS), expected)


def test_a_class_edited_after_saving_is_detected(tmp_path, monkeypatch):
    path = save_network(tmp_path, Network(rngs=nnx.Rngs(1)))
    monkeypatch.setattr(Network, "__call__", lambda m, x: m.output_layer(m.hidden_layer(x)))
    with pytest.raises(InputError, match="output differs"):
        load_model(path, CLASSES)


def rewrite_tensor(path, key, factor):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    tensors = safetensors.numpy.load(path.read_bytes())
    path.write_bytes(safetensors.numpy.save(tensors | {key: tensors[key] * factor}, metadata))


def test_another_devices_rounding_is_tolerated(tmp_path):
    path = save_network(tmp_path, Network(rngs=nnx.Rngs(1)))
    rewrite_tensor(path, "probe/outputs/000", 1 + 1e-4)
    assert load_model(path, CLASSES)[0].width == 4


def test_weights_that_are_not_finite_are_refused_at_both_ends(tmp_path):
    model = Network(rngs=nnx.Rngs(1))
    path = save_network(tmp_path, model)
    rewrite_tensor(path, "output_layer.kernel", np.nan)
    with pytest.raises(InputError, match="output_layer.kernel are not finite"):
        load_model(path, CLASSES)
    path.unlink()
    model.hidden_layer.bias[...] += np.inf
    with pytest.raises(InputError, match="hidden_layer.bias are not finite"):
        save_network(tmp_path, model)
    assert not path.exists()


def test_a_module_with_several_arguments_is_saved_with_probe_inputs(tmp_path):
    class Pair(Network):
        def __call__(self, first, second):
            return {"sum": super().__call__(first + second), "first": first}

    model = Pair(rngs=nnx.Rngs(1))
    path = tmp_path / "pair.safetensors"
    with pytest.raises(InputError, match="probe_inputs"):
        save_model(path, model, CARD)
    save_model(path, model, CARD, probe_inputs=(INPUTS, INPUTS))
    loaded, _ = load_model(path, Pair(rngs=nnx.Rngs(2)))
    np.testing.assert_array_equal(loaded(INPUTS, 1)["sum"], model(INPUTS, 1)["sum"])


def test_an_overwritten_file_keeps_its_mode(saved):
    path, model = saved
    path.chmod(0o600)
    save_model(path, model, CARD, overwrite=True)
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_empty_path_is_an_error():
    with pytest.raises(InputError, match="an empty path"):
        load_model("", CLASSES)
