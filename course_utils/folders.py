"""Finding the images in a directory tree, and their labels."""

import mimetypes
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from course_utils.errors import InputError
from course_utils.images import SUFFIXES
from course_utils.label_names import parse_names
from course_utils.label_tables import IMAGE_NAME, SAVE_ADVICE, read_table, read_text_file

MAX_LABEL_LENGTH = 200
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl"}
UNSUPPORTED_SUFFIXES = {".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".xml", ".mat", ".gt"}
MAIN_TABLE_NAMES = ("labels.csv", "labels.tsv")
PREDICTIONS_HEADER = "file,text,confidence"  # of `course read --csv`
TABLE_NAME = re.compile(r"(?i)label|gt\b|annotation|ground|metadata")
# Joiners are kept in the Arabic and Indic scripts, where they change the shapes of letters.
INVISIBLE_CHARACTERS = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
    "|(?<![\u0600-\u0dff])[\u200c\u200d]"
)

type Entry = tuple[str, Path | None, str]  # where a label was read, its image, and the label


class DirectoryLabels(NamedTuple):
    labels: dict[str, str]  # from the path of each image to its text
    problems: list[InputError]  # one for each image or row that cannot be used
    origin: str  # where the labels came from, and how many images have none


def normalise_text(text: str) -> str:
    """Compose accents (NFC), and remove the characters that an image cannot show."""
    visible = INVISIBLE_CHARACTERS.sub("", text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", visible).strip()


def list_files(directory: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path | InputError]:
    """Yield the files under `directory` that are not hidden, in order, or a directory's error."""
    try:
        with os.scandir(directory) as entries:
            children = sorted((entry.name, entry.is_dir()) for entry in entries)
    except OSError as error:
        yield InputError(f"{directory}: {str(error.strerror).lower()}")
        return
    ancestors += (directory.resolve(),)
    for name, is_directory in children:
        if name.startswith((".", "__MACOSX")):
            continue
        if not is_directory:
            yield directory / name
        elif (directory / name).resolve() not in ancestors:  # a link can form a cycle
            yield from list_files(directory / name, ancestors)


def is_image(path: Path) -> bool:
    """Include formats that cannot be opened, so that such an image is reported and not skipped."""
    suffix = path.suffix.lower()
    return suffix in SUFFIXES or mimetypes.types_map.get(suffix, "").startswith("image/")


def list_image_paths(paths: str | Path | Iterable[str | Path]) -> Iterator[str | InputError]:
    """Yield each file of `paths` as given, the images under each directory, and any errors."""
    for path in [paths] if isinstance(paths, str | Path) else paths:
        directory = os.path.expanduser(path)  # noqa: PTH111, since Path("") is "."
        if not os.path.isdir(directory):  # noqa: PTH112, since Path.is_dir can raise
            yield str(path)
            continue
        found = [f for f in list_files(Path(directory)) if isinstance(f, InputError) or is_image(f)]
        for entry in found or [InputError(f"{path}: holds no images")]:
            yield entry if isinstance(entry, InputError) else str(entry)


def get_stem(path: Path) -> str:
    """Return the part of a name that an image shares with its sidecar: 01.bin.png, 01.gt.txt."""
    return re.sub(r"(\.[a-z][a-z0-9]{1,4})+$", "", normalise_text(path.name), flags=re.IGNORECASE)


def group_paths(paths: Iterable[Path], key: Callable[[Path], str]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return groups


def match_sidecars(images: list[Path], files: list[Path]) -> dict[Path, Path]:
    """Map each image to the text file of its stem: beside it, or elsewhere if that is unique."""
    # Beside .gt.txt files, plain .txt files hold an OCR engine's predictions.
    suffix = ".gt.txt" if any(file.name.lower().endswith(".gt.txt") for file in files) else ".txt"
    by_stem = group_paths((file for file in files if file.name.lower().endswith(suffix)), get_stem)
    sidecars = {}
    for stem, namesakes in group_paths(images, get_stem).items():
        by_parent = group_paths(by_stem[stem], lambda file: str(file.parent))
        for image in namesakes:
            candidates = by_stem[stem] if len(namesakes) == 1 else by_parent[str(image.parent)]
            exact = [file for file in candidates if file.name.startswith(f"{image.stem}.")]
            if len(matches := exact if len(candidates) > 1 else candidates) == 1:
                sidecars[image] = matches[0]
    return sidecars


def find_tables(files: list[Path], image_count: int, has_sidecars: bool) -> list[Path]:
    """Return the `files` that hold labels for many images, at most one for each directory."""
    tables = []
    for file in files:
        lines = read_text_file(file, "replace").replace("\0", "").strip().splitlines()
        lists_images = 2 * sum(bool(IMAGE_NAME.search(line)) for line in lines) >= len(lines) > 0
        is_named = TABLE_NAME.match(file.name)
        is_likely = is_named or file.suffix.lower() != ".txt" or len(lines) == image_count > 2
        if lists_images or (is_likely and not has_sidecars):
            if lines and lines[0] == PREDICTIONS_HEADER and not is_named:
                raise InputError(f"{file}: holds predictions; move it away, or name it labels.csv")
            tables.append(file)
    # A .json file beside a delimited table is usually a description of the data set.
    tables = [table for table in tables if table.suffix.lower() != ".json"] or tables
    for first, *others in group_paths(tables, lambda table: str(table.parent)).values():
        if others:
            advice = "name the right one labels.csv"
            raise InputError(f"{first} and {others[0].name}: either could hold labels; {advice}")
    return tables


def share_parents(first: str, second: Path) -> bool:
    """Return whether the directories of the shorter path are the last ones of the longer."""
    pairs = zip(Path(first).parent.parts[::-1], second.parent.parts[::-1])
    return all(normalise_text(a).casefold() == normalise_text(b).casefold() for a, b in pairs)


def read_table_entries(table: Path, by_stem: dict[str, list[Path]]) -> Iterator[Entry]:
    """Yield the rows of `table`, matching each file to an image in `by_stem` if it is misspelt."""
    if not (rows := read_table(table)):
        raise InputError(f"{table}: lists no images")
    for line, file, text in rows:
        name = file.replace("\\", "/")
        image = table.parent / name
        if name and not os.path.isfile(image):  # noqa: PTH113
            # Another normal form or letter case, no extension, or more or fewer directories.
            candidates = by_stem.get(get_stem(image).casefold(), [])
            matches = [c for c in candidates if share_parents(name, c.relative_to(table.parent))]
            image = matches[0] if len(matches) == 1 else image
        yield f"{table}, line {line}", image if name else None, text


def check_unread_labels(directory: Path, files: list[Path], images: list[Path]) -> None:
    """Raise InputError if one of `files`, or a table beside `directory`, may label `images`."""
    stems = {get_stem(image) for image in images}
    for file in filter(lambda file: not is_image(file), files):
        is_sidecar = get_stem(file) in stems and file.suffix.lower() not in (".xmp", ".aae")
        if is_sidecar or TABLE_NAME.match(file.name) or file.suffix.lower() in UNSUPPORTED_SUFFIXES:
            raise InputError(f"{file}: if this holds labels, {SAVE_ADVICE}; if not, move it away")
    for file in directory.resolve().parent.glob("*.*"):
        is_named = TABLE_NAME.match(file.name) or file.stem == directory.resolve().name
        if is_named and file.suffix.lower() in TEXT_SUFFIXES and file.is_file():
            content = read_text_file(file, "replace")
            if images[0].name in content and PREDICTIONS_HEADER not in content:
                raise InputError(f"{file}: lists these images; copy it into {directory}")


def find_entries(directory: Path, files: list[Path], images: list[Path]) -> tuple[list[Entry], str]:
    """Read every label for `images` from the other `files` or the names, and describe how."""
    tables = [f for f in files if f.parent == directory and f.name.lower() in MAIN_TABLE_NAMES][:1]
    sidecars = {} if tables else match_sidecars(images, files)
    stems = {get_stem(image) for image in images} if sidecars else set()
    others = [f for f in files if f.suffix.lower() in TEXT_SUFFIXES and get_stem(f) not in stems]
    tables = tables or find_tables(others, len(images), bool(sidecars))
    entries: list[Entry] = [(str(f), image, read_text_file(f)) for image, f in sidecars.items()]
    for table in tables:
        inside = (image for image in images if image.is_relative_to(table.parent))
        entries += read_table_entries(table, group_paths(inside, lambda p: get_stem(p).casefold()))
    if entries:
        sources = [str(table.relative_to(directory)) for table in tables]
        sources += [f"{len(sidecars):,} text files"] * bool(sidecars)
        return entries, ", ".join(sources[:3] + ["…"] * (len(sources) > 3))
    if not images:
        raise InputError(f"{directory}: holds no images")
    check_unread_labels(directory, files, images)
    texts, origin = parse_names(directory, images)
    return [(str(image), image, text) for image, text in zip(images, texts)], origin


def check_label(text: str) -> str | None:
    """Return why `text` cannot be a label, or None if it can."""
    if not text:
        return "has no label"
    if len(text) > MAX_LABEL_LENGTH:
        return f"has a label of {len(text):,} characters, and the limit is {MAX_LABEL_LENGTH}"
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        return "has a line break, a tab or another unprintable character in its label"
    return None


def read_directory_labels(directory: str | Path) -> DirectoryLabels:
    """Read the labels of the images under a directory.

    The source is `labels.csv`; or else other tables, and text files named after the images; or,
    only if there are none of those, the names of the images or of their subdirectories.

    Args:
        directory: The root of the data set. Its subdirectories are searched too.

    Returns:
        `labels`, from image path to text; `problems`, an InputError for each label that cannot be
        used; and `origin`, which names the source and counts the images that it leaves out.

    Raises:
        InputError: If the source is ambiguous or cannot be read.
    """
    root = Path(directory).expanduser()
    listing = list(list_files(root))
    if unreadable := [entry for entry in listing if isinstance(entry, InputError)]:
        raise unreadable[0]
    files = [entry for entry in listing if isinstance(entry, Path)]
    images = list(filter(is_image, files))
    entries, origin = find_entries(root, files, images)
    labels: dict[str, str] = {}
    errors = []
    for location, image, raw_text in entries:
        text = normalise_text(raw_text)
        cause = check_label(text) if image else "names no file"
        if not cause and labels.setdefault(str(image), text) != text:
            cause = f"has another label, {labels[str(image)]!r}, elsewhere"
        if cause:
            errors.append(InputError(f"{location}: {cause}"))
    if omitted := sorted(set(images) - {image for _, image, _ in entries}):
        origin += f", leaving out {len(omitted):,} of the images, such as {omitted[0]}"
    return DirectoryLabels(labels, errors, origin)


def describe_labels(labels: dict[str, str], origin: str) -> str:
    """Return one line with the `origin` of `labels` and three of them, as they were read."""
    samples = list(labels.items())[:: max(1, len(labels) // 3)][:3]
    examples = ", ".join(f"{Path(path).name} is {text!r}" for path, text in samples)
    return f"{len(labels):,} labels from {origin}" + (f": {examples}" if examples else "")
