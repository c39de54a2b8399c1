"""File transfer on Colab. tests/test_install.py covers the setup cell."""

import sys

import pytest

from course_utils import colab
from course_utils.errors import InputError
from tests.fake_colab import build_fake_modules


@pytest.fixture
def files(monkeypatch):
    for name, module in build_fake_modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    return sys.modules["google.colab.files"]


def test_an_upload_keeps_its_name_and_overwrites_nothing(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_bytes(b"unrelated")
    directory = tmp_path / "mine"
    files.selection = {"a.png": b"first"}
    assert colab.upload(directory) == colab.upload(directory) == [directory / "a.png"]
    files.selection = {"b.png": b"new", "a.png": b"second"}
    with pytest.raises(InputError, match="already exists"):
        colab.upload(directory)
    assert [path.read_bytes() for path in directory.iterdir()] == [b"first"]
    assert {path.name for path in tmp_path.iterdir()} == {"a.png", "mine"}


def test_a_download_reaches_the_browser(files, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    colab.download(tmp_path / "model.safetensors")
    assert files.downloads == [str(tmp_path / "model.safetensors")]


def test_outside_colab_an_upload_is_an_input_error():
    with pytest.raises(InputError, match="only Colab"):
        colab.upload()
