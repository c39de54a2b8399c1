"""What the PyTorch baselines share."""

import torch
from torch import nn

from benchmarks.speed.timing import JOB_CLOCK

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def configure_torch(seed: int) -> None:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # as XLA and TensorFlow do
    torch.backends.cudnn.benchmark = True


def synchronize_device() -> None:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()


def read_clock() -> float:
    """Return the seconds since the job began, once the device has finished its queued work."""
    synchronize_device()
    return JOB_CLOCK.read()


def count_parameters(model: nn.Module) -> int:
    return sum(weights.numel() for weights in model.parameters() if weights.requires_grad)


def initialise_as_flax(model: nn.Module) -> None:
    """Give `model` weights of variance 1 / fan-in and zero biases, as our recipes have."""
    for name, weights in model.named_parameters():
        if weights.ndim > 1:
            nn.init.kaiming_normal_(weights, nonlinearity="linear")
        elif "bias" in name:
            nn.init.zeros_(weights)


def set_learning_rate(optimizer: torch.optim.Optimizer, learning_rate: float) -> None:
    optimizer.param_groups[0]["lr"] = learning_rate
