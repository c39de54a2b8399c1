"""Time public functions and commands at a usual size and ten times that, counting compilations.

python -m benchmarks.speed.scaling [words from the cases' names]
"""

import sys
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import psutil

from benchmarks.speed.scaling_cases import CASES, Case, create_directory
from course_utils.compilation import configure_jax

MAX_GROWTH = 15  # times the CPU time, for ten times the input
COMPILATION_EVENT = "/jax/compilation_cache/cache_misses"


class Cost(NamedTuple):
    seconds: float  # of CPU time, so that a busy machine matters little
    megabytes: float  # the rise in resident memory
    compilation_count: int


def measure_cost(work: Callable[[], object], events: list[str]) -> Cost:
    process = psutil.Process()
    done = threading.Event()
    memory = [process.memory_info().rss]

    def sample_memory() -> None:
        while not done.wait(0.02):
            memory.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample_memory, daemon=True)
    sampler.start()
    events.clear()
    start = time.process_time()
    jax.block_until_ready(work())
    seconds = time.process_time() - start
    done.set()
    sampler.join()
    return Cost(seconds, (max(memory) - memory[0]) / 1e6, events.count(COMPILATION_EVENT))


def measure_case(name: str, case: Case, events: list[str]) -> str:
    """Run the usual size twice, a slightly larger one, and ten times the size twice."""
    work = case.prepare(case.size)
    first = measure_cost(work, events)
    usual = measure_cost(work, events)
    nearby = measure_cost(case.prepare(case.size + max(1, case.size // 30)), events)
    work = case.prepare(10 * case.size)
    large = measure_cost(work, events)
    seconds = measure_cost(work, events).seconds  # with caches as full as for `usual`
    flags = {
        "superlinear": seconds > MAX_GROWTH * usual.seconds,
        "compiles at every call": usual.compilation_count,
        "compiles for each size": nearby.compilation_count and not case.is_static_shape,
    }
    counts = "/".join(str(cost.compilation_count) for cost in (first, usual, nearby, large))
    return (
        f"{name:38}{case.size:6}{first.seconds:8.3f}{usual.seconds:8.3f}{seconds:8.3f}"
        f"{seconds / usual.seconds:7.1f}{large.megabytes:7.0f}  {counts:12}"
        + ", ".join(flag for flag, raised in flags.items() if raised)
    )


def main(*words: str) -> None:
    jax.config.update("jax_compilation_cache_dir", str(create_directory()))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    configure_jax()
    events: list[str] = []
    jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
    print("CPU seconds. Compilations: first call / second / a slightly larger size / ten times.")
    print(f"{'':38}{'size':>6}{'first':>8}{'second':>8}{'x10':>8}{'growth':>7}{'+MB':>7}  compiled")
    for name, case in CASES.items():
        if not words or any(word in name for word in words):
            print(measure_case(name, case, events), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
