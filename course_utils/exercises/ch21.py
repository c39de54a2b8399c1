"""Checks for chapter 21."""

import numpy as np

from course_utils.exercises.checker import Answer, expect_output


def strongest_frequency(answer: Answer) -> None:
    for count, rate, loud, quiet in [(256, 8000, 500.0, 1250.0), (100, 1000, 120.0, 30.0)]:
        angle = 2 * np.pi * np.arange(count) / rate
        samples = -np.sin(loud * angle) + 0.4 * np.cos(quiet * angle)
        hint = "Compare magnitudes. Bin f makes f whole cycles in len(samples) / rate seconds."
        expect_output(answer, [samples, rate], loud, hint)


def attend(answer: Answer) -> None:
    encodings = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
    hint = "A query that matches every encoding equally gives their mean."
    expect_output(answer, [np.zeros(2), encodings], np.array([2 / 3, 2 / 3]), hint)
    hint = "These dot products are log 2, log 3 and log 6, so the weights are 2, 3 and 6 in 11."
    expect_output(answer, [np.log([2.0, 3.0]), encodings], np.array([8 / 11, 9 / 11]), hint)


def ticks_spent(answer: Answer) -> None:
    positions = np.array([0.0, 0.4, 0.8, 1.0, 1.7, 2.1, 2.3])
    hint = "Digit 0 has the positions from 0 up to, but not including, 1. Leave out the silence."
    expect_output(answer, [positions, 2], np.array([3, 2]), hint)
    expect_output(answer, [positions, 4], np.array([3, 2, 2, 0]), "An unreached digit gets 0.")
