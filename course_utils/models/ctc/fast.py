"""The CTC loss with a hand-written gradient.

Generated from notebooks/23_making_jax_fast.ipynb; edit that.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from course_utils.errors import InputError
from course_utils.models.ctc.reference import (
    BLANK,
    LOG_ZERO,
    convert_to_loss,
    pad_with_blanks,
    shift_rows,
)

type Pair = tuple[jax.Array, jax.Array]


def gather_symbols(logits: jax.Array, logit_lengths: jax.Array, symbols: jax.Array) -> Pair:
    """Return the softmax, and log-probabilities (time, symbols, batch) of (symbols, batch)."""
    maximum = logits.max(axis=-1, keepdims=True)
    weights = jnp.exp(logits - maximum)
    total = weights.sum(axis=-1, keepdims=True)
    selected = jax.vmap(lambda frames, classes: frames[:, classes])(logits, symbols.T)
    log_probs = pad_with_blanks(selected - maximum - jnp.log(total), logit_lengths)
    return weights / total, log_probs.transpose(1, 2, 0)


def add_log_probabilities(stayed: jax.Array, moved: jax.Array) -> Pair:
    """Return log(exp(`stayed`) + exp(`moved`)), and the first term's fraction of that sum."""
    ratio = jnp.exp(-jnp.abs(stayed - moved))  # the smaller over the larger
    fraction = jnp.where(stayed > moved, 1.0, ratio) / (1 + ratio)
    return jnp.maximum(stayed, moved) + jnp.log(1 + ratio), fraction


def run_forward_pass(log_probs: jax.Array, may_skip: jax.Array) -> tuple[Pair, Pair]:
    """Return the sums of the final states, (length + 1, batch), and every frame's fractions."""

    def advance_frame(alpha: Pair, frame: jax.Array) -> tuple[Pair, Pair]:
        blank, char = alpha  # blank[i] is the state just before char[i]
        to_blank, blank_stayed = add_log_probabilities(blank, shift_rows(char, 1, LOG_ZERO))
        to_char, char_stayed = add_log_probabilities(char, jnp.where(may_skip, to_blank, blank))
        return (to_blank + frame[0], to_char + frame[1:]), (blank_stayed, char_stayed)

    empty = jnp.full(may_skip.shape, LOG_ZERO, log_probs.dtype)
    (blank, char), fractions = jax.lax.scan(advance_frame, (empty.at[0].set(0), empty), log_probs)
    return add_log_probabilities(blank, shift_rows(char, 1, LOG_ZERO)), fractions


def run_backward_pass(
    is_last: jax.Array, ends_blank: jax.Array, fractions: Pair, may_skip: jax.Array
) -> jax.Array:
    """Return the posteriors of the character states, (time, length + 1, batch)."""

    def rewind_frame(posterior: Pair, fractions: Pair) -> tuple[Pair, jax.Array]:
        blank, char = posterior
        blank_stayed, char_stayed = fractions
        entered = char * (1 - char_stayed)
        to_blank = blank + jnp.where(may_skip, entered, 0)
        earlier_blank = to_blank * blank_stayed + jnp.where(may_skip, 0, entered)
        earlier_char = char * char_stayed + shift_rows(to_blank * (1 - blank_stayed), -1, 0)
        return (earlier_blank, earlier_char), char

    end = is_last * ends_blank, shift_rows(is_last * (1 - ends_blank), -1, 0)
    return jax.lax.scan(rewind_frame, end, fractions, reverse=True)[1]


@jax.custom_gradient
def compute_lattice_loss(
    logits: jax.Array, logit_lengths: jax.Array, labels: jax.Array, label_lengths: jax.Array
) -> tuple[jax.Array, Callable[[jax.Array], tuple[jax.Array, None, None, None]]]:
    """Compute `ctc_loss` for `labels` that are valid and padded with the blank."""
    symbols = jnp.pad(labels.T, ((1, 1), (0, 0)))  # the blank, the characters and a spare row
    may_skip = symbols[1:] != symbols[:-1]
    is_last = jnp.arange(len(may_skip))[:, None] == label_lengths
    probs, log_probs = gather_symbols(logits, logit_lengths, symbols)
    (ends, ends_blank), fractions = run_forward_pass(log_probs, may_skip)
    loss = convert_to_loss(ends.max(axis=0, where=is_last, initial=LOG_ZERO))

    def compute_gradient(upstream: jax.Array) -> tuple[jax.Array, None, None, None]:
        posterior = run_backward_pass(is_last, ends_blank, fractions, may_skip)
        one_hot = jax.nn.one_hot(symbols, probs.shape[-1], dtype=probs.dtype)
        blank, chars = one_hot[0, 0], one_hot[1:]
        targets = blank + jnp.einsum("nlb,lbk->bnk", posterior, chars - blank, precision="highest")
        valid = jnp.arange(len(log_probs)) < jnp.where(loss == jnp.inf, 0, logit_lengths)[:, None]
        gradient = jnp.where(valid[..., None], upstream[:, None, None] * (probs - targets), 0)
        return gradient, None, None, None

    return loss, compute_gradient


@jax.jit
def ctc_loss(
    logits: jax.Array, logit_lengths: jax.Array, labels: jax.Array, label_lengths: jax.Array
) -> jax.Array:
    """Compute the negative log-probability of each label, summed over its alignments.

    Args:
        logits: (batch, time, classes). Class 0 is the blank.
        logit_lengths: (batch,), the number of frames that are not padding.
        labels: (batch, length), integer classes from 1.
        label_lengths: (batch,), the number of classes that are not padding.

    Returns:
        The losses, (batch,). A label that no path spells gets infinity, and a zero gradient.
    """
    batches = {logits.shape[:-2], logit_lengths.shape, labels.shape[:-1], label_lengths.shape}
    if logits.ndim != 3 or len(batches) != 1:
        raise InputError(
            "ctc_loss needs shapes (batch, time, classes), (batch,), (batch, length), (batch,), "
            f"not {logits.shape}, {logit_lengths.shape}, {labels.shape}, {label_lengths.shape}"
        )
    valid = jnp.arange(labels.shape[1]) < label_lengths[:, None]
    labels = jnp.where(valid, labels.astype(int), BLANK)
    spellable = jnp.all((labels > BLANK) & (labels < logits.shape[-1]), axis=1, where=valid)
    logits = logits.astype(jnp.promote_types(logits.dtype, jnp.float32))  # LOG_ZERO must fit
    losses = compute_lattice_loss(logits, logit_lengths, labels, label_lengths)
    return jnp.where(spellable, losses, jnp.inf)
