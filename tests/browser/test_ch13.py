import re

import numpy as np
import pytest

pytestmark = pytest.mark.browser
LEARN = """
mnist = load_mnist()
model = learn(*sample_examples(mnist.train, 10, SEED))
classify(model, mnist.validation.images[:32])
query = mnist.validation.images[mnist.validation.labels == 3][0]
"""


def read_number(panel, words):
    return int(re.search(rf"(\d+) {words}", panel.notes)[1])


def test_the_recogniser_reads_what_is_drawn(open_widget):
    panel = open_widget("13", prelude=LEARN)
    assert panel.read_numbers("Probability").argmax() == 3

    panel.click_button("Clear")
    assert "empty" in panel.notes
    panel.draw_stroke((5, 14), (22, 14))
    assert panel.read_numbers("Probability").argmax() == 1
    stroke_edge_count = read_number(panel, "edge pixels")
    assert read_number(panel, "of the") > 0.8 * stroke_edge_count

    panel.click_button("Clear")
    panel.draw_stroke((8, 7), (8, 20), (24, 12))
    assert panel.read_numbers("Probability").argmax() == 7
    assert read_number(panel, "edge pixels") > stroke_edge_count

    best_fit = panel.read_image("Fitted")
    score = read_number(panel, "points")
    panel.set_value("Rank", 2)
    assert not np.array_equal(panel.read_image("Fitted"), best_fit)
    assert read_number(panel, "points") <= score
    assert panel.compilation_count == 0
