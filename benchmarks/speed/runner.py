"""Running a row's implementations in turn, each in a new process.

No framework may be imported here: on Linux a child's peak memory starts at its parent's.
"""

import json
import math
import os
import platform
import re
import subprocess
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.speed.rows import Row
from benchmarks.speed.timing import Result

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    "KERAS_BACKEND": "tensorflow",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "COURSE_OFFLINE": "1",
    "PYTHONDONTWRITEBYTECODE": "",  # compiling Python is part of installing, not of starting
}
PACKAGES = ["jax", "flax", "optax", "torch", "keras", "tensorflow-cpu", "captcha", "scipy"]

type Runs = dict[str, list[Result]]  # by the implementation's name


@cache
def get_device_name() -> str:
    """Return the kind of JAX's default device: "cpu", or a GPU's model name."""
    command = [sys.executable, "-c", "import jax; print(jax.devices()[0].device_kind)"]
    return subprocess.check_output(command, text=True).strip()


def get_device_type() -> str:
    return "cpu" if get_device_name() == "cpu" else "gpu"


def describe_machine() -> str:
    listing = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else []
    hardware = f"{os.process_cpu_count()} cores ({names[0] if names else platform.machine()})"
    if get_device_type() == "gpu":
        hardware = f"one {get_device_name()} and {hardware}"
    versions = {package.name.replace("_", "-"): package.version for package in distributions()}
    packages = ", ".join(f"{name} {versions[name]}" for name in PACKAGES if name in versions)
    return f"{hardware}, Python {platform.python_version()}, {packages}"


def run_job(job: str, seed: int) -> Result:
    command = [sys.executable, "-m", "benchmarks.speed.job", job, str(seed)]
    environment = os.environ | ENVIRONMENT
    if get_device_type() == "cpu":  # a peer must not use a GPU that JAX cannot
        environment["CUDA_VISIBLE_DEVICES"] = ""
    process = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if process.returncode:
        raise SystemExit(f"{process.stderr}\n{job} failed with status {process.returncode}")
    return Result(**json.loads(process.stdout.splitlines()[-1]))


def check_same_work(expected: Result, actual: Result, job: str) -> None:
    for name, value in actual.checks.items():
        tolerance = 0 if isinstance(value, int) else 1e-3
        if not math.isclose(value, expected.checks[name], rel_tol=tolerance):
            raise SystemExit(f"{job} has {name} {value}, expected {expected.checks[name]}")


def run_row(row: Row, repeats: int | None = None) -> Runs:
    """Alternate the implementations, so that changes in the machine's speed affect them alike."""
    implementations = row.list_implementations()
    runs: Runs = {implementation.name: [] for implementation in implementations}
    for seed in range(repeats or max(each.repeats for each in implementations)):
        for name, job, default_repeats in implementations:
            if seed < (repeats or default_repeats):
                result = run_job(job, seed)
                runs[name].append(result)
                check_same_work(runs["Ours"][0], result, job)
                print(f"{job}, seed {seed}: {result}", file=sys.stderr)
    return runs
