"""What every job takes and reports."""

import functools
import operator
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, cast

from . import _core
from ._arguments import choice
from ._gpu import current_stream


class Progress(NamedTuple):
    """How far a job is. `total` is an upper bound if the stage can converge early."""

    stage: str
    done: int
    total: int


Device: TypeAlias = Literal["cpu", "cuda"]
ProgressCallback: TypeAlias = Callable[[Progress], bool | None]


@dataclass(frozen=True)
class Summary:
    """How a job went."""

    stop_reason: str
    """One of "converged", "completed" and "iteration_limit"."""
    iterations: int
    threads: int
    seconds: float
    times: dict[str, float]
    """Seconds by part of the job."""
    figures: dict[str, float]
    """Counts and diagnostics."""
    assumptions: list[str]
    """What was assumed about the input, in sentences."""


def by_name(values: Iterable[_core.NamedValue]) -> dict[str, float]:
    return {entry.name: entry.value for entry in values}


def summary_of(summary: _core.Summary) -> Summary:
    return Summary(
        summary.stop_reason,
        summary.iterations,
        summary.threads,
        summary.seconds,
        by_name(summary.times),
        by_name(summary.figures),
        summary.assumptions,
    )


def kept_by(owner: object, progress: ProgressCallback | None) -> ProgressCallback | None:
    """A stand-in for `progress` that compiled code may keep for as long as `owner` lives.

    The garbage collector cannot see a reference from C++, so a callback that refers back to `owner` would
    keep it alive for ever. This way the only strong reference is an attribute of `owner`.
    """
    if not callable(progress):
        return progress
    kept = vars(owner)["_progress"] = functools.partial(progress)
    return cast(ProgressCallback, weakref.proxy(kept))


def run_options(
    threads: int, device: Device, seed: int, progress: ProgressCallback | None
) -> _core.RunOptions:
    def go_on(stage: str, done: int, total: int) -> bool:
        answer = progress(Progress(stage, done, total)) if progress is not None else None
        return answer is None or bool(answer)

    threads, seed = operator.index(threads), operator.index(seed)
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed is {seed}, and must be from 0 to 2**64 - 1")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be callable, not {progress!r}")
    stream = current_stream() if device == "cuda" else 0
    return _core.RunOptions(
        threads, choice("device", _core.Device, device), seed, None if progress is None else go_on, stream
    )
