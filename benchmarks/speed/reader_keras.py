"""A reader with the sizes and recipe of Keras's example "OCR model for reading Captchas"."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.speed.digits_keras import prefetch_batches
from benchmarks.speed.inputs import Captchas, load_greyscale, load_real_split
from benchmarks.speed.settings import CAPTCHA_TARGET
from benchmarks.speed.timing import Result, train_until
from course_utils.datasets import as_floats

BATCH_SIZE = 16
FRAME_COUNT = 50


def build_network(classes: int) -> keras.Model:
    stages = [keras.Input((200, 50, 1))]
    for filters in (32, 64):
        conv = layers.Conv2D(filters, 3, padding="same", kernel_initializer="he_normal")
        stages += [conv, layers.MaxPooling2D(2), layers.ReLU()]
    stages += [layers.Reshape((FRAME_COUNT, -1)), layers.Dense(64, "relu"), layers.Dropout(0.2)]
    for hidden in (128, 64):
        stages += [layers.Bidirectional(layers.LSTM(hidden, return_sequences=True, dropout=0.25))]
    return keras.Sequential([*stages, layers.Dense(classes)])


def compute_ctc_loss(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Sparse labels select TensorFlow's compiled CPU kernel."""
    sparse = tf.sparse.from_dense(tf.cast(labels, tf.int32))
    frames = tf.fill(tf.shape(logits)[:1], FRAME_COUNT)
    return tf.nn.ctc_loss(sparse, logits, None, frames, logits_time_major=False, blank_index=0)


def transpose_images(data: Captchas) -> np.ndarray:
    return as_floats(data.pixels.swapaxes(1, 2))


def time_stock_recipe(seed: int) -> Result:
    keras.utils.set_random_seed(seed)
    data, test = load_real_split(load_greyscale)
    model = build_network(len(data.alphabet) + 1)
    count = len(data.texts)
    model.compile(
        "adam", compute_ctc_loss, steps_per_execution=count // BATCH_SIZE, jit_compile=False
    )
    examples = tf.data.Dataset.from_tensor_slices((transpose_images(data), data.labels))
    batches = prefetch_batches(examples.shuffle(count).batch(BATCH_SIZE, drop_remainder=True))

    def measure_accuracy() -> float:
        logits = model.predict(transpose_images(test), BATCH_SIZE, verbose=0)
        return test.measure_accuracy(test.decode_paths(logits.argmax(axis=-1)))

    return train_until(
        CAPTCHA_TARGET, lambda: model.fit(batches, shuffle=False, verbose=0), measure_accuracy
    )
