"""Convolution and max pooling as functions.

Generated from notebooks/03_convolution_and_pooling.ipynb; edit that.
"""

import jax


def max_pool(maps: jax.Array, size: int = 2) -> jax.Array:
    """Pool `maps` (batch, height, width, channels) over windows of `size` × `size`."""
    batch, height, width, channels = maps.shape
    rows, columns = height // size, width // size
    cropped = maps[:, : rows * size, : columns * size]
    return cropped.reshape(batch, rows, size, columns, size, channels).max(axis=(2, 4))


def convolve(
    images: jax.Array, filters: jax.Array, stride: int = 1, padding: str = "VALID"
) -> jax.Array:
    """Convolve `images` (batch, height, width, in) with `filters` (height, width, in, out)."""
    return jax.lax.conv_general_dilated(
        images, filters, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
