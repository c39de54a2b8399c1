"""Finding, reading and writing the chapters in their committed form."""

import hashlib
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from course_utils.files import write_atomically
from tools.setup_cell import insert_setup_cell

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = ROOT / "notebooks"
CELL_METADATA_KEYS = ("tags", "module", "summary")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def list_chapters(*numbers: str) -> list[Path]:
    """Return the notebooks with these `numbers`, such as "04", or all of them."""
    paths = sorted(NOTEBOOKS.glob("*.ipynb"))
    if unknown := set(numbers) - {path.name[:2] for path in paths}:
        raise SystemExit(f"no chapter is numbered {', '.join(sorted(unknown))}")
    return [path for path in paths if not numbers or path.name[:2] in numbers]


def read_notebook(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def get_tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def get_code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the code cells of `notebook`, without the setup cell that every chapter shares."""
    return [c for c in notebook.cells if c.cell_type == "code" and "setup" not in get_tags(c)]


def hash_code(notebook: NotebookNode) -> str:
    sources = "\0".join(cell.source for cell in get_code_cells(notebook))
    return hashlib.sha256(sources.encode()).hexdigest()[:16]


def is_stale(notebook: NotebookNode) -> bool:
    """Return whether the outputs came from other code than the notebook now holds."""
    return notebook.metadata.get("executed_code") != hash_code(notebook)


def normalise_notebook(notebook: NotebookNode, name: str) -> str:
    """Return the JSON to commit, free of whatever differs from one run or editor to the next."""
    cells = insert_setup_cell(notebook.cells, name)
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in CELL_METADATA_KEYS}
        if "no-output" in get_tags(cell):
            cell.outputs = []
    for count, cell in enumerate((c for c in cells if c.cell_type == "code"), start=1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    metadata = {**METADATA, "executed_code": notebook.metadata.get("executed_code")}
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=metadata)) + "\n"


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    write_atomically(path, normalise_notebook(notebook, path.name).encode())


def run_ruff(*arguments: str, source: str) -> str:
    """Return the output of ruff, run with `arguments` on `source`."""
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "-"]
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", cwd=ROOT)
    if result.returncode:
        raise SystemExit(result.stdout + result.stderr)
    return result.stdout
