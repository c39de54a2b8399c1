"""A linear probe under shift, rotation and scaling.

Generated from notebooks/15_simple_and_complex_cells.ipynb; edit that.
"""

from collections.abc import Callable

import numpy as np

from course_utils.datasets import Digits
from course_utils.models.features.stimuli import CANVAS_SIZE, pad_to_canvas, transform_images


def build_transformed_copies(digits: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Four versions, each (count, 40, 40, 1), of uint8 digits (count, 28, 28)."""
    images = pad_to_canvas(digits)
    count = len(digits)
    heading = rng.uniform(0, 2 * np.pi, count)
    sign = rng.choice([-1, 1], count)
    shifted, rotated, scaled = np.zeros((3, count, 4), np.float32)
    shifted[:, :2] = (rng.uniform(3, 7, count) * [np.sin(heading), np.cos(heading)]).T
    rotated[:, 2] = sign * np.radians(rng.uniform(20, 45, count))
    scaled[:, 3] = sign * np.log(rng.uniform(1.25, 1.6, count))
    poses = {"shifted": shifted, "rotated": rotated, "scaled": scaled}
    copies = {"unchanged": images}
    for name, pose in poses.items():
        copies[name] = np.array(transform_images(images[..., 0], pose, CANVAS_SIZE))[..., None]
    return copies


type FeatureExtractor = Callable[[np.ndarray], np.ndarray]  # (count, 40, 40, 1) -> (count, ...)


def extract_features(features: FeatureExtractor, images: np.ndarray) -> np.ndarray:
    """Apply `features` to `images` in batches of 100, and flatten: (count, features)."""
    batches = [np.asarray(features(images[i : i + 100])) for i in range(0, len(images), 100)]
    return np.concatenate(batches, dtype=np.float32).reshape(len(images), -1)


def fit_readout(
    examples: np.ndarray, labels: np.ndarray, penalty: float = 0.1
) -> Callable[[np.ndarray], np.ndarray]:
    """Ridge regression from (count, features) to one-hot labels. Returns the classifier."""
    mean = examples.mean(axis=0)
    centred = examples - mean
    targets = np.eye(labels.max() + 1)[labels]
    bias = targets.mean(axis=0)
    gram = (centred @ centred.T).astype(float)
    ridge = (penalty * gram.diagonal().mean() or 1.0) * np.eye(len(examples))
    weights = centred.T @ np.linalg.solve(gram + ridge, targets - bias).astype(np.float32)
    return lambda values: np.argmax((values - mean) @ weights + bias, axis=1)


def probe(
    features: FeatureExtractor, labelled: Digits, scored: Digits, seed: int
) -> dict[str, float]:
    """Fit a linear readout to untransformed digits, and score it on transformed ones.

    Args:
        features: Maps float32 images (batch, 40, 40, 1) to features (batch, ...).
        labelled: Digits to fit the readout to; at most 20 of each class are used.
        scored: Digits to score it on; at most 500 are used.
        seed: Seeds the choice of digits and of their poses.

    Returns:
        The accuracy on "unchanged", "shifted", "rotated" and "scaled" digits.
    """
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(labelled.labels == label) for label in np.unique(labelled.labels)]
    train = np.hstack([rng.choice(rows, min(20, len(rows)), replace=False) for rows in classes])
    examples = extract_features(features, pad_to_canvas(labelled.images[train]))
    classify = fit_readout(examples, labelled.labels[train])
    test = rng.choice(len(scored.labels), min(500, len(scored.labels)), replace=False)
    return {
        name: float(np.mean(classify(extract_features(features, images)) == scored.labels[test]))
        for name, images in build_transformed_copies(scored.images[test], rng).items()
    }
