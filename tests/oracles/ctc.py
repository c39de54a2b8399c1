"""CTC in float64 NumPy, by brute force and by the textbook recursions."""

from itertools import groupby, product

import numpy as np
from scipy.special import log_softmax, logsumexp


def collapse_path(path):
    return tuple(int(symbol) for symbol, _ in groupby(path) if symbol)


def group_paths_by_label(logits):
    """label -> (paths (count, time), their log-probabilities)."""
    frames, classes = logits.shape
    log_probs = log_softmax(np.asarray(logits, float), axis=-1)
    groups = {}
    for path in product(range(classes), repeat=frames):
        groups.setdefault(collapse_path(path), []).append(path)
    arrays = {label: np.array(paths, int) for label, paths in groups.items()}
    return {k: (paths, log_probs[np.arange(frames), paths].sum(1)) for k, paths in arrays.items()}


def compute_by_enumeration(logits, label):
    """One example's loss and gradient."""
    paths, scores = group_paths_by_label(logits).get(tuple(label), (None, [-np.inf]))
    total = logsumexp(scores)
    if total == -np.inf:
        return np.inf, np.zeros(logits.shape)
    targets = np.einsum("p,ptc->tc", np.exp(scores - total), np.eye(logits.shape[1])[paths])
    return -total, np.exp(log_softmax(np.asarray(logits, float), axis=-1)) - targets


def compute_by_recursion(logits, label):
    """One example's loss and gradient, for a label that fits."""
    log_probs = log_softmax(np.asarray(logits, float), axis=-1)
    states = np.zeros(2 * len(label) + 1, int)
    states[1::2] = label

    def compute_arrivals(emissions, states):
        table = np.full((len(emissions) + 1, len(states)), -np.inf)
        table[0, :2] = 0
        skips = np.flatnonzero(states[2:] != states[:-2])
        for t, frame in enumerate(emissions):
            table[t + 1] = alpha = table[t] + frame
            table[t + 1, 1:] = np.logaddexp(alpha[1:], alpha[:-1])
            table[t + 1, skips + 2] = np.logaddexp(table[t + 1, skips + 2], alpha[skips])
        return table[:-1]

    emissions = log_probs[:, states]
    beta = compute_arrivals(emissions[::-1, ::-1], states[::-1])[::-1, ::-1]
    joint = compute_arrivals(emissions, states) + emissions + beta
    total = logsumexp(joint[0])
    return -total, np.exp(log_probs) - np.exp(joint - total) @ np.eye(logits.shape[1])[states]
