"""The digit CNNs, their augmentation and their training recipe.

Generated from notebooks/04_mnist_cnn.ipynb; edit that.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax
from flax import nnx
from jax.scipy.ndimage import map_coordinates

from course_utils.datasets import Digits, Mnist, as_floats, resize_digits
from course_utils.errors import InputError
from course_utils.models.conv_pool import apply_conv, apply_conv_pool
from course_utils.models.training import (
    Batch,
    History,
    LossFunction,
    compute_accuracy,
    compute_cross_entropy,
    minibatches,
    predict,
    train,
)

type Layer = Callable[[jax.Array], jax.Array]


def flatten_features(maps: jax.Array) -> jax.Array:
    """Reshape `maps` from (batch, height, width, channels) to (batch, features)."""
    return maps.reshape(len(maps), -1)


def compute_map_size(
    image_size: int, kernel_sizes: Sequence[int], stride: int = 1, padding: str = "VALID"
) -> int:
    """Return the feature maps' side after a convolution and 2×2 pooling for each kernel size."""
    if padding not in ("VALID", "SAME"):
        raise InputError(f"padding must be 'VALID' or 'SAME', got {padding!r}")
    if min([stride, *kernel_sizes]) < 1:
        raise InputError(f"{stride=} and each of {kernel_sizes=} must be at least 1")
    size = image_size
    for kernel_size in kernel_sizes:
        position_count = size if padding == "SAME" else size - kernel_size + 1
        size = math.ceil(position_count / stride) // 2
    if size < 1:
        raise InputError(f"{image_size=} is too small for {kernel_sizes=}, {stride=}, {padding=}")
    return size


class DigitCNN(nnx.Module):
    """Blocks of convolution, 2×2 max pooling and activation, followed by dense layers.

    Calling it maps images (batch, image_size, image_size, 1) to logits (batch, class_count).

    Args:
        dropout: The dropout rate of the flattened feature maps.
        channels: The number of filters in each block.
        kernel_sizes: The side of each block's kernel.
        stride: The stride of every convolution.
        padding: The padding of every convolution, "VALID" or "SAME".
        hidden_sizes: The number of neurons in each hidden dense layer.
        activation: The activation function of every block and hidden layer.
        class_count: The number of logits.
        image_size: The side of the input images, in pixels.
        rngs: The random streams for initialisation and dropout.
    """

    def __init__(
        self,
        dropout: float = 0.2,
        *,
        channels: Sequence[int] = (30, 15),
        kernel_sizes: Sequence[int] = (5, 3),
        stride: int = 1,
        padding: str = "VALID",
        hidden_sizes: Sequence[int] = (128, 50),
        activation: Layer = nnx.relu,
        class_count: int = 10,
        image_size: int = 28,
        rngs: nnx.Rngs,
    ) -> None:
        if not channels or len(channels) != len(kernel_sizes):
            raise InputError(f"{channels=} and {kernel_sizes=} need one entry each for every block")
        if min([*channels, *hidden_sizes]) < 1:
            raise InputError(f"each of {channels=} and {hidden_sizes=} must be at least 1")
        # A model file records each argument from the attribute of the same name.
        self.dropout = dropout
        self.channels = tuple(channels)
        self.kernel_sizes = tuple(kernel_sizes)
        self.stride = stride
        self.padding = padding
        self.hidden_sizes = tuple(hidden_sizes)
        self.activation = activation
        self.class_count = class_count
        self.image_size = image_size

        map_size = compute_map_size(image_size, kernel_sizes, stride, padding)
        conv = partial(nnx.Conv, strides=stride, padding=padding, rngs=rngs)
        blocks = zip([1, *channels], channels, kernel_sizes)
        self.convs = nnx.data([conv(fan_in, fan_out, (k, k)) for fan_in, fan_out, k in blocks])
        self.dropout_layer = nnx.Dropout(dropout, rngs=rngs)
        sizes = [map_size**2 * channels[-1], *hidden_sizes]
        self.hidden_layers = nnx.data([nnx.Linear(*pair, rngs=rngs) for pair in pairwise(sizes)])
        self.output_layer = nnx.Linear(sizes[-1], class_count, rngs=rngs)

    def compute_feature_maps(self, images: jax.Array) -> list[jax.Array]:
        """Return each block's output for `images`, as (batch, height, width, channels)."""
        maps = [images]
        for conv in self.convs:
            maps.append(apply_conv_pool(conv, maps[-1], self.activation))
        return maps[1:]

    def __call__(self, images: jax.Array) -> jax.Array:
        x = self.compute_feature_maps(images)[-1]
        x = flatten_features(self.dropout_layer(x))
        for layer in self.hidden_layers:
            x = self.activation(layer(x))
        return self.output_layer(x)


def compute_smoothed_loss(model: Any, batch: Batch, key: jax.Array) -> jax.Array:
    """Compute the label-smoothed cross-entropy of `model` on `batch` (images, labels)."""
    images, labels = batch
    logits = model(images)
    return 0.9 * compute_cross_entropy(logits, labels) - 0.1 * jax.nn.log_softmax(logits).mean()


def build_digit_optimizer(
    steps: int, peak_learning_rate: float = 6e-3
) -> optax.GradientTransformation:
    """Build AdamW, with a learning rate that warms up for a sixth of `steps` and then decays."""
    schedule = optax.warmup_cosine_decay_schedule(0.0, peak_learning_rate, steps // 6, steps)
    return optax.adamw(schedule, weight_decay=0.05)


def prepare_digits(model: nnx.Module, digits: Digits) -> tuple[np.ndarray, np.ndarray]:
    """Return `digits` as float images (count, size, size, 1) of `model.image_size`, and labels."""
    size = getattr(model, "image_size", None)
    images = digits.images if size is None else resize_digits(digits.images, size)
    return as_floats(images), digits.labels


def train_digits(
    model: nnx.Module,
    data: Mnist,
    epochs: int,
    loss_fn: LossFunction = compute_smoothed_loss,
    seed: int = 0,
    batch_size: int = 64,
) -> History:
    """Train `model` in place: any module from (batch, size, size, 1) to logits (batch, classes)."""
    batches = minibatches(prepare_digits(model, data.train), batch_size, seed)
    images, labels = prepare_digits(model, data.validation)
    evaluate = partial(compute_accuracy, inputs=images, labels=labels)
    epoch_steps = max(1, len(data.train.labels) // batch_size)
    steps = epochs * epoch_steps
    optimizer = build_digit_optimizer(steps)
    return train(
        model, optimizer, loss_fn, batches, steps, evaluate, eval_interval=epoch_steps, seed=seed
    )


def calibrate_temperature(
    model: Any, digits: Digits, output_layer: nnx.Module | None = None
) -> float:
    """Scale `model`'s output layer in place to fit `digits`, and return the factor."""
    last_in_sequence = getattr(model, "layers", [None])[-1]
    layer = output_layer or getattr(model, "output_layer", last_in_sequence)
    if not isinstance(layer, nnx.Linear):
        raise InputError("output_layer must be the nnx.Linear that gives the model's logits")
    images, labels = prepare_digits(model, digits)
    factors = np.geomspace(0.25, 4, 81, dtype=np.float32)
    compute_losses = jax.jit(jax.vmap(compute_cross_entropy, in_axes=(0, None)))
    losses = np.asarray(compute_losses(factors[:, None, None] * predict(model, images), labels))
    factor = float(factors[losses.argmin()])
    nnx.update(layer, jax.tree.map(lambda array: factor * array, nnx.state(layer)))
    return factor


def distort_image(key: jax.Array, image: jax.Array) -> jax.Array:
    """Apply one random affine transformation to `image` (height, width, 1)."""
    # The largest magnitudes: two columns for the matrix A, and one for the shift b in pixels.
    limits = np.array([[0.1, 0.13, 1.5], [0.18, 0.13, 1.5]])
    coefficients = limits * jax.random.uniform(key, (2, 3), minval=-1)
    height, width, _ = image.shape
    rows, columns = np.indices((height, width))
    y, x = rows - (height - 1) / 2, columns - (width - 1) / 2
    dy, dx = (a_y * y + a_x * x + b for a_y, a_x, b in coefficients)
    return map_coordinates(image[..., 0], [rows + dy, columns + dx], order=1)[..., None]


def augment_images(key: jax.Array, images: jax.Array) -> jax.Array:
    """Distort each of `images` (batch, height, width, 1) independently."""
    return jax.vmap(distort_image)(jax.random.split(key, len(images)), images)


def compute_augmented_digit_loss(model: Any, batch: Batch, key: jax.Array) -> jax.Array:
    """Compute the label-smoothed loss of `model` on a random distortion of `batch`."""
    images, labels = batch
    return compute_smoothed_loss(model, (augment_images(key, images), labels), key)


class DeepDigitCNN(nnx.Module):
    """Three convolutions and one hidden dense layer, each followed by BatchNorm and ReLU.

    Calling it maps images (batch, image_size, image_size, 1) to logits (batch, class_count).

    Args:
        width: The number of filters in the first convolution; each later one doubles it.
        class_count: The number of logits.
        image_size: The side of the input images, in pixels.
        rngs: The random stream for initialisation.
    """

    def __init__(
        self, width: int = 16, *, class_count: int = 10, image_size: int = 28, rngs: nnx.Rngs
    ) -> None:
        self.width = width
        self.class_count = class_count
        self.image_size = image_size
        map_size = compute_map_size(image_size, (5, 3)) - 2  # the third block does not pool
        if min(width, map_size) < 1:
            raise InputError(f"{width=} must be at least 1, and {image_size=} at least 20")
        conv = partial(nnx.Conv, padding="VALID", rngs=rngs)
        norm = partial(nnx.BatchNorm, momentum=0.9, rngs=rngs)
        channels = [width, 2 * width, 4 * width]
        blocks = zip([1, *channels], channels, (5, 3, 3))
        self.convs = nnx.data([conv(fan_in, fan_out, (k, k)) for fan_in, fan_out, k in blocks])
        self.norms = nnx.data([norm(count) for count in channels])
        self.hidden_layer = nnx.Linear(map_size**2 * channels[-1], 128, rngs=rngs)
        self.hidden_norm = norm(128)
        self.output_layer = nnx.Linear(128, class_count, rngs=rngs)

    def __call__(self, images: jax.Array) -> jax.Array:
        x = nnx.relu(self.norms[0](apply_conv_pool(self.convs[0], images)))
        x = nnx.relu(self.norms[1](apply_conv_pool(self.convs[1], x)))
        x = nnx.relu(self.norms[2](apply_conv(self.convs[2], x)))
        x = nnx.relu(self.hidden_norm(self.hidden_layer(flatten_features(x))))
        return self.output_layer(x)
