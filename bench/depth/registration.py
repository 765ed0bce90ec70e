"""Times `register_depth` beside OpenCV's `registerDepth` on a generated 640x480 frame.

PYTHONPATH=examples python bench/depth/registration.py
"""

import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import scene
from scipy import ndimage

import mendfield

POSE = np.eye(4)
POSE[:3] = np.c_[cv2.Rodrigues(np.array([0.01, -0.02, 0.01]))[0], [0.025, 0, 0.003]]


def matrix_of(camera: mendfield.Intrinsics) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def milliseconds(calls: dict[str, Callable[[], np.ndarray]]) -> dict[str, float]:
    """The least of 40 runs. The calls take turns, so that the machine's load falls on all alike."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(40):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], 1000 * (time.perf_counter() - start))
    return best


def main() -> None:
    _, depth, _, numbers = scene.render()
    source = mendfield.Intrinsics(*numbers, 640, 480)
    targets = {
        "like cameras": source,
        "a narrower view": source._replace(fx=1.5 * source.fx, fy=1.5 * source.fy),
        "a distorting lens": source._replace(distortion=(0.1, -0.2, 0.001, 0.001, 0.05)),
    }
    for case, target in targets.items():
        ours = partial(mendfield.register_depth, depth, source, target, POSE)
        lens = np.array([target.distortion[:5]]) if any(target.distortion) else None
        theirs = partial(
            cv2.registerDepth, matrix_of(source), matrix_of(target), lens, POSE, depth, (640, 480)
        )
        calls = {"OpenCV": theirs, "one thread": partial(ours, threads=1), "all threads": ours}
        inner = ndimage.binary_erosion(ndimage.binary_closing(theirs() > 0, iterations=2), iterations=2)
        for name, time_taken in milliseconds(calls).items():
            cracks = 100 * np.mean(~(calls[name]()[inner] > 0))
            print(f"{case:18} {name:12} {time_taken:6.2f} ms {cracks:5.1f}% cracks")


if __name__ == "__main__":
    main()
