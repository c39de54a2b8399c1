"""Greedy decoding and prefix beam search, against enumeration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from course_utils.errors import InputError
from course_utils.models.decoding import beam_search, greedy_decode
from tests.oracles.ctc import collapse_path, compute_by_recursion, group_paths_by_label

seeds = st.integers(0, 999)


@given(seed=seeds)
def test_greedy_collapses_the_best_path_of_the_valid_frames(seed):
    logits = np.random.default_rng(seed).normal(size=(9, 8, 3))
    labels, lengths = map(np.asarray, greedy_decode(logits, np.arange(9)))
    for frames, (example, label, length) in enumerate(zip(logits, labels, lengths)):
        assert tuple(label[:length]) == collapse_path(example[:frames].argmax(axis=-1))
        assert not label[length:].any()


@given(seed=seeds, frames=st.integers(1, 5), classes=st.integers(1, 4))
def test_a_wide_beam_gives_every_label_its_exact_probability(seed, frames, classes):
    logits = 2 * np.random.default_rng(seed).normal(size=(frames, classes))
    exact = {
        label: logsumexp(scores) for label, (_, scores) in group_paths_by_label(logits).items()
    }
    hypotheses = beam_search(logits, width=1000)
    assert [label for label, _ in hypotheses] == sorted(exact, key=exact.get, reverse=True)
    assert dict(hypotheses) == pytest.approx(exact)


@given(seed=seeds, width=st.integers(1, 6))
def test_a_narrow_beam_has_distinct_labels_and_never_overestimates(seed, width):
    logits = 2 * np.random.default_rng(seed).normal(size=(12, 3))
    hypotheses = beam_search(logits, width)
    assert len(dict(hypotheses)) == width
    for label, score in hypotheses:
        assert score <= -compute_by_recursion(logits, label)[0] + 1e-9


def test_the_best_path_need_not_spell_the_best_label():
    logits = np.log([[0.6, 0.4], [0.6, 0.4]])
    assert greedy_decode(logits[None], np.array([2]))[1] == 0
    assert beam_search(logits, width=2)[0] == ((1,), pytest.approx(np.log(0.64)))


def test_beam_search_with_certain_frames_and_with_none():
    path = np.tile([1, 1, 0, 1, 2], 200)
    assert beam_search(np.where(np.eye(3)[path], 0, -np.inf)) == [((1, 1, 2) * 200, 0)]
    assert beam_search(np.zeros((0, 3))) == [((), 0)]


@pytest.mark.parametrize(
    ("logits", "width"), [(np.zeros((2, 4, 3)), 8), (np.zeros((4, 3)), 0), ([[0, np.nan]], 8)]
)
def test_beam_search_refuses_bad_input(logits, width):
    with pytest.raises(InputError, match="beam_search needs"):
        beam_search(logits, width)
