"""The widget that joins controls, a function and its views."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from course_utils import plots
from course_utils.errors import InputError
from course_utils.notebook.staleness import track_staleness
from course_utils.progress import PROGRESS_KEY
from course_utils.widgets.controls import Control, Pad, Text
from course_utils.widgets.snapshot import render_snapshot
from course_utils.widgets.views import Note, Picture, View

type Controls = Mapping[str, Control]
type ViewFunction = Callable[..., Sequence[View]]
# A saved notebook outlives its kernel. A connected panel hides this line; otherwise the line
# replaces JupyterLab's "model not found".
PLACEHOLDER = """<div class="course-placeholder panel-{model_id}">This panel is not running.
Run the cells above, and then this one.</div><style>
.jp-OutputArea-child:has(+ * .course-placeholder):not(:has(.course-panel, img)) {{display: none}}
</style>"""


class Panel(anywidget.AnyWidget):
    """The browser sets `request` to the controls' values, and draws the `response`."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    spec = traitlets.Dict().tag(sync=True)
    request = traitlets.Dict().tag(sync=True)
    response = traitlets.Dict().tag(sync=True)
    is_rendered = traitlets.Bool().tag(sync=True)
    staleness_message = ""

    def __init__(self, function: ViewFunction, description: str, controls: Controls) -> None:
        self.function = function
        self.controls = controls
        specs = {name: _serialise(control, vars(control)) for name, control in controls.items()}
        self.initial_values = {name: spec["value"] for name, spec in specs.items()}
        self.initial_views = self.compute_views(self.initial_values)
        super().__init__(response=_serialise_views(self.initial_views))
        self.spec = {"id": self.model_id, "description": description, "controls": specs}

    def compute_views(self, values: Mapping[str, Any]) -> Sequence[View]:
        arguments = {name: c.parse_value(values[name]) for name, c in self.controls.items()}
        try:
            return self.function(**arguments)
        except InputError:
            if any(isinstance(c, Pad) and not arguments[n].any() for n, c in self.controls.items()):
                return [Note("The pad is empty. Draw on it.")]
            raise

    @traitlets.observe("request")
    def send_response(self, _: object = None) -> None:
        response: dict[str, Any] = {"message": self.staleness_message}
        try:
            if not self.staleness_message:
                values = self.request.get("values", self.initial_values)
                response = _serialise_views(self.compute_views(values))
        except InputError as error:
            response["message"] = str(error)
        except (Exception, KeyboardInterrupt) as error:  # the browser must always get a response
            response["message"] = f"The code behind this panel raised {error!r}"
        self.response = response | {"request_id": self.request.get("id")}

    def update_after_cell(self, staleness_message: str, inputs_were_used: bool) -> None:
        """Show `staleness_message`, or recompute the views if the cell may have changed them."""
        if staleness_message != self.staleness_message or (inputs_were_used and self.is_rendered):
            self.staleness_message = staleness_message
            self.send_response()


def _serialise(component: Control | View, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the `fields` of `component` to JSON data, in which arrays are nested lists."""
    text = json.dumps(fields, default=lambda array: np.asarray(array).tolist())
    return {"kind": type(component).__name__, **json.loads(text)}


def _serialise_views(views: Sequence[View]) -> dict[str, Any]:
    return {"views": [_serialise(view, view.render()) for view in views]}


_open_panels: dict[str, Panel] = {}


def interact(function: ViewFunction, description: str, /, **controls: Control) -> None:
    """Show a panel that calls a function whenever a control changes, and draws its results.

    The panel also follows the notebook: after a cell changes something that `function` uses, it
    shows the new results, or a line that says which cells to run.

    Args:
        function: Takes one keyword argument for each control, and returns a list of `Picture`,
            `Grid`, `Bars` and `Note`. The message of an `InputError` is shown in their place.
        description: The panel's alt text. A later panel with the same one replaces it.
        **controls: A `Slider`, `Text`, `Choice`, `Button`, `Pad` or `Numbers` for each argument.
    """
    panel = Panel(function, description, controls)
    observers = track_staleness(shell).observers if (shell := get_ipython()) else {}
    if previous := _open_panels.get(description):  # the cell is being run again
        observers.pop(previous.update_after_cell, None)
        previous.close()
    _open_panels[description] = panel
    observers[panel.update_after_cell] = None
    inputs: list[View] = [
        Picture(c.value, c.label, limit=1) if isinstance(c, Pad) else Note(f"{c.label}: {c.value}")
        for c in controls.values()
        if isinstance(c, Pad | Text)
    ]
    hint = Note("This is a static image. Run the notebook to use the controls.")
    view = {"model_id": panel.model_id, "version_major": 2, "version_minor": 0}
    bundle = {
        "application/vnd.jupyter.widget-view+json": view,
        "image/png": plots.encode_png(render_snapshot([*inputs, *panel.initial_views, hint])),
        "text/plain": description,
    }
    display(bundle, raw=True)
    placeholder = {"text/html": PLACEHOLDER.format(model_id=panel.model_id)}
    display(placeholder, raw=True, metadata={PROGRESS_KEY: True})  # the key keeps it out of git
