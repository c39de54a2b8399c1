"""The accuracy and the confidence of the pretrained reader."""

import string
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import own_lines
from course_utils.captcha import ALPHABET, STYLES, generate
from course_utils.cli import app
from course_utils.datasets import load_photo
from course_utils.errors import InputError
from course_utils.models.reader.preprocessing import preprocess_line
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import read, read_lines
from course_utils.tasks.reading import read_files
from tests.test_text_lines import render_text
from tools.definitions import load_definitions
from tools.ship.reader import measure_accuracy

score_reader = load_definitions("07").score_reader

LINES = Path(__file__).parent / "inputs" / "misread" / "lines"
EXPECTED_TEXTS = {
    "blinking_cp4V.gif": "cp4V",
    "dark_frame_9T5A34.png": "9T5A34",
    "decimal_55.73.png": "55.73",
    "margin_nfLy.png": "nfLy",
    "pale_under_black_lines_4KH97.png": "4KH97",
    "red_on_green_40Td.png": "40Td",
    "tight_4THg9.png": "4THg9",
    "unknown_O4K7T.png": "O4K7T",
}
EXPECTED_ERRORS = {
    "sideways_K7T4H.png": "vertical or sideways",
    "strip.png": "more than 128 times as wide",
    "too_wide.png": "more than 128 times as wide",
    "two_lines_K7T4H_92AR5.png": "has 2 lines",
    "two_pages_K7T4H_92AR5.tif": "has 2 pages",
    "vertical_K7T4H.png": "vertical or sideways",
}


@pytest.fixture(scope="module")
def reader():
    model, card = load_reader()
    return model, card.alphabet


def test_it_reads_the_hard_style(reader):
    assert score_reader(*reader, *generate(640, "hard", seed=7)).exact >= 0.96


def test_read_files_gives_each_difficult_line_its_text_or_its_error():
    results = dict(
        zip(sorted(path.name for path in LINES.iterdir()), read_files(LINES), strict=True)
    )
    assert {name: results[name].text for name in EXPECTED_TEXTS} == EXPECTED_TEXTS
    for name, message in EXPECTED_ERRORS.items():
        assert isinstance(results[name], InputError) and message in str(results[name])


def test_the_command_gives_each_difficult_line_its_text_or_its_error():
    result = CliRunner().invoke(app, ["read", str(LINES)])
    assert result.exit_code == 1
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert {Path(path).name: text for path, text, _ in rows} == EXPECTED_TEXTS
    for name, message in EXPECTED_ERRORS.items():
        assert any(name in line and message in line for line in result.stderr.splitlines())


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSerif", "OpenSans-Semibold"])
def test_it_reads_typeset_letters_digits_and_punctuation(reader, font):
    assert set(string.ascii_letters + string.digits) < set(reader[1])
    texts = ["HELLO", "hello", "$1,299.50", "12:45", "AAV-498", "11-5=", "Why not?", "a@b.org"]
    readings = read(*reader, [render_text(text, font) for text in texts])
    assert [reading.text for reading in readings] == texts


def test_an_unknown_character_lowers_the_confidence(reader):
    texts = ["café", "€450", "K7Ж4H", "a[3]", "Straße", "5Ω", "naïve", "x<y"]
    assert max(reading.confidence for reading in read(*reader, map(render_text, texts))) < 0.5


def test_it_is_seldom_confident_and_wrong(reader):
    rng = np.random.default_rng(0)
    hard = STYLES["hard"]
    unfamiliar = [
        replace(hard, fonts=("STIXGeneralItalic", "Go-Mono-Bold")),
        replace(hard, alphabet=ALPHABET + "aBEhMN§Θ"),
        replace(hard, rotation=40, lines=2),
        replace(hard, noise=0.6),
    ]
    pairs = [pair for style in [hard, *unfamiliar] for pair in zip(*generate(64, style))]
    pairs += [(np.full((50, 200), grey, np.uint8), None) for grey in range(0, 256, 8)]
    pairs += [(image, None) for image in rng.integers(256, size=(32, 50, 200), dtype=np.uint8)]
    pairs += [(strip, None) for strip in load_photo("camera")[:200, :200].reshape(4, 50, 200)]
    accepted = []
    for image, text in pairs:
        with suppress(InputError):  # a rejection is not a confident error
            accepted.append((preprocess_line(image, reader[0]), text))
    lines, texts = zip(*accepted)
    readings = zip(read_lines(*reader, lines), texts)
    matches = [r.text == text for r, text in readings if r.text and r.confidence > 0.9]
    assert len(matches) > 100 and np.mean(matches) >= 0.9


@pytest.mark.slow
def test_it_keeps_its_recorded_accuracy():
    model, card = load_reader()
    assert card.notes["exact"]["hard"] >= 0.97 and card.notes["styles"] == list(STYLES)
    assert measure_accuracy(model, count=2000) == pytest.approx(card.notes["exact"], abs=0.02)


def test_it_reads_real_captchas(reader, reference):
    paths = sorted((reference / "captcha_images_v2").glob("*.png"))[4::5]
    assert len(paths) == 208
    assert score_reader(*reader, paths, [path.stem for path in paths]).exact >= 0.95


@pytest.mark.slow
def test_it_reads_lines_under_other_crops_and_colours():
    fonts = own_lines.TRAINING_FONTS + own_lines.HELD_OUT_FONTS
    scores = [
        own_lines.score_variant(name, fonts, 50, seed)
        for seed, name in enumerate(own_lines.VARIANTS)
    ]
    assert np.mean([exact for exact, _ in scores]) >= 0.95


@pytest.mark.slow
def test_unknown_characters_seldom_give_a_confident_error():
    characters = "".join(own_lines.UNKNOWN_CHARACTERS.values())
    assert own_lines.score_unknown(characters, 400, seed=0) <= 0.02
