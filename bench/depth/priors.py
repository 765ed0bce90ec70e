"""What a monocular network's guess adds, on sensor frames and by the NYU protocol.

python bench/depth/priors.py DATA
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from cases import Case
from peers import delaunay
from raw_cases import read_color, read_values
from risk import load_tasks

import mendfield

TASKS = (
    "all but 100 points",
    "all but 500 points",
    "all but lines",
    "middle quarter",
    "farthest 30%",
    "holes",
)


def read_guess(scene: Path, shape: tuple[int, ...]) -> np.ndarray:
    """The guess is for the whole photo, of which a case may be the top left part."""
    whole = read_values(scene / "depth.png").shape
    return cv2.resize(read_values(scene / "prior.png"), whole[::-1])[: shape[0], : shape[1]]


def sensors(data: Path) -> None:
    tasks = load_tasks(data)
    for task in TASKS:
        errors = []
        for case in tasks[task]:
            guess = read_guess(data / "depth/sensor_test" / case.scene, case.truth.shape)
            results = [
                mendfield.complete_depth(case.given, case.color, prior=p, max_risk=1) for p in (None, guess)
            ]
            missing = case.scored & (case.given == 0)
            errors.append([np.abs(result.depth - case.truth)[missing].mean() for result in results])
        print("{}: MAE {:.1f} without the guess and {:.1f} with it".format(task, *np.mean(errors, axis=0)))


def nyu(data: Path, count: int) -> None:
    errors = []
    for scene in sorted((data / "depth/nyu").iterdir()):
        truth, color = read_values(scene / "depth.png") / 1000, read_color(scene / "color.png")
        given = truth * (
            np.random.RandomState(int(scene.name)).permutation(truth.size).reshape(truth.shape) < count
        )
        results = [delaunay(Case(scene.name, "nyu", color, given, truth, truth > 0, "depth"))]
        for prior in None, read_guess(scene, truth.shape):
            results.append(
                mendfield.complete_depth(given, color, prior=prior, edges="soft", max_risk=1).depth
            )
        errors.append([np.sqrt(np.mean((result - truth) ** 2)) for result in results])
    print(
        "NYU, {} points: RMSE {:.3f} by Delaunay, {:.3f} by us, {:.3f} with the guess".format(
            count, *np.mean(errors, axis=0)
        )
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sensors(folder)
    for points in 500, 100:
        nyu(folder, points)
