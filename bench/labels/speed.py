"""Time and memory of label refinement beside pydensecrf.

python bench/labels/speed.py DATA [drop-in] [memory] [many-labels] [scaling]
"""

import argparse
import multiprocessing
import re
from pathlib import Path

import numpy as np
from inputs import (
    CUTLER,
    DEEPLAB,
    OURS,
    README,
    THEIRS,
    Array,
    Example,
    Setting,
    best_time,
    classic_marginals,
    energies,
    hard_probabilities,
    read_examples,
    soft_probabilities,
)

import mendfield


def compare(title: str, inputs: list[tuple[Array, Array]], setting: Setting) -> None:
    rows = []
    for probabilities, photo in inputs:
        theirs, their_ms = best_time(1, classic_marginals, THEIRS, energies(probabilities), photo, setting)
        ours, our_ms = best_time(3, classic_marginals, OURS, energies(probabilities), photo, setting)
        native_ms = best_time(3, mendfield.refine_labels, probabilities, photo)[1]
        same = np.mean(ours.argmax(0) == theirs.argmax(0))
        rows.append((their_ms, our_ms, native_ms, same, np.abs(ours - theirs).max(0).mean()))
    their_ms, our_ms, native_ms, same, gap = np.mean(rows, 0)
    print(
        f"{title}: pydensecrf {their_ms:.0f} ms, drop-in {our_ms:.1f} ms ({their_ms / our_ms:.1f} x), "
        f"{same:.4%} of labels equal, mean largest gap {gap:.1e}; refine_labels {native_ms:.1f} ms"
    )


def drop_in(examples: list[Example]) -> None:
    inputs = [(soft_probabilities(example.network), example.photo) for example in examples[:4]]
    compare("21 labels, DeepLab", inputs, DEEPLAB)
    compare("21 labels, README", inputs, README)
    compare("2 labels, CutLER", [(np.stack([p[0], 1 - p[0]]), photo) for p, photo in inputs], CUTLER)


def many_labels(examples: list[Example]) -> None:
    compare(
        "150 labels, README", [(soft_probabilities(7 * examples[0].network, 150), examples[0].photo)], README
    )


def peak_mebibytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_memory(package: str | None, setting: Setting, example: Example) -> tuple[float, float, float]:
    """In a fresh process: the peak before and after, and the time. No package means refine_labels."""
    scores = hard_probabilities(example.network)
    if package:
        np.negative(np.log(scores, out=scores), out=scores)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = peak_mebibytes()
    if package:
        ms = best_time(
            1, classic_marginals, package, scores.reshape(len(scores), -1), example.photo, setting, 5
        )[1]
    else:
        ms = best_time(1, mendfield.refine_labels, scores, example.photo)[1]
    return before, peak_mebibytes(), ms


def memory(examples: list[Example]) -> None:
    example = examples[0].resized(1920, 1080)
    runs = [(package, name) for name in ("README", "DeepLab") for package in (THEIRS, OURS)]
    for package, name in [*runs, (None, "defaults")]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            before, after, ms = pool.apply(
                measure_memory, (package, DEEPLAB if name == "DeepLab" else README, example)
            )
        print(
            f"{package or 'refine_labels'}, {name}: {after - before:.0f} MiB over {before:.0f}, {ms:.0f} ms"
        )


def scaling(examples: list[Example]) -> None:
    """Copies side by side, since an enlarged photo would be smoother and so easier."""
    for copies in (1, 1), (2, 5):
        photo, network = np.tile(examples[0].photo, (*copies, 1)), np.tile(examples[0].network, copies)
        unary = energies(hard_probabilities(network))
        times = {
            "drop-in README": best_time(3, classic_marginals, OURS, unary, photo, README)[1],
            "drop-in DeepLab": best_time(2, classic_marginals, OURS, unary, photo, DEEPLAB)[1],
            "refine_labels": best_time(3, mendfield.refine_labels, network, photo)[1],
        }
        print(
            f"{network.size} pixels, ns each:",
            ", ".join(f"{k} {1e6 * v / network.size:.0f}" for k, v in times.items()),
        )


def main() -> None:
    parts = {"drop-in": drop_in, "memory": memory, "many-labels": many_labels, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    for part in arguments.parts:
        parts[part](examples)


if __name__ == "__main__":
    main()
