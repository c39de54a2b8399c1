"""Chapter 14's parser, against enumeration, the generator's own ink, and unusual images."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from PIL import Image

from course_utils import real_captchas
from course_utils.captcha import draw, generate
from course_utils.errors import InputError
from course_utils.models.letters import CLEAN_STYLE, HEIGHT, learn_font, learn_letter, warp_glyph
from course_utils.models.parsing import count_shared_pixels, decode_viterbi, parse
from course_utils.models.reading import score_texts
from tests.dispatches import count_device_events
from tools.definitions import load_definitions

chapter = load_definitions("14")
CROWDED_STYLE = chapter.CROWDED_STYLE


@pytest.fixture(scope="module")
def letters():
    return learn_font(CLEAN_STYLE)


def parse_texts(letters, images):
    return [result.text for result in parse(letters, images)]


@pytest.mark.parametrize("seed", range(20))
def test_the_best_chain_is_the_best_subset(seed):
    rng = np.random.default_rng(seed)
    count, max_length = rng.integers(1, 8, 2)
    unary = rng.integers(-6, 7, count).astype(float)  # integers, so that there are ties
    forbidden = np.tri(count, dtype=bool) | (rng.random((count, count)) < 0.2)
    pair_scores = np.where(forbidden, -np.inf, -rng.integers(0, 4, (count, count)))

    def score_chain(chain):
        return sum(unary[k] for k in chain) + sum(pair_scores[pair] for pair in pairwise(chain))

    subsets = (s for size in range(max_length + 1) for s in combinations(range(count), size))
    chain = decode_viterbi(unary, pair_scores, max_length)
    assert len(chain) <= max_length and score_chain(chain) == max(map(score_chain, subsets))


def test_shared_pixels_are_pairwise_intersections():
    masks = np.random.default_rng(0).random((5, 40, 50)) < 0.6
    assert np.array_equal(count_shared_pixels(masks), (masks[:, None] & masks).sum(axis=(2, 3)))


def test_a_glyph_mask_follows_its_features(letters):
    letter = letters[1]
    zeros = np.zeros((len(letter.template.positions), 2), int)
    original, moved = warp_glyph(letter, np.stack([zeros, zeros + np.array([3, -5])]))
    assert np.sum(original != (draw(["A"], CLEAN_STYLE)[0] < 128)) < 10
    assert np.array_equal(moved, np.roll(original, (3, -5), (0, 1)))


def test_masks_cover_the_letters_and_not_the_clutter(letters):
    texts = ["PARSE", "WHOLE", "BOOK"]
    uncluttered = draw(texts, replace(CROWDED_STYLE, lines=0, specks=0, noise=0)) < 128
    for text, ink, result in zip(texts, uncluttered, parse(letters, draw(texts, CROWDED_STYLE))):
        covered = result.masks.any(axis=0)
        assert result.text == text and len(result.masks) == len(text)
        assert np.sum(covered & ink) / np.sum(covered | ink) > 0.8


def test_size_polarity_and_batching_do_not_change_a_reading(letters, tmp_path):
    [image] = draw(["GHOST"], CROWDED_STYLE)
    Image.fromarray(image).resize((640, 2 * HEIGHT)).convert("RGB").save(tmp_path / "large.png")
    images = [
        image,
        255 - image,
        tmp_path / "large.png",
        image // 2 + 127,
        draw(["K"], CLEAN_STYLE)[0],
    ]
    assert parse_texts(letters, images) == ["GHOST"] * 4 + ["K"]


def test_images_without_text_read_as_nothing(letters):
    rng = np.random.default_rng(0)
    rows, columns = np.indices((HEIGHT, 320))
    images = [
        *(np.full(rows.shape, level) for level in (0, 128, 255)),
        np.full((1, 1), 255),
        rng.integers(240, 256, rows.shape),
        rng.integers(0, 256, rows.shape),
        *(
            np.kron(rng.integers(0, 2, (HEIGHT // blot, 320 // blot)), np.full((blot, blot), 255))
            for blot in (4, 4, 6, 6, 8, 8)
        ),
        255 * ((rows // 10 + columns // 10) % 2),
        draw([""], CROWDED_STYLE)[0],
    ]
    assert parse_texts(letters, [p.astype(np.uint8) for p in images]) == [""] * len(images)
    assert parse_texts(letters, []) == []


def test_bad_images_get_a_clear_error(letters, tmp_path):
    with pytest.raises(InputError, match="10 times as wide"):
        parse_texts(letters, [np.zeros((10, 5000), np.uint8)])
    with pytest.raises(InputError, match="too many edge pixels"):
        parse_texts(letters, [np.tile(np.uint8([0, 0, 0, 255, 255, 255]), (HEIGHT, 50))])
    with pytest.raises(InputError, match=r"missing\.png"):
        parse_texts(letters, [tmp_path / "missing.png"])
    with pytest.raises(InputError, match="must be square"):
        learn_letter("A", draw(["A"], CROWDED_STYLE)[0])
    with pytest.raises(InputError, match="got 0"):
        learn_letter("A", np.full((HEIGHT, HEIGHT), 255, np.uint8))


def test_dispatches_and_transfers_do_not_grow_with_letters_or_images(letters, tmp_path):
    images = draw(["AB", "CAB", "BAD"], CROWDED_STYLE)
    expected = count_device_events(lambda: parse_texts(letters[:6], images[:1]), tmp_path)
    assert (expected["dispatches"], expected["to host"]) == (2, 2)
    assert count_device_events(lambda: parse_texts(letters, images), tmp_path) == expected


@pytest.mark.slow
def test_nine_crowded_captchas_in_ten(letters):
    images, texts = generate(200, CROWDED_STYLE, seed=14)
    assert len(letters) <= 5 * 26 and score_texts(parse_texts(letters, images), texts).exact >= 0.9


@pytest.mark.slow
def test_real_captchas_with_substitute_fonts(reference):
    paths = real_captchas.split(reference / real_captchas.NAME).validation[::2]
    predictions = [result.text for result in chapter.parse_real_captchas(paths)]
    assert score_texts(predictions, [path.stem for path in paths]).exact > 0.75
