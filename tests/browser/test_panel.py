"""Every kind of control and view, by mouse, touch and keyboard, in both themes."""

import re

import numpy as np
import pytest

pytestmark = pytest.mark.browser

CELL = """
import numpy as np
from course_utils.errors import InputError
from course_utils.widgets import *

def scale_drawing(x):
    return x

def build_views(drawing, weights, text, size, direction, click_count):
    if "!" in text:
        raise InputError("text contains '!'")
    return [
        Grid(scale_drawing(drawing), "Values", marks=[(1, 1, 2, 2)], row_labels="abcd"),
        Grid(weights, "Weights", signed=True, column_labels=["a", "b"]),
        Picture(drawing, "Image", width=120),
        Bars([size / 10, 1 / (1 + click_count)], ["size", "$x$"], "Fractions"),
        Note(f"{text} {direction}"),
    ]

interact(
    build_views,
    "Every control",
    drawing=Pad("Pad", np.zeros((4, 5))),
    weights=Numbers("Filter", [[1, 0]], {"left": [[1, 0]], "both": [[-1, 2]]}),
    text=Text("Text", "$a$b$", limit=60),
    size=Slider("Size", 0, 4, value=1, play=True),
    direction=Choice("Direction", ["up", "down"]),
    click_count=Button("Again"),
)
"""


def list_nonzero_cells(panel):
    return np.argwhere(panel.read_numbers("Values").reshape(4, 5)).tolist()


def test_every_control_updates_the_views(open_cells, tmp_path):
    panel = open_cells(CELL)

    panel.draw_stroke((0, 0), (0, 2))
    panel.tap_cell(3, 4)
    assert list_nonzero_cells(panel) == [[0, 0], [0, 1], [0, 2], [3, 4]]
    panel.press_keys("Pad", "Space", "ArrowUp", "Shift+ArrowLeft")
    assert list_nonzero_cells(panel) == [[0, 0], [0, 1], [0, 2], [2, 3], [2, 4]]
    assert np.argwhere(panel.read_image("Image")[..., 0]).tolist() == list_nonzero_cells(panel)

    panel.select_option("Filter preset", "both")
    assert panel.read_numbers("Weights").tolist() == [-1, 2]
    panel.set_value("Filter, row 1, column 2", "")
    assert "needs a number" in panel.message
    panel.set_value("Filter, row 1, column 2", 0.5)
    assert panel.read_numbers("Weights").tolist() == [-1, 0.5]

    panel.press_keys("Size", "ArrowRight")
    panel.click_button("Again")
    assert panel.read_numbers("Fractions").tolist() == [0.2, 0.5]
    panel.click_button("Play")
    panel.root.get_by_role("button", name="Play").wait_for()
    panel.wait_for_response()
    assert panel.read_numbers("Fractions")[0] == 0.4

    markup = "<img src=x onerror=alert(1)> $a$"
    panel.set_value("Text", markup)
    panel.select_option("Direction", "down")
    assert panel.notes == f"{markup} down"
    assert panel.root.locator(".note *").count() == 0
    panel.set_value("Text", "a!")
    assert panel.message == "text contains '!'"

    panel.run_code("def scale_drawing(x): return 1 / 0")
    panel.set_value("Text", "a")
    assert "ZeroDivisionError" in panel.message
    panel.run_code("def scale_drawing(x): return 3 * x")
    panel.click_button("Again")
    assert panel.read_numbers("Values").max() == 3

    for theme, is_light in [("JupyterLab Light", True), ("JupyterLab Dark", False)]:
        panel.set_theme(theme)
        style = panel.root.evaluate(
            "node => ['color', 'backgroundColor'].map(name => getComputedStyle(node)[name])"
        )
        text, background = (int(re.search(r"\d+", colour)[0]) for colour in style)
        assert (background - text > 150) if is_light else (text - background > 150)
        panel.root.screenshot(path=tmp_path / f"{theme}.png")

    panel.click_button("Clear")
    assert list_nonzero_cells(panel) == []
