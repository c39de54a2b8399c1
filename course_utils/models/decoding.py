"""Greedy and beam-search decoders for CTC.

Generated from notebooks/06_ctc.ipynb; edit that.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from course_utils.errors import InputError
from course_utils.models.ctc.reference import BLANK


@jax.jit
def greedy_decode(logits: jax.Array, logit_lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Take the likeliest class of each frame, and collapse that path.

    Args:
        logits: (batch, time, classes). Class 0 is the blank.
        logit_lengths: The number of valid frames, (batch,).

    Returns:
        Labels (batch, time), padded with blanks, and their lengths (batch,).
    """
    batch, frames, _ = logits.shape
    path = logits.argmax(axis=-1)
    previous = jnp.pad(path, ((0, 0), (1, 0)), constant_values=BLANK)[:, :-1]
    starts = (path != BLANK) & (path != previous) & (jnp.arange(frames) < logit_lengths[:, None])
    indices = jnp.arange(batch)[:, None], jnp.where(starts, starts.cumsum(axis=1) - 1, frames)
    return jnp.full_like(path, BLANK).at[indices].set(path, mode="drop"), starts.sum(axis=1)


type Label = tuple[int, ...]


class Beam(NamedTuple):
    prefixes: list[Label]
    blank: np.ndarray  # for each prefix, the log-probability of its paths that end in a blank
    char: np.ndarray  # and of those that end in a character


def score_extensions(beam: Beam, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return both sums after one more `frame` (classes,), each as (prefixes, classes)."""
    last = [prefix[-1] if prefix else BLANK for prefix in beam.prefixes]
    total = np.logaddexp(beam.blank, beam.char)
    char = total[:, None] + frame
    char[np.arange(len(last)), last] = beam.blank + frame[last]  # a double needs a blank between
    char[:, BLANK] = beam.char + frame[last]  # otherwise the repeat is merged
    blank = np.full_like(char, -np.inf)
    blank[:, BLANK] = total + frame[BLANK]
    return blank, char


def advance_beam(beam: Beam, frame: np.ndarray, width: int) -> Beam:
    """Extend `beam` by one `frame` (classes,), merge duplicates, and keep the best `width`."""
    blank, char = score_extensions(beam, frame)
    prefix_rows = {prefix: row for row, prefix in enumerate(beam.prefixes)}
    for prefix, row in prefix_rows.items():
        if prefix and prefix[:-1] in prefix_rows:
            duplicate = prefix_rows[prefix[:-1]], prefix[-1]
            char[row, BLANK] = np.logaddexp(char[row, BLANK], char[duplicate])
            char[duplicate] = -np.inf
    scores = np.logaddexp(blank, char).ravel()
    best = np.argsort(-scores, kind="stable")[:width]
    rows, added = np.unravel_index(best[scores[best] > -np.inf], char.shape)
    prefixes = [beam.prefixes[r] + (() if k == BLANK else (int(k),)) for r, k in zip(rows, added)]
    return Beam(prefixes, blank[rows, added], char[rows, added])


def beam_search(logits: np.ndarray | jax.Array, width: int = 8) -> list[tuple[Label, float]]:
    """Find the likeliest labels by CTC prefix beam search.

    Args:
        logits: (time, classes), for one example. Class 0 is the blank.
        width: The number of prefixes kept at each frame.

    Returns:
        Up to `width` pairs of a label and a lower bound on its log-probability, the best first.
    """
    logits = np.asarray(logits, float)
    if logits.ndim != 2 or width < 1 or not np.isfinite(logits.max(axis=-1)).all():
        raise InputError("beam_search needs `logits` (time, classes) with no NaN, and `width` >= 1")
    beam = Beam([()], np.array([0.0]), np.array([-np.inf]))
    for frame in logits - np.logaddexp.reduce(logits, axis=1, keepdims=True):
        beam = advance_beam(beam, frame, width)
    return list(zip(beam.prefixes, np.logaddexp(beam.blank, beam.char).tolist()))
