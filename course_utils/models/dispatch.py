"""Many training steps in one call, on one device or several.

Generated from notebooks/23_making_jax_fast.ipynb; edit that.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec


class IndexedBatches(Iterator[Any]):
    """Iterates over the examples of the pytree `data` that each array of `indices` selects."""

    def __init__(self, data: Any, indices: Iterator[np.ndarray]) -> None:
        self.data = data
        self.indices = indices

    def __next__(self) -> Any:
        return select_rows(self.data, next(self.indices))


def select_rows(tree: Any, indices: Any) -> Any:
    """Index the first axis of every array in `tree`."""
    return jax.tree.map(lambda array: array[indices], tree)


def build_step_loop(step: Callable[..., Any], capacity: int) -> Callable[..., Any]:
    """Compile a loop of `step` over a chunk of `capacity` batches, or of indices into `data`."""

    @jax.jit
    def run_chunk(state: Any, data: Any, chunk: Any, key: jax.Array, done: int, count: int) -> Any:
        def run_step(index: Any, carry: Any) -> Any:
            batch = select_rows(chunk, index)
            batch = batch if data is None else select_rows(data, batch)
            state, loss = step(carry[0], batch, key, jnp.int32(done + index + 1))
            return state, carry[1].at[index].set(loss)

        carry = state, jnp.zeros(capacity)
        return run_step(0, carry) if capacity == 1 else jax.lax.fori_loop(0, count, run_step, carry)

    return run_chunk


def generate_chunks(
    batches: Iterable[Any], capacity: int, get_limit: Callable[[], int]
) -> Iterator[tuple[Any, int]]:
    """Yield consecutive `batches` of one shape, stacked and padded to `capacity`, and how many."""

    def stack_arrays(*arrays: Any) -> np.ndarray:
        return np.stack(arrays + arrays[-1:] * (capacity - len(arrays)))

    for _, group in groupby(batches, lambda batch: list(map(np.shape, jax.tree.leaves(batch)))):
        while chunk := list(islice(group, min(capacity, get_limit()))):
            yield jax.tree.map(stack_arrays, *chunk), len(chunk)


MIN_SHARD_SIZE = 32


def build_mesh(batch: Any, model: nnx.Module) -> Mesh:
    """Return a mesh of as many of each process's devices as can share `batch` equally."""
    size = math.gcd(*(np.shape(x)[0] if np.ndim(x) else 1 for x in jax.tree.leaves(batch)))
    limit = min(jax.local_device_count(), size // MIN_SHARD_SIZE)
    has_convolution = any(isinstance(layer, nnx.Conv) for _, layer in nnx.iter_graph(model))
    if jax.default_backend() == "cpu" and not has_convolution:
        limit = 1
    count = max((n for n in range(1, limit + 1) if size % n == 0), default=1)
    devices = [jax.local_devices(process)[:count] for process in range(jax.process_count())]
    return Mesh(np.ravel(np.array(devices)), ("batch",), axis_types=(AxisType.Auto,))


def shard_chunk(chunk: Any, mesh: Mesh) -> Any:
    """Divide axis 1 of this process's `chunk` among its devices, or else replicate the array."""

    def shard_array(array: np.ndarray) -> jax.Array:
        divisible = array.ndim > 1 and array.shape[1] % len(mesh.local_devices) == 0
        layout = PartitionSpec(None, "batch") if divisible else PartitionSpec()
        return jax.make_array_from_process_local_data(NamedSharding(mesh, layout), array)

    return jax.tree.map(shard_array, chunk)


def replicate_arrays(tree: Any, mesh: Mesh) -> Any:
    """Copy each array in `tree`, which every process holds, to each device of `mesh`."""
    sharding = NamedSharding(mesh, PartitionSpec())
    return jax.tree.map(
        lambda x: jax.make_array_from_callback(np.shape(x), sharding, lambda _: x), tree
    )


def get_local_copy(tree: Any) -> Any:
    """Copy this process's first replica of each array in `tree` to the default device."""
    return jax.device_put(jax.device_get(jax.tree.map(lambda x: x.addressable_data(0), tree)))


MAX_RESIDENT_BYTES = 400e6  # of all the copies of a training set that stays on the devices


def can_loop(step: Any, mesh: Mesh, *arguments: Any) -> bool:
    """Return whether the compiled `step`, given `arguments`, is as fast inside a loop."""
    if jax.default_backend() != "cpu":
        return True
    arguments = replicate_arrays((*arguments, np.int32(1)), mesh)  # the loop reuses this trace
    with jax.set_mesh(mesh):
        return "stablehlo.convolution" not in step.lower(*arguments).as_text()


def plan_chunks(batches: Iterable[Any], mesh: Mesh, use_loop: bool) -> tuple[Any, int]:
    """Return the data to keep on the devices, if any, and the capacity of a chunk."""
    if use_loop and isinstance(batches, IndexedBatches) and jax.process_count() == 1:
        size = sum(array.nbytes for array in jax.tree.leaves(batches.data))
        if size * mesh.size <= MAX_RESIDENT_BYTES:
            return replicate_arrays(batches.data, mesh), 1024
    return None, 16 if use_loop else 1


DISPATCH_SECONDS = 0.25


def run_steps(
    step: Callable[..., Any],
    state: Any,
    batches: Iterable[Any],
    key: jax.Array,
    steps: int,
    interval: int,
    model: nnx.Module,
) -> Iterator[tuple[Any, np.ndarray]]:
    """Run `step` in chunks that end at each multiple of `interval`; yield (state, new losses)."""
    stream = iter(batches)
    source = stream.indices if isinstance(stream, IndexedBatches) else stream
    if steps < 1 or (first := next(source, None)) is None:
        return
    batch = select_rows(stream.data, first) if isinstance(stream, IndexedBatches) else first
    mesh = build_mesh(batch, model)
    data, capacity = plan_chunks(stream, mesh, can_loop(step, mesh, state, batch, key))
    state, key = replicate_arrays((state, key), mesh)
    items = chain([batch], stream) if data is None else chain([first], source)
    run_chunk = build_step_loop(step, capacity)
    done = 0
    limit = 1
    start = time.perf_counter()
    chunks = generate_chunks(
        islice(items, steps), capacity, lambda: min(limit, interval - done % interval)
    )
    for chunk, count in chunks:
        with jax.set_mesh(mesh):
            state, losses = run_chunk(state, data, shard_chunk(chunk, mesh), key, done, count)
        done += count
        losses = np.asarray(losses.addressable_data(0))[:count]
        # Processes must agree on the size of a chunk, and their clocks do not.
        fitting = int(count * DISPATCH_SECONDS / (time.perf_counter() - start))
        limit = max(1, fitting) if jax.process_count() == 1 else capacity
        yield state, losses
        start = time.perf_counter()
