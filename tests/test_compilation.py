"""JAX reads its settings once, so each trial gets its own process."""

import os
import subprocess
import sys

from course_utils import compilation

CONFIGURE = """
import jax, jax.numpy as jnp
from course_utils import compilation
compilation.CACHE = compilation.CACHE / {directory!r}
compilation.MAX_CACHE_BYTES = 20_000
compilation.configure_jax()
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
"""
# The JAX releases that pyproject.toml excludes give 64 for the first, and miss the second by 0.2%.
SUMS = """
print(jax.jit(lambda x: (x @ jnp.ones((2, 64))).sum(1))(jnp.ones((64, 2)))[0])
rows = jnp.zeros((32769, 3)).at[:, 0].set(jnp.arange(32769.0))
print(jax.jit(jax.vmap(lambda row: ((jnp.eye(3) @ row) ** 2).sum()))(rows)[-1] / 2**30)
"""


def run_code(code):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("XLA", "JAX"))}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=env, stderr=subprocess.STDOUT, text=True).split()


def test_sums_are_right_and_the_cache_is_bounded(tmp_path):
    assert run_code(CONFIGURE.format(directory=str(tmp_path)) + SUMS) == ["128.0", "1.0"]
    assert 0 < sum(path.stat().st_size for path in tmp_path.rglob("*-cache")) <= 20_000


def test_a_truncated_cache_entry_causes_no_warning(tmp_path):
    code = CONFIGURE.format(directory=str(tmp_path)) + "print(jnp.sqrt(4.0))"
    run_code(code)
    entries = list(tmp_path.rglob("*-cache"))
    for path in entries:
        path.write_bytes(path.read_bytes()[:50])
    assert entries
    assert run_code(code) == ["2.0"]


def test_importing_a_model_gives_each_core_a_device_and_reserves_no_gpu_memory():
    code = "import os, jax, course_utils.models\nprint(jax.device_count('cpu'))\n"
    code += "print(os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'])"
    assert run_code(code) == [str(os.process_cpu_count()), "false"]


def test_the_users_flags_replace_the_defaults(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=3")
    compilation.reduce_compiler_effort()
    assert os.environ["XLA_FLAGS"] == "--xla_backend_optimization_level=3"
