"""The complete RCN generator, at full size.

python -m benchmarks.appearance            the samples' quality
python -m benchmarks.appearance --widget   the response time of chapter 12's widget
"""

import argparse
import time

import numpy as np
from skimage import measure

from course_utils.compilation import configure_jax
from course_utils.datasets import as_floats
from course_utils.diagrams.ch12 import render_poster
from course_utils.handwriting import to_mnist
from course_utils.models.appearance import sample_appearance, sample_key, sample_mask
from course_utils.models.shapes.generator import learn_shapes, sample_scene
from course_utils.models.training import compute_accuracy
from course_utils.sample_data import silhouettes
from course_utils.tasks.digits import load_digit_model
from tools.definitions import load_definitions

SAMPLE_COUNT = 100


def measure_widget() -> None:
    """Time the widget's function and the encoding of its views, after one call to compile."""
    chapter = load_definitions("12")
    shapes, _ = learn_shapes(silhouettes.build_training_images())
    vars(chapter).update(SEED=0, shapes=shapes)
    for name in ("ball", "B", "7"):
        times = []
        for click in range(21):
            started = np.array([time.perf_counter(), time.process_time()])
            for view in chapter.show_appearance(name, 8, 5, click, 0):
                view.render()
            times.append([time.perf_counter(), time.process_time()] - started)
        wall, cpu = 1000 * np.median(times[1:], axis=0)
        print(f"class {name}: {wall:.0f} ms ({cpu:.0f} ms of processor time), median of 20")


def measure_samples() -> None:
    shapes, _ = learn_shapes(silhouettes.build_training_images())
    rng = np.random.default_rng(1)

    def sample_outline(name: str) -> np.ndarray:
        return sample_scene(sample_key(rng), [(shapes[name], 64, 64)], (128, 128))

    digit_labels = np.repeat(np.arange(10), SAMPLE_COUNT)
    digits = np.array(
        [to_mnist(sample_mask(rng, sample_outline(str(digit)))) for digit in digit_labels]
    )
    ink = digits.reshape(10, SAMPLE_COUNT, -1) > 127
    ious = (ink[:, 1:] & ink[:, :-1]).sum(axis=-1) / (ink[:, 1:] | ink[:, :-1]).sum(axis=-1)
    agreement = compute_accuracy(load_digit_model(), as_floats(digits), digit_labels)
    print(f"{len(digits)} digits: agreement {agreement:.3f}, same-class IoU {ious.mean():.3f}")

    correct_count = 0
    seconds = []
    for name, regions in [("ball", 3), ("two-tone A", 2)] * (SAMPLE_COUNT // 2):
        started = time.process_time()
        labels = sample_appearance(rng, sample_outline(name))
        render_poster(labels)
        seconds.append(time.process_time() - started)
        sizes = np.bincount(measure.label(labels, connectivity=1).ravel())[1:]
        correct_count += int(np.sum(sizes >= 30) == regions)
    print(f"right number of colour patches: {correct_count} of {SAMPLE_COUNT}")
    print(f"one textured sample: {1000 * np.median(seconds):.0f} ms of processor time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--widget", action="store_true")
    configure_jax()
    (measure_widget if parser.parse_args().widget else measure_samples)()
