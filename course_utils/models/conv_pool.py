"""A convolution fused with max pooling.

Generated from notebooks/23_making_jax_fast.ipynb; edit that.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.sharding import PartitionSpec
from jax.typing import ArrayLike

from course_utils.models.convolution import convolve, max_pool


def compute_plain_block(
    images: jax.Array, filters: jax.Array, biases: jax.Array, relu: bool = False
) -> jax.Array:
    """Convolve (batch, height, width, in) with (height, width, in, out), pool, and add `biases`."""
    maps = max_pool(convolve(images, filters)) + biases
    return nnx.relu(maps) if relu else maps


def stack_shifted_filters(filters: jax.Array) -> jax.Array:
    """(height, width, in, out) -> (height + 1, width + 1, in, 4, out)."""
    shifted = [
        jnp.pad(filters, ((row, 1 - row), (column, 1 - column), (0, 0), (0, 0)))
        for row in (0, 1)
        for column in (0, 1)
    ]
    return jnp.stack(shifted, axis=3)


def extract_windows(strip: jax.Array, window_width: int) -> jax.Array:
    """(height, in, width, batch) -> every second window as a column, (values, windows × batch)."""
    end = strip.shape[2] - window_width + 1
    shifted = [jax.lax.slice_in_dim(strip, x, x + end, 2, axis=2) for x in range(window_width)]
    return jnp.concatenate(shifted, axis=1).reshape(-1, math.prod(shifted[0].shape[2:]))


SHIFT_BITS = np.array([1, 2, 4, 8], np.uint8)[:, None, None]


def pool_responses(responses: jax.Array) -> tuple[jax.Array, jax.Array]:
    """(4 × out, windows) -> the maximum over the shifts and its bit mask, each (out, windows)."""
    shifts = jnp.split(responses, 4)
    maximum = jnp.maximum(jnp.maximum(*shifts[:2]), jnp.maximum(*shifts[2:]))
    return maximum, jnp.asarray(sum(bit * (x == maximum) for bit, x in zip(SHIFT_BITS, shifts)))


def unpool_gradient(gradient: jax.Array, mask: jax.Array) -> jax.Array:
    """Send `gradient` (out, windows) to the shifts in `mask`, as (4 × out, windows)."""
    divided = jnp.where(mask & SHIFT_BITS, gradient / jnp.bitwise_count(mask), 0)
    return divided.reshape(4 * len(mask), -1)


def pool_strips(images: jax.Array, weights: jax.Array, window: tuple[int, ...]) -> jax.Array:
    """(height, in, width, batch) and (4 × out, values) -> (rows, out, columns × batch)."""
    tops = np.arange(0, len(images) - window[0] + 1, 2)
    get_strip = partial(jax.lax.dynamic_slice_in_dim, slice_size=window[0])
    extract = partial(extract_windows, window_width=window[1])

    @jax.custom_gradient
    def run_loop(images: jax.Array, weights: jax.Array) -> Any:
        pooled, masks = jax.lax.map(
            lambda top: pool_responses(weights @ extract(get_strip(images, top))), tops
        )

        def add_gradients(totals: Any, row: Any) -> Any:
            (d_images, d_weights), (top, d_pooled, mask) = totals, row
            d_responses = unpool_gradient(d_pooled, mask)
            windows, backpropagate = jax.vjp(extract, get_strip(images, top))
            d_strip = get_strip(d_images, top) + backpropagate(weights.T @ d_responses)[0]
            d_images = jax.lax.dynamic_update_slice_in_dim(d_images, d_strip, top, axis=0)
            return (d_images, d_weights + d_responses @ windows.T), None

        zeros = jnp.zeros_like(images), jnp.zeros_like(weights)
        return pooled, lambda d: jax.lax.scan(add_gradients, zeros, (tops, d, masks))[0]

    return run_loop(images, weights)


def compute_fused_block(
    images: jax.Array, filters: jax.Array, biases: jax.Array, relu: bool = False
) -> jax.Array:
    """Compute `compute_plain_block` with one matrix product for each row of windows."""
    shifted = stack_shifted_filters(filters)
    weights = shifted.reshape(-1, 4 * len(biases)).T
    maps = pool_strips(images.transpose(1, 3, 2, 0), weights, shifted.shape[:2]) + biases[:, None]
    maps = nnx.relu(maps) if relu else maps  # here, the transposes between two blocks cancel
    return maps.reshape(*maps.shape[:2], -1, len(images)).transpose(3, 0, 2, 1)


@partial(jax.jit, static_argnames="relu")
def convolve_and_pool(
    images: jax.Array, filters: jax.Array, biases: ArrayLike = 0, relu: bool = False
) -> jax.Array:
    """Compute `compute_plain_block` in the form that is faster on this device."""
    biases = jnp.broadcast_to(biases, filters.shape[-1:])
    plain = partial(compute_plain_block, relu=relu)
    fused: Callable[..., jax.Array] = partial(compute_fused_block, relu=relu)
    is_empty = 0 in jax.eval_shape(plain, images, filters, biases).shape
    if is_empty or images.dtype != filters.dtype:
        return plain(images, filters, biases)
    mesh = jax.sharding.get_abstract_mesh()
    if mesh.auto_axes == ("batch",) and len(images) % mesh.size == 0:
        split, whole = PartitionSpec("batch"), PartitionSpec()
        fused = jax.shard_map(
            fused, in_specs=(split, whole, whole), out_specs=split, check_vma=False
        )
    return jax.lax.platform_dependent(images, filters, biases, cpu=fused, default=plain)


def is_plain_conv(conv: nnx.Conv, images: jax.Array) -> bool:
    """Return whether `conv` is an unmodified, undilated, dense 2-D convolution of `images`."""
    factors = conv.input_dilation, conv.kernel_dilation, conv.feature_group_count
    return (
        type(conv) is nnx.Conv
        and all(factor in (None, 1, (1, 1)) for factor in factors)
        and conv.mask is conv.dtype is None
        and images.ndim == conv.kernel.ndim == 4
        and images.dtype == conv.kernel.dtype
        and min(np.subtract(images.shape[1:3], conv.kernel_size)) >= 0
    )


def apply_conv_pool(
    conv: nnx.Conv, images: jax.Array, activation: Callable[[jax.Array], jax.Array] | None = None
) -> jax.Array:
    """Apply `conv` to (batch, height, width, in), then 2×2 max pooling, then any `activation`."""
    if (
        not is_plain_conv(conv, images)
        or conv.padding != "VALID"
        or conv.strides not in (1, (1, 1))
    ):
        maps = max_pool(conv(images))
    else:
        biases = 0 if conv.bias is None else conv.bias[...]
        if activation is nnx.relu:
            return convolve_and_pool(images, conv.kernel[...], biases, relu=True)
        maps = convolve_and_pool(images, conv.kernel[...], biases)
    return activation(maps) if activation else maps


class ConvPool(nnx.Conv):
    """A convolution without padding, followed by 2×2 max pooling.

    It maps (batch, height, width, channels) to
    (batch, (height - size + 1) // 2, (width - size + 1) // 2, filters).

    Args:
        channels: The number of input channels.
        filters: The number of output channels.
        size: The side of the kernel.
        rngs: The random stream for initialisation.
    """

    bias: nnx.Param

    def __init__(self, channels: int, filters: int, size: int, *, rngs: nnx.Rngs) -> None:
        super().__init__(channels, filters, (size, size), padding="VALID", rngs=rngs)

    def __call__(self, inputs: jax.Array, *_: object, **__: object) -> jax.Array:
        return convolve_and_pool(inputs, self.kernel[...], self.bias[...])


@jax.custom_gradient
def multiply_patches(patches: jax.Array, weights: jax.Array) -> Any:
    """(values, positions) and (values, out) -> (positions, out)."""
    return patches.T @ weights, lambda gradient: (weights @ gradient.T, patches @ gradient)


def apply_conv(conv: nnx.Conv, images: jax.Array) -> jax.Array:
    """Compute `conv(images)`; on a CPU, as a matrix product for one channel or a tiny map."""
    padding: Any = 0 if conv.padding == "VALID" else conv.padding
    is_supported = is_plain_conv(conv, images) and isinstance(padding, int)
    is_slow = images.shape[-1] == 1 or max(images.shape[1:3]) <= 8
    if not (is_supported and is_slow and jax.default_backend() == "cpu"):
        return conv(images)
    padded = jnp.pad(jnp.moveaxis(images, -1, 0), [(0, 0), (0, 0), *[(padding, padding)] * 2])
    rows, columns = np.subtract(padded.shape[2:], conv.kernel_size) + 1
    strides = 1, 1, *np.broadcast_to(conv.strides or 1, 2).tolist()
    slices = [
        jax.lax.slice(padded, (0, 0, y, x), (*padded.shape[:2], y + rows, x + columns), strides)
        for y, x in np.ndindex(*conv.kernel_size)
    ]
    weights = conv.kernel[...].reshape(-1, conv.out_features)
    maps = multiply_patches(jnp.concatenate(slices).reshape(len(weights), -1), weights)
    return maps.reshape(*slices[0].shape[1:], -1) + (0 if conv.bias is None else conv.bias[...])
