"""Depth as sensors and stereo matchers really deliver it: some of the measurements are wrong."""

import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from cases import Case, load_cases


def read_color(path: Path) -> np.ndarray:
    return np.ascontiguousarray(cv2.imread(str(path))[..., ::-1])


def read_values(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_ANYDEPTH).astype(np.float32)


def match(left: np.ndarray, right: np.ndarray, reach: float) -> np.ndarray:
    """OpenCV's semi-global matcher, set as in its own sample. Disparity in pixels, 0 where it gives up."""
    span, block = 16 * int(reach // 16 + 1), 5
    matcher = cv2.StereoSGBM.create(
        0, span, block, 24 * block**2, 96 * block**2, 1, 63, 10, 100, 32, cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    padded = (cv2.copyMakeBorder(view, 0, 0, span, 0, cv2.BORDER_REPLICATE) for view in (left, right))
    return np.maximum(matcher.compute(*padded)[:, span:] / np.float32(16), 0)


def matcher_cases(folder: Path) -> list[Case]:
    """Each scene below `folder` that has a right view, matched. Every pixel with a truth is scored."""
    views = folder.parent / "right_views"
    levels = dict(line.split() for line in (views / "levels_per_pixel.tsv").read_text().splitlines())
    cases = []
    for scene in sorted(path for path in folder.iterdir() if path.name in levels):
        color, truth = (
            read_color(scene / "color.png"),
            read_values(scene / "disp.png") / float(levels[scene.name]),
        )
        given = match(color, read_color(views / f"{scene.name}.png"), truth.max())
        cases.append(Case(scene.name, "matcher", color, given, truth, truth > 0, "disparity"))
    return cases


def wrong_values(truth: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    """Half are distances from elsewhere in the scene; half lie anywhere from a third to twice its range."""
    known = truth[truth > 0]
    anywhere = np.exp(rng.uniform(np.log(known.min() / 3), np.log(2 * known.max()), count))
    return np.where(rng.uniform(size=count) < 0.5, rng.choice(known, count), anywhere)


def spoilt_cases(folder: Path, task: str) -> list[Case]:
    """`strays`: 1% of the pixels, 3% of them wrong. `speckles`: the whole frame, 1% of it in wrong blobs."""
    cases = []
    for case in (case for case in load_cases(folder) if case.task == "sparse"):
        rng = np.random.RandomState(zlib.crc32(f"{case.scene}/{task}".encode()))
        given = (case.given if task == "strays" else case.truth).copy()
        known = np.argwhere(given > 0)
        chosen = known[rng.uniform(size=len(known)) < (0.03 if task == "strays" else 0.0006)]
        for (y, x), value in zip(chosen, wrong_values(case.truth, len(chosen), rng), strict=True):
            cv2.circle(
                given, (int(x), int(y)), 0 if task == "strays" else rng.randint(0, 5), float(value), -1
            )
        cases.append(replace(case, task=task, given=given, scored=case.truth > 0))
    return cases


def recorded_cases(folder: Path, millimetres_per_unit: float = 1) -> list[Case]:
    """A sensor's own frames beside a better truth."""
    cases = []
    for frame in sorted(folder.iterdir()):
        given, truth = (
            millimetres_per_unit * read_values(frame / f"{name}.png") for name in ("given", "truth")
        )
        color = read_color(frame / "color.jpg")
        cases.append(Case(frame.name, folder.parent.name, color, given, truth, truth > 0, "depth"))
    return cases


def flying_share(depth: np.ndarray, filled: np.ndarray) -> float:
    """The % of filled pixels that hang in the air: 3% behind one neighbour and 3% before the opposite."""
    level, flying = np.log(np.pad(depth, 1, mode="edge")), np.zeros(depth.shape, bool)
    centre = level[1:-1, 1:-1]
    for first, second in ((level[:-2, 1:-1], level[2:, 1:-1]), (level[1:-1, :-2], level[1:-1, 2:])):
        flying |= (np.minimum(first, second) < centre - 0.03) & (np.maximum(first, second) > centre + 0.03)
    return float(100 * flying[filled].mean())
