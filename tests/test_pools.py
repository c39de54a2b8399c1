"""Pools, laterals and their samplers, against brute force."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.models.shapes.laterals import (
    NO_LATERALS,
    NO_LIMIT,
    Laterals,
    add_lateral,
    build_adjacency,
    compute_path_limits,
    count_violations,
    find_midpoint_placement,
    learn_laterals,
    run_lateral_sweeps,
    sample_placement,
)
from tools.definitions import load_definitions

decode_displacement = load_definitions("11").decode_displacement
encode_displacement = load_definitions("11").encode_displacement
POOLS = 6
pool = st.integers(0, POOLS - 1)
link = st.tuples(pool, pool, st.integers(0, 4)).filter(lambda link: link[0] != link[1])
seeds = st.integers(0, 2**31 - 1)


def build_laterals(links):
    table = np.array(links, np.int32).reshape(-1, 3)
    return Laterals(table[:, :2], table[:, 2])


graphs = st.lists(link, max_size=10).map(build_laterals)  # loops, duplicates and loose pools too


def run_floyd_warshall(laterals, pools):
    limits = np.where(np.eye(pools), 0, NO_LIMIT)
    for (a, b), radius in zip(*laterals):
        limits[a, b] = limits[b, a] = min(limits[a, b], radius)
    for via in range(pools):
        limits = np.minimum(limits, limits[:, [via]] + limits[[via]])
    return limits


def list_valid_placements(laterals, choices):
    options = np.array(list(itertools.product(*choices)))
    for (a, b), radius in zip(*laterals):
        options = options[np.abs(options[:, a] - options[:, b]) <= radius]
    return options


def test_states_are_in_row_major_order():
    expected = list(itertools.product(range(-2, 3), repeat=2))
    np.testing.assert_array_equal(decode_displacement(np.arange(25), 2), expected)
    np.testing.assert_array_equal(encode_displacement(np.array(expected), 2), np.arange(25))


def test_violations_are_counted_once_a_lateral_on_either_axis():
    laterals = build_laterals([(0, 1, 1), (1, 2, 2)])
    placements = [[(0, 0), (1, -1), (3, 1)], [(0, 0), (0, 2), (0, 0)], [(0, 0), (2, 2), (-1, 2)]]
    assert count_violations(np.array(placements), laterals).tolist() == [0, 1, 2]
    assert count_violations(np.array(placements), NO_LATERALS).tolist() == [0, 0, 0]


@given(graphs, link)
def test_limits_are_shortest_paths_also_when_updated(laterals, new):
    limits = compute_path_limits(laterals, POOLS)
    np.testing.assert_array_equal(limits, run_floyd_warshall(laterals, POOLS))
    more = Laterals(np.vstack([laterals.pairs, new[:2]]), np.hstack([laterals.radii, new[2:]]))
    np.testing.assert_array_equal(add_lateral(limits, *new), run_floyd_warshall(more, POOLS))


@given(graphs, st.integers(0, 12), seeds)
def test_sampled_placements_are_valid_and_within_the_pool_radius(laterals, pool_radius, seed):
    limits = compute_path_limits(laterals, POOLS)
    placement = np.asarray(sample_placement(jax.random.key(seed), limits, pool_radius))
    assert count_violations(placement, laterals) == 0
    assert np.abs(placement).max() <= pool_radius


@pytest.mark.slow
def test_every_valid_placement_can_be_sampled():
    laterals = build_laterals([(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 0, 2)])
    keys = jax.random.split(jax.random.key(0), 5000)
    sampled = jax.vmap(sample_placement, (0, None, None))(keys, compute_path_limits(laterals, 4), 2)
    valid = list_valid_placements(laterals, [range(-2, 3)] * 4)
    for axis in (0, 1):
        np.testing.assert_array_equal(np.unique(np.asarray(sampled)[..., axis], axis=0), valid)


@given(graphs, seeds)
def test_the_midpoint_placement_averages_the_extreme_valid_ones(laterals, seed):
    rng = np.random.default_rng(seed)
    low, high = rng.integers(-3, 1, (POOLS, 2)), rng.integers(0, 2, (POOLS, 2))
    middle = np.asarray(find_midpoint_placement(low, high, compute_path_limits(laterals, POOLS)))
    assert count_violations(middle, laterals) == 0
    for axis in (0, 1):
        valid = list_valid_placements(laterals, map(range, low[:, axis], high[:, axis] + 1))
        np.testing.assert_array_equal(middle[:, axis], (valid.min(0) + valid.max(0)) // 2)


@given(graphs)
def test_linked_pools_never_share_a_group(laterals):
    masks = np.asarray(build_adjacency(laterals, POOLS).group_masks)
    np.testing.assert_array_equal(masks.sum(axis=0), 1)
    groups = masks.argmax(axis=0)
    assert all(groups[a] != groups[b] for a, b in laterals.pairs)


@pytest.mark.parametrize("penalty_weight", [pytest.param(0.0, marks=pytest.mark.slow), 1.5])
def test_gibbs_sweeps_reach_the_enumerated_joint_distribution(penalty_weight):
    laterals = build_laterals([(0, 1, 1), (1, 2, 2), (2, 0, 2)])  # an odd loop needs three groups
    centres = np.array([[0, 1], [1, 0], [-1, 0]])
    uniform_samples = np.random.default_rng(0).random((10_000, 12, 3, 2), np.float32)
    adjacency = build_adjacency(laterals, 3)
    options = {"pool_radius": 1, "penalty_weight": penalty_weight, "max_pool_radius": 2}
    sampled = jax.jit(
        jax.vmap(lambda u: run_lateral_sweeps(u, 0 * centres, centres, adjacency, **options))
    )(uniform_samples)
    for axis in (0, 1):
        valid = list_valid_placements(laterals, [range(c - 1, c + 2) for c in centres[:, axis]])
        penalty = sum(((valid[:, a] - valid[:, b]) / r) ** 2 for (a, b), r in zip(*laterals))
        weights = np.exp(-penalty_weight * penalty)
        frequencies = np.all(np.asarray(sampled)[:, None, :, axis] == valid, axis=-1).mean(axis=0)
        assert frequencies.sum() == pytest.approx(1)
        np.testing.assert_allclose(frequencies, weights / weights.sum(), atol=0.015)


@given(seeds, st.sampled_from([(2, 4, 30), (5, 2.5, np.inf)]))
def test_learned_laterals_follow_the_rule_with_paths_found_afresh(seed, rule):
    stiffness, tolerance, max_distance = rule
    positions = np.random.default_rng(seed).integers(0, 50, (12, 2))
    pairs = itertools.combinations(range(12), 2)
    links = []
    for distance, a, b in sorted(
        (np.linalg.norm(positions[a] - positions[b]), a, b) for a, b in pairs
    ):
        limit = run_floyd_warshall(build_laterals(links), 12)[a, b]
        radius = max(1, np.ceil(distance / stiffness))
        if (
            distance <= max_distance
            and limit > radius
            and limit >= tolerance * (distance / stiffness)
        ):
            links.append((a, b, radius))
    learned = learn_laterals(positions, *rule)
    np.testing.assert_array_equal(np.column_stack(learned), np.reshape(links, (-1, 3)))


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_features_need_no_laterals(count):
    assert learn_laterals(np.zeros((count, 2)), 2, 4).pairs.shape == (0, 2)
