"""The work that `scaling` times. Sizes are odd on purpose: nothing was tuned to them."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from flax import nnx
from PIL import Image
from typer.testing import CliRunner

from benchmarks.speed.inputs import sample_ctc_problem
from course_utils.captcha import ALPHABET, Style, generate
from course_utils.cli import app
from course_utils.datasets import Digits, as_floats, load_mnist
from course_utils.folders import read_directory_labels
from course_utils.fonts import FONTS, glyph
from course_utils.handwriting import to_mnist
from course_utils.images import read_image
from course_utils.label_tables import read_table, write_table
from course_utils.model_files import Card, load_model, save_model
from course_utils.models import rcn
from course_utils.models.appearance import sample_appearance
from course_utils.models.ctc import ctc_loss
from course_utils.models.decoding import beam_search, greedy_decode
from course_utils.models.digit_networks import (
    DigitCNN,
    build_digit_optimizer,
    compute_smoothed_loss,
)
from course_utils.models.gradient_attacks import fgsm, pgd
from course_utils.models.letters import Letter, learn_font
from course_utils.models.parsing import parse
from course_utils.models.probe import probe
from course_utils.models.reader_files import load_reader
from course_utils.models.reading import read, score_texts
from course_utils.models.shapes import learn_shapes, sample_scene
from course_utils.models.training import MLP, minibatches, predict, train
from course_utils.sample_data.mock_photos import render_mock_photo
from course_utils.sample_data.silhouettes import render_letter
from course_utils.tasks.digits import load_digit_model
from course_utils.tasks.examples import generate_batches, load_split
from course_utils.tasks.generating import generate_folder

type Work = Callable[[], object]
type Prepare = Callable[[int], Work]  # what it does before returning the work is not timed


class Case(NamedTuple):
    size: int
    prepare: Prepare
    is_static_shape: bool = False  # the size is a dimension of the program that the caller asks for


TEMPORARY_DIRECTORY = tempfile.TemporaryDirectory()
RNG = np.random.default_rng(0)
get_digit_model = cache(load_digit_model)
get_reader = cache(load_reader)


def load_digits(count: int) -> Digits:
    images, labels = load_mnist().train
    return Digits(images[:count], labels[:count])


def create_directory() -> Path:
    return Path(tempfile.mkdtemp(dir=TEMPORARY_DIRECTORY.name))


@cache
def get_captcha_directory(count: int) -> Path:
    return generate_folder(create_directory(), count, seed=1)


def run_command(*arguments: object) -> None:
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(result.output)


def prepare_training(steps: int = 23, batch_size: int = 47) -> Work:
    images, labels = load_digits(1009)
    batches = minibatches((as_floats(images), labels), batch_size)
    model = DigitCNN(rngs=nnx.Rngs(0))
    return partial(train, model, build_digit_optimizer(250), compute_smoothed_loss, batches, steps)


def run_pgd(model: nnx.Module, images: jax.Array, labels: jax.Array, epsilon: float) -> jax.Array:
    return pgd(model, images, labels, epsilon, jax.random.key(0))


def prepare_attack(attack: Callable[..., jax.Array], count: int) -> Work:
    images, labels = load_digits(count)
    return partial(attack, get_digit_model(), as_floats(images), labels, 0.2)


def render_photo(kilopixels: int) -> Image.Image:
    side = round((1000 * kilopixels) ** 0.5)
    return render_mock_photo(load_digits(1).images[0]).resize((side, side))


def prepare_image_file(kilopixels: int) -> Work:
    path = create_directory() / "photo.jpg"
    render_photo(kilopixels).save(path)
    return partial(read_image, path)


def prepare_ctc(batch: int = 23, time: int = 61, classes: int = 41, length: int = 7) -> Work:
    gradient = jax.jit(jax.grad(lambda *arrays: ctc_loss(*arrays).sum()))
    return partial(gradient, *jax.device_put(sample_ctc_problem(batch, time, classes, length)))


def prepare_wide_captchas(width: int) -> Work:
    style = Style(width=width, lengths=(width // 40,) * 2, rotation=15, warp=2.0, lines=1)
    return partial(generate, 61, style)


def prepare_alphabet(size: int) -> Work:
    letters = [c for c in map(chr, range(33, 0x17F)) if c.isalnum()][:size]
    return partial(generate, 301, Style("".join(letters), rotation=15))


def prepare_reading(widths: list[int]) -> Work:
    model, card = get_reader()
    line = np.hstack(list(generate(10, seed=1).images))
    return partial(read, model, card.alphabet, [line[:, :width] for width in widths])


def prepare_scoring(count: int) -> Work:
    texts = ["".join(row) for row in RNG.choice(list(ALPHABET), (count, 7))]
    return partial(score_texts, texts, texts[::-1])


def prepare_table(count: int) -> Work:
    path = create_directory() / "labels.csv"
    rows = [("file", "text"), *((f"{index}.png", f"é{index}") for index in range(count))]

    def write_and_read() -> None:
        write_table(path, rows)
        read_table(path)

    return write_and_read


def prepare_model_file(hidden: int) -> Work:
    path = create_directory() / "model.safetensors"
    model = MLP(hidden, rngs=nnx.Rngs(0))
    card = Card({"name": "MLP", "hidden": hidden}, "0123456789", {}, {})

    def save_and_load() -> None:
        save_model(path, model, card, overwrite=True)
        load_model(path, {"MLP": MLP})

    return save_and_load


def prepare_scene(object_count: int) -> Callable[[], np.ndarray]:
    shape = learn_shapes({"R": render_letter("R")})[0]["R"]
    row = [(shape, 61, 61 + 113 * index) for index in range(object_count)]
    return partial(sample_scene, jax.random.key(0), row, (123, 9 + 113 * object_count))


def prepare_classification(template_count: int, image_count: int) -> Work:
    model = rcn.learn(*load_digits(template_count))
    return partial(rcn.classify, model, load_mnist().test.images[:image_count])


def prepare_font(alphabet: str) -> Callable[[], list[Letter]]:
    return partial(learn_font, Style(alphabet, FONTS[:1], lengths=(1, 1), width=50))


def prepare_parsing(count: int) -> Work:
    style = Style("2345678", FONTS[:1], lengths=(4, 5))
    letters = prepare_font(style.alphabet)()
    images = generate(count, style).images
    return lambda: list(parse(letters, images))


def prepare_probe(count: int) -> Work:
    digits = load_digits(count)
    return partial(
        probe, lambda images: images.reshape(len(images), -1), load_digits(101), digits, 0
    )


def prepare_training_input(count: int) -> Work:
    def load_epoch() -> None:
        examples, *_ = load_split(get_captcha_directory(count), get_reader()[0], 0, lambda _: None)
        list(islice(generate_batches(examples, ALPHABET, 16, 0), count // 16))

    return load_epoch


def prepare_digit_files(count: int) -> Work:
    directory = create_directory()
    for index, image in enumerate(load_digits(count).images):
        Image.fromarray(image).resize((311, 293)).save(directory / f"{index}.png")
    return partial(run_command, "digit", directory)


def prepare_copies(count: int) -> Work:
    def copy_notebooks() -> None:
        for _ in range(count):
            run_command("lab", create_directory(), "--copy-only")

    return copy_notebooks


CASES = {
    "predict: images": Case(
        173, lambda n: partial(predict, get_digit_model(), as_floats(load_digits(n).images))
    ),
    "train: steps": Case(23, lambda n: prepare_training(steps=n)),
    "train: batch size": Case(47, lambda n: prepare_training(batch_size=n), True),
    "fgsm: images": Case(19, partial(prepare_attack, fgsm), True),
    "pgd: images": Case(19, partial(prepare_attack, run_pgd), True),
    "read_image: kilopixels": Case(1100, prepare_image_file),
    "to_mnist: kilopixels": Case(1100, lambda n: partial(to_mnist, render_photo(n))),
    "ctc_loss: batch": Case(23, lambda n: prepare_ctc(batch=n), True),
    "ctc_loss: frames": Case(61, lambda n: prepare_ctc(time=n), True),
    "ctc_loss: classes": Case(41, lambda n: prepare_ctc(classes=n), True),
    "ctc_loss: label length": Case(11, lambda n: prepare_ctc(time=251, length=n), True),
    "greedy_decode: frames": Case(
        61, lambda n: partial(greedy_decode, *sample_ctc_problem(23, n, 41, 1)[:2]), True
    ),
    "beam_search: frames": Case(61, lambda n: partial(beam_search, RNG.normal(size=(n, 41)))),
    "beam_search: classes": Case(41, lambda n: partial(beam_search, RNG.normal(size=(61, n)))),
    "beam_search: width": Case(7, lambda n: partial(beam_search, RNG.normal(size=(61, 41)), n)),
    "glyph: characters": Case(
        5, lambda n: lambda: [glyph(chr(33 + i), FONTS[0]) for i in range(n)]
    ),
    "generate: images": Case(301, lambda n: partial(generate, n)),
    "generate: width": Case(211, prepare_wide_captchas),
    "generate: alphabet": Case(29, prepare_alphabet),
    "read: images": Case(203, lambda n: prepare_reading([171] * n)),
    "read: width": Case(151, lambda n: prepare_reading([n] * 67)),
    "read: different widths": Case(19, lambda n: prepare_reading([*RNG.integers(90, 700, n)])),
    "score_texts: texts": Case(1003, prepare_scoring),
    "write_table, read_table: rows": Case(5003, prepare_table),
    "save_model, load_model: neurons": Case(211, prepare_model_file, True),
    "read_directory_labels: files": Case(
        203, lambda n: partial(read_directory_labels, get_captcha_directory(n))
    ),
    "learn_shapes: classes": Case(
        3, lambda n: partial(learn_shapes, {c: render_letter(c) for c in ALPHABET[:n]})
    ),
    "sample_scene: objects": Case(1, prepare_scene),
    "sample_appearance: objects": Case(
        1, lambda n: partial(sample_appearance, RNG, prepare_scene(n)()), True
    ),
    "rcn.learn: templates": Case(37, lambda n: partial(rcn.learn, *load_digits(n))),
    "rcn.classify: images": Case(131, lambda n: prepare_classification(53, n)),
    "rcn.classify: templates": Case(53, lambda n: prepare_classification(n, 131)),
    "learn_font: characters": Case(3, lambda n: prepare_font(ALPHABET[:n])),
    "parse: images": Case(11, prepare_parsing),
    "probe: images": Case(103, prepare_probe, True),
    "course generate: images": Case(
        203, lambda n: lambda: run_command("generate", create_directory(), "--count", n)
    ),
    "course read: files": Case(
        203, lambda n: partial(run_command, "read", get_captcha_directory(n))
    ),
    "course evaluate: files": Case(
        203, lambda n: partial(run_command, "evaluate", get_captcha_directory(n))
    ),
    "course train, an epoch's input: files": Case(203, prepare_training_input),
    "course digit: files": Case(7, prepare_digit_files),
    "course lab: directories": Case(1, prepare_copies),
}
