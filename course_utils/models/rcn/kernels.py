"""The RCN's forward and backward passes, each in one dispatch.

Generated from notebooks/23_making_jax_fast.ipynb; edit that.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, PartitionSpec

from course_utils.errors import InputError
from course_utils.models.rcn.templates import NO_EDGE, Template, match_orientation
from course_utils.models.shapes.laterals import Laterals

SCRATCH = -1  # the last message buffer, which belongs to no pool


class Tables(NamedTuple):
    pools: Any  # (pools, 4): row, column, orientation, parent
    steps: Any  # (steps, 3): sender, receiver, radius
    limits: Any = None  # (pools, capacity): path limits, for the backward pass


class Task(NamedTuple):
    starts: Any  # (2,): the template's first row in `pools` and in `steps`
    counts: Any  # (2,): its number of rows in each
    images: Any = None  # indices of the images to match it against


type Templates = Sequence[Template]


def pad_rows(array: np.ndarray, capacity: int) -> np.ndarray:
    """Append zero rows to `array`, up to `capacity` times the lowest power of 8 that holds it."""
    while capacity < len(array):
        capacity *= 8
    return np.pad(array, [(0, capacity - len(array))] + [(0, 0)] * (array.ndim - 1))


def encode_templates(templates: Templates, links: Sequence[Laterals]) -> tuple[Tables, Task]:
    """Return the tables for messages along `links`, and each template's rows in them."""
    pairs = np.concatenate([laterals.pairs[::-1] for laterals in links])  # leaves first
    radii = np.concatenate([laterals.radii[::-1] for laterals in links])
    repeats = np.maximum(radii, 1)
    steps = np.tile(np.array([SCRATCH, SCRATCH, 1], np.int32), (repeats.sum(), 1))
    steps[np.cumsum(repeats) - repeats, 0] = pairs[:, 1]  # a lateral's first step reads its sender
    steps[np.cumsum(repeats) - 1, 1:] = np.column_stack([pairs[:, 0], radii])
    fields = zip(*((t.positions, t.orientations, t.parents) for t in templates))
    pools = np.column_stack([np.concatenate(field, dtype=np.int32) for field in fields])
    counts = np.array([(len(t.parents), x.radii.clip(1).sum()) for t, x in zip(templates, links)])
    tables = Tables(pad_rows(pools, 2**14), pad_rows(steps, 2**15))
    return tables, Task(np.cumsum(counts, axis=0) - counts, counts)


class Layout(NamedTuple):
    window_size: int  # a pool has this many rows and columns of states
    lanes: int  # images in a stack
    capacity: int  # message buffers: more than any template has pools
    block_size: int  # tasks that run side by side


def find_hits(stack: jax.Array, pool: jax.Array, layout: Layout) -> jax.Array:
    """Return which states of `pool` are hits in `stack`: (rows, columns × lanes), with a border."""
    shape = (layout.window_size + 2, (layout.window_size + 2) * layout.lanes)
    window = lax.dynamic_slice(stack, (pool[0], pool[1] * layout.lanes), shape)
    return match_orientation(window, pool[2].astype(jnp.int8))


materialize = lax.optimization_barrier


def reduce_states(scores: jax.Array, lanes: int) -> jax.Array:
    """Return each lane's maximum of `scores` (rows, columns × lanes); faster here than `max`."""
    columns = materialize(reduce(jnp.maximum, scores)).reshape(-1, lanes)
    return materialize(reduce(jnp.maximum, columns))


BLOCK_SIZES = {"cpu": 1}  # 512 on any other backend


def map_tasks(run_task: Callable[..., Any], tasks: Task, count: int, block_size: int) -> jax.Array:
    """Apply `run_task` to the blocks that hold the first `count` rows of `tasks`."""
    devices = jax.local_devices()[: min(8, 512 // block_size)]
    mesh = Mesh(np.array(devices[: 2 ** int(math.log2(len(devices)))]), ("devices",))
    width = mesh.size * block_size  # a power of two, so that it divides the padded tasks
    run_tasks = jax.jit(jax.vmap(run_task, axis_name="tasks"))
    spec = PartitionSpec(None, "devices")

    @jax.shard_map(mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)
    def run_blocks(blocks: Task) -> jax.Array:
        def run_block(index: int, results: jax.Array) -> jax.Array:
            return results.at[index].set(run_tasks(Task(*(array[index] for array in blocks))))

        empty = jnp.zeros_like(jax.eval_shape(partial(lax.map, run_tasks), blocks))
        return lax.fori_loop(0, -(-count // width), run_block, empty)

    return run_blocks(jax.tree.map(lambda x: x.reshape(-1, width, *x.shape[1:]), tasks))


def repeat_step(count: jax.Array, step: Callable[..., Any], state: Any) -> Any:
    """Apply `step(index, state)` at least `count` times. It must ignore an index beyond that."""

    def run_chunk(chunk: int, state: Any) -> Any:
        return lax.fori_loop(0, 8, lambda index, state: step(8 * chunk + index, state), state)

    return lax.fori_loop(0, -(-lax.pmax(count, "tasks") // 8), run_chunk, state)


MESSAGE_FLOOR = -60  # lower bound on normalised messages; twice this fits in int8


def send_messages(tables: Tables, task: Task, stack: Any, layout: Layout, dtype: Any) -> jax.Array:
    """Sum each pool's incoming messages; a signed `dtype` normalises them."""
    size, lanes, capacity, _ = layout
    interior = np.pad(np.ones((size, size * lanes), bool), [(1, 1), (lanes, lanes)])

    def send_message(index: int, incoming: jax.Array) -> jax.Array:
        step = jnp.where(index < task.counts[1], tables.steps[task.starts[1] + index], SCRATCH)
        sender, receiver, radius = step
        hits = find_hits(stack, tables.pools[task.starts[0] + sender], layout) & (sender != SCRATCH)
        belief = materialize(jnp.where(interior, incoming[sender] + hits, np.iinfo(dtype).min))
        rows = materialize(reduce(jnp.maximum, [belief[k:][:size] for k in range(3)]))
        message = reduce(jnp.maximum, [rows[:, k * lanes :][:, : size * lanes] for k in range(3)])
        total = jnp.where(radius > 0, message, belief[1:-1, lanes:-lanes])
        total += jnp.where(receiver != SCRATCH, incoming[receiver, 1:-1, lanes:-lanes], 0)
        if np.iinfo(dtype).min < 0:
            maxima = materialize(jnp.tile(reduce_states(belief, lanes), size))
            total = jnp.maximum(total - maxima, MESSAGE_FLOOR)
        return lax.dynamic_update_slice(incoming, materialize(total)[None], (receiver, 1, lanes))

    return repeat_step(task.counts[1], send_message, jnp.zeros((capacity, *interior.shape), dtype))


@partial(jax.jit, static_argnames="layout")
def count_hits(tables: Tables, stacks: Any, tasks: Task, count: int, layout: Layout) -> jax.Array:
    """Return each task's maximum number of hits: (blocks, block_size, lanes)."""

    def run_task(task: Task) -> jax.Array:
        stack = stacks[task.images]
        sums = send_messages(tables, task, stack, layout, np.min_scalar_type(layout.capacity - 1))
        belief = sums[0] + find_hits(stack, tables.pools[task.starts[0]], layout)
        return reduce_states(belief[1:-1, layout.lanes : -layout.lanes], layout.lanes)

    return map_tasks(run_task, tasks, count, layout.block_size)


MAX_POOL_RADIUS = 40  # keeps a displacement plus a path limit within int8


def prepare_pass(templates: Templates, edges: np.ndarray, pool_radius: int, lanes: int) -> Any:
    """Validate a pass's arguments. Return `edges` padded for the windows, and the layout."""
    if not 0 <= pool_radius <= MAX_POOL_RADIUS:
        raise InputError(f"pool_radius must be from 0 to {MAX_POOL_RADIUS}, got {pool_radius}")
    corner = np.concatenate([template.positions for template in templates]).max(axis=0)
    if edges.ndim != 3 or not len(edges) or np.any(corner >= edges.shape[1:]):
        raise InputError(f"edges of shape {edges.shape} hold no feature at {corner.tolist()}")
    padding = [(0, -len(edges) % lanes)] + 2 * [(pool_radius + 1, pool_radius + 1)]
    capacity = 128 * (1 + max(len(template.positions) for template in templates) // 128)
    layout = Layout(
        2 * pool_radius + 1, lanes, capacity, BLOCK_SIZES.get(jax.default_backend(), 512)
    )
    return np.pad(edges.astype(np.int8), padding, constant_values=NO_EDGE), layout


def run_fast_forward_pass(templates: Templates, edges: np.ndarray, pool_radius: int) -> np.ndarray:
    """Return the maximum hits of each template's tree in each edge map: (batch, templates)."""
    padded, layout = prepare_pass(templates, edges, pool_radius, lanes=32)
    stacks = np.moveaxis(padded.reshape(-1, layout.lanes, *padded.shape[1:]), 1, -1)
    stacks = stacks.reshape(*stacks.shape[:2], -1)
    tables, rows = encode_templates(templates, [template.tree for template in templates])
    count = len(stacks) * len(templates)
    images, indices = np.divmod(pad_rows(np.arange(count, dtype=np.int32), 4096), len(templates))
    tasks = Task(rows.starts[indices], rows.counts[indices], images)
    hits = jax.device_get(count_hits(tables, pad_rows(stacks, 4), tasks, count, layout))
    hits = hits.reshape(-1, layout.lanes)[:count].reshape(len(stacks), len(templates), -1)
    return np.concatenate(hits.swapaxes(1, 2), dtype=np.int32)[: len(edges)]


def select_displacement(belief: jax.Array, low: Any, high: Any, parent: Any) -> jax.Array:
    """Return the best displacements from `low` to `high`: all lanes' rows, then their columns."""
    size = len(belief)
    lanes = len(parent) // 2
    offsets = np.arange(size, dtype=np.int32)[:, None] - size // 2
    forbidden = 2 * size * (2 - MESSAGE_FLOOR)  # exceeds any difference between allowed states
    cost = jnp.where((low <= offsets) & (offsets <= high), jnp.abs(offsets - parent), forbidden)
    cost = size**2 * cost + (offsets + size // 2) * np.repeat([size, 1], lanes)
    cost, belief = materialize((cost, belief.reshape(size, size, lanes)))
    scores = 2 * size**3 * belief.astype(jnp.int32) - cost[:, None, :lanes] - cost[:, lanes:]
    state = -reduce_states(materialize(scores).reshape(size, -1), lanes) % size**2
    return materialize((jnp.concatenate(jnp.divmod(state, size)) - size // 2).astype(np.int8))


@partial(jax.jit, static_argnames="layout")
def place_pools(tables: Tables, edges: Any, tasks: Task, count: int, layout: Layout) -> jax.Array:
    """Return each task's valid placements: (blocks, block_size, 2 × lanes, capacity)."""
    size, lanes, capacity, block_size = layout

    def run_task(task: Task) -> jax.Array:
        stack = lax.collapse(jnp.moveaxis(edges[task.images], 0, -1), 1)
        incoming = send_messages(tables, task, stack, layout, np.int8)

        def place_pool(index: int, bounds: Any) -> tuple[jax.Array, jax.Array]:
            low, high = bounds
            pool = tables.pools[task.starts[0] + index]
            belief = (incoming[index] + find_hits(stack, pool, layout))[1:-1, lanes:-lanes]
            parent = jnp.where(index > 0, low[:, pool[3]], 0)
            constraints = materialize((low[:, index], high[:, index], parent))
            selected = select_displacement(belief, *constraints)[:, None]
            limit = jnp.where(index < task.counts[0], tables.limits[task.starts[0] + index], size)
            return jnp.maximum(low, selected - limit), jnp.minimum(high, selected + limit)

        widest = jnp.full((2 * lanes, capacity), size // 2, jnp.int8)
        return repeat_step(task.counts[0], place_pool, (-widest, widest))[0]

    return map_tasks(run_task, tasks, count, block_size)


def run_fast_backward_pass(
    templates: Templates, edges: np.ndarray, pool_radius: int, shortlist: Any = True
) -> list[np.ndarray]:
    """Return each template's placements (images, features, 2) in the edge maps that select it.

    `shortlist` is a Boolean array that broadcasts to (batch, templates).
    """
    padded, layout = prepare_pass(templates, edges, pool_radius, lanes=8)
    tables, rows = encode_templates(templates, [template.laterals for template in templates])
    tables = tables._replace(limits=np.zeros((len(tables.pools), layout.capacity), np.int8))
    for template, start, size in zip(templates, rows.starts[:, 0], rows.counts[:, 0]):
        tables.limits[start : start + size, :size] = np.minimum(template.limits, layout.window_size)
    indices, images = np.nonzero(np.broadcast_to(shortlist, (len(edges), len(templates))).T)
    counts = np.bincount(indices, minlength=len(templates))
    spare = -counts % layout.lanes  # unused lanes in each template's last task
    stacks = np.insert(images, np.cumsum(counts).repeat(spare), 0).reshape(-1, layout.lanes)
    indices = pad_rows(np.arange(len(templates)).repeat((counts + spare) // layout.lanes), 512)
    tasks = Task(rows.starts[indices], rows.counts[indices], pad_rows(stacks, 512))
    result = jax.device_get(place_pools(tables, pad_rows(padded, 128), tasks, len(stacks), layout))
    result = np.moveaxis(result.reshape(-1, 2, layout.lanes, layout.capacity)[: len(stacks)], 1, -1)
    groups = np.split(result.reshape(-1, layout.capacity, 2).astype(int), np.cumsum(counts + spare))
    return [group[:count, :size] for group, count, size in zip(groups, counts, rows.counts[:, 0])]
