"""Runs OpenCV's semi-global matcher on stereo scenes, so that a model can learn a real matcher's errors.

Usage: match_stereo.py SCENES RIGHT_VIEWS OUT

SCENES/NAME holds color.png and disp.png. RIGHT_VIEWS holds NAME.png, and levels_per_pixel.tsv, which says
what one pixel of disparity is in each disp.png. OUT gets a folder for each scene and setting, in the form
that `mendfield train gated --with-truth` reads. It needs opencv-python.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

STEPS_PER_PIXEL = 64
# The images' scale, the block's side, the penalties' factor, the uniqueness in percent, the largest speckle
# that is removed, and the deviation of the noise that is added to the photos.
SETTINGS = [
    (1.0, 5, 1.0, 10, 100, 0),
    (0.8, 5, 1.0, 10, 100, 1),
    (0.62, 5, 1.0, 10, 50, 0),
    (1.0, 3, 0.7, 5, 0, 2),
    (0.9, 7, 1.5, 15, 200, 3),
    (0.5, 3, 1.0, 10, 100, 1),
]


def match(views: list[np.ndarray], reach: float, setting: tuple[float, ...]) -> np.ndarray:
    """Disparity in pixels, and 0 where the matcher gives up."""
    _, block, penalty, uniqueness, speckle, _ = setting
    span = 16 * int(reach // 16 + 1)
    matcher = cv2.StereoSGBM.create(
        numDisparities=span,
        blockSize=block,
        P1=int(24 * penalty * block**2),
        P2=int(96 * penalty * block**2),
        disp12MaxDiff=1,
        preFilterCap=63,
        uniquenessRatio=uniqueness,
        speckleWindowSize=speckle,
        speckleRange=32 if block == 5 else 2,
        mode=cv2.STEREO_SGBM_MODE_SGBM if block == 7 else cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    padded = [cv2.copyMakeBorder(view, 0, 0, span, 0, cv2.BORDER_REPLICATE) for view in views]
    return np.maximum(matcher.compute(*padded)[:, span:] / 16, 0)


def main(scenes: Path, right_views: Path, out: Path) -> None:
    levels = dict(line.split() for line in (right_views / "levels_per_pixel.tsv").read_text().splitlines())
    random = np.random.default_rng(0)
    for scene in sorted(path for path in scenes.iterdir() if path.name in levels):
        photos = [cv2.imread(str(path)) for path in (scene / "color.png", right_views / f"{scene.name}.png")]
        disparity = cv2.imread(str(scene / "disp.png"), cv2.IMREAD_ANYDEPTH) / float(levels[scene.name])
        for number, setting in enumerate(SETTINGS):
            size = [round(setting[0] * side) for side in disparity.shape[::-1]]
            truth = cv2.resize(disparity, size, interpolation=cv2.INTER_NEAREST_EXACT) * setting[0]
            views = [cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in photos]
            noisy = [
                np.clip(view + random.normal(0, setting[5], view.shape), 0, 255).astype(np.uint8)
                for view in views
            ]
            folder = out / f"{scene.name}-{number}"
            folder.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / "color.png"), views[0])
            for name, values in (("disp", match(noisy, truth.max(), setting)), ("truth", truth)):
                cv2.imwrite(str(folder / f"{name}.png"), np.rint(STEPS_PER_PIXEL * values).astype(np.uint16))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
