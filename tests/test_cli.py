import csv
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from course_utils import cli, compilation
from course_utils.captcha import STYLES
from course_utils.errors import InputError
from course_utils.folders import read_directory_labels
from course_utils.models.reader_files import PRETRAINED_READER_PATH, load_reader, save_reader
from course_utils.real_captchas import split
from course_utils.tasks import generating, reading
from course_utils.tasks.digits import STANDARD_MODEL_PATH
from course_utils.tasks.training import train_reader

INPUTS = Path(__file__).parent / "inputs"
DIRECTORIES = INPUTS / "misread" / "folders"


@pytest.fixture(autouse=True)
def disable_process_settings(monkeypatch):
    monkeypatch.setattr(compilation, "enable_compilation_cache", lambda: None)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)


def run_course(*arguments):
    return CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False)


def parse_rows(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def read_contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture(scope="module")
def captchas(tmp_path_factory):
    directory = tmp_path_factory.mktemp("captchas")
    return generating.generate_folder(directory, 40, "fixed", seed=0)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "course_utils.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not re.search(r"\| +(jax|numpy|PIL|rich)$", result.stderr, re.MULTILINE)
    for name in ("lab", "digit", "read", "generate", "train", "evaluate"):
        assert f"  {name} " in result.stdout


def test_help_names_every_style():
    assert all(style in run_course("generate", "--help").stdout for style in STYLES)


def test_lab_copies_the_notebooks(tmp_path):
    assert run_course("lab", tmp_path, "--copy-only").exit_code == 0
    assert (tmp_path / "08_real_captchas.ipynb").is_file()


def test_digit_answers_for_the_good_files_and_names_the_bad():
    result = run_course("digit", INPUTS / "digits")
    with (INPUTS / "digits" / "expected.csv").open() as table:
        expected = {row[0]: row[1] for row in csv.reader(table) if row[1].isdigit()}
    assert {Path(path).name: digit for path, digit, _ in parse_rows(result)} == expected
    blank, damaged = result.stderr.splitlines()
    assert "blank.png: " in blank and "cut_short.png: " in damaged and result.exit_code == 1


def test_generate_is_seeded(captchas, tmp_path):
    for seed in (0, 1):
        run_course(
            "generate", tmp_path / str(seed), "--count", 40, "--style", "fixed", "--seed", seed
        )
    assert read_contents(tmp_path / "0") == read_contents(captchas) != read_contents(tmp_path / "1")
    assert len(read_contents(captchas)) == 41
    assert read_contents(captchas)["labels.csv"].startswith(b"file,text\n")


def test_generate_without_a_seed_chooses_one_and_prints_it(tmp_path):
    for name in "ab":
        [seed] = re.findall(r"\d+", run_course("generate", tmp_path / name, "--count", 2).stderr)
    run_course("generate", tmp_path / "c", "--count", 2, "--seed", seed)
    first, second, repeated = (read_contents(tmp_path / name) for name in "abc")
    assert first != second == repeated


def test_a_killed_generate_leaves_no_names_to_use_as_labels(tmp_path):
    script = "import os; from course_utils import cli; from course_utils.tasks import generating;"
    script += "generating.progress = lambda items, *_: (x if i < 2 else os._exit(9) "
    script += "for i, x in enumerate(items)); cli.app()"
    subprocess.run(
        [sys.executable, "-c", script, "generate", tmp_path, "--count", "5"], check=False
    )
    assert len(list(tmp_path.glob("*.png"))) == 2
    with pytest.raises(InputError, match="lists no images"):
        read_directory_labels(tmp_path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_one_line(tmp_path):
    command = [sys.executable, "-m", "course_utils.cli", "generate", tmp_path]
    command += ["--count=1", "--seed=0"]
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    [line] = result.stderr.splitlines()
    assert "No space left" in line and result.returncode == 1


def test_generate_does_not_repeat_itself(tmp_path):
    count = generating.CHUNK_SIZE + 5
    labels = read_directory_labels(generating.generate_folder(tmp_path, count, "fixed", 0)).labels
    assert len(set(labels.values())) == count


def test_an_interrupted_generate_leaves_a_labelled_directory(tmp_path, monkeypatch):
    def interrupt_after_three(items, *_):
        yield from islice(items, 3)
        raise KeyboardInterrupt

    monkeypatch.setattr(generating, "progress", interrupt_after_three)
    assert run_course("generate", tmp_path, "--count", 10).exit_code
    assert sorted(read_directory_labels(tmp_path).labels) == sorted(
        map(str, tmp_path.glob("*.png"))
    )


def test_read_and_evaluate_agree_with_the_labels(captchas):
    labels, result = read_directory_labels(captchas).labels, run_course("read", captchas)
    assert result.exit_code == 0 and [row[0] for row in parse_rows(result)] == list(labels)
    assert load_reader()[1].alphabet in result.stderr and all(
        style in result.stderr for style in STYLES
    )
    assert all(0 <= float(row[2]) <= 1 for row in parse_rows(result))
    correct_count = sum(text == labels[path] for path, text, _ in parse_rows(result))
    *mistakes, last = run_course("evaluate", captchas).stdout.splitlines()
    assert correct_count >= 36 and len(mistakes) == 40 - correct_count
    assert re.fullmatch(rf"exact {correct_count / 40:.4f} cer 0\.\d{{4}} n 40", last)


def test_bad_files_get_a_line_each_and_the_rest_are_read(captchas, tmp_path):
    copy = shutil.copytree(captchas, tmp_path / "copy")
    (copy / "000003.png").write_text("not an image")
    Image.new("L", (3000, 10)).save(copy / "000005.png")
    (tmp_path / "empty").mkdir()
    result = run_course("read", "missing.png", copy, tmp_path / "empty")
    causes = ["missing.png: no such", "3.png: damaged", "5.png: more than 128", "holds no images"]
    errors = result.stderr.splitlines()[1:]
    assert all(cause in line for cause, line in zip(causes, errors, strict=True))
    assert result.exit_code == 1 and len(parse_rows(result)) == 38
    result = run_course("evaluate", copy)
    assert result.exit_code == 1 and result.stdout.endswith(" n 38\n")
    assert causes[1] in result.stderr and "Left out, for the errors above: 2" in result.stderr


def test_a_blank_image_is_not_read_with_confidence(tmp_path):
    Image.new("L", (200, 50), 255).save(tmp_path / "blank.png")
    assert parse_rows(run_course("read", tmp_path)) == [[str(tmp_path / "blank.png"), "", "0.000"]]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids such names")
def test_an_odd_name_stays_on_one_line(captchas, tmp_path):
    shutil.copy(captchas / "000000.png", tmp_path / "a\tb\nc.png")
    [[path, _, _]] = parse_rows(run_course("read", tmp_path))
    assert path.endswith(r"a\tb\nc.png")


def test_csv_opens_as_text_in_a_spreadsheet_and_serves_as_labels(captchas, tmp_path):
    image = shutil.copy(captchas / "000000.png", tmp_path / "é.png")
    [[_, text, _]] = parse_rows(run_course("read", image))
    model, card = load_reader()
    save_reader(tmp_path / "reader", model, card.alphabet.replace(text[0], "＝"))
    table = run_course("read", image, "--model", tmp_path / "reader", "--csv").stdout
    assert re.fullmatch(r"\ufefffile,text,confidence\n.*é.png,'＝.*,\d\.\d{3}\n", table)
    (tmp_path / "labels.csv").write_text(table, "utf-8")
    assert list(read_directory_labels(tmp_path).labels.values()) == [text.replace(text[0], "＝")]


def test_evaluate_says_when_only_case_differs():
    strict = run_course("evaluate", DIRECTORIES / "lower_case_labels")
    assert "exact 0.0000" in strict.stdout and "--ignore-case accepts: 2" in strict.stderr
    lenient = run_course("evaluate", DIRECTORIES / "lower_case_labels", "--ignore-case")
    assert lenient.stdout == "exact 1.0000 cer 0.0000 n 2\n"
    assert "2 of 2 read exactly (95% interval 34.2% to 100.0%)" in lenient.stderr


@pytest.mark.parametrize(
    ("name", "count", "message"),
    [
        ("hf", 6, "from metadata.csv: img0.png is '3cmgnpn'"),
        ("train_csv", 6, "from train.csv"),
        ("easyocr", 6, "from labels.csv"),
        ("classes_and_one", 7, "from the subdirectories' names"),
        ("sub_unlisted", 2, "leaving out 4 of the images"),
        ("avif", 2, "92AR5.avif is '92AR5'"),
        ("browser_duplicates", 2, "cp4V(1).png is 'cp4V'"),
        ("nfd_sub", 6, "from labels.csv"),
        ("zero_width", 6, "from labels.csv"),
    ],
)
def test_evaluate_scores_directories_as_they_are_published(name, count, message):
    result = run_course("evaluate", DIRECTORIES / name)
    assert result.stdout == f"exact 1.0000 cer 0.0000 n {count}\n" and message in result.stderr


@pytest.mark.parametrize(
    ("name", "message"), [("hyphens", "is 'AAV-498'"), ("quotes", """is '"Yes" he said'""")]
)
def test_evaluate_shows_whole_labels(name, message):
    result = run_course("evaluate", DIRECTORIES / name)
    image_count = len(list((DIRECTORIES / name).glob("*.png")))
    assert message in result.stderr and result.stdout.endswith(f" n {image_count}\n")


def test_copies_do_not_narrow_the_interval(captchas, tmp_path):
    for index, (path, text) in enumerate([*read_directory_labels(captchas).labels.items()] * 3):
        shutil.copy(path, tmp_path / f"{text}_{index}.png")
    intervals = [
        run_course("evaluate", d).stderr.split("exactly")[-1] for d in (captchas, tmp_path)
    ]
    assert intervals[0] == intervals[1] and "95% interval" in intervals[0]


def test_python_calls_expand_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(generating.generate_folder("~/images", 20, "fixed", seed=0))
    assert Path.cwd() == tmp_path / "images"
    score = train_reader("~/images", "~/reader")
    assert (tmp_path / "reader").is_file() and score.exact >= 0.8
    assert reading.evaluate_folder("~/images", "~/reader").images == 20
    results = list(reading.read_files(["~/images", "~/images/000000.png"], "~/reader"))
    assert len(results) == 21 and results[0].text == results[-1].text


def test_an_overwritten_file_keeps_its_mode(captchas, tmp_path):
    (out := tmp_path / "reader").touch(mode=0o600)
    assert run_course("train", captchas, "--out", out, "--overwrite").exit_code == 0
    assert out.stat().st_mode & 0o777 == 0o600 and load_reader(out)[1].alphabet


def test_an_unexpected_error_in_one_file_does_not_end_the_batch(captchas, monkeypatch):
    def preprocess_line(path, model):
        return np.zeros((32, 8 // (not path.endswith("3.png"))), np.uint8)

    monkeypatch.setattr(reading, "preprocess_line", preprocess_line)
    result = run_course("read", captchas)
    assert len(parse_rows(result)) == 36 and result.stderr.count("ZeroDivisionError") == 4


def test_files_are_opened_only_shortly_before_they_are_answered(captchas, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_SIZE", 4)
    paths = iter([captchas / "000000.png"] * 100)
    assert len(list(islice(reading.read_files(paths), 10))) == 10
    assert len(list(paths)) >= 100 - 10 - 2 * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("read captchas --model cut", "cut: truncated"),
        ("read captchas --model digits", "digits: holds a DigitCNN"),
        ("read captchas --model captchas/labels.csv", "labels.csv: truncated, or not a model"),
        ("evaluate captchas --model absent", "absent: no such model file"),
        ("read captchas --model=", "an empty path: no such model file"),
        ("digit captchas --model=", "an empty path: no such model file"),
        ("evaluate empty", "empty: holds no images"),
        ("evaluate absent", "absent: no such file or directory"),
        ("train empty --out new", "empty: holds no images"),
        ("train captchas --out cut", "cut: already exists"),
        ("train captchas --out empty --overwrite", "empty: is a directory"),
        ("train captchas --out cut/new", "new: cannot be written"),
        ("train captchas --out new --seed -1", "seed -1"),
        ("generate captchas --count 3", "captchas: is not empty"),
        ("generate cut --count 3", "cut: cannot be written"),
        ("generate new --count 0", "count 0"),
        ("generate new --count 3 --style gothic", "gothic: no such style"),
        ("generate new --count 3 --seed -1", "cannot be negative"),
    ],
)
def test_one_line_and_nothing_changed(captchas, tmp_path, monkeypatch, arguments, message):
    def take_snapshot():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    monkeypatch.chdir(tmp_path)
    shutil.copytree(captchas, "captchas")
    shutil.copy(STANDARD_MODEL_PATH, "digits")
    Path("cut").write_bytes(PRETRAINED_READER_PATH.read_bytes()[:-100])
    Path("empty").mkdir()
    before, result = take_snapshot(), run_course(*arguments.split())
    [line] = result.stderr.splitlines()
    assert message in line and result.exit_code == 1 and not result.stdout
    assert take_snapshot() == before


@pytest.mark.slow
def test_train_reads_the_real_set(reference, tmp_path):
    parts = split(reference / "captcha_images_v2")
    for name, paths in {"train": parts.train + parts.validation, "test": parts.test}.items():
        (tmp_path / name).mkdir()
        for path in paths:
            shutil.copy(path, tmp_path / name)
    assert run_course("train", tmp_path / "train", "--out", tmp_path / "reader").exit_code == 0
    result = run_course("evaluate", tmp_path / "test", "--model", tmp_path / "reader")
    _, exact, *_, count = result.stdout.splitlines()[-1].split()
    assert float(exact) >= 0.985 and count == "208"
