"""Sizes and recipes that the implementations share. The recipes were chosen on validation data."""

from typing import NamedTuple


class Recipe(NamedTuple):
    steps: int
    batch_size: int
    peak_learning_rate: float


STOCK_BATCH_SIZE = 128
DIGIT_TARGET = 0.99
DIGIT_RECIPE = Recipe(750, 64, 1.5e-2)
DIGIT_WIDTH = 12
CAPTCHA_TARGET = 0.98
CAPTCHA_RECIPE = Recipe(350, 8, 1e-2)

READER_INTERVAL = 25  # steps between readings of the clock; the first interval is a warm-up
READER_RECIPE = Recipe(6 * READER_INTERVAL, 16, 6e-3)

CTC_SIZES = [(16, 50, 20, 5), (64, 50, 63, 8), (32, 500, 32, 100)]  # batch, time, classes, length
