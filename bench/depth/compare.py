"""Accuracy, uncertainty and speed of depth completion beside its peers.

python bench/depth/compare.py DATA PART...

docs/benchmarks-depth.md describes DATA, the parts, and what the peers need.
"""

import argparse
import resource
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import raw_cases
import raw_peers
from cases import NOISE_SIGMA, Case, load_cases, make_case, score
from peers import PEERS, Method, opencv_inpaint
from PIL import Image

import mendfield

TEST_SETS = ("stereo_test", "sensor_test")
FULL_SIZE_MODEL = Path(__file__).parents[2] / "tests/pinned/fixtures/cascade-2.safetensors"
WAYS: dict[str, dict[str, object]] = {
    "default": {},
    "default, soft": {"edges": "soft"},
    "pyramid": {"model": "pyramid"},
    "gated": {"model": "gated"},
}


def complete(case: Case, **options: object) -> mendfield.DepthResult:
    """Fills every pixel, as the peers do."""
    noise = NOISE_SIGMA if case.task == "noise" else None
    return mendfield.complete_depth(
        case.given, case.color, kind=case.kind, noise=noise, max_risk=1, **options
    )


def by_task(folder: Path) -> dict[str, list[Case]]:
    tasks: dict[str, list[Case]] = {}
    for case in load_cases(folder):
        tasks.setdefault(case.task, []).append(case)
    return tasks


def print_scores(title: str, methods: Mapping[str, Method], cases: list[Case]) -> None:
    print(title)
    for name, method in methods.items():
        rows = [score(case, method(case)) for case in cases]
        print(f"  {name:26}", *(f"{key} {np.mean([row[key] for row in rows]):8.3f} " for key in rows[0]))


def race(title: str, calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> None:
    """Takes turns, so that a noisy machine slows all alike, and prints each call's best time."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
    print(f"{title}:", "; ".join(f"{name} {1000 * seconds:.0f} ms" for name, seconds in best.items()))


def read_frame(folder: Path) -> Case:
    """A frame with its own holes."""
    depth = mendfield.read_depth(folder / "depth.png").astype(np.float32)
    color = mendfield.read_photo(next(folder.glob("color.*")))
    return Case(folder.name, "holes", color, depth, depth, depth > 0, "depth")


def accuracy(data: Path) -> None:
    for folder in TEST_SETS:
        for task, cases in by_task(data / "depth" / folder).items():
            ours = {name: lambda case, o=options: complete(case, **o).depth for name, options in WAYS.items()}
            print_scores(f"{folder} {task}", PEERS[task] | ours, cases)


def raw(data: Path) -> None:
    """Input with wrong measurements."""
    sets = [raw_cases.matcher_cases(data / "depth/stereo_test")]
    sets += [raw_cases.spoilt_cases(data / "depth/sensor_test", task) for task in ("strays", "speckles")]
    for cases in [*sets, raw_cases.recorded_cases(data / "depth/raw/lidar/test", 1000 / 256)]:
        ours = {
            name: lambda case, o=options: complete(case, repair=True, **o).depth
            for name, options in WAYS.items()
        }
        plain = {"default, without repair": lambda case: complete(case).depth}
        print_scores(cases[0].task, raw_peers.PEERS[cases[0].task] | plain | ours, cases)
        results = [(case, complete(case, repair=True, edges="soft", uncertainty=True)) for case in cases]
        held = [
            np.mean((abs(r.depth - c.truth) <= 1.645 * r.stddev)[c.scored & r.filled]) for c, r in results
        ]
        print(f"  coverage where filled {np.mean(held):.3f}")


def harmless(data: Path) -> None:
    """What repair does to clean input, and how many of the filled pixels hang in the air."""
    for task, cases in by_task(data / "depth/sensor_test").items():
        rows = []
        for case in cases:
            plain, soft, repaired = complete(case), complete(case, edges="soft"), complete(case, repair=True)
            rows.append(
                [score(case, result.depth)["mae"] for result in (plain, repaired)]
                + [100 * np.mean(repaired.rejected[case.given > 0])]
                + [raw_cases.flying_share(result.depth, result.filled) for result in (plain, soft)]
            )
        line = "{}: MAE {:.1f}, with repair {:.1f}; rejected {:.2f}%; flying {:.2f}%, with soft edges {:.2f}%"
        print(line.format(task, *np.mean(rows, axis=0)))


def rmse_of_surest(error: np.ndarray, doubt: np.ndarray) -> float:
    """RMSE of the least doubted pixels, averaged over keeping 50% to 95% of them."""
    running = np.sqrt(np.cumsum(error[np.argsort(doubt, kind="stable")] ** 2) / np.arange(1, error.size + 1))
    return float(running[error.size // 2 : int(0.95 * error.size)].mean())


def coverage_and_ranking(case: Case) -> tuple[float, float]:
    result = complete(case, uncertainty=True)
    depth = result.depth.astype(np.float64)
    variance = cv2.GaussianBlur(depth**2, (0, 0), 4) - cv2.GaussianBlur(depth, (0, 0), 4) ** 2
    error, stddev = np.abs(depth - case.truth)[case.scored], result.stddev[case.scored]
    ranking = rmse_of_surest(error, stddev) / rmse_of_surest(error, variance[case.scored])
    return float(np.mean(error <= 1.645 * stddev)), ranking


def uncertainty(data: Path) -> None:
    for folder in TEST_SETS:
        for task, cases in by_task(data / "depth" / folder).items():
            coverage, ranking = np.mean([coverage_and_ranking(case) for case in cases], axis=0)
            print(f"{folder} {task}: coverage {coverage:.3f}; RMSE of the surest / by variance {ranking:.2f}")


def published(data: Path) -> None:
    for factor in 4, 8, 16:
        errors = []
        for scene in sorted((data / "depth/lu").iterdir()):
            truth = Image.open(scene / "depth.png").convert("F")
            small = truth.resize((truth.width // factor, truth.height // factor), Image.Resampling.BICUBIC)
            color = mendfield.read_photo(scene / "color.png")
            ours = mendfield.complete_depth(
                np.array(small), color, kind="disparity", footprint="bicubic", invalid=[], edges="soft"
            )
            both = np.stack([np.array(small.resize(truth.size, Image.Resampling.BICUBIC)), ours.depth])
            errors.append(np.sqrt(np.mean((both - np.array(truth))[:, 6:-6, 6:-6] ** 2, axis=(1, 2))))
        print("Lu x{}: RMSE of bicubic {:.2f}, mendfield {:.2f}".format(factor, *np.mean(errors, axis=0)))


def speed(data: Path) -> None:
    own = read_frame(data / "depth/sensor_test/kinect_pcl_office1")
    for task, peer in ("holes", "OpenCV inpaint"), ("sparse", "NYU colorization"), ("up8", "weighted median"):
        case = own if task == "holes" else make_case(own.scene, task, own.color, own.truth, own.kind)
        calls = {name: partial(PEERS[task][name], case) for name in (peer, "global smoother")}
        call = calls["mendfield"] = partial(mendfield.complete_depth, case.given, case.color)
        calls["every pixel"] = partial(call, max_risk=1)
        calls["with uncertainty"] = partial(call, uncertainty=True)
        calls["with repair"] = partial(call, repair=True)
        calls["pyramid"] = partial(call, model="pyramid")
        calls["pyramid with repair"] = partial(call, model="pyramid", repair=True)
        calls["gated"] = partial(call, model="gated")
        calls["without refining"] = partial(call, model=mendfield.load_model(FULL_SIZE_MODEL), max_risk=1)
        calls["DepthCompleter"] = partial(mendfield.DepthCompleter().complete, case.given, case.color)
        race(f"640x480 {task}", calls)
        on_one = ("mendfield", "pyramid", "without refining")
        race(f"640x480 {task}, one thread", {name: partial(calls[name], threads=1) for name in on_one})


def phone(data: Path) -> None:
    """Run it alone: the peak memory is the whole process's."""
    own = read_frame(data / "depth/sensor_test/kinect_pcl_office1")
    small = make_case(own.scene, "up8", own.color, own.truth, own.kind)
    large = read_frame(data / "depth/devices/iphone_lidar")
    for model in "cascade", "pyramid", "gated":
        call = partial(complete, model=model)
        race(model, {"640x480": partial(call, small), "1920x1440": partial(call, large)}, rounds=2)
        print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")


def normals(data: Path) -> None:
    """Where a phone's frame is flat, the mean angle between a normal and the mean of those round it."""
    frame = read_frame(data / "depth/devices/iphone_lidar")
    size, focal_length = frame.color.shape[1::-1], 1450
    flat = np.uint8(np.abs(frame.given - cv2.blur(frame.given, (7, 7))) < 0.002 * frame.given)
    flat = cv2.erode(cv2.resize(flat, size, interpolation=cv2.INTER_NEAREST), np.ones((21, 21))) > 0
    results = {"bilinear": cv2.resize(frame.given, size)}
    for name, depth in (results | {name: complete(frame, **way).depth for name, way in WAYS.items()}).items():
        normal = np.dstack([*(focal_length * np.array(np.gradient(depth)) / depth), np.ones_like(depth)])
        normal /= np.linalg.norm(normal, axis=2, keepdims=True)
        mean = cv2.blur(normal, (31, 31))
        cosine = np.sum(normal * mean, axis=2) / np.linalg.norm(mean, axis=2)
        print(f"{name}: {np.degrees(np.arccos(np.minimum(cosine[flat], 1))).mean():.1f} degrees")


def scaling(data: Path) -> None:
    """The frame, and the frame mirrored out to ten times the pixels."""
    own = read_frame(data / "depth/sensor_test/kinect_pcl_office1")
    margins = [(0, round(side * (10**0.5 - 1))) for side in own.given.shape]
    for case in own, make_case(own.scene, "sparse", own.color, own.truth, own.kind):
        large = replace(
            case,
            given=np.pad(case.given, margins, "symmetric"),
            color=np.pad(case.color, [*margins, (0, 0)], "symmetric"),
        )
        for model in ("cascade", "joint") if case is own else ("cascade",):
            call = partial(complete, model=model, method="fast")
            race(f"{model} {case.task}", {"1x": partial(call, case), "10x": partial(call, large)}, rounds=2)


def joint(data: Path) -> None:
    methods = {
        "OpenCV inpaint": opencv_inpaint,
        "joint, fast": lambda case: complete(case, model="joint", method="fast").depth,
        "joint, mean": lambda case: complete(case, model="joint", method="mean").depth,
    }
    print_scores("stereo_test holes", methods, by_task(data / "depth/stereo_test")["holes"])
    frame = read_frame(data / "depth/devices/kinect_tum")
    calls = {
        "OpenCV inpaint": partial(opencv_inpaint, frame),
        "joint, mean": lambda: print(complete(frame, model="joint", method="mean").summary.stop_reason),
    }
    race("kinect_tum", calls, rounds=2)


def grey(data: Path) -> None:
    for method in "fast", "mean":
        random, psnr = np.random.RandomState(0), []
        for path in sorted((data / "grey/test").iterdir()):
            truth = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32)
            noisy = (truth + random.normal(0, 25, truth.shape)).astype(np.float32)
            result = mendfield.restore_image(noisy, noise=25.0, method=method).image
            psnr.append(10 * np.log10(255**2 / np.mean((np.clip(result, 0, 255) - truth) ** 2)))
        print(f"BSD68 at noise 25, {method}: {np.mean(psnr):.2f} dB")


if __name__ == "__main__":
    of_accuracy = (accuracy, raw, harmless, uncertainty, published, normals, joint, grey)
    parts = {part.__name__: part for part in (*of_accuracy, speed, phone, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)
