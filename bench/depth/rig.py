"""The error of a coarse sensor beside a 640x480 colour camera, in a generated room.

PYTHONPATH=examples python bench/depth/rig.py
"""

from functools import partial

import numpy as np
import scene
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

import mendfield

SAMPLES = 5
POSE = np.eye(4)
POSE[:3] = np.c_[Rotation.from_euler("xyz", (1, -2, 0.7), degrees=True).as_matrix(), (0.032, -0.004, 0.004)]


def measured_by(sensor: mendfield.Intrinsics, footprint: str) -> NDArray[np.float64]:
    fine = sensor.resized((SAMPLES * sensor.height, SAMPLES * sensor.width))
    rays = mendfield.points_of(np.ones((fine.height, fine.width)), fine) @ POSE[:3, :3].T
    depth = 1000 * scene.trace(rays, POSE[:3, 3])[0].reshape(sensor.height, SAMPLES, sensor.width, SAMPLES)
    seen: NDArray[np.float64] = (
        depth.mean((1, 3)) if footprint == "area" else depth[:, SAMPLES // 2, :, SAMPLES // 2]
    )
    return seen


def main() -> None:
    color, _, truth, numbers = scene.render()
    camera = mendfield.Intrinsics(*numbers, 640, 480)
    for ratio in 2, 3, 4:
        width, height = round(720 / ratio), round(560 / ratio)
        sensor = mendfield.Intrinsics(
            camera.fx / ratio, camera.fy / ratio, width / 2, height / 2, width, height
        )
        for footprint in "area", "point":
            depth = measured_by(sensor, footprint)
            drawn = mendfield.register_depth(depth, sensor, camera, POSE)
            rig = partial(mendfield.RigCompleter, sensor, camera, POSE, max_risk=1)
            results = {
                "RigCompleter": rig(footprint=footprint).complete(depth, color).depth,
                "register_depth": mendfield.complete_depth(drawn, color, max_risk=1).depth,
            }
            if footprint == "point":
                results["taken for area"] = rig().complete(depth, color).depth
            errors = (f"{name} {np.mean(np.abs(found - truth)):.2f} mm" for name, found in results.items())
            print(f"{ratio:3} {footprint:5}:", ", ".join(errors))


if __name__ == "__main__":
    main()
