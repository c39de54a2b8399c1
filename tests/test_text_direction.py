import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.text_direction import reorder_text


@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("é4ñ7 (x)", "é4ñ7 (x)"),
        ("אבג", "גבא"),
        ("אב 12.50 גד", "דג 12.50 בא"),
        ("אב 12 34", "34 12 בא"),
        ("אבגד (הו) 50%", "50% (וה) דגבא"),
        ("אבגדה ab cd וז", "זו ab cd הדגבא"),
        ("see אב גד today", "see דג בא today"),
        ("سلام ١٢٣", "١٢٣ مالس"),
    ],
)
def test_converts_in_both_directions(logical, visual):
    assert reorder_text(logical) == visual
    assert reorder_text(visual) == logical


@given(st.text("אבג12 .()", min_size=1))
def test_right_to_left_text_with_numbers_round_trips(text):
    assert reorder_text(reorder_text(text)) == text
