"""Chapter 07's reader: its preprocessing, metrics, loss, batched inference and files."""

from dataclasses import replace
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from hypothesis import given
from hypothesis import strategies as st

from course_utils.captcha import Style, draw
from course_utils.errors import InputError
from course_utils.model_files import save_model
from course_utils.models.reader.network import Reader, standardise_pixels
from course_utils.models.reader.preprocessing import (
    decode_labels,
    encode_texts,
    pad_lines,
    resize_text_line,
)
from course_utils.models.reader.training import augment_lines, compute_reader_loss
from course_utils.models.reader_files import build_reader_card, load_reader, save_reader
from course_utils.models.reading import (
    bucket_lines,
    compute_edit_distance,
    read,
    score_texts,
)


def build_random_reader(**settings):
    """Build a small reader of "abc" in evaluation mode, without compiling its initialisers."""
    rng = np.random.default_rng(0)
    settings = {"channels": (3, 4, 5), "features": 6, "hidden": 4} | settings
    graph, shapes = nnx.split(nnx.eval_shape(lambda: Reader(4, **settings, rngs=nnx.Rngs(0))))

    def sample_weights(leaf):
        return jnp.asarray(rng.uniform(0.1 if leaf.ndim == 1 else -1, 1, leaf.shape), leaf.dtype)

    model = nnx.merge(graph, jax.tree.map(sample_weights, shapes))
    model.eval()
    return model


def sample_lines(widths, height=32):
    rng = np.random.default_rng(0)
    return [rng.integers(256, size=(height, width), dtype=np.uint8) for width in widths]


@pytest.fixture(scope="module")
def reader():
    return build_random_reader()


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_edit_distance_matches_its_recursive_definition(first, second):
    @cache
    def compute_expected(a, b):
        if not a or not b:
            return len(a + b)
        return min(
            compute_expected(a[1:], b) + 1,
            compute_expected(a, b[1:]) + 1,
            compute_expected(a[1:], b[1:]) + (a[0] != b[0]),
        )

    assert compute_edit_distance(first, second) == compute_expected(first, second)


def test_the_error_rate_counts_characters_and_not_texts():
    assert score_texts(["kitten", "a", "x"], ["sitting", "a", ""]) == (1 / 3, 4 / 8)


@given(st.lists(st.text("0é$漢", max_size=6), max_size=4))
def test_labels_survive_encoding(texts):
    assert decode_labels(encode_texts(texts, "0é$漢"), "0é$漢") == texts


def test_right_to_left_labels_follow_the_frames_and_decode_in_logical_order():
    labels = encode_texts(["אבג 12"], "אבג 12")
    assert labels.tolist() == [[5, 6, 4, 3, 2, 1]]
    assert decode_labels(labels, "אבג 12") == ["אבג 12"]


@given(st.lists(st.integers(4, 4096), max_size=60))
def test_buckets_cover_every_line_in_few_shapes_with_little_padding(widths):
    buckets = list(bucket_lines([np.empty((0, width)) for width in widths]))
    assert sorted(i for _, indices in buckets for i in set(indices)) == list(range(len(widths)))
    assert len({(width, len(indices)) for width, indices in buckets}) <= 6
    for width, indices in buckets:
        assert all(widths[i] <= width < 2 * max(128, widths[i]) for i in indices)
        assert width == 128 or any(0 <= width - other < 32 for other in widths)


@given(st.integers(1, 300), st.integers(1, 120))
def test_resizing_keeps_the_aspect_ratio_in_whole_frames(height, width):
    line = resize_text_line(
        np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    )
    assert len(line) == 32 and line.shape[1] % 4 == 0
    assert abs(line.shape[1] - max(4, 32 * width / height)) <= 2
    assert (resize_text_line(line) == line).all()


def test_bad_input_gets_a_plain_message():
    with pytest.raises(InputError, match="'z' is not in the alphabet"):
        encode_texts(["az"], "abc")
    with pytest.raises(InputError, match="128 times as wide"):
        resize_text_line(np.zeros((10, 2000), np.uint8))


def test_standardising_ignores_polarity_and_padding():
    line = resize_text_line(draw(["A4x7"], Style())[0])
    blank = np.full_like(line, 200)
    dark, light, flat = np.asarray(
        jax.jit(standardise_pixels)(*pad_lines([line, 255 - line, blank], 160))
    )
    expected = (line.mean() - line) / (line.std() + 0.02 * 255)
    np.testing.assert_allclose(dark[:, :128, 0], expected, atol=1e-3)
    np.testing.assert_allclose(light, dark, atol=1e-3)
    assert not dark[:, 128:].any() and np.abs(flat).max() < 1e-2


def test_augmenting_varies_images_and_never_reads_the_padding():
    line = resize_text_line(draw(["A4x7"], Style())[0])
    batch = (*pad_lines([line, line, np.full((32, 40), 200, np.uint8)]), np.ones((3, 1), int))
    augment = jax.jit(augment_lines)
    (first, second, narrow), _, _ = jax.device_get(augment(batch, jax.random.key(0), 1.0))
    assert np.abs(first - second).max() > 100
    np.testing.assert_allclose(narrow[:, :40], 200, atol=1e-3)
    np.testing.assert_allclose(augment(batch, jax.random.key(0), 0.0)[0][0], line, atol=1e-2)


@pytest.mark.parametrize(
    "settings",
    [{}, {"kernel_size": (6, 3), "strides": (3, (2, 1)), "padding": "VALID", "channels": (3, 4)}],
    ids=["default", "unpadded"],
)
def test_a_reading_is_independent_of_padding_and_neighbours(settings):
    model = build_random_reader(**settings)
    lines = sample_lines([128, 52, 100])
    readings = read(model, "abc", lines)
    expected = nnx.jit(lambda model, *batch: nnx.softmax(model(*batch)))(
        model, *pad_lines(lines[1:2])
    )
    np.testing.assert_allclose(readings[1].frames, expected[0], atol=1e-4)
    assert read(model, "abc", []) == []


def test_readings_keep_the_order_of_lines_from_different_buckets(reader):
    readings = read(reader, "abc", sample_lines([140, 40, 160, 128]))
    assert [len(reading.frames) for reading in readings] == [35, 10, 40, 32]


def test_confidence_is_the_ctc_probability_of_the_prediction(reader):
    readings = read(reader, "abc", sample_lines([32] * 4))
    labels = encode_texts([reading.text for reading in readings], "abc")
    logits = np.log(np.stack([reading.frames for reading in readings]) + 1e-30)
    losses = jax.jit(optax.ctc_loss)(logits, np.zeros((4, 8)), labels, (labels == 0) * 1.0)
    assert 0.01 < min(reading.confidence for reading in readings) < 0.9
    np.testing.assert_allclose([r.confidence for r in readings], np.exp(-losses), atol=1e-4)


def test_an_alphabet_of_the_wrong_size_is_refused(reader):
    with pytest.raises(InputError, match="`alphabet` has 2 characters, the model 3"):
        read(reader, "ab", sample_lines([32]))


@pytest.mark.parametrize("height, depth", [(25, 2), (28, 3), (24, 4)])
def test_the_projection_fits_any_height(height, depth):
    model = build_random_reader(height=height, channels=(4,) * depth)
    batch = pad_lines(sample_lines([40], height))
    assert nnx.eval_shape(Reader.__call__, model, *batch).shape == (1, 10, 4)


def test_blocks_that_leave_no_rows_are_refused():
    with pytest.raises(InputError, match="block 2 has no output rows"):
        build_random_reader(kernel_size=7, padding="VALID")


def test_the_loss_skips_a_label_that_cannot_fit():
    def compute_uniform_logits(pixels, widths):
        return np.zeros((2, 2, 3), np.float32)

    batch = np.zeros((2, 32, 8)), np.array([8, 4]), encode_texts(["a", "ab"], "ab")
    path_count = 3  # "aa", "a-" and "-a", of nine
    assert compute_reader_loss(compute_uniform_logits, batch, None) == pytest.approx(
        -np.log(path_count / 9) / 2, rel=1e-5
    )


def test_a_saved_reader_reads_the_same(reader, tmp_path):
    lines = sample_lines([40, 128])
    save_reader(tmp_path / "reader", reader, "abc")
    actual = read(load_reader(tmp_path / "reader")[0], "abc", lines)
    assert [r[:2] for r in actual] == [r[:2] for r in read(reader, "abc", lines)]


@pytest.mark.parametrize("change", [{"preprocessing": {"colour": "RGB"}}, {"alphabet": "ab"}])
def test_a_card_that_does_not_fit_the_reader_is_refused(reader, tmp_path, change):
    card = replace(build_reader_card(reader, "abc", {}), **change)
    save_model(tmp_path / "reader", reader, card, probe_inputs=pad_lines(sample_lines([8])))
    with pytest.raises(InputError, match=f"its {next(iter(change))}"):
        load_reader(tmp_path / "reader")
