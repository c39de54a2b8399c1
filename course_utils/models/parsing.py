"""Parsing a line of text with the RCN.

Generated from notebooks/14_rcn_captchas.ipynb; edit that.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from course_utils.images import Source
from course_utils.models.graphical.belief_propagation import (
    PairwiseModel,
    compute_max_product_message,
    decode_assignment,
    run_tree_propagation,
)
from course_utils.models.letters import HEIGHT, Letter, Scene, extract_scene, warp_glyph
from course_utils.models.rcn.inference import explain_edges
from course_utils.models.rcn.kernels import run_fast_backward_pass, run_fast_forward_pass
from course_utils.models.rcn.templates import NO_EDGE

STRIDE = 5
POOL_RADIUS = 6


def extract_windows(layer: np.ndarray, fill_value: int) -> np.ndarray:
    """Return squares (windows, HEIGHT, HEIGHT) of `layer`, centred on columns 0, STRIDE, ..."""
    padded = np.pad(layer, ((0, 0), (HEIGHT // 2, HEIGHT // 2)), constant_values=fill_value)
    return sliding_window_view(padded, HEIGHT, axis=1)[:, ::STRIDE].swapaxes(0, 1)


def compute_match_scores(letters: Sequence[Letter], edges: np.ndarray) -> np.ndarray:
    """Return how well each letter's tree fits each window of `edges`: (windows, letters)."""
    hits = run_fast_forward_pass([letter.template for letter in letters], edges, POOL_RADIUS)
    feature_counts = np.array([len(letter.template.positions) for letter in letters])
    return (2 * hits - feature_counts) / np.sqrt(feature_counts)


def select_shortlist(letters: Sequence[Letter], scores: np.ndarray, length: int = 4) -> np.ndarray:
    """Return a mask of the pairs in `scores` (windows, letters) that get a backward pass."""
    alphabet, classes = np.unique([letter.character for letter in letters], return_inverse=True)
    by_class = np.where(classes == np.arange(len(alphabet))[:, None], scores[:, None], -np.inf)
    best = by_class.max(axis=2)  # (windows, characters)
    ranks = np.argsort(-best, axis=1, kind="stable").argsort(axis=1)
    is_selected = np.where(alphabet == "I", best > -2, (ranks < length) & (best > 0))
    return is_selected[:, classes] & (by_class.argmax(axis=2)[:, classes] == range(len(letters)))


class Candidate(NamedTuple):
    character: str
    column: int  # the centre of its window
    span: np.ndarray  # the columns of its leftmost and rightmost features
    mask: np.ndarray  # (HEIGHT, HEIGHT): the pixels of the window that it covers
    explained: np.ndarray  # (HEIGHT, HEIGHT): the edge pixels that it explains
    counts: np.ndarray  # ink covered, background covered, edge pixels explained, misses


def build_candidates(
    letter: Letter, placements: np.ndarray, columns: np.ndarray, ink: np.ndarray, edges: np.ndarray
) -> list[Candidate]:
    """Return a candidate for each of `placements`, in the windows centred on `columns`."""
    hits, explained = explain_edges(letter.template, placements, edges)
    masks = warp_glyph(letter, placements)
    x = (letter.template.positions + placements)[..., 1] + columns[:, None] - HEIGHT // 2
    spans = np.stack([x.min(axis=1), x.max(axis=1)], axis=1)
    covered, area, edge_count = (a.sum(axis=(1, 2)) for a in (masks * ink, masks, explained))
    counts = np.stack([covered, area - covered, edge_count, np.sum(~hits, axis=1)], axis=1)
    return [Candidate(letter.character, *c) for c in zip(columns, spans, masks, explained, counts)]


def propose_candidates(letters: Sequence[Letter], scenes: Sequence[Scene]) -> list[list[Candidate]]:
    """Return the candidates in each of `scenes`."""
    min_ink = 0.5 * min(len(letter.pixels) for letter in letters)
    windows = [
        (index, STRIDE * k, *window)
        for index, (ink, edges) in enumerate(scenes)
        for k, window in enumerate(zip(extract_windows(ink, 0), extract_windows(edges, NO_EDGE)))
        if window[0][:, HEIGHT // 3 : -HEIGHT // 3].sum() > min_ink
    ]
    candidates: list[list[Candidate]] = [[] for _ in scenes]
    if not windows:
        return candidates
    scene_indices, columns, ink, edges = map(np.array, zip(*windows))
    shortlist = select_shortlist(letters, compute_match_scores(letters, edges))
    placements = run_fast_backward_pass(
        [x.template for x in letters], edges, POOL_RADIUS, shortlist
    )
    for letter, placed, rows in compress(zip(letters, placements, shortlist.T), shortlist.any(0)):
        fitted = build_candidates(letter, placed, columns[rows], ink[rows], edges[rows])
        for index, candidate in zip(scene_indices[rows], fitted):
            candidates[index].append(candidate)
    return candidates


class ScoreWeights(NamedTuple):
    ink: float = 1.0  # the first four multiply a candidate's counts
    background: float = -1.5
    edge: float = 1.0
    miss: float = -10.0
    bias: float = -35.0
    shared_ink: float = -1.0  # for each pixel that two neighbours both cover
    shared_edge: float = -3.5  # for each edge pixel that they both explain


WEIGHTS = ScoreWeights()


def compute_unary_scores(candidates: Sequence[Candidate], weights: ScoreWeights) -> np.ndarray:
    """Return the score that each of `candidates` would have alone: (candidates,)."""
    return np.reshape([c.counts for c in candidates], (-1, 4)) @ weights[:4] + weights.bias


def place_masks(candidates: Sequence[Candidate], field: str, width: int) -> np.ndarray:
    """Return each candidate's `field`, "mask" or "explained", as (candidates, HEIGHT, width)."""
    canvases = np.zeros((len(candidates), HEIGHT, width + HEIGHT), bool)
    for canvas, candidate in zip(canvases, candidates):
        canvas[:, candidate.column : candidate.column + HEIGHT] = getattr(candidate, field)
    return canvases[:, :, HEIGHT // 2 : -HEIGHT // 2]


def count_shared_pixels(masks: np.ndarray) -> np.ndarray:
    """Return the size of the intersection of each pair of `masks`: (count, count)."""
    rows = masks.reshape(len(masks), -1)
    rows = rows.compress(rows.any(axis=0), axis=1).astype(np.float32)  # most pixels are in none
    return rows @ rows.T


def score_pairs(candidates: Sequence[Candidate], weights: ScoreWeights, width: int) -> np.ndarray:
    """Return the pairwise scores: entry [a, b] is for candidate b directly after candidate a."""
    spans = np.array([candidate.span for candidate in candidates])
    scores = weights.shared_ink * count_shared_pixels(place_masks(candidates, "mask", width))
    scores += weights.shared_edge * count_shared_pixels(place_masks(candidates, "explained", width))
    return np.where(np.all(spans[:, None] < spans[None], axis=-1), scores, -np.inf)


def decode_viterbi(unary: np.ndarray, pair_scores: np.ndarray, max_length: int) -> np.ndarray:
    """Return the candidates' indices in the best chain of at most `max_length` of them."""
    padding = len(unary)
    transitions = np.pad(pair_scores, (0, 1))
    transitions[padding, :padding] = -np.inf
    links = dict.fromkeys(pairwise(range(max_length)), transitions)
    chain = PairwiseModel(np.tile(np.pad(unary, (0, 1)), (max_length, 1)), links)
    states = decode_assignment(chain, run_tree_propagation(chain, compute_max_product_message))
    return states[states != padding]


class Parse(NamedTuple):
    text: str
    ink: np.ndarray  # (HEIGHT, width): the scene's
    masks: np.ndarray  # (letters, HEIGHT, width)


def select_parse(scene: Scene, candidates: Sequence[Candidate], weights: ScoreWeights) -> Parse:
    """Return the `candidates` that together explain `scene` best, which may be none."""
    width = scene.ink.shape[1]
    candidates = list(compress(candidates, compute_unary_scores(candidates, weights) > 0))
    if candidates:
        scores = compute_unary_scores(candidates, weights), score_pairs(candidates, weights, width)
        candidates = [candidates[k] for k in decode_viterbi(*scores, max_length=1 + width // 16)]
    masks = place_masks(candidates, "mask", width)
    if np.mean((scene.ink > 0.5) & ~masks.any(axis=0)) > 0.25:
        return Parse("", scene.ink, masks[:0])
    return Parse("".join(candidate.character for candidate in candidates), scene.ink, masks)


def parse(
    letters: Sequence[Letter],
    images: Iterable[Source],
    prices: ScoreWeights = WEIGHTS,
    blur: float = 1.0,
) -> Iterator[Parse]:
    """Read and segment images of one line of text each.

    Args:
        letters: The result of `learn_font`. The text must be about as large, relative to the
            image's height, as the glyphs that were learned.
        images: Files, Pillow images or arrays, each resized to 72 rows.
        prices: The score weights.
        blur: The edge detector's standard deviation, as given to `learn_font`.

    Returns:
        For each image in turn, its `text`, its `ink` (72, width), and its letters' Boolean
        `masks` (letters, 72, width).
    """
    for scenes in batched((extract_scene(image, blur) for image in images), 16):
        for scene, candidates in zip(scenes, propose_candidates(letters, scenes)):
            yield select_parse(scene, candidates, prices)
