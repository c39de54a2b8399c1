"""The plain forward and backward passes, and explaining away.

Generated from notebooks/13_rcn_recognition.ipynb; edit that.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from course_utils.models.graphical.belief_propagation import (
    PairwiseModel,
    compute_beliefs,
    compute_message,
    initialize_messages,
    run_tree_propagation,
)
from course_utils.models.rcn.templates import NO_EDGE, Template, match_orientation
from course_utils.models.shapes.laterals import Laterals


def build_pairwise_model(
    template: Template, links: Laterals, edges: np.ndarray, pool_radius: int
) -> PairwiseModel:
    """Return a model with hits (features, rows, columns) as unaries, and `links`' radii."""
    padded = np.pad(edges, pool_radius, constant_values=NO_EDGE)
    windows = sliding_window_view(padded, 2 * (2 * pool_radius + 1,))[*template.positions.T]
    hits = match_orientation(windows, template.orientations[:, None, None])
    return PairwiseModel(1.0 * hits, dict(zip(map(tuple, links.pairs.tolist()), links.radii)))


def compute_lateral_message(belief: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Return the maximum of `belief` (rows, columns) within `radius` of each state."""
    return ndimage.maximum_filter(belief, 2 * int(radius) + 1, mode="nearest")


def list_displacements(pool_radius: int) -> np.ndarray:
    """Return the (row, column) displacement of each state of a pool: (states, 2)."""
    return np.indices(2 * (2 * pool_radius + 1,)).reshape(2, -1).T - pool_radius


def run_plain_forward_pass(template: Template, edges: np.ndarray, pool_radius: int) -> int:
    """Return the maximum hits of the template's tree in one edge map (height, width)."""
    model = build_pairwise_model(template, template.tree, edges, pool_radius)
    incoming = run_tree_propagation(model, compute_lateral_message)
    return int(compute_beliefs(model, incoming)[0].max())


def run_plain_backward_pass(template: Template, edges: np.ndarray, pool_radius: int) -> np.ndarray:
    """Return a valid placement (features, 2) of `template` in one edge map (height, width)."""
    model = build_pairwise_model(template, template.laterals, edges, pool_radius)
    incoming = initialize_messages(model)
    for a, b in template.laterals.pairs[::-1].tolist():
        incoming[a][b] = compute_message(model, incoming, b, a, compute_lateral_message)

    options = list_displacements(pool_radius)
    low, high = (np.full(template.positions.shape, bound) for bound in (-pool_radius, pool_radius))
    for pool, belief in enumerate(compute_beliefs(model, incoming)):
        parent = low[template.parents[pool]] if pool else 0
        allowed = np.all((low[pool] <= options) & (options <= high[pool]), axis=1)
        scores = belief.ravel() - np.abs(options - parent).sum(axis=1) / 1000
        selected = options[np.where(allowed, scores, -np.inf).argmax()]
        low = np.maximum(low, selected - template.limits[pool, :, None])
        high = np.minimum(high, selected + template.limits[pool, :, None])
    return low


class Explanation(NamedTuple):
    """What a placed template accounts for in each image."""

    hits: np.ndarray  # (batch, features): the feature lies on a matching edge
    explained: np.ndarray  # (batch, height, width): some feature explains this edge pixel


def explain_edges(
    template: Template, placements: np.ndarray, edges: np.ndarray, radius: int = 2
) -> Explanation:
    """Mark the matching `edges` within `radius` of each feature under `placements`."""
    margin = radius + int(np.abs(placements).max(initial=1))
    interior = np.s_[:, margin:-margin, margin:-margin]
    count, height, width = edges.shape
    padded = np.full((count, height + 2 * margin, width + 2 * margin), NO_EDGE, np.int8)
    padded[interior] = edges
    centres = (template.positions + placements + margin) @ [padded.shape[2], 1]
    centres += padded[0].size * np.arange(count)[:, None]
    offsets = list_displacements(radius) @ [padded.shape[2], 1]
    indices = centres[..., None] + offsets  # (batch, features, 25)
    matches = match_orientation(padded.take(indices), template.orientations[:, None])
    explained = np.zeros(padded.shape, bool)
    explained.put(indices[matches], True)
    return Explanation(matches[..., len(offsets) // 2], explained[interior])


def score_explanation(explanation: Explanation, miss_cost: float) -> np.ndarray:
    """Return the number of edge pixels explained, less `miss_cost` for each miss: (batch,)."""
    return explanation.explained.sum(axis=(1, 2)) - miss_cost * np.sum(~explanation.hits, axis=1)
