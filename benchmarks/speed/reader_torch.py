"""Chapter 07's reader in PyTorch. All images here have one width, so it needs no masks."""

import copy
import json
import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from safetensors import safe_open
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_linear_bn_eval

from benchmarks.speed.inputs import (
    Captchas,
    generate_lines,
    generate_shuffled_indices,
    load_greyscale,
    load_real_split,
    resize_captcha,
)
from benchmarks.speed.settings import CAPTCHA_RECIPE, READER_INTERVAL, READER_RECIPE, Recipe
from benchmarks.speed.timing import Result, measure_warm_seconds
from benchmarks.speed.torch_parts import (
    DEVICE,
    configure_torch,
    count_parameters,
    initialise_as_flax,
    read_clock,
    set_learning_rate,
)
from course_utils.datasets import DATA


class Reader(nn.Module):
    def __init__(
        self,
        classes: int,
        channels: tuple[int, ...] = (16, 32, 48),
        features: int = 96,
        hidden: int = 48,
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(a, b, 4 if depth == 0 else 3, (2, 2 if depth < 2 else 1), 1, bias=False)
            for depth, (a, b) in enumerate(zip([1, *channels], channels))
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.norms = nn.ModuleList(map(nn.BatchNorm2d, channels))
        self.projection = nn.Linear(32 // 2 ** len(channels) * channels[-1], features, bias=False)
        self.norm: nn.Module = nn.BatchNorm1d(features)
        self.gru = nn.GRU(features, hidden, bidirectional=True)
        self.output_layer = nn.Linear(features + 2 * hidden, classes)
        initialise_as_flax(self)
        nn.init.constant_(self.output_layer.bias[:1], math.log(100))  # most frames are blank
        for name, weights in self.gru.named_parameters():
            weights.requires_grad_("bias_hh" not in name)  # our GRU has no second bias

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(batch, height, width) -> log-probabilities (time, batch, classes)."""
        maps = pixels[:, None] / 255
        maps = maps - maps.mean((2, 3), keepdim=True)
        squares = maps * maps
        std = squares.mean((2, 3), keepdim=True).sqrt() + 0.02
        maps = maps * (torch.where((squares * maps).mean((2, 3), keepdim=True) > 0, 1, -1) / std)
        for conv, norm in zip(self.convs, self.norms):
            maps = norm(conv(maps)).relu_()
        batch, _, _, time = maps.shape
        columns = maps.permute(3, 0, 2, 1).reshape(time * batch, -1)
        frames = self.norm(self.projection(columns)).relu_().reshape(time, batch, -1)
        return self.output_layer(torch.cat([frames, self.gru(frames)[0]], -1)).log_softmax(-1)


def fold_batch_norm(model: Reader) -> Reader:
    """Return a copy of `model` with each BatchNorm folded into the layer before it."""
    fused = copy.deepcopy(model).eval()
    fused.convs = nn.ModuleList(map(fuse_conv_bn_eval, fused.convs, fused.norms))  # type: ignore
    fused.projection = fuse_linear_bn_eval(fused.projection, fused.norm)  # type: ignore[arg-type]
    fused.norms = nn.ModuleList(nn.Identity() for _ in fused.convs)
    fused.norm = nn.Identity()
    return fused.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def augment_lines(pixels: torch.Tensor) -> torch.Tensor:
    """Chapter 07's random shift, scale, shear and bend."""
    batch, height, width = pixels.shape
    uniform_samples = 2 * torch.rand(8, batch, 1, 1, device=DEVICE) - 1
    shift_x, shift_y, scale_x, scale_y, shear, bend, frequency, phase = uniform_samples
    y = torch.arange(height, device=DEVICE)[:, None] - height / 2
    x = torch.arange(width, device=DEVICE) - width / 2
    wave = torch.sin((x + width / 2) * (0.15 + 0.1 * frequency) + math.pi * phase)
    rows = y * (1 + 0.1 * scale_y) + 2 * shift_y + bend * wave
    columns = x * (1 + 6 * scale_x / width) + 3 * shift_x + 0.15 * shear * y
    grid = torch.stack([(2 * columns + 1) / width, (2 * rows + 1) / height], -1)
    images = pixels[:, None].float()
    return nn.functional.grid_sample(images, grid, "bilinear", "border", False)[:, 0]


def compute_ctc_losses(log_probs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Map (time, batch, classes) and `labels` (batch, length) to losses (batch,)."""
    time, batch, _ = log_probs.shape
    lengths = torch.full((batch,), time), labels.count_nonzero(1)
    return nn.functional.ctc_loss(log_probs, labels, *lengths, reduction="none")


def generate_training_steps(
    model: Reader, data: Captchas, recipe: Recipe, seed: int, augmented: bool
) -> Iterator[int]:
    """Train `model`, and yield each step's number once it is queued. `data` stays on DEVICE."""
    steps, batch_size, peak_learning_rate = recipe
    pixels = torch.from_numpy(data.pixels).to(DEVICE)
    labels = torch.from_numpy(data.labels).long().to(DEVICE)
    order = np.stack(list(islice(generate_shuffled_indices(len(labels), batch_size, seed), steps)))
    weights = [w for w in model.parameters() if w.requires_grad]
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.99), weight_decay=0.1, fused=True)
    warmup_steps = steps // 20
    for step, indices in enumerate(torch.from_numpy(order).to(DEVICE)):
        fraction = min(step / warmup_steps, (steps - step) / (steps - warmup_steps))
        set_learning_rate(optimizer, peak_learning_rate * fraction)
        optimizer.zero_grad()
        log_probs = model(augment_lines(pixels[indices]) if augmented else pixels[indices])
        compute_ctc_losses(log_probs, labels[indices]).mean().backward()
        nn.utils.clip_grad_norm_(weights, 5.0, foreach=True)
        optimizer.step()
        yield step + 1


@torch.inference_mode()
def read_lines(model: Reader, data: Captchas) -> tuple[list[str], torch.Tensor]:
    """Return the texts and confidences of `data.pixels`, from host memory to host memory."""
    batches = torch.from_numpy(data.pixels).to(DEVICE).split(64 if DEVICE.type == "cpu" else 1024)
    log_probs = torch.cat([model(batch) for batch in batches], 1)
    texts = data.decode_paths(log_probs.argmax(-1).T.cpu().numpy())
    labels = torch.from_numpy(data._replace(texts=texts).labels).to(DEVICE)
    return texts, torch.exp(-compute_ctc_losses(log_probs, labels)).cpu()


def build_command_reader() -> Reader:
    """Build an untrained network with the sizes of the pretrained reader."""
    with safe_open(DATA / "models" / "reader.safetensors", "numpy") as file:
        sizes = json.loads(file.metadata()["how_machines_read"])["architecture"]
    return Reader(*(sizes[name] for name in ("classes", "channels", "features", "hidden")))


def measure_reading(model: Reader, data: Captchas) -> float:
    """Return the seconds for each image of `data`."""
    fused = fold_batch_norm(model).to(DEVICE)
    return measure_warm_seconds(lambda: read_lines(fused, data)) / len(data.texts)


def time_steps_and_reading(seed: int) -> Result:
    """Time a training step, and reading with that reader and with one of the pretrained size."""
    configure_torch(seed)
    data = generate_lines()
    model = Reader(len(data.alphabet) + 1).to(DEVICE)
    steps = generate_training_steps(model, data, READER_RECIPE, seed, augmented=False)
    times = [read_clock() for step in steps if step % READER_INTERVAL == 0]
    large_model = build_command_reader()
    seconds = {
        "step": float(np.median(np.diff(times))) / READER_INTERVAL,
        "read": measure_reading(model, data),
        "command": measure_reading(large_model, data),
    }
    return Result(seconds, {"parameters": count_parameters(model) + count_parameters(large_model)})


def time_course_recipe(seed: int) -> Result:
    """Time a cold start to the end of training on the real CAPTCHAs."""
    configure_torch(seed)
    data, test = load_real_split(lambda path: resize_captcha(load_greyscale(path)))
    model = Reader(len(data.alphabet) + 1).to(DEVICE)
    list(generate_training_steps(model, data, CAPTCHA_RECIPE, seed, augmented=True))
    seconds = {"cold": read_clock()}
    predictions, _ = read_lines(fold_batch_norm(model), test)
    return Result(
        seconds, {"parameters": count_parameters(model)}, test.measure_accuracy(predictions)
    )
