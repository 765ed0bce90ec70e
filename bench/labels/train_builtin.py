"""Trains the built-in label model, gated_crf.

    python bench/labels/train_builtin.py models/gated_crf.safetensors FOLDER=WEIGHT...

Each folder holds one network's output on one kind of work, as `scenes.read_examples` reads it.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scenes

import mendfield

# For an example as it is, as another user might have it, and with right or spoiled labels.
VARIANT_WEIGHTS = (1.0, 0.4, 0.07)
GENERATED_IMAGES, GENERATED_VOLUMES = 400, 40
# Narrower smoothing and a wider colour kernel than the plain CRF's pay for the gate's time.
SETTINGS: dict[str, Any] = {"smooth_width": 1.2, "color_width": 0.03}


def weighted_examples(
    sets: Sequence[tuple[Sequence[scenes.Example], float]],
) -> tuple[list[scenes.Example], list[float]]:
    """Of real sets, each with its weight, and of generated scenes."""
    random = np.random.default_rng(0)
    examples, weights = [], []
    for real, total in sets:
        for example in real:
            examples += scenes.variants(random, example)
            weights += [weight * total / len(real) for weight in VARIANT_WEIGHTS]
    for count, volume, total in (GENERATED_IMAGES, False, 7.0), (GENERATED_VOLUMES, True, 1.2):
        examples += [scenes.generated(random, volume) for _ in range(count)]
        weights += [total / count] * count
    return examples, weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("sets", metavar="FOLDER=WEIGHT", nargs="+")
    parser.add_argument("--steps", type=int, default=4000)
    given = parser.parse_args()
    named = [word.rsplit("=", 1) for word in given.sets]
    examples, weights = weighted_examples([(scenes.read_examples(Path(path)), float(w)) for path, w in named])
    model = mendfield.train_labels(
        examples,
        weights=weights,
        ignore=scenes.UNSCORED,
        batch=False,
        new_gate=True,
        steps=given.steps,
        folds=0,
        **SETTINGS,
    )
    model.save(given.output)


if __name__ == "__main__":
    main()
