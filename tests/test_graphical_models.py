"""Chapter 10's inference, against sums over every assignment."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import logsumexp, softmax

from course_utils.models.graphical.belief_propagation import (
    PairwiseModel,
    compute_beliefs,
    compute_exact_marginals,
    compute_max_product_message,
    decode_assignment,
    run_loopy_propagation,
    run_tree_propagation,
    score_assignment,
)
from course_utils.models.graphical.potts import (
    Potts,
    compute_local_scores,
    convert_to_pairwise,
    run_gibbs_sampler,
    sample_labels,
)
from tools.definitions import load_definitions

compute_sum_product_message = load_definitions("10").compute_sum_product_message
find_map_assignment = load_definitions("10").find_map_assignment


@st.composite
def generate_trees(draw):
    """Random trees whose whole-number scores make ties common, with some pairs forbidden."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    variables, states = draw(st.integers(1, 6)), draw(st.integers(2, 3))
    names, pairwise = rng.permutation(variables).tolist(), {}
    for child in range(1, variables):
        table = rng.choice([-np.inf, -1, 0, 1], (states, states))
        table[0, 0] = 0  # keeps one assignment possible
        pairwise[tuple(rng.permutation([names[child], names[rng.integers(child)]]))] = table
    return PairwiseModel(rng.integers(-1, 2, (variables, states)).astype(float), pairwise)


def build_score_tensor(model):
    """Every assignment's score, with one axis for each variable."""
    variables, states = model.unary.shape
    scores = np.zeros((states,) * variables)
    for x in np.ndindex(scores.shape):
        scores[x] = sum(model.unary[a, state] for a, state in enumerate(x))
        scores[x] += sum(table[x[a], x[b]] for (a, b), table in model.pairwise.items())
    return scores


def reduce_by_variable(scores, reduce):
    rows = (np.moveaxis(scores, a, 0).reshape(len(scores), -1) for a in range(scores.ndim))
    return np.array([reduce(row, axis=1) for row in rows])


def sample_grid(seed, labels, height, width):
    rng = np.random.default_rng(seed)
    shapes = (labels, height, width), (height, width - 1), (height - 1, width)
    return Potts(*(rng.uniform(-1, 1, shape).astype(np.float32) for shape in shapes))


@given(generate_trees())
def test_sum_product_and_enumeration_give_the_marginals(model):
    expected = reduce_by_variable(build_score_tensor(model), logsumexp)
    np.testing.assert_allclose(
        compute_beliefs(model, run_tree_propagation(model, compute_sum_product_message)),
        expected,
        atol=1e-9,
    )
    np.testing.assert_allclose(compute_exact_marginals(model), softmax(expected, axis=1), atol=1e-9)
    loopy = compute_beliefs(
        model, run_loopy_propagation(model, compute_sum_product_message, iteration_count=1)
    )
    np.testing.assert_allclose(softmax(loopy, axis=1), softmax(expected, axis=1), atol=1e-9)


@given(generate_trees())
def test_max_product_decodes_a_best_assignment_despite_ties(model):
    scores, messages = (
        build_score_tensor(model),
        run_tree_propagation(model, compute_max_product_message),
    )
    best = decode_assignment(model, messages)
    assert scores[tuple(best)] == scores[tuple(find_map_assignment(model))] == scores.max()
    np.testing.assert_array_equal(
        compute_beliefs(model, messages), reduce_by_variable(scores, np.max)
    )


def test_loop_messages_change_the_answer_that_a_tree_would_give():
    agree = 2 * np.eye(2)
    chain = PairwiseModel(np.array([[3, 0], [0, 0.1], [0, 3.2]]), {(0, 1): agree, (1, 2): agree})
    ring = chain._replace(pairwise=chain.pairwise | {(2, 0): agree})
    assert decode_assignment(
        chain, run_tree_propagation(chain, compute_max_product_message)
    ).tolist() == [0, 1, 1]
    assert decode_assignment(
        ring, run_loopy_propagation(ring, compute_max_product_message, iteration_count=10)
    ).tolist() == [1, 1, 1]
    assert find_map_assignment(ring).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("links", "message"), [([(0, 1), (1, 2), (2, 0)], "loop"), ([(0, 1)], "no path")]
)
def test_a_model_that_is_not_a_tree_is_refused(links, message):
    with pytest.raises(ValueError, match=message):
        run_tree_propagation(
            PairwiseModel(np.zeros((3, 2)), dict.fromkeys(links, np.eye(2))),
            compute_max_product_message,
        )


def test_a_message_function_may_take_a_radius_as_its_potential():
    def compute_sliding_maximum(scores, radius):
        return ndimage.maximum_filter(scores, 2 * int(radius) + 1, mode="constant", cval=-np.inf)

    unary, radii = np.random.default_rng(0).normal(size=(3, 4, 4)), {(1, 0): 1, (1, 2): 2}
    positions = np.array(list(np.ndindex(4, 4)))
    distances = np.abs(positions[:, None] - positions).max(axis=-1)
    tables = {link: np.where(distances <= radius, 0, -np.inf) for link, radius in radii.items()}
    model = PairwiseModel(unary, radii)
    best = decode_assignment(
        model, run_tree_propagation(model, compute_sliding_maximum), compute_sliding_maximum
    )
    np.testing.assert_array_equal(
        best, find_map_assignment(PairwiseModel(unary.reshape(3, 16), tables))
    )


def test_local_scores_are_the_changes_in_the_total_score():
    grid, labels = sample_grid(0, 3, 3, 4), np.random.default_rng(1).integers(3, size=(3, 4))
    model, local = (
        convert_to_pairwise(grid),
        np.asarray(jax.jit(compute_local_scores)(grid, labels)),
    )
    for label, (row, column) in itertools.product(range(3), np.ndindex(3, 4)):
        changed = labels.copy()
        changed[row, column] = label
        gain = score_assignment(model, changed.ravel()) - score_assignment(model, labels.ravel())
        own = local[:, row, column]
        assert own[label] - own[labels[row, column]] == pytest.approx(gain, abs=1e-5)


def test_labels_are_sampled_in_proportion_and_forbidden_ones_never():
    scores = 500 + np.array([-np.inf, 0, np.log(3), -np.inf], np.float32)
    sampled = jax.jit(sample_labels)(scores[:, None], np.arange(1000, dtype=np.float32) / 1000)
    np.testing.assert_allclose(np.bincount(sampled, minlength=4), [0, 250, 750, 0], atol=1)
    assert set(np.unique(sampled)) == {1, 2}


def test_gibbs_sampling_reaches_the_joint_distribution():
    grid = sample_grid(2, 2, 2, 3)
    run = np.asarray(
        run_gibbs_sampler(jax.random.key(0), grid, np.zeros((2, 3), np.int32), 100_000)
    )
    counts = np.bincount(np.ravel_multi_index(run.reshape(-1, 6).T, (2,) * 6), minlength=64)
    expected = softmax(build_score_tensor(convert_to_pairwise(grid)).ravel())
    assert np.abs(counts / len(run) - expected).sum() < 0.04


def test_enumeration_refuses_a_model_that_would_fill_the_memory():
    with pytest.raises(ValueError, match=r"40\^120 assignments exceed"):
        compute_exact_marginals(PairwiseModel(np.zeros((120, 40)), {}))
