"""Lays out the folders that the built-in mask network is trained on, and those that validate it.

    python bench/labels/training_folders.py DATA OUTPUT

DATA has `masks/train`, `labels/train`, `labels/domains/*/train`, `depth/stereo_train` and
`depth/dense_train`. OUTPUT gets `train/` and `validation/`, which share no photo and no scene.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

CROP, CROPS_PER_SCENE = 224, 4


def side_of(number: int, every: int) -> str:
    return "validation" if number % every == every - 1 else "train"


def place(folder: Path, part: str, name: str) -> Path:
    (folder / part).mkdir(parents=True, exist_ok=True)
    return folder / part / name


def copy_set(source: Path, output: Path, name: str, every: int) -> None:
    for number, path in enumerate(sorted((source / "images").iterdir())):
        folder = output / side_of(number, every) / name
        Image.open(path).convert("RGB").save(place(folder, "images", f"{path.stem}.jpg"), quality=86)
        for part in {part.name for part in source.iterdir()} - {"images"}:
            file = f"{path.stem}.png"
            shutil.copyfile(source / part / file, place(folder, part.replace("segments", "truth"), file))


def log_nearness(scene: Path) -> NDArray[Any]:
    """Holes take the farthest value nearby, since most are hidden from a second camera."""
    stereo = (scene / "disp.png").exists()
    values = np.array(Image.open(scene / ("disp.png" if stereo else "depth.png")), np.float32)
    values = values.reshape(*values.shape[:2], -1)[..., 0]
    nearness = np.where(values > 0, np.log(np.maximum(values, 1)) * (1 if stereo else -1), np.inf)
    while np.isinf(nearness).any():
        nearness = np.where(np.isinf(nearness), ndimage.minimum_filter(nearness, 9), nearness)
    return nearness


def near_sides(nearness: NDArray[Any]) -> Iterator[tuple[tuple[slice, slice], NDArray[np.bool_]]]:
    """Crops, each with what is nearer than a level. Most of that mask's border is a step in depth."""
    high, low = ndimage.maximum_filter(nearness, 3), ndimage.minimum_filter(nearness, 3)
    steps = np.argwhere(high - low > 0.06)
    found = []
    for point in np.random.default_rng(0).permutation(steps)[:60]:
        top, left = np.clip(point - CROP // 2, 0, np.maximum(np.array(nearness.shape) - CROP, 0))
        crop, level = (
            np.s_[top : top + CROP, left : left + CROP],
            (high[tuple(point)] + low[tuple(point)]) / 2,
        )
        border = (high[crop] > level) & (low[crop] <= level)
        share = np.mean((high[crop] - low[crop])[border] > 0.04)
        if share > 0.8 and border.sum() > 400:
            found.append((share, point, crop, level))
    taken: list[NDArray[Any]] = []
    for _, point, crop, level in sorted(found, key=lambda entry: -entry[0]):
        if len(taken) < CROPS_PER_SCENE and all(np.abs(point - other).max() > CROP / 3 for other in taken):
            taken.append(point)
            yield crop, nearness[crop] > level


def cut_depth_scenes(data: Path, output: Path) -> None:
    scenes = sorted(data.glob("stereo_train/*")) + sorted(data.glob("dense_train/*"))
    for scene in scenes:
        held_out = scene.name.startswith(("Aloe", "Lampshade", "Playroom", "Adirondack", "sintel_market"))
        folder = output / ("validation" if held_out else "train") / "steps"
        photo = np.array(Image.open(next(scene.glob("color.*"))).convert("RGB"))
        for number, (crop, mask) in enumerate(near_sides(log_nearness(scene))):
            name = f"{scene.name}_{number}"
            Image.fromarray(photo[crop]).save(place(folder, "images", f"{name}.jpg"), quality=92)
            Image.fromarray(mask.astype(np.uint8)).save(place(folder, "truth", f"{name}.png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    copy_set(given.data / "masks/train", given.output, "regions", 12)
    copy_set(given.data / "labels/train", given.output, "voc", 5)
    for domain in sorted(given.data.glob("labels/domains/*")):
        copy_set(domain / "train", given.output, domain.name, 5)
    cut_depth_scenes(given.data / "depth", given.output)


if __name__ == "__main__":
    main()
