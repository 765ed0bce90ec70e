"""Steady video beside frame-by-frame filling, and a monocular prior beside none.

python bench/depth/live.py DATA
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from cases import brush_strokes
from raw_cases import read_color, read_values

import mendfield


def flicker(results: list[np.ndarray], photos: list[np.ndarray], depths: list[np.ndarray]) -> float:
    """The mean change, along the optical flow, of pixels that the sensor missed in both frames."""
    greys = [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in photos]
    grid = np.dstack(np.indices(greys[0].shape, np.float32)[::-1])
    changes = []
    for now in range(1, len(results)):
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(
            greys[now], greys[now - 1], None
        )
        before, measured = (
            cv2.remap(frames[now - 1], grid + flow, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
            for frames in (results, depths)
        )
        changes.append(np.abs(results[now] - before)[(measured == 0) & (depths[now] == 0)])
    return float(np.concatenate(changes).mean())


def video(folder: Path) -> None:
    """Strokes hide a tenth of each frame. Half of them stay in place, and half are new in each frame."""
    photos = [read_color(path) for path in sorted((folder / "color").iterdir())]
    depths = [read_values(path) for path in sorted((folder / "depth").iterdir())]
    random = np.random.RandomState(0)
    lasting = brush_strokes(depths[0].shape, random, 0.05)
    hidden = np.stack([lasting | brush_strokes(lasting.shape, random, 0.05) for _ in depths])
    given = np.where(hidden, 0, depths)
    completers = {
        temporal: mendfield.DepthCompleter(temporal=temporal, max_risk=1) for temporal in (False, True)
    }
    runs: dict[bool, list[tuple[np.ndarray, float]]] = {False: [], True: []}
    for frame in zip(given, photos, strict=True):
        for temporal, completer in completers.items():  # In turns, so that the machine's load falls on both.
            start = time.perf_counter()
            runs[temporal].append((completer.complete(*frame).depth, time.perf_counter() - start))
    for temporal, run in runs.items():
        results = [depth for depth, _ in run]
        each = 1000 * np.median([seconds for _, seconds in run])
        error = np.abs(np.subtract(results, depths))[hidden & np.greater(depths, 0)].mean()
        change = flicker(results, photos, depths)
        print(f"{folder.name}, temporal {temporal}: flicker {change:.1f}, MAE {error:.1f}, {each:.0f} ms")
        completer = mendfield.DepthCompleter(temporal=temporal)
        known = [
            np.float32(np.isfinite(completer.complete(*frame).depth))
            for frame in zip(depths, photos, strict=True)
        ]
        blinking = flicker(known, photos, depths)
        print(f"  by default, {blinking:.2%} of the holes blink, and {1 - np.mean(known):.1%} is unknown")


def prior(folder: Path, kind: str) -> None:
    photo = read_color(folder / "color.jpg")
    truth, guess = (read_values(folder / f"{name}.png") for name in ("truth", "prior"))
    draws = np.random.RandomState(0).uniform(size=truth.shape)
    rim = np.ones(truth.shape, bool)
    rim[tuple(slice(side // 4, -side // 4) for side in truth.shape)] = False
    for task, kept in ("100 points", draws < 100 / truth.size), ("1%", draws < 0.01), ("large hole", rim):
        results = [
            mendfield.complete_depth(truth * kept, photo, prior=p, prior_kind=kind, max_risk=1)
            for p in (None, guess)
        ]
        errors = [np.abs(result.depth - truth)[(truth > 0) & ~kept].mean() for result in results]
        print("{}, {}: MAE {:.1f} without the prior and {:.1f} with it".format(folder.name, task, *errors))


if __name__ == "__main__":
    data = Path(sys.argv[1]) / "depth"
    for run in sorted((data / "video").iterdir()):
        video(run)
    prior(data / "priors/priorda_1", "disparity")
    prior(data / "priors/nyu_fastdepth", "depth")
