"""Photographs the generated room, and writes the sparse model that COLMAP might make of it.

python examples/capture.py FOLDER [--images N]
"""

import argparse
from pathlib import Path

import numpy as np
import pycolmap
from scene import LIGHT, Floats, trace

import mendfield

STOPS = 20  # The camera goes round a loop, and repeats it if there are more images.


def pose_at(index: int) -> tuple[Floats, Floats]:
    """The turn from the world to the camera, and the camera's place."""
    angle = 2 * np.pi * index / STOPS
    place = np.array([0.9 * np.sin(angle), 0.3 * np.cos(angle) - 0.2, 0])
    return pycolmap.Rotation3d(np.array([0, 0.3 * np.sin(angle), 0.05 * np.cos(angle)])).matrix(), place


def rays_of(camera: pycolmap.Camera, pixels: Floats, index: int) -> Floats:
    """In the world's axes. Each advances by 1 along the camera's axis."""
    return np.column_stack([camera.cam_from_img(pixels), np.ones(len(pixels))]) @ pose_at(index)[0]


def render(camera: pycolmap.Camera, index: int) -> tuple[Floats, Floats]:
    """The photo and its true depth."""
    shape = camera.height, camera.width
    rays = rays_of(camera, np.indices(shape)[::-1].reshape(2, -1).T + 0.5, index)
    depth, paint, normal = trace(rays.reshape(*shape, 3), pose_at(index)[1])
    return paint * (0.55 + 0.45 * np.clip(normal @ LIGHT, 0, 1))[..., None], depth


def tracks_from(camera: pycolmap.Camera, first: int, images: int, count: int, rng: np.random.Generator):
    """Points that one image finds and up to four later ones see again, with their keypoints by image.

    Keypoints are 0.5 pixels off. One point in 30 is a false match of two images, 20% to 60% off in depth.
    """
    size = camera.width, camera.height
    rays = rays_of(camera, rng.uniform(0, size, (count, 2)), first)
    wrong = rng.random(count) < 1 / 30
    factors = np.where(wrong, rng.uniform(1.2, 1.6, count) ** rng.choice([-1, 1], count), 1)
    points = pose_at(first)[1] + rays * (trace(rays[None], pose_at(first)[1])[0][0] * factors)[:, None]
    lengths = np.where(wrong, 2, rng.integers(2, 6, count))

    indices = [(first + step) % images for step in range(min(5, images))]
    keypoints, seen = np.empty((len(indices), count, 2)), np.empty((len(indices), count), bool)
    normal, target = np.tile(1e-9 * np.eye(3), (count, 1, 1)), 1e-9 * points
    for step, index in enumerate(indices):
        turn, place = pose_at(index)
        pixels = camera.img_from_cam((points - place) @ turn.T) + rng.normal(0, 0.5, (count, 2))
        visible = wrong | (trace((points - place)[None], place)[0][0] > 0.999)
        seen[step] = visible & (step < lengths) & ((pixels > 0) & (pixels < size)).all(1)
        keypoints[step] = np.nan_to_num(pixels)
        # The point is triangulated as the one nearest to its rays.
        rays = rays_of(camera, np.clip(keypoints[step], 0, size), index)
        across = np.eye(3) - rays[:, :, None] * rays[:, None, :] / (rays**2).sum(1)[:, None, None]
        normal += across * seen[step, :, None, None]
        target += across @ place * seen[step, :, None]
    solved = np.linalg.solve(normal, target[..., None])[..., 0]
    for point in np.flatnonzero(seen.sum(0) >= 2):
        yield (
            solved[point],
            {indices[step]: keypoints[step, point] for step in np.flatnonzero(seen[:, point])},
        )


def model_of(camera: pycolmap.Camera, names: list[str], points: int) -> pycolmap.Reconstruction:
    """Each image finds that many points."""
    rng = np.random.default_rng(0)
    keypoints, tracks = [[] for _ in names], []
    for first in range(len(names)):
        for position, sightings in tracks_from(camera, first, len(names), points, rng):
            tracks.append((position, [pycolmap.TrackElement(i + 1, len(keypoints[i])) for i in sightings]))
            for index, pixel in sightings.items():
                keypoints[index].append(pixel)

    model = pycolmap.Reconstruction()
    model.add_camera_with_trivial_rig(camera)
    for index, name in enumerate(names):
        turn, place = pose_at(index)
        image = pycolmap.Image(name, np.array(keypoints[index]), camera.camera_id, index + 1)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pycolmap.Rotation3d(turn), -turn @ place))
    for position, track in tracks:
        model.add_point3D(position, pycolmap.Track(track))
    model.update_point_3d_errors()
    return model


def write_capture(folder: Path, images: int, width: int = 640, points: int = 500, radial: float = 0) -> None:
    """Writes images/, sparse/0/, and truth/ in the model's unit."""
    height = width * 3 // 4
    lens = [0.82 * width, width / 2, height / 2] + ([radial] if radial else [])
    kind = "SIMPLE_RADIAL" if radial else "SIMPLE_PINHOLE"
    camera = pycolmap.Camera(camera_id=1, model=kind, width=width, height=height, params=lens)
    for part in ("images", "truth", "sparse/0"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for stop in range(min(images, STOPS)):
        color, depth = render(camera, stop)
        for index in range(stop, images, STOPS):
            mendfield.write_image(folder / f"images/{index:04}.jpg", color.astype(np.uint8))
            mendfield.write_image(folder / f"truth/{index:04}.npy", depth.astype(np.float32))
    model_of(camera, [f"{index:04}.jpg" for index in range(images)], points).write(folder / "sparse/0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=4)
    arguments = parser.parse_args()
    write_capture(arguments.folder, arguments.images)


if __name__ == "__main__":
    main()
