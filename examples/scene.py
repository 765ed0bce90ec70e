"""Renders a room as a depth camera would see it. Run it to write the files that the docs' examples use.

python examples/scene.py FOLDER [--frames N]
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import mendfield

Floats = NDArray[np.float64]

# In metres from the camera, with x to the right, y down and z forward.
WALLS = [  # A plane is normal . point = offset.
    ((0.0, 0.97, 0.24), 1.15, (176, 142, 104)),
    ((0.40, -0.22, 0.89), 4.0, (214, 208, 190)),
    ((-0.92, -0.10, 0.39), 3.0, (150, 178, 190)),
]
BALLS = [
    ((-0.70, 0.12, 2.5), 0.45, (200, 62, 52)),
    ((0.22, 0.46, 1.9), 0.25, (238, 192, 60)),
    ((0.95, -0.22, 3.2), 0.60, (58, 124, 92)),
    ((-0.15, -0.75, 2.9), 0.22, (72, 92, 182)),
]
LIGHT = np.array([0.45, 0.75, 0.48])


class Frame(NamedTuple):
    color: NDArray[np.uint8]
    depth: NDArray[np.uint16]
    """Millimetres, and 0 in the holes."""
    truth: NDArray[np.uint16]
    intrinsics: tuple[float, float, float, float]


def trace(rays: Floats, camera: Floats) -> tuple[Floats, Floats, Floats]:
    """The depth, the colour and the normal of the nearest surface along each ray. Normals point away."""
    hits = []
    for normal, offset, paint in WALLS:
        facing = np.maximum(rays @ normal, 1e-9)
        hits.append(((offset - camera @ normal) / facing, paint, np.broadcast_to(normal, rays.shape)))
    length = (rays**2).sum(-1)
    for centre, radius, paint in BALLS:
        ahead = centre - camera
        along = rays @ ahead / length
        inside = along**2 - (ahead @ ahead - radius**2) / length
        depth = along - np.sqrt(np.abs(inside))
        hits.append((np.where(inside > 0, depth, np.inf), paint, (ahead - depth[..., None] * rays) / radius))
    depths, paints, normals = (np.array(part) for part in zip(*hits, strict=True))
    nearest = depths.argmin(0)
    rows, columns = np.indices(nearest.shape)
    return depths.min(0), paints[nearest].astype(np.float64), normals[nearest, rows, columns]


def sensor_holes(depth: Floats, facing: Floats, focal: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Where the projector casts a shadow, the surface is seen edge-on, or the return is too weak."""
    rows, columns = np.indices(depth.shape)
    in_projector = columns - 0.25 * focal / depth
    shadow = in_projector > np.minimum.accumulate(in_projector[:, ::-1], axis=1)[:, ::-1]
    holes: NDArray[np.bool_] = shadow | (facing < 0.3)
    for y, x, radius in rng.uniform((0, 0, 0.015), (1, 1, 0.06), (14, 3)):
        holes |= np.hypot(rows - y * depth.shape[0], columns - x * depth.shape[1]) < radius * focal
    return holes


def camera_at(index: int) -> Floats:
    """Where the camera stands for that frame. It never turns."""
    return np.array([0.3 * np.sin(index / 10), 0, 0])


def render(height: int = 480, width: int = 640, index: int = 0) -> Frame:
    """One frame of a camera that moves sideways."""
    rng = np.random.default_rng(index)
    focal, cx, cy = 0.82 * width, (width - 1) / 2, (height - 1) / 2
    rows, columns = np.indices((height, width))
    rays = np.stack([(columns - cx) / focal, (rows - cy) / focal, np.ones((height, width))], axis=-1)
    camera = camera_at(index)
    depth, paint, normal = trace(rays, camera)

    points = camera + depth[..., None] * rays
    tiles = (normal[..., 1] == WALLS[0][0][1]) & (np.floor(2.5 * points[..., ::2]).sum(-1) % 2 == 0)
    shade = (0.55 + 0.45 * np.clip(normal @ LIGHT, 0, 1)) * np.where(tiles, 0.8, 1)
    color = np.clip(paint * shade[..., None] + rng.normal(0, 1.5, paint.shape), 0, 255).astype(np.uint8)
    truth = np.rint(1000 * depth).astype(np.uint16)
    facing = (normal * rays).sum(-1) / np.linalg.norm(rays, axis=-1)
    return Frame(color, truth * ~sensor_holes(depth, facing, focal, rng), truth, (focal, focal, cx, cy))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, help="write a sequence in color/, depth/ and truth/")
    arguments = parser.parse_args()
    for index in range(arguments.frames or 1):
        frame = render(index=index)
        for part, pixels in {"color": frame.color, "depth": frame.depth, "truth": frame.truth}.items():
            path = arguments.folder / (f"{part}/{index:04}.png" if arguments.frames else f"{part}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            mendfield.write_image(path, pixels)
    (arguments.folder / "intrinsics.txt").write_text(" ".join(f"{n:g}" for n in frame.intrinsics) + "\n")


if __name__ == "__main__":
    main()
