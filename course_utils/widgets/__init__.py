"""Interactive panels: controls go into a function from the notebook, and views come out."""

from course_utils.widgets.controls import Button, Choice, Numbers, Pad, Slider, Text
from course_utils.widgets.panel import interact
from course_utils.widgets.views import Bars, Grid, Note, Picture, View

__all__ = ["Button", "Choice", "Numbers", "Pad", "Slider", "Text"]  # the controls
__all__ += ["Bars", "Grid", "Note", "Picture", "View", "interact"]
