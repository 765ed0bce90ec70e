"""What the label benchmarks share. DATA is a folder with images/, network/ and truth/, of 21 classes."""

import importlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, special

Array = NDArray[Any]
LABELS = 21
OURS, THEIRS = "mendfield.pydensecrf", "pydensecrf"


class Setting(NamedTuple):
    """pydensecrf's two usual kernels."""

    smooth_width: float
    smooth_weight: float
    position_width: float
    color_width: float
    color_weight: float


README, DEEPLAB, CUTLER = Setting(3, 3, 80, 13, 10), Setting(1, 3, 67, 3, 4), Setting(3, 7, 50, 5, 10)
TUNED = Setting(3, 3, 20, 5, 10)


class Example(NamedTuple):
    photo: Array
    network: Array
    truth: Array

    def resized(self, width: int, height: int) -> "Example":
        photo = Image.fromarray(self.photo).resize((width, height), Image.Resampling.BICUBIC)
        maps = (Image.fromarray(m).resize((width, height), Image.Resampling.NEAREST) for m in self[1:])
        return Example(np.array(photo), *map(np.array, maps))


def read_examples(folder: Path) -> list[Example]:
    return [
        Example(
            np.array(Image.open(path).convert("RGB")),
            *(np.array(Image.open(folder / part / f"{path.stem}.png")) for part in ("network", "truth")),
        )
        for path in sorted((folder / "images").iterdir())
    ]


def hard_probabilities(labels: Array, count: int = LABELS) -> Array:
    """0.7 for the named label."""
    return np.where(np.arange(count)[:, None, None] == labels, np.float32(0.7), np.float32(0.3 / (count - 1)))


def soft_probabilities(labels: Array, count: int = LABELS) -> Array:
    """Like a network's: soft at borders, and different for every label."""
    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).standard_normal((count, *labels.shape), "f"), (0, 4, 4)
    )
    logits = 9 * ndimage.gaussian_filter(hard_probabilities(labels, count), (0, 4, 4)) + noise / noise.std()
    return np.asarray(special.softmax(logits, 0))


def energies(probabilities: Array) -> Array:
    return -np.log(np.maximum(probabilities, 1e-5)).reshape(len(probabilities), -1)


def classic_marginals(
    package: str, unary: Array, photo: Array, setting: Setting, iterations: int = 10
) -> Array:
    crf = importlib.import_module(f"{package}.densecrf").DenseCRF2D(
        photo.shape[1], photo.shape[0], len(unary)
    )
    crf.setUnaryEnergy(unary)
    crf.addPairwiseGaussian(setting.smooth_width, setting.smooth_weight)
    crf.addPairwiseBilateral(setting.position_width, setting.color_width, photo, setting.color_weight)
    return np.asarray(crf.inference(iterations))


def best_time(
    repeats: int, function: Callable[..., Any], *arguments: Any, **options: Any
) -> tuple[Any, float]:
    """The result, and the least time in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(1000 * (time.perf_counter() - start))
    return result, min(times)
