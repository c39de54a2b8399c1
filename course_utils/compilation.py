"""JAX's settings. JAX reads most of them once, before its first operation."""

import os
import platform
import warnings
from contextlib import suppress
from importlib.util import find_spec

import jax

from course_utils.datasets import CACHE

MAX_CACHE_BYTES = 100_000_000


def configure_devices() -> None:
    """Give each CPU core a device, and allocate GPU memory on demand, unless the user chose."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    has_flag = "device_count" in os.environ.get("XLA_FLAGS", "")
    if jax.config.jax_num_cpu_devices < 0 and not has_flag:  # type: ignore[attr-defined]
        with suppress(RuntimeError):  # JAX has already created its devices
            jax.config.update("jax_num_cpu_devices", os.process_cpu_count())


def reduce_compiler_effort() -> None:
    """Lower XLA's optimisation level: on a CPU, compilation can take longer than a short run."""
    if os.environ.get("XLA_FLAGS") or find_spec("jax_plugins") or find_spec("libtpu"):
        return
    flags = ["--xla_backend_optimization_level=1"]
    if jax.__version_info__ < (0, 12):  # XLA aborts on a flag that it no longer has
        flags.append("--xla_cpu_use_fusion_emitters=false")
    os.environ["XLA_FLAGS"] = " ".join(flags)


def enable_compilation_cache() -> None:
    """Turn on JAX's compilation cache, in JAX_COMPILATION_CACHE_DIR or else the user's cache."""
    # JAX compiles again when an entry is truncated or unwritable, so the user need do nothing.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache entry")
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        # Machine code is specific to one processor, and machines may share a home directory.
        jax.config.update("jax_compilation_cache_dir", str(CACHE / "compiled" / platform.node()))
        jax.config.update("jax_compilation_cache_max_size", MAX_CACHE_BYTES)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def configure_jax() -> None:
    """Apply the settings that the notebooks, the commands and the benchmarks share."""
    configure_devices()
    reduce_compiler_effort()
    enable_compilation_cache()
    # By default a GPU rounds float32 factors to 10 bits, and equal formulae then disagree.
    jax.config.update("jax_default_matmul_precision", "highest")
