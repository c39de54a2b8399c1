"""The manual names only what exists, and what was released still exists."""

import inspect
import pkgutil
import re

import pytest
from flax import nnx

from tools.notebooks import ROOT, list_chapters, read_notebook

REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
README = (ROOT / "README.md").read_text(encoding="utf-8")
FIRST_COLUMN = [line.split(" | ")[0] for line in REFERENCE.splitlines() if line.startswith("| `")]
ENTRIES = dict(re.findall(r"`(\w+\.[\w.]+)(?:\((.*?)\))?`", "\n".join(FIRST_COLUMN)))

RELEASED_LINES = (ROOT / "tests" / "released-names.txt").read_text(encoding="utf-8").splitlines()
RELEASED = {name: parameters for name, *parameters in map(str.split, RELEASED_LINES[1:])}
RENAMED = {
    "models.recurrent.TwoWayGRU": "models.recurrent.BidirectionalGRU",
    "folders.labelled_folder": "folders.read_directory_labels",
    "handwriting.digit_steps": "handwriting.get_preprocessing_stages",
}
RENAMED_PARAMETERS = {
    "folders.labelled_folder": {"folder": "directory"},
    "models.training.train": {"every": "eval_interval"},
    "models.appearance.sample_appearance": {"bits": "descriptor_map"},
    "captcha.Style": {
        "sink": "vertical_offset",
        "wander": "vertical_jitter",
        "paper": "background_range",
    },
}


def resolve_name(name):
    return pkgutil.resolve_name(f"course_utils.{name}")


def list_parameters(value):
    if inspect.isclass(value) and issubclass(value, nnx.Module):  # its metaclass hides them
        return list_parameters(value.__init__)[1:]
    return list(inspect.signature(value).parameters) if callable(value) else []


def test_the_reference_is_parsed():
    assert len(ENTRIES) > 50


@pytest.mark.parametrize("name", ENTRIES)
def test_the_reference_gives_real_names_and_parameters(name):
    listed = re.findall(r"\w+", ENTRIES[name])
    assert list_parameters(resolve_name(name))[: len(listed)] == listed


@pytest.mark.parametrize("name", ENTRIES)
def test_a_name_in_the_reference_documents_its_parameters_and_result(name):
    value = resolve_name(name)
    docstring = inspect.getdoc(value) or ""
    if inspect.isclass(value):
        docstring += "\n" + inspect.cleandoc(value.__init__.__doc__ or "")
    if parameters := list_parameters(value):
        assert re.search(r"^(Args|Attributes):$", docstring, re.MULTILINE)
        assert [p for p in parameters if not re.search(rf"\b{p}\b[\w, *]*:", docstring)] == []
    if callable(value) and not inspect.isclass(value):
        returns_nothing = inspect.signature(value).return_annotation is None
        assert returns_nothing or re.search(r"^(Returns|Yields):$", docstring, re.MULTILINE)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_name_resolves_with_its_parameters(name):
    renamed = RENAMED_PARAMETERS.get(name, {})
    expected = {renamed.get(parameter, parameter) for parameter in RELEASED[name]}
    assert expected - set(list_parameters(resolve_name(RENAMED.get(name, name)))) == set()


@pytest.mark.parametrize("name", RENAMED)
def test_a_renamed_name_leaves_no_shim(name):
    with pytest.raises(AttributeError):
        resolve_name(name)


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}")
def test_the_readme_lists_a_chapter_with_the_run_time_that_it_states(path):
    [seconds] = re.findall(
        r"Run time:\*\* about (\d+) seconds", read_notebook(path).cells[0].source
    )
    [row] = [line for line in README.splitlines() if f"(notebooks/{path.name})" in line]
    assert row.endswith(f"| {seconds} s |")
