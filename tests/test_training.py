import gc
import itertools

import jax
import numpy as np
import optax
import pytest
from flax import nnx
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from course_utils.models.training import (
    compute_accuracy,
    compute_classification_loss,
    compute_cross_entropy,
    minibatches,
    predict,
    train,
)

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(23, 4)).astype(np.float32)
LABELS = RNG.integers(3, size=23)


def test_cross_entropy_matches_scipy_on_huge_logits():
    logits = INPUTS[:, :3] * 500
    expected = -log_softmax(logits.astype(float), axis=1)[np.arange(23), LABELS].mean()
    assert compute_cross_entropy(logits, LABELS) == pytest.approx(expected, rel=1e-5)


@given(count=st.integers(1, 40), batch_size=st.integers(1, 50), seed=st.integers(0, 99))
def test_an_epoch_repeats_no_example_and_keeps_pairs(count, batch_size, seed):
    size = min(count, batch_size)
    batches = minibatches((np.arange(count), -np.arange(count)), batch_size, seed)
    first, second = np.concatenate(list(itertools.islice(batches, count // size)), axis=1)
    assert len(set(first)) == count // size * size
    assert (first == -second).all()


def test_arrays_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="same number of examples"):
        next(minibatches((INPUTS, LABELS[:5]), 4))


def test_training_is_gradient_descent_as_numpy_does_it():
    model = nnx.Linear(4, 3, rngs=nnx.Rngs(0))
    weights, bias = np.array(model.kernel[...]), np.array(model.bias[...])
    for _ in range(5):
        error = (np.exp(log_softmax(INPUTS @ weights + bias, axis=1)) - np.eye(3)[LABELS]) / 23
        weights, bias = weights - 0.5 * INPUTS.T @ error, bias - 0.5 * error.sum(0)
    history = train(
        model,
        optax.sgd(0.5),
        compute_classification_loss,
        itertools.repeat((INPUTS, LABELS)),
        steps=5,
        evaluate=lambda model: compute_accuracy(model, INPUTS, LABELS),
        eval_interval=2,
    )
    np.testing.assert_allclose(predict(model, INPUTS, 10), INPUTS @ weights + bias, atol=1e-5)
    with pytest.raises(ValueError, match="`inputs` is empty"):
        predict(model, INPUTS[:0])
    assert list(history.scores) == [2, 4, 5]
    assert history.scores[5] == np.mean((INPUTS @ weights + bias).argmax(1) == LABELS)


def test_an_interrupt_keeps_the_work_done_and_dropout_ends_switched_off():
    def generate_batches():
        yield INPUTS, LABELS
        raise KeyboardInterrupt

    rngs = nnx.Rngs(0)
    model = nnx.Sequential(nnx.Dropout(0.5, rngs=rngs), nnx.Linear(4, 3, rngs=rngs))
    before = predict(model, INPUTS)
    with pytest.raises(KeyboardInterrupt):
        train(model, optax.sgd(0.5), compute_classification_loss, generate_batches(), steps=5)
    assert not np.allclose(before, predict(model, INPUTS))
    np.testing.assert_allclose(model(INPUTS), predict(model, INPUTS), atol=1e-6)


def test_each_step_gets_its_own_key():
    history = train(
        nnx.Linear(1, 1, rngs=nnx.Rngs(0)),
        optax.sgd(0.0),
        lambda model, batch, key: jax.random.uniform(key),
        itertools.repeat(INPUTS),
        steps=4,
    )
    assert len(set(history.losses)) == 4


def test_five_reruns_of_a_training_cell_keep_no_arrays_or_programs():
    def count_live_objects():
        model = nnx.Linear(4, 3, rngs=nnx.Rngs(0))
        train(
            model, optax.adam(0.1), compute_classification_loss, minibatches((INPUTS, LABELS), 8), 3
        )
        compute_accuracy(model, INPUTS, LABELS)
        gc.collect()
        return len(jax.live_arrays()), len(jax.devices()[0].client.live_executables())

    counts = np.array([count_live_objects() for _ in range(6)])
    assert np.all(counts[-1] <= counts[1])
