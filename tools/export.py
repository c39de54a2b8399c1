"""Write the notebooks' `export` cells to `course_utils/models`.

python -m tools.export [NN ...]
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from course_utils.files import write_atomically
from tools.notebooks import ROOT, get_code_cells, get_tags, list_chapters, read_notebook, run_ruff

MODELS = ROOT / "course_utils" / "models"
PROVENANCE = "Generated from notebooks/{name}; edit that."


def list_imports(notebook: NotebookNode) -> Iterator[tuple[str, str]]:
    """Yield each name that `notebook` imports, with a statement that imports it alone."""
    for cell in get_code_cells(notebook):
        for node in ast.parse(cell.source).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    name = alias.asname or alias.name.partition(".")[0]
                    yield name, f"{prefix}import {ast.unparse(alias)}"


def list_defined_names(source: str) -> Iterator[str]:
    """Yield the top-level names in `source`, which may hold only definitions."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.TypeAlias):
            yield node.name.id
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from (name.id for name in ast.walk(target) if isinstance(name, ast.Name))
        # A call such as `loss.defvjp(...)` completes the definition above it.
        elif not (isinstance(node, ast.Expr) and ".def" in ast.unparse(node)):
            raise SystemExit(f"an export cell holds only definitions, not: {ast.unparse(node)}")


def get_module_path(module: str) -> Path:
    """Return the file of a dotted `module` name, such as "reader.network"."""
    return MODELS.joinpath(*module.split(".")).with_suffix(".py")


def generate_modules(path: Path) -> dict[Path, str]:
    """Return the source of each module that the notebook at `path` exports."""
    notebook = read_notebook(path)
    bodies: dict[str, str] = {}
    summaries: dict[str, str] = {}
    for cell in get_code_cells(notebook):
        if "export" in get_tags(cell):
            module = cell.metadata["module"]
            bodies[module] = f"{bodies.get(module, '')}\n\n{cell.source}\n"
            if "summary" in cell.metadata:
                summaries[module] = cell.metadata["summary"]
    if missing := bodies.keys() - summaries.keys():
        raise SystemExit(f"{path.name}: no cell's metadata has a summary of {sorted(missing)}")
    defined_names = {module: set(list_defined_names(body)) for module, body in bodies.items()}
    available_imports = [*list_imports(notebook)] + [
        (name, f"from course_utils.models.{module} import {name}")
        for module, names in defined_names.items()
        for name in names
    ]
    sources = {}
    for module, body in bodies.items():
        imports = {line for name, line in available_imports if name not in defined_names[module]}
        docstring = f'"""{summaries[module]}.\n\n{PROVENANCE.format(name=path.name)}\n"""'
        source = "\n".join([docstring, "", *sorted(imports), body])
        source = run_ruff("check", "--fix-only", "--unsafe-fixes", "--select=F401,I", source=source)
        # Pruning leaves a trailing comma, which would keep a short import on several lines.
        source = run_ruff("format", "--config=format.skip-magic-trailing-comma=true", source=source)
        sources[get_module_path(module)] = source
    return sources


def export_chapter(path: Path) -> None:
    """Write the modules of the notebook at `path`, and delete those that it no longer exports."""
    sources = generate_modules(path)
    for module_path, source in sources.items():
        write_atomically(module_path, source.encode())
    for module_path in set(MODELS.rglob("*.py")) - set(sources):
        if PROVENANCE.format(name=path.name) in module_path.read_text(encoding="utf-8"):
            module_path.unlink()


if __name__ == "__main__":
    for chapter in list_chapters(*sys.argv[1:]):
        export_chapter(chapter)
