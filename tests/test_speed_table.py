"""The benchmark's arithmetic, on synthetic measurements."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.speed import inputs, table
from benchmarks.speed.rows import ROWS
from benchmarks.speed.runner import check_same_work
from benchmarks.speed.timing import Result
from course_utils.captcha import ALPHABET, generate
from course_utils.models.reader.preprocessing import encode_texts, resize_text_line
from course_utils.models.training import minibatches


def format_mnist_row(course_accuracies):
    def build_results(times, accuracies=(0.99,) * 3):
        return [Result({"cold": t}, accuracy=accuracy) for t, accuracy in zip(times, accuracies)]

    runs = {
        "Ours": build_results([8, 9, 13], course_accuracies),
        "PyTorch, our recipe": build_results([10, 12, 17]),
        "PyTorch, stock Adam": build_results([36]),
        "Keras, stock Adam": build_results([6]),
    }
    return list(table.format_row(ROWS["cpu"]["mnist"], runs))


def test_goals_are_judged_on_medians_against_the_fastest_peer_on_equal_work():
    course, same_recipe, torch, keras = format_mnist_row([0.991] * 3)
    assert "| 9.00 s | 8.00–13.0 | 3 |" in course
    assert same_recipe.endswith("| **1.33×** | 1× met, 2× missed |")
    assert "not equal work" in torch and torch.endswith("| 4.00× |  |")
    assert "not equal work" in keras and keras.endswith("| 0.667× |  |")


def test_a_run_below_the_target_accuracy_counts_as_infinite():
    assert "| **0.923×** | 1× missed" in format_mnist_row([0.989, 0.991, 0.991])[1]
    course, same_recipe, *_ = format_mnist_row([0.989, 0.989, 0.991])
    assert "not reached" in course and same_recipe.endswith("|  | 1× missed, 2× missed |")


def test_only_the_table_of_one_device_is_rewritten():
    page = "".join(f"<!-- {d} table start -->\n{d}!\n<!-- {d} table end -->\n" for d in ROWS)
    assert table.replace_table(page, "new", "gpu") == page.replace("gpu!", "new")


def test_every_job_is_defined():
    for row in [row for rows in ROWS.values() for row in rows.values()]:
        for implementation in row.list_implementations():
            module, function = implementation.job.split(".")
            source = Path(table.__file__).with_stem(module).read_text(encoding="utf-8")
            assert f"\ndef {function}(seed: int)" in source


def test_a_peer_with_another_network_stops_the_benchmark():
    with pytest.raises(SystemExit, match="parameters 59934"):
        check_same_work(Result({}, {"parameters": 59933}), Result({}, {"parameters": 59934}), "")


def test_the_peers_get_the_same_data():
    images, texts = generate(5)
    assert np.array_equal(inputs.resize_captcha(images[0]), resize_text_line(images[0]))
    assert np.array_equal(
        inputs.Captchas(images, texts, ALPHABET).labels, encode_texts(texts, ALPHABET)
    )
    indices = inputs.generate_shuffled_indices(11, 4, 3)
    pairs = zip(indices, minibatches(np.arange(11), 4, 3), range(6))
    assert all(np.array_equal(actual, expected) for actual, expected, _ in pairs)
