"""Chapter 07's panel, with the pretrained reader in place of the one that the chapter trains."""

import numpy as np
import pytest

from course_utils.plots import BLUE

pytestmark = pytest.mark.browser

# The chapter's reader has the generator's alphabet, and does not crop.
PRELUDE = """
from course_utils import captcha
from course_utils.models.reader.fine_tuning import replace_output_layer
pretrained, card = load_reader()
reader = replace_output_layer(pretrained, card.alphabet, captcha.ALPHABET)
reader.auto_crop = False
"""


def test_challenging_the_reader(open_widget):
    panel = open_widget("07", prelude=PRELUDE)

    def count_spikes():
        halfway = panel.read_image("Frames")[-27, 9::18]
        return (halfway == list(bytes.fromhex(BLUE[1:]))).all(axis=1).sum()

    assert 'Read as "ReAd42me"' in panel.notes and count_spikes() >= 8
    panel.set_value("Text", "gg88")
    assert 'Read as "gg88"' in panel.notes and panel.notes.endswith("right.")
    assert 4 <= count_spikes() <= 8

    before = panel.read_image("CAPTCHA")
    panel.click_button("Draw again")
    assert (panel.read_image("CAPTCHA") != before).any()
    panel.set_value("Noise", 0)
    panel.set_value("Lines", 0)
    assert np.mean(panel.read_image("CAPTCHA") == 255) > np.mean(before == 255) + 0.15

    panel.set_value("Text", "f1f1f1f1f1f1")
    for label, value in {"Gap": -8, "Rotation": 45, "Warp": 6, "Lines": 5, "Noise": 0.6}.items():
        panel.set_value(label, value)
    assert panel.notes.endswith("wrong.")

    panel.set_value("Text", "<b>")
    assert panel.message.startswith("'<' is not in the alphabet")
    assert panel.compilation_count == 0
