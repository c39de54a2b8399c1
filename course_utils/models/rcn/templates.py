"""Edge detection and template learning.

Generated from notebooks/13_rcn_recognition.ipynb; edit that.
"""

import math
from typing import NamedTuple

import jax
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.sparse import csgraph

from course_utils.errors import InputError
from course_utils.models.shapes.laterals import Laterals, compute_path_limits, learn_laterals


def compute_image_gradient(images: np.ndarray, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradient's magnitude and angle in `images` (batch, height, width), 0 to 255."""
    images = np.asarray(images, np.float32) / 255
    vertical = ndimage.gaussian_filter(images, blur, order=(1, 0), mode="nearest", axes=(1, 2))
    horizontal = ndimage.gaussian_filter(images, blur, order=(0, 1), mode="nearest", axes=(1, 2))
    step_magnitude = 1 / (blur * math.sqrt(2 * math.pi))  # of a blurred step from 0 to 1
    return np.sqrt(vertical**2 + horizontal**2) / step_magnitude, np.arctan2(vertical, horizontal)


ORIENTATIONS = 16
NO_EDGE = -1


def detect_edges(images: np.ndarray, blur: float = 1.5, threshold: float = 0.3) -> np.ndarray:
    """Return int8 edge maps (batch, height, width): an orientation, or NO_EDGE, at each pixel."""
    magnitude, angle = compute_image_gradient(images, blur)
    patches = sliding_window_view(np.pad(magnitude, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    directions = np.rint(angle / (np.pi / 4)).astype(np.int8) % 4
    is_maximum = np.zeros(magnitude.shape, bool)
    for direction, (row, column) in enumerate([(0, 1), (1, 1), (1, 0), (1, -1)]):
        ahead, behind = patches[..., 1 + row, 1 + column], patches[..., 1 - row, 1 - column]
        is_maximum |= (directions == direction) & (magnitude >= ahead) & (magnitude > behind)
    orientations = np.rint(angle / (2 * np.pi / ORIENTATIONS)).astype(np.int8) % ORIENTATIONS
    return np.where(is_maximum & (magnitude >= threshold), orientations, NO_EDGE)


def match_orientation[Array: (np.ndarray, jax.Array)](edges: Array, orientation: Array) -> Array:
    """Return where `edges` holds `orientation` or one of its two neighbours on the circle."""
    return (edges != NO_EDGE) & ((edges - orientation + 1) & (ORIENTATIONS - 1) <= 2)


def sparsify_edges(edges: np.ndarray, spacing: int = 2) -> np.ndarray:
    """Return positions (features, 2) in `edges`, no two closer than `spacing` on both axes."""
    available = edges != NO_EDGE
    positions = []
    for row, column in np.argwhere(available).tolist():
        if available[row, column]:
            positions.append((row, column))
            available[row : row + spacing, max(column - spacing + 1, 0) : column + spacing] = False
    return np.array(positions, np.int32).reshape(-1, 2)


def find_spanning_tree(positions: np.ndarray, laterals: Laterals) -> tuple[np.ndarray, np.ndarray]:
    """Return the features in depth-first order, and a mask of the `laterals` in the tree."""
    first, second = laterals.pairs.T
    lengths = np.zeros((len(positions), len(positions)))
    lengths[first, second] = np.linalg.norm(positions[first] - positions[second], axis=1)
    order, parents = csgraph.depth_first_order(csgraph.minimum_spanning_tree(lengths), 0, False)
    return order, (parents[first] == second) | (parents[second] == first)


class Template(NamedTuple):
    """One example's contour. Laterals are (earlier, later) features, sorted by the later."""

    positions: np.ndarray  # (features, 2): the centre of each pool
    orientations: np.ndarray  # (features,)
    laterals: Laterals
    tree: Laterals  # (parent, child) for child = 1, 2, ...
    parents: np.ndarray  # (features,); feature 0 is the root, and its own parent
    limits: np.ndarray  # (features, features), from `compute_path_limits`


MAX_FEATURES = 500  # the time to learn is cubic in the number of features


def learn_template(
    edges: np.ndarray, stiffness: float = 2.0, tolerance: float = 4.0, spacing: int = 2
) -> Template:
    """Learn a template from `edges` (height, width), the edge map of one clean image."""
    positions = sparsify_edges(edges, spacing)
    if not 1 <= len(positions) <= MAX_FEATURES:
        raise InputError(f"a template needs 1 to {MAX_FEATURES} features, got {len(positions)}")
    laterals = learn_laterals(positions, stiffness, tolerance)
    order, tree_mask = find_spanning_tree(positions, laterals)
    pairs = np.sort(np.argsort(order)[laterals.pairs], axis=1)  # with the new indices
    rank = np.argsort(pairs[:, 1], kind="stable")
    laterals = Laterals(pairs[rank].astype(np.int32), laterals.radii[rank])
    tree = Laterals(*(array[tree_mask[rank]] for array in laterals))
    parents = np.insert(tree.pairs[:, 0], 0, 0)
    limits = compute_path_limits(laterals, len(positions))
    return Template(positions[order], edges[*positions[order].T], laterals, tree, parents, limits)
