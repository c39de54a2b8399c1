"""Learning shapes and sampling scenes with the RCN.

Generated from notebooks/11_rcn_generator.ipynb; edit that.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from course_utils.errors import InputError
from course_utils.models.shapes.contours import (
    PART_SIZE,
    PATCHES,
    Contour,
    Parts,
    build_descriptor_map,
    compute_match_costs,
    cut_parts,
    learn_dictionary,
    trace_contours,
)
from course_utils.models.shapes.laterals import (
    EDGE_POOL_RADIUS,
    MAX_POOL_RADIUS,
    NO_LATERALS,
    Adjacency,
    Laterals,
    add_lateral,
    build_adjacency,
    compute_path_limits,
    learn_laterals,
    round_up_to_multiple,
    sample_pool_batch,
)


def learn_edge_laterals(contours: Sequence[Contour]) -> Laterals:
    """Chain each contour's edges together, then link near neighbours that the chains miss."""
    chains = []
    first = 0
    for contour in contours:
        indices = first + np.arange(len(contour.points))
        links = np.stack([indices, np.roll(indices, -1)], axis=1)
        chains.append(links if contour.closed else links[:-1])
        first += len(indices)
    pairs = np.concatenate(chains)
    points = np.concatenate([contour.points for contour in contours])
    given = Laterals(pairs, np.ones(len(pairs), np.int32))
    return learn_laterals(points, stiffness=3, tolerance=4, max_distance=7, given=given)


class Shape(NamedTuple):
    """One channel of the top layer: its children, theirs, and the laterals of both layers."""

    anchors: np.ndarray  # (parts, 2), from the class's own position
    entries: np.ndarray  # (parts,) channels of the part layer
    parts: Parts  # the dictionary's rows for those entries
    residuals: np.ndarray  # (parts, edges, 2): true offsets minus the dictionary's
    edge_laterals: Laterals
    edge_adjacency: Adjacency
    part_laterals: Laterals
    part_adjacency: Adjacency


def relearn_part_laterals(shape: Shape, stiffness: float) -> Shape:
    """Learn the shape's part laterals afresh, never looser than its edges can follow."""
    if not stiffness > 0:
        raise InputError(f"stiffness must be positive: got {stiffness}")
    count = len(shape.anchors)
    residuals = shape.residuals.reshape(-1, 2)
    edge_limits = np.asarray(shape.edge_adjacency.limits)[: len(residuals), : len(residuals)]
    differences = np.maximum(*(np.abs(axis[:, None] - axis) for axis in residuals.T))
    slack = 2 * EDGE_POOL_RADIUS + edge_limits - differences
    caps = slack.reshape(count, PART_SIZE, count, PART_SIZE).min(axis=(1, 3))

    laterals = learn_laterals(shape.anchors, stiffness, tolerance=2.5)
    limits = compute_path_limits(laterals, count)
    while (too_loose := np.argwhere(limits > caps)).size:
        a, b = too_loose[caps[tuple(too_loose.T)].argmin()]
        limits = add_lateral(limits, a, b, caps[a, b])
        radii = np.concatenate([laterals.radii, [caps[a, b]]])
        laterals = Laterals(np.vstack([laterals.pairs, (a, b)]), radii)
    adjacency = build_adjacency(laterals, len(shape.part_adjacency.limits), multiple=8)
    return shape._replace(part_laterals=laterals, part_adjacency=adjacency)


POOL_RADIUS = 8
STIFFNESS = 5.0
MAX_PARTS = 288  # a class's matrix of edge limits grows with the square of this


def learn_shape(image: np.ndarray, dictionary: Parts, stiffness: float) -> Shape:
    """Describe one image by the dictionary's entries, and learn its laterals."""
    contours = trace_contours(image)
    anchors, parts = cut_parts(contours)
    entries = compute_match_costs(parts, dictionary).argmin(axis=1)
    matched = dictionary.select_rows(entries)
    capacity = round_up_to_multiple(len(anchors), 48)
    edge_laterals = learn_edge_laterals(contours)
    shape = Shape(
        anchors=anchors - np.array(image.shape) // 2,
        entries=entries,
        parts=matched,
        residuals=parts.offsets - matched.offsets,
        edge_laterals=edge_laterals,
        edge_adjacency=build_adjacency(edge_laterals, capacity * PART_SIZE),
        part_laterals=NO_LATERALS,
        part_adjacency=build_adjacency(NO_LATERALS, capacity),
    )
    return relearn_part_laterals(shape, stiffness)


def learn_shapes(
    images: Mapping[str, np.ndarray], stiffness: float = STIFFNESS
) -> tuple[dict[str, Shape], Parts]:
    """Learn one class from each image, and the dictionary of parts that they share.

    Args:
        images: Each class's name and its integer image (height, width), in which 0 is the
            background and 1, 2, ... are regions.
        stiffness: The distance between two parts for each pixel of relative displacement allowed.

    Returns:
        Each class's `Shape` by name, and the dictionary.
    """
    contours = []
    for name, image in images.items():
        traced = trace_contours(image)
        count = sum(len(contour.points) for contour in traced) // PART_SIZE
        if not 1 <= count <= MAX_PARTS:
            raise InputError(f"{name}: its outline has {count} parts; expected 1 to {MAX_PARTS}")
        contours += traced
    dictionary = learn_dictionary(cut_parts(contours)[1])
    return {name: learn_shape(images[name], dictionary, stiffness) for name in images}, dictionary


class Sample(NamedTuple):
    """The choices of both pooling layers, and where they put the edges."""

    part_displacements: np.ndarray  # (parts, 2)
    edge_displacements: np.ndarray  # (parts, edges, 2)
    points: np.ndarray  # (parts, edges, 2), from the class's own position


def sample_shapes(
    key: jax.Array, shape: Shape, count: int, pool_radius: int = POOL_RADIUS
) -> list[Sample]:
    """Sample `count` valid placements of the parts and edges of `shape`."""
    if not 0 <= pool_radius <= MAX_POOL_RADIUS:
        raise InputError(f"the pool radius must be from 0 to {MAX_POOL_RADIUS}: got {pool_radius}")
    part_count = len(shape.anchors)
    padding = [(0, len(shape.part_adjacency.limits) - part_count), (0, 0), (0, 0)]
    layers = shape.part_adjacency, shape.edge_adjacency
    batch = sample_pool_batch(key, count, *layers, np.pad(shape.residuals, padding), pool_radius)
    parts, edges = (np.asarray(displacements)[:, :part_count] for displacements in batch)
    points = (shape.anchors + parts)[:, :, None] + shape.parts.offsets + edges
    return list(map(Sample, parts, edges, points))


def sample_scene(
    key: jax.Array,
    objects: Sequence[tuple[Shape, int, int]],
    size: tuple[int, int],
    reach: int = POOL_RADIUS,
) -> np.ndarray:
    """Sample each object of a scene, and combine their descriptors.

    Args:
        key: A JAX random key.
        objects: Each object's (shape, row, column), with shapes from `learn_shapes`.
        size: The canvas's (height, width). Edges that fall outside it are dropped.
        reach: The part pools' radius in pixels, from 0 to 12.

    Returns:
        The descriptor map, bool (height, width, 48).
    """
    scene = np.zeros((*size, len(PATCHES)), bool)
    for index, (shape, row, column) in enumerate(objects):
        [sample] = sample_shapes(jax.random.fold_in(key, index), shape, 1, reach)
        scene |= build_descriptor_map(sample.points + (row, column), shape.parts.channels, size)
    return scene
