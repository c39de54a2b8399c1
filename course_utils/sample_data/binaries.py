"""Compiled files of the packages that the course needs. They are read, and never run or changed."""

from importlib import metadata
from pathlib import Path

import numpy as np

from course_utils.errors import InputError

FAMILIES = ("numpy.random", "scipy", "scikit-image", "matplotlib", "pillow", "fonttools")


def list_compiled_files(package: str) -> list[Path]:
    """List the extension modules of `package`, a name as pip knows it with an optional subpackage.

    The installer's file list is used because a package's binaries need not lie under its import
    name, and the bundled libraries in its `.libs` directory are other projects' code.
    """
    name, *subpackages = package.split(".")
    try:
        files = metadata.files(name) or []
    except metadata.PackageNotFoundError:
        raise InputError(f"{package}: no such package is installed") from None
    files = [f for f in files if f.suffix in (".so", ".pyd") and not f.parts[0].endswith(".libs")]
    return sorted(Path(file.locate()) for file in files if {*subpackages} <= {*file.parts})


def sample_ngram_hashes(data: np.ndarray) -> set[int]:
    """Return the hashes of about one in 64 of the 8-byte n-grams in uint8 `data`.

    The hash decides which are kept, so two files that share an n-gram both keep it or both drop it.
    """
    ngrams = np.ndarray(max(len(data) - 7, 0), "<u8", data, strides=1)
    hashes = ngrams * np.uint64(0x9E3779B97F4A7C15)
    return set(hashes[hashes < 2**58].tolist())


def remove_near_duplicates(files: list[np.ndarray], max_overlap: float = 0.5) -> list[np.ndarray]:
    """Drop each of `files` that shares over `max_overlap` of its n-grams with an earlier one."""
    unique: list[tuple[np.ndarray, set[int]]] = []
    for data in files:
        hashes = sample_ngram_hashes(data)
        if all(len(hashes & h) <= max_overlap * max(len(hashes), len(h)) for _, h in unique):
            unique.append((data, hashes))
    return [data for data, _ in unique]
