"""Running a chapter's cells one by one, with the edits that a learner might make."""

from tools.notebooks import get_code_cells, list_chapters, read_notebook


class Kernel(dict):
    """The global namespace of `chapter`, such as "07"."""

    def __init__(self, chapter):
        super().__init__(__name__="builtins")
        notebook = read_notebook(*list_chapters(chapter))
        self.cells = [cell.source for cell in get_code_cells(notebook)]
        self.run_cell("\nSEED = 0")

    def run_cell(self, substring, *edits):
        """Execute the one cell that contains `substring`, after each (old, new) in `edits`."""
        [source] = [cell for cell in self.cells if substring in cell]
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        exec(source, self)
