"""Measure `course train` and `course read`, by running them as a learner would.

python -m benchmarks.own_captchas [real few known package large speed confidence]

`real` and `few` need the CAPTCHA Images set; `package` and `confidence` need `pip install captcha`.
"""

import argparse
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from course_utils import real_captchas
from course_utils.captcha import STYLES
from course_utils.datasets import load_photo
from course_utils.folders import read_directory_labels
from course_utils.fonts import HELD_OUT_FONTS
from course_utils.tasks.generating import generate_folder


def run_course(*arguments: object) -> tuple[list[str], str]:
    """Return a command's lines of output, and its cost with an empty compilation cache."""
    command = [sys.executable, "-m", "course_utils.cli", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as run:
            assert run.stdout is not None
            lines = run.stdout.read().splitlines()
            _, status, usage = os.wait4(run.pid, 0)
    if status and not lines:
        raise SystemExit(f"course {arguments[0]} failed")
    seconds = time.perf_counter() - start
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return lines, f"{seconds:.1f} s, {cpu_seconds:.1f} CPU s, {usage.ru_maxrss // 1024} MB"


def copy_files(paths: Sequence[Path], directory: Path) -> Path:
    directory.mkdir()
    for path in paths:
        shutil.copy(path, directory)
    return directory


def write_package_captchas(directory: Path, count: int) -> Path:
    """Write images of digits from the `captcha` package, which seeds its distortions itself."""
    from captcha.image import ImageCaptcha

    directory.mkdir()
    generator = ImageCaptcha()
    rng = random.Random(directory.name)
    for index in range(count):
        text = "".join(rng.choices(string.digits, k=rng.randint(4, 6)))
        generator.generate_image(text).save(directory / f"{text}_{index}.png", compress_level=1)
    return directory


def write_images_without_text(directory: Path, count: int) -> Path:
    """Write blank pages, noise, and crops of photos that the pretrained reader has not seen."""
    directory.mkdir()
    rng = np.random.default_rng(1)
    photos = [load_photo(name) for name in ("camera", "chelsea", "gravel")]
    for index in range(count // 3):
        top, left = rng.integers(200, size=2)
        images = {
            "blank": np.full((50, 200), rng.integers(256), np.uint8),
            "noise": rng.integers(256, size=(50, 200), dtype=np.uint8),
            "photo": photos[index % 3][top : top + 50, left : left + 200],
        }
        for kind, image in images.items():
            Image.fromarray(image).save(directory / f"{kind}_{index}.png")
    return directory


def train_and_evaluate(training: Path, test: Path, seed: int = 0) -> None:
    model_file = training.with_suffix(".safetensors")
    _, cost = run_course("train", training, "--out", model_file, "--seed", seed)
    lines, _ = run_course("evaluate", test, "--model", model_file)
    print(f"{training.name}: {lines[-1]}; trained in {cost}")


def measure_real_set(root: Path, count: int = 832) -> None:
    splits = real_captchas.split(real_captchas.fetch())
    test = copy_files(splits.test, root / "test")
    for seed in range(3):
        paths = random.Random(seed).sample(splits.train + splits.validation, count)
        train_and_evaluate(copy_files(paths, root / f"seed {seed}"), test, seed)


def measure_known_style(root: Path) -> None:
    """Check that a few images of a style that the pretrained reader knows do it no harm."""
    test = generate_folder(root / "test", 1000, seed=0)
    print(f"pretrained: {run_course('evaluate', test)[0][-1]}")
    for count in (20, 30, 100, 200, 600):
        train_and_evaluate(generate_folder(root / f"{count} images", count, seed=count), test)


def measure_package(root: Path) -> None:
    training = write_package_captchas(root / "train", 5000)
    train_and_evaluate(training, write_package_captchas(root / "test", 2000))


def measure_large_set(root: Path) -> None:
    test = generate_folder(root / "test", 2000, "lookalike", seed=1)
    train_and_evaluate(generate_folder(root / "train", 100_000, "lookalike", seed=0), test)


def measure_reading_speed(root: Path) -> None:
    directory = generate_folder(root / "images", 2000, seed=0)
    for repeat_count in (1, 15):
        lines, cost = run_course("read", *[directory] * repeat_count)
        print(f"{len(lines):,} images: {cost}")


def measure_confidence(root: Path, count: int = 300) -> None:
    hard = STYLES["hard"]
    styles = {
        "hard": hard,
        "very noisy": replace(hard, noise=0.5, specks=150),
        "unseen fonts": replace(hard, fonts=HELD_OUT_FONTS),
        "Greek": replace(hard, alphabet="αβδθμξσφψω"),
        "all letters and digits": replace(hard, alphabet=string.ascii_letters + string.digits),
    }
    directories = [generate_folder(root / name, count, style, 7) for name, style in styles.items()]
    directories.append(write_package_captchas(root / "package", count))
    labels = read_directory_labels(directories[-1]).labels | read_directory_labels(root).labels
    directories.append(write_images_without_text(root / "no text", count))
    rows = [line.split("\t") for line in run_course("read", *directories)[0]]
    confident = {Path(path): text == labels.get(path) for path, text, p in rows if float(p) > 0.9}
    for directory in [*directories, root]:
        marks = [mark for path, mark in confident.items() if path.is_relative_to(directory)]
        name = "together" if directory == root else directory.name
        print(f"{name}: {sum(marks)} correct of {len(marks)} predictions above 0.9")


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "real": measure_real_set,
    "few": partial(measure_real_set, count=150),
    "known": measure_known_style,
    "package": measure_package,
    "large": measure_large_set,
    "speed": measure_reading_speed,
    "confidence": measure_confidence,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    for name in parser.parse_args().names:
        print(f"== {name}")
        with tempfile.TemporaryDirectory() as root:
            BENCHMARKS[name](Path(root))


if __name__ == "__main__":
    main()
