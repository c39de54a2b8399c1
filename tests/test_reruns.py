"""A cell that is run again, after any others, reads the same values as on its first run."""

import ast

import pytest

from course_utils.notebook.name_analysis import NameUsage
from tools.notebooks import get_code_cells, list_chapters, read_notebook


def find_hazards(sources):
    """Return each (cell index, name) where the cell reads a name that several cells bind."""
    cells = [NameUsage(ast.parse(source)) for source in sources]
    return [
        (index, name)
        for index, cell in enumerate(cells)
        for name in sorted(cell.free)
        if any(name in earlier.bound for earlier in cells[:index])
        and sum(name in other.bound for other in cells) > 1
    ]


@pytest.mark.parametrize(
    "sources, expected",
    [
        (["x = 1", "print(x)", "x = 2"], [(1, "x")]),
        (["x = 1", "x = 2", "print(x)"], [(2, "x")]),
        (["x = 1", "x = x + 1"], [(1, "x")]),
        (["x = 1", "x: int = x + 1"], [(1, "x")]),
        (["x = [1]", "for x in x: pass"], [(1, "x")]),
        (["x = 1", "def f():\n    return x", "for x in 'ab': pass"], [(1, "x")]),
        (["x = 1", "x = 2\nprint(x)", "y = [x for x in 'ab']", "x = 3"], []),
    ],
)
def test_hazards_are_found(sources, expected):
    assert find_hazards(sources) == expected


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}")
def test_no_cell_reads_a_name_that_two_cells_bind(path):
    sources = [cell.source for cell in get_code_cells(read_notebook(path))]
    assert [(sources[index][:40], name) for index, name in find_hazards(sources)] == []
