"""Interrupted cells, stale widgets, kernel restarts and reopened notebooks, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import SESSION, Panel

pytestmark = pytest.mark.browser

SETUP = """
import time
from course_utils import widgets
from course_utils.notebook import configure_notebook
configure_notebook()
widgets.interact(lambda: [widgets.Note("Ready")], "A panel for the test to wait for")
"""
RUN = f"""async ([code, interrupt]) => {{
    const kernel = {SESSION}.kernel, running = kernel.requestExecute({{code}});
    let stderr = "";
    running.onIOPub = ({{content}}) => {{
        if (content.name === "stdout" && interrupt) kernel.interrupt();
        if (content.name === "stderr") stderr += content.text;
    }};
    await running.done;
    return stderr;
}}"""


def test_a_half_trained_model_is_reported(open_cells):
    page = open_cells(SETUP).page
    training = "model = list()\nprint(end='.', flush=True)\nfor _ in range(900): time.sleep(0.1)"
    assert "Interrupted" in page.evaluate(RUN, [training, True])
    assert "`model` comes from cell" in page.evaluate(RUN, ["model", False])
    assert page.evaluate(RUN, ["model = list()", False]) == ""
    assert page.evaluate(RUN, ["model", False]) == ""


CHAPTER = [
    "from course_utils import notebook, widgets\nnotebook.configure_notebook()",
    "alphabet = 'abc'",
    "letters = list(alphabet)",
    "def show_letter(index): return [widgets.Note(letters[index])]\n"
    "widgets.interact(show_letter, 'A letter', index=widgets.Slider('Index', 0, 2, 0))",
]


def test_a_panel_follows_an_earlier_cell(open_cells):
    panel = open_cells(*CHAPTER)
    panel.set_value("Index", 1)
    assert panel.notes == "b"
    expect(panel.page.locator(".course-placeholder")).to_be_hidden()

    panel.run_code("alphabet = 'xyz'")
    expect(panel.root).to_contain_text("cell [4], before `alphabet` changed")
    panel.set_value("Index", 2)
    assert panel.notes == "" and "Run the cells" in panel.message

    panel.run_code(CHAPTER[2])
    expect(panel.root.locator(".note")).to_have_text("z")
    assert panel.message == ""


def test_a_panel_reports_a_restarted_or_stopped_kernel(open_cells):
    panel = open_cells(*CHAPTER)
    panel.page.evaluate(f"{SESSION}.kernel.restart()")
    expect(panel.root).to_contain_text("Run the cells above")
    panel.get_control("Index").fill("1")
    assert panel.notes == "" and panel.root.get_attribute("aria-busy") == "false"

    panel = Panel.run_all_cells(panel.page, panel.log_path)
    panel.set_value("Index", 2)
    assert panel.notes == "c"

    panel.page.evaluate(f"{SESSION}.shutdown()")
    panel.get_control("Index").fill("1")
    expect(panel.root).to_contain_text("Run the cells above")
    assert panel.notes == "" and panel.root.get_attribute("aria-busy") == "false"


def test_a_reopened_notebook_says_which_cells_to_run(open_cells, tmp_path):
    panel = open_cells(*CHAPTER)
    page = panel.page
    panel.set_value("Index", 1)
    page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")
    page.reload()  # the kernel is still running
    expect(panel.root.locator(".note")).to_have_text("b")

    page.evaluate(f"{SESSION}.shutdown()")
    page.reload()
    error = page.get_by_text("model not found")
    error.wait_for(state="attached")
    expect(error).to_be_hidden()
    expect(page.get_by_text("This panel is not running")).to_be_visible()
    page.screenshot(path=tmp_path / "reopened.png")

    assert Panel.run_all_cells(page, panel.log_path).notes == "a"
    expect(page.get_by_text("This panel is not running")).to_be_hidden()
