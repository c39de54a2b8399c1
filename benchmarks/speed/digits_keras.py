"""The 59,933-parameter digit network in Keras."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.speed.settings import DIGIT_TARGET, STOCK_BATCH_SIZE
from benchmarks.speed.timing import JOB_CLOCK, Result, train_until
from course_utils.datasets import as_floats, load_mnist


def build_network(seed: int) -> keras.Model:
    keras.utils.set_random_seed(seed)
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            *(layers.Conv2D(30, 5), layers.MaxPooling2D(2), layers.ReLU()),
            *(layers.Conv2D(15, 3), layers.MaxPooling2D(2), layers.ReLU()),
            *(layers.Dropout(0.2), layers.Flatten()),
            *(layers.Dense(128, "relu"), layers.Dense(50, "relu"), layers.Dense(10)),
        ]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, steps_per_execution=33, jit_compile=False)  # 13 calls an epoch
    return model


def prefetch_batches(batches: tf.data.Dataset) -> tf.data.Dataset:
    """Without autotuning, whose sleeping thread rounds an epoch up to 1.28, 2.56 or 5.12 s."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return batches.prefetch(2).with_options(options)


def prepare_stock_epoch(model: keras.Model) -> Callable[[], object]:
    images, labels = load_mnist().train
    images = tf.constant(as_floats(images))
    labels = tf.constant(labels)
    indices = tf.data.Dataset.range(len(labels)).shuffle(len(labels))
    batches = indices.batch(STOCK_BATCH_SIZE, drop_remainder=True).map(
        lambda indices: (tf.gather(images, indices), tf.gather(labels, indices))
    )
    return lambda: model.fit(prefetch_batches(batches), shuffle=False, verbose=0)


def time_epochs(seed: int) -> Result:
    model = build_network(seed)
    run_epoch = prepare_stock_epoch(model)
    run_epoch()
    first = JOB_CLOCK.read()
    run_epoch()
    seconds = {"warm": JOB_CLOCK.read() - first, "cold": first}
    return Result(seconds, {"parameters": model.count_params()})


def time_stock_recipe(seed: int) -> Result:
    model = build_network(seed)

    def measure_accuracy() -> float:
        images, labels = load_mnist().test
        logits = model.predict(as_floats(images), STOCK_BATCH_SIZE, verbose=0)
        return float(np.mean(logits.argmax(axis=1) == labels))

    return train_until(DIGIT_TARGET, prepare_stock_epoch(model), measure_accuracy)
