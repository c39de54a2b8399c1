"""Chapter 13's two passes in NumPy and SciPy, vectorised over images: the RCN's speed baseline.

It does the same work as `models.rcn.classify`, with the same edge detector, templates, pool radius,
shortlist, message schedule and scoring. Only the two passes are written differently.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from course_utils.models.rcn.classifier import (
    Recogniser,
    compute_class_probabilities,
    detect_digit_edges,
)
from course_utils.models.rcn.inference import explain_edges, score_explanation
from course_utils.models.rcn.templates import NO_EDGE, ORIENTATIONS, Template, match_orientation
from course_utils.models.shapes.laterals import Laterals


def build_hit_windows(edges: np.ndarray, pool_radius: int) -> np.ndarray:
    """Return the hits of every possible pool: (orientation, batch, row, column, side, side)."""
    padded = np.pad(edges, [(0, 0)] + 2 * [(pool_radius, pool_radius)], constant_values=NO_EDGE)
    hits = match_orientation(padded, np.arange(ORIENTATIONS, dtype=np.int8)[:, None, None, None])
    return sliding_window_view(hits, 2 * (2 * pool_radius + 1,), (2, 3))


def compute_beliefs(
    template: Template, links: Laterals, windows: np.ndarray, images: np.ndarray
) -> np.ndarray:
    """Send a message inwards along each of `links`: beliefs (features, images, side, side)."""
    rows, columns = template.positions.T[..., None]
    beliefs = windows[template.orientations[:, None], images, rows, columns].astype(np.int32)
    for (receiver, sender), radius in zip(links.pairs[::-1], links.radii[::-1].tolist()):
        size = (1, 2 * radius + 1, 2 * radius + 1)
        beliefs[receiver] += ndimage.maximum_filter(beliefs[sender], size, mode="nearest")
    return beliefs


def decode_placements(template: Template, beliefs: np.ndarray) -> np.ndarray:
    """Select each pool's best state within its bounds: placements (images, features, 2)."""
    feature_count, image_count, side, _ = beliefs.shape
    offsets = np.arange(side) - side // 2
    high = np.full((feature_count, image_count, 2), side // 2)
    low = -high
    for pool, belief in enumerate(beliefs):
        parent = low[template.parents[pool], ..., None] if pool else 0
        allowed = (low[pool, ..., None] <= offsets) & (offsets <= high[pool, ..., None])
        costs = np.where(allowed, np.abs(offsets - parent), np.inf)
        scores = 2.0 * side * belief - costs[:, 0, :, None] - costs[:, 1, None]
        selected = offsets[np.stack(np.divmod(scores.reshape(image_count, -1).argmax(1), side), 1)]
        low = np.maximum(low, selected - template.limits[pool, :, None, None])
        high = np.minimum(high, selected + template.limits[pool, :, None, None])
    return low.swapaxes(0, 1)


def compute_final_scores(model: Recogniser, edges: np.ndarray) -> np.ndarray:
    """Return the scores after explaining away, (batch, templates); -inf if not shortlisted."""
    windows = build_hit_windows(edges, model.pool_radius)
    roots = (compute_beliefs(t, t.tree, windows, np.arange(len(edges)))[0] for t in model.templates)
    hits = np.stack([root.max(axis=(1, 2)) for root in roots], axis=1)
    misses = [len(template.positions) for template in model.templates] - hits
    shortlists = np.argsort(3 * misses - hits, axis=1, kind="stable")[:, : model.shortlist_length]
    scores = np.full(hits.shape, -np.inf)
    for index in np.unique(shortlists):
        template = model.templates[index]
        images = np.flatnonzero(np.any(shortlists == index, axis=1))
        beliefs = compute_beliefs(template, template.laterals, windows, images)
        explanation = explain_edges(template, decode_placements(template, beliefs), edges[images])
        scores[images, index] = score_explanation(explanation, model.miss_cost)
    return scores


def classify(model: Recogniser, images: np.ndarray) -> np.ndarray:
    """Predict the labels (count,) of uint8 `images` (count, 28, 28)."""
    scores = compute_final_scores(model, detect_digit_edges(images))
    return np.unique(model.labels)[compute_class_probabilities(model, scores).argmax(axis=1)]
