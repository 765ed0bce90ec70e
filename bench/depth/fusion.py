"""Fuses posed frames of a generated room with Open3D: raw, filled by default, and with max_risk=1.

PYTHONPATH=examples python bench/depth/fusion.py [--picture docs/pictures/fusion.png]

Completeness is the share of the surface in view that lies within 3 cm of the mesh. A part of the mesh is
inexact if it lies farther than that from every true surface, and false if it lies farther than 5% of its
depth.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d
import scene
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

import mendfield

Floats = NDArray[np.float64]
Fill = Callable[[NDArray[np.uint16], NDArray[np.uint8]], NDArray[np.float32]]

VOXEL, TOLERANCE = 0.02, 0.03  # Metres.
FALSE_SHARE = 0.05
RIGHT, INEXACT, FALSE = range(3)
PAINTS = np.array([(205, 210, 215), (250, 200, 80), (235, 60, 50)])
FRAME_NUMBERS = range(16, 48, 4)  # From one end of the camera's path to the other.
SENSORS = {"full range": 65535, "up to 2.5 m": 2500}
FILLS: dict[str, Fill] = {
    "raw": lambda depth, _: depth.astype(np.float32),
    "default": lambda depth, color: mendfield.complete_depth(depth, color).depth,
    "max_risk=1": lambda depth, color: mendfield.complete_depth(depth, color, max_risk=1).depth,
}


class Mesh(NamedTuple):
    vertices: Floats
    triangles: NDArray[np.int32]


def fuse(frames: dict[int, scene.Frame], reach: int, fill: Fill) -> Mesh:
    volume = open3d.t.geometry.VoxelBlockGrid(("tsdf", "weight"), [open3d.core.float32] * 2, (1, 1), VOXEL, 8)
    limits = {"depth_scale": 1000.0, "depth_max": 10.0, "trunc_voxel_multiplier": 3.0}
    for number, frame in frames.items():
        depth = np.nan_to_num(fill(frame.depth * (frame.depth <= reach), frame.color))
        fx, fy, cx, cy = frame.intrinsics
        from_world = np.eye(4)
        from_world[:3, 3] = -scene.camera_at(number)
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        view = open3d.t.geometry.Image(depth), open3d.core.Tensor(matrix), open3d.core.Tensor(from_world)
        volume.integrate(volume.compute_unique_block_coordinates(*view, **limits), *view, **limits)
    mesh = volume.extract_triangle_mesh(weight_threshold=0.5)  # One frame's word is enough.
    return Mesh(mesh.vertex.positions.numpy().astype(np.float64), mesh.triangle.indices.numpy())


def surface_in_view(frames: dict[int, scene.Frame]) -> Floats:
    """One point for each voxel, so that the points weigh the surface by its area."""
    points = np.concatenate(
        [
            mendfield.points_of(frame.truth, frame.intrinsics, scale=0.001).reshape(-1, 3)
            + scene.camera_at(number)
            for number, frame in frames.items()
        ]
    )
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    return np.array(cloud.voxel_down_sample(VOXEL).points)


def grades_of(mesh: Mesh) -> NDArray[np.intp]:
    """For each triangle: RIGHT, INEXACT or FALSE."""
    centres = mesh.vertices[mesh.triangles].mean(1)
    to_walls = [(centres @ normal - offset) / np.linalg.norm(normal) for normal, offset, _ in scene.WALLS]
    to_balls = [np.linalg.norm(centres - centre, axis=1) - radius for centre, radius, _ in scene.BALLS]
    distance = np.abs(to_walls + to_balls).min(0)
    return np.select(
        [distance <= TOLERANCE, distance <= FALSE_SHARE * centres[:, 2]], [RIGHT, INEXACT], FALSE
    )


def areas_of(mesh: Mesh) -> Floats:
    a, b, c = mesh.vertices[mesh.triangles].transpose(1, 0, 2)
    areas: Floats = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    return areas


def drawn(mesh: Mesh, title: str) -> NDArray[np.uint8]:
    """From above and aside, with the inexact triangles in yellow and the false ones in red."""
    caster = open3d.t.geometry.RaycastingScene()
    caster.add_triangles(mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32))
    rays = caster.create_rays_pinhole(62, [0, -0.2, 3], [-1.3, -1.3, -1], [0, 1, 0], 600, 440)
    hits = caster.cast_rays(rays)
    is_hit = np.isfinite(hits["t_hit"].numpy())
    grades = grades_of(mesh)[np.where(is_hit, hits["primitive_ids"].numpy(), 0)]
    shade = 0.4 + 0.6 * np.abs(hits["primitive_normals"].numpy() @ scene.LIGHT)
    paint = PAINTS[grades] * shade[..., None]
    picture = Image.fromarray(np.where(is_hit[..., None], paint, 255).astype(np.uint8)).reduce(2)
    ImageDraw.Draw(picture).text((4, 2), title, "black", font_size=14, stroke_width=2, stroke_fill="white")
    return np.array(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    frames = {number: scene.render(index=number) for number in FRAME_NUMBERS}
    surface = surface_in_view(frames)
    rows = []
    for sensor, reach in SENSORS.items():
        row = []
        for name, fill in FILLS.items():
            mesh = fuse(frames, reach, fill)
            complete = np.mean(
                KDTree(mesh.vertices).query(surface, distance_upper_bound=TOLERANCE)[0] < np.inf
            )
            areas = np.bincount(grades_of(mesh), areas_of(mesh), 3)
            print(
                f"{sensor:12} {name:11} {complete:6.1%} complete; of {areas.sum():5.2f} m2,"
                f" {areas[INEXACT]:5.2f} are inexact and {areas[FALSE]:5.2f} false"
            )
            row.append(drawn(mesh, f"{sensor}: {name}"))
        rows.append(np.hstack(row))
    if arguments.picture:
        Image.fromarray(np.vstack(rows)).quantize(64).save(arguments.picture, optimize=True)


if __name__ == "__main__":
    main()
