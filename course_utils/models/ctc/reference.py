"""The CTC loss, written directly from its recursion.

Generated from notebooks/06_ctc.ipynb; edit that.
"""

import jax
import jax.numpy as jnp

BLANK = 0
LOG_ZERO = -1e30


def pad_with_blanks(log_probs: jax.Array, logit_lengths: jax.Array) -> jax.Array:
    """Make each padding frame of (batch, time, classes) a certain blank, and -inf finite."""
    _, frames, classes = log_probs.shape
    valid_mask = jnp.arange(frames)[:, None] < logit_lengths[:, None, None]
    certain_blank = jnp.where(jnp.arange(classes) == BLANK, 0.0, LOG_ZERO)
    return jnp.where(valid_mask, jnp.maximum(log_probs, LOG_ZERO), certain_blank)


def convert_to_loss(log_probability: jax.Array) -> jax.Array:
    """Negate `log_probability`: infinite if there was no path, and never rounded below zero."""
    return jnp.where(log_probability < LOG_ZERO / 2, jnp.inf, jnp.maximum(-log_probability, 0))


def shift_rows(rows: jax.Array, by: int, fill: float) -> jax.Array:
    """Shift `rows` down by `by` rows (or up, if it is negative), padding with `fill`."""
    widths = [(by, -by, 0)] + [(0, 0, 0)] * (rows.ndim - 1)
    return jax.lax.pad(rows, jnp.array(fill, rows.dtype), widths)


def compute_log_likelihood(log_probs: jax.Array, label: jax.Array, length: jax.Array) -> jax.Array:
    """Compute log p(label) from `log_probs` (time, classes), for the first `length` of `label`."""
    states = jnp.full(2 * len(label) + 1, BLANK).at[1::2].set(label)
    may_skip = states != shift_rows(states, 2, BLANK)

    def run_step(alpha: jax.Array, frame: jax.Array) -> tuple[jax.Array, None]:
        skipped = jnp.where(may_skip, shift_rows(alpha, 2, LOG_ZERO), LOG_ZERO)
        arrivals = jnp.stack([alpha, shift_rows(alpha, 1, LOG_ZERO), skipped])
        return frame[states] + jax.nn.logsumexp(arrivals, axis=0), None

    alpha, _ = jax.lax.scan(run_step, jnp.full(len(states), LOG_ZERO).at[0].set(0), log_probs)
    return jnp.logaddexp(alpha, shift_rows(alpha, 1, LOG_ZERO))[2 * length]


@jax.jit
def reference_ctc_loss(
    logits: jax.Array, logit_lengths: jax.Array, labels: jax.Array, label_lengths: jax.Array
) -> jax.Array:
    """Map (batch, time, classes), (batch,), (batch, length) and (batch,) to losses (batch,)."""
    log_probs = pad_with_blanks(jax.nn.log_softmax(logits), logit_lengths)
    return convert_to_loss(jax.vmap(compute_log_likelihood)(log_probs, labels, label_lengths))
