"""Times each job on the GPU, from input in GPU memory to output there, and compares it with the CPU's.

    python bench/gpu/timing.py INPUTS [JOB...]

INPUTS is the file that inputs.py writes. This script needs nothing but NumPy.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import mendfield
from mendfield import GpuArray

REPEATS = 30


def median_milliseconds(call: Callable[[], object], repeats: int = REPEATS) -> float:
    """A job returns when the GPU has done its work, so the host's clock is enough."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def compare(title: str, job: Callable[..., Any], *arrays: Any) -> None:
    """`job(*arrays, device=...)` returns one array."""
    on_gpu = [GpuArray.from_numpy(array) for array in arrays]
    gaps = np.abs(job(*on_gpu, device="cuda").numpy() - job(*arrays, device="cpu"))
    gpu_ms = median_milliseconds(lambda: job(*on_gpu, device="cuda"))
    cpu_ms = median_milliseconds(lambda: job(*arrays, device="cpu"), 3)
    print(
        f"{title}: GPU {gpu_ms:.2f} ms, CPU {cpu_ms:.1f} ms; "
        f"largest gap {gaps.max():.1e}, and {np.mean(gaps > 1e-4):.4%} are above 1e-4"
    )


def scene(inputs: Any, height: int, labels: int) -> tuple[Any, Any]:
    """A real photo, and probabilities like a network's: soft at the borders of its regions, and noisy."""
    photo, regions = inputs[f"photo_{height}"], inputs[f"regions_{height}"] % labels
    logits = 6 * np.float32(np.arange(labels)[:, None, None] == regions)
    logits += np.random.default_rng(0).standard_normal(logits.shape, np.float32)
    for axis in 1, 2:
        logits = logits.repeat(4, axis)
        for step in 1, 2, 3:
            logits = (np.roll(logits, step, axis) + np.roll(logits, -step, axis)) / 2
    odds = np.exp(logits[:, :height, : photo.shape[1]])
    return photo, odds / odds.sum(0)


def crf(inputs: Any) -> None:
    def inference(smooth: float, position: float, color: float, weight: float) -> Callable[..., Any]:
        def job(unary: Any, photo: Any, device: Any) -> Any:
            field = mendfield.DenseCrf(unary, device=device)
            field.add_kernel(position_width=smooth, weight=3)
            field.add_kernel(photo, position_width=position, feature_width=color, weight=weight)
            return field.infer(iterations=10, tolerance=0).probabilities

        return job

    usual, deeplab = inference(3, 80, 13, 10), inference(1, 67, 3, 4)
    for name, job, height, width, labels in [
        ("pydensecrf's settings", usual, 375, 500, 21),
        ("DeepLab's settings", deeplab, 375, 500, 21),
        ("pydensecrf's settings", usual, 375, 500, 2),
        ("pydensecrf's settings", usual, 375, 500, 150),
        ("pydensecrf's settings", usual, 1080, 1920, 21),
    ]:
        photo, probabilities = scene(inputs, height, labels)
        compare(f"dense CRF, {width}x{height}, {labels} labels, {name}", job, -np.log(probabilities), photo)


def labels(inputs: Any) -> None:
    """Its input and output are in host memory on either device."""
    photo, probabilities = scene(inputs, 375, 21)
    for device in "cuda", "cpu":
        job = partial(mendfield.refine_labels, probabilities, photo, device=device)
        print(f"refine_labels, 500x375, 21 labels, {device}: {median_milliseconds(job, 5):.1f} ms")


def depth(inputs: Any) -> None:
    """With the default options: in single calls, and in a completer that keeps its memory."""
    photo, metres = inputs["left_view"], inputs["metres"]
    blocks = np.where(metres > 0, metres, np.median(metres)).reshape(60, 8, 80, 8)
    for name, given in {
        "its own holes": metres,
        "1% of the pixels": metres * (np.random.default_rng(0).random(metres.shape) < 0.01),
        "from 80x60": blocks.mean((1, 3)),
    }.items():
        on_gpu = GpuArray.from_numpy(given), GpuArray.from_numpy(photo)
        found = mendfield.complete_depth(*on_gpu, device="cuda").depth.numpy()
        same = np.isclose(found, mendfield.complete_depth(given, photo).depth, 1e-3, 0, equal_nan=True)
        single = median_milliseconds(partial(mendfield.complete_depth, *on_gpu, device="cuda"))
        kept = median_milliseconds(partial(mendfield.DepthCompleter(device="cuda").complete, *on_gpu))
        cpu = median_milliseconds(partial(mendfield.DepthCompleter().complete, given, photo), 5)
        print(
            f"depth, 640x480, {name}: GPU {single:.2f} ms, or {kept:.2f} ms in a completer, "
            f"CPU {cpu:.1f} ms; {same.mean():.3%} of the pixels are within 0.1%"
        )


JOBS = {"crf": crf, "labels": labels, "depth": depth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=np.load)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; by default all")
    arguments = parser.parse_args()
    for job_name in arguments.jobs or JOBS:
        JOBS[job_name](arguments.inputs)
