"""Data, plots, the exercise checker and the widgets' views."""

import functools
import hashlib
import io
import struct
import sys
import types
from itertools import combinations

import jax
import numpy as np
import pytest
from PIL import Image

from course_utils import plots
from course_utils.datasets import load_mnist, load_photo
from course_utils.errors import InputError
from course_utils.exercises import check, checker
from course_utils.widgets import Bars, Grid, Note, Pad, Picture
from course_utils.widgets.panel import Panel
from course_utils.widgets.snapshot import render_snapshot


def test_mnist_is_the_published_set():
    mnist = load_mnist()
    assert [len(part.labels) for part in mnist] == [55_000, 5_000, 10_000]

    def hash_as_idx(*parts):
        array = np.concatenate(parts).astype(np.uint8)
        header = struct.pack(f">{1 + array.ndim}i", 2048 + array.ndim, *array.shape)
        return hashlib.sha256(header + array.tobytes()).hexdigest()[:16]

    assert hash_as_idx(mnist.train.images, mnist.validation.images) == "ba891046e6505d7a"
    assert hash_as_idx(mnist.train.labels, mnist.validation.labels) == "65a50cbbf4e906d7"
    assert hash_as_idx(mnist.test.images) == "0fa7898d509279e4"
    assert hash_as_idx(mnist.test.labels) == "ff7bcfd416de3373"


def test_editing_loaded_digits_does_not_change_the_next_load():
    load_mnist().test.images[:] = 0
    assert load_mnist().test.images.any()


def test_an_unknown_photo_gets_the_list():
    assert load_photo("chelsea").shape == (300, 451, 3)
    with pytest.raises(InputError, match="brick, camera"):
        load_photo("cat")


@pytest.fixture
def displayed_bundles(monkeypatch):
    bundles = []
    monkeypatch.setattr(plots, "display", lambda bundle, raw: bundles.append(bundle))
    return bundles


@pytest.mark.filterwarnings("error")
def test_any_label_can_be_a_title(displayed_bundles):
    labels = ["$a$b", r"$\nonsense{$", "é4ñ7", "漢字"]
    plots.gallery([np.eye(3)] * 4, labels, description="Four labels")
    assert displayed_bundles[0]["text/plain"] == "Four labels"
    assert Image.open(io.BytesIO(displayed_bundles[0]["image/png"])).width > 500


def test_table_entries_stay_text(displayed_bundles):
    plots.table(["label"], [["<b>$a$"]])
    assert "&lt;b&gt;<span>$</span>a<span>$</span>" in displayed_bundles[0]["text/html"]


def test_an_empty_gallery_says_so(displayed_bundles, capsys):
    plots.gallery([], description="The mistakes of a perfect model")
    assert displayed_bundles == [] and "no images" in capsys.readouterr().out


def test_an_animation_keeps_its_frames(displayed_bundles):
    plots.animate([np.full((4, 4), level, np.uint8) for level in (0, 128, 255)], "Three greys")
    animation = Image.open(io.BytesIO(displayed_bundles[0]["image/png"]))
    animation.seek(2)
    assert animation.convert("L").getpixel((0, 0)) == 255


def raise_unanswered(x):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda x: 2 * x, "✓ Correct."),
        (raise_unanswered, "○ Not answered yet."),
        (lambda x: None, "returned nothing"),
        (lambda x: x.double(), "raised AttributeError"),
        (lambda x: 2 * x[None], "has shape (1, 2), but should have shape (2,)"),
        (lambda x: x + 1, "([1.0, 3.0]) gave [2.0, 4.0], but should give [2.0, 6.0]"),
        (lambda x: x * -1e-9, "gave [0.0, 0.0]"),
        (lambda x: x * np.nan, "gave [nan, nan]"),
        (lambda x: [np.int64(2), {"a": 1 / 3}], "gave [2, {'a': 0.33333}]"),
        (lambda x: (x, 2), "should give a single array or number"),
        (lambda x: ["2", "6"], "✗ Not yet."),
    ],
)
def test_the_checker_explains_and_never_raises(answer, expected, monkeypatch, capsys):
    chapter = types.SimpleNamespace(
        double=lambda answer: checker.expect_output(
            answer, [np.array([1.0, 3.0])], np.array([2.0, 6.0])
        )
    )
    monkeypatch.setitem(sys.modules, "course_utils.exercises.ch99", chapter)
    check("99.double", answer)
    assert expected in capsys.readouterr().out


def test_an_exception_in_an_answer_gives_its_line(monkeypatch, capsys):
    def double(values):
        matrix = np.ones((3, 3))
        return np.linalg.solve(matrix, values)

    chapter = types.SimpleNamespace(double=lambda answer: answer(np.ones(2)))
    monkeypatch.setitem(sys.modules, "course_utils.exercises.ch99", chapter)
    location = f"line {double.__code__.co_firstlineno + 2}: return np.linalg.solve(matrix, values)"
    for answer in (double, functools.partial(double), jax.jit(double)):
        check("99.double", answer)
        assert location in capsys.readouterr().out


def test_a_signed_grid_prints_rounding_error_as_zero():
    values = [[-7.45e-09, -0.0, 0.25, np.nan, np.inf]]
    assert Grid(values, signed=True).render()["values"] == [["0", "0", "0.25", "", "inf"]]
    assert Grid([[3e-09, -0.0]]).render()["values"] == [["3e-09", "0"]]


def test_a_snapshot_wraps_its_views_without_overlap():
    views = [Picture(np.eye(4), width=300)] * 3 + [Grid(np.eye(3)), Note("a"), Bars([1], ["a"])]
    fig = render_snapshot(views)
    width, height = plots.render_figure(fig).size
    assert 900 <= width <= 960 and height > 600
    boxes = [ax.get_position() for ax in fig.axes]
    assert not any(first.fully_overlaps(second) for first, second in combinations(boxes, 2))


def test_an_empty_pad_gets_a_note_in_place_of_an_input_error():
    def reject_drawing(drawing):
        raise InputError("no digit")

    panel = Panel(reject_drawing, "A pad", {"drawing": Pad("Pad", [[0, 0]])})
    assert "empty" in panel.response["views"][0]["text"]
    panel.request = {"id": 1, "values": {"drawing": [[0, 1]]}}
    assert panel.response == {"request_id": 1, "message": "no digit"}
