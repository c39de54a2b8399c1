"""The benchmarks for each type of device: their implementations, and the speed-ups aimed at."""

from typing import NamedTuple

from benchmarks.speed.settings import CAPTCHA_TARGET, CTC_SIZES, DIGIT_TARGET


class Implementation(NamedTuple):
    name: str
    job: str  # module.function in this package; it takes a seed and returns a Result
    repeats: int = 3


class Metric(NamedTuple):
    title: str
    goals: tuple[float, ...] = ()  # speed-ups over the fastest peer: required, then aimed at


class Row(NamedTuple):
    metrics: dict[str, Metric]
    course_job: str
    peers: tuple[Implementation, ...]  # these do the same work as the course
    stock_peers: tuple[Implementation, ...] = ()  # these use a different recipe
    target: float = 0  # a run that ends below this accuracy has not finished
    needs_real_captchas: bool = False

    def list_implementations(self) -> list[Implementation]:
        return [Implementation("Ours", self.course_job), *self.peers, *self.stock_peers]


TORCH_EPOCH = Implementation("PyTorch", "digits_torch.time_epochs")
TORCH_READER = Implementation("PyTorch", "reader_torch.time_steps_and_reading")
TORCH_CTC = Implementation("PyTorch", "ctc.time_torch")

CPU_ROWS = {
    "epoch": Row(
        {
            "warm": Metric("One MNIST epoch", (1.4, 2)),
            "cold": Metric("Cold start to the end of the first epoch"),
        },
        "digits_jax.time_epochs",
        (TORCH_EPOCH, Implementation("Keras", "digits_keras.time_epochs")),
    ),
    "mnist": Row(
        {"cold": Metric(f"Cold start to {DIGIT_TARGET:.0%} on MNIST", (1, 2))},
        "digits_jax.time_course_recipe",
        (Implementation("PyTorch, our recipe", "digits_torch.time_course_recipe"),),
        (
            Implementation("PyTorch, stock Adam", "digits_torch.time_stock_recipe", repeats=1),
            Implementation("Keras, stock Adam", "digits_keras.time_stock_recipe", repeats=1),
        ),
        DIGIT_TARGET,
    ),
    "captcha": Row(
        {"cold": Metric(f"Cold start to {CAPTCHA_TARGET:.0%} on real CAPTCHAs", (1, 2))},
        "reader_jax.time_course_recipe",
        (Implementation("PyTorch, our recipe", "reader_torch.time_course_recipe"),),
        (Implementation("Keras, its OCR example", "reader_keras.time_stock_recipe", repeats=1),),
        CAPTCHA_TARGET,
        needs_real_captchas=True,
    ),
    "reader": Row(
        {
            "step": Metric("Reader, a training step", (2, 3)),
            "read": Metric("Reader, an image in a batch", (1.4, 2)),
            "command": Metric("Pretrained reader, an image in a batch", (1.4, 2)),
        },
        "reader_jax.time_steps_and_reading",
        (TORCH_READER,),
    ),
    "ctc": Row(
        {str(size): Metric(f"CTC loss and gradient, {size}", (2, 3)) for size in CTC_SIZES},
        "ctc.time_course",
        (Implementation("Optax", "ctc.time_optax"), TORCH_CTC),
    ),
    "generate": Row(
        {
            "many": Metric("Generating a CAPTCHA, over 10,000", (8,)),
            "first": Metric("Generating a CAPTCHA, over the first 256", (5, 8)),
        },
        "generating.time_course",
        (Implementation("`captcha`", "generating.time_captcha_package", repeats=1),),
    ),
    "rcn": Row(
        {"image": Metric("RCN, an image at 100 templates", (2,))},
        "rcn.time_course",
        (Implementation("SciPy", "rcn.time_scipy", repeats=1),),
    ),
}

GPU_ROWS = {
    "epoch": Row(
        {"warm": Metric("One MNIST epoch", (2,))}, "digits_jax.time_epochs", (TORCH_EPOCH,)
    ),
    "reader": Row(
        {
            "step": Metric("Reader, a training step", (2,)),
            "read": Metric("Reader, an image in a batch"),
        },
        "reader_jax.time_steps_and_reading",
        (TORCH_READER,),
    ),
    "ctc": Row(
        {str(size): Metric(f"CTC loss and gradient, {size}", (1,)) for size in CTC_SIZES},
        "ctc.time_course",
        (TORCH_CTC,),
    ),
}

ROWS = {"cpu": CPU_ROWS, "gpu": GPU_ROWS}
