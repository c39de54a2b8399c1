"""Contour descriptors and the parts made of them.

Generated from notebooks/11_rcn_generator.ipynb; edit that.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage import measure

from course_utils.models.shapes.laterals import round_up_to_multiple

ANGLE_COUNT = 16
OUTER_CHANNEL_COUNT = 2 * ANGLE_COUNT  # These lie on the outline; the rest are internal edges.


def build_descriptor_patches() -> np.ndarray:
    """Signed distances (48, 3, 3). An internal edge's signs only tell its two sides apart."""
    angles = np.arange(ANGLE_COUNT)[:, None, None] * np.pi / ANGLE_COUNT  # anticlockwise
    rows, columns = np.mgrid[-1:2, -1:2]
    left = np.clip(-rows * np.cos(angles) - columns * np.sin(angles), -1, 1).round(6)
    return np.concatenate([left, -left, left]).astype(np.float32)


PATCHES = build_descriptor_patches()


PART_SIZE = 8  # edges


class Contour(NamedTuple):
    """The edges along one line, in order."""

    points: np.ndarray  # (edges, 2)
    channels: np.ndarray  # (edges,)
    closed: bool


def place_edges(line: np.ndarray, internal: bool) -> Contour:
    """Place edges along a line (vertices, 2), evenly and at most 1.5 pixels apart."""
    closed = np.allclose(line[0], line[-1])
    arc_length = np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1).cumsum()
    edge_count = round_up_to_multiple(arc_length[-1] / 1.5 + 1, PART_SIZE)
    stops = np.linspace(0, arc_length[-1], edge_count, endpoint=not closed)

    def interpolate_points(distances: np.ndarray) -> np.ndarray:
        period = arc_length[-1] if closed else None
        return np.array([np.interp(distances, arc_length, axis, period=period) for axis in line.T])

    dy, dx = interpolate_points(stops + 1.5) - interpolate_points(stops - 1.5)
    heading = np.round(np.arctan2(-dy, dx) * ANGLE_COUNT / np.pi).astype(np.int32)
    heading %= OUTER_CHANNEL_COUNT
    channels = OUTER_CHANNEL_COUNT + heading % ANGLE_COUNT if internal else heading
    return Contour(interpolate_points(stops).T.round().astype(np.int32), channels, closed)


def trace_contours(image: np.ndarray) -> list[Contour]:
    """The contours of an image (height, width): 0 is the background, 1, 2, ... are regions."""
    image = np.pad(image, 1)  # so that an outline at the border still closes

    def blur_mask(mask: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(mask.astype(float), sigma=1, mode="constant")

    # At exactly a half, a straight side would lie midway between two pixels and round either way.
    outer = measure.find_contours(blur_mask(image > 0), 0.51, positive_orientation="high")
    lines = [(line, False) for line in outer]
    for a, b in itertools.combinations(np.unique(image[image > 0]), 2):
        difference = blur_mask(image == a) - blur_mask(image == b)
        borders = measure.find_contours(difference, 0, mask=np.isin(image, (a, b)))
        lines += [(line, True) for line in borders]
    return [place_edges(line - 1, internal) for line, internal in lines if len(line) > PART_SIZE]


def build_descriptor_map(
    points: np.ndarray, channels: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Switch on one bit for each edge that lands on the canvas: (height, width, 48)."""
    points = points.reshape(-1, 2)
    visible = np.all((points >= 0) & (points < size), axis=1)
    descriptor_map = np.zeros((*size, len(PATCHES)), bool)
    descriptor_map[*points[visible].T, channels.ravel()[visible]] = True
    return descriptor_map


def scatter_add_patches(descriptor_map: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """Add up each active bit's patch (48, 3, 3), centred on the bit: (height, width)."""
    height, width, _ = descriptor_map.shape
    rows, columns, channels = np.unravel_index(np.flatnonzero(descriptor_map), descriptor_map.shape)
    row_offsets, column_offsets = np.indices((3, 3))[..., None]
    total = np.zeros((height + 2, width + 2), np.float32)
    values = patches[channels].transpose(1, 2, 0)
    np.add.at(total, (rows + row_offsets, columns + column_offsets), values)
    return total[1:-1, 1:-1]


IS_OUTER = (np.arange(len(PATCHES)) < OUTER_CHANNEL_COUNT)[:, None, None]
VOTES = PATCHES * IS_OUTER  # Internal edges cast no votes.


def flood_fill(descriptor_map: np.ndarray) -> np.ndarray:
    """Fill the outlines of `descriptor_map` geometrically: True inside, (height, width)."""
    votes = scatter_add_patches(descriptor_map, VOTES)
    boundary = scatter_add_patches(descriptor_map, IS_OUTER * np.ones_like(VOTES)) > 0
    components, _ = ndimage.label(~boundary)
    signs = np.sign(np.bincount(components.ravel(), ndimage.uniform_filter(votes, 3).ravel()))
    signs[components[0, 0]] = -1
    signed_mask = np.where(boundary, votes.clip(-1, 1), signs[components])
    return ndimage.gaussian_filter(signed_mask, sigma=1.4) > -0.03  # A tie counts as inside.


class Parts(NamedTuple):
    """The children of some part features."""

    offsets: np.ndarray  # (parts, edges, 2), from each part's anchor
    channels: np.ndarray  # (parts, edges) descriptors

    def select_rows(self, indices: np.ndarray) -> "Parts":
        return Parts(self.offsets[indices], self.channels[indices])


def cut_parts(contours: Sequence[Contour]) -> tuple[np.ndarray, Parts]:
    """The anchors (parts, 2) and the parts that make up some contours."""
    points = np.concatenate([contour.points for contour in contours]).reshape(-1, PART_SIZE, 2)
    channels = np.concatenate([contour.channels for contour in contours]).reshape(-1, PART_SIZE)
    anchors = points.mean(axis=1).round().astype(np.int32)
    return anchors, Parts(points - anchors[:, None], channels)


def compute_match_costs(parts: Parts, entries: Parts) -> np.ndarray:
    """The cost of replacing each part by each entry, (parts, entries); infinite if not allowed."""
    differences = np.abs(parts.offsets[:, None] - entries.offsets)
    shifts = np.maximum(differences[..., 0], differences[..., 1])
    channels = parts.channels[:, None]
    is_outer = channels < OUTER_CHANNEL_COUNT
    period = np.where(is_outer, OUTER_CHANNEL_COUNT, ANGLE_COUNT)
    rotations = np.abs((channels - entries.channels + period // 2) % period - period // 2)
    same_kind = is_outer == (entries.channels < OUTER_CHANNEL_COUNT)
    allowed = (shifts <= 1) & (rotations <= 3) & same_kind
    return np.where(allowed.all(axis=-1), (shifts + rotations).sum(axis=-1), np.inf)


def learn_dictionary(parts: Parts) -> Parts:
    """Choose entries greedily until every part has one that can stand in for it."""
    covers = np.isfinite(compute_match_costs(parts, parts))
    uncovered = np.ones(len(covers), bool)
    selected_indices = []
    while uncovered.any():
        selected_indices.append(covers[uncovered].sum(axis=0).argmax())
        uncovered &= ~covers[:, selected_indices[-1]]
    return parts.select_rows(np.array(selected_indices))
