"""Atomic file writes."""

import os
import shutil
import uuid
from pathlib import Path

from course_utils.errors import InputError


def write_atomically(path: str | Path, content: bytes, overwrite: bool = True) -> None:
    """Write `content` so that a crash leaves an earlier file whole. An overwrite keeps the mode."""
    target = Path(path).expanduser().resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                target.touch(exist_ok=False)  # exclusive: of two writers, only one succeeds
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, FileExistsError) and target.exists():
            message = f"{path}: already exists; choose another name, or set overwrite"
            raise InputError(message) from None
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error
