"""Mean IoU, the borders' F-score and the time of label refinement on several kinds of work.

    python bench/labels/domains.py FOLDER...

Each folder has train/ and test/, as `scenes.read_examples` reads them.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scenes import UNSCORED, Example, read_examples
from scipy import ndimage

import mendfield


def borders(labels: NDArray[Any]) -> NDArray[np.bool_]:
    found = np.zeros(labels.shape, bool)
    for values, marks in (labels, found), (labels.T, found.T):
        steps = values[1:] != values[:-1]
        marks[1:] |= steps
        marks[:-1] |= steps
    return found


def describe(results: Sequence[NDArray[Any]], examples: Sequence[Example]) -> str:
    """Both are pooled over the examples. A border counts as found if it is within 2 pixels."""
    confusion, matched = np.zeros((256, 256)), np.zeros((2, 2))
    for result, (_, _, truth) in zip(results, examples, strict=True):
        scored = truth != UNSCORED
        confusion += np.bincount(truth[scored].astype(int) * 256 + result[scored], minlength=256**2).reshape(
            256, 256
        )
        both = [borders(labels) & ndimage.minimum_filter(scored, 3) for labels in (result, truth)]
        for row, (mine, other) in enumerate((both, both[::-1])):
            matched[row] += np.sum(mine & ndimage.maximum_filter(other, 5)), mine.sum()
    hits, present = np.diag(confusion), confusion.sum(1) > 0
    iou = hits[present] / (confusion.sum(0) + confusion.sum(1) - hits)[present]
    precision, recall = matched[:, 0] / matched[:, 1]
    return f"mIoU {100 * iou.mean():.2f}  border F {200 * precision * recall / (precision + recall):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--no-training", action="store_true")
    given = parser.parse_args()
    for folder in given.folders:
        test = read_examples(folder / "test")
        print(folder.name, "network", describe([s if s.ndim == 2 else s.argmax(0) for s, _, _ in test], test))
        models = {name: mendfield.load_model(name) for name in ("plain_crf", "gated_crf", "border_net")}
        if not given.no_training:
            start = time.process_time()
            models["trained"] = mendfield.train_labels(read_examples(folder / "train"), ignore=UNSCORED)
            print(folder.name, f"training took {time.process_time() - start:.0f} s of CPU time")
        for name, model in models.items():
            start = time.process_time()
            results = [
                mendfield.refine_labels(s, color, model=model, threads=1).labels for s, color, _ in test
            ]
            each = (time.process_time() - start) / len(test)
            print(
                folder.name, name, describe(results, test), f" {1000 * each:.0f} ms on one core", flush=True
            )


if __name__ == "__main__":
    main()
