"""What a learner finds after `course lab`."""

import pytest

from tests.browser.driver import TIMEOUT_MS

pytestmark = pytest.mark.browser

RUN_IN_TERMINAL = """async command => {
    const terminal = await window.jupyterapp.serviceManager.terminals.startNew();
    let output = "";
    terminal.messageReceived.connect((_, {content}) => { window.output = output += content; });
    terminal.send({type: "stdin", content: [command + "\\r"]});
}"""


def test_the_start_page_opens_and_the_terminal_has_the_command(chromium, lab, tmp_path):
    with chromium.new_page() as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.route(lambda url: not url.startswith(lab.url), lambda route: route.abort())
        page.goto(f"{lab.url}?token={lab.token}")
        link = page.get_by_role("link", name="chapter 01")
        link.wait_for()
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        page.screenshot(path=tmp_path / "start.png")

        page.evaluate(RUN_IN_TERMINAL, "course --help")
        page.wait_for_function("/Usage:|not found/.test(window.output)")
        assert "Usage: course" in page.evaluate("window.output")

        link.click()
        page.locator(".jp-Notebook h1", has_text="Neurons").wait_for()
        page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
