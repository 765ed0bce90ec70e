"""Fills voids in terrain beside GDAL's fillnodata, and prints the tables of docs/terrain.md.

Settings are chosen with --validation alone, which has generated terrain of other seeds and no real terrain.
"""

import argparse
import time

import numpy as np
from landscapes import LANDSCAPES, VOIDS, landscape
from matplotlib import cbook
from rasterio.fill import fillnodata

import mendfield

SAMPLES = {
    "Jacksboro fault": ("jacksboro_fault_dem.npz", "elevation"),
    "Topobathy": ("topobathy.npz", "topo"),
}


def terrains(validation, repeats):
    """Each map with its name, and the random numbers for its voids."""
    for name in [*([] if validation else SAMPLES), *LANDSCAPES]:
        for repeat in range(repeats):
            random = np.random.default_rng([1000 if validation else 0, repeat, *name.encode()])
            if name in SAMPLES:
                file, key = SAMPLES[name]
                yield name, cbook.get_sample_data(file)[key].astype(np.float32), random
            else:
                yield name, landscape(name, random), random


def score(heights, void):
    """Our mean squared error, GDAL's, and the share of true heights that our 90% interval holds."""
    given = np.where(void, np.nan, heights)
    ours = mendfield.complete_depth(given, kind="height", uncertainty=True, threads=1)
    gdal = fillnodata(np.where(void, 0, heights), ~void, max_search_distance=sum(void.shape))
    error = (ours.depth - heights)[void]
    return (
        np.mean(error**2),
        np.mean((gdal - heights)[void] ** 2),
        np.mean(abs(error) < 1.645 * ours.stddev[void]),
    )


def print_accuracy(validation, repeats):
    scores = {}
    for name, heights, random in terrains(validation, repeats):
        scores.setdefault(name, []).append(
            [score(heights, draw(random, heights.shape)) for draw in VOIDS.values()]
        )
    print("| terrain |", " | ".join(VOIDS), "| all | interval |\n" + "|---" * (len(VOIDS) + 3) + "|")
    for name, rows in scores.items():
        ours, gdal, held = np.mean(rows, 0).T
        ratios = [*np.sqrt(ours / gdal), np.sqrt(ours.sum() / gdal.sum())]
        cells = " | ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"| {name} | {cells} | {held.min():.0%} to {held.max():.0%} |")


def print_speed(sides):
    random = np.random.default_rng(0)
    tile, void = landscape("hills", random, 512), VOIDS["large"](random, (512, 512))
    for side in sides:
        heights, voids = (np.pad(part, (0, side - 512), "symmetric") for part in (tile, void))
        given = np.where(voids, np.nan, heights)
        start = time.process_time()
        mendfield.complete_depth(given, kind="height", threads=1)
        middle = time.process_time()
        fillnodata(given, ~voids)
        print(f"{side}x{side}: {middle - start:.2f} s of one core; GDAL {time.process_time() - middle:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument(
        "--speed", type=int, nargs="+", metavar="SIDE", help="time maps of these sides instead"
    )
    arguments = parser.parse_args()
    print_speed(arguments.speed) if arguments.speed else print_accuracy(
        arguments.validation, arguments.repeats
    )
