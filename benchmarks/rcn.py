"""The RCN's accuracy on all 10,000 test digits, and its speed beside the same work in SciPy.

python -m benchmarks.rcn
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks import rcn_scipy
from course_utils.compilation import configure_jax
from course_utils.datasets import Digits, load_mnist
from course_utils.models import rcn
from course_utils.models.rcn.classifier import Recogniser
from tools.definitions import load_definitions

type Classifier = Callable[[Recogniser, np.ndarray], np.ndarray]
TIMED_IMAGE_COUNT = 1024  # one batch of `rcn.classify`


class Measurement(NamedTuple):
    accuracy: float
    seconds: float  # for one image

    def __str__(self) -> str:
        return f"{self.accuracy:.2%}, {1000 * self.seconds:.2f} ms an image"


def learn_recogniser(per_class: int, seed: int = 0) -> Recogniser:
    """Learn from `per_class` training digits of each class, sampled as in chapter 13."""
    return rcn.learn(*load_definitions("13").sample_examples(load_mnist().train, per_class, seed))


def measure_classifier(classify: Classifier, model: Recogniser, image_count: int) -> Measurement:
    """Score and time `classify`, from pixels to labels, on the first `image_count` test digits."""
    test = Digits(*(array[:image_count] for array in load_mnist().test))
    start = time.perf_counter()
    predictions = classify(model, test.images)
    seconds = (time.perf_counter() - start) / image_count
    return Measurement(float(np.mean(predictions == test.labels)), seconds)


def measure_jax() -> Measurement:
    """Time the compiled passes with 100 templates, after one call that compiles them."""
    model = learn_recogniser(10)
    measure_classifier(rcn.classify, model, TIMED_IMAGE_COUNT)
    return measure_classifier(rcn.classify, model, TIMED_IMAGE_COUNT)


def measure_scipy() -> Measurement:
    """Time the baseline on the templates and images of `measure_jax`."""
    return measure_classifier(rcn_scipy.classify, learn_recogniser(10), TIMED_IMAGE_COUNT)


def main() -> None:
    configure_jax()
    for per_class in (10, 100):
        measurement = measure_classifier(rcn.classify, learn_recogniser(per_class), 10_000)
        print(f"{10 * per_class:,} examples: {measurement}")
    models = [learn_recogniser(1, seed) for seed in range(5)]
    accuracies = [measure_classifier(rcn.classify, model, 10_000).accuracy for model in models]
    print(f"10 examples: {np.mean(accuracies):.2%}, the mean of", *(f"{a:.2%}" for a in accuracies))
    actual = measure_jax()
    baseline = measure_scipy()
    print(f"100 examples, {TIMED_IMAGE_COUNT:,} digits: JAX {actual}; SciPy {baseline}")
    print(f"speed-up: {baseline.seconds / actual.seconds:.1f}")


if __name__ == "__main__":
    main()
