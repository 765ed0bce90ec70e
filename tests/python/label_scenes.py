"""Two discs on a plain ground, and labels for them that are three pixels off."""

import numpy as np
from scipy import ndimage

Y, X = np.indices((90, 120))


def discs(shift=0):
    return np.select(
        [np.hypot(Y - 40, X - 35 - shift) < 24, np.hypot(Y - 50 + shift, X - 88) < 20], [1, 2], 0
    )


def photo_of(labels, seed=0):
    colors = np.array([[60, 110, 60], [200, 60, 50], [120, 130, 220]])
    return (colors[labels] + np.random.default_rng(seed).normal(0, 4, (*labels.shape, 3))).astype(np.uint8)


TRUTH, ROUGH = discs(), discs(3).astype(np.uint8)
PHOTO = photo_of(TRUTH)
SOFT = ndimage.gaussian_filter(np.eye(3, dtype=np.float32)[ROUGH].transpose(2, 0, 1), (0, 1, 1))


def assert_mended(labels, truth=TRUTH, rough=ROUGH):
    assert np.shape(labels) == truth.shape
    assert np.sum(labels != truth) < 0.1 * np.sum(rough != truth)


def iou(one, other):
    return np.sum(one & other) / np.sum(one | other)
