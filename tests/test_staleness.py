"""What a learner is told after editing and rerunning a notebook, in a real IPython shell."""

import random
import re
from types import SimpleNamespace

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course_utils.notebook.staleness import StalenessTracker, track_staleness
from course_utils.widgets import panel
from tools.notebooks import get_code_cells, get_tags, list_chapters, read_notebook

INTERRUPT = "def interrupt():\n    raise KeyboardInterrupt"


@pytest.fixture
def shell(tmp_path):
    config = Config(HistoryManager={"enabled": False})
    return InteractiveShell(config=config, ipython_dir=str(tmp_path))


@pytest.fixture
def run_cells(shell, capsys):
    """Return a function that runs cells, and returns the advice given for the last one."""

    def run_cells(*cells):
        for cell in cells:
            track_staleness(shell)
            capsys.readouterr()
            shell.run_cell(cell, store_history=True)
        return capsys.readouterr().err

    return run_cells


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["n = 1", "m = [n]", "n = 2", "m"], "`m` was computed in cell [2], before `n` changed"),
        (["n = 1", "m = [n]", "s = m[0]", "n = 2", "s"], "`m` was computed in cell [2]"),
        (["n = 1", "m = [n]", "s = m[0]", "n = 2", "m = [n]", "s"], "`s` was computed in cell [3]"),
        (["n = 1", "def f(): return n", "m = f()", "n = 2", "m"], "`m` was computed in cell [3]"),
        (["def f(): return 1", "m = f()", "def f(): return 2", "m"], "before `f` changed"),
        (["n = 1", "def f(k=n): return k", "n = 2", "f()"], "`f` was computed in cell [2]"),
        (["n = 1", "@staticmethod\ndef f(): return n", "n = 2", "f()"], "`f` was computed"),
        (["n = 1", "m = []\nm.append(n)", "n = 2", "m"], "`m` was computed"),
        ([INTERRUPT, "m = list()\ninterrupt()", "m"], "`m` comes from cell [2], which stopped"),
        ([INTERRUPT, "a, b = {}, {}\ninterrupt()", "b"], "`b` comes from cell [2]"),
        (["m = abs(1)", "m = abs('one')", "m"], "`m` comes from cell [2], which stopped"),
        (["m = abs(1)", "assert False\nm = abs(2)", "m"], "`m` comes from cell [2]"),
        ([INTERRUPT, "interrupt()"], "Run this cell again"),
        (["model"], "Run All Above"),
        (["assert 1 > 2"], "does not hold for this run"),
    ],
)
def test_the_learner_is_told_once(run_cells, cells, expected):
    advice = run_cells(*cells)
    assert expected in advice and advice.count("\n") == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["n = 1", "m = [n]", "n = 1", "m"],
        ["n = 1", "m = [n]", "s = m[0]", "m = [n]  # again", "s"],
        ["n = 1", "m = [n]", "n = 2", "m = [n]", "m"],
        ["n = 1\nk = 1", "m = [n]", "import math\nn = 1\nk = 2", "m"],
        ["n = 1", "def f(): return n", "n = 2", "f()"],
        ["n = 1", "k = 1", "def f(a=n): return k", "k = 2", "f()"],
        ["class A: pass\nx = [1]", "a = A()", "class A: pass\nx = [2]", "a"],
        ["n = 1", "n = n + 1", "n += 1", "n"],
        ["m = abs(1)\nassert m == 2", "m"],
        ["m = abs('one')", "m = abs(1)", "m"],
        ["def f(:", "%who", "", "return 1", "1 / 0"],
    ],
)
def test_no_false_positive(run_cells, cells):
    assert [run_cells(cell) for cell in cells][-1] == ""


def test_a_value_is_called_out_of_date_just_when_it_is(run_cells, shell):
    rng, chain = random.Random(0), ["b = a + 1", "c = b + 1", "d = c + 1"]
    run_cells("a = 0", *chain)
    for _ in range(100):
        run_cells(rng.choice([f"a = {rng.randrange(2)}", *chain]))
        a, b, c, d = (shell.user_ns[name] for name in "abcd")
        assert (run_cells("d") == "") == ((b, c, d) == (a + 1, a + 2, a + 3))


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}")
def test_a_chapter_run_in_order_and_then_backwards_gets_no_advice(path, shell, capsys):
    tracker = StalenessTracker(shell)
    cells = [cell for cell in get_code_cells(read_notebook(path)) if "setup" not in get_tags(cell)]
    messages = []
    for index, cell in enumerate(cells + cells[::-1]):
        if "widgets.interact(" in cell.source:
            tracker.observers[lambda message, _: messages.append(message)] = None
        info = SimpleNamespace(raw_cell=cell.source)
        tracker.check_cell(info)
        outcome = {"error_before_exec": None, "error_in_exec": None}
        tracker.record_cell(SimpleNamespace(info=info, execution_count=index, **outcome))
    assert capsys.readouterr().err == ""
    assert set(messages) <= {""}


@pytest.fixture
def get_panel_text(run_cells, shell, monkeypatch):
    """Return a function that runs cells, and returns the text that the panel then shows."""
    monkeypatch.setattr(panel, "get_ipython", lambda: shell)
    monkeypatch.setattr(panel, "display", lambda *_, **__: None)
    monkeypatch.setattr(panel.plots, "encode_png", lambda _: b"")
    monkeypatch.setattr(panel, "render_snapshot", lambda _: None)
    monkeypatch.setattr(panel, "_open_panels", {})
    run_cells("from course_utils.widgets import *")

    def get_panel_text(*cells):
        for cell in cells:
            run_cells(cell)
            for widget in panel._open_panels.values():
                widget.is_rendered = True
        [widget] = panel._open_panels.values()
        return widget.response.get("message") or widget.response["views"][0]["text"]

    return get_panel_text


PANEL_CELL = "def show(): return [Note(f'{scale} {table}')]\ninteract(show, 'Panel')"


@pytest.mark.parametrize(
    "cells, expected",
    [
        ([], r"1 \[2\]"),
        (["scale = 5"], r"5 \[2\]"),
        (["table.append(7)"], r"1 \[2, 7\]"),
        (["size = 3"], r"Out of date: `table` was computed in cell \[4\], before `size` changed.*"),
        (["size = 3", PANEL_CELL], r"Out of date: `table` .*"),
        (["size = 3", "table = [size]"], r"1 \[3\]"),
        (["size = 3", "size = 2"], r"1 \[2\]"),
        (["table = [size]\n1 / 0"], r"Out of date: `table` .* stopped early.*"),
        (
            ["def show(): return []"],
            r"Out of date: `show` has changed. Run this panel's cell again.",
        ),
        (["def show(): return []", PANEL_CELL], r"1 \[2\]"),
        (["del table"], r".*(`table`|NameError).*"),
    ],
)
def test_a_panel_shows_current_results_or_which_cell_to_run(get_panel_text, cells, expected):
    actual = get_panel_text("scale = 1", "size = 2", "table = [size]", PANEL_CELL, *cells)
    assert re.fullmatch(expected, actual)
