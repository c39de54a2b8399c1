"""Export, execute and normalise the chapters whose code has changed.

python -m tools.refresh [--force] [NN ...]
python -m tools.refresh --seed N [NN ...]     only check that the claims hold with another seed
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from traitlets.config import Config

from course_utils.progress import PROGRESS_KEY
from tools.export import export_chapter
from tools.notebooks import (
    ROOT,
    get_code_cells,
    hash_code,
    is_stale,
    list_chapters,
    read_notebook,
    write_notebook,
)

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
TEST_ENVIRONMENT = {
    "COURSE_OFFLINE": "1",
    "PYTHONSTARTUP": str(ROOT / "tools" / "strict_warnings.py"),
}
FAILED_DIRECTORY = ROOT / "build" / "failed"


class MeasuringClient(NotebookClient):
    """Runs a notebook, recording each cell's CPU seconds and the kernel's memory after it."""

    def __init__(self, notebook: NotebookNode, directory: str) -> None:
        super().__init__(
            notebook,
            resources={"metadata": {"path": directory}},
            store_widget_state=False,
            coalesce_streams=True,
            config=Config(KernelManager={"transport_encryption": "auto"}),
        )
        self.cpu_seconds: dict[int, float] = {}
        self.peak_rss_bytes = 0

    async def async_execute_cell(
        self, cell: NotebookNode, cell_index: int, *args: Any, **options: Any
    ) -> NotebookNode:
        kernel = psutil.Process(self.km.provisioner.pid)  # type: ignore[union-attr]
        start_seconds = sum(kernel.cpu_times()[:2])
        await super().async_execute_cell(cell, cell_index, *args, **options)
        self.cpu_seconds[cell_index] = sum(kernel.cpu_times()[:2]) - start_seconds
        self.peak_rss_bytes = max(self.peak_rss_bytes, get_peak_rss_bytes(kernel))
        return cell


def get_peak_rss_bytes(process: psutil.Process) -> int:
    """Return the peak resident bytes of `process` on Linux, and its current ones elsewhere."""
    if psutil.LINUX:
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return process.memory_info().rss


def clean_outputs(cell: NotebookNode) -> None:
    """Remove the outputs of `cell` that need a kernel, and tracebacks, which hold local paths."""
    cell.outputs = [o for o in cell.outputs if PROGRESS_KEY not in o.get("metadata", {})]
    for output in cell.outputs:
        output.get("data", {}).pop(WIDGET_VIEW, None)
        if output.output_type == "error":
            output.evalue = output.evalue.partition("\n")[0]
            output.traceback = [f"{output.ename}: {output.evalue}"]


def execute_notebook(notebook: NotebookNode, name: str) -> None:
    """Run the notebook in an empty directory, offline and with an empty compilation cache."""
    start_time = time.perf_counter()
    with tempfile.TemporaryDirectory() as directory:
        client = MeasuringClient(notebook, directory)
        empty_cache = {"JAX_COMPILATION_CACHE_DIR": str(Path(directory, "cache"))}
        try:
            client.execute(env=empty_cache | dict(os.environ) | TEST_ENVIRONMENT)
        except CellExecutionError as error:
            write_notebook(notebook, FAILED_DIRECTORY / name)
            raise SystemExit(f"{error}\nThe outputs so far are in build/failed/{name}") from None
    for cell in notebook.cells:
        if cell.cell_type == "code":
            clean_outputs(cell)
    notebook.metadata.executed_code = hash_code(notebook)
    seconds = client.cpu_seconds
    print(
        f"{name}: {time.perf_counter() - start_time:.0f} s, "
        f"{sum(seconds.values()):.0f} CPU s, {client.peak_rss_bytes / 1e9:.2f} GB"
    )
    for index in sorted(seconds, key=seconds.__getitem__, reverse=True)[:6]:
        print(f"  {seconds[index]:5.1f} s  {notebook.cells[index].source.splitlines()[0][:80]}")


def refresh_chapter(path: Path, force: bool) -> None:
    export_chapter(path)
    notebook = read_notebook(path)
    write_notebook(notebook, path)
    if force or is_stale(notebook):
        original_content = path.read_bytes()
        notebook = read_notebook(path)
        execute_notebook(notebook, path.name)
        if path.read_bytes() != original_content:
            write_notebook(notebook, FAILED_DIRECTORY / path.name)
            raise SystemExit(f"{path.name} was edited while it ran; the run is in build/failed")
        write_notebook(notebook, path)


def execute_with_seed(path: Path, seed: int) -> None:
    """Run the chapter with another SEED, and save nothing."""
    notebook = read_notebook(path)
    for cell in get_code_cells(notebook):
        cell.source = re.sub(r"^SEED = \d+", f"SEED = {seed}", cell.source, flags=re.MULTILINE)
    execute_notebook(notebook, path.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("chapters", nargs="*")
    parser.add_argument("--force", action="store_true", help="execute unchanged chapters too")
    parser.add_argument("--seed", type=int, help="try this seed, and change no file")
    arguments = parser.parse_args()
    for chapter in list_chapters(*arguments.chapters):
        if arguments.seed is None:
            refresh_chapter(chapter, arguments.force)
        else:
            execute_with_seed(chapter, arguments.seed)
