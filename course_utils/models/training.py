"""The training loop, its loss and batches, and a multilayer perceptron.

Generated from notebooks/02_training_and_debugging.ipynb; edit that.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

from course_utils.models.dispatch import IndexedBatches, get_local_copy, run_steps
from course_utils.progress import progress


def compute_cross_entropy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    """Compute the mean cross-entropy of `logits` (..., classes) against integer `labels` (...)."""
    log_probabilities = jax.nn.log_softmax(logits)
    return -jnp.take_along_axis(log_probabilities, labels[..., None], axis=-1).mean()


class MLP(nnx.Module):
    """A multilayer perceptron for digits, with one layer of `hidden` neurons."""

    def __init__(self, hidden: int = 128, *, rngs: nnx.Rngs) -> None:
        self.hidden = hidden
        self.hidden_layer = nnx.Linear(28 * 28, hidden, rngs=rngs)
        self.output_layer = nnx.Linear(hidden, 10, rngs=rngs)

    def __call__(self, images: jax.Array) -> jax.Array:
        """(batch, 28, 28, 1) -> logits (batch, 10)."""
        x = images.reshape(len(images), -1)
        return self.output_layer(nnx.relu(self.hidden_layer(x)))


def count_parameters(model: nnx.Module) -> int:
    """Return the number of trainable values in `model`."""
    return sum(leaf.size for leaf in jax.tree.leaves(nnx.state(model, nnx.Param)))


type Batch = Any  # a pytree of arrays whose first axis runs over examples


def generate_batch_indices(count: int, batch_size: int, seed: int) -> Iterator[np.ndarray]:
    """Yield arrays of `batch_size` indices below `count` for ever, shuffled for each epoch."""
    rng = np.random.default_rng(seed)
    while True:
        yield from rng.permutation(count)[: count - count % batch_size].reshape(-1, batch_size)


def minibatches(data: Batch, batch_size: int, seed: int = 0) -> Iterator[Batch]:
    """Iterate for ever over batches of equal size, shuffled anew for each epoch.

    Args:
        data: A pytree of arrays, each (count, ...).
        batch_size: The number of examples in a batch, reduced to `count` if it is larger.
        seed: The seed of the shuffling.

    Returns:
        An iterator of pytrees like `data`, whose arrays are (batch_size, ...).
    """
    data = jax.tree.map(np.asarray, data)
    counts = {len(array) for array in jax.tree.leaves(data)}
    if len(counts) != 1 or 0 in counts:
        raise ValueError(f"`data` needs the same number of examples in every array, got {counts}")
    if batch_size < 1:
        raise ValueError(f"`batch_size` must be at least 1, got {batch_size}")
    count = counts.pop()
    return IndexedBatches(data, generate_batch_indices(count, min(batch_size, count), seed))


type LossFunction = Callable[[Any, Batch, jax.Array], jax.Array]  # model, batch, key -> loss


def compute_classification_loss(model: Any, batch: Batch, key: jax.Array) -> jax.Array:
    """Compute the cross-entropy of `model` on a `batch` of (inputs, labels)."""
    inputs, labels = batch
    return compute_cross_entropy(model(inputs), labels)


def build_train_step(graph: Any, loss_fn: LossFunction) -> Callable[..., tuple[Any, jax.Array]]:
    """Compile (state, batch, key, index) -> (state, loss) for a (model, optimizer) `graph`."""

    @jax.jit
    def run_step(state: Any, batch: Batch, key: jax.Array, index: int) -> tuple[Any, jax.Array]:
        model, optimizer = nnx.merge(graph, state)
        loss, grads = nnx.value_and_grad(loss_fn)(model, batch, jax.random.fold_in(key, index))
        optimizer.update(model, grads)
        return nnx.state((model, optimizer)), loss

    return run_step


class History(NamedTuple):
    losses: np.ndarray  # one for each step
    scores: dict[int, Any]  # step -> what `evaluate` returned


def train(
    model: nnx.Module,
    optimizer: optax.GradientTransformation,
    loss_fn: LossFunction,
    batches: Iterable[Batch],
    steps: int,
    evaluate: Callable[[Any], Any] | None = None,
    eval_interval: int = 100,
    seed: int = 0,
) -> History:
    """Train `model` in place, and leave it in evaluation mode.

    Args:
        model: Any NNX module. Only `loss_fn` and `evaluate` call it.
        optimizer: An Optax optimiser.
        loss_fn: Maps (model, batch, key) to a scalar loss.
        batches: Pytrees of arrays, each (batch, ...). Training ends early if they run out.
        steps: The number of steps.
        evaluate: Called with `model` every `eval_interval` steps, and after step `steps`.
        eval_interval: The number of steps between evaluations.
        seed: The seed of the keys that `loss_fn` receives.

    Returns:
        The losses, (steps,), and the results of `evaluate` by step.
    """
    model.train()
    optimizer = optimizer._replace(init=jax.jit(optimizer.init))  # one program for all the arrays
    learner = (model, nnx.Optimizer(model, optimizer, wrt=nnx.Param))
    graph, state = nnx.split(learner)
    model.eval()  # only the copy in `graph` stays in training mode
    step, key = build_train_step(graph, loss_fn), jax.random.key(seed)
    runs = run_steps(step, state, batches, key, steps, eval_interval if evaluate else steps, model)
    each_step = ((state, loss) for state, losses in runs for loss in losses)
    losses, scores = [], {}
    try:
        for index, (state, loss) in enumerate(progress(each_step, steps, "training"), 1):
            losses.append(float(loss))
            if evaluate and (index % eval_interval == 0 or index == steps):
                nnx.update(learner, get_local_copy(state))
                scores[index] = evaluate(model)
    finally:  # also after an interrupt, so that the work so far is kept
        if losses:
            nnx.update(learner, get_local_copy(state))
    return History(np.array(losses), scores)


@partial(jax.jit, static_argnums=0)
def _call_model(graph: Any, state: Any, inputs: jax.Array) -> jax.Array:
    model = nnx.merge(graph, state)
    model.eval()
    return model(inputs)


def predict(model: nnx.Module, inputs: np.ndarray | jax.Array, batch_size: int = 100) -> np.ndarray:
    """Compute a model's outputs in evaluation mode, a batch at a time.

    Args:
        model: Any NNX module that maps one array (batch, ...) to one array (batch, ...).
        inputs: (count, ...).
        batch_size: The number of inputs in each call, which limits the memory.

    Returns:
        The outputs, (count, ...).
    """
    graph, state = nnx.split(model)
    inputs = np.asarray(inputs)
    count = len(inputs)
    if count == 0:
        raise ValueError(f"`inputs` is empty: got shape {inputs.shape}")
    batch_size = min(batch_size, count)
    # The last batch is padded with repeats, because a new shape would compile again.
    batches = np.arange(count + -count % batch_size).reshape(-1, batch_size) % count
    outputs = [_call_model(graph, state, inputs[indices]) for indices in batches]
    return np.concatenate(jax.device_get(outputs))[:count]


def compute_accuracy(
    model: nnx.Module, inputs: np.ndarray | jax.Array, labels: np.ndarray
) -> float:
    """Return the fraction of `inputs` whose largest logit is at their entry of `labels`."""
    return float(np.mean(predict(model, inputs).argmax(axis=-1) == labels))
