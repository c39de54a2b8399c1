"""The committed notebooks, their outputs and the modules generated from them agree."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools import refresh, setup_cell
from tools.export import MODELS, generate_modules, get_module_path
from tools.notebooks import (
    get_code_cells,
    get_tags,
    is_stale,
    list_chapters,
    normalise_notebook,
    read_notebook,
)

each_chapter = pytest.mark.parametrize(
    "path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}"
)


def list_outputs(path):
    return [output for cell in get_code_cells(read_notebook(path)) for output in cell.outputs]


@each_chapter
def test_outputs_came_from_the_current_code(path):
    assert not is_stale(read_notebook(path)), "run `make refresh`"


@each_chapter
def test_notebook_is_normalised(path):
    nbformat.validate(read_notebook(path))
    assert all(cell.source.strip() for cell in read_notebook(path).cells), "a cell is empty"
    is_normalised = path.read_text(encoding="utf-8") == normalise_notebook(
        read_notebook(path), path.name
    )
    assert is_normalised, "run `make refresh`"


@each_chapter
def test_exported_modules_are_current(path):
    for module, text in generate_modules(path).items():
        assert module.read_text(encoding="utf-8") == text, "run `python -m tools.export`"


def map_modules_to_chapters():
    pairs = [
        (cell.metadata.module, path.name)
        for path in list_chapters()
        for cell in get_code_cells(read_notebook(path))
        if "export" in get_tags(cell)
    ]
    assert len(set(pairs)) == len(dict(pairs)), "two chapters export one module"
    return dict(pairs)


def test_every_model_comes_from_a_notebook():
    assert set(MODELS.rglob("[!_]*.py")) == set(map(get_module_path, map_modules_to_chapters()))


def test_a_chapter_imports_only_what_earlier_chapters_taught():
    chapter_by_module = map_modules_to_chapters()
    for path in list_chapters():
        code = "\n".join(cell.source for cell in get_code_cells(read_notebook(path)))
        for module in re.findall(r"course_utils\.models\.([\w.]+)", code):
            source = min(
                name for m, name in chapter_by_module.items() if f"{m}.".startswith(f"{module}.")
            )
            is_fast_form = source.startswith("23")
            assert source < path.name or is_fast_form, f"{path.name} imports {module}"


@each_chapter
def test_outputs_have_alt_text_and_no_warnings_or_local_paths(path):
    figures = [
        output.data for output in list_outputs(path) if "image/png" in output.get("data", {})
    ]
    assert figures
    assert all(len(figure["text/plain"].split()) >= 5 for figure in figures)
    assert not [output for output in list_outputs(path) if output.get("name") == "stderr"]
    texts = [
        o.get("text", "") + o.get("data", {}).get("text/plain", "") for o in list_outputs(path)
    ]
    assert not re.search(r"(?<![\w.])/(tmp|home|root|work|Users)/|site-packages", "".join(texts))
    assert path.stat().st_size < 900_000


def write_chapter(tmp_path, *cells):
    path = tmp_path / "99_example.ipynb"
    nbformat.write(new_notebook(cells=[new_markdown_cell("# Example"), *cells]), path)
    return path


def build_export_cell(source, module):
    return new_code_cell(
        source, metadata={"tags": ["export"], "module": module, "summary": "Example"}
    )


def test_a_module_imports_just_what_it_uses(tmp_path):
    path = write_chapter(
        tmp_path,
        new_code_cell("import json\nfrom math import pi, tau"),
        build_export_cell("HALF = pi / 2", "first"),
        build_export_cell("def get_pi() -> float:\n    return 2 * HALF", "second"),
    )
    first, second = (re.findall(".*import.*", text) for text in generate_modules(path).values())
    assert first == ["from math import pi"]
    assert second == ["from course_utils.models.first import HALF"]


def test_an_export_cell_holds_only_definitions(tmp_path):
    with pytest.raises(SystemExit, match="only definitions"):
        generate_modules(write_chapter(tmp_path, build_export_cell("print(1)", "first")))


@pytest.mark.slow
def test_refresh_runs_a_changed_notebook_and_an_edit_makes_it_stale(tmp_path):
    hidden = new_code_cell("print('private')", metadata={"tags": ["no-output"]})
    path = write_chapter(tmp_path, new_code_cell("print(6 * 7)"), hidden)
    assert is_stale(read_notebook(path))
    refresh.refresh_chapter(path, force=False)
    assert [output.text for output in list_outputs(path)] == ["42\n"]
    notebook = read_notebook(path)
    notebook.cells[0].source += "\n\nNew prose."
    assert not is_stale(notebook)
    notebook.cells[2].source = "print(6 * 8)"
    assert is_stale(notebook)


@pytest.mark.slow
def test_a_warning_fails_a_chapter(tmp_path, monkeypatch):
    monkeypatch.setattr(refresh, "FAILED_DIRECTORY", tmp_path / "failed")
    cell = new_code_cell("import warnings\nwarnings.warn('changes soon', FutureWarning)")
    with pytest.raises(SystemExit, match="FutureWarning"):
        refresh.refresh_chapter(write_chapter(tmp_path, cell), force=False)


@pytest.mark.slow
def test_another_seed_reaches_the_claims_and_changes_no_file(tmp_path):
    path = write_chapter(tmp_path, new_code_cell("SEED = 0"), new_code_cell("assert SEED == 7"))
    before = path.read_bytes()
    refresh.execute_with_seed(path, 7)
    assert path.read_bytes() == before


def test_the_repository_url_is_added_to_and_removed_from_the_badge_and_setup_cell(
    tmp_path, monkeypatch
):
    path = write_chapter(tmp_path, new_code_cell("1"))
    monkeypatch.setattr(setup_cell, "get_repository_url", lambda: "https://github.com/OWNER/NAME")
    published = nbformat.reads(normalise_notebook(read_notebook(path), path.name), 4)
    assert "/github/OWNER/NAME/blob/main/notebooks/99_example.ipynb" in published.cells[0].source
    assert '"git+https://github.com/OWNER/NAME"' in published.cells[1].source
    monkeypatch.setattr(setup_cell, "get_repository_url", lambda: "")
    assert normalise_notebook(published, path.name) == normalise_notebook(
        read_notebook(path), path.name
    )
