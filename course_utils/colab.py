"""Moving files between the learner's computer and a Colab runtime."""

import sys
import tempfile
from pathlib import Path

from course_utils.errors import InputError
from course_utils.files import write_atomically


def upload(folder: str | Path = "uploads") -> list[Path]:
    """Ask the browser for files, and save them in a directory of the Colab runtime.

    Args:
        folder: The directory, which is created if necessary.

    Returns:
        The path of each uploaded file.

    Raises:
        InputError: Outside Colab, or if `folder` has a different file of the same name.
    """
    if "google.colab" not in sys.modules:
        raise InputError("only Colab needs uploads; here, give the path of your file or directory")
    from google.colab import files

    # In `folder`, Colab would save a second labels.csv as "labels (1).csv", which nothing reads.
    with tempfile.TemporaryDirectory() as staging_directory:
        uploaded = files.upload(target_dir=staging_directory)
    contents = {Path(folder, Path(name).name).expanduser(): data for name, data in uploaded.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path}: already exists; delete it, or upload to another directory")
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)


def download(path: str | Path) -> None:
    """Send a file to the browser, since Colab's disk is temporary. Elsewhere, do nothing.

    Args:
        path: The file to send.
    """
    if "google.colab" in sys.modules:
        from google.colab import files

        files.download(str(Path(path).expanduser()))
