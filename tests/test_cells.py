"""Chapter 15's tools and models, against explicit loops, SciPy, scikit-image and scikit-learn."""

import jax
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.filters import gabor_kernel
from sklearn.linear_model import Ridge

from course_utils.datasets import Digits
from course_utils.models.features import hmax, neocognitron
from course_utils.models.features.stimuli import (
    build_gabor_bank,
    build_gabor_filter,
    build_grating,
    extract_patches,
    load_grey_photos,
    pad_to_canvas,
    render_videos,
    sample_patches,
    sample_random_walk,
    transform_images,
)
from course_utils.models.probe import fit_readout, probe
from tools.definitions import load_definitions

ch15 = load_definitions("15")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


def get_window(maps, row, column, size):
    """The part of a centred window that lies inside (height, width, ...)."""
    half = int(size) // 2
    return maps[max(row - half, 0) : row + half + 1, max(column - half, 0) : column + half + 1]


def test_poses_match_scipy_transforms(rng):
    image = np.pad(rng.random((5, 5), np.float32), 3)
    poses = np.float32(
        [[1.5, -2, 0, 0], [0, 0, 0.4, 0], [0, 0, 0, np.log(2)], [2, 0, np.pi / 2, 0]]
    )
    expected = [
        ndimage.shift(image, (1.5, -2), order=1),
        ndimage.rotate(image, np.degrees(0.4), reshape=False, order=1),
        ndimage.affine_transform(image, [0.5, 0.5], offset=2.5, order=1),
        np.roll(np.rot90(image), 2, axis=0),
    ]
    assert_close(transform_images(np.stack([image] * 4), poses, 11), expected)
    assert_close(render_videos(image[None], poses[None], 5)[0], np.array(expected)[:, 3:8, 3:8])


def test_any_image_that_fits_is_centred_on_the_canvas():
    padded = pad_to_canvas(np.full((2, 27, 20), 255, np.uint8))
    assert padded.shape == (2, 40, 40, 1) and padded.sum() == padded[:, 6:33, 10:30].size
    assert padded[:, 6:33, 10:30].all()
    with pytest.raises(ValueError, match="must fit CANVAS_SIZE=40"):
        pad_to_canvas(np.zeros((2, 28, 48), np.uint8))


def test_a_walk_takes_small_steps_and_fills_its_limits(rng):
    poses = sample_random_walk(rng, 50, 200, [0.2, 0.1, 0.01, 0.3], [4, 2, 0.5, 0])
    np.testing.assert_allclose(np.abs(poses).max(axis=(0, 1)), [4, 2, 0.5, 0], 0.01, 1e-9)
    steps = np.diff(poses, axis=1).std(axis=(0, 1))
    np.testing.assert_allclose(steps, [0.2, 0.1, 0.01, 0], 0.05, 1e-9)


@pytest.mark.parametrize("phase", [0, np.pi / 2])
def test_gabor_agrees_with_scikit_image(phase):
    kernel = gabor_kernel(1 / 5, np.pi / 2 - 0.5, sigma_x=15 / 4, sigma_y=15 / 4, offset=phase).real
    margin = len(kernel) // 2 - 7
    kernel, actual = kernel[margin:-margin, margin:-margin], build_gabor_filter(15, 5, 0.5, phase)
    assert np.sum(actual * kernel) / np.linalg.norm(kernel) > 0.999
    assert_close([actual.sum(), np.linalg.norm(actual)], [0, 1])


def test_each_filter_of_a_bank_prefers_its_own_grating():
    gratings = [build_grating(11, 6, np.pi * k / 6) for k in range(6)]
    responses = np.einsum("grc,rcf->gf", gratings, build_gabor_bank(11, 6, 6)[:, :, 0])
    assert responses.argmax(axis=0).tolist() == list(range(6))


def test_patches_are_slices(rng):
    maps = rng.random((2, 7, 6, 3), np.float32)
    slices = [[[m[r : r + 3, c : c + 3].ravel() for c in (0, 2)] for r in (0, 2, 4)] for m in maps]
    assert_close(jax.jit(extract_patches, static_argnums=(1, 2))(maps, 3, 2), slices)
    expected_patches = {maps[i, r : r + 5, c : c + 5].tobytes() for i, r, c in np.ndindex(2, 3, 2)}
    assert {patch.tobytes() for patch in sample_patches(rng, maps, 5, 200)} == expected_patches
    assert all(photo.ndim == 2 and 0.5 < photo.max() <= 1 for photo in load_grey_photos())


def test_readout_agrees_with_scikit_learn(rng):
    examples, labels = 3 + rng.normal(size=(30, 50)), rng.integers(0, 4, 30)
    ridge = Ridge(0.1 * examples.var(axis=0).sum()).fit(examples, np.eye(4)[labels])
    new = 3 + rng.normal(size=(500, 50))
    assert (fit_readout(examples, labels)(new) == ridge.predict(new).argmax(axis=1)).all()


def test_probe_credits_only_the_invariances_that_features_have():
    labels = np.arange(500) % 2
    images = np.zeros((500, 28, 28), np.uint8)
    images[:, 9:19, 9:19] = np.where(labels, 200, 150)[:, None, None]
    squares = Digits(images, labels)
    scores = probe(lambda batch: batch.sum(axis=(1, 2)), squares, squares, 0)
    assert scores["unchanged"] == scores["shifted"] == scores["rotated"] == 1
    assert scores["scaled"] < 0.6
    assert probe(np.zeros_like, squares, squares, 0)["unchanged"] == 0.5


def test_probe_accepts_a_small_set():
    labels = np.arange(10) % 2
    small_set = Digits(
        np.ones((10, 28, 28), np.uint8) * np.uint8(200 * labels)[:, None, None], labels
    )
    assert probe(lambda batch: batch, small_set, small_set, 0)["unchanged"] == 1


def test_downsampling_halves_an_image_of_any_size(rng):
    images = rng.random((3, 81, 80, 1))
    small = neocognitron.downsample_images(images)
    assert small.shape == (3, 40, 40, 1)
    assert_close(small[2, 1, 3], images[2, 2:4, 6:8].mean())


def test_neocognitron_learns_as_loops_do(rng):
    maps = (rng.random((4, 6, 6, 2)) ** 4).astype(np.float32)
    c, r = neocognitron.build_inhibition_weights(50), 4.0
    initial_weights = 0.01 * c[:, None] * rng.random((50, 5), np.float32)
    blank = neocognitron.Stage(np.zeros_like(initial_weights), np.zeros(5, np.float32), r, 1.0)
    a, b = np.zeros((50, 5)), np.zeros(5)
    for image in np.pad(maps, ((0, 0), (2, 2), (2, 2), (0, 0))):
        u = {(y, x): image[y : y + 5, x : x + 5].ravel() for y, x in np.ndindex(6, 6)}
        v, s = {position: np.sqrt(c @ u[position] ** 2) for position in u}, np.zeros((6, 6, 5))
        for position in u:
            ratio = (1 + u[position] @ (a + initial_weights)) / (
                1 + 2 * r / (1 + r) * b * v[position]
            )
            s[position] = r * np.maximum(ratio - 1, 0)
        for k in range(5):
            nominees = [
                (s[index][k], index)
                for index in u
                if 0 < s[index][k] == get_window(s, *index, 3).max()
            ]
            if nominees:
                _, position = max(nominees)
                a[:, k] += 16 * c * u[position]
                b[k] += 8 * v[position]
    learned = neocognitron.train_stage(maps, blank, initial_weights, 3, inhibition=1.0)
    assert np.count_nonzero(b) > 2
    assert_close(learned.a, a)
    assert_close(learned.b, b)


def test_an_s_cell_fires_when_the_cosine_passes_its_threshold(rng):
    c, (pattern, *others) = neocognitron.build_inhibition_weights(25), rng.random((300, 25)) ** 2
    stage = neocognitron.Stage(16 * (c * pattern)[:, None], 8 * np.sqrt([c @ pattern**2]), 1.5, 1.0)
    cosines = 1 - cdist(others, [pattern], "cosine", w=c)
    fires = jax.jit(neocognitron.compute_s_cells)(np.array(others), stage) > 0
    assert 0.2 < np.mean(fires) < 0.8 and (fires == (cosines > 0.6)).all()


def test_c_cells_agree_with_loops(rng):
    maps, expected = rng.random((1, 6, 6, 3), np.float32) ** 4, np.zeros((3, 3, 3))
    rows, columns = np.indices((6, 6))
    for y, x in np.ndindex(3, 3):
        squares = (rows - 2 * y - 0.5) ** 2 + (columns - 2 * x - 0.5) ** 2
        e = np.tensordot(np.exp(-(squares - 0.5) / (2 * 1.3**2)), maps[0], 2)
        z = np.maximum((1 + e) / (1 + e.mean()) - 1, 0)
        expected[y, x] = z / (0.5 + z)
    assert_close(jax.jit(neocognitron.compute_c_cells, static_argnums=2)(maps, 1.3, 3)[0], expected)


def test_c1_agrees_with_scipy(rng):
    image = rng.random((20, 20), np.float32)

    def compute_simple_cell(size, k):
        response = ndimage.correlate(
            image, build_gabor_filter(size, 0.8 * size, k * np.pi / 4), mode="constant"
        )
        squares = ndimage.correlate(image**2, np.ones((size, size)), mode="constant")
        return np.abs(response) / np.sqrt(1 + squares)

    bands = hmax.compute_c1(image[None, ..., None])
    for band, step, sizes in zip(bands, (2, 3, 4), [(5, 7), (9, 11), (13, 15)], strict=True):
        both = np.array([[compute_simple_cell(size, k) for k in range(4)] for size in sizes])
        spans = [slice(index, index + 2 * step) for index in range(0, 21 - 2 * step, step)]
        assert_close(band[0], [[both[..., y, x].max(axis=(0, 2, 3)) for x in spans] for y in spans])


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("pool_radius", [np.inf, 2.0])
def test_c2_is_the_best_match_within_the_pool_radius(rng, sparse, pool_radius):
    bands = [rng.random((2, size, size, 4), np.float32) for size in (9, 6, 4)]
    prototypes = hmax.sample_prototypes(bands, 0, count=5)
    values, masks = prototypes.values, np.ones((5, 4, 4, 4), bool)
    if sparse:
        prototypes, masks = (
            ch15.sparsify_prototypes(prototypes),
            values == values.max(-1, keepdims=True),
        )
    expected, beta = np.zeros((2, 5)), 5 / np.sum(values[masks] ** 2)
    for band, step in zip(bands, (2, 3, 4)):
        for i, k, y, x in np.ndindex(2, 5, band.shape[1] - 3, band.shape[2] - 3):
            if (
                np.abs(step * (np.array([y, x]) + 2.5) - prototypes.positions[k]).max()
                <= pool_radius
            ):
                differences = (band[i, y : y + 4, x : x + 4] - values[k])[masks[k]]
                expected[i, k] = max(expected[i, k], np.exp(-beta * np.sum(differences**2)))
    assert_close(hmax.compute_c2(bands, prototypes, pool_radius), expected)
    assert_close(expected.max(axis=0), 1)  # every prototype finds itself at its own position


def test_inhibition_silences_the_lower_half_of_the_range():
    assert_close(
        ch15.apply_inhibition(np.float32([[4, 6, 8, 10], [0, 0, 1, 3]])),
        [[0, 0, 8, 10], [0, 0, 0, 3]],
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_padded_layer_equals_the_small_layer_that_it_stands_for(seed):
    rng = np.random.default_rng(seed)
    candidate, image = ch15.sample_candidate(rng), rng.normal(size=(8, 8)).astype(np.float32)
    settings, filters = candidate.settings[1], candidate.filters[0]
    count, margin = int(16 * settings["filter_fraction"]), 2 - int(settings["filter_size"]) // 2
    small = filters[margin : 5 - margin, margin : 5 - margin, 0, :count].transpose(2, 0, 1)
    assert_close(
        [small.sum(axis=(1, 2)), np.sum(small**2, axis=(1, 2))], [[0] * count, [1] * count]
    )
    x = np.dstack([ndimage.correlate(image, w, float, mode="constant") for w in small])
    x, p = x.clip(settings["clip_min"], settings["clip_max"]), float(settings["p"])

    def map_positions(function):
        return np.array([[function(y, z) for z in range(4)] for y in range(4)])

    pool, area = settings["pool_size"], settings["norm_size"]
    pooled = map_positions(lambda y, z: get_window(x**p, 2 * y, 2 * z, pool).sum((0, 1)) ** (1 / p))
    means = map_positions(lambda y, z: [get_window(pooled, y, z, area).mean()])
    centred = settings["gain"] * (pooled - settings["centre"] * means)
    norms = map_positions(lambda y, z: [np.linalg.norm(get_window(centred, y, z, area))])
    actual = np.asarray(ch15.apply_layer(image[None, ..., None], filters, settings))[0]
    assert_close(actual[..., :count], centred / np.maximum(norms, settings["threshold"]))
    assert not actual[..., count:].any()


@pytest.mark.parametrize(("name", "value"), [("p", 4), ("filter_size", 7)])
def test_a_setting_that_the_layers_cannot_follow_is_refused(rng, monkeypatch, name, value):
    monkeypatch.setitem(ch15.SEARCH_SPACE, name, [value])
    with pytest.raises(ValueError, match="written for"):
        ch15.sample_candidate(rng)


def test_development_agrees_with_a_loop(rng):
    weights, patches = rng.normal(size=(3, 9)), rng.normal(size=(40, 5, 5))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)

    def pad_filters(rows):
        return np.pad(rows.T.reshape(3, 3, 1, 3), ((1, 1), (1, 1), (0, 0), (0, 2)))

    actual = ch15.update_filters(
        pad_filters(weights), patches.reshape(40, 25), {"learning_rate": 0.1, "bonus": 0.3}
    )
    winner = None
    for patch in patches[:, 1:4, 1:4].reshape(40, 9):
        x = (patch - patch.mean()) / np.linalg.norm(patch - patch.mean())
        winner = np.argmax([w @ x + 0.3 * (k == winner) for k, w in enumerate(weights)])
        weights[winner] = 0.9 * weights[winner] + 0.1 * x
        weights[winner] /= np.linalg.norm(weights[winner])
    assert_close(actual, pad_filters(weights))
