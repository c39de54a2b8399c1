"""The book that `make site` builds, as a reader's browser shows it."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.browser.driver import TIMEOUT_MS
from tools.notebooks import ROOT, get_tags, list_chapters, read_notebook

# The theme and myst-nb call functions that Sphinx has deprecated.
pytestmark = [pytest.mark.site, pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")]


@pytest.fixture(scope="module")
def site_url(chromium, tmp_path_factory):
    from tools.site import build_site

    site = tmp_path_factory.mktemp("book") / "site"
    assert build_site(site) == 0
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(chromium, site_url):
    """A phone-sized page. The test fails on any external request or HTTP error."""
    failed_urls = []
    with chromium.new_page(viewport={"width": 390, "height": 800}) as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.route(
            lambda url: not url.startswith(site_url),
            lambda route: (failed_urls.append(route.request.url), route.abort()),
        )
        page.on(
            "response", lambda response: response.status < 400 or failed_urls.append(response.url)
        )
        yield page
    assert not failed_urls


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}")
def test_a_chapter_has_its_maths_figures_and_folded_solutions(page, site_url, path):
    cells = read_notebook(path).cells
    page.goto(f"{site_url}notebooks/{path.stem}.html")
    page.evaluate("window.MathJax?.startup?.promise")
    assert page.locator(".math").count() == page.locator("mjx-container").count()
    assert page.locator("[data-mjx-error]").count() == 0
    assert "$" not in "".join(page.locator("article section > p").all_inner_texts())

    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    alts = page.locator(".cell_output img").evaluate_all("all => all.map(image => image.alt)")
    assert alts == [output["text/plain"] for output in outputs if "image/png" in output]

    solutions = page.locator("article details:not([open]):has(pre)")
    assert solutions.count() == sum("solution" in get_tags(cell) for cell in cells)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_speech_chapter_has_clips_that_play(page, site_url):
    page.goto(f"{site_url}notebooks/21_speech.html")
    page.locator("audio").first.evaluate("clip => { clip.muted = true; return clip.play() }")
    assert page.locator("audio").first.evaluate("clip => clip.duration") > 0.5


def test_search_finds_a_chapter(page, site_url):
    page.goto(f"{site_url}search.html?q=prefix+beam")
    page.locator("ul.search a[href*='06_ctc']").first.wait_for()


def test_a_broken_link_fails_the_build(tmp_path, monkeypatch, capsys):
    from tools import site

    root = tmp_path / "root"
    for directory in ("docs", "data"):
        (root / directory).mkdir(parents=True)
    shutil.copy(ROOT / "docs" / "conf.py", root / "docs")
    (root / "docs" / "_static").mkdir()
    pages = [f"docs/{page}.md" for page in [*site.FIRST_PAGES, "extra", *site.LAST_PAGES]]
    for name in ["README.md", *site.ROOT_PAGES, *pages]:
        (root / name).write_text("# Title\n")
    monkeypatch.setattr(site, "list_chapters", list)
    assert site.build_site(tmp_path / "valid", root) == 0
    (root / "README.md").write_text("# Title\n\n[A link](docs/absent.md)\n")
    assert site.build_site(tmp_path / "broken", root) != 0
    assert "docs/absent" in capsys.readouterr().err
