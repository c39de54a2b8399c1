"""What a job measures, and the clocks that it uses."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Result:
    seconds: dict[str, float]  # for each of the row's metrics
    checks: dict[str, float] = field(default_factory=dict)  # must agree across a row
    accuracy: float | None = None
    megabytes: float = 0.0  # the process's peak


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.perf_counter()

    def read(self) -> float:
        return time.perf_counter() - self.start

    @contextmanager
    def pause(self) -> Iterator[None]:
        stopped = time.perf_counter()
        yield
        self.start += time.perf_counter() - stopped


JOB_CLOCK = Stopwatch()  # starts before the job's module is imported, and so before its framework


def measure_warm_seconds(work: Callable[[], object], duration: float = 1.0) -> float:
    """Return the median time of calls made for `duration` seconds, after a warm-up call."""
    work()
    times: list[float] = []
    total = Stopwatch()
    while len(times) < 3 or total.read() < duration:
        call = Stopwatch()
        work()
        times.append(call.read())
    return statistics.median(times)


def train_until(
    target: float, run_epoch: Callable[[], object], measure_accuracy: Callable[[], float]
) -> Result:
    """Time a peer to its first epoch at the `target` accuracy, with scoring off the clock."""
    for _ in range(100):
        run_epoch()
        with JOB_CLOCK.pause():
            accuracy = measure_accuracy()
        if accuracy >= target:
            break
    return Result({"cold": JOB_CLOCK.read()}, accuracy=accuracy)
