"""Time the course against its peers, and rewrite this device's table in docs/performance.md."""

import argparse
import json
from dataclasses import asdict

from benchmarks.speed import table
from benchmarks.speed.rows import ROWS, Row
from benchmarks.speed.runner import ROOT, describe_machine, get_device_type, run_row
from benchmarks.speed.timing import Result
from course_utils import real_captchas
from course_utils.datasets import get_download_directory
from course_utils.files import write_atomically

RECORD_DIRECTORY = ROOT / "build" / "speed"
PAGE = ROOT / "docs" / "performance.md"
NO_DATA = f"`{real_captchas.NAME}` is not in `COURSE_DATA`"


def lacks_data(row: Row) -> bool:
    return row.needs_real_captchas and not (get_download_directory() / real_captchas.NAME).exists()


def record_row(name: str, row: Row, repeats: int | None) -> None:
    record = {"machine": describe_machine(), "runs": run_row(row, repeats)}
    RECORD_DIRECTORY.mkdir(parents=True, exist_ok=True)
    text = json.dumps(record, indent=1, default=asdict)
    write_atomically(RECORD_DIRECTORY / f"{name}.json", text.encode())


def print_table(rows: dict[str, Row], device_type: str) -> None:
    """Print the table. The page changes only when no row is missing, so that it loses none."""
    lines: list[str] = []
    machines = set()
    missing_names = []
    for name, row in rows.items():
        if (path := RECORD_DIRECTORY / f"{name}.json").exists():
            record = json.loads(path.read_bytes())
            runs = {key: [Result(**run) for run in runs] for key, runs in record["runs"].items()}
            lines += table.format_row(row, runs)
            machines.add(record["machine"])
        elif lacks_data(row):
            lines += table.format_skipped_row(row, NO_DATA)
        else:
            missing_names.append(name)
    text = f"{table.add_header(lines)}\n\nMeasured on {' and on '.join(sorted(machines))}."
    print(text)
    if missing_names:
        print(f"{PAGE.name} is unchanged; these rows have not run: {' '.join(missing_names)}")
    else:
        page = table.replace_table(PAGE.read_text("utf-8"), text, device_type)
        write_atomically(PAGE, page.encode())


def main() -> None:
    device_type = get_device_type()
    rows = ROWS[device_type]
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(rows)}; by default, all")
    parser.add_argument("--repeats", type=int, help="runs of every implementation")
    parser.add_argument("--table-only", action="store_true", help="use the saved measurements")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.rows) - set(rows):
        parser.error(f"no row is called {min(unknown_names)}; choose from {', '.join(rows)}")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error(f"--repeats must be at least 1, got {arguments.repeats}")
    for name in [] if arguments.table_only else arguments.rows or rows:
        if lacks_data(rows[name]):
            print(f"Skipping {name}: {NO_DATA}")
        else:
            record_row(name, rows[name], arguments.repeats)
    print_table(rows, device_type)


if __name__ == "__main__":
    main()
