"""The pretrained digit models reach the accuracy on their cards."""

import numpy as np
import pytest
from scipy.special import softmax

from course_utils.datasets import as_floats, load_mnist
from course_utils.errors import InputError
from course_utils.handwriting import to_mnist
from course_utils.model_files import load_model
from course_utils.models.training import count_parameters, predict
from course_utils.sample_data.mock_photos import render_mock_photo
from course_utils.tasks.digits import (
    BEST_MODEL_PATH,
    NETWORKS,
    NOT_A_DIGIT,
    READER_MODEL_PATH,
    STANDARD_MODEL_PATH,
    load_digit_model,
    read_digit,
    save_digit_model,
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path, min_accuracy, max_calibration_error",
    [
        (STANDARD_MODEL_PATH, 0.992, 3e-3),
        (BEST_MODEL_PATH, 0.9945, 3e-3),
        (READER_MODEL_PATH, 0.985, 5e-3),  # calibrated on non-digits too, which MNIST lacks
    ],
)
def test_pretrained_model_is_accurate_and_calibrated(path, min_accuracy, max_calibration_error):
    model, card = load_model(path, NETWORKS)
    test = load_mnist().test
    probabilities = softmax(predict(model, as_floats(test.images)), axis=1)
    accuracy = np.mean(probabilities.argmax(axis=1) == test.labels)
    assert accuracy >= min_accuracy
    assert accuracy == pytest.approx(card.notes["test_accuracy"], abs=3e-4)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=max_calibration_error)


def test_the_default_model_is_the_chapters_first_network():
    assert count_parameters(load_digit_model()) == 59_933


def test_a_saved_network_keeps_its_width_and_is_not_overwritten(tmp_path):
    model = load_digit_model(BEST_MODEL_PATH)
    path = tmp_path / "mine.safetensors"
    images = as_floats(load_mnist().test.images[:100])
    save_digit_model(path, model)
    np.testing.assert_array_equal(predict(load_digit_model(path), images), predict(model, images))
    with pytest.raises(InputError, match="already exists"):
        save_digit_model(path, model)


def test_read_digit_gives_the_prediction_and_its_probability():
    model = load_digit_model(BEST_MODEL_PATH)
    reader = load_digit_model(READER_MODEL_PATH)
    digits = load_mnist().validation
    for seed in range(3):
        photo = render_mock_photo(digits.images[seed], seed)
        images = as_floats([to_mnist(photo)])
        label = digits.labels[seed]
        [reader_output] = softmax(predict(reader, images))
        expected = softmax(predict(model, images)).max() * (1 - reader_output[NOT_A_DIGIT])
        assert read_digit(photo, model) == (label, pytest.approx(expected))
        assert read_digit(photo) == (label, pytest.approx((expected + reader_output[label]) / 2))
    with pytest.raises(InputError):
        read_digit(np.full((40, 40), 255, np.uint8))
