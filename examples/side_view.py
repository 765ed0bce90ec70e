"""Spoils the generated room as a sensor might, repairs it, and draws both point clouds from the side.

python examples/side_view.py PICTURE
"""

import sys

import numpy as np
import scene
from numpy.typing import NDArray

import mendfield

HEIGHT, WIDTH = 400, 560


def spoil(depth: NDArray[np.uint16]) -> NDArray[np.float32]:
    """Adds speckles and stray points."""
    rng, spoilt = np.random.default_rng(0), depth.astype(np.float32)
    for y, x, side in rng.integers((0, 0, 1), (*depth.shape, 7), (500, 3)):
        spoilt[y : y + side, x : x + side] = rng.uniform(1200, 5000)
    return spoilt


def from_the_side(depth: NDArray[np.float32], frame: scene.Frame) -> NDArray[np.uint8]:
    """The points, turned by 50 degrees about the vertical, with the nearest drawn last."""
    fx, fy, cx, cy = frame.intrinsics
    rows, columns = np.nonzero(depth > 0)
    z = depth[rows, columns] / 1000
    x, y = (columns - cx) / fx * z, (rows - cy) / fy * z
    cos, sin = np.cos(np.radians(50)), np.sin(np.radians(50))
    across, away = cos * x + sin * (z - 3), cos * (z - 3) - sin * x
    u, v = np.int32(WIDTH / 2 + 105 * across), np.int32(HEIGHT / 2 + 105 * (y - 0.2 * away) + 25)
    order = np.argsort(-away)
    order = order[((u >= 0) & (u < WIDTH) & (v >= 0) & (v < HEIGHT))[order]]
    picture = np.full((HEIGHT, WIDTH, 3), 24, np.uint8)
    picture[v[order], u[order]] = frame.color[rows[order], columns[order]]
    return picture


if __name__ == "__main__":
    room = scene.render()
    raw = spoil(room.depth)
    repaired = mendfield.complete_depth(raw, room.color, repair=True).depth
    mendfield.write_image(sys.argv[1], np.hstack([from_the_side(depth, room) for depth in (raw, repaired)]))
