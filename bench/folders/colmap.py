"""Times `python -m mendfield.colmap` on a generated capture, and scores its maps against the true depth.

python bench/folders/colmap.py [--images 300] [--width 800] [--threads N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from capture import write_capture

from mendfield.colmap import Capture


def timed(command: list[str | Path]) -> str:
    start, process = time.perf_counter(), subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("the command failed")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s, {cpu:.1f} core-seconds"


def scores(folder: Path) -> str:
    unit, rows = float((folder / "depth_unit.txt").read_text()), []
    for path in sorted(folder.glob("depths/*.png")):
        truth = np.load(folder / f"truth/{path.stem}.npy")
        depth = unit * np.array(Image.open(path).resize(truth.shape[::-1], Image.Resampling.NEAREST))
        error = abs(depth / truth - 1)[depth > 0]
        rows.append([error.size / truth.size, error.mean(), (error > 0.1).mean()])
    return "{:.1%} known; of those, {:.2%} mean error and {:.2%} over 10% off".format(*np.mean(rows, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=300)
    parser.add_argument("--width", type=int, default=800)
    parser.add_argument("--threads", help="in all; by default every core")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_capture(folder, arguments.images, arguments.width)
        capture = Capture(folder / "sparse", folder / "images")
        print(f"{np.mean([len(capture.depths(name)) for name in capture.names]):.0f} keypoints an image")
        command = [
            sys.executable,
            "-m",
            "mendfield.colmap",
            folder / "sparse",
            folder / "images",
            "-o",
            folder,
        ]
        command += ["--jobs", "1", "--threads", arguments.threads] if arguments.threads else []
        print("first run:", timed(command))
        print("second run:", timed([*command, "--quiet"]))
        print(scores(folder))


if __name__ == "__main__":
    main()
