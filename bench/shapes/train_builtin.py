"""Trains the built-in shape model.

    python bench/shapes/train_builtin.py models/shapes.safetensors SEGMENTS

SEGMENTS is a folder of label images in which each region of a photo has a number of its own.
"""

import argparse
from pathlib import Path

import generated
import numpy as np

import mendfield


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the built-in shape model.")
    parser.add_argument("output", type=Path)
    parser.add_argument("segments", type=Path)
    parser.add_argument("--masks", type=int, default=16000)
    parser.add_argument("--steps", type=int, default=40000)
    arguments = parser.parse_args()
    paths = sorted(arguments.segments.glob("*.png"))
    segmentations = [mendfield.read_labels(path)[0].astype(np.int32) for path in paths]
    masks = generated.masks(arguments.masks, segmentations)
    model = mendfield.train_shapes(masks, steps=arguments.steps, general=True)
    model.save(arguments.output)
    print(model.summary)


if __name__ == "__main__":
    main()
