"""The RCN digit classifier.

Generated from notebooks/13_rcn_recognition.ipynb; edit that.
"""

from typing import NamedTuple

import numpy as np
from jax.typing import ArrayLike
from PIL import Image
from scipy.special import softmax

from course_utils.errors import InputError
from course_utils.models.rcn.inference import explain_edges, score_explanation
from course_utils.models.rcn.kernels import run_fast_backward_pass, run_fast_forward_pass
from course_utils.models.rcn.templates import NO_EDGE, Template, detect_edges, learn_template


def upsample_digits(images: np.ndarray) -> np.ndarray:
    """Resize uint8 `images` (batch, 28, 28) to 56×56, and add a black margin of two pixels."""
    images = np.asarray(images)
    if images.dtype != np.uint8 or images.shape[1:] != (28, 28):
        raise InputError(f"images must be uint8 (count, 28, 28), got {images.dtype} {images.shape}")
    matrix = np.asarray(Image.fromarray(np.eye(28, dtype=np.float32)).resize((28, 56)))
    return np.pad(matrix @ images @ matrix.T, ((0, 0), (2, 2), (2, 2)))


def detect_digit_edges(images: np.ndarray) -> np.ndarray:
    """Return edge maps (count, 60, 60) of uint8 `images` (count, 28, 28); none may be blank."""
    if not len(images):
        raise InputError(f"images is empty: got shape {np.shape(images)}")
    starts = range(0, len(images), 32)  # small batches stay in the processor's cache
    edges = np.concatenate([detect_edges(upsample_digits(images[i : i + 32])) for i in starts])
    if (is_blank := np.all(edges == NO_EDGE, axis=(1, 2))).any():
        raise InputError(f"image {is_blank.argmax()} is blank or too faint: it has no edges")
    return edges


class Recogniser(NamedTuple):
    """One template for each training image, and the settings for matching them."""

    templates: list[Template]
    labels: np.ndarray  # (templates,)
    pool_radius: int
    shortlist_length: int = 10
    miss_cost: float = 2.0  # in explained pixels
    temperature: float = 12.0  # a lead of this many pixels multiplies a template's weight by e


def learn(images: np.ndarray, labels: ArrayLike) -> Recogniser:
    """Learn one RCN template from each image.

    Args:
        images: uint8 digits (count, 28, 28), light on dark.
        labels: Their labels (count,), of any type that sorts.

    Returns:
        The recogniser, for `classify`.
    """
    labels = np.array(labels)
    if labels.shape != (len(images),):
        raise InputError(f"labels must have shape ({len(images)},), got {labels.shape}")
    edge_maps = detect_digit_edges(images)
    if len(labels) < 5 * len(np.unique(labels)):
        templates = [learn_template(edges, stiffness=1.5) for edges in edge_maps]
        return Recogniser(templates, labels, pool_radius=12, miss_cost=4.0)
    return Recogniser([learn_template(e, stiffness=3) for e in edge_maps], labels, pool_radius=6)


def compute_forward_scores(model: Recogniser, edges: np.ndarray) -> np.ndarray:
    """Return each template's hits in `edges`, less three for each miss: (batch, templates)."""
    hits = run_fast_forward_pass(model.templates, edges, model.pool_radius)
    return hits - 3 * ([len(template.positions) for template in model.templates] - hits)


def compute_final_scores(model: Recogniser, edges: np.ndarray) -> np.ndarray:
    """Return the scores after explaining away, (batch, templates); -inf if not shortlisted."""
    ranks = np.argsort(-compute_forward_scores(model, edges), axis=1, kind="stable").argsort(axis=1)
    shortlist = ranks < model.shortlist_length
    placements = run_fast_backward_pass(model.templates, edges, model.pool_radius, shortlist)
    scores = np.full(shortlist.shape, -np.inf)
    for i in np.flatnonzero(shortlist.any(axis=0)):
        explanation = explain_edges(model.templates[i], placements[i], edges[shortlist[:, i]])
        scores[shortlist[:, i], i] = score_explanation(explanation, model.miss_cost)
    return scores


def compute_class_probabilities(model: Recogniser, scores: np.ndarray) -> np.ndarray:
    """Convert final `scores` to probabilities (batch, classes), with the classes sorted."""
    membership = model.labels[:, None] == np.unique(model.labels)
    return softmax(scores / model.temperature, axis=1) @ membership


def classify(model: Recogniser, images: np.ndarray) -> np.ndarray:
    """Predict the label whose templates best explain each image.

    Args:
        model: The result of `learn`.
        images: uint8 digits (count, 28, 28), light on dark.

    Returns:
        The predicted labels (count,).
    """
    batches = np.split(detect_digit_edges(images), range(1024, len(images), 1024))
    votes = [compute_class_probabilities(model, compute_final_scores(model, b)) for b in batches]
    return np.unique(model.labels)[np.concatenate(votes).argmax(axis=1)]
