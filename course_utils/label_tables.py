"""Tables of files and their labels, as data sets publish them and spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from course_utils.errors import InputError
from course_utils.files import write_atomically
from course_utils.images import SUFFIXES

# Column names, most specific first, without case, spaces or punctuation.
FILE_COLUMNS = (
    "file filename path filepath image imagename imagepath imagefile img imgpath imageid id"
)
TEXT_COLUMNS = "text label words word transcription transcript groundtruth gt solution answer"
TEXT_COLUMNS += " labels identity captcha plate code"
SAVE_ADVICE = 'save it as "CSV UTF-8" under the name labels.csv, with columns named file and text'
IMAGE_SUFFIX = "(?i:{})".format("|".join(map(re.escape, sorted(SUFFIXES))))
IMAGE_NAME = re.compile(rf"{IMAGE_SUFFIX}\b")
# Cells that a spreadsheet would run as a formula, or rewrite as another number, a date or a time.
# One that already has the protecting apostrophe gets another, so removing one always restores it.
CONVERTED_CELL = re.compile(
    r"(?i)'*([=+\-@＝＋－＠]|(0\d+|\d{12,}|\d+\.(\d*0)?|[\d.]+(e[+-]?\d+|%)|\d+([-/:,]\d+)+|true|false"
    r"|[$€£.(][\d.,]+\)?|\d*[- ]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[- ]?\d*)$)"
)


class Row(NamedTuple):
    line: int
    file: str
    text: str


def protect_cell(cell: str) -> str:
    return "'" + cell if CONVERTED_CELL.match(cell.strip()) else cell


def format_table(rows: Iterable[Iterable[str | float]]) -> str:
    """Format `rows` as CSV in which a spreadsheet shows each string as the text that it is."""
    output = io.StringIO()
    for row in rows:
        cells = [protect_cell(cell) if isinstance(cell, str) else f"{cell:.3f}" for cell in row]
        # Where the comma is a decimal sign, spreadsheets also split unquoted cells at these.
        quoting: Any = csv.QUOTE_ALL if re.search("[;\t]", "".join(cells)) else csv.QUOTE_MINIMAL
        csv.writer(output, quoting=quoting, lineterminator="\n").writerow(cells)
    table = output.getvalue()
    # Without a byte-order mark, Excel decodes the file with a legacy encoding.
    return table if table.isascii() else "\ufeff" + table


def write_table(path: str | Path, rows: Iterable[tuple[str, str]], overwrite: bool = True) -> None:
    """Write a table of labels, atomically.

    Args:
        path: The CSV file to write.
        rows: (file, text) pairs, which `read_table` returns unchanged.
        overwrite: Whether to replace an existing file.
    """
    write_atomically(path, format_table([("file", "text"), *rows]).encode(), overwrite)


def read_text_file(path: str | Path, errors: str = "strict") -> str:
    """Decode the UTF-8 file at `path`, or raise InputError."""
    try:
        return Path(path).expanduser().read_text("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; {SAVE_ADVICE}") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error


def split_records(content: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's line number and cells.

    Only a pair of quotes round a whole cell is syntax. The csv module would drop the quotes of
    `"Yes" he said`, and join every later row to a cell with an unclosed quote.
    """
    mark = re.escape(delimiter)
    quoted = rf' *"((?:[^"\n]|""|\n(?!.*{IMAGE_SUFFIX}"?{mark}))*)" *'
    line, line_count, cells = 1, 0, []
    for match in re.finditer(rf"(?:{quoted}|([^{mark}\n]*))({mark}|\n)", content + "\n"):
        cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        line_count += match[0].count("\n")
        if match[3] == "\n":
            yield line, cells
            line, cells = line_count + 1, []


def find_columns(header: Iterable[str], names: str) -> list[int]:
    """Return the indices in `header` of the first of the space-separated `names` that it has."""
    cells = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    name = next((name for name in names.split() if name in cells), None)
    return [index for index, cell in enumerate(cells) if cell == name]


def parse_records(content: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the header, which is supplied if `content` has none, and each later record."""
    for index, line in enumerate(content.split("\n")):
        for delimiter in ",;\t":
            _, header = next(split_records(line, delimiter))
            if find_columns(header, FILE_COLUMNS) and find_columns(header, TEXT_COLUMNS):
                yield from (r for r in split_records(content, delimiter) if r[0] > index)
                return
    if match := re.match(rf'\s*.*?{IMAGE_SUFFIX}"? *([,;|\t ])', content):
        yield 0, ["file", "text"]
        if match[1] == " ":  # the label is the rest of the line, spaces included
            content = re.sub(rf'(?m)^(.*?{IMAGE_SUFFIX}"?) ', "\\1\t", content)
        yield from split_records(content, match[1].replace(" ", "\t"))
    elif match := re.match(rf'\s*.*([,;\t])[^,;\t\n]*{IMAGE_SUFFIX}"? *(\n|$)', content):
        yield 0, ["text", "file"]
        yield from split_records(content, match[1])


def parse_json_records(path: str | Path, content: str) -> Iterator[tuple[int, list[str]]]:
    """Yield records from JSON Lines, a list of objects, or an object that maps file to text."""
    if str(path).lower().endswith(".jsonl"):
        content = "[{}]".format(",".join(filter(str.strip, content.split("\n"))))
    try:
        data = json.loads(content, parse_int=str, parse_float=str)
        if isinstance(data, dict):
            data = [{"file": file, "text": text} for file, text in data.items()]
        header = [key for key, value in data[0].items() if isinstance(value, str)]
        records = [[str.strip(item.get(key) or "") for key in header] for item in data]
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(f"{path}: not a JSON table of text labels; {SAVE_ADVICE}") from error
    yield from enumerate([header, *records])


def unprotect_cell(cell: str) -> str:
    """Strip `cell`, and remove the apostrophe that `protect_cell` adds."""
    cell = cell.strip()
    return cell.removeprefix("'") if CONVERTED_CELL.match(cell) else cell


def read_table(path: str | Path) -> list[Row]:
    """Read a table of labels. Every label stays text, so that 00123 and NA are kept.

    Args:
        path: UTF-8 delimited text, JSON or JSON Lines. Rows above the header are skipped, and a
            table of only files and labels needs no header.

    Returns:
        A (line, file, text) tuple for each row that is not empty.

    Raises:
        InputError: If the columns cannot be identified, or a row has too many cells.
    """
    content = read_text_file(path)
    is_json = str(path).lower().endswith((".json", ".jsonl"))
    records = parse_json_records(path, content) if is_json else parse_records(content)
    line, header = next(records, (0, []))
    files, texts = find_columns(header, FILE_COLUMNS), find_columns(header, TEXT_COLUMNS)
    if not (files and texts):
        raise InputError(f"{path}: no row names the columns; {SAVE_ADVICE}, or move it away")
    if len(files + texts) > 2:
        raise InputError(f"{path}, line {line}: two columns have the same name")
    rows = []
    for line, cells in records:
        if header == ["filename", "words"]:  # EasyOCR does not quote a label that has commas
            cells = [cells[0], ",".join(cells[1:])]
        if any(cell.strip() for cell in cells[len(header) :]):
            advice = "name each column in a header row, and quote a label that holds the delimiter"
            raise InputError(f"{path}, line {line}: has more cells than columns; {advice}")
        cells += [""] * len(header)
        row = Row(line, unprotect_cell(cells[files[0]]), unprotect_cell(cells[texts[0]]))
        if (row.file or row.text) and cells[: len(header)] != header:
            rows.append(row)
    return rows
