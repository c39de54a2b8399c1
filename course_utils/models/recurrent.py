"""The GRU step and a bidirectional GRU layer.

Generated from notebooks/05_recurrent_networks.ipynb; edit that.
"""

import jax
import jax.numpy as jnp
from flax import nnx


def apply_gru_step(state: jax.Array, projected: jax.Array, kernel: jax.Array) -> jax.Array:
    """Update `state` (..., hidden) by `projected` (..., 3 hidden), `kernel` (hidden, 3 hidden)."""
    input_r, input_z, input_g = jnp.split(projected, 3, axis=-1)
    state_r, state_z, state_g = jnp.split(state @ kernel, 3, axis=-1)
    reset = jax.nn.sigmoid(input_r + state_r)
    update = jax.nn.sigmoid(input_z + state_z)
    return update * state + (1 - update) * jnp.tanh(input_g + reset * state_g)


class BidirectionalGRU(nnx.Module):
    """A GRU run in each direction, with the two states concatenated at each step.

    Args:
        features: The size of the input at each step.
        hidden: The size of the state in each direction.
        rngs: The random streams for the initial weights.
    """

    def __init__(self, features: int, hidden: int, *, rngs: nnx.Rngs) -> None:
        self.input_projection = nnx.Linear(features, 2 * 3 * hidden, rngs=rngs)
        weights = jax.random.normal(rngs.params(), (2, hidden, 3 * hidden)) / hidden**0.5
        self.recurrent_kernel = nnx.Param(weights)

    def __call__(self, inputs: jax.Array, lengths: jax.Array | None = None) -> jax.Array:
        """Run both directions.

        Args:
            inputs: (batch, time, features).
            lengths: The number of valid steps, (batch,). The rest are ignored, and give zeros.

        Returns:
            (batch, time, 2 * hidden), the forward states first.
        """
        batch, time, _ = inputs.shape
        valid = jnp.arange(time)[:, None, None] < (time if lengths is None else lengths[:, None])
        projected = self.input_projection(jnp.where(valid, inputs.swapaxes(0, 1), 0))
        forward, backward = jnp.split(projected, 2, axis=-1)
        # Each is (time, direction, batch, ...).
        steps = (
            jnp.stack([forward, backward[::-1]], axis=1),
            jnp.stack([valid, valid[::-1]], axis=1),
        )
        kernel = self.recurrent_kernel[...]

        def run_step(state: jax.Array, step: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
            projected, valid_mask = step
            state = jnp.where(valid_mask, apply_gru_step(state, projected, kernel), 0)
            return state, state

        initial_state = jnp.zeros((2, batch, kernel.shape[1]), projected.dtype)
        _, states = jax.lax.scan(run_step, initial_state, steps)
        return jnp.concatenate([states[:, 0], states[::-1, 1]], axis=-1).swapaxes(0, 1)
