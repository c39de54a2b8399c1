"""Chapter 04's panel shows what the network makes of the learner's drawing."""

import numpy as np
import pytest
from scipy import ndimage, signal, special
from skimage.measure import block_reduce

from course_utils.datasets import as_floats
from course_utils.models.training import predict
from course_utils.tasks.digits import load_digit_model

pytestmark = pytest.mark.browser


def get_input_pixels(panel):
    return panel.read_image("What the network sees")[..., 0]


def test_drawing_panel(open_widget, tmp_path):
    panel = open_widget("04", prelude="mnist = load_mnist()\ncalibrated = load_digit_model()")
    model = load_digit_model()
    assert panel.notes.startswith("It reads 2,")

    panel.click_button("Clear")
    assert "empty" in panel.notes
    panel.draw_stroke((0, 0), (0, 27), (27, 9))  # a 7 that fills the pad
    assert panel.notes.startswith("It reads 7,")

    panel.click_button("Clear")
    panel.draw_stroke((2, 2), (2, 13), (18, 6))  # a 7 in the top left corner
    assert panel.notes.startswith("It reads 7,")
    assert ndimage.center_of_mass(get_input_pixels(panel)) == pytest.approx((14, 14), abs=1)
    panel.root.screenshot(path=tmp_path / "panel.png")

    panel.select_option("Scale and centre", "no")
    assert max(ndimage.center_of_mass(get_input_pixels(panel))) < 10
    image = as_floats(get_input_pixels(panel))
    expected = special.softmax(predict(model, image[None])[0])
    np.testing.assert_allclose(panel.read_numbers("Probabilities"), expected, atol=0.02)

    layer = model.convs[0]
    filters = np.moveaxis(np.asarray(layer.kernel[...]), -1, 0)
    maps = np.array([signal.correlate(image, weights, "valid")[..., 0] for weights in filters])
    maps = (
        block_reduce(maps, (1, 2, 2), np.max) + np.asarray(layer.bias[...])[:, None, None]
    ).clip(0)
    montage = panel.read_image("Block 1")[..., 0] / 255
    shown = [montage[13 * row :, 13 * column :][:12, :12] for row, column in np.ndindex(5, 6)]
    np.testing.assert_allclose(shown, maps / maps.max(), atol=0.02)

    before = get_input_pixels(panel)
    panel.tap_cell(24, 24)
    assert before[24, 24] == 0 < get_input_pixels(panel)[24, 24]
    assert panel.compilation_count == 0
