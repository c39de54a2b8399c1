"""Build the executed notebooks and the manual into a static book, in build/site.

python -m tools.site
"""

import base64
import html
import io
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from PIL import Image
from sphinx.cmd.build import build_main

from tools.notebooks import ROOT, get_tags, list_chapters, read_notebook

SITE = ROOT / "build" / "site"
ROOT_PAGES = ["CHANGELOG.md", "LICENSE", "data/README.md"]
# Each section's first chapter, in the order of the book.
SECTION_TITLES = {
    "01": "The core",
    "15": "The lineage",
    "19": "Other work",
    "23": "Speed",
    "22": "The final project",
}
FIRST_PAGES = ["installing", "your-own-data", "flax-and-pytorch"]
LAST_PAGES = ["teaching", "glossary", "results", "performance", "reference", "architecture"]


def extract_figure(output: NotebookNode, path: Path) -> None:
    """Move the figure in `output` to `path`, and make its description the alt text."""
    png = base64.b64decode(output.data["image/png"])
    path.write_bytes(png)
    width, height = Image.open(io.BytesIO(png)).size
    alt = html.escape(output.data["text/plain"])
    size = f'width="{width}" height="{height}"'
    output.data = {"text/html": f'<img src="{path.name}" alt="{alt}" {size} loading="lazy">'}


def convert_chapter(path: Path, figure_directory: Path) -> NotebookNode:
    """Return the chapter without what only a live kernel needs: the setup and exercise output."""
    notebook = read_notebook(path)
    notebook.metadata.language_info["pygments_lexer"] = "python"
    notebook.cells = [cell for cell in notebook.cells if "setup" not in get_tags(cell)]
    for cell in notebook.cells:
        if "exercise" in get_tags(cell):
            cell.outputs = []
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    for index, output in enumerate(o for o in outputs if "image/png" in o.get("data", {})):
        extract_figure(output, figure_directory / f"{path.stem}-{index}.png")
    return notebook


def build_table_of_contents(root: Path) -> str:
    """Return the sidebar's toctrees: the chapters by subject, and then every page of the manual."""
    sections: dict[str, list[str]] = {title: [] for title in SECTION_TITLES.values()}
    for path in list_chapters():
        title = SECTION_TITLES[max(first for first in SECTION_TITLES if first <= path.name)]
        sections[title].append(f"notebooks/{path.stem}")
    pages = {path.stem for path in (root / "docs").glob("*.md")}
    ordered_pages = [*FIRST_PAGES, *sorted(pages - {*FIRST_PAGES, *LAST_PAGES}), *LAST_PAGES]
    sections["Manual"] = [*(f"docs/{page}" for page in ordered_pages), "data/README", "CHANGELOG"]
    return "".join(
        "\n".join(["", "```{toctree}", ":hidden:", f":caption: {title}", *entries, "```", ""])
        for title, entries in sections.items()
        if entries
    )


def build_site(site: Path = SITE, root: Path = ROOT) -> int:
    """Build `root` into `site`. Return Sphinx's exit status, which any warning makes non-zero."""
    shutil.rmtree(site, ignore_errors=True)
    (site / "notebooks").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        # The sources keep the repository's layout, so that one link serves both.
        source = Path(temporary_directory, "source")
        shutil.copytree(root / "docs", source / "docs")
        for directory in ("data", "notebooks"):
            (source / directory).mkdir()
        for page in ROOT_PAGES:
            shutil.copy(root / page, source / page)
        readme = (root / "README.md").read_text(encoding="utf-8")
        (source / "index.md").write_text(readme + build_table_of_contents(root), encoding="utf-8")
        for path in list_chapters():
            notebook = convert_chapter(path, site / "notebooks")
            nbformat.write(notebook, source / "notebooks" / path.name)
        options = ["-q", "-W", "-c", source / "docs", "-d", source.with_name("trees"), source, site]
        return build_main([str(option) for option in options])


if __name__ == "__main__":
    sys.exit(build_site())
