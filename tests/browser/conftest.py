"""A real JupyterLab on loopback, and headless Chromium to drive it."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import COUNT_COMPILATIONS, TIMEOUT_MS, Panel
from tools.definitions import DEFINITION_TAGS
from tools.export import list_imports
from tools.notebooks import METADATA, get_code_cells, get_tags, list_chapters, read_notebook

SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
CHROMIUM_FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=TIMEOUT_MS)


class Lab(NamedTuple):
    url: str
    token: str
    directory: Path


def find_server_url(home):
    """Return the URL once the server accepts connections; its runtime file appears earlier."""
    for path in home.glob("runtime/jpserver-*.json"):
        with contextlib.suppress(json.JSONDecodeError, ConnectionError):
            server = json.loads(path.read_text())
            socket.create_connection(("127.0.0.1", server["port"])).close()
            return server["url"]
    return None


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
    if path is None:
        pytest.skip("no Chromium is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def lab(chromium, tmp_path_factory):
    """A server started by `course lab`."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex(16)
    for name, values in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    # Jupyter probes for a free port before it binds, so concurrent servers can collide. With
    # port 0 the operating system assigns one.
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    env = os.environ | {
        "PATH": os.defpath,  # as when the virtual environment is not activated
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
    }
    command = [sys.executable, "-m", "course_utils.cli", "lab", home / "work", "--", *options]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            if (url := find_server_url(home)) or server.poll() is not None:
                break
            time.sleep(0.1)
        assert url, (home / "log").read_text()
        yield Lab(url, token, home / "work")
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def open_cells(chromium, lab, request):
    """Return a function that runs `sources` in a new notebook, and returns their last panel."""
    context = chromium.new_context(viewport={"width": 1400, "height": 1100}, has_touch=True)
    context.set_default_timeout(TIMEOUT_MS)
    page, external_requests = context.new_page(), []

    def block_request(route):
        external_requests.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith(lab.url), block_request)

    def open_cells(*sources):
        name = f"test-{secrets.token_hex(4)}"
        sources = [COUNT_COMPILATIONS.format(name=name), *sources]
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=METADATA)
        nbformat.write(notebook, lab.directory / f"{name}.ipynb")
        page.goto(f"{lab.url}lab/workspaces/{name}/tree/{name}.ipynb?token={lab.token}")
        return Panel.run_all_cells(page, lab.directory / f"{name}.compilations")

    yield open_cells
    if latencies := page.evaluate("window.latencies"):  # for `-rP`; no test depends on a time
        print(f"{request.node.name}: median latency {statistics.median(latencies):.0f} ms")
    page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
    context.close()
    assert not external_requests


@pytest.fixture
def open_widget(open_cells):
    """Return a function that runs a chapter's definitions, `prelude` and its widget cells."""

    def open_widget(chapter, prelude=""):
        notebook = read_notebook(*list_chapters(chapter))
        cells = get_code_cells(notebook)
        return open_cells(
            "from course_utils.notebook import configure_notebook\nconfigure_notebook()",
            "\n".join(line for _, line in list_imports(notebook)) + "\nSEED = 0",
            *(cell.source for cell in cells if DEFINITION_TAGS & {*get_tags(cell)}),
            prelude,
            *(
                c.source
                for c in cells
                if "widget" in get_tags(c) and not DEFINITION_TAGS & {*get_tags(c)}
            ),
        )

    return open_widget
