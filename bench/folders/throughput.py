"""Measures the command on a folder beside the same frames in memory, and its start-up time.

python bench/folders/throughput.py DEPTH COLOR [--frames N]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mendfield

IN_MEMORY_FRAMES = 100


def run(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(argument) for argument in arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def in_memory_rate(depth_path: Path, color_path: Path, workers: int) -> float:
    """Frames a second, with the cores shared among this many completers."""
    depth, color = mendfield.read_depth(depth_path), mendfield.read_photo(color_path)
    completers = [mendfield.DepthCompleter(threads=0 if workers == 1 else 1) for _ in range(workers)]
    results = [completer.complete(depth, color) for completer in completers]
    each = IN_MEMORY_FRAMES // workers + 1

    def work(worker: int) -> None:
        for _ in range(each):
            completers[worker].complete(depth, color, out=results[worker])

    start = time.perf_counter()
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))
    return each * workers / (time.perf_counter() - start)


def folder_rate(depth: Path, color: Path, frames: int) -> tuple[float, float]:
    """Frames a second, and the peak memory in MB as GNU time reports it."""
    with tempfile.TemporaryDirectory() as scratch:
        for part, source in ("depth", depth), ("color", color):
            Path(scratch, "in", part).mkdir(parents=True)
            for index in range(frames):
                shutil.copyfile(source, f"{scratch}/in/{part}/{index}{source.suffix}")
        os.sync()
        peak = Path(scratch, "peak")
        seconds = run(
            "time",
            "-f",
            "%M",
            "-o",
            peak,
            "mendfield",
            "depth",
            f"{scratch}/in",
            "-o",
            f"{scratch}/out",
            "-q",
        )
        return frames / seconds, int(peak.read_text()) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("depth", type=Path)
    parser.add_argument("color", type=Path)
    parser.add_argument("--frames", type=int, default=1000)
    arguments = parser.parse_args()

    print(f"start-up: {1000 * statistics.median(run('mendfield', '--version') for _ in range(50)):.1f} ms")
    rates = {n: in_memory_rate(arguments.depth, arguments.color, n) for n in (1, os.cpu_count() or 1)}
    for workers, rate in rates.items():
        print(f"in memory, {workers} at once: {rate:.1f} frames/s")
    for frames in arguments.frames // 10, arguments.frames:
        rate, peak = folder_rate(arguments.depth, arguments.color, frames)
        print(f"folder of {frames}: {rate:.1f} frames/s ({rate / max(rates.values()):.0%}), {peak:.0f} MB")


if __name__ == "__main__":
    main()
