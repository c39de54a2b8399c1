"""The final project's notebook, as a learner would edit it."""

import re
import shutil

import pytest

from course_utils.captcha import Style
from course_utils.errors import InputError
from course_utils.model_files import load_model
from course_utils.sample_data.number_tags import write_tags
from course_utils.tasks.examples import Example
from tests.kernel import Kernel

FEWER_TAGS = ("temporary, 300", "temporary, 40")


@pytest.fixture
def kernel():
    """Every definition and a few tags, with nothing trained."""
    kernel = Kernel("22")
    for cell in kernel.cells:
        if re.search(r"^(def|class) ", cell, re.MULTILINE):
            exec(cell, kernel)
    kernel.run_cell("MY_DIRECTORY = None", FEWER_TAGS)
    return kernel


def test_copies_and_bad_files_are_left_out_and_reported(kernel, tmp_path, capsys):
    write_tags(tmp_path, 5, Style(), seed=0)
    shutil.copy(tmp_path / "tag0000_a.png", tmp_path / "tag0000_b.png")
    (tmp_path / "tag0001_b.png").write_text("not an image")
    texts = [example.text for example in kernel["load_directory"](tmp_path)]
    assert len(texts) == 8 and texts[2::2] == texts[3::2]
    assert re.search("1 exact copies, 1 unusable files\n.*tag0001_b.png", capsys.readouterr().out)


def test_groups_stay_whole_and_in_their_split_as_images_are_added(kernel):
    names = ("training", "validation", "test")
    before = [{example.text for example in kernel["select_split"](name)} for name in names]
    assert sum(map(len, before)) == len({example.text for example in kernel["examples"]})
    kernel["examples"] = kernel["examples"][21:]
    for name, texts in zip(names, before):
        assert {example.text for example in kernel["select_split"](name)} <= texts
    kernel["get_group"] = lambda example: "one writer"
    with pytest.raises(InputError, match="more groups"):
        [kernel["select_split"](name) for name in names]


def test_more_images_of_the_same_tags_do_not_narrow_the_interval(kernel):
    tags = [Example("", str(number), None) for number in range(50)]
    for split in (tags, tags * 7):
        actual = kernel["compute_group_interval"](1, split)
        assert actual == pytest.approx((50 / 53.8415, 1), abs=1e-4)


@pytest.mark.slow
def test_an_edited_reader_trains_saves_and_is_never_mistaken_for_another(kernel, tmp_path):
    path = tmp_path / "mine.safetensors"
    config = ("class Config", ("steps: int = 400", "steps: int = 5"), ("int = 16", "int = 4"))
    layers = (
        "class MyReader(",
        ("self.gru = ", "self.dropout = nnx.Dropout(0.1, rngs=rngs)\n        self.gru = "),
        ("self.output_layer(frames)", "self.output_layer(self.dropout(frames))"),
    )
    saving = ("MY_MODEL = None", ("MY_MODEL = None", f"MY_MODEL = {str(path)!r}"))
    kernel.run_cell(*config)
    kernel.run_cell(*layers)
    kernel.run_cell("my_run = fit_reader(CONFIG")
    kernel.run_cell(*saving)
    assert kernel["agreement"] == 1
    content = path.read_bytes()
    with pytest.raises(InputError, match="set OVERWRITE = True"):
        kernel.run_cell(*saving)
    assert path.read_bytes() == content
    kernel.run_cell(*saving, ("OVERWRITE = False", "OVERWRITE = True"))

    for cause, change in [
        ("MyReader", layers),
        ("CONFIG", ("class Config",)),
        ("the training set", ("MY_DIRECTORY = None", ("0123456789", "xyz"), FEWER_TAGS)),
    ]:
        kernel.run_cell(*change)
        for later_cell in ("validation_scores = ", "worst = ", "MY_MODEL = None"):
            with pytest.raises(InputError, match=f"{cause} has changed.* again"):
                kernel.run_cell(later_cell)

    for cell, edit, advice in [
        ("class MyReader(", ("2 if index < 2 else 1", "4"), "smaller horizontal strides"),
        ("class Config", ("int = 16", "int = 0"), "at least 1"),
        ("class Config", ('"hidden": 0', '"hidden": nnx.relu'), "only numbers"),
        ("class Config", ("(8, 16, 32)", "[8, 16, 32]"), "tuples"),
    ]:
        kernel.run_cell(cell, edit)
        with pytest.raises(InputError, match=advice):
            kernel.run_cell("my_run = fit_reader(CONFIG")

    restarted = Kernel("22")
    restarted.run_cell(*layers)
    assert load_model(path, {"MyReader": restarted["MyReader"]})[1].alphabet == "0123456789"
    restarted.run_cell(*layers, ("nnx.relu", "nnx.tanh"))
    with pytest.raises(InputError, match="its output differs"):
        load_model(path, {"MyReader": restarted["MyReader"]})
