"""`course lab`: the learner's own copies of the notebooks, and JupyterLab in their directory."""

import hashlib
import itertools
import os
import re
import shlex
import sysconfig
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from course_utils.errors import InputError
from course_utils.files import write_atomically

ORIGINALS = Path(str(files("course_utils.notebooks")))
START_PAGE = "00_start_here.md"
CHECKSUMS = ".course-copies"  # a directory with the checksum of each copy as it was written
JUPYTER_CONFIG = Path(__file__).with_name("jupyter_config")  # opens START_PAGE, rendered


def _read_checksum(record: Path) -> str | None:
    checksum = record.read_text("ascii", "replace") if record.is_file() else None
    is_damaged = record.exists() and not re.fullmatch("[0-9a-f]{64}", checksum or "")
    if is_damaged or record.parent.is_file():
        raise InputError(f"{record.parent}: is damaged; delete it, and your notebooks are kept")
    return checksum


def _update_copy(original: Path, directory: Path) -> Path | None:
    """Write `original` under its first name in `directory` that holds no edits.

    Returns the path if that is an unedited `_updated` copy, beside an edited older one.
    """
    content = original.read_bytes()
    latest = hashlib.sha256(content).hexdigest()
    for index in itertools.count():
        stem = original.stem + ("", "_updated", f"_updated_{index}")[min(index, 2)]
        copy = directory / f"{stem}{original.suffix}"
        recorded = _read_checksum(directory / CHECKSUMS / stem)
        current = hashlib.sha256(copy.read_bytes()).hexdigest() if copy.exists() else None
        if recorded == latest and current != latest and (current or index):
            break  # the learner has edited the latest version, or removed its `_updated` copy
        if current in (None, recorded, latest):
            if current != latest:
                write_atomically(copy, content)
            if recorded != latest:
                write_atomically(directory / CHECKSUMS / stem, latest.encode())
            return copy if index else None
    return None


def copy_notebooks(directory: Path, originals: Path = ORIGINALS) -> None:
    """Copy the start page and the chapters in `originals` to `directory`, overwriting no edits."""
    for original in sorted([*originals.glob("*.md"), *originals.glob("*.ipynb")]):
        try:
            if updated := _update_copy(original, directory):
                print(f"{original.name} has changed. Your copy is kept; the new one is {updated}")
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read ({error.strerror})") from error


def start_lab(directory: Path | None, jupyter_options: Sequence[str], copy_only: bool) -> int:
    """Copy the notebooks to `directory` and, unless `copy_only`, run JupyterLab there.

    The default `directory` is the enclosing one that holds copies, or else `work`. Returns the
    exit status.
    """
    enclosing = (path for path in [Path.cwd(), *Path.cwd().parents] if (path / CHECKSUMS).exists())
    directory = (directory or next(enclosing, Path("work"))).expanduser()
    copy_notebooks(directory)
    print(f"The notebooks are in {directory}; begin with {START_PAGE}")
    if copy_only:
        return 0
    from jupyterlab.labapp import main as run_jupyterlab

    prefixes = {"PATH": sysconfig.get_path("scripts"), "JUPYTER_CONFIG_PATH": str(JUPYTER_CONFIG)}
    for name, prefix in prefixes.items():
        os.environ[name] = os.pathsep.join(filter(None, [prefix, os.environ.get(name)]))
    options = [f"--ServerApp.root_dir={directory.resolve()}"]
    if os.name == "posix":  # Jupyter's default can be a login shell, which resets PATH
        shell = shlex.quote(os.environ.get("SHELL") or "sh")
        options.append(f"--ServerApp.terminado_settings=shell_command={shell}")
    return run_jupyterlab([*options, *jupyter_options]) or 0
