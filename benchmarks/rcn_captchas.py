"""The RCN's parser on generated CAPTCHAs, beside the CTC reader, and on real ones if present."""

import argparse
import time
from dataclasses import replace

import numpy as np
from flax import nnx

from course_utils import real_captchas
from course_utils.captcha import Captchas, generate
from course_utils.compilation import configure_jax
from course_utils.errors import InputError
from course_utils.models.letters import CLEAN_STYLE, Letter, learn_font
from course_utils.models.parsing import WEIGHTS, parse
from course_utils.models.reader.network import Reader
from course_utils.models.reader.preprocessing import encode_texts, pad_lines, resize_text_line
from course_utils.models.reader.training import build_reader_optimizer, compute_reader_loss
from course_utils.models.reading import read, score_texts
from course_utils.models.training import minibatches, train
from tools.definitions import load_definitions

SEED = 2017  # no setting was chosen on these images
ALPHABET = CLEAN_STYLE.alphabet
chapter = load_definitions("14")


def print_score(name: str, predictions: list[str], labels: list[str]) -> None:
    exact, cer = score_texts(predictions, labels)
    error = np.sqrt(exact * (1 - exact) / len(labels))
    print(f"{name}: exact {exact:.1%} ± {error:.1%}, characters {1 - cer:.1%}, n {len(labels)}")


def generate_test_set(count: int, gap: int) -> Captchas:
    return generate(count, replace(chapter.CROWDED_STYLE, gap=(gap, gap)), SEED)


def measure_parser(letters: list[Letter], count: int, gap: int) -> None:
    images, texts = generate_test_set(count, gap)
    for name, weights in {"ink and edges": WEIGHTS, "edges only": chapter.EDGE_WEIGHTS}.items():
        print_score(f"gap {gap}, {name}", [x.text for x in parse(letters, images, weights)], texts)


def measure_reader(steps: int, count: int, gaps: list[int]) -> None:
    """Score the CTC reader, given more images and more `steps` than chapter 14 has time for."""
    shards = (generate(1000, chapter.CROWDED_STYLE, (SEED, 1, shard)) for shard in range(20))
    lines, texts = zip(
        *((resize_text_line(image), text) for shard in shards for image, text in zip(*shard))
    )
    model = Reader(1 + len(ALPHABET), rngs=nnx.Rngs(0))
    batches = minibatches((*pad_lines(lines), encode_texts(texts, ALPHABET)), 16)
    train(model, build_reader_optimizer(steps), compute_reader_loss, batches, steps)
    for gap in gaps:
        images, labels = generate_test_set(count, gap)
        predictions = [reading.text for reading in read(model, ALPHABET, images)]
        print_score(f"gap {gap}, CTC reader from {len(lines):,} images", predictions, labels)


def measure_speed(letters: list[Letter]) -> None:
    images = generate(32, chapter.CROWDED_STYLE, SEED).images
    for name, batches in {"in a batch": images[None], "one at a time": images[:, None]}.items():
        list(parse(letters, batches[0]))  # compiles
        start = time.perf_counter()
        for batch in batches:
            list(parse(letters, batch))
        print(f"{name}: {1000 * (time.perf_counter() - start) / len(images):.0f} ms each")


def measure_widget(letters: list[Letter]) -> None:
    """Time the widget's function and the encoding of its views, after one call to compile."""
    vars(chapter).update(SEED=0, letters=letters)
    times = []
    for redraws in range(21):
        start = np.array([time.perf_counter(), time.process_time()])
        for view in chapter.parse_typed_text("CROWDED", gap=-2, lines=1, redraws=redraws):
            view.render()
        times.append([time.perf_counter(), time.process_time()] - start)
    wall, cpu = 1000 * np.median(times[1:], axis=0)
    print(f"widget: {wall:.0f} ms ({cpu:.0f} ms of processor time), median of 20")


def measure_real_captchas() -> None:
    try:
        splits = real_captchas.split(real_captchas.fetch())
    except InputError as error:
        print(f"real CAPTCHAs skipped: {error}")
        return
    for name, paths in {"real, validation": splits.validation, "real, test": splits.test}.items():
        predictions = [result.text for result in chapter.parse_real_captchas(paths)]
        print_score(name, predictions, [path.stem for path in paths])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="images for each score")
    parser.add_argument("--gaps", type=int, nargs="+", default=[-2], help="in pixels")
    parser.add_argument("--steps", type=int, default=3000, help="of the CTC reader's training")
    parser.add_argument("--widget", action="store_true", help="only time chapter 14's widget")
    arguments = parser.parse_args()
    configure_jax()
    letters = learn_font(CLEAN_STYLE)
    measure_widget(letters)
    if arguments.widget:
        return
    print(f"{len(letters)} clean images; score weights set on about 600 labelled CAPTCHAs")
    measure_speed(letters)
    for gap in arguments.gaps:
        measure_parser(letters, arguments.count, gap)
    measure_real_captchas()
    measure_reader(arguments.steps, arguments.count, sorted({-8, 12, *arguments.gaps}))


if __name__ == "__main__":
    main()
