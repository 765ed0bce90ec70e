"""Mean IoU of label refinement beside pydensecrf, and what the geodesic and depth kernels add.

python bench/labels/accuracy.py DATA
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from inputs import (
    LABELS,
    OURS,
    TUNED,
    Array,
    Example,
    best_time,
    classic_marginals,
    energies,
    hard_probabilities,
    read_examples,
    soft_probabilities,
)
from scipy import ndimage

from mendfield import refine_labels

UNLABELLED = 255


def generated_depth(truth: Array) -> Array:
    """Each true region stands on a receding floor. There is 1% of noise, and holes along the borders."""
    random = np.random.default_rng(0)
    floor = np.linspace(1 / 8, 1 / 2, len(truth))[:, None] * np.ones(truth.shape)
    inverse = floor.copy()
    for label in np.unique(truth[truth > 0]):
        regions, _ = ndimage.label(truth == label)
        for number, (rows, columns) in enumerate(ndimage.find_objects(regions), 1):
            inverse[rows, columns][regions[rows, columns] == number] = floor[rows.stop - 1, 0]
    depth = (1 + 0.01 * random.standard_normal(truth.shape)) / inverse
    borders = ndimage.maximum_filter(truth, 7) != ndimage.minimum_filter(truth, 7)
    return np.where(borders & (ndimage.gaussian_filter(random.standard_normal(truth.shape), 6) > 0), 0, depth)


def scribbles(truth: Array) -> Array:
    """A grid of thin lines, 60 pixels apart, that stop short of the true borders."""
    y, x = np.indices(truth.shape)
    inside = ndimage.maximum_filter(truth, 13) == ndimage.minimum_filter(truth, 13)
    return np.where(inside & ((y % 60 == 30) | (x % 60 == 30)), truth, UNLABELLED)


def nearest_scribble(marks: Array) -> Array:
    return np.asarray(marks[tuple(ndimage.distance_transform_edt(marks == UNLABELLED, None, False, True))])


def report(
    title: str,
    examples: list[Example],
    prepare: Callable[[Example], Array],
    solve: Callable[[Array, Example], Array],
) -> None:
    confusion = np.zeros(LABELS**2)
    times = []
    for example in examples:
        labels, ms = best_time(1, solve, prepare(example), example)
        confusion += np.bincount(
            example.truth.ravel().astype(int) * LABELS + labels.ravel(), minlength=LABELS**2
        )
        times.append(ms)
    table = confusion.reshape(LABELS, LABELS)
    hits, present = np.diag(table), table.sum(1) > 0
    iou = hits[present] / (table.sum(0) + table.sum(1) - hits)[present]
    print(
        f"{title:40} accuracy {hits.sum() / table.sum():.2%}  mIoU {iou.mean():.2%}  {np.mean(times):.0f} ms",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    examples = read_examples(parser.parse_args().data)

    def refined(**settings: float | str) -> Callable[[Array, Example], Array]:
        return lambda scores, e: refine_labels(scores, e.photo, **settings).labels  # type: ignore[arg-type]

    report("network", examples, lambda e: e.network, lambda labels, _: labels)
    report(
        "pydensecrf's arithmetic, tuned",
        examples,
        lambda e: energies(hard_probabilities(e.network)),
        lambda unary, e: classic_marginals(OURS, unary, e.photo, TUNED).argmax(0),
    )
    report("defaults", examples, lambda e: e.network, refined())
    report("gated_crf", examples, lambda e: e.network, refined(model="gated_crf"))
    report("defaults, from soft probabilities", examples, lambda e: soft_probabilities(e.network), refined())
    report("plain_crf", examples, lambda e: e.network, refined(model="plain_crf"))
    report("geodesic=1", examples, lambda e: e.network, refined(model="plain_crf", geodesic=1))
    report(
        "generated depth",
        examples,
        lambda e: generated_depth(e.truth),
        lambda depth, e: refine_labels(e.network, e.photo, depth=depth).labels,
    )
    report(
        "scribbles, nearest", examples, lambda e: scribbles(e.truth), lambda marks, _: nearest_scribble(marks)
    )
    report("scribbles", examples, lambda e: scribbles(e.truth), refined(ignore=UNLABELLED))


if __name__ == "__main__":
    main()
