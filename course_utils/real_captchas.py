"""The CAPTCHA Images set (Wilhelmy and Rosas, 2013): downloading it once, and splitting it.

No licence for the set is known, so the course does not include it.
"""

import hashlib
import io
import os
import tempfile
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from course_utils.datasets import get_download_directory
from course_utils.errors import InputError


class Archive(NamedTuple):
    url: str
    blob_id: str  # the SHA-1 under which git stores the file
    image_count: int


NAME = "captcha_images_v2"
ARCHIVE = Archive(
    "https://raw.githubusercontent.com/AakashKumarNain/CaptchaCracker/"
    f"21fe487174290b1616c342184cd3787cbe08c457/{NAME}.zip",
    blob_id="e8fb4fa40806d4f0c9dde720d40e786352ec3843",
    image_count=1040,
)
IMAGE_PATTERN = "[!.]*.png"
READ_TIMEOUT_SECONDS = 5.0
TOTAL_TIMEOUT_SECONDS = 120.0


class Splits(NamedTuple):
    train: list[Path]
    validation: list[Path]
    test: list[Path]


def split(folder: str | Path) -> Splits:
    """Split the set: in order of name, three of every five images train, one validates, one tests.

    Args:
        folder: The set's directory, as `fetch` returns it.

    Returns:
        The `train`, `validation` and `test` lists of image paths.
    """
    paths = sorted(Path(folder).expanduser().glob(IMAGE_PATTERN), key=lambda path: path.name)
    train = [path for index, path in enumerate(paths) if index % 5 < 3]
    return Splits(train, paths[3::5], paths[4::5])


def _download_archive(archive: Archive) -> io.BytesIO:
    if os.environ.get("COURSE_OFFLINE", "") not in ("", "0"):
        raise InputError("the CAPTCHA Images set is not here, and COURSE_OFFLINE forbids downloads")
    import pooch

    deadline = time.monotonic() + TOTAL_TIMEOUT_SECONDS

    class DeadlineBuffer(io.BytesIO):
        def write(self, chunk: Any, /) -> int:
            if time.monotonic() > deadline:
                raise TimeoutError(f"not finished after {TOTAL_TIMEOUT_SECONDS:.0f} s")
            return super().write(chunk)

    file = DeadlineBuffer()
    try:
        with ExitStack() as stack:  # pooch does not close the connection after an error
            hooks = {"response": lambda response, **_: stack.enter_context(response)}
            pooch.HTTPDownloader(timeout=READ_TIMEOUT_SECONDS, hooks=hooks)(archive.url, file, None)
    except OSError as error:
        cause: BaseException = error
        while cause.__context__:  # the innermost exception has the shortest message
            cause = cause.__context__
        raise InputError(f"{archive.url}: could not be downloaded ({cause})") from error
    # The published checksum is git's, which covers a header too, so pooch cannot verify it.
    if hashlib.sha1(b"blob %d\0" % file.tell() + file.getvalue()).hexdigest() != archive.blob_id:
        raise InputError(f"{archive.url}: the download has the wrong checksum, and was discarded")
    return file


def _extract_atomically(file: io.BytesIO, directory: Path) -> None:
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", directory.parent) as temporary_directory:
        extracted = Path(temporary_directory, NAME)
        extracted.mkdir()
        with zipfile.ZipFile(file) as members:
            for member in map(PurePosixPath, members.namelist()):
                if member.match(IMAGE_PATTERN):
                    (extracted / member.name).write_bytes(members.read(str(member)))
        extracted.rename(directory)


def fetch(archive: Archive = ARCHIVE) -> Path:
    """Download the set (9 MB), unless it is already in COURSE_DATA or the user's cache.

    Args:
        archive: The URL, checksum and image count of the zip file.

    Returns:
        The directory that holds the PNG files, each named by its label.

    Raises:
        InputError: If the download fails, or COURSE_OFFLINE forbids it.
    """
    directory = get_download_directory() / NAME
    if not directory.exists():
        file = _download_archive(archive)
        try:
            _extract_atomically(file, directory)
        except OSError as error:
            if not directory.exists():  # otherwise another process has just extracted it
                raise InputError(f"{directory}: cannot be written ({error.strerror})") from error
    if (count := len(list(directory.glob(IMAGE_PATTERN)))) != archive.image_count:
        advice = "move it away to download the set again"
        raise InputError(f"{directory}: holds {count} images, not {archive.image_count}; {advice}")
    return directory
