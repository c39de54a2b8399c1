"""Practice data for the final project: numbered tags, each photographed twice."""

from pathlib import Path

import numpy as np
from PIL import Image

from course_utils.captcha import Style, generate
from course_utils.label_tables import write_table

NOISE_STD = 20  # grey levels


def write_tags(directory: str | Path, count: int, style: Style, seed: int) -> Path:
    """Write two images of each of `count` tags, and labels.csv, to an existing `directory`.

    The images of one tag differ only in their offset, brightness and noise.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for index, (image, text) in enumerate(zip(*generate(count, style, seed))):
        for suffix in "ab":
            top, left = rng.integers(2, size=2)
            cropped = image[top:, left:] * rng.uniform(0.6, 0.9)
            noisy = rng.normal(cropped, NOISE_STD).clip(0, 255).astype(np.uint8)
            name = f"tag{index:04}_{suffix}.png"
            Image.fromarray(noisy).save(Path(directory, name), compress_level=0)
            rows.append((name, text))
    write_table(Path(directory, "labels.csv"), rows)
    return Path(directory)
