"""The first code cell and the Colab badge, which are the same in every chapter."""

import re
import tomllib
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

PYPROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"
BADGE_PATTERN = re.compile(r"\n\n\[!\[Open in Colab\].*")

FROM_REPOSITORY = """\
    import subprocess
    import sys

    source = "git+{repository_url}"
"""
FROM_WHEEL = """\
    import shutil
    import subprocess
    import sys
    import tempfile
    from pathlib import Path

    wheels = sorted(Path().glob("how_machines_read-*.whl"), key=lambda path: path.stat().st_mtime)
    if not wheels:
        raise FileNotFoundError(
            "Upload the course's wheel to this notebook's directory and run this cell again. "
            "To build one, run `python -m pip wheel --no-deps .` in a copy of the course."
        )
    # A browser names a second copy "...-any (1).whl", which pip rejects.
    wheel_name = wheels[-1].name.partition("-any")[0] + "-any.whl"
    source = shutil.copy(wheels[-1], Path(tempfile.mkdtemp(), wheel_name))
"""
# pip writes a package's metadata last, so an interrupted install has none and is repeated.
SETUP = """\
# Setup. Where the course is missing, as on Colab, this installs it and changes nothing else.
import importlib.metadata

if not any(importlib.metadata.distributions(name="how-machines-read")):
{find_source}\
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", source]
    if (pip := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise RuntimeError(f"pip could not install the course:\\n{{pip.stderr}}")
    importlib.invalidate_caches()
importlib.import_module("course_utils.install").install_missing_packages()
importlib.import_module("course_utils.notebook").configure_notebook()"""


def get_repository_url() -> str:
    """Return the course's public git URL, or "" while it has none."""
    return tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["tool"]["course"]["repository"]


def build_setup_source(repository_url: str) -> str:
    """Return the setup cell that installs from `repository_url`, or from a wheel if it is ""."""
    from_repository = FROM_REPOSITORY.format(repository_url=repository_url)
    return SETUP.format(find_source=from_repository if repository_url else FROM_WHEEL)


def build_badge(repository_url: str, notebook_name: str) -> str:
    """Return the Markdown of a Colab badge, or "" since Colab opens notebooks only from GitHub."""
    if not repository_url.startswith("https://github.com/"):
        return ""
    project = repository_url.removeprefix("https://github.com/").rstrip("/").removesuffix(".git")
    colab_url = "https://colab.research.google.com"
    link = f"{colab_url}/github/{project}/blob/main/notebooks/{notebook_name}"
    return f"\n\n[![Open in Colab]({colab_url}/assets/colab-badge.svg)]({link})"


def insert_setup_cell(cells: list[NotebookNode], notebook_name: str) -> list[NotebookNode]:
    """Return `cells` with the current badge under the title and the current setup cell after it."""
    title, *body = (cell for cell in cells if "setup" not in cell.metadata.get("tags", []))
    repository_url = get_repository_url()
    title.source = BADGE_PATTERN.sub("", title.source) + build_badge(repository_url, notebook_name)
    setup = new_code_cell(build_setup_source(repository_url), metadata={"tags": ["setup"]})
    return [title, setup, *body]
