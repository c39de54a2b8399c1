"""The fused block against Flax's own convolution and pooling."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from scipy.signal import correlate
from skimage.measure import block_reduce

from course_utils.datasets import as_floats, load_mnist
from course_utils.models.conv_pool import (
    apply_conv,
    apply_conv_pool,
    compute_fused_block,
    compute_plain_block,
    convolve_and_pool,
)


def apply_stock_block(conv, images, activation):
    return activation(nnx.max_pool(conv(images), (2, 2), strides=(2, 2)))


def has_convolution(function, images):
    return "stablehlo.convolution" in jax.jit(function).lower(images).as_text()


def build_conv(kernel_size=(3, 3), channels=2, **options):
    def sample_weights(key, shape, dtype):
        return np.random.default_rng(1).normal(size=shape).astype(dtype)

    options = {"padding": "VALID", "bias_init": sample_weights} | options
    return nnx.Conv(
        channels, 4, kernel_size, kernel_init=sample_weights, rngs=nnx.Rngs(0), **options
    )


@pytest.mark.parametrize(
    "options, activation, fused",
    [
        ({}, nnx.relu, True),
        ({"kernel_size": (2, 5), "use_bias": False}, nnx.softmax, True),
        ({"kernel_size": (1, 1)}, nnx.tanh, True),
        ({"strides": 2}, nnx.relu, False),
        ({"padding": "SAME"}, nnx.relu, False),
        ({"kernel_dilation": 2}, nnx.relu, False),
        ({"feature_group_count": 2}, nnx.relu, False),
        ({"mask": np.tri(9, 8, dtype="f4").reshape(3, 3, 2, 4) + 1}, nnx.relu, False),
    ],
)
def test_values_and_gradients_match_flax_for_every_setting(options, activation, fused):
    conv = build_conv(**options)
    images = np.random.default_rng(0).normal(size=(3, 9, 12, 2)).astype(np.float32)
    graph, state = nnx.split(conv)

    def evaluate_block(block, *arguments):
        values, backpropagate = jax.vjp(
            lambda state, images: block(nnx.merge(graph, state), images, activation), *arguments
        )
        return jax.tree.leaves((values, backpropagate(jnp.cos(values))))

    assert has_convolution(lambda x: apply_conv_pool(conv, x, activation), images) != fused
    actual, expected = (
        jax.jit(evaluate_block, static_argnums=0)(block, state, images)
        for block in (apply_conv_pool, apply_stock_block)
    )
    for pair in zip(actual, expected, strict=True):
        np.testing.assert_allclose(*pair, atol=1e-3)


def sample_arrays(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize(
    "shapes",
    [((2, 13, 10, 3), (3, 3, 3, 2)), ((1, 4, 4, 1), (3, 3, 1, 1))],
    ids=["a row is left over", "a single window"],
)
def test_values_match_scipy(shapes):
    images, filters = sample_arrays(*shapes)
    maps = [correlate(images, f[None], "valid") for f in np.moveaxis(filters, -1, 0)]
    maps = np.concatenate(maps, axis=-1)
    expected = block_reduce(maps, (1, 2, 2, 1), np.max)[:, : maps.shape[1] // 2]
    np.testing.assert_allclose(convolve_and_pool(images, filters), expected, atol=1e-4)


def test_ties_on_blank_background_share_the_gradient_as_in_the_plain_block():
    images = as_floats(load_mnist().train.images[:3])
    parameters = sample_arrays((5, 5, 1, 4), 4)

    def differentiate_block(block):
        return jax.jit(jax.grad(lambda x: jnp.sin(block(x, *parameters)).sum()))(images)

    actual, expected = map(differentiate_block, (compute_fused_block, compute_plain_block))
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("platform, has_convolution", [("cpu", False), ("cuda", True)])
def test_only_a_cpu_gets_the_matrix_product(platform, has_convolution):
    differentiate = jax.jit(jax.grad(lambda *arrays: convolve_and_pool(*arrays).sum(), 1))
    traced = differentiate.trace(*sample_arrays((3, 28, 28, 1), (5, 5, 1, 4)))
    program = traced.lower(lowering_platforms=(platform,)).as_text()
    assert ("stablehlo.convolution" in program) == has_convolution
    assert ("stablehlo.dot_general" in program) != has_convolution


@pytest.mark.parametrize(
    "shape, options, uses_product",
    [
        ((9, 14, 1), {"kernel_size": (4, 3), "strides": (2, 1), "padding": 1}, True),
        ((5, 6, 3), {"use_bias": False}, True),
        ((9, 14, 3), {}, False),
        ((9, 14, 1), {"padding": "CIRCULAR"}, False),
        ((2, 14, 1), {"padding": 1}, False),
    ],
)
def test_apply_conv_matches_flax_in_values_and_gradients(shape, options, uses_product):
    conv = build_conv(channels=shape[-1], **options)
    images = np.random.default_rng(0).normal(size=(3, *shape)).astype(np.float32)
    assert has_convolution(lambda x: apply_conv(conv, x), images) != uses_product

    def differentiate(apply):
        compute = nnx.value_and_grad(lambda conv, x: jnp.sin(apply(conv, x)).sum(), argnums=(0, 1))
        return jax.tree.leaves(nnx.jit(compute)(conv, images))

    for pair in zip(differentiate(apply_conv), differentiate(nnx.Conv.__call__), strict=True):
        np.testing.assert_allclose(*pair, atol=1e-3)
