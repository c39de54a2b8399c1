"""What makes training fast on a GPU can be counted on a CPU: dispatches and host transfers."""

import itertools
from collections import Counter

import jax
import numpy as np
import optax
import pytest
from flax import nnx

from course_utils.models import dispatch
from course_utils.models.conv_pool import ConvPool
from course_utils.models.training import (
    build_train_step,
    compute_classification_loss,
    minibatches,
    train,
)

RNG = np.random.default_rng(0)
DATA = RNG.random((256, 6, 6, 1), np.float32), RNG.integers(3, size=256)


def flatten_maps(maps):
    return maps.reshape(len(maps), -1)


def build_model(fused=True):
    rngs = nnx.Rngs(0)
    conv = ConvPool(1, 2, 3, rngs=rngs) if fused else nnx.Conv(1, 2, (3, 3), 3, rngs=rngs)
    return nnx.Sequential(conv, flatten_maps, nnx.Linear(8, 3, rngs=rngs))


def run_training(batches, steps, fused=True):
    return train(build_model(fused), optax.sgd(0.1), compute_classification_loss, batches, steps)


@pytest.fixture
def counts(monkeypatch):
    """Counts the dispatches and the uploaded arrays; any implicit array transfer is an error."""
    counts = Counter()
    build_step_loop = dispatch.build_step_loop

    def build_counting_loop(step, capacity):
        run_chunk = build_step_loop(step, capacity)

        def run_and_count(state, data, chunk, *scalars):
            assert all(isinstance(x, jax.Array) for x in jax.tree.leaves((state, data, chunk)))
            counts["dispatches"] += 1
            counts["uploaded_bytes"] += sum(array.nbytes for array in jax.tree.leaves(chunk))
            return run_chunk(state, data, chunk, *scalars)

        return run_and_count

    monkeypatch.setattr(dispatch, "build_step_loop", build_counting_loop)
    monkeypatch.setattr(dispatch, "DISPATCH_SECONDS", 1e9)
    return counts


@pytest.mark.parametrize("backend, fused", [("cpu", True), ("gpu", False)])
def test_dispatches_and_transfers_do_not_grow_with_the_steps(counts, monkeypatch, backend, fused):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    run_training(minibatches(DATA, 8), 10, fused)
    short_run = dict(counts)
    counts.clear()
    assert len(run_training(minibatches(DATA, 8), 1000, fused).losses) == 1000
    assert counts == short_run
    assert counts["dispatches"] == 2


def test_a_stock_convolution_stays_out_of_a_loop_on_a_cpu(counts):
    run_training(minibatches(DATA, 8), 5, fused=False)
    assert counts["dispatches"] == 5


def test_batches_of_changing_shapes_give_the_losses_of_a_plain_loop():
    sizes = [64, 64, 64, 5, 64, 5, 5]
    batches = [next(minibatches(DATA, size, seed)) for seed, size in enumerate(sizes)]
    model = build_model()
    graph, state = nnx.split((model, nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)))
    step = build_train_step(graph, compute_classification_loss)
    expected = []
    for batch in batches:
        state, loss = step(state, batch, jax.random.key(0), 1)
        expected.append(float(loss))
    np.testing.assert_allclose(run_training(batches, 100).losses, expected, atol=1e-5)


def test_no_batch_is_read_past_an_evaluation_or_the_last_step(counts):
    counter = itertools.count()
    batches = (DATA for _ in counter)
    loss_fn = compute_classification_loss
    history = train(build_model(), optax.sgd(0.1), loss_fn, batches, 7, lambda _: str(counter), 3)
    assert history.scores == {3: "count(3)", 6: "count(6)", 7: "count(7)"}


def test_a_loss_may_call_a_model_that_was_trained_earlier():
    teacher = build_model()
    train(teacher, optax.sgd(0.1), compute_classification_loss, minibatches(DATA, 8), 2)

    def compute_loss(model, images, key):
        return ((model(images) - teacher(images)) ** 2).mean()

    losses = train(build_model(), optax.sgd(0.1), compute_loss, minibatches(DATA[0], 256), 5).losses
    assert losses[-1] < losses[0]
