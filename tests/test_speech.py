"""Chapter 21: spectrograms, Griffin–Lim, the synthesiser's attention and the recordings."""

import base64
import io
import re
import shutil

import jax
import numpy as np
import pytest
from flax import nnx
from scipy import signal, stats
from scipy.io import wavfile

from course_utils.errors import InputError
from course_utils.sample_data import sound
from course_utils.sample_data.sound import SAMPLE_RATE, decode_mu_law, load_recordings
from tools.definitions import load_definitions
from tools.ship import speech as ship

ch21 = load_definitions("21")

VOICE = load_recordings("validation").waves[0][: 40 * ch21.HOP_SIZE]
# An inner bin stands for two frequencies.
BIN_WEIGHTS = np.r_[1, np.full(ch21.FRAME_SIZE // 2 - 1, 2**0.5), 1]


def test_stft_has_scipys_magnitudes():
    transform = signal.ShortTimeFFT(
        signal.get_window("hann", ch21.FRAME_SIZE), ch21.HOP_SIZE, SAMPLE_RATE
    )
    expected = transform.stft(VOICE, p0=0, p1=40, k_offset=ch21.HOP_SIZE // 2).T
    np.testing.assert_allclose(abs(ch21.compute_stft(VOICE)), abs(expected), atol=1e-4)
    np.testing.assert_allclose(
        ch21.convert_to_magnitudes(ch21.compute_spectrogram(VOICE)), abs(expected), atol=1e-4
    )


def test_inverse_stft_is_the_least_squares_wave():
    def flatten_spectra(spectra):
        weighted = (spectra * BIN_WEIGHTS).reshape(len(spectra), -1)
        return np.hstack([weighted.real, weighted.imag])

    spectra = np.fft.rfft(np.random.default_rng(0).normal(size=(1, 4, ch21.FRAME_SIZE)))
    best = np.linalg.lstsq(
        flatten_spectra(ch21.compute_stft(np.eye(4 * ch21.HOP_SIZE))).T, flatten_spectra(spectra)[0]
    )[0]
    np.testing.assert_allclose(ch21.invert_stft(spectra)[0], best, atol=1e-4)


def test_each_iteration_of_griffin_lim_comes_nearer():
    target = abs(ch21.compute_stft(VOICE))
    waves = [ch21.run_griffin_lim(target, iterations) for iterations in range(1, 21)]
    errors = [
        np.linalg.norm((abs(ch21.compute_stft(wave)) - target) * BIN_WEIGHTS) for wave in waves
    ]
    assert (np.diff(errors) < 0).all() and errors[-1] < 0.6 * errors[0]


def test_silence_stays_silent():
    assert not ch21.run_griffin_lim(
        ch21.convert_to_magnitudes(np.full((8, ch21.FRAME_SIZE // 2 + 1), -0.1))
    ).any()


def test_synthesiser_agrees_with_explicit_loops():
    model, rng = ch21.Synthesiser(hidden=5, rngs=nnx.Rngs(0)), np.random.default_rng(0)
    weights = jax.tree.map(lambda p: rng.normal(0, 0.3, p.shape).astype("f"), nnx.state(model))
    nnx.update(model, weights)
    labels = ch21.encode_digits(["31"], 4)
    frames, positions = ch21.run_synthesiser(model, labels, 20)
    [encodings] = np.asarray(nnx.jit(ch21.Synthesiser.encode_labels)(model, labels))

    def apply_linear(layer, inputs):
        return inputs @ np.asarray(layer.kernel[...]) + np.asarray(layer.bias[...])

    state, position = np.zeros(5), 0.0
    for step in range(20):
        assert positions[0, step] == pytest.approx(position, abs=1e-4)
        gaussian = stats.norm.pdf([0.5, 1.5, 2.5, 3.5], position, ch21.WINDOW_STD)
        projected = apply_linear(
            model.input_projection, gaussian @ encodings / gaussian.sum()
        ).reshape(3, 5)
        recurrent = (state @ np.asarray(model.recurrent_kernel[...])).reshape(3, 5)
        reset, update = 1 / (1 + np.exp(-projected[:2] - recurrent[:2]))
        state = update * state + (1 - update) * np.tanh(projected[2] + reset * recurrent[2])
        position += ch21.MAX_SPEED / (1 + np.exp(-apply_linear(model.speed_layer, state)[0]))
        expected = apply_linear(
            model.output_layer, apply_linear(model.hidden_layer, state).clip(0)
        ).reshape(4, -1)
        np.testing.assert_allclose(frames[0, 4 * step : 4 * step + 4], expected, atol=1e-4)


@pytest.mark.parametrize("text", ["", "12a", "1 2", "²", "12345"])
def test_only_digits_that_leave_a_position_for_the_end_become_labels(text):
    with pytest.raises(InputError, match="digits"):
        ch21.encode_digits([text], 5)


def test_one_text_is_not_mistaken_for_a_list_of_digits():
    with pytest.raises(InputError, match="a list of strings"):
        ch21.encode_digits("314", 5)


def test_a_new_max_speed_takes_effect_after_compilation():
    model, labels = ch21.Synthesiser(hidden=5, rngs=nnx.Rngs(0)), ch21.encode_digits(["31"], 4)
    _, usual = ch21.run_synthesiser(model, labels, 20)
    model.max_speed *= 2
    np.testing.assert_allclose(ch21.run_synthesiser(model, labels, 20)[1], 2 * usual, atol=1e-5)


def test_no_string_is_in_two_parts():
    parts = {part: load_recordings(part) for part in ship.COUNTS}
    assert {part: recordings.texts for part, recordings in parts.items()} == ship.sample_texts()
    texts = [text for recordings in parts.values() for text in recordings.texts]
    assert len(set(texts)) == len(texts) == sum(len(part.waves) for part in parts.values())
    with pytest.raises(InputError, match="one of train"):
        load_recordings("other")


def test_a_byte_keeps_a_sample_within_a_few_percent():
    samples = np.linspace(-1, 1, 2001)
    np.testing.assert_allclose(
        decode_mu_law(ship.encode_mu_law(samples)), samples, rtol=0.025, atol=1e-4
    )


def test_scipy_reads_the_players_files(monkeypatch):
    bundles = []
    monkeypatch.setattr(sound, "display", lambda bundle, raw: bundles.append(bundle))
    sound.play_audio({"<voice>": VOICE, "silence": np.zeros(9)})
    markup = bundles[0]["text/html"]
    files = map(base64.b64decode, re.findall(r'base64,([^"]+)', markup))
    (rate, samples), (_, silence) = (wavfile.read(io.BytesIO(file)) for file in files)
    assert rate == SAMPLE_RATE and np.corrcoef(samples, VOICE)[0, 1] > 0.9999
    assert not silence.any() and "<voice>" not in markup


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_the_script_makes_recordings_like_the_shipped_ones():
    texts, waves = load_recordings("test")
    assert len(ship.record_digits(texts[0], ship.VOICE)) == pytest.approx(len(waves[0]), rel=0.1)
