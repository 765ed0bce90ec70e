"""Fills every depth map of a data set on a Dask cluster whose workers all see the same folders.

python examples/dask_fill.py DATASET OUTPUT [--scheduler ADDRESS]
"""

import argparse
import sys
from pathlib import Path

from distributed import Client, as_completed

import mendfield


def fill(depth_path: Path, color_path: Path | None, output: Path) -> None:
    """Safe to run twice, which Dask does when it loses a worker: the output appears whole or not at all."""
    depth = mendfield.read_depth(depth_path)
    color = mendfield.read_photo(color_path, like=depth) if color_path else None
    result = mendfield.complete_depth(depth, color, threads=1)  # Dask already runs one task per core.
    output.parent.mkdir(parents=True, exist_ok=True)
    mendfield.write_depth(output, result.depth, source=depth)


def fill_dataset(client: Client, dataset: Path, outputs: Path) -> dict[Path, BaseException]:
    """Skips the frames that an earlier run finished, and returns the failures."""
    dataset, outputs = dataset.resolve(), outputs.resolve()
    if outputs.is_relative_to(dataset):
        raise ValueError(f"{outputs} is inside the data set, where a second run would take it for input")
    frames = {}
    for depth, color in mendfield.pair_frames(dataset):
        output = outputs / depth.relative_to(dataset)
        if not output.exists():
            frames[client.submit(fill, depth, color, output, pure=False)] = depth
    failures = {}
    for task in as_completed(frames):
        if error := task.exception():
            failures[frames[task]] = error
        task.release()  # Or Dask would redo finished frames to replace a lost worker's results.
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--scheduler", help="by default a cluster is started on this machine")
    arguments = parser.parse_args()
    local = {} if arguments.scheduler else {"dashboard_address": None}
    with Client(arguments.scheduler, **local) as client:
        failures = fill_dataset(client, arguments.dataset, arguments.output)
    for path, error in failures.items():
        print(f"{str(path)!r}: {error}", file=sys.stderr)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
