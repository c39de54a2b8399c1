"""Load a chapter's definitions from its notebook, for tests and benchmarks."""

import sys
from functools import cache
from types import ModuleType

from tools.export import list_imports
from tools.notebooks import get_code_cells, get_tags, list_chapters, read_notebook

DEFINITION_TAGS = {"export", "definition"}


@cache
def load_definitions(chapter: str) -> ModuleType:
    """Execute the imports and the `export` and `definition` cells of `chapter`, such as "18"."""
    [path] = list_chapters(chapter)
    notebook = read_notebook(path)
    module = sys.modules[f"chapter{chapter}"] = ModuleType(f"chapter{chapter}")
    exec("\n".join(line for _, line in list_imports(notebook)), vars(module))
    for cell in get_code_cells(notebook):
        if DEFINITION_TAGS.intersection(get_tags(cell)):
            exec(compile(cell.source, f"<{path.name}, {cell.id}>", "exec"), vars(module))
    return module
