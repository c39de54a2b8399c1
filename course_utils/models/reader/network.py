"""The convolutional and recurrent line reader.

Generated from notebooks/07_captcha_reader.ipynb; edit that.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from course_utils.errors import InputError
from course_utils.models.conv_pool import apply_conv
from course_utils.models.reader.preprocessing import HEIGHT
from course_utils.models.recurrent import BidirectionalGRU


def build_width_mask(widths: jax.Array, columns: int) -> jax.Array:
    """Return a mask (batch, 1, columns, 1) that is true in the first `widths` (batch,) columns."""
    return (jnp.arange(columns) < widths[:, None])[:, None, :, None]


def standardise_pixels(pixels: jax.Array, widths: jax.Array) -> jax.Array:
    """Map uint8 (batch, height, width) to (batch, height, width, 1): ink above 0, padding at 0."""
    images = pixels[..., None] / 255
    valid_mask = build_width_mask(widths, pixels.shape[2])
    mean = partial(jnp.mean, axis=(1, 2, 3), keepdims=True, where=valid_mask)
    images = jnp.where(valid_mask, images - mean(images), 0)
    std = jnp.sqrt(mean(images**2)) + 0.02  # a blank image would divide by zero
    return images * jnp.where(mean(images**3) > 0, 1, -1) / std


class Block(nnx.Module):
    """A convolution, BatchNorm and an activation, on (batch, height, width, channels)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        kernel_size: int = 3,
        strides: int | tuple[int, int] = 2,
        padding: int | str = "SAME",
        activation: Callable[[jax.Array], jax.Array] = nnx.relu,
        rngs: nnx.Rngs,
    ) -> None:
        self.strides = (strides, strides) if isinstance(strides, int) else strides
        self.padding = int({"SAME": (kernel_size - 1) // 2, "VALID": 0}.get(str(padding), padding))
        self.activation = activation
        shape = (in_features, out_features, (kernel_size, kernel_size))
        self.conv = nnx.Conv(*shape, self.strides, padding=self.padding, use_bias=False, rngs=rngs)
        self.norm = nnx.BatchNorm(out_features, momentum=0.9, rngs=rngs)

    def __call__(self, maps: jax.Array) -> jax.Array:
        return self.activation(self.norm(apply_conv(self.conv, maps)))

    def count_outputs[Size: (int, jax.Array)](self, size: Size, axis: int) -> Size:
        """Return the output's height (`axis` 0) or width (`axis` 1), given the input's `size`."""
        return (size + 2 * self.padding - self.conv.kernel_size[axis]) // self.strides[axis] + 1


KERNEL_SIZES = (4, 3)
STRIDES = (2, 2, (2, 1))


def build_blocks(
    channels: Sequence[int],
    rngs: nnx.Rngs,
    kernel_size: int | Sequence[int] = KERNEL_SIZES,
    strides: int | Sequence[int | tuple[int, int]] = STRIDES,
    **options: Any,
) -> list[Block]:
    """Build a block for each of `channels`. The last kernel size and the last strides repeat."""

    def select_value(values: Any, index: int) -> Any:
        return values if isinstance(values, int) else values[min(index, len(values) - 1)]

    blocks = []
    for index, features in enumerate(pairwise([1, *channels])):
        options["kernel_size"] = select_value(kernel_size, index)
        blocks.append(Block(*features, strides=select_value(strides, index), **options, rngs=rngs))
    return blocks


def count_column_features(blocks: Sequence[Block], height: int = HEIGHT) -> int:
    """Return rows × channels of the last block's output, for an input of `height` rows."""
    for index, block in enumerate(blocks):
        if (height := block.count_outputs(height, axis=0)) < 1:
            raise InputError(f"block {index} has no output rows: raise `height` or `padding`")
    return height * blocks[-1].conv.out_features


class Reader(nnx.Module):
    """A convolutional recurrent network that gives CTC logits for a line of text.

    Args:
        classes: The size of the alphabet, plus one for the blank.
        channels: The output channels of each block. Its length is the depth.
        features: The size of a frame's feature vector.
        hidden: The size of the GRU's state in each direction.
        kernel_size: One size, or one for each block, of which the last repeats.
        strides: Likewise. A block's entry is a number or (vertical, horizontal).
        padding: "VALID", zeros on each side, or "SAME" for (kernel_size - 1) // 2 of them.
        activation: The nonlinearity of the blocks and the projection.
        height: The number of rows that `preprocess_line` scales an image to.
        auto_crop: Whether `preprocess_line` first crops an image to its text.
        rngs: The random streams for the initial weights.
    """

    def __init__(
        self,
        classes: int,
        channels: Sequence[int] = (16, 32, 48),
        features: int = 96,
        hidden: int = 48,
        *,
        kernel_size: int | Sequence[int] = KERNEL_SIZES,
        strides: int | Sequence[int | tuple[int, int]] = STRIDES,
        padding: int | str = "SAME",
        activation: Callable[[jax.Array], jax.Array] = nnx.relu,
        height: int = HEIGHT,
        auto_crop: bool = False,
        rngs: nnx.Rngs,
    ) -> None:
        # A model file records the attributes that are named after arguments.
        self.classes = classes
        self.channels = tuple(channels)
        self.features = features
        self.hidden = hidden
        self.kernel_size = kernel_size if isinstance(kernel_size, int) else tuple(kernel_size)
        self.strides = strides if isinstance(strides, int) else tuple(strides)
        self.padding = padding
        self.activation = activation
        self.height = height
        self.auto_crop = auto_crop

        self.blocks = nnx.data(
            build_blocks(
                channels, rngs, kernel_size, strides, padding=padding, activation=activation
            )
        )
        column_size = count_column_features(self.blocks, height)
        self.projection = nnx.Linear(column_size, features, use_bias=False, rngs=rngs)
        self.projection_norm = nnx.BatchNorm(features, momentum=0.9, rngs=rngs)
        self.gru = BidirectionalGRU(features, hidden, rngs=rngs)
        self.output_layer = nnx.Linear(features + 2 * hidden, classes, rngs=rngs)

    def __call__(self, pixels: jax.Array, widths: jax.Array) -> jax.Array:
        """Map uint8 (batch, height, width) and widths (batch,) to logits (batch, time, classes)."""
        maps = standardise_pixels(pixels, widths)
        for block in self.blocks:
            maps = block(maps)
            widths = block.count_outputs(widths, axis=1)
            maps = jnp.where(build_width_mask(widths, maps.shape[2]), maps, 0)
        batch, _, time, _ = maps.shape
        columns = maps.swapaxes(1, 2).reshape(batch, time, -1)
        frames = self.activation(self.projection_norm(self.projection(columns)))
        return self.output_layer(jnp.concatenate([frames, self.gru(frames, widths)], axis=-1))

    def count_frames(self, widths: jax.Array) -> jax.Array:
        """Return the number of valid frames (batch,) for lines of these `widths` (batch,)."""
        for block in self.blocks:
            widths = block.count_outputs(widths, axis=1)
        return widths.clip(0)


def compute_logits(model: Any, pixels: jax.Array, widths: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Call any reader, and return logits (batch, time, classes) and valid frame counts (batch,)."""
    logits = model(pixels, widths)
    if hasattr(model, "count_frames"):
        return logits, model.count_frames(widths)
    return logits, -(-widths * logits.shape[1] // pixels.shape[2])  # in proportion, rounded up
