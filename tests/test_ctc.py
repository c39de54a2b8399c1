"""The CTC loss, reference and fast, against enumeration, float64 recursions and Optax."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from course_utils.errors import InputError
from course_utils.models.ctc import ctc_loss, reference_ctc_loss
from tests.oracles.ctc import compute_by_enumeration, compute_by_recursion

each_implementation = pytest.mark.parametrize(
    "loss", [ctc_loss, reference_ctc_loss], ids=["fast", "reference"]
)
WEIGHTS = np.array([1.0, -2.0, 0.5])  # a different upstream gradient for each example


def compute_optax_loss(logits, logit_lengths, labels, label_lengths):
    logit_padding = 1.0 * (jnp.arange(logits.shape[1]) >= logit_lengths[:, None])
    label_padding = 1.0 * (jnp.arange(labels.shape[1]) >= label_lengths[:, None])
    return optax.ctc_loss(logits, logit_padding, labels, label_padding)


@cache
def compile_with_gradient(loss):
    @jax.jit
    def compute_values_and_gradients(logits, *rest):
        values, backpropagate = jax.vjp(lambda logits: loss(logits, *rest), logits)
        return values, backpropagate(jnp.array(WEIGHTS))[0] / WEIGHTS[:, None, None]

    return lambda *batch: jax.device_get(compute_values_and_gradients(*batch))


def build_batch(examples, shape=(6, 3), length=4, scale=1.0, seed=0):
    """Three (frames, label) examples, padded to one shape so that they share a compilation."""
    logits = scale * np.random.default_rng(seed).normal(size=(3, *shape)).astype(np.float32)
    labels = np.array([[*label, *[1] * (length - len(label))] for _, label in examples], int)
    lengths = np.array([(frames, len(label)) for frames, label in examples])
    return logits, lengths[:, 0], labels, lengths[:, 1]


def assert_matches(loss, oracle, batch, tolerance=1e-4):
    for logits, frames, label, length, value, gradient in zip(
        *batch, *compile_with_gradient(loss)(*batch)
    ):
        expected, expected_gradient = (
            oracle(logits[:frames], label[:length]) if frames else (None, None)
        )
        assert value >= 0
        assert not gradient[frames:].any()
        if frames:
            np.testing.assert_allclose(value, expected, rtol=1e-5, atol=1e-5)
            np.testing.assert_allclose(gradient[:frames], expected_gradient, atol=tolerance)
        else:
            assert value == (np.inf if length else 0)


small_examples = st.lists(
    st.tuples(st.integers(0, 6), st.lists(st.integers(1, 2), max_size=4)), min_size=3, max_size=3
)
ORDINARY = [(6, [1, 1, 2]), (4, [2]), (5, [])]


@each_implementation
@given(examples=small_examples, scale=st.sampled_from([0, 1, 5, 40]), seed=st.integers(0, 99))
@example(examples=[(5, [1, 1, 1]), (4, [1, 1, 1]), (6, [])], scale=1, seed=0)
@example(examples=[(0, []), (0, [1]), (4, [1, 2, 1, 2])], scale=1, seed=0)
def test_value_and_gradient_match_enumeration(loss, examples, scale, seed):
    assert_matches(loss, compute_by_enumeration, build_batch(examples, scale=scale, seed=seed))


@each_implementation
@given(seed=st.integers(0, 999))
def test_classes_can_be_forbidden_with_minus_infinity(loss, seed):
    batch = build_batch(ORDINARY, seed=seed)
    forbidden = np.random.default_rng(seed).integers(6, size=(3, 6, 1)) == np.arange(3)
    batch[0][forbidden] = -np.inf
    assert_matches(loss, compute_by_enumeration, batch)


def build_long_batch(seed, scale=1.0):
    rng = np.random.default_rng(seed)
    sizes = [(1000, 120), (rng.integers(240, 1000), rng.integers(120)), (1000, 0)]
    examples = [(frames, rng.integers(1, 5, length)) for frames, length in sizes]
    return build_batch(examples, (1000, 5), 120, scale, seed)


@each_implementation
@pytest.mark.parametrize(("scale", "tolerance"), [(1, 1e-3), (10, 5e-3), (100, 2e-2), (1e4, 2e-2)])
def test_a_thousand_frames_match_float64(loss, scale, tolerance):
    assert_matches(loss, compute_by_recursion, build_long_batch(0, scale), tolerance)


@given(seed=st.integers(0, 999))
def test_a_thousand_frames_match_optax_and_the_reference(seed):
    batch = build_long_batch(seed)
    values, gradients = compile_with_gradient(ctc_loss)(*batch)
    for other in (compute_optax_loss, reference_ctc_loss):
        expected, expected_gradient = compile_with_gradient(other)(*batch)
        np.testing.assert_allclose(values, expected, rtol=1e-5)
        np.testing.assert_allclose(gradients, expected_gradient, atol=3e-3)


@each_implementation
@pytest.mark.parametrize("confidence", [10, 17, 30, 1e4])
def test_a_confident_correct_prediction_is_never_negative(loss, confidence):
    _, frames, labels, lengths = build_batch([(1000, [1, 2] * 60)] * 3, (1000, 5), 120)
    logits = np.zeros((3, 1000, 5), np.float32)
    logits[:, :960] = confidence * np.eye(5)[np.repeat(labels, 8, axis=1)]
    logits[:, 960:, 0] = confidence
    logits[:, 7:960:8, 0] = confidence  # two paths tie at the end of each character
    values, gradients = compile_with_gradient(loss)(logits, frames, labels, lengths)
    assert ((values >= 0) & (values < 0.2)).all()
    assert np.abs(gradients).max() < 1e-3


def test_padding_may_hold_anything():
    batch = logits, frames, labels, lengths = build_batch(ORDINARY)
    expected = compile_with_gradient(ctc_loss)(*batch)
    for logit_padding, label_padding in [(np.nan, -1), (np.inf, 999), (-np.inf, 0)]:
        logits[np.arange(6) >= frames[:, None]] = logit_padding
        labels[np.arange(4) >= lengths[:, None]] = label_padding
        np.testing.assert_equal(compile_with_gradient(ctc_loss)(*batch), expected)


@pytest.mark.parametrize("label", [[0], [1, 3], [-1]])
def test_a_label_outside_the_alphabet_is_impossible(label):
    assert_matches(ctc_loss, compute_by_enumeration, build_batch([(6, [1]), (6, label), (6, [2])]))


def test_a_nan_is_not_hidden_and_stays_in_its_example():
    batch = build_batch(ORDINARY)
    batch[0][1, 2, 1] = np.nan
    values, gradients = compile_with_gradient(ctc_loss)(*batch)
    assert np.isnan(values).tolist() == [False, True, False]
    assert np.isfinite(gradients[[0, 2]]).all()


def test_labels_with_no_columns():
    assert_matches(
        ctc_loss, compute_by_enumeration, build_batch([(6, []), (1, []), (0, [])], length=0)
    )


def test_narrow_types():
    logits, frames, labels, lengths = build_batch([(6, [1, 1, 2]), (1, [2, 2]), (5, [])])
    logits = logits.astype(np.float16)
    narrow = ctc_loss(logits, frames.astype(np.uint8), labels.astype(np.uint8), lengths)
    expected, _ = compile_with_gradient(ctc_loss)(
        logits.astype(np.float32), frames, labels, lengths
    )
    np.testing.assert_allclose(narrow, expected, rtol=1e-6)


def test_masks_in_place_of_lengths_are_refused():
    logits, _, labels, _ = build_batch(ORDINARY)
    with pytest.raises(InputError, match=r"\(batch,\).*not \(3, 6, 3\), \(3, 6\)"):
        ctc_loss(logits, np.zeros((3, 6)), labels, np.zeros((3, 4)))
