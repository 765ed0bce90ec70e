"""Examples for training the built-in label model: generated scenes, and variants of real ones.

A real set shows one network's errors on one kind of photo. These add the other things that a default must
handle: labels that are right already, borders that are far off, noisy scans, volumes, and no guide at all.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

UNSCORED = 255


class Example(NamedTuple):
    scores: NDArray[Any]
    """A label map, or probabilities with their labels on the first axis."""
    color: NDArray[Any]
    truth: NDArray[np.uint8]


def read_examples(folder: Path) -> list[Example]:
    """From `images/`, `truth/`, and either `network/` with labels or `probability/` with 255 times p."""
    soft = (folder / "probability").exists()
    examples = []
    for path in sorted((folder / "images").iterdir()):
        parts = ("probability" if soft else "network", "truth")
        scores, truth = (np.array(Image.open(folder / part / f"{path.stem}.png")) for part in parts)
        if soft:
            scores = np.stack([255 - scores, scores]) / np.float32(255)
        examples.append(Example(scores, np.array(Image.open(path).convert("RGB")), truth))
    return examples


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: Generator, shape: tuple[int, ...], width: float) -> NDArray[np.float32]:
    """Of unit variance, and alike over about `width` pixels."""
    step = max(1.0, width / 1.5)
    coarse = random.standard_normal([int(side / step) + 8 for side in shape], np.float32)
    coarse = ndimage.gaussian_filter(coarse, width / step)
    fine = ndimage.zoom(coarse / coarse.std(), step, order=1)
    return fine[tuple(slice(side) for side in shape)]


def generated_truth(random: Generator, shape: tuple[int, ...]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Balls, boxes and blobs; and in some scenes thin lines and specks, which lie over those."""
    places = np.indices(shape, np.float32)
    truth = np.zeros(shape, np.uint8)
    classes = random.choice([1, 1, 2, 3])

    def offsets() -> NDArray[Any]:
        turn = np.linalg.qr(random.normal(size=(len(shape),) * 2))[0] if random.random() < 0.7 else None
        moved = np.stack(
            [axis - random.uniform(0.15, 0.85) * n for axis, n in zip(places, shape, strict=True)]
        )
        return moved if turn is None else np.tensordot(turn, moved, 1)

    fine = random.random() < 0.45
    for _ in range(random.integers(0 if fine else 1, 4)):
        radii = log_uniform(random, 5, min(shape) / 3) * random.uniform(
            0.8, 1.25, (len(shape), *[1] * len(shape))
        )
        distance = np.linalg.norm(offsets() / radii, random.choice([2, 2, np.inf]), axis=0)
        if random.random() < 0.4:
            distance += 0.2 * smooth_noise(random, shape, radii.mean() / 2)
        truth[distance < 1] = 1 + random.integers(classes)
    details = np.zeros_like(truth)
    for _ in range(random.integers(1, 6) if fine else 0):
        across = offsets()
        if random.random() < 0.75:
            across = across[1:] + random.uniform(0, 10) * np.sin(across[0] / random.uniform(10, 30))
            radius = log_uniform(random, 0.7, 3)
        else:
            radius = log_uniform(random, 1.5, 6)
        details[np.linalg.norm(across, axis=0) < radius] = 1 + random.integers(classes)
    return truth, details


def generated_guide(random: Generator, truth: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A colour for each class, under shading, texture, edges that are no borders, and noise."""
    channels = 1 if truth.ndim == 3 or random.random() < 0.4 else 3
    colors = random.uniform(0, 1, (4, channels))
    contrast = max(float(np.abs(colors[1] - colors[0]).max()), 0.1)
    guide = colors[truth]
    if random.random() < 0.4:
        patches = smooth_noise(random, truth.shape, random.uniform(5, 20)) > random.uniform(0, 1.5)
        guide += patches[..., None] * random.normal(0, 0.4 * contrast, channels)
    for width in (2, 25):
        if random.random() < 0.4:
            pattern = smooth_noise(random, truth.shape, width)[..., None]
            guide += pattern * random.normal(0, 0.15 * contrast, channels)
    if random.random() < 0.5:
        guide = ndimage.gaussian_filter(guide, [random.uniform(0.4, 1)] * truth.ndim + [0])
    noise = contrast * log_uniform(random, 0.01, 0.7) * (random.random() < 0.9)
    return (guide + random.normal(0, noise, guide.shape)).astype(np.float32)


def planes_of(labels: NDArray[Any]) -> NDArray[np.float32]:
    return np.stack([labels == label for label in range(max(int(labels.max()) + 1, 2))]).astype(np.float32)


def blurred(planes: NDArray[np.float32], width: float) -> NDArray[np.float32]:
    return np.stack([ndimage.gaussian_filter(plane, width) if plane.any() else plane for plane in planes])


def spoiled(
    random: Generator, truth: NDArray[np.uint8], error: float, details: NDArray[np.uint8] | None = None
) -> NDArray[Any]:
    """The truth with borders that are off by about `error` pixels, as a label map or as probabilities.

    `details` that are not 0 are right all the same.
    """
    labels = truth
    if error > 0:
        # Such a network sees nothing that is thinner than its error.
        planes = blurred(planes_of(truth), error * random.uniform(0.5, 1.3))
        planes[0] *= log_uniform(random, 0.4, 2.5)
        places = np.indices(truth.shape, np.float32)
        wobble = random.choice([0, 0.5, 0.8])
        for axis in places:
            axis += error * (
                wobble * smooth_noise(random, truth.shape, 14) + (0.8 - wobble) * random.normal()
            )
        labels = ndimage.map_coordinates(planes.argmax(0).astype(np.uint8), places, order=0, mode="nearest")
        if random.random() < 0.25:
            cell = round(1 + error)
            labels = labels[
                np.ix_(*[np.minimum(np.arange(n) // cell * cell + cell // 2, n - 1) for n in truth.shape])
            ]
    if details is not None:
        labels, error = np.where(details > 0, details, labels), min(error, 0.5)
    if random.random() < 0.5:
        return labels
    planes = planes_of(labels)
    if random.random() < 0.75:
        planes = blurred(planes, max(error, 0.5) * random.uniform(0.3, 1.2))
    if error > 0 and random.random() < 0.3:
        grain = log_uniform(random, 0.5, 3)
        planes = (planes + 0.1) * np.exp([0.7 * smooth_noise(random, truth.shape, grain) for _ in planes])
    planes += random.choice([0, 0, 0.01, 0.1, 0.3])
    planes = (planes / planes.sum(0)).astype(np.float32)
    if error > 1.5 and random.random() < 0.4:
        step = 1 / (1.5 * error)
        planes = ndimage.zoom(planes, [1] + [step] * truth.ndim, order=1, mode="nearest", grid_mode=True)
    return planes


def generated(random: Generator, volume: bool = False) -> Example:
    shape: tuple[int, ...] = (40, 40, 40) if volume else (128, 160)
    large, details = generated_truth(random, shape)
    truth = np.where(details > 0, details, large)
    error = 0 if random.random() < 0.35 else random.uniform(1, 2.5 if volume else 5)
    guide = generated_guide(random, truth) if random.random() < 0.93 else np.zeros(shape, np.float32)
    if not details.any() and random.random() < 0.2:  # Right labels, from a network with a coarse output.
        cell = int(random.choice([2, 3, 4]))
        shape = tuple(side // cell * cell for side in shape)
        truth, guide = (array[tuple(slice(side) for side in shape)] for array in (truth, guide))
        return Example(truth[(slice(cell // 2, None, cell),) * len(shape)], guide, truth)
    if details.any() and random.random() < 0.6:
        return Example(spoiled(random, large, error, details), guide, truth)
    return Example(spoiled(random, truth, error), guide, truth)


def resized(array: NDArray[Any], factor: float, axes: tuple[int, int]) -> NDArray[Any]:
    """Labels by the nearest pixel, and anything else linearly."""
    factors = [factor if axis in axes else 1 for axis in range(array.ndim)]
    return ndimage.zoom(array, factors, order=int(array.ndim == 3), mode="nearest", grid_mode=True)


def variants(random: Generator, example: Example) -> Iterator[Example]:
    """The example as it is, as another user might have it, and with labels that are right or spoiled."""
    yield example
    scores, color, truth = example
    factor = log_uniform(random, 0.7, 1.5)
    other = resized(scores, factor, (scores.ndim - 2, scores.ndim - 1))
    if other.ndim == 3 and random.random() < 0.5:
        other = other.argmax(0).astype(np.uint8)
    elif other.ndim == 2 and random.random() < 0.4:
        other = blurred(planes_of(other), random.uniform(0.3, 0.8))
    guide = resized(color, factor, (0, 1))
    yield Example(other, guide.mean(-1) if random.random() < 0.25 else guide, resized(truth, factor, (0, 1)))
    nearest = ndimage.distance_transform_edt(truth == UNSCORED, return_distances=False, return_indices=True)
    error = 0 if random.random() < 0.6 else random.uniform(1, 4)
    yield Example(spoiled(random, truth[tuple(nearest)], error), color, truth)
