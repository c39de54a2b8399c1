"""Pools, lateral constraints and their samplers.

Generated from notebooks/11_rcn_generator.ipynb; edit that.
"""

import itertools
import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from scipy.sparse import csgraph

from course_utils.models.graphical.potts import sample_labels


class Laterals(NamedTuple):
    """Each pair of pools may differ in displacement by at most its radius, on each axis."""

    pairs: np.ndarray  # (laterals, 2) pool indices
    radii: np.ndarray  # (laterals,)


NO_LATERALS = Laterals(np.zeros((0, 2), np.int32), np.zeros(0, np.int32))


def count_violations(placement: ArrayLike, laterals: Laterals) -> np.ndarray:
    """Count the `laterals` that each `placement` (..., pools, 2) violates."""
    placement = np.asarray(placement)
    first, second = laterals.pairs.T
    difference = np.abs(placement[..., first, :] - placement[..., second, :]).max(axis=-1)
    return np.sum(difference > laterals.radii, axis=-1)


NO_LIMIT = 10_000  # exceeds any relative displacement


def compute_path_limits(laterals: Laterals, pool_count: int) -> np.ndarray:
    """Bound each pair's relative displacement by the shortest path over radii: (pools, pools)."""
    radii = np.full((pool_count, pool_count), np.inf)
    np.minimum.at(radii, tuple(laterals.pairs.T), laterals.radii)
    graph = csgraph.csgraph_from_dense(radii, null_value=np.inf)
    return np.minimum(csgraph.shortest_path(graph, directed=False), NO_LIMIT).astype(np.int32)


def tighten_bounds(
    low: jax.Array, high: jax.Array, limits: jax.Array, displacement: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Shrink every pool's interval (pools, 2) once one pool has chosen its `displacement` (2,).

    `limits` (pools,) is that pool's row of the path limits.
    """
    margins = limits[:, None]
    return jnp.maximum(low, displacement - margins), jnp.minimum(high, displacement + margins)


@jax.jit
def sample_placement(key: jax.Array, limits: jax.Array, pool_radius: ArrayLike) -> jax.Array:
    """Sample displacements (pools, 2) within ±`pool_radius` that respect the path `limits`."""
    order_key, uniform_key = jax.random.split(key)
    order = jax.random.permutation(order_key, len(limits))
    uniform_samples = jax.random.uniform(uniform_key, (len(limits), 2))

    def place_pool(step: int, bounds: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        low, high = bounds
        pool = order[step]
        offset = (uniform_samples[step] * (high[pool] - low[pool] + 1)).astype(jnp.int32)
        return tighten_bounds(low, high, limits[pool], low[pool] + offset)

    widest = jnp.full((len(limits), 2), pool_radius, jnp.int32)
    low, _ = jax.lax.fori_loop(0, len(limits), place_pool, (-widest, widest))
    return low  # Every interval has shrunk to one point.


def find_midpoint_placement(low: jax.Array, high: jax.Array, limits: jax.Array) -> jax.Array:
    """The valid placement (pools, 2) midway between the lowest and the highest valid ones."""
    margins = limits.astype(jnp.float32)  # Floats are exact here, and faster to reduce.
    lowest = jnp.max(low.T[:, None] - margins, axis=-1)
    highest = jnp.min(high.T[:, None] + margins, axis=-1)
    return (lowest + highest).T.astype(jnp.int32) // 2


def score_lateral(difference: ArrayLike, radius: ArrayLike, penalty_weight: ArrayLike) -> jax.Array:
    """Score a relative displacement on one axis: a quadratic penalty inside a hard limit."""
    penalty = jnp.square(jnp.divide(difference, radius)) * penalty_weight
    return jnp.where(jnp.abs(difference) <= radius, -penalty, -jnp.inf)


class Adjacency(NamedTuple):
    """One pooling layer's laterals, as arrays of fixed shape."""

    limits: jax.Array  # (pools, pools)
    neighbours: jax.Array  # (slots, pools)
    radii: jax.Array  # (slots, pools)
    group_masks: jax.Array  # (groups, pools); no two linked pools share a group


def round_up_to_multiple(count: float, multiple: int) -> int:
    """The first positive multiple that is at least `count`."""
    return multiple * max(1, math.ceil(count / multiple))


def build_adjacency(laterals: Laterals, pool_count: int, multiple: int = 4) -> Adjacency:
    """Tabulate `laterals`, with the slot count and the group count padded to a `multiple`."""
    links: list[list[tuple[int, int]]] = [[] for _ in range(pool_count)]
    for (first, second), radius in zip(laterals.pairs, laterals.radii, strict=True):
        links[first].append((second, radius))
        links[second].append((first, radius))
    slot_count = round_up_to_multiple(max(map(len, links)), multiple)
    table = np.full((slot_count, pool_count, 2), (0, NO_LIMIT), np.int32)
    groups = np.full(pool_count, -1)
    for pool, pool_links in enumerate(links):
        table[: len(pool_links), pool] = np.reshape(pool_links, (-1, 2))
        used = {groups[neighbour] for neighbour, _ in pool_links}
        groups[pool] = next(group for group in itertools.count() if group not in used)
    masks = groups == np.arange(round_up_to_multiple(groups.max() + 1, multiple))[:, None]
    limits = compute_path_limits(laterals, pool_count)
    return Adjacency(*jax.device_put((limits, table[..., 0], table[..., 1], masks)))


def run_lateral_sweeps(
    uniform_samples: jax.Array,
    placement: jax.Array,
    centres: jax.Array,
    adjacency: Adjacency,
    *,
    pool_radius: ArrayLike,
    penalty_weight: float,
    max_pool_radius: int,
) -> jax.Array:
    """Resample a valid `placement` (pools, 2), each pool within ±`pool_radius` of its centre.

    `uniform_samples` is (sweeps, pools, 2). `max_pool_radius` fixes the array shapes.
    """
    offsets = jnp.arange(-max_pool_radius, max_pool_radius + 1)[:, None]
    group_count = len(adjacency.group_masks)

    def sweep_axis(uniform: jax.Array, initial: jax.Array, centres: jax.Array) -> jax.Array:
        def resample_group(step: int, current: jax.Array) -> jax.Array:
            options = centres + offsets  # (offsets, pools)
            differences = options[:, None] - current[adjacency.neighbours]
            scores = score_lateral(differences, adjacency.radii, penalty_weight).sum(axis=1)
            scores = jnp.where(jnp.abs(offsets) <= pool_radius, scores, -jnp.inf)
            sampled = options[0] + sample_labels(scores, uniform[step // group_count])
            return jnp.where(adjacency.group_masks[step % group_count], sampled, current)

        return jax.lax.fori_loop(0, len(uniform) * group_count, resample_group, initial)

    return jax.vmap(sweep_axis, in_axes=-1, out_axes=-1)(uniform_samples, placement, centres)


MAX_POOL_RADIUS = 12
EDGE_POOL_RADIUS = 2


def sample_pools(
    key: jax.Array, parts: Adjacency, edges: Adjacency, residuals: ArrayLike, pool_radius: ArrayLike
) -> tuple[jax.Array, jax.Array]:
    """Sample each part's displacement (parts, 2), then each edge's own (parts, edges, 2)."""
    placement_key, part_key, edge_key = jax.random.split(key, 3)
    initial = sample_placement(placement_key, parts.limits, pool_radius)
    part_displacements = run_lateral_sweeps(
        jax.random.uniform(part_key, (2, *initial.shape)),
        initial,
        jnp.zeros_like(initial),
        parts,
        pool_radius=pool_radius,
        penalty_weight=2.0,
        max_pool_radius=MAX_POOL_RADIUS,
    )
    centres = (part_displacements[:, None] - residuals).reshape(-1, 2)
    low, high = centres - EDGE_POOL_RADIUS, centres + EDGE_POOL_RADIUS
    totals = run_lateral_sweeps(
        jax.random.uniform(edge_key, (10, *centres.shape)),
        find_midpoint_placement(low, high, edges.limits),
        centres,
        edges,
        pool_radius=EDGE_POOL_RADIUS,
        penalty_weight=4.0,
        max_pool_radius=EDGE_POOL_RADIUS,
    )
    return part_displacements, (totals - centres).reshape(len(initial), -1, 2)


@partial(jax.jit, static_argnames="count")
def sample_pool_batch(key: jax.Array, count: int, *arguments: Any) -> tuple[jax.Array, jax.Array]:
    """Call `sample_pools(key, *arguments)` with `count` keys, and stack the results."""
    sample_all = jax.vmap(sample_pools, in_axes=(0, None, None, None, None))
    return sample_all(jax.random.split(key, count), *arguments)


def add_lateral(limits: np.ndarray, first: int, second: int, radius: int) -> np.ndarray:
    """Update the path `limits` for one new lateral, which a path may cross either way."""
    via_lateral = limits[:, first, None] + radius + limits[second]
    return np.minimum(limits, np.minimum(via_lateral, via_lateral.T))


def learn_laterals(
    positions: np.ndarray,
    stiffness: float,
    tolerance: float,
    max_distance: float = np.inf,
    given: Laterals = NO_LATERALS,
) -> Laterals:
    """Link features at positions (pools, 2), nearest pairs first, adding to `given`."""
    distances = np.linalg.norm(positions[:, None] - positions[None], axis=-1)
    near = np.argwhere(np.triu(distances <= max_distance, k=1))
    near = near[np.argsort(distances[tuple(near.T)], kind="stable")]
    allowances = distances[tuple(near.T)] / stiffness
    limits = compute_path_limits(given, len(positions))
    pairs = given.pairs.tolist()
    radii = given.radii.tolist()
    for (first, second), allowed in zip(near.tolist(), allowances.tolist(), strict=True):
        radius = max(1, math.ceil(allowed))
        if limits[first, second] >= max(tolerance * allowed, radius + 1):
            limits = add_lateral(limits, first, second, radius)
            pairs.append([first, second])
            radii.append(radius)
    return Laterals(np.array(pairs, np.int32).reshape(-1, 2), np.array(radii, np.int32))
