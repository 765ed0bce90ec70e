"""Draws pictures of coloured blobs with rough and true labels, for trying out label refinement.

    python examples/segments.py toys

It fills toys/images, toys/scores and toys/truth. The rough labels are coarse, and a little out of place.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import mendfield

HEIGHT, WIDTH = 150, 200
COLORS = np.array([[150, 165, 175], [200, 90, 60], [70, 140, 80], [230, 200, 90]])


def blobs(y: NDArray[np.int64], x: NDArray[np.int64], seed: int) -> NDArray[np.uint8]:
    """The label at each (y, x): three flowers on a background."""
    random = np.random.default_rng(seed)
    labels = np.zeros(y.shape, np.uint8)
    for label in 1, 2, 3:
        offset = x - 52 * label + 4 + 1j * (y - random.uniform(45, HEIGHT - 45))
        radius = 30 + 7 * np.cos(random.integers(3, 7) * np.angle(offset) + random.uniform(0, 6))
        labels[abs(offset) < radius] = label
    return labels


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw pictures with rough and true labels.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    y, x = np.indices((HEIGHT, WIDTH))
    for seed in range(4):
        truth = blobs(y, x, seed)
        shade = 0.9 + 0.1 * np.sin(x / 23 + y / 31)[..., None]
        photo = shade * COLORS[truth] + np.random.default_rng(seed).normal(0, 3, (HEIGHT, WIDTH, 3))
        rough = blobs(y // 8 * 8 + 2, x // 8 * 8 + 5, seed)
        for part, image in ("images", photo), ("scores", rough), ("truth", truth):
            (folder / part).mkdir(parents=True, exist_ok=True)
            mendfield.write_image(folder / part / f"{seed}.png", image.astype(np.uint8))


if __name__ == "__main__":
    main()
