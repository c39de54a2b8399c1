"""Telling a learner what to do when a cell fails, or a cell or a widget uses a stale value.

A kernel keeps every value until its cell runs again, whatever has changed since, so the tracker
records each value's inputs. Mutation of an object, such as `scores[0] = 1`, is not tracked.
"""

import ast
import math
import sys
import traceback
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from course_utils.notebook.name_analysis import NameUsage

ADVICE_BY_ERROR = {
    KeyboardInterrupt: "Interrupted. Run this cell again before the cells that use its results.",
    NameError: "If a cell above defines that name, run it: Run > Run All Above Selected Cell.",
    AssertionError: "A claim in the text does not hold for this run. If you changed something,"
    " that is a finding, and you can go on. If not, restart the kernel and run all the cells.",
}

# Receives the staleness message, or "", and whether the last cell used one of its inputs.
type Observer = Callable[[str, bool], None]


class Provenance(NamedTuple):
    execution_count: int | None  # of the cell that computed the value
    version: int  # equal whenever the same code runs on the same inputs
    input_versions: dict[str, int]  # of each value that it was computed from
    late_bound_names: set[str]  # the globals that a function or a class reads when it is called
    is_complete: bool


def _find_captured_names(statement: ast.stmt) -> set[str] | None:
    """Return the names whose values a definition or a constant captures; None for other code."""
    free_names = NameUsage(statement).free
    match statement:
        case ast.FunctionDef(decorator_list=[], args=arguments):
            return {name for default in arguments.defaults for name in NameUsage(default).free}
        case ast.FunctionDef() | ast.ClassDef():
            return free_names  # `jit` captures the globals that it reads while tracing
        case ast.Assign(value=value) if not free_names:
            is_mutable = any(isinstance(node, ast.List | ast.Dict) for node in ast.walk(value))
            return None if is_mutable else set()
    return None


class StalenessTracker:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell
        self.provenances: dict[str, Provenance] = {}
        # An observer's input versions are None until the cell that added it has finished.
        self.observers: dict[Observer, dict[str, int] | None] = {}

    def parse_cell(self, cell: ExecutionInfo) -> ast.Module:
        return ast.parse(self.shell.transform_cell(cell.raw_cell))

    def get_versions(self, names: Iterable[str], excluded: Container[str] = ()) -> dict[str, int]:
        """Return the current version of `names`, and of every global that their functions read."""
        versions: dict[str, int] = {}
        pending = set(names)
        while pending := pending & self.provenances.keys() - versions.keys():
            versions |= {name: self.provenances[name].version for name in sorted(pending)}
            pending = set().union(*(self.provenances[name].late_bound_names for name in pending))
        return {name: version for name, version in versions.items() if name not in excluded}

    def find_errors(self, names: Iterable[str], visited: set[str]) -> Iterator[str]:
        """Yield each reason why `names` are stale, beginning with their earliest inputs."""
        for name in names:
            if name in visited:
                continue
            visited.add(name)
            count, _, input_versions, _, is_complete = self.provenances[name]
            yield from self.find_errors(input_versions, visited)
            if not is_complete:
                yield f"`{name}` comes from cell [{count}], which stopped early."
            for other, version in input_versions.items():
                if self.provenances[other].version != version:
                    yield f"`{name}` was computed in cell [{count}], before `{other}` changed."

    def describe_staleness(self, names: Iterable[str], ignored_names: Iterable[str] = ()) -> str:
        """Return a line that says which cells to run to update `names`; "" if they are current."""
        error = next(self.find_errors(self.get_versions(names), set(ignored_names)), "")
        return error and f"Out of date: {error} Run the cells from there to here."

    def check_cell(self, cell: ExecutionInfo) -> None:
        with suppress(SyntaxError):
            usage = NameUsage(self.parse_cell(cell))
            if message := self.describe_staleness(usage.free, usage.bound):
                print(message, file=sys.stderr)

    def record_cell(self, result: ExecutionResult | None) -> None:
        if result is None or result.info is None or result.error_before_exec:
            return
        error = result.error_in_exec
        error_line = math.inf
        if error:
            # The first frame is IPython's own, and the second is the cell's.
            error_line = traceback.extract_tb(error.__traceback__)[:2][-1].lineno or 0
            if type(error) in ADVICE_BY_ERROR:
                print(ADVICE_BY_ERROR[type(error)], file=sys.stderr)
        # Any other error may have left an earlier line's model half trained.
        is_intact = error is None or isinstance(error, AssertionError)

        code = self.parse_cell(result.info)
        cell_usage = NameUsage(code)
        read_names: set[str] = set()
        for statement in code.body:
            usage = NameUsage(statement)
            is_complete = (statement.end_lineno or 0) < error_line
            if (captured := _find_captured_names(statement)) is None:
                # Any line of the cell may have mutated this value.
                source, captured, late_bound = ast.dump(code), cell_usage.free, set()
                is_complete &= is_intact
                read_names |= usage.free
            else:
                source, late_bound = ast.dump(statement), usage.free
            inputs = self.get_versions(captured, excluded=cell_usage.bound)
            version = hash((source, *sorted(inputs.items())))
            record = Provenance(result.execution_count, version, inputs, late_bound, is_complete)
            self.provenances |= dict.fromkeys(usage.bound, record)
        self.notify_observers(read_names, cell_usage.bound | cell_usage.free)

    def notify_observers(self, read_names: set[str], used_names: set[str]) -> None:
        """Tell each observer whether its inputs are stale. A new one's inputs are `read_names`."""
        for observer, inputs in list(self.observers.items()):
            current = self.get_versions(read_names if inputs is None else inputs)
            if inputs is None:
                self.observers[observer] = {name: current[name] for name in read_names & {*current}}
            changed = [name for name, version in (inputs or {}).items() if current[name] != version]
            message = self.describe_staleness(current)
            if changed and not message:
                message = f"Out of date: `{min(changed)}` has changed. Run this panel's cell again."
            observer(message, inputs is not None and not used_names.isdisjoint(current))


@cache  # so that running the first cell again adds no second tracker
def track_staleness(shell: InteractiveShell) -> StalenessTracker:
    """Return the tracker of `shell`, which follows every cell from the first call onwards."""
    tracker = StalenessTracker(shell)
    shell.events.register("pre_run_cell", tracker.check_cell)
    shell.events.register("post_run_cell", tracker.record_cell)
    return tracker
