import numpy as np
import pytest
from scipy import ndimage

from course_utils.diagrams.outlines import paint_regions

pytestmark = pytest.mark.browser
LEARN = "shapes, _ = learn_shapes(silhouettes.build_training_images())"


def read_labels(panel):
    palette = paint_regions(np.arange(6))
    return (panel.read_image("Colours")[:, :, None] == palette).all(axis=-1).argmax(axis=-1)


def test_the_surface_follows_its_controls(open_widget):
    panel = open_widget("12", prelude=LEARN)

    edges, ball = panel.read_image("Descriptors"), read_labels(panel)
    assert f"Pixels IN: {np.sum(ball > 0)}. Patches: 3." in panel.notes
    panel.click_button("New surface")
    assert np.array_equal(panel.read_image("Descriptors"), edges)
    assert np.mean((read_labels(panel) > 0) == (ball > 0)) > 0.98
    assert not np.array_equal(read_labels(panel), ball)

    panel.select_option("Class", "B")
    assert ndimage.label(read_labels(panel) == 0)[1] == 3  # the background and two holes
    assert "Patches: 1." in panel.notes
    for change in (
        lambda: panel.click_button("New outline"),
        lambda: panel.set_value("Stiffness", 12),
        lambda: panel.press_keys("Pool radius", "Home"),
    ):
        edges = panel.read_image("Descriptors")
        change()
        assert not np.array_equal(panel.read_image("Descriptors"), edges)
    textured = panel.read_image("Textures")[::2, ::2][
        ndimage.binary_erosion(read_labels(panel) > 0)
    ]
    assert len(np.unique(textured, axis=0)) > 100
    assert panel.compilation_count == 0

    panel.run_code(
        "def sample_mask(rng, descriptors): return np.zeros(descriptors.shape[:2], bool)"
    )
    panel.click_button("New surface")
    assert "Pixels IN: 0." in panel.notes
