"""The package keeps to the rules in docs/architecture.md."""

import re
import tomllib

from tools.notebooks import ROOT

PACKAGE = ROOT / "course_utils"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def get_layer(name):
    return {"cli": 3, "tasks": 2, "models": 1}.get(name.removesuffix(".py"), 0)


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        imported = re.findall(r"(?:from|import) course_utils(?:\.| import )(\w+)", source)
        layer = get_layer(path.relative_to(PACKAGE).parts[0])
        assert [name for name in imported if get_layer(name) > layer] == [], path


def test_every_subpackage_is_installed():
    packages = {".".join(path.parent.relative_to(ROOT).parts) for path in PACKAGE.rglob("*.py")}
    assert packages <= set(PROJECT["tool"]["setuptools"]["packages"])


def test_models_has_at_most_25_entries():
    entries = {path.name for path in (PACKAGE / "models").glob("[!._]*")}
    assert len(entries) <= 25


def test_every_data_file_in_the_package_is_installed():
    setuptools = PROJECT["tool"]["setuptools"]
    directories = setuptools["package-dir"]
    installed = {
        path
        for package, patterns in setuptools["package-data"].items()
        for pattern in patterns
        for path in (ROOT / directories.get(package, package.replace(".", "/"))).glob(pattern)
    }
    paths = [*PACKAGE.rglob("[!.]*.*"), *(ROOT / "data").rglob("[!.]*.*")]
    data_files = {path for path in paths if path.suffix not in (".py", ".pyc")}
    assert data_files <= installed


def test_conda_installs_the_pinned_python():
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    assert f"- python={version}\n" in (ROOT / "environment.yml").read_text(encoding="utf-8")
