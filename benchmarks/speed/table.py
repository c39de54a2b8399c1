"""Formatting the measurements as a Markdown table."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.speed.rows import Row
from benchmarks.speed.runner import Runs
from benchmarks.speed.timing import Result

HEADER = ["Work", "Code", "Time", "Range", "Runs", "Accuracy", "Peak MB", "Speed-up", "Goals"]


def format_line(*cells: str) -> str:
    return "| " + " | ".join([*cells, *[""] * (len(HEADER) - len(cells))]) + " |"


def format_number(number: float) -> str:
    """Format `number` to three significant figures, without an exponent."""
    return f"{number:,.{max(0, 2 - math.floor(math.log10(number)))}f}"


def compute_median_time(row: Row, metric: str, results: Sequence[Result]) -> float:
    """Return the median, in which a run that missed the target accuracy counts as infinite."""
    return median(
        result.seconds[metric] if (result.accuracy or 0) >= row.target else math.inf
        for result in results
    )


def format_results(row: Row, metric: str, results: Sequence[Result]) -> list[str]:
    """Return the cells from "Time" to "Peak MB"."""
    times = sorted(result.seconds[metric] for result in results)
    seconds = compute_median_time(row, metric, results)
    scale, unit = (1, "s") if times[0] >= 1 else (1000, "ms")
    accuracies = [f"{r.accuracy:.2%}" for r in results if r.accuracy is not None]
    return [
        f"{format_number(scale * seconds)} {unit}" if seconds < math.inf else "not reached",
        "–".join(format_number(scale * time) for time in sorted({times[0], times[-1]})),
        str(len(results)),
        ", ".join(accuracies),
        f"{max(result.megabytes for result in results):,.0f}",
    ]


def format_row(row: Row, runs: Runs) -> Iterator[str]:
    """Yield the lines of each metric. Only the fastest peer on equal work is bold, and judged."""
    for metric, (title, goals) in row.metrics.items():
        times = {name: compute_median_time(row, metric, results) for name, results in runs.items()}
        fastest = min(row.peers, key=lambda peer: times[peer.name])
        yield format_line(title, "Ours", *format_results(row, metric, runs["Ours"]))
        for peer in row.peers + row.stock_peers:
            ratio = times[peer.name] / times["Ours"]
            speed_up = f"{format_number(ratio)}×" if 0 < ratio < math.inf else ""
            verdicts = []
            if peer is fastest:
                speed_up = speed_up and f"**{speed_up}**"
                verdicts = [f"{goal:g}× {'met' if ratio >= goal else 'missed'}" for goal in goals]
            label = "*A stock recipe: not equal work*" if peer in row.stock_peers else ""
            cells = format_results(row, metric, runs[peer.name])
            yield format_line(label, peer.name, *cells, speed_up, ", ".join(verdicts))


def format_skipped_row(row: Row, reason: str) -> list[str]:
    return [format_line(metric.title, f"Skipped: {reason}") for metric in row.metrics.values()]


def add_header(lines: Sequence[str]) -> str:
    alignments = "|---|---|" + "--:|" * (len(HEADER) - 3) + "---|"
    return "\n".join([format_line(*HEADER), alignments, *lines])


def replace_table(page: str, table: str, device_type: str) -> str:
    """Put `table` between the comments that mark `device_type`'s table in `page`."""
    start, end = (f"<!-- {device_type} table {edge} -->" for edge in ("start", "end"))
    before, rest = page.split(start)
    return f"{before}{start}\n{table}\n{end}{rest.split(end)[1]}"
