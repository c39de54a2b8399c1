"""Training on a directory: its data, its decisions (with scripted scores), and real runs."""

import shutil
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from flax import nnx

from course_utils.captcha import STYLES
from course_utils.datasets import load_mnist
from course_utils.errors import InputError
from course_utils.folders import read_directory_labels
from course_utils.models.reader.fine_tuning import replace_output_layer
from course_utils.models.reader.preprocessing import decode_labels, preprocess_line
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import Score
from course_utils.models.training import History
from course_utils.tasks import training
from course_utils.tasks.examples import Example, generate_batches, load_examples, split_examples
from course_utils.tasks.generating import generate_folder
from course_utils.tasks.reading import evaluate_folder
from course_utils.tasks.training import select_alphabet, train_reader

DIRECTORIES = Path(__file__).parent / "inputs" / "misread" / "folders"
SYMBOLS = replace(STYLES["random"], alphabet="=$é0ЖΩ#", lengths=(3, 6))
PERFECT = Score(1, 0)
GOOD = Score(0.9, 0.02)
FAIR = Score(0.7, 0.05)
POOR = Score(0.5, 0.12)
FAILING = Score(0, 1)


class ColumnReader(nnx.Module):
    """A learner's own module, which no model card describes."""

    def __init__(self, rngs):
        self.conv = nnx.Conv(32, 48, (12,), 4, rngs=rngs)
        self.output_layer = nnx.Linear(48, 2, use_bias=False, rngs=rngs)

    def __call__(self, pixels, widths):
        return self.output_layer(nnx.relu(self.conv(1 - pixels.swapaxes(1, 2) / 255)))


@pytest.fixture(scope="module")
def pretrained():
    return load_reader()


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return generate_folder(tmp_path_factory.mktemp("symbols"), 120, SYMBOLS, seed=0)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reader.safetensors"


@pytest.fixture
def run_script(monkeypatch, pretrained, directory, out):
    """Run `train_reader` with each round replaced by (loss, score); a loss of None interrupts.

    Returns the steps of each round, and the round whose reader was saved last (0: the start).
    """
    model, card = pretrained
    step_counts, saved_rounds = [], []

    def run_rounds(initial_score, *rounds, **options):
        def train(model, optimizer, loss_fn, batches, steps, seed):
            loss, _ = rounds[len(step_counts)]
            step_counts.append(steps)
            model.round_number = len(step_counts)
            if loss is None:
                raise KeyboardInterrupt
            return History(np.full(steps, loss), {})

        def get_round(model):
            return getattr(model, "round_number", 0)

        scores = [initial_score, *(score for _, score in rounds)]
        monkeypatch.setattr(training, "train", train)
        monkeypatch.setattr(training, "score_examples", lambda m, *_: scores[get_round(m)])
        monkeypatch.setattr(
            training, "save_reader", lambda _, m, *__: saved_rounds.append(get_round(m))
        )
        return train_reader(directory, out, initial_reader=(model, card.alphabet), **options)

    return run_rounds, step_counts, saved_rounds


def test_a_new_alphabet_keeps_known_columns_and_leaves_the_original(pretrained):
    original, card = pretrained
    before = np.array(original.output_layer.kernel[...])
    model = replace_output_layer(original, card.alphabet, "7Ж2")
    seven, two = (before[:, card.alphabet.index(digit) + 1] for digit in "72")
    expected = np.stack([before[:, 0], seven, before[:, 1:].mean(axis=1), two], axis=1)
    np.testing.assert_allclose(model.output_layer.kernel[...], expected, atol=1e-6)
    np.testing.assert_array_equal(original.output_layer.kernel[...], before)
    assert model.classes == 4 and model.output_layer.bias.shape == (4,)
    with pytest.raises(InputError, match="output_layer"):
        replace_output_layer(original, "abc", "ab")


def test_the_starting_alphabet_is_kept_unless_labels_are_many():
    texts = [str(number) for number in range(1000)]
    assert select_alphabet("ab1", texts[:200]) == "ab1023456789"
    assert select_alphabet("ab1", texts) == "0123456789"
    assert select_alphabet("ab1", [*texts, "é"]) == "ab1023456789é"


def test_training_images_get_the_preprocessing_of_reading(directory, pretrained):
    labels = dict(islice(read_directory_labels(directory).labels.items(), 5))
    examples, errors = load_examples(labels, pretrained[0])
    assert len(examples) == 5 and not errors
    for path, _, line in examples:
        np.testing.assert_array_equal(line, preprocess_line(path, pretrained[0]))


def test_batches_pair_each_image_with_its_label_and_keep_wide_ones_apart():
    widths = {10: 40, 20: 128, 30: 64, 40: 900}
    examples = [Example("", str(k), np.full((32, w), k, np.uint8)) for k, w in widths.items()]
    shapes = set()
    for pixels, sizes, labels in islice(generate_batches(examples, "01234", 2, seed=0), 30):
        shapes.add(pixels.shape)
        for line, size, text in zip(pixels, sizes, decode_labels(labels, "01234"), strict=True):
            assert size == widths[int(text)] and (line[:, :size] == int(text)).all()
    assert shapes == {(2, 32, 128), (1, 32, 900)}


@pytest.mark.parametrize("label_count", [30, 2], ids=["by label", "by similarity"])
def test_near_copies_are_not_on_both_sides(pretrained, label_count):
    texts = read_directory_labels(DIRECTORIES / "near_copies").labels
    indices = {text: index for index, text in enumerate(sorted(set(texts.values())))}
    labels = {path: str(indices[text] % label_count) for path, text in texts.items()}
    training_examples, groups = split_examples(load_examples(labels, pretrained[0])[0], seed=0)
    training_texts = {texts[example.path] for example in training_examples}
    assert all(len({texts[example.path] for example in group}) == 1 for group in groups)
    leaked = [texts[example.path] in training_texts for group in groups for example in group]
    assert len(groups) >= 10 and np.mean(leaked) <= (0 if label_count == 30 else 0.1)


def test_similar_handwriting_leaves_every_class_in_training():
    digits = load_mnist().train
    examples = [Example("", str(y), x) for x, y in zip(digits.images[:600], digits.labels)]
    training_examples, groups = split_examples(examples, seed=0)
    counts = Counter(example.text for example in training_examples)
    assert len(counts) == 10 and min(counts.values()) >= 15 and len(groups) == 60


@pytest.mark.parametrize(
    ("initial_score", "rounds", "expected_round"),
    [
        (FAILING, [(0.1, PERFECT)], 1),
        (FAILING, [(9.0, FAILING), (9.0, FAILING), (0.1, PERFECT)], 3),
        (FAILING, [(0.5, POOR), (0.1, FAIR), (0.1, POOR)], 2),
        (FAIR, [(0.1, POOR)], 0),
        (FAIR, [(0.1, Score(0.6, 0.04))], 0),
        (PERFECT, [], 0),
        (GOOD, [], 0),
    ],
    ids=["at once", "plateau", "worse later", "worse", "fewer exact", "perfect", "within margin"],
)
def test_trains_while_it_helps_and_saves_the_best(
    run_script, initial_score, rounds, expected_round
):
    run_rounds, step_counts, saved_rounds = run_script
    messages = []
    score = run_rounds(initial_score, *rounds, report=messages.append)
    assert score == [initial_score, *(score for _, score in rounds)][expected_round]
    assert step_counts == [250, 1200, 3600][: len(rounds)]
    assert saved_rounds[-1] == expected_round
    assert f"Starting reader: exact {initial_score.exact:.4f} (95% interval" in messages[2]
    assert ("saved unchanged" in messages[-2]) == (expected_round == 0)


@pytest.mark.parametrize(
    "rounds", [[(9.0, FAILING)] * 3, [(0.0, FAILING)]], ids=["plateau", "overfit"]
)
def test_a_failure_to_learn_is_an_error_and_saves_nothing(run_script, rounds):
    run_rounds, _, saved_rounds = run_script
    with pytest.raises(InputError, match="failed to learn"):
        run_rounds(FAILING, *rounds)
    assert not saved_rounds


@pytest.mark.parametrize(
    ("initial_score", "rounds", "expected"),
    [
        (FAILING, [(0.5, POOR), (None, FAILING)], [1]),
        (FAILING, [(0.5, POOR), (None, FAIR)], [1, 2]),
        (FAILING, [(None, Score(0, 0.9))], []),
        (FAIR, [(None, FAIR)], []),
    ],
)
def test_an_interrupt_saves_only_an_improvement(run_script, initial_score, rounds, expected):
    run_rounds, _, saved_rounds = run_script
    with pytest.raises(KeyboardInterrupt):
        run_rounds(initial_score, *rounds)
    assert saved_rounds == expected


def test_a_second_run_on_one_output_is_refused(directory, out):
    with training.reserve_output(out, overwrite=True), pytest.raises(InputError, match="another"):
        train_reader(directory, out, overwrite=True)


def test_every_bad_file_is_named_before_any_training(directory, out, tmp_path):
    copy = shutil.copytree(directory, tmp_path / "copy")
    (copy / "000000.png").write_bytes((copy / "000000.png").read_bytes()[:200])
    (copy / "000001.png").unlink()
    shutil.copy(copy / "000002.png", copy / "narrow.png")
    with (copy / "labels.csv").open("a") as table:
        table.write(f"narrow.png,{'a' * 100}\n")
    messages = []
    with pytest.raises(InputError, match="the 3 above"):
        train_reader(copy, out, report=messages.append)
    causes = ["000000.png: damaged", "000001.png: no such file", "narrow.png: label too long"]
    assert all(cause in line for cause, line in zip(causes, messages[1:], strict=True))
    assert "needs 199 frames" in messages[-1] and not out.exists()


@pytest.mark.parametrize(
    ("pattern", "count", "cause"),
    [("a{0}b.png", 19, "at least 20"), ("img_{0}x.png", 30, "is labelled 'img'")],
)
def test_directories_that_cannot_train(directory, tmp_path, out, pattern, count, cause):
    for index in range(count):
        shutil.copy(directory / f"{index:06}.png", tmp_path / pattern.format(index))
    with pytest.raises(InputError, match=cause):
        train_reader(tmp_path, out)


@pytest.mark.slow
def test_few_images_of_a_known_style_do_no_harm(tmp_path, out, pretrained):
    unseen = generate_folder(tmp_path / "test", 300, seed=1)
    baseline = evaluate_folder(unseen).exact
    for count in (20, 30, 100, 200):
        train_reader(generate_folder(tmp_path / str(count), count, seed=count), out, overwrite=True)
        assert evaluate_folder(unseen, out).exact >= baseline - 0.01
        assert load_reader(out)[1].alphabet == pretrained[1].alphabet


@pytest.mark.slow
def test_near_copies_score_as_unseen_images_do_and_training_images_are_flagged(out, monkeypatch):
    monkeypatch.setattr(training, "MIN_ROUND_STEPS", training.MIN_ROUND_STEPS[:1])
    score = train_reader(DIRECTORIES / "near_copies", out)
    messages = []
    unseen = evaluate_folder(DIRECTORIES / "near_copies_fresh", out, messages.append)
    assert abs(score.exact - unseen.exact) < 0.3  # the interval's half-width for ten groups
    assert abs(score.cer - unseen.cer) < 0.2
    assert not any("inflate" in message for message in messages)
    evaluate_folder(DIRECTORIES / "near_copies", out, messages.append)
    assert "Images that this reader was trained on, which inflate its score: 120" in messages


@pytest.mark.slow
def test_right_to_left_labels_train_and_are_read_in_logical_order(out):
    assert train_reader(DIRECTORIES / "right_to_left", out).cer < 0.1
    assert evaluate_folder(DIRECTORIES / "right_to_left", out).exact > 0.9


@pytest.mark.slow
def test_a_learners_own_module_is_fine_tuned(tmp_path, out):
    style = replace(STYLES["fixed"], alphabet="07", lengths=(6, 6))
    images = generate_folder(tmp_path / "images", 100, style, seed=0)
    score = train_reader(images, out, initial_reader=(ColumnReader(nnx.Rngs(0)), "0"))
    instance = replace_output_layer(ColumnReader(nnx.Rngs(1)), "0", "07")
    assert score.cer < 0.1 and evaluate_folder(images, out, model=instance).cer < 0.1
    with pytest.raises(InputError, match="holds a ColumnReader.*instance"):
        evaluate_folder(images, out)


@pytest.mark.slow
def test_the_command_learns_new_characters_and_survives_an_interrupt(directory, out, tmp_path):
    # No first round reaches this target, so there is a second one to interrupt.
    script = "from course_utils import cli, tasks; import course_utils.tasks.training;"
    script += "tasks.training.TARGET_ACCURACY = 2; cli.app()"
    command = [sys.executable, "-c", script, "train", directory, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert any(line.startswith("Round 2") for line in process.stderr)
        assert out.exists()  # so even a kill would leave a reader
        process.send_signal(signal.SIGTERM)
        messages = process.stderr.read()
    assert process.returncode and f"{out} holds exact" in messages and "Traceback" not in messages
    unseen = generate_folder(tmp_path / "unseen", 200, SYMBOLS, seed=1)
    assert evaluate_folder(unseen, out).exact > 0.85
