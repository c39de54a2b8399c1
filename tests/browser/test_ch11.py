import re

import numpy as np
import pytest
from scipy import ndimage

pytestmark = pytest.mark.browser
LEARN = "key = jax.random.key(SEED)\nshapes, _ = learn_shapes(silhouettes.build_training_images())"


def read_number(panel, name):
    return float(re.search(rf"{name}: (\d+(\.\d+)?)", panel.notes)[1])


def read_mask(panel):
    return panel.read_image("Flood fill")[..., 0] < 128


def test_the_generator_follows_its_controls(open_widget):
    panel = open_widget("11", prelude=LEARN)

    panel.select_option("Class", "B")
    first = read_mask(panel)
    assert ndimage.label(first)[1] == 1
    assert ndimage.label(~first)[1] == 3  # the background and two holes
    panel.click_button("Resample")
    assert not np.array_equal(read_mask(panel), first)
    assert ndimage.label(~read_mask(panel))[1] == 3

    panel.set_value("Pool radius", 0)
    assert read_number(panel, "Largest displacement") == 0
    panel.press_keys("Pool radius", "End")
    assert 0 < read_number(panel, "Largest displacement") <= 12

    panel.set_value("Stiffness", 1)
    loose = read_number(panel, "Mean radius")
    assert read_number(panel, "Laterals violated") == 0
    panel.set_value("Stiffness", 12)
    assert read_number(panel, "Mean radius") < loose / 2
    assert read_number(panel, "Laterals violated") == 0

    panel.select_option("Class", "ball")
    assert ndimage.label(~read_mask(panel))[1] == 1
    internal_edges = panel.read_image("Descriptors").max(axis=-1) < 64
    assert ndimage.label(internal_edges, np.ones((3, 3)))[1] == 2
    assert panel.compilation_count == 0

    panel.run_code("def flood_fill(bits): return np.zeros(bits.shape[:2], bool)")
    panel.click_button("Resample")
    assert not read_mask(panel).any()
