"""Drawing the same texts as 200 by 50 CAPTCHAs with warp and clutter, in memory."""

from collections.abc import Callable

import numpy as np

from benchmarks.speed.timing import Result, Stopwatch
from course_utils.captcha import ALPHABET, draw

FIRST_COUNT = 256
TOTAL_COUNT = 10_000


def time_drawing(draw_all: Callable[[list[str]], object], seed: int) -> Result:
    """Time an image from a new process, so that filling our glyph cache counts."""
    rng = np.random.default_rng(seed)
    texts = ["".join(rng.choice(list(ALPHABET), rng.integers(4, 9))) for _ in range(TOTAL_COUNT)]
    clock = Stopwatch()
    draw_all(texts[:FIRST_COUNT])
    first = clock.read() / FIRST_COUNT
    draw_all(texts[FIRST_COUNT:])
    return Result({"many": clock.read() / TOTAL_COUNT, "first": first})


def time_course(seed: int) -> Result:
    """In colour, since `captcha` draws in nothing else."""
    return time_drawing(lambda texts: draw(texts, "colour", (seed, len(texts))), seed)


def time_captcha_package(seed: int) -> Result:
    from captcha.image import ImageCaptcha

    generator = ImageCaptcha(200, 50)
    return time_drawing(
        lambda texts: [np.asarray(generator.generate_image(text)) for text in texts], seed
    )
