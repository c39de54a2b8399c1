"""Chapter 03's panel computes the convolution, ReLU and pooling of what the learner draws."""

import numpy as np
import pytest
from scipy.signal import correlate2d
from skimage.measure import block_reduce

pytestmark = pytest.mark.browser


def assert_panel_values(panel, image, weights, row, column):
    feature_map = correlate2d(image, weights, mode="valid")
    active = feature_map.clip(0)
    expected = {
        "Products": image[row : row + 3, column : column + 3] * weights,
        "Feature map": feature_map,
        "After ReLU": active,
        "After pooling": block_reduce(active, 2, np.max),
    }
    for title, values in expected.items():
        assert panel.read_numbers(title).tolist() == values.ravel().tolist(), title
    total = feature_map[row, column]
    assert panel.notes == f"At row {row}, column {column}, the products sum to {total:g}."


def test_filter_panel(open_widget, tmp_path):
    panel = open_widget("03")
    image = np.zeros((12, 12))
    weights = np.array([[-1.0, 2, -1]] * 3)
    image[2:10, 3] = image[9, 3:9] = 1
    assert_panel_values(panel, image, weights, 3, 2)
    panel.root.screenshot(path=tmp_path / "panel.png")

    panel.click_button("Clear")
    panel.draw_stroke((4, 1), (4, 8))
    panel.tap_cell(5, 4)
    panel.press_keys("Drawing", "ArrowDown", "Space")
    image = np.zeros((12, 12))
    image[4, 1:9] = image[5:7, 4] = 1
    assert_panel_values(panel, image, weights, 3, 2)

    panel.select_option("Filter preset", "brighter below")
    panel.set_value("Filter, row 2, column 3", 0.5)
    weights = np.array([[-1, -2, -1], [0, 0, 0.5], [1, 2, 1]])
    panel.press_keys("Position", "ArrowRight")
    assert_panel_values(panel, image, weights, 3, 3)

    panel.set_value("Position", 97)
    panel.click_button("Play")
    panel.root.get_by_role("button", name="Play").wait_for()
    panel.wait_for_response()
    assert_panel_values(panel, image, weights, 9, 9)

    panel.run_code("def convolve_by_loops(image, weights): return 7 * image[1:-1, 1:-1]")
    panel.set_value("Position", 0)
    assert panel.read_numbers("After pooling").max() == 7
    assert panel.compilation_count == 0
