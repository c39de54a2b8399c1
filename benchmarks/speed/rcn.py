"""Classifying the same 1,024 test digits with the same RCN of 100 templates."""

from benchmarks import rcn
from benchmarks.speed.timing import Result
from course_utils.compilation import configure_jax


def time_course(seed: int) -> Result:
    configure_jax()
    accuracy, seconds = rcn.measure_jax()
    return Result({"image": seconds}, accuracy=accuracy)


def time_scipy(seed: int) -> Result:
    accuracy, seconds = rcn.measure_scipy()
    return Result({"image": seconds}, accuracy=accuracy)
