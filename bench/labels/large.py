"""The time and the memory of refining a large mosaic of one example.

python bench/labels/large.py FOLDER [SIDE]
"""

import resource
import sys
from pathlib import Path

import numpy as np
from scenes import read_examples

import mendfield


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    side = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
    scores, color, _ = read_examples(Path(sys.argv[1]))[0]
    places = np.ix_(np.arange(side) % color.shape[0], np.arange(side) % color.shape[1])
    scores, color = (scores if scores.ndim == 2 else scores[1])[places], color[places]
    before = peak_mib()
    result = mendfield.refine_labels(scores, color)
    beyond = peak_mib() - before - (result.labels.nbytes + result.probabilities.nbytes) / 2**20
    print(f"{result.summary.figures['windows']:.0f} windows, {result.summary.seconds:.0f} s")
    print(f"{beyond:.0f} MiB beyond the input and the result")


if __name__ == "__main__":
    main()
