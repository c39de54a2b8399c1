"""Edit a chapter as text.

python -m tools.drafts open 04     writes drafts/04_mnist_cnn.py from the notebook
python -m tools.drafts apply 04    writes the notebook and its exports from that draft
"""

import argparse
import subprocess
import sys

import jupytext
from nbformat import reads

from tools.export import export_chapter
from tools.notebooks import (
    NOTEBOOKS,
    ROOT,
    get_code_cells,
    get_tags,
    list_chapters,
    read_notebook,
    run_ruff,
    write_notebook,
)

DRAFTS = ROOT / "drafts"


def open_draft(number: str) -> None:
    [path] = list_chapters(number)
    draft = DRAFTS / f"{path.stem}.py"
    if draft.exists():
        raise SystemExit(f"drafts/{draft.name} exists; delete it to start again from the notebook")
    notebook = read_notebook(path)
    notebook.cells = [cell for cell in notebook.cells if "setup" not in get_tags(cell)]
    notebook.metadata = {"jupytext": {"notebook_metadata_filter": "-all"}}
    DRAFTS.mkdir(exist_ok=True)
    jupytext.write(notebook, draft, fmt="py:percent")


def apply_draft(number: str) -> None:
    [draft] = DRAFTS.glob(f"{number}_*.py")
    path = NOTEBOOKS / f"{draft.stem}.ipynb"
    text = jupytext.writes(jupytext.read(draft, fmt="py:percent"), fmt="ipynb")
    as_notebook = f"--stdin-filename={path}"
    text = run_ruff("check", "--fix-only", "--select=I", as_notebook, source=text)
    notebook = reads(run_ruff("format", as_notebook, source=text), as_version=4)
    if path.exists():
        previous = read_notebook(path)
        notebook.metadata = previous.metadata
        unmatched = get_code_cells(previous)
        for cell in get_code_cells(notebook):
            if match := next((old for old in unmatched if old.source == cell.source), None):
                cell.outputs = match.outputs
                unmatched.remove(match)
    write_notebook(notebook, path)
    export_chapter(path)
    subprocess.run([sys.executable, "-m", "ruff", "check", "-q", "--output-format=concise", path])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["open", "apply"])
    parser.add_argument("numbers", nargs="+")
    arguments = parser.parse_args()
    for chapter_number in arguments.numbers:
        {"open": open_draft, "apply": apply_draft}[arguments.action](chapter_number)
