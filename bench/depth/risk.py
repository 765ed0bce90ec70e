"""What the default invents and what it still fills, in holes with and without a cause.

python bench/depth/risk.py DATA [MAX_RISK...]
"""

import argparse
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from cases import Case, load_cases
from raw_cases import recorded_cases

import mendfield


def share_below(values: np.ndarray, case: Case, percent: float) -> np.ndarray:
    return values < np.percentile(values[case.truth > 0], percent)


def all_but_points(case: Case, count: int) -> np.ndarray:
    random = np.random.RandomState(zlib.crc32(f"{case.scene}/{count} points".encode()))
    return random.uniform(size=case.truth.shape) >= count / np.count_nonzero(case.truth)


def all_but_lines(case: Case) -> np.ndarray:
    rows, columns = np.indices(case.truth.shape)
    below_top = rows - int(0.4 * len(rows))
    return (below_top < 0) | (below_top % 16 != 0) | (columns % 2 != 0)


def middle_quarter(case: Case) -> np.ndarray:
    height, width = case.truth.shape
    return np.pad(np.ones((height // 2, width // 2), bool), [[height // 4], [width // 4]])


def brightness(case: Case) -> np.ndarray:
    return cv2.GaussianBlur(case.color.mean(2, dtype=np.float32), (0, 0), 2)


HIDDEN: dict[str, Callable[[Case], np.ndarray]] = {
    "farthest 30%": lambda case: ~share_below(case.truth, case, 70),
    "nearest 10%": lambda case: share_below(case.truth, case, 10),
    "darkest 12%": lambda case: share_below(brightness(case), case, 12),
    "middle quarter": middle_quarter,
    "all but lines": all_but_lines,
    "all but 100 points": lambda case: all_but_points(case, 100),
    "all but 500 points": lambda case: all_but_points(case, 500),
}


def load_tasks(data: Path) -> dict[str, list[Case]]:
    cases = load_cases(data / "depth/sensor_test")
    tasks = {task: [case for case in cases if case.task == task] for task in ("holes", "sparse")}
    for task, hidden in HIDDEN.items():
        tasks[task] = [
            replace(case, given=np.where(hidden(case), 0, case.truth), scored=case.truth > 0)
            for case in tasks["holes"]
        ]
    return tasks | {name: recorded_cases(data / "depth/raw" / name / "test") for name in ("lidar", "glass")}


def shares(case: Case, limits: list[float]) -> list[float]:
    """The coverage, and then the invented and the right share of the missing pixels at each limit."""
    result = mendfield.complete_depth(case.given, case.color, max_risk=1, uncertainty=True)
    missing = case.scored & (case.given == 0)
    error, truth, risk = np.abs(result.depth - case.truth)[missing], case.truth[missing], result.risk[missing]
    row = [np.mean(error <= 1.645 * result.stddev[missing])]
    for limit in limits:
        filled = risk <= limit
        row += [np.mean(filled & (error > 0.1 * truth)), np.mean(filled & (error < 0.05 * truth))]
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("limits", type=float, nargs="*", default=[0.05, 0.2, 1])
    arguments = parser.parse_args()
    print(f"{'':20}coverage", *(f"  {limit:>4}: invented, right" for limit in arguments.limits))
    for task, cases in load_tasks(arguments.data).items():
        coverage, *rest = np.mean([shares(case, arguments.limits) for case in cases], axis=0)
        print(f"{task:20}{coverage:8.2f}", *(f"{share:11.1%}" for share in rest))
