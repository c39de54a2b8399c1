"""The course works when it is installed away from this checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from course_utils.lab import START_PAGE
from tools.notebooks import ROOT, list_chapters
from tools.setup_cell import build_setup_source

pytestmark = pytest.mark.install

SOURCE_PATHS = ["course_utils", "data", "notebooks", "pyproject.toml", "README.md", "LICENSE"]
IMPORT_FAKE_COLAB = f"""
import runpy, sys
sys.modules |= runpy.run_path({str(ROOT / "tests" / "fake_colab.py")!r})["build_fake_modules"]()
"""
USE_COURSE = "from course_utils.images import read_grey; print(read_grey([[0, 1]]))"


def run_command(*command, cwd, check=True):
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert not (check and result.returncode), result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    directory = tmp_path_factory.mktemp("repository")
    for name in [*SOURCE_PATHS, ".gitignore"]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("*.pyc*"))
        else:
            shutil.copy(ROOT / name, directory / name)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Add the course"]):
        run_command("git", *arguments, cwd=directory)
    return directory


@pytest.fixture(scope="module")
def wheel(repository):
    run_command(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=repository)
    return next(repository.glob("*.whl"))


def create_environment(directory, excluded_names=()):
    """Create a venv with links to this one's packages but the course. Return its Python."""
    venv.create(directory / "venv")
    bases = {"base": directory / "venv", "platbase": directory / "venv"}
    paths = sysconfig.get_paths("venv", bases)
    excluded_names = ["how_machines_read", "course_utils", *excluded_names]
    for entry in Path(pytest.__file__).parent.parent.iterdir():
        if not any(name in entry.name for name in excluded_names):
            Path(paths["purelib"], entry.name).symlink_to(entry)
    return Path(paths["scripts"], "python")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_command_and_a_notebook_run(origin, wheel, repository, tmp_path):
    python = create_environment(tmp_path)
    source = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    run_command(python, "-m", "pip", "install", source, cwd=tmp_path)

    def run_course(*arguments):
        return run_command(python.with_name("course"), *arguments, cwd=tmp_path).stdout

    code = "from course_utils.lab import JUPYTER_CONFIG; print(JUPYTER_CONFIG)"
    config_directory = Path(run_command(python, "-c", code, cwd=tmp_path).stdout.strip())
    assert config_directory.is_relative_to(tmp_path)
    assert len(list(config_directory.rglob("*.json"))) == 2

    run_course("lab", "--copy-only")
    copies = sorted((tmp_path / "work").glob("*.ipynb"))
    assert [copy.read_bytes() for copy in copies] == [path.read_bytes() for path in list_chapters()]
    assert (tmp_path / "work" / START_PAGE).is_file()
    nbval = ["-m", "pytest", "--nbval-lax", "--nbval-current-env"]
    run_command(python, *nbval, copies[2], cwd=tmp_path)

    assert run_course("digit", ROOT / "tests/inputs/digits/cmyk.jpg").split("\t")[1] == "7"
    run_course("generate", "train", "--count", "150", "--style", "fixed", "--seed", "0")
    run_course("generate", "test", "--count", "50", "--style", "fixed", "--seed", "1")
    assert len(run_course("read", "test").splitlines()) == 50
    run_course("train", "train", "--out", "mine.safetensors", "--seed", "0")
    report = run_course("evaluate", "test", "--model", "mine.safetensors")
    [scores] = [line.split() for line in report.splitlines() if line.startswith("exact")]
    assert float(scores[1]) > 0.9


def list_installed(python):
    return set(run_command(python, "-m", "pip", "list", "--format=freeze", cwd=ROOT).stdout.split())


def run_setup_cell(python, directory, repository_url="", check=True):
    code = "\n".join([IMPORT_FAKE_COLAB, build_setup_source(repository_url), USE_COURSE])
    return run_command(python, "-c", code, cwd=directory, check=check)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_setup_cell_adds_only_what_is_missing(origin, wheel, repository, tmp_path):
    """As on Colab, which has no JupyterLab and no HEIC decoder."""
    python = create_environment(tmp_path, ["jupyterlab-", "pillow_heif"])
    before = list_installed(python)
    shutil.copy(wheel, tmp_path)
    repository_url = repository.as_uri() if origin == "git" else ""
    assert "255" in run_setup_cell(python, tmp_path, repository_url).stdout
    after = list_installed(python)
    assert before < after
    added = {line.partition("==")[0].replace("_", "-") for line in after - before}
    assert added == {"how-machines-read", "pillow-heif"}


def test_the_setup_cell_explains_each_failure_and_recovers(wheel, tmp_path, monkeypatch):
    python = create_environment(tmp_path, ["pillow_heif"])
    assert "pip wheel" in run_setup_cell(python, tmp_path, check=False).stderr.splitlines()[-1]

    truncated = tmp_path / wheel.name
    truncated.write_bytes(wheel.read_bytes()[:1000])
    os.utime(truncated, (0, 0))
    assert "is invalid" in run_setup_cell(python, tmp_path, check=False).stderr

    # An interrupted install left some files. The second upload gets a name that pip rejects.
    package = next(tmp_path.glob("venv/**/site-packages")) / "course_utils"
    package.mkdir()
    (package / "__init__.py").touch()
    shutil.copy(wheel, tmp_path / f"{wheel.stem} (1).whl")
    with monkeypatch.context() as offline:
        offline.setenv("PIP_NO_INDEX", "1")
        offline.setenv("PIP_FIND_LINKS", str(package))
        error = run_setup_cell(python, tmp_path, check=False).stderr
    assert "could not install the course's requirements" in error and "pillow-heif" in error

    assert "255" in run_setup_cell(python, tmp_path).stdout
