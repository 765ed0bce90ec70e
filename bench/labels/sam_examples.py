"""Examples of Segment Anything's errors, for `mendfield train masks`.

    python bench/labels/sam_examples.py REGIONS OUTPUT

REGIONS has `images/` and `truth/`. Each larger region is given to SAM as a box. Photos go through it in
mosaics, which saves time and varies the size of its cells. It needs PyTorch and transformers.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import SamModel

SIDE = 1024
MEAN, DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
REGIONS_PER_PHOTO, MARGIN = 4, 40
# Below this IoU, SAM has chosen another object, which no refinement mends.
LEAST_IOU = 0.7


def mosaics(folder: Path, count: int) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int32]]]:
    """Two or four photos of one size, and their regions."""
    paths = sorted((folder / "images").iterdir())
    size = Image.open(paths[0]).size
    chosen = iter(np.random.default_rng(0).permutation([p for p in paths if Image.open(p).size == size]))
    width, height = size
    for number in range(count):
        columns = 1 + number % 2
        photo = np.zeros((2 * height, columns * width, 3), np.uint8)
        regions = np.zeros(photo.shape[:2], np.int32)
        for place, path in zip(range(2 * columns), chosen, strict=False):
            top, left = place % 2 * height, place // 2 * width
            part = np.s_[top : top + height, left : left + width]
            photo[part] = Image.open(path).convert("RGB")
            regions[part] = (
                np.array(Image.open(folder / "truth" / f"{path.stem}.png"), np.int32) + 1000 * place
            )
        yield photo, regions


def box_of(mask: NDArray[np.bool_]) -> tuple[int, int, int, int]:
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def objects(regions: NDArray[np.int32]) -> Iterator[NDArray[np.bool_]]:
    """Each photo's largest regions, without those that span it, as skies do."""
    values, areas = np.unique(regions, return_counts=True)
    for place in np.unique(values // 1000):
        own = [value for value in values[np.argsort(-areas)] if value // 1000 == place]
        masks = (regions == value for value in own)
        fitting = [mask for mask in masks if mask.sum() > 1200 and np.ptp(np.nonzero(mask)[1]) < 440]
        yield from fitting[:REGIONS_PER_PHOTO]


def stretched(planes: Any, size: tuple[int, ...]) -> Any:
    return torch.nn.functional.interpolate(planes, size, mode="bilinear")


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regions", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--mosaics", type=int, default=18)
    given = parser.parse_args()
    model = SamModel.from_pretrained("facebook/sam-vit-base").eval()
    for part in "images", "probability", "truth":
        (given.output / part).mkdir(parents=True, exist_ok=True)
    for number, (photo, regions) in enumerate(mosaics(given.regions, given.mosaics)):
        zoom = SIDE / max(regions.shape)
        height, width = (round(zoom * side) for side in regions.shape)
        planes = torch.from_numpy((photo - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]
        padded = torch.zeros(1, 3, SIDE, SIDE)
        padded[..., :height, :width] = stretched(planes, (height, width))
        embeddings = model.get_image_embeddings(padded)
        for k, truth in enumerate(objects(regions)):
            left, top, right, bottom = box = box_of(truth)
            boxes = zoom * torch.tensor([[box]], dtype=torch.float32)
            logits = model(image_embeddings=embeddings, input_boxes=boxes, multimask_output=False).pred_masks[
                0
            ]
            logits = stretched(stretched(logits, (SIDE, SIDE))[..., :height, :width], regions.shape)
            probability = logits.sigmoid()[0, 0].numpy()
            if np.sum(truth & (probability > 0.5)) < LEAST_IOU * np.sum(truth | (probability > 0.5)):
                continue
            near = np.s_[max(top - MARGIN, 0) : bottom + MARGIN, max(left - MARGIN, 0) : right + MARGIN]
            name = f"{number:02}{k:02}"
            Image.fromarray(photo[near]).save(given.output / f"images/{name}.jpg", quality=88)
            for part, values in ("probability", np.round(255 * probability)), ("truth", truth):
                Image.fromarray(values[near].astype(np.uint8)).save(given.output / part / f"{name}.png")


if __name__ == "__main__":
    main()
