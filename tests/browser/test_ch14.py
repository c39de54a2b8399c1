"""Chapter 14's panel parses what is typed, and outlines each letter in its own colour."""

import pytest

from course_utils.diagrams.ch14 import PALETTE
from course_utils.diagrams.outlines import convert_to_rgb

pytestmark = pytest.mark.browser


def test_parsing_typed_text(open_widget):
    panel = open_widget("14", prelude="letters = learn_font(CLEAN_STYLE)")

    def count_outlines():
        image = panel.read_image("Its parse")
        return sum((image == colour).all(axis=-1).any() for colour in convert_to_rgb(*PALETTE))

    assert 'Read as "CROWDED", which is right.' in panel.notes
    panel.set_value("Text", "jazz")
    assert 'Read as "JAZZ"' in panel.notes and count_outlines() == 4

    before = panel.read_image("The CAPTCHA")
    panel.set_value("Gap", 12)
    panel.set_value("Lines", 0)
    panel.click_button("Draw again")
    assert 'Read as "JAZZ"' in panel.notes and (panel.read_image("The CAPTCHA") != before).any()

    panel.set_value("Text", "")
    assert 'Read as ""' in panel.notes and count_outlines() == 0
    for text in ("<b>", "A B", "ß"):
        panel.set_value("Text", text)
        assert panel.message.startswith("Type only these characters, with no spaces: ABC")

    panel.run_code("letters = [letter for letter in letters if letter.character != 'Z']")
    panel.set_value("Text", "ZOO")
    assert "which is wrong" in panel.notes
    assert panel.compilation_count == 0

    # Digits must not be read with the letters that were learned before the style changed.
    panel.run_code("letters = learn_font(CLEAN_STYLE)")
    panel.run_code("CLEAN_STYLE = replace(CLEAN_STYLE, alphabet=string.digits)")
    panel.set_value("Text", "2580")
    assert panel.notes == "" and "before `CLEAN_STYLE` changed" in panel.message
