"""Run one job in this process and print its result.

python -m benchmarks.speed.job digits_jax.time_epochs 0
"""

import importlib
import json
import resource
import sys
from dataclasses import asdict

from benchmarks.speed.timing import Result


def main(job: str, seed: str) -> None:
    module, function = job.split(".")
    result: Result = getattr(importlib.import_module(f"benchmarks.speed.{module}"), function)(
        int(seed)
    )
    unit = 1 if sys.platform == "darwin" else 1024
    result.megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(json.dumps(asdict(result)))


if __name__ == "__main__":
    main(*sys.argv[1:])
