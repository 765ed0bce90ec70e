"""Accuracy and time of shape completion, and the paper's method against its landmarks and dimensions.

python bench/shapes/completion.py TRAIN TRUTH HOLES... [--plot OUT.png]

Each is a folder of masks. Those in HOLES are the ones in TRUTH with the hole painted 128.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

import mendfield

DRAWS = 5  # Of landmarks, at each point of the plot.

Array = NDArray[Any]
Filler = Callable[[Array, Array], Array]
Cases = list[tuple[Array, Array]]


def read_folder(folder: Path) -> list[Array]:
    return [np.array(Image.open(path).convert("L")) for path in sorted(folder.iterdir())]


def nearest(labels: Array, missing: Array) -> Array:
    return np.asarray(labels[tuple(ndimage.distance_transform_edt(missing, None, False, True))])


def filler(model: mendfield.Model | None, **options: Any) -> Filler:
    return lambda labels, missing: mendfield.complete_shape(labels, missing, model, **options).labels


def measure(fill: Filler, cases: Cases) -> tuple[float, float]:
    """The percentage of hidden pixels that come out right, and the milliseconds per image."""
    inputs = [(truth & ~missing, missing) for truth, missing in cases]
    start = time.perf_counter()
    results = [fill(*pair) for pair in inputs]
    seconds = time.perf_counter() - start
    right = [(result == truth)[missing] for result, (truth, missing) in zip(results, cases, strict=True)]
    return 100 * np.concatenate(right).mean(), 1000 * seconds / len(cases)


def time_against_area(model: mendfield.Model, truth: Array, missing: Array) -> None:
    for side, holes in (200, 1), (2000, 1), (2000, 4), (2000, 16), (2000, 64):
        large = np.zeros((2, side, side), bool)
        for number in range(holes):
            top, left = 50 + 230 * (number // 8), 50 + 230 * (number % 8)
            large[:, top : top + truth.shape[0], left : left + truth.shape[1]] = truth, missing
        ms = [
            min(measure(filler(model, method=method), [(large[0], large[1])])[1] for _ in range(2))
            for method in ("paper", "votes")
        ]
        print(f"{side}x{side} with {large[1].sum()} missing: paper {ms[0]:.1f} ms, votes {ms[1]:.1f} ms")


def plot_sweeps(model: mendfield.Model, cases: Cases, path: Path) -> None:
    figure = Figure((8, 2.8), layout="constrained")
    sweeps = {"landmarks": [12, 20, 40, 80, 160], "dimensions": [1, 2, 3, 5, 10, 16]}
    for axes, (name, values) in zip(figure.subplots(1, 2, sharey=True), sweeps.items(), strict=True):
        fillers = [
            [filler(model, method="paper", seed=seed, **{name: value}) for seed in range(DRAWS)]
            for value in values
        ]
        accuracies = np.array([[measure(fill, cases)[0] for fill in draws] for draws in fillers])
        print(
            name, *(f"{value}: {mean:.1f}%" for value, mean in zip(values, accuracies.mean(1), strict=True))
        )
        axes.errorbar(values, accuracies.mean(1), accuracies.std(1, ddof=1), fmt="o-", label="paper")
        axes.axhline(measure(nearest, cases)[0], color="grey", linestyle="--", label="nearest known pixel")
        axes.set(xscale="log", xlabel=name, ylabel="hidden pixels right, %")
        axes.set_xticks(values, [str(value) for value in values])
        axes.minorticks_off()
    figure.axes[0].legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("holes", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path, help="draw the sweeps over the last HOLES, and measure no more")
    arguments = parser.parse_args()
    truths = [truth > 0 for truth in read_folder(arguments.truth)]
    cases = {
        folder.name: list(zip(truths, (image == 128 for image in read_folder(folder)), strict=True))
        for folder in arguments.holes
    }
    last = cases[arguments.holes[-1].name]
    masks = [mask > 0 for mask in read_folder(arguments.train)]
    if arguments.plot:
        return plot_sweeps(mendfield.train_shapes(masks, steps=1, holes=1), last, arguments.plot)

    start = time.perf_counter()
    model = mendfield.train_shapes(masks)
    print(f"training on {len(masks)} masks: {time.perf_counter() - start:.1f} s")
    fillers = {
        "nearest": nearest,
        "built-in": filler(None),
        "paper": filler(model, method="paper"),
        "votes": filler(model),
    }
    for name, fill in {**fillers, "votes, weight=1": filler(model, weight=1)}.items():
        print(
            f"{name:16}",
            *("{} {:.2f}% in {:.1f} ms ".format(size, *measure(fill, cases[size])) for size in cases),
        )
    time_against_area(model, *last[0])


if __name__ == "__main__":
    main()
