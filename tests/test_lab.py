"""`course lab` keeps the learner's copies up to date, and never loses an edit."""

import errno
import os
import random
import re
import shutil

import pytest

from course_utils.errors import InputError
from course_utils.lab import CHECKSUMS, ORIGINALS, START_PAGE, copy_notebooks, start_lab


@pytest.fixture
def originals(tmp_path):
    (tmp_path / "course").mkdir()
    for name in "ab":
        (tmp_path / "course" / f"{name}.ipynb").write_text("first")
    return tmp_path / "course"


@pytest.fixture
def work(tmp_path, originals):
    copy_notebooks(tmp_path / "my work", originals)
    return tmp_path / "my work"


def read_copies(directory):
    return {path.stem: path.read_text() for path in directory.glob("*.ipynb")}


def release_version(version, work, originals):
    for original in originals.iterdir():
        original.write_text(version)
    copy_notebooks(work, originals)


def test_a_changed_chapter_appears_beside_an_edited_copy(work, originals, capsys):
    (work / "a.ipynb").write_text("mine")
    copy_notebooks(work, originals)
    assert read_copies(work) == {"a": "mine", "b": "first"} and capsys.readouterr().out == ""
    for version in ("second", "third"):
        release_version(version, work, originals)
        assert read_copies(work) == {"a": "mine", "a_updated": version, "b": version}
        [line] = capsys.readouterr().out.splitlines()
        assert "a.ipynb" in line and "a_updated.ipynb" in line

    (work / "a_updated.ipynb").write_text("mine too")
    release_version("fourth", work, originals)
    expected = {"a": "mine", "a_updated": "mine too", "a_updated_2": "fourth", "b": "fourth"}
    assert read_copies(work) == expected


def test_a_deleted_update_returns_only_with_the_next_change(work, originals):
    (work / "a.ipynb").write_text("mine")
    release_version("second", work, originals)
    (work / "a_updated.ipynb").unlink()
    copy_notebooks(work, originals)
    assert "a_updated" not in read_copies(work)
    release_version("third", work, originals)
    assert read_copies(work)["a_updated"] == "third"


def test_no_sequence_of_edits_and_releases_loses_an_edit(work, originals):
    rng = random.Random(0)
    edits = {}
    for step in range(25):
        name = rng.choice(sorted(read_copies(work)))
        edits[name] = f"edit {step}"
        (work / f"{name}.ipynb").write_text(edits[name])
        release_version(f"version {step}", work, originals)
        assert edits.items() <= read_copies(work).items()
        assert list(read_copies(work).values()).count(f"version {step}") == 2


def test_a_renamed_copy_is_replaced_by_a_fresh_one(work, originals):
    (work / "a.ipynb").write_text("mine")
    (work / "a.ipynb").rename(work / "c.ipynb")
    copy_notebooks(work, originals)
    assert read_copies(work) == {"a": "first", "b": "first", "c": "mine"}


def test_a_file_that_was_there_before_is_never_overwritten(originals, tmp_path):
    (tmp_path / "a.ipynb").write_text("older work")
    for _ in range(2):
        copy_notebooks(tmp_path, originals)
        assert read_copies(tmp_path) == {"a": "older work", "a_updated": "first", "b": "first"}


@pytest.mark.parametrize("damage", ["binary record", "empty record", "directory", "file"])
def test_damaged_checksums_get_one_line_whose_advice_works(work, originals, damage):
    (work / "a.ipynb").write_text("mine")
    record = work / CHECKSUMS / "a"
    if damage == "file":
        shutil.rmtree(record.parent)
        record.parent.write_text("")
    elif damage == "directory":
        record.unlink()
        record.mkdir()
    else:
        record.write_bytes(b"\xff\x00" * (damage == "binary record"))
    with pytest.raises(InputError, match=f"{CHECKSUMS}: is damaged; delete it"):
        copy_notebooks(work, originals)
    (work / CHECKSUMS).rename(work / "deleted")
    copy_notebooks(work, originals)
    assert read_copies(work)["a"] == "mine"


def test_an_unreadable_notebook_gets_one_line(work, originals):
    (work / "a.ipynb").unlink()
    (work / "a.ipynb").mkdir()
    with pytest.raises(InputError, match=r"a\.ipynb: cannot be read"):
        copy_notebooks(work, originals)


def test_a_full_disk_gets_one_line_and_leaves_the_copy_whole(work, originals, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match=r"a\.ipynb: cannot be written \(No space"):
        release_version("second", work, originals)
    assert read_copies(work) == {"a": "first", "b": "first"}


def test_the_default_directory_is_never_nested(tmp_path, monkeypatch):
    for directory in (tmp_path, tmp_path / "work", tmp_path / "work" / "mine"):
        directory.mkdir(exist_ok=True)
        monkeypatch.chdir(directory)
        assert start_lab(None, [], copy_only=True) == 0
    assert list(tmp_path.rglob(START_PAGE)) == [tmp_path / "work" / START_PAGE]


def test_the_start_page_links_to_chapters_that_exist():
    links = re.findall(r"\]\((.*?)\)", (ORIGINALS / START_PAGE).read_text(encoding="utf-8"))
    assert links and all((ORIGINALS / link).is_file() for link in links)
