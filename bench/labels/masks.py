"""Masks against pixel-accurate truth, beside a guided filter, pydensecrf's arithmetic and GrabCut.

    python bench/labels/masks.py OBJECTS accuracy alpha speed

OBJECTS has `images/`, `truth/`, and SAM's logits in `sam/`.
"""

import argparse
import time
from pathlib import Path

import cv2
import mask_cases
import numpy as np
from mask_cases import Picture, resize

import mendfield
from mendfield.pydensecrf import densecrf


def guided(picture: Picture, probability: np.ndarray) -> np.ndarray:
    return cv2.ximgproc.guidedFilter(picture.photo, probability, round(8 * picture.scale), 65).clip(0, 1)


def dense_crf(picture: Picture, probability: np.ndarray) -> np.ndarray:
    doubt = 0.1 if np.isin(probability, (0, 1)).all() else 0.01
    crf = densecrf.DenseCRF2D(*probability.shape[::-1], 2)
    crf.setUnaryEnergy(
        -np.log(np.stack([1 - probability, probability]).clip(doubt, 1 - doubt)).reshape(2, -1)
    )
    crf.addPairwiseGaussian(sxy=3, compat=3)
    crf.addPairwiseBilateral(sxy=20 * picture.scale, srgb=5, rgbim=picture.photo, compat=10)
    return np.asarray(crf.inference(10))[1].reshape(probability.shape)


def grab_cut(picture: Picture, probability: np.ndarray) -> np.ndarray:
    """Two iterations in a band of 10 pixels on either side of the border."""
    shape = mask_cases.grid_of(probability, picture.scale)
    mask = resize(probability, shape) > 0.5
    state = np.where(mask, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    for side, sure in ((mask, cv2.GC_FGD), (~mask, cv2.GC_BGD)):
        state[cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 3) > 10] = sure
    cv2.setRNGSeed(0)
    photo = resize(picture.photo, shape, cv2.INTER_AREA).astype(np.uint8)
    cv2.grabCut(photo, state, None, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    return resize(state & 1, probability.shape)


PEERS = {
    "input": lambda _, given: given,
    "guided filter": guided,
    "pydensecrf": dense_crf,
    "GrabCut": grab_cut,
}


def measure(picture: Picture, probability: np.ndarray) -> dict[str, float]:
    """Boundary IoU (Cheng et al., 2021) is at 0.5% of the diagonal. Cocksure is wrong and 99% certain."""
    mask, truth = (probability > 0.5) & picture.scored, picture.truth
    band = max(1, round(0.005 * np.hypot(*truth.shape)))
    rims = [
        side & (cv2.distanceTransform(np.pad(side, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1] <= band)
        for side in (mask, truth)
    ]
    iou, border = (100 * np.sum(a & b) / np.sum(a | b) for a, b in ((mask, truth), rims))
    certain = np.abs(probability[mask != truth] - 0.5) > 0.49
    return {"IoU": iou, "border IoU": border, "cocksure": 100 * certain.sum() / max(certain.size, 1)}


def accuracy(pictures: list[Picture]) -> None:
    for kind in mask_cases.KINDS:
        cases = [(picture, given) for picture in pictures if (given := mask_cases.given(kind, picture))]
        each = {name: [measure(p, peer(p, g.probability)) for p, g in cases] for name, peer in PEERS.items()}
        for model in "gated_crf", "border_net":
            each[model] = [
                measure(
                    p,
                    mendfield.refine_masks(
                        g.scores, p.photo, scores_are=g.scores_are, model=model
                    ).probabilities,
                )
                for p, g in cases
            ]
        for name, rows in each.items():
            means = ", ".join(f"{key} {np.mean([row[key] for row in rows]):.1f}" for key in rows[0])
            worst = min(new["IoU"] - old["IoU"] for new, old in zip(rows, each["input"], strict=True))
            print(f"{kind:10} {name:13} {means}, worst change of IoU {worst:.1f}", flush=True)


def alpha(pictures: list[Picture]) -> None:
    """The mean error within 8 pixels of a mixed one, from a mask like YOLO's."""
    errors: dict[str, list[float]] = {}
    for picture in (p for p in pictures if p.name.startswith("matting")):
        given = mask_cases.prototypes(picture, np.random.default_rng(0))
        near = cv2.dilate((np.abs(picture.alpha - 0.5) < 0.48).astype(np.uint8), np.ones((17, 17))) > 0
        results = {
            "guided filter": guided(picture, given.probability),
            "pydensecrf, guided": guided(picture, np.float32(dense_crf(picture, given.probability) > 0.5)),
            "border_net": mendfield.refine_masks(given.scores, picture.photo, alpha=True).alpha,
        }
        for name, result in results.items():
            errors.setdefault(name, []).append(np.abs(result - picture.alpha)[near].mean())
    for name, values in errors.items():
        print(f"alpha      {name:18} {np.mean(values):.4f}")


def speed(pictures: list[Picture]) -> None:
    """Of a disc that fills a quarter of the photo, on one thread."""
    for width, repeats in (640, 20), (8160, 1):
        height = width * 3 // 4
        photo = cv2.resize(pictures[0].photo, (width, height))
        y, x = np.ogrid[:height, :width]
        mask = np.hypot(y - height / 2, x - width / 2) < np.sqrt(height * width / 4 / np.pi)
        for model in "gated_crf", "border_net":
            times = []
            for _ in range(repeats):
                start = time.process_time()
                mendfield.refine_masks(mask, photo, model=model, threads=1)
                times.append(time.process_time() - start)
            print(f"{width}x{height} {model:10} {1000 * np.median(times):.0f} ms of CPU time")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, alpha, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    given = parser.parse_args()
    pictures = mask_cases.load(given.objects)
    for name in given.parts:
        parts[name](pictures)


if __name__ == "__main__":
    main()
