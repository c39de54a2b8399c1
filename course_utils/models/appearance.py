"""The RCN's appearance CRF and its Swendsen–Wang sampler.

Generated from notebooks/12_rcn_appearance.ipynb; edit that.
"""

from collections.abc import Callable, Iterable

import jax
import numpy as np
from scipy import ndimage

from course_utils.models.graphical.potts import Potts, run_gibbs_sampler
from course_utils.models.shapes.contours import IS_OUTER, PATCHES, VOTES, scatter_add_patches


def sample_key(rng: np.random.Generator) -> jax.Array:
    """A JAX key drawn from a NumPy generator, so that one seed serves both libraries."""
    return jax.random.key(rng.integers(2**31))


VOTE_WEIGHT = 10.0
COUPLING = 4.0


def build_mask_model(descriptor_map: np.ndarray) -> Potts:
    """The CRF over OUT and IN, given a descriptor map (height, width, 48)."""
    votes = scatter_add_patches(descriptor_map, VOTES)
    votes[[0, -1], :] = votes[:, [0, -1]] = -1
    field = np.stack([np.zeros_like(votes), VOTE_WEIGHT * votes])
    couplings = np.full_like(votes, COUPLING)
    return Potts(field, couplings[:, 1:], couplings[1:])


def scale_couplings(grid: Potts, factor: float) -> Potts:
    return Potts(grid.field, factor * grid.horizontal, factor * grid.vertical)


def build_mask_schedule(step_count: int) -> np.ndarray:
    """Factors (steps,) that stay near a quarter, which is a coupling of 1, and end at one."""
    return 0.25 + 0.75 * np.linspace(0, 1, step_count) ** 6


def sample_bonds(rng: np.random.Generator, grid: Potts, labels: np.ndarray) -> list[np.ndarray]:
    """Masks of the active horizontal and vertical bonds. Only positive couplings activate."""
    agreements = labels[:, 1:] == labels[:, :-1], labels[1:] == labels[:-1]
    return [
        agree & (rng.random(agree.shape, np.float32) >= np.exp(-couplings))
        for couplings, agree in zip((grid.horizontal, grid.vertical), agreements, strict=True)
    ]


def find_clusters(horizontal: np.ndarray, vertical: np.ndarray) -> np.ndarray:
    """Index the clusters from 0, given the masks of active bonds: (height, width)."""
    lattice = np.zeros((2 * horizontal.shape[0] - 1, 2 * vertical.shape[1] - 1), bool)
    lattice[::2, ::2] = True
    lattice[::2, 1::2] = horizontal
    lattice[1::2, ::2] = vertical
    return ndimage.label(lattice)[0][::2, ::2].astype(np.intp) - 1


def sum_cluster_fields(grid: Potts, clusters: np.ndarray) -> np.ndarray:
    """Each cluster's score for each label: (labels, clusters)."""
    return np.array([np.bincount(clusters.ravel(), field.ravel()) for field in grid.field])


def sample_categorical(rng: np.random.Generator, scores: np.ndarray) -> np.ndarray:
    """Sample from softmax(scores) along the first axis."""
    gumbel_noise = -np.log(rng.standard_exponential(scores.shape))
    return np.argmax(scores + gumbel_noise, axis=0).astype(np.int32)


def run_swendsen_wang_step(rng: np.random.Generator, grid: Potts, labels: np.ndarray) -> np.ndarray:
    """Resample `labels` (height, width) by clusters, for couplings that are not negative."""
    clusters = find_clusters(*sample_bonds(rng, grid, labels))
    return sample_categorical(rng, sum_cluster_fields(grid, clusters))[clusters]


type StepFn = Callable[[np.random.Generator, Potts, np.ndarray], np.ndarray]  # old labels -> new


def run_annealing(
    rng: np.random.Generator, grid: Potts, schedule: Iterable[float], step_fn: StepFn
) -> list[np.ndarray]:
    """Noise, and then the labels (height, width) after each step of `schedule`."""
    history = [rng.integers(len(grid.field), size=grid.field.shape[1:], dtype=np.int32)]
    for factor in schedule:
        history.append(step_fn(rng, scale_couplings(grid, float(factor)), history[-1]))
    return history


def find_window(mask: np.ndarray, margin: int = 4) -> tuple[slice, ...]:
    """Slice out the bounding box of `mask` plus `margin`, or everything if `mask` is empty."""
    boxes = ndimage.find_objects(mask.astype(np.uint8)) or [np.s_[0 : len(mask), 0 : len(mask.T)]]
    return tuple(slice(max(axis.start - margin, 0), axis.stop + margin) for axis in boxes[0])


def smooth_labels(rng: np.random.Generator, grid: Potts, labels: np.ndarray) -> np.ndarray:
    """Apply two Gibbs sweeps to `labels` (height, width)."""
    return np.asarray(run_gibbs_sampler(sample_key(rng), grid, labels, sweep_count=2))[-1]


def sample_mask(
    rng: np.random.Generator, descriptor_map: np.ndarray, step_count: int = 26
) -> np.ndarray:
    """Sample from the CRF over OUT and IN: True is IN, (height, width)."""
    window = find_window(descriptor_map.any(axis=-1))
    grid = build_mask_model(descriptor_map[window])
    labels = np.zeros(descriptor_map.shape[:2], np.int32)
    schedule = build_mask_schedule(step_count)
    labels[window] = run_annealing(rng, grid, schedule, run_swendsen_wang_step)[-1]
    return smooth_labels(rng, build_mask_model(descriptor_map), labels) == 1


COLOUR_COUNT = 6
REPULSION = -0.6
NEAR_EDGE_COUPLING = 1.0


def build_colour_couplings(descriptor_map: np.ndarray, mask: np.ndarray, axis: int) -> np.ndarray:
    """The couplings of the vertical (`axis` 0) or horizontal (`axis` 1) bonds."""
    in_patch = ~IS_OUTER & (np.indices((3, 3))[axis] > 0)
    crossed = in_patch & ((PATCHES > 0) != np.roll(PATCHES > 0, 1, axis + 1))
    cases = [mask != np.roll(mask, 1, axis)]
    cases += [scatter_add_patches(descriptor_map, patches) > 0 for patches in (crossed, in_patch)]
    couplings = np.select(cases, [0, REPULSION, NEAR_EDGE_COUPLING], COUPLING).astype(np.float32)
    return np.delete(couplings, 0, axis)  # The first row or column ends no bond.


def build_colour_model(descriptor_map: np.ndarray, mask: np.ndarray) -> Potts:
    """The CRF over colours, given `descriptor_map` and the object's `mask` (height, width)."""
    allowed = (np.arange(COLOUR_COUNT) > 0)[:, None, None] == mask
    field = np.where(allowed, 0, -np.inf).astype(np.float32)
    return Potts(field, *(build_colour_couplings(descriptor_map, mask, axis) for axis in (1, 0)))


def list_repelling_bonds(grid: Potts, clusters: np.ndarray) -> list[np.ndarray]:
    """For each end of each repelling bond: its cluster, the other cluster, and the coupling."""
    horizontal, vertical = grid.horizontal < 0, grid.vertical < 0
    first = clusters[:, :-1][horizontal], clusters[:-1][vertical]
    second = clusters[:, 1:][horizontal], clusters[1:][vertical]
    couplings = grid.horizontal[horizontal], grid.vertical[vertical]
    ends = [np.concatenate(parts) for parts in (first + second, second + first, couplings * 2)]
    return [values[ends[0] != ends[1]] for values in ends]


def run_signed_cluster_step(
    rng: np.random.Generator, grid: Potts, labels: np.ndarray
) -> np.ndarray:
    """Resample `labels` (height, width) by clusters, for couplings of either sign."""
    clusters = find_clusters(*sample_bonds(rng, grid, labels))
    scores = sum_cluster_fields(grid, clusters)
    sizes = np.bincount(clusters.ravel())
    current = np.empty(len(sizes), np.int32)
    current[clusters] = labels

    own, neighbour, couplings = list_repelling_bonds(grid, clusters)
    np.add.at(scores, (current[neighbour], own), couplings)
    priority = rng.random(len(sizes)) ** (1 / np.minimum(sizes, 50))
    fixed = own[priority[own] <= priority[neighbour]]

    sampled = sample_categorical(rng, scores)
    sampled[fixed] = current[fixed]
    return sampled[clusters]


COLOUR_SCHEDULE = np.minimum(1, np.linspace(0.45, 1.1, 45))


def sample_colours(
    rng: np.random.Generator, descriptor_map: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """Sample from the CRF over colours, and smooth the result: labels (height, width)."""
    window = find_window(mask, margin=0)
    grid = build_colour_model(descriptor_map[window], mask[window])
    labels = np.zeros(mask.shape, np.int32)
    labels[window] = run_annealing(rng, grid, COLOUR_SCHEDULE, run_signed_cluster_step)[-1]
    return smooth_labels(rng, build_colour_model(np.zeros_like(descriptor_map), mask), labels)


def sample_appearance(rng: np.random.Generator, descriptor_map: np.ndarray) -> np.ndarray:
    """Sample the surfaces of an outline: first its mask, then a colour label for each pixel.

    Args:
        rng: The source of randomness.
        descriptor_map: bool (height, width, 48), as `sample_scene` returns it.

    Returns:
        int32 (height, width): 0 for the background, and 1 to 5 for the surfaces.
    """
    return sample_colours(rng, descriptor_map, sample_mask(rng, descriptor_map))
