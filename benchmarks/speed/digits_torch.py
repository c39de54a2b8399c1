"""Chapter 04's two digit networks in PyTorch, with the data on the device."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from torch import nn

from benchmarks.speed.inputs import generate_shuffled_indices
from benchmarks.speed.settings import DIGIT_RECIPE, DIGIT_TARGET, DIGIT_WIDTH, STOCK_BATCH_SIZE
from benchmarks.speed.timing import Result, train_until
from benchmarks.speed.torch_parts import (
    DEVICE,
    configure_torch,
    count_parameters,
    initialise_as_flax,
    read_clock,
    set_learning_rate,
)
from course_utils.datasets import Digits, as_floats, load_mnist


def build_network() -> nn.Module:
    # Pooling before ReLU gives the same values for a quarter of the work.
    return nn.Sequential(
        *(nn.Conv2d(1, 30, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(30, 15, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Dropout(0.2)),
        *(nn.Linear(375, 128), nn.ReLU()),
        *(nn.Linear(128, 50), nn.ReLU()),
        nn.Linear(50, 10),
    ).to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]


def build_deep_network(width: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, width, 5), nn.MaxPool2d(2), nn.BatchNorm2d(width), nn.ReLU()),
        *(nn.Conv2d(width, 2 * width, 3), nn.MaxPool2d(2), nn.BatchNorm2d(2 * width), nn.ReLU()),
        *(nn.Conv2d(2 * width, 4 * width, 3), nn.BatchNorm2d(4 * width), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(3 * 3 * 4 * width, 128), nn.BatchNorm1d(128), nn.ReLU()),
        nn.Linear(128, 10),
    ).to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]


def convert_to_tensors(digits: Digits) -> tuple[torch.Tensor, torch.Tensor]:
    images = torch.from_numpy(as_floats(digits.images)).permute(0, 3, 1, 2)
    return images.to(DEVICE), torch.from_numpy(digits.labels).long().to(DEVICE)


def take_indices(batches: Iterator[np.ndarray], steps: int) -> torch.Tensor:
    """Copy the next `steps` batches of indices to the device in one transfer."""
    return torch.from_numpy(np.stack(list(islice(batches, steps)))).to(DEVICE)


@torch.inference_mode()
def measure_accuracy(model: nn.Module, digits: Digits) -> float:
    images, labels = convert_to_tensors(digits)
    model.eval()
    predictions = torch.cat([model(batch).argmax(1) for batch in images.split(STOCK_BATCH_SIZE)])
    model.train()
    return int((predictions == labels).sum()) / len(labels)


def prepare_stock_epoch(model: nn.Module, seed: int) -> Callable[[], None]:
    images, labels = convert_to_tensors(load_mnist().train)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    batches = generate_shuffled_indices(len(labels), STOCK_BATCH_SIZE, seed)

    def run_epoch() -> None:
        for indices in take_indices(batches, len(labels) // STOCK_BATCH_SIZE):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[indices]), labels[indices]).backward()
            optimizer.step()

    return run_epoch


def time_epochs(seed: int) -> Result:
    configure_torch(seed)
    model = build_network()
    run_epoch = prepare_stock_epoch(model, seed)
    run_epoch()
    first = read_clock()
    run_epoch()
    seconds = {"warm": read_clock() - first, "cold": first}
    return Result(seconds, {"parameters": count_parameters(model)})


def time_stock_recipe(seed: int) -> Result:
    configure_torch(seed)
    model = build_network()
    run_epoch = prepare_stock_epoch(model, seed)
    return train_until(DIGIT_TARGET, run_epoch, lambda: measure_accuracy(model, load_mnist().test))


def time_course_recipe(seed: int) -> Result:
    configure_torch(seed)
    mnist = load_mnist()
    images, labels = convert_to_tensors(mnist.train)
    steps, batch_size, peak_learning_rate = DIGIT_RECIPE
    warmup_steps = steps // 6
    model = build_deep_network(DIGIT_WIDTH)
    initialise_as_flax(model)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    batches = generate_shuffled_indices(len(labels), batch_size, seed)
    for step, indices in enumerate(take_indices(batches, steps)):
        decay = (1 + math.cos(math.pi * (step - warmup_steps) / (steps - warmup_steps))) / 2
        fraction = step / warmup_steps if step < warmup_steps else decay
        set_learning_rate(optimizer, peak_learning_rate * fraction)
        optimizer.zero_grad()
        logits = model(images[indices])
        nn.functional.cross_entropy(logits, labels[indices], label_smoothing=0.1).backward()
        optimizer.step()
    seconds = {"cold": read_clock()}
    accuracy = measure_accuracy(model, mnist.test)
    return Result(seconds, {"parameters": count_parameters(model)}, accuracy)
