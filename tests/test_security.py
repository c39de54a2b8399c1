"""Chapter 19's byte plots, embeddings and logos, against loops and scikit-learn."""

import hashlib
from itertools import permutations
from pathlib import Path

import jax
import numpy as np
import pytest
from flax import nnx
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from course_utils.datasets import DATA
from course_utils.errors import InputError
from course_utils.models.training import predict
from course_utils.sample_data.binaries import (
    FAMILIES,
    list_compiled_files,
    remove_near_duplicates,
    sample_ngram_hashes,
)
from course_utils.sample_data.brands import LOGO_SIZE, render_logo, render_page, sample_brands
from tools.definitions import load_definitions

ch19 = load_definitions("19")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_this_installation_has_enough_compiled_files():
    assert sum(len(list_compiled_files(family)) >= 5 for family in FAMILIES) >= 5


@pytest.mark.parametrize("name", ["no_such_package", "string", "json", "math"])
def test_only_a_package_has_compiled_files(name):
    with pytest.raises(InputError, match=name):
        list_compiled_files(name)


def test_compiled_files_are_a_packages_own_extension_modules():
    assert Path(np.random.mtrand.__file__) in list_compiled_files("numpy.random")
    assert {path.parent.name for path in list_compiled_files("numpy.random")} == {"random"}
    assert not any(".libs" in str(path) for path in list_compiled_files("scipy"))
    assert len(list_compiled_files("scikit-image")) >= 30  # in `_skimage2` from version 0.27


def test_a_shifted_and_edited_copy_is_a_near_duplicate(rng):
    original, other = rng.integers(0, 256, (2, 50_000), np.uint8)
    copy = np.concatenate([other[:3], original[:40_000], other[:5_000]])
    unique = remove_near_duplicates([original, copy, other])
    assert [id(data) for data in unique] == [id(original), id(other)]
    assert sample_ngram_hashes(original[:5]) == set()


def test_a_byte_plot_runs_row_by_row_and_fills_its_last_row():
    plot = ch19.build_byte_plot(np.arange(1, 8, dtype=np.uint8), 3)
    assert plot.tolist() == [[1, 2, 3], [4, 5, 6], [7, 0, 0]]


def test_histograms_times_an_embedding_equal_the_mean_embedding(rng):
    data = rng.integers(0, 200, 32 * 50, np.uint8)
    embedding = rng.normal(size=(256, 3))
    expected = embedding[data].reshape(32, 50, 3).mean(axis=1)
    np.testing.assert_allclose(ch19.compute_chunk_histograms(data) @ embedding, expected, atol=1e-6)


def test_balanced_accuracy_agrees_with_scikit_learn(rng):
    labels, predictions = rng.choice(3, (2, 100), p=[0.7, 0.2, 0.1])
    expected = balanced_accuracy_score(labels, predictions)
    assert ch19.compute_balanced_accuracy(labels, predictions) == pytest.approx(expected)


def test_batches_hold_equal_groups_of_different_examples():
    labels = np.repeat([3, 5, 8, 9], [20, 3, 4, 3])
    batches = ch19.sample_balanced_batches(
        np.arange(30), labels, class_count=3, class_size=3, seed=0
    )
    for _ in range(10):
        indices, batch_labels = next(batches)
        assert (labels[indices] == batch_labels).all() and len(set(indices)) == 9
        assert np.unique(batch_labels, return_counts=True)[1].tolist() == [3, 3, 3]


def test_triplet_loss_agrees_with_a_loop_over_triplets(rng):
    embeddings = rng.normal(size=(8, 3))
    labels = np.array([0, 0, 0, 1, 1, 2, 2, 3])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    losses = [
        np.sum((embeddings[a] - embeddings[p]) ** 2)
        - np.sum((embeddings[a] - embeddings[n]) ** 2)
        + 0.2
        for a, p, n in permutations(range(8), 3)
        if labels[a] == labels[p] != labels[n]
    ]
    expected = np.mean([loss for loss in losses if loss > 0])
    assert jax.jit(ch19.compute_triplet_loss)(embeddings, labels) == pytest.approx(
        expected, abs=1e-5
    )


def test_separated_groups_have_no_loss_and_no_gradient():
    labels = np.array([0, 0, 1, 1])
    loss, gradients = jax.jit(jax.value_and_grad(ch19.compute_triplet_loss))(
        np.eye(2)[labels], labels
    )
    assert loss == 0 and not np.any(gradients)


def test_embeddings_have_unit_length_and_ignore_exposure(rng):
    images = rng.random((3, 24, 22, 1), np.float32)
    model = ch19.Embedder((24, 22), rngs=nnx.Rngs(0))
    embeddings = predict(model, images)
    np.testing.assert_allclose(np.linalg.norm(embeddings, axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(predict(model, 0.5 * images + 0.3), embeddings, atol=1e-2)


def test_pairs_are_sorted_into_genuine_and_impostor():
    genuine, impostor = ch19.compute_pair_distances(
        np.array([[0.0], [1], [5]]), np.array([7, 7, 2])
    )
    assert genuine.tolist() == [1] and impostor.tolist() == [5, 4]


def test_auc_agrees_with_scikit_learn_despite_ties(rng):
    genuine, impostor = rng.integers(0, 8, 40), rng.integers(3, 12, 70)
    expected = roc_auc_score(np.arange(110) >= 40, np.concatenate([genuine, impostor]))
    assert ch19.compute_auc(genuine, impostor) == pytest.approx(expected)


def test_a_threshold_keeps_to_its_rate_despite_ties(rng):
    for impostor in (rng.random(500), rng.integers(0, 30, 500)):
        threshold = ch19.find_threshold(impostor, 0.05)
        assert np.mean(impostor < threshold) <= 0.05 <= np.mean(impostor <= threshold)


def test_eigenfaces_agree_with_scikit_learn(rng):
    images = rng.random((20, 4, 3, 1))
    expected = PCA(5).fit(images.reshape(20, -1)).components_
    overlaps = ch19.compute_eigenfaces(images, 5).reshape(5, -1) @ expected.T
    np.testing.assert_allclose(np.abs(overlaps), np.eye(5), atol=1e-6)


def test_the_hash_agrees_with_explicit_cosines(rng):
    images = rng.random((2, 12, 12, 1))
    cosines = np.cos(np.pi * np.outer(np.arange(8), np.arange(12) + 0.5) / 12)
    for image, bits in zip(images[..., 0], ch19.compute_perceptual_hash(images)):
        coefficients = (cosines @ image @ cosines.T).ravel()
        assert (bits == (coefficients > np.median(coefficients))).all()


def test_brands_are_distinct_reserved_and_repeatable(rng):
    brands = sample_brands(rng, 500)
    assert len({brand.domain for brand in brands}) == 500
    assert all(brand.domain.endswith(".example") for brand in brands)
    assert brands == sample_brands(np.random.default_rng(0), 500)


def test_a_page_knows_where_its_logo_is(rng):
    for brand in sample_brands(rng, 5):
        logo = render_page(brand, brand.domain, rng).logo
        assert logo.shape == (LOGO_SIZE, LOGO_SIZE)
        assert np.corrcoef(logo.ravel(), render_logo(brand, rng).ravel())[0, 1] > 0.95


def test_the_faces_are_intact():
    digest = hashlib.sha256((DATA / "orl_faces.npz").read_bytes()).hexdigest()
    assert digest == "22f929a2dff9138278b453f04d8b793ce9e2a0edc2ae8a13adbfddd2c5adfc59"
