"""The bidirectional GRU layer, against Flax's and against itself without padding."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from course_utils.models.recurrent import BidirectionalGRU

INPUTS = np.random.default_rng(0).normal(size=(4, 7, 3)).astype(np.float32)
LENGTHS = np.array([7, 4, 1, 0])
VALID_MASK = (np.arange(7) < LENGTHS[:, None])[..., None]


@pytest.fixture(scope="module")
def layer():
    layer = BidirectionalGRU(3, 5, rngs=nnx.Rngs(0))
    layer.input_projection.bias[...] = jnp.asarray(np.random.default_rng(1).normal(size=30))
    return layer


@nnx.jit
def compute_outputs_and_gradients(layer, inputs, lengths):
    def compute_total(layer, inputs):
        outputs = layer(inputs, lengths)
        return jnp.sin(outputs).sum(), outputs

    gradients, outputs = nnx.grad(compute_total, argnums=(0, 1), has_aux=True)(layer, inputs)
    return outputs, jax.tree.leaves(gradients)


def test_matches_flax(layer):
    kernels = np.split(layer.input_projection.kernel[...], 2, 1)
    biases = np.split(layer.input_projection.bias[...], 2)
    directions = []
    for kernel, bias, recurrent in zip(kernels, biases, layer.recurrent_kernel[...]):
        zeros = nnx.initializers.zeros
        cell = nnx.GRUCell(3, 5, kernel_init=zeros, recurrent_kernel_init=zeros, rngs=nnx.Rngs(0))
        cell.dense_i.kernel[...], cell.dense_i.bias[...] = jnp.asarray(kernel), jnp.asarray(bias)
        cell.dense_h.kernel[...] = recurrent
        directions.append(nnx.RNN(cell))
    run_flax = nnx.jit(lambda flax, inputs, lengths: flax(inputs, seq_lengths=lengths))
    expected = run_flax(nnx.Bidirectional(*directions), INPUTS, LENGTHS)
    outputs, _ = compute_outputs_and_gradients(layer, INPUTS, LENGTHS)
    np.testing.assert_allclose(outputs, np.where(VALID_MASK, expected, 0), atol=1e-5)


def test_padding_changes_no_output_and_no_gradient(layer):
    clean = compute_outputs_and_gradients(layer, INPUTS, LENGTHS)
    corrupted = compute_outputs_and_gradients(layer, np.where(VALID_MASK, INPUTS, np.nan), LENGTHS)
    np.testing.assert_equal(jax.device_get(corrupted), jax.device_get(clean))


def test_a_padded_example_reads_as_it_does_alone(layer):
    alone = nnx.jit(lambda layer, inputs: layer(inputs))(layer, INPUTS[1:2, :4])
    padded, _ = compute_outputs_and_gradients(layer, INPUTS, LENGTHS)
    np.testing.assert_allclose(np.asarray(padded)[1:2, :4], alone, atol=1e-6)
