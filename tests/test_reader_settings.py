"""Chapters 06 and 07 follow a learner's change of alphabet, image size or architecture."""

import ast
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest
from flax import nnx
from PIL import Image
from typer.testing import CliRunner

from course_utils import cli, compilation
from course_utils.captcha import STYLES, generate
from course_utils.errors import InputError
from course_utils.models.reader import Reader
from course_utils.models.reader.preprocessing import encode_texts, pad_lines, preprocess_line
from course_utils.models.reader.training import build_reader_optimizer, compute_reader_loss
from course_utils.models.reader_files import load_reader, save_reader
from course_utils.models.reading import read
from course_utils.models.training import minibatches, train
from tests.kernel import Kernel
from tools.definitions import load_definitions

DIGITS = "0123456789"
# Each replaces one setting of chapter 07's cell: its name, its value there, and the new value.
CHANGES = [
    ("kernel_size", "5", (7, 3)),
    ("strides", "2", (3, (2, 1))),
    ("padding", '"SAME"', "VALID"),
    ("channels", "(16, 32)", (7, 9)),
    ("channels", "(16, 32)", (8, 8, 8)),
    ("activation", "nnx.leaky_relu", nnx.tanh),
    ("height", "24", 41),
]


@pytest.fixture
def read_with_command(monkeypatch, tmp_path):
    monkeypatch.setattr(compilation, "enable_compilation_cache", lambda: None)

    def run_command(image, model_path):
        Image.fromarray(image).save(tmp_path / "line.png")
        arguments = ["read", str(tmp_path / "line.png"), "--model", str(model_path)]
        return CliRunner().invoke(cli.app, arguments, catch_exceptions=False)

    return run_command


def test_strips_may_have_another_width_and_more_digits():
    kernel = Kernel("06")
    kernel.run_cell("def generate_strips", ("= 140", "= 202"), ("DIGITS = 4", "DIGITS = 6"))
    kernel.run_cell("class WindowReader")
    kernel["BLANK"] = 0
    kernel.run_cell("def compute_even_loss")
    arguments = kernel["load_mnist"]().test, 3, np.random.default_rng(0)

    def compute_outputs(strips):
        model = kernel["WindowReader"](rngs=nnx.Rngs(0))
        return model(strips.images), kernel["compute_even_loss"](model, strips, None)

    outputs = jax.eval_shape(compute_outputs, kernel["generate_strips"](*arguments))
    assert [array.shape for array in outputs] == [(3, 50, 11), ()]
    kernel["WIDTH"] = 100
    with pytest.raises(InputError, match="at least 168"):
        kernel["generate_strips"](*arguments)


def test_every_style_follows_the_alphabet_and_the_size():
    kernel = Kernel("07")
    kernel.run_cell("\nstyles = ", ("0123456789AbcdefgHKLmnpQRSTUVwxyZ", "XYZ"), ("200", "300"))
    assert {(style.alphabet, style.width) for style in kernel["styles"].values()} == {("XYZ", 300)}


def test_the_loss_is_smoothed_over_any_number_of_steps():
    kernel = Kernel("07")
    kernel.run_cell("def smooth_losses")
    np.testing.assert_array_equal(kernel["smooth_losses"](np.arange(5), 3), [[3, 5], [1, 3.5]])


def prepare_architecture_cell():
    """Return a kernel with what chapter 07's "change the architecture" cell uses."""
    kernel = Kernel("07")
    kernel.update(vars(load_definitions("07")), BATCH_SIZE=4)
    # The package's class, which the command loads, in place of the notebook's copy of it.
    kernel.update(Reader=Reader, save_reader=save_reader, load_reader=load_reader)
    kernel.run_cell("\nstyles = ")
    kernel.run_cell("def generate_examples")
    return kernel


@pytest.mark.slow
@pytest.mark.parametrize(("name", "old", "new"), CHANGES, ids=[name for name, *_ in CHANGES])
def test_a_changed_architecture_trains_saves_and_runs_under_the_command(
    name, old, new, tmp_path, read_with_command
):
    path = tmp_path / "custom.safetensors"
    kernel = prepare_architecture_cell()
    kernel["new"] = new
    edits = [(f"{name}={old},", f"{name}=new,"), ("2000", "4"), ("steps = 400", "steps = 30")]
    kernel.run_cell("custom_reader = Reader(", *edits, ("\ntrain(", "\nhistory = train("))
    assert kernel["history"].losses[-1] < kernel["history"].losses[0] / 4
    kernel.run_cell("SAVE_AS = None", ("= None", f"= {str(path)!r}"), ("200", "4"))
    assert getattr(kernel["restored_reader"], name) == new

    [expected] = read(kernel["custom_reader"], kernel["ALPHABET"], kernel["images"][:1])
    result = read_with_command(kernel["images"][0], path)
    assert expected.text and result.exit_code == 0
    assert result.stdout.split()[1:] == [expected.text, f"{expected.confidence:.3f}"]


def test_strides_that_leave_too_few_frames_are_refused():
    kernel = prepare_architecture_cell()
    kernel["Reader"] = lambda *args, rngs, **settings: nnx.eval_shape(
        lambda: Reader(*args, **settings, rngs=nnx.Rngs(0))
    )
    with pytest.raises(InputError, match="reduce `strides`"):
        kernel.run_cell("custom_reader = Reader(", ("strides=2,", "strides=4,"), ("2000", "4"))


class ColumnReader(nnx.Module):
    """A learner's own module, with no `height` and no `count_frames`."""

    def __init__(self, rngs):
        self.linear = nnx.Linear(8 * 32, 11, rngs=rngs)

    def __call__(self, pixels, widths):
        return self.linear(1 - pixels.swapaxes(1, 2).reshape(len(pixels), -1, 8 * 32) / 255)


def test_a_learners_own_module_trains_reads_and_saves(tmp_path, capsys, read_with_command):
    model = ColumnReader(nnx.Rngs(0))
    images, texts = generate(4, replace(STYLES["fixed"], alphabet=DIGITS), seed=0)
    lines = [preprocess_line(image, model) for image in images]
    batches = minibatches((*pad_lines(lines), encode_texts(texts, DIGITS)), 4)
    train(model, build_reader_optimizer(300, 0.1), compute_reader_loss, batches, 300)
    assert load_definitions("07").score_reader(model, DIGITS, images, texts).exact == 1

    path = tmp_path / "own.safetensors"
    save_reader(path, model, DIGITS)
    assert "load it into an instance" in capsys.readouterr().out
    restored, card = load_reader(path, ColumnReader(nnx.Rngs(1)))
    assert load_definitions("07").score_reader(restored, card.alphabet, images, texts).exact == 1
    result = read_with_command(images[0], path)
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1 and "holds a ColumnReader" in message and not result.stdout


@pytest.mark.slow
def test_an_edited_activation_never_loads_as_the_unedited_network(tmp_path, read_with_command):
    model = nnx.jit(lambda: Reader(3, (4, 4), 6, 4, rngs=nnx.Rngs(0)))()
    model.blocks[0].activation = nnx.tanh  # which the card does not record
    save_reader(tmp_path / "edited", model, "01")
    result = read_with_command(generate(1).images[0], tmp_path / "edited")
    assert result.exit_code == 1 and "its output differs" in result.stderr


def test_the_stock_cell_is_short_and_takes_only_data_from_the_course():
    [source] = [cell for cell in Kernel("07").cells if "class CRNN" in cell]
    assert len(source.splitlines()) < 80
    nodes = list(ast.walk(ast.parse(source)))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.ImportFrom | ast.Import)]
    assert [line for line in imports if "course_utils" in line] == [
        "from course_utils.captcha import generate"
    ]
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    subprocess.run(command, input=source, text=True, check=True)  # no name is undefined
