"""Chapter 04's cells accept another architecture, and a learner's own module."""

import ast
import builtins
import re

import jax
import numpy as np
import pytest
from flax import nnx
from scipy.special import softmax
from typer.testing import CliRunner

from course_utils import cli
from course_utils.datasets import Digits, Mnist, as_floats, load_mnist, resize_digits
from course_utils.errors import InputError
from course_utils.handwriting import to_mnist
from course_utils.models.digit_networks import DigitCNN, calibrate_temperature, train_digits
from course_utils.models.training import predict
from course_utils.tasks.digits import load_digit_model, read_digit, save_digit_model
from tools.definitions import load_definitions
from tools.notebooks import ROOT, get_code_cells, list_chapters, read_notebook

CELLS = [cell.source for cell in get_code_cells(read_notebook(*list_chapters("04")))]
DIGIT_PATH = ROOT / "tests" / "inputs" / "digits" / "dark_on_light.png"
SMALL = {"channels": (6, 8), "kernel_sizes": (5, 3), "hidden_sizes": (32,)}
CHANGES = {
    "kernel size": {"kernel_sizes": (7, 4)},
    "stride": {"stride": 2},
    "padding": {"padding": "SAME"},
    "width": {"channels": (9, 5), "hidden_sizes": (20,)},
    "depth": {"channels": (6, 8, 16), "kernel_sizes": (5, 3, 3), "hidden_sizes": ()},
    "activation": {"activation": nnx.gelu},
    "image size": {"image_size": 21},
}
each_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


def find_cell(text):
    [source] = [source for source in CELLS if text in source]
    return source


def load_small_mnist():
    train, validation, _ = load_mnist()
    validation = Digits(validation.images[:200], validation.labels[:200])
    return Mnist(Digits(train.images[:3200], train.labels[:3200]), validation, validation)


def apply_stock_layers(model, x):
    """Evaluate a DigitCNN's weights with Flax's own convolution and pooling."""
    for conv in model.convs:
        x = model.activation(nnx.max_pool(conv(x), (2, 2), strides=(2, 2)))
    x = x.reshape(len(x), -1)
    for layer in model.hidden_layers:
        x = model.activation(layer(x))
    return model.output_layer(x)


def build_with_random_weights(build):
    """Build a module without compiling its initialisers."""
    rng = np.random.default_rng(0)
    graph, shapes, rest = nnx.split(nnx.eval_shape(build), nnx.Param, ...)
    weights = jax.tree.map(lambda x: 0.2 * rng.standard_normal(x.shape, np.float32), shapes)
    rest = jax.jit(lambda: nnx.state(build(), nnx.Not(nnx.Param)))()
    return nnx.merge(graph, jax.device_put(weights), rest)


@each_change
def test_each_setting_matches_stock_layers(change):
    model = build_with_random_weights(lambda: DigitCNN(**SMALL | change, rngs=nnx.Rngs(0)))
    images = as_floats(resize_digits(load_mnist().test.images[:2], model.image_size))
    expected = nnx.jit(apply_stock_layers)(model, images)
    np.testing.assert_allclose(predict(model, images), expected, atol=1e-4)


@pytest.mark.slow
@each_change
def test_a_changed_architecture_trains_saves_and_runs_under_the_command(change, tmp_path):
    path = tmp_path / "custom.safetensors"
    names = vars(load_definitions("04")) | {"mnist": load_small_mnist(), "SEED": 0}
    exec(find_cell("architecture = {"), names)
    names["architecture"] |= SMALL | change
    exec(find_cell("DigitCNN(**architecture"), names)
    assert names["custom_accuracy"] > 0.3  # after 50 steps; chance is 0.1
    exec(find_cell("SAVE_AS = None").replace("= None", f"= {str(path)!r}"), names)
    assert {name: getattr(names["reloaded"], name) for name in change} == change

    model = names["custom"]
    images = as_floats(resize_digits(to_mnist(DIGIT_PATH)[None], model.image_size))
    [expected] = softmax(predict(model, images))
    result = CliRunner().invoke(cli.app, ["digit", str(DIGIT_PATH), "--model", str(path)])
    assert result.exit_code == 0, result.output
    *_, digit, confidence = result.stdout.split()
    assert int(digit) == expected.argmax()
    assert float(confidence) == pytest.approx(expected.max(), abs=0.01)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"image_size": 10}, "image_size=10 is too small"),
        ({"stride": 0}, "stride=0"),
        ({"padding": "same"}, "padding must be"),
        ({"channels": (4,)}, "one entry each"),
        ({"hidden_sizes": (0,)}, r"hidden_sizes=\(0,\)"),
    ],
)
def test_an_impossible_architecture_names_its_setting(change, message):
    with pytest.raises(InputError, match=message):
        DigitCNN(**change, rngs=nnx.Rngs(0))


def test_a_class_with_an_edited_activation_never_loads_as_the_original(tmp_path, capsys):
    source = find_cell("class DigitCNN(")
    edited_source = source.replace("self.activation(layer(x))", "nnx.tanh(layer(x))")
    assert edited_source != source
    names = dict(vars(load_definitions("04")))
    exec(edited_source, names)
    edited = build_with_random_weights(lambda: names["DigitCNN"](**SMALL, rngs=nnx.Rngs(0)))
    path = tmp_path / "edited.safetensors"
    save_digit_model(path, edited)
    assert "load it into an instance" in capsys.readouterr().out

    with pytest.raises(InputError, match="its output differs"):
        load_digit_model(path)
    result = CliRunner().invoke(cli.app, ["digit", str(DIGIT_PATH), "--model", str(path)])
    assert result.exit_code != 0 and len(result.output.splitlines()) == 1

    instance = nnx.clone(edited)
    instance.output_layer.kernel[...] = jax.numpy.zeros((32, 10))
    images = as_floats(load_mnist().test.images[:2])
    actual = predict(load_digit_model(path, instance), images)
    np.testing.assert_array_equal(actual, predict(edited, images))


class OwnNetwork(nnx.Module):
    image_size = 14

    def __init__(self, seed):
        self.head = nnx.Linear(14 * 14, 10, rngs=nnx.Rngs(seed))

    def __call__(self, images):
        return self.head(images.reshape(len(images), -1))


@pytest.mark.slow
def test_a_learners_module_trains_calibrates_saves_reads_and_drives_the_pad(tmp_path):
    model = OwnNetwork(seed=0)
    mnist = load_small_mnist()
    *_, accuracy = train_digits(model, mnist, epochs=2).scores.values()
    assert accuracy > 0.7
    with pytest.raises(InputError, match="output_layer"):
        calibrate_temperature(model, mnist.validation)
    assert calibrate_temperature(model, mnist.validation, model.head) > 1

    save_digit_model(tmp_path / "own.safetensors", model)
    loaded = load_digit_model(tmp_path / "own.safetensors", OwnNetwork(seed=1))
    assert read_digit(DIGIT_PATH, loaded) == read_digit(DIGIT_PATH, model)

    names = vars(load_definitions("04")) | {"calibrated": loaded}
    exec(find_cell("def classify_drawing").partition("widgets.interact(")[0], names)
    drawing = mnist.validation.images[0] / 255
    seen, bars, _ = names["classify_drawing"](drawing, centre="no")
    assert seen.pixels.shape == (14, 14)
    expected = softmax(predict(model, as_floats(seen.pixels[None]))[0])
    np.testing.assert_allclose(bars.values, expected, atol=1e-6)


def test_the_last_cell_is_short_and_takes_only_data_from_the_course():
    source = CELLS[-1]
    assert "class CNN(nnx.Module)" in source and "nnx.Optimizer" in source
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    defined |= set(re.findall(r"(?:def|class) (\w+)", source))
    required_imports = {node.id for node in names} - defined - set(dir(builtins))
    assert required_imports == {"jax", "np", "nnx", "optax", "load_mnist"}
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    assert len(source.splitlines()) + len(required_imports) < 80
