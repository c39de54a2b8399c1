"""The `course` command. Each command imports what it needs, so that `--help` starts at once."""

import gc
import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from course_utils.errors import InputError, capture_error

app = typer.Typer(
    help="How Machines Read: open the notebooks, or use their models on your own images.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Image files or directories.")]
Directory = Annotated[str, typer.Argument(metavar="DIR")]
ModelFile = Annotated[str | None, typer.Option(metavar="FILE", help="Your own model file.")]
SEED_OPTION = typer.Option(metavar="N", help="The same seed gives the same result.")
STYLE_OPTION = typer.Option(metavar="NAME", help="fixed, random, hard, colour or lookalike.")
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]

# A file name may hold any character, but must not break a line or control the terminal.
ESCAPES = {code: repr(chr(code))[1:-1] for code in [*range(32), *range(127, 160)]}


def print_row(*cells: object) -> None:
    print("\t".join(str(cell).translate(ESCAPES) for cell in cells))


def print_error(message: object) -> None:
    print(str(message).translate(ESCAPES), file=sys.stderr)


@contextmanager
def report_errors() -> Iterator[None]:
    """Print bad input or a failure of the file system as one line, and exit with status 1."""
    try:
        yield
    except BrokenPipeError:  # Typer exits quietly, as `course read | head` expects
        raise
    except (InputError, OSError) as error:
        print_error(error)
        try:
            sys.stdout.flush()
        except OSError:  # a full disk, which Python would report again at exit
            sys.stdout = io.StringIO()
        raise typer.Exit(1) from None


def print_answers(results: Iterable[tuple[str, object, float] | InputError], csv: bool) -> None:
    """Print a line for each of `results`, and exit with status 1 if any was an error."""
    from course_utils.label_tables import format_table

    has_failed = False
    rows: list[tuple[str, str, str | float]] = [("file", "text", "confidence")]
    for result in results:
        if isinstance(result, InputError):
            print_error(result)
            has_failed = True
        elif csv:
            rows.append((result[0].translate(ESCAPES), str(result[1]), result[2]))
        else:
            print_row(*result[:2], f"{result[2]:.3f}")
    if csv:
        print(format_table(rows), end="")
    raise typer.Exit(int(has_failed))


def prepare_jax() -> None:
    from course_utils.compilation import configure_jax

    configure_jax()


@app.callback()
def main() -> None:
    gc.set_threshold(50_000)  # importing JAX makes many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # labels may be in any script
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", line_buffering=True)


class PassThroughCommand(TyperCommand):
    """A command that stores the arguments after `--` in `context.obj`, unparsed."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        index = [*arguments, "--"].index("--")
        context.obj = arguments[index + 1 :]
        return super().parse_args(context, arguments[:index])


@app.command(cls=PassThroughCommand)
@report_errors()
def lab(
    context: typer.Context,
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR] [-- JUPYTER_OPTIONS]")] = None,
    copy_only: Annotated[bool, typer.Option("--copy-only", help="Stop after copying.")] = False,
) -> None:
    """Copy the notebooks to DIR and open JupyterLab there. Your edits are never overwritten."""
    from course_utils.lab import start_lab

    raise typer.Exit(start_lab(directory, context.obj, copy_only))


@app.command("digit")
@report_errors()
def read_digits(paths: Paths, model: ModelFile = None) -> None:
    """Read one handwritten digit an image. Prints path, digit and confidence."""
    from course_utils.folders import list_image_paths
    from course_utils.tasks.digits import load_digit_model, read_digit

    def read_file(path: str) -> tuple[str, int, float]:
        return path, *read_digit(path, network)

    prepare_jax()
    network = None if model is None else load_digit_model(model)
    print_answers((capture_error(read_file, path) for path in list_image_paths(paths)), csv=False)


@app.command("read")
@report_errors()
def read_texts(paths: Paths, model: ModelFile = None, csv: Csv = False) -> None:
    """Read one line of text an image. Prints path, text and confidence."""
    from course_utils.tasks.reading import read_files

    prepare_jax()
    print_answers(read_files(paths, model, print_error), csv)


@app.command("generate")
@report_errors()
def generate_captchas(
    directory: Directory,
    count: Annotated[int, typer.Option(metavar="N", help="How many images.")],
    style: Annotated[str, STYLE_OPTION] = "hard",
    seed: Annotated[int | None, SEED_OPTION] = None,
) -> None:
    """Write CAPTCHAs and their labels.csv to a new or empty directory.

    Without --seed, one is chosen at random and printed.
    """
    from course_utils.tasks.generating import generate_folder

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    output_directory = generate_folder(directory, count, style, seed, print_error)
    print_row(f"Wrote {count:,} images and labels.csv to {output_directory}")


@app.command("train")
@report_errors()
def train_model(
    directory: Directory,
    out: Annotated[str, typer.Option(metavar="FILE", help="Where to save the reader.")],
    seed: Annotated[int, SEED_OPTION] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Train a reader on images labelled by a table, by text files or by their names.

    It starts from the pretrained reader, and never saves one that validates worse. Ctrl-C keeps
    the best trained reader so far.
    """
    from course_utils.tasks.training import train_reader

    prepare_jax()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    exact, cer = train_reader(directory, out, seed, overwrite, print_error)
    print_row(f"exact {exact:.4f} cer {cer:.4f}")


@app.command("evaluate")
@report_errors()
def evaluate_model(
    directory: Directory,
    model: ModelFile = None,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Accept either case.")] = False,
) -> None:
    """Score a reader on a labelled directory. Lists its mistakes, then the scores."""
    from course_utils.tasks.reading import evaluate_folder

    prepare_jax()
    result = evaluate_folder(directory, model, print_error, ignore_case=ignore_case)
    for answer, label in result.mistakes:
        print_row(f"{answer.path}: read {answer.text!r}, labelled {label!r}")
    print_row(f"exact {result.exact:.4f} cer {result.cer:.4f} n {result.images}")
    raise typer.Exit(1 if result.problems else 0)


if __name__ == "__main__":
    app()
