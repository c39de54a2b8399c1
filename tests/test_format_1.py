"""Files of format 1 give the outputs that they gave when they were written.

The files in inputs/format_1 hold random weights. Commit 4f8957b saved them, and computed the
outputs in expected.npz.
"""

from pathlib import Path

import numpy as np
import pytest
from flax import nnx

from course_utils.model_files import load_model
from course_utils.model_files.storage import read_contents
from course_utils.models.reader import Reader
from course_utils.models.reader_files import load_reader, save_reader
from course_utils.models.training import predict
from course_utils.tasks.digits import load_digit_model

DIRECTORY = Path(__file__).parent / "inputs" / "format_1"
with np.load(DIRECTORY / "expected.npz") as archive:
    ARRAYS = dict(archive)


def assert_reader_outputs(model):
    logits = nnx.jit(Reader.__call__)(model, ARRAYS["pixels"], ARRAYS["widths"])
    np.testing.assert_allclose(logits, ARRAYS["Reader"], atol=1e-4)


@pytest.mark.parametrize("name", ["DigitCNN", "DeepDigitCNN", "MLP"])
def test_a_digit_network_gives_the_same_logits(name):
    path = DIRECTORY / f"{name}.safetensors"
    assert read_contents(path).format_version == 1
    logits = predict(load_digit_model(path), ARRAYS["images"])
    np.testing.assert_allclose(logits, ARRAYS[name], atol=1e-4)


def test_a_reader_gives_the_same_logits_and_is_saved_as_format_2(tmp_path):
    path = DIRECTORY / "Reader.safetensors"
    model, card = load_reader(path)
    assert read_contents(path).format_version == 1
    assert (card.alphabet, card.notes) == ("abé", {"note": 1})
    assert_reader_outputs(model)

    save_reader(tmp_path / "new", model, card.alphabet)
    assert read_contents(tmp_path / "new").format_version == 2
    assert_reader_outputs(load_reader(tmp_path / "new")[0])


def test_a_reader_loads_into_an_instance():
    model = nnx.eval_shape(lambda: Reader(4, (2, 3, 4, 4), 6, 3, rngs=nnx.Rngs(0)))
    load_model(DIRECTORY / "Reader.safetensors", model)
    assert_reader_outputs(model)
