"""Static analysis of the global names that notebook code reads and binds."""

import ast
import symtable
import textwrap
from collections.abc import Iterator


def _list_nested_globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for child in scope.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _list_nested_globals(child)


class NameUsage(ast.NodeVisitor):
    """The names that `code` binds (`bound`), and those that it reads before binding (`free`)."""

    def __init__(self, code: ast.AST) -> None:
        self.bound: set[str] = set()
        self.free: set[str] = set()
        self.visit(code)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.free |= {node.id} - self.bound
        else:
            self.bound.add(node.id)

    def generic_visit(self, node: ast.AST) -> None:
        """Visit in order of evaluation: an assignment's value or a loop's iterable comes first."""
        first = getattr(node, "value", getattr(node, "iter", None))
        for child in sorted(ast.iter_child_nodes(node), key=lambda child: child is not first):
            self.visit(child)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        # `|=` on a dict is idempotent, so running it again is harmless.
        if isinstance(node.target, ast.Name) and not isinstance(node.op, ast.BitOr):
            self.free |= {node.target.id} - self.bound
            self.bound.add(node.target.id)
        self.visit(node.value)

    def _visit_scope(self, node: ast.AST) -> None:
        """Visit a nested scope. Wrapping `node` in a function lets `symtable` find its globals."""
        self.bound |= {node.name} if hasattr(node, "name") else set()
        indented = textwrap.indent(ast.unparse(node), " ")
        table = symtable.symtable(f"async def _():\n{indented}", "cell", "exec")
        self.free |= set(_list_nested_globals(table)) - self.bound

    visit_FunctionDef = visit_ClassDef = visit_Lambda = visit_GeneratorExp = _visit_scope
    visit_ListComp = visit_DictComp = visit_SetComp = _visit_scope
