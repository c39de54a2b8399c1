"""Chapter 13's recogniser, against enumeration, chapter 10's max-product and plain loops."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from benchmarks import rcn_scipy
from course_utils.datasets import load_mnist
from course_utils.errors import InputError
from course_utils.models.graphical.belief_propagation import (
    PairwiseModel,
    compute_beliefs,
    run_tree_propagation,
)
from course_utils.models.rcn import classify, kernels, learn
from course_utils.models.rcn.classifier import compute_final_scores, detect_digit_edges
from course_utils.models.rcn.inference import explain_edges, score_explanation
from course_utils.models.rcn.kernels import run_fast_backward_pass, run_fast_forward_pass
from course_utils.models.rcn.templates import NO_EDGE, detect_edges, learn_template, sparsify_edges
from course_utils.models.shapes.laterals import count_violations
from tests.dispatches import count_device_events
from tools.definitions import load_definitions

TRAIN, VALIDATION, TEST = load_mnist()
seeds = st.integers(0, 2**32 - 1)
chapter = load_definitions("13")


def place_template(template, edges, pool_radius):
    return run_fast_backward_pass([template], edges, pool_radius)[0]


def sample_edges(rng, shape, density):
    return np.where(rng.random(shape) < density, rng.integers(0, 16, shape), -1).astype(np.int8)


def is_hit(edges, row, column, orientation):
    inside = 0 <= row < edges.shape[0] and 0 <= column < edges.shape[1]
    return inside and edges[row, column] in [(int(orientation) + step) % 16 for step in (-1, 0, 1)]


def build_hit_arrays(template, edges, pool_radius):
    offsets = range(-pool_radius, pool_radius + 1)
    return np.array(
        [
            [[is_hit(edges, row + a, column + b, orientation) for b in offsets] for a in offsets]
            for (row, column), orientation in zip(template.positions, template.orientations)
        ],
        float,
    )


def count_max_product_hits(template, edges, pool_radius):
    links = dict(zip(map(tuple, template.tree.pairs.tolist()), template.tree.radii))
    model = PairwiseModel(build_hit_arrays(template, edges, pool_radius), links)
    incoming = run_tree_propagation(
        model, lambda s, radius: ndimage.maximum_filter(s, 2 * int(radius) + 1)
    )
    return compute_beliefs(model, incoming)[0].max()


def test_a_disc_has_a_thin_closed_ring_of_edges_that_point_inwards():
    y, x = np.indices((41, 55)) - np.array([20, 30])[:, None, None]
    disc = 255 * np.clip(12.5 - np.hypot(y, x), 0, 1)
    edges, negative, faint = detect_edges(np.stack([disc, 255 - disc, disc / 5]))
    ring = edges != NO_EDGE
    assert np.abs(np.hypot(y, x)[ring] - 12).max() < 1
    assert ndimage.label(~ring)[1] == 2
    error = np.angle(np.exp(1j * np.pi / 8 * edges[ring]) / -(x + 1j * y)[ring])
    assert np.abs(error).max() < np.pi / 14
    assert np.array_equal(negative[ring], (edges[ring] + 8) % 16)
    assert np.all(faint == NO_EDGE)


@given(seeds, st.integers(1, 4))
def test_features_are_apart_and_every_edge_is_near_one(seed, spacing):
    edges = sample_edges(np.random.default_rng(seed), (9, 14), 0.4)
    features = sparsify_edges(edges, spacing)
    pixels = np.argwhere(edges >= 0)
    near = np.abs(pixels[:, None] - features).max(axis=-1) < spacing
    assert near.any(axis=1).all()
    is_feature = (pixels[:, None] == features).all(axis=-1).any(axis=1)
    assert is_feature.sum() == len(features) and np.all(near[is_feature].sum(axis=1) == 1)


@given(seeds)
def test_the_forward_pass_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    source = np.full((6, 9), NO_EDGE, np.int8)
    source[rng.integers(0, 6, 4), rng.integers(0, 9, 4)] = rng.integers(0, 16, 4)
    template = learn_template(source, stiffness=6)
    edges = sample_edges(rng, (6, 9), 0.7)
    features = len(template.positions)
    states = np.array(list(itertools.product(range(3), repeat=2 * features)))
    states = states.reshape(-1, features, 2)
    hits = build_hit_arrays(template, edges, 1)[np.arange(features), states[..., 0], states[..., 1]]
    best = hits.sum(axis=1)[count_violations(states, template.tree) == 0].max()
    assert run_fast_forward_pass([template], edges[None], 1).tolist() == [[best]]
    # On a tree the backward pass is exact too.
    tree = template._replace(laterals=template.tree)
    if len(template.laterals.radii) < features:
        assert (
            explain_edges(tree, place_template(tree, edges[None], 1), edges[None]).hits.sum()
            == best
        )


def test_the_forward_pass_equals_max_product_on_digits_across_stacks():
    templates = learn(*chapter.sample_examples(TRAIN, 1, 0)).templates
    edges = detect_digit_edges(TRAIN.images[:130])
    hits = run_fast_forward_pass(templates, edges, 6)
    for template, image in zip(range(10), [0, 1, 2, 31, 32, 64, 100, 127, 128, 129]):
        assert hits[image, template] == count_max_product_hits(templates[template], edges[image], 6)


@given(seeds, st.floats(0, 1), st.sampled_from([1.0, 3.0, 8.0]))
def test_every_placement_is_valid_whatever_the_image(seed, density, stiffness):
    rng = np.random.default_rng(seed)
    template = learn_template(sample_edges(rng, (14, 17), 0.3), stiffness, tolerance=2)
    placements = place_template(template, sample_edges(rng, (35, 14, 17), density), 4)
    assert placements.shape == (35, len(template.positions), 2)
    assert np.abs(placements).max() <= 4
    assert not count_violations(placements, template.laterals).any()


def test_a_template_finds_a_shifted_copy_of_itself():
    for edges in detect_digit_edges(TRAIN.images[:5]):
        template = learn_template(edges, 3)
        moved = np.roll(edges, (-2, 3), (0, 1))[None]
        explanation = explain_edges(template, place_template(template, moved, 6), moved)
        assert explanation.hits.all()
        assert explanation.explained.sum() >= 0.95 * np.sum(edges >= 0)


@given(seeds)
def test_each_edge_is_explained_once_by_any_feature_near_it(seed):
    rng = np.random.default_rng(seed)
    template = learn_template(sample_edges(rng, (7, 9), 0.5))
    edges = sample_edges(rng, (2, 7, 9), 0.6)
    placements = rng.integers(-4, 5, (2, len(template.positions), 2))
    explanation = explain_edges(template, placements, edges)
    for index, image in enumerate(edges):
        placed = list(zip(template.positions + placements[index], template.orientations))
        pixels = {
            (row + a, column + b)
            for (row, column), orientation in placed
            for a, b in itertools.product(range(-2, 3), repeat=2)
            if is_hit(image, row + a, column + b, orientation)
        }
        misses = sum(not is_hit(image, *point, orientation) for point, orientation in placed)
        assert set(zip(*np.nonzero(explanation.explained[index]))) == pixels
        assert score_explanation(explanation, 1.5)[index] == len(pixels) - 1.5 * misses


@pytest.mark.parametrize("rows", [8, 16])
def test_large_templates_and_thousands_of_edges_do_not_overflow(rows):
    source = np.full((64, 64), NO_EDGE, np.int8)
    source[: 2 * rows, :32] = 5
    template = learn_template(source, 3)
    features = 16 * rows  # 128 overflows int8, and 256 uint8
    full, blank = np.full((2, 64, 64), [[[5]], [[NO_EDGE]]], np.int8)
    edges = np.stack([full, blank, sample_edges(np.random.default_rng(0), (64, 64), 1)])
    hits = run_fast_forward_pass([template], edges, 1)[:, 0]
    assert hits.tolist() == [features, 0, count_max_product_hits(template, edges[2], 1)]
    if features == 256:
        placements = place_template(template, edges, 1)
        assert not count_violations(placements, template.laterals).any()
        assert explain_edges(template, placements, edges).hits.sum(axis=1)[:2].tolist() == [
            features,
            0,
        ]


def test_bad_input_gets_a_clear_error():
    digits = TRAIN.images[:2]
    blank = np.zeros((1, 28, 28), np.uint8)
    model = learn(digits, [5, 0])
    for call, message in [
        (lambda: classify(model, np.concatenate([digits, blank])), "image 2 is blank"),
        (lambda: learn(blank, [0]), "image 0 is blank"),
        (lambda: classify(model, digits / 255), "uint8"),
        (lambda: classify(model, digits[0]), r"\(count, 28, 28\)"),
        (lambda: classify(model, digits[:0]), "images is empty"),
        (lambda: learn(digits, [1]), r"labels must have shape \(2,\)"),
        (lambda: learn_template(np.zeros((60, 60), np.int8)), "got 900"),
        (lambda: learn_template(np.full((9, 9), NO_EDGE, np.int8)), "got 0"),
        (
            lambda: run_fast_forward_pass(model.templates, np.zeros((1, 9, 9), np.int8), 2),
            "hold no feature",
        ),
        (
            lambda: place_template(model.templates[0], np.zeros((1, 9, 9), np.int8), 2),
            "hold no feature",
        ),
        (lambda: run_fast_forward_pass(model.templates, blank, 41), "pool_radius must be"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_hundred_examples_classify_most_digits_with_string_labels():
    names = np.array(["zero", "one", "two", "three", "four", "five", "six", "seven", "8", "9"])
    images, labels = chapter.sample_examples(TRAIN, 10, 0)
    model = learn(images, names[labels])
    predictions = classify(model, VALIDATION.images[:128])
    assert np.mean(predictions == names[VALIDATION.labels[:128]]) > 0.9
    assert np.array_equal(classify(model, VALIDATION.images[60:100]), predictions[60:100])


@pytest.mark.slow
def test_noise_can_be_learned_and_recognised():
    noise = np.random.default_rng(0).integers(0, 256, (3, 28, 28), np.uint8)
    model = learn(noise, [7, 8, 9])
    assert min(len(template.positions) for template in model.templates) > 255
    assert classify(model, noise).tolist() == [7, 8, 9]


@pytest.mark.parametrize("block_size", [1, 4])
def test_batched_passes_equal_the_plain_ones_at_any_block_size(block_size, monkeypatch):
    """A block of several tasks, with unequal lengths, is what runs on a GPU."""
    monkeypatch.setitem(kernels.BLOCK_SIZES, jax.default_backend(), block_size)
    rng = np.random.default_rng(0)
    sources = [sample_edges(rng, (14, 17), density) for density in (0.3, 0.05, 0.5, 0.1)]
    sources.append(np.pad(np.int8([[3]]), [(5, 8), (5, 11)], constant_values=NO_EDGE))
    templates = [learn_template(s, stiffness, 2) for s, stiffness in zip(sources, [1, 1, 3, 8, 1])]
    rigid = templates[0].tree._replace(radii=0 * templates[0].tree.radii)
    templates[0] = templates[0]._replace(tree=rigid)
    edges = sample_edges(rng, (19, 14, 17), 0.5)
    shortlist = rng.random((19, 5)) < [0.3, 0, 1, 0.5, 0.2]
    hits = run_fast_forward_pass(templates, edges, 4)
    placements = run_fast_backward_pass(templates, edges, 4, shortlist)
    for index, template in enumerate(templates):
        expected = [chapter.run_plain_forward_pass(template, e, 4) for e in edges]
        assert hits[:, index].tolist() == expected
        selected = edges[shortlist[:, index]]
        expected = [chapter.run_plain_backward_pass(template, e, 4).tolist() for e in selected]
        assert placements[index].tolist() == expected


def test_dispatches_and_transfers_do_not_grow_with_templates_or_images(tmp_path):
    def count_events(template_count, image_count):
        model = learn(TRAIN.images[:template_count], np.zeros(template_count))
        return count_device_events(lambda: classify(model, TRAIN.images[:image_count]), tmp_path)

    expected = count_events(5, 1)
    assert (expected["dispatches"], expected["to host"]) == (2, 2)
    assert count_events(40, 1) == count_events(40, 100) == expected


def test_the_scipy_baseline_gives_the_same_scores():
    model = learn(TRAIN.images[:15], np.zeros(15))
    edges = detect_digit_edges(VALIDATION.images[:12])
    expected = compute_final_scores(model, edges)
    assert np.array_equal(rcn_scipy.compute_final_scores(model, edges), expected)


@pytest.mark.slow
def test_a_hundred_examples_reach_ninety_per_cent_on_the_test_set():
    model = learn(*chapter.sample_examples(TRAIN, 10, 0))
    assert np.mean(classify(model, TEST.images) == TEST.labels) >= 0.9
