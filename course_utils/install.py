"""Completing an install made with `--no-deps`, without changing any package that is present."""

import importlib
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement


def find_missing_requirements() -> list[Requirement]:
    """Return the course's requirements of which no version is installed."""
    return [
        requirement
        for requirement in map(Requirement, metadata.requires("how-machines-read") or [])
        if requirement.name != "jupyterlab"  # the caller is already in a notebook
        and (requirement.marker is None or requirement.marker.evaluate())
        and not any(metadata.distributions(name=requirement.name))
    ]


def install_missing_packages() -> None:
    """Install the newest missing requirements that are compatible with the installed versions."""
    if not (missing := find_missing_requirements()):
        return
    command = [sys.executable, "-m", "pip"]
    with tempfile.TemporaryDirectory() as directory:
        constraints = Path(directory, "constraints.txt")
        constraints.write_bytes(subprocess.check_output([*command, "list", "--format=freeze"]))
        command += ["install", "--quiet", f"--constraint={constraints}", *map(str, missing)]
        if (pip := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise RuntimeError(f"pip could not install the course's requirements:\n{pip.stderr}")
    importlib.invalidate_caches()
