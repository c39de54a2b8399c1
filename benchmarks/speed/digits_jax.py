"""Chapter 04's digit networks, trained by chapter 02's loop with the notebooks' settings."""

import optax
from flax import nnx

from benchmarks.speed.settings import DIGIT_RECIPE, DIGIT_WIDTH, STOCK_BATCH_SIZE
from benchmarks.speed.timing import JOB_CLOCK, Result
from course_utils.compilation import configure_jax
from course_utils.datasets import as_floats, load_mnist
from course_utils.models.digit_networks import (
    DeepDigitCNN,
    DigitCNN,
    build_digit_optimizer,
    compute_smoothed_loss,
)
from course_utils.models.training import (
    compute_accuracy,
    compute_classification_loss,
    count_parameters,
    minibatches,
    train,
)


def time_epochs(seed: int) -> Result:
    configure_jax()
    images, labels = load_mnist().train
    model = DigitCNN(rngs=nnx.Rngs(seed))
    steps = len(labels) // STOCK_BATCH_SIZE
    history = train(
        model,
        optax.adam(1e-3),
        compute_classification_loss,
        minibatches((as_floats(images), labels), STOCK_BATCH_SIZE, seed),
        2 * steps,
        lambda _: JOB_CLOCK.read(),
        eval_interval=steps,
    )
    first, second = history.scores.values()
    return Result({"warm": second - first, "cold": first}, {"parameters": count_parameters(model)})


def time_course_recipe(seed: int) -> Result:
    configure_jax()
    mnist = load_mnist()
    steps, batch_size, peak_learning_rate = DIGIT_RECIPE
    model = DeepDigitCNN(DIGIT_WIDTH, rngs=nnx.Rngs(seed))
    batches = minibatches((as_floats(mnist.train.images), mnist.train.labels), batch_size, seed)
    optimizer = build_digit_optimizer(steps, peak_learning_rate)
    train(model, optimizer, compute_smoothed_loss, batches, steps, seed=seed)
    seconds = {"cold": JOB_CLOCK.read()}
    accuracy = compute_accuracy(model, as_floats(mnist.test.images), mnist.test.labels)
    return Result(seconds, {"parameters": count_parameters(model)}, accuracy)
