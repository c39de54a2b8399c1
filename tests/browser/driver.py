"""Using a panel as a learner does, and reading back what it shows."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

COUNT_COMPILATIONS = """
import jax, pathlib
_log = pathlib.Path("{name}.compilations")
_log.write_text("")
def _record_compilation(event, seconds, **_):
    if event.endswith("jaxpr_to_mlir_module_duration"):
        _log.write_text(_log.read_text() + ".")
jax.monitoring.register_event_duration_secs_listener(_record_compilation)
"""
RECORD_LATENCIES = """panel => {
    let requestTime;
    window.latencies = [];
    new MutationObserver(() => {
        if (panel.ariaBusy === "true") requestTime ??= performance.now();
        else if (requestTime) {
            window.latencies.push(performance.now() - requestTime);
            requestTime = undefined;
        }
    }).observe(panel, {attributeFilter: ["aria-busy"]});
}"""
TIMEOUT_MS = 120_000  # generous, since other tests may occupy every core
SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"


class Panel:
    """Every action waits for the kernel's response."""

    def __init__(self, page, log_path):
        self.page = page
        self.log_path = log_path
        self.root = page.locator(".course-panel").last
        self.root.scroll_into_view_if_needed()
        self.root.evaluate(RECORD_LATENCIES)
        self.initial_compilation_count = len(log_path.read_text())

    @classmethod
    def run_all_cells(cls, page, log_path):
        page.wait_for_function(f"{SESSION}?.kernel?.status === 'idle'")
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        errors = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert errors.all_inner_texts() == []
        expect(page.locator(".course-placeholder:visible")).to_have_count(0)  # all have rendered
        return cls(page, log_path)

    @property
    def compilation_count(self):
        """The number of programs that JAX has compiled since the panel appeared."""
        return len(self.log_path.read_text()) - self.initial_compilation_count

    def wait_for_response(self):
        self.root.and_(self.page.locator("[aria-busy=false]:not(.unavailable)")).wait_for()

    def run_code(self, source):
        """Execute `source` in the notebook's kernel, as a cell would."""
        reply = f"async code => (await {SESSION}.kernel.requestExecute({{code}}).done).content"
        assert self.page.evaluate(reply, source)["status"] == "ok"

    def get_control(self, label):
        inputs = self.root.locator("input, select, canvas")
        return self.root.get_by_label(label, exact=True).and_(inputs)

    def set_value(self, label, value):
        """Type into a box or move a slider."""
        self.get_control(label).fill(str(value))
        self.wait_for_response()

    def select_option(self, label, option):
        self.get_control(label).select_option(option)
        self.wait_for_response()

    def click_button(self, text):
        self.root.get_by_role("button", name=text, exact=True).click()
        self.wait_for_response()

    def press_keys(self, label, *keys):
        for key in keys:
            self.get_control(label).press(key)
        self.wait_for_response()

    def _locate_pad_cells(self, points):
        pad = self.root.locator("canvas")
        pad.scroll_into_view_if_needed()
        box = pad.bounding_box()
        scale = box["width"] / int(pad.get_attribute("width"))
        return [(box["x"] + (c + 0.5) * scale, box["y"] + (r + 0.5) * scale) for r, c in points]

    def draw_stroke(self, *points):
        """Drag the mouse through (row, column) cells of the pad."""
        first, *remaining = self._locate_pad_cells(points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in remaining:
            self.page.mouse.move(*point)
        self.page.mouse.up()
        self.wait_for_response()

    def tap_cell(self, row, column):
        self.page.touchscreen.tap(*self._locate_pad_cells([(row, column)])[0])
        self.wait_for_response()

    def get_view(self, title):
        """Return the first view whose title contains `title`."""
        caption = self.page.locator("figcaption", has_text=title)
        return self.root.locator("figure").filter(has=caption).first

    def read_image(self, title):
        data = self.get_view(title).locator("img").get_attribute("src").partition(",")[2]
        return np.array(Image.open(io.BytesIO(base64.b64decode(data))))

    def read_numbers(self, title):
        """Return a grid's or bar chart's numbers in reading order, with NaN for an empty cell."""
        texts = self.get_view(title).locator(".cell").all_text_contents()
        return np.array([float(text or "nan") for text in texts])

    @property
    def notes(self):
        return "\n".join(self.root.locator(".note").all_text_contents())

    @property
    def message(self):
        return self.root.locator(".message").text_content()

    def set_theme(self, name):
        command = "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})"
        self.page.evaluate(command, name)
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
