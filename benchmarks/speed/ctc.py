"""The CTC loss with its gradient. Each implementation imports only its own framework."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.speed.inputs import sample_ctc_problem
from benchmarks.speed.settings import CTC_SIZES
from benchmarks.speed.timing import Result, measure_warm_seconds

type Work = Callable[[], Any]  # computes the loss and its gradient, and returns the gradient


def time_each_size(prepare: Callable[..., Work]) -> Result:
    result = Result({})
    for size in CTC_SIZES:
        work = prepare(*sample_ctc_problem(*size))
        result.seconds[str(size)] = measure_warm_seconds(work, duration=0.5)
        result.checks[f"gradient norm at {size}"] = float(np.linalg.norm(work().tolist()))
    return result


def prepare_jax_work(loss_fn: Callable[..., Any], *arrays: np.ndarray) -> Work:
    import jax

    compiled = jax.jit(jax.value_and_grad(lambda *arrays: loss_fn(*arrays).sum()))
    device_arrays = jax.device_put(arrays)
    return lambda: compiled(*device_arrays)[1].block_until_ready()


def time_course(seed: int) -> Result:
    from course_utils.compilation import configure_jax
    from course_utils.models.ctc import ctc_loss

    configure_jax()
    return time_each_size(lambda *arrays: prepare_jax_work(ctc_loss, *arrays))


def time_optax(seed: int) -> Result:
    import optax

    def prepare(logits: np.ndarray, _: np.ndarray, labels: np.ndarray, __: np.ndarray) -> Work:
        logit_paddings = np.zeros(logits.shape[:2])
        label_paddings = np.zeros(labels.shape)
        return prepare_jax_work(optax.ctc_loss, logits, logit_paddings, labels, label_paddings)

    return time_each_size(prepare)


def time_torch(seed: int) -> Result:
    import torch

    from benchmarks.speed.torch_parts import DEVICE, configure_torch, synchronize_device

    def prepare(*arrays: np.ndarray) -> Work:
        logits, frame_counts, labels, lengths = map(torch.from_numpy, arrays)
        logits = logits.transpose(0, 1).contiguous().to(DEVICE).requires_grad_()  # time first
        targets = labels.to(DEVICE), frame_counts, lengths

        def compute_gradient() -> torch.Tensor:
            loss = torch.nn.functional.ctc_loss(logits.log_softmax(-1), *targets, reduction="sum")
            [gradient] = torch.autograd.grad(loss, logits)
            synchronize_device()
            return gradient

        return compute_gradient

    configure_torch(seed)
    return time_each_size(prepare)
