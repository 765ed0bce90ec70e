"""What the commands under `python -m mendfield` share. They treat folders as the C++ command does."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from . import _core

_Item = TypeVar("_Item")

# The faults of one file, which leave the others to be done.
BAD_FILE = (OSError, ValueError)


class Frame(NamedTuple):
    """An input by its name, and the files that are made from it."""

    name: str
    outputs: Sequence[Path]


def tell(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def run_command(
    parser: argparse.ArgumentParser, job: Callable[[argparse.Namespace], None], words: Sequence[str] | None
) -> int:
    """The exit status. Bad input costs one line, and no traceback."""
    parser.add_argument("--quiet", action="store_true", help="print only errors")
    try:
        job(parser.parse_args(words))
    except BAD_FILE as error:
        tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def count_of(word: str) -> int:
    """An option's type: a whole number from 1."""
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number from 1")
    return int(word)


def add_parallel_flags(parser: argparse.ArgumentParser) -> None:
    """One image also uses every core, so a few at once are enough to cover their reading and writing."""
    jobs = min(4, os.cpu_count() or 1)
    parser.add_argument("--jobs", type=count_of, default=jobs, help="images at once (%(default)s)")
    parser.add_argument("--threads", type=count_of, default=0, help="for each image; by default every core")


def work_through(items: Mapping[str, _Item], work: Callable[[_Item], None], *, jobs: int, quiet: bool) -> int:
    """Works on `jobs` items at once under a progress bar. Names those that fail, and returns their number."""

    def attempt(name: str) -> bool:
        try:
            work(items[name])
        except BAD_FILE as error:
            tell(f"error: {error}" if name in str(error) else f"error: {name}: {error}")
            return False
        return True

    pool = ThreadPoolExecutor(jobs)
    try:
        outcomes = pool.map(attempt, items)
        return list(tqdm(outcomes, total=len(items), unit="image", disable=quiet or None)).count(False)
    finally:
        pool.shutdown(cancel_futures=True)


def require_success(failed: int, total: int) -> None:
    if failed:
        raise ValueError(f"{failed} of {total} images failed")


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise FileNotFoundError(f"{path}: there is no such folder")


def require_apart(output: Path, inputs: Sequence[Path | None]) -> None:
    """Refuses a folder of outputs that is, or holds, one of the inputs."""
    for path in filter(None, inputs):
        if path.resolve().is_relative_to(output.resolve()):
            raise ValueError(f"{output}: it holds inputs, so the outputs need another folder")


def lasting_name(path: Path, output: Path) -> str:
    """A folder by its path from the outputs, so that a project can move."""
    here, there = path.resolve(), output.resolve()
    return Path(os.path.relpath(here, there) if here.anchor == there.anchor else here).as_posix()


class FolderRun:
    """Makes the outputs that do not exist yet. Each remembers the `options` that it was made with."""

    def __init__(self, frames: Sequence[Frame], options: Mapping[str, object], *, overwrite: bool) -> None:
        self._recipe = "".join(f"{name} {value}\n" for name, value in options.items() if value is not None)
        self._claims = Counter(path for frame in frames for path in frame.outputs)
        self.pending = [frame for frame in frames if overwrite or not self._is_done(frame)]
        self._skipped = len(frames) - len(self.pending)

    def _is_done(self, frame: Frame) -> bool:
        advice = "give --overwrite to redo the images, or choose another folder"
        for path in filter(Path.is_file, frame.outputs):
            before = _core.read_note(path)
            if before is None:
                raise ValueError(f"{path}: it has no record of the options that made it; {advice}")
            if before != self._recipe:
                changes = ", ".join(sorted(set(before.splitlines()) ^ set(self._recipe.splitlines())))
                raise ValueError(f"{path}: it was made with other options or inputs ({changes}); {advice}")
        return all(path.is_file() and self._claims[path] == 1 for path in frame.outputs)

    def _remove_unfinished(self) -> None:
        wanted = {
            path.with_name(_core.short_name_of(path)) for frame in self.pending for path in frame.outputs
        }
        for folder in {path.parent for path in wanted}:
            for path in folder.glob(".*"):
                if _core.target_of_unfinished(path) in wanted:
                    path.unlink(missing_ok=True)

    def run(self, contents_of: Callable[[str], Sequence[bytes]], *, jobs: int, quiet: bool) -> int:
        """Writes the pending frames' outputs, and returns how many frames failed."""

        def make(frame: Frame) -> None:
            for path in frame.outputs:
                if self._claims[path] > 1:
                    raise ValueError(f"cannot write {path}: it is the name of another output too")
            for path, content in zip(frame.outputs, contents_of(frame.name), strict=True):
                path.parent.mkdir(parents=True, exist_ok=True)
                _core.write_noted_file(path, content, self._recipe)

        self._remove_unfinished()
        failed = work_through({frame.name: frame for frame in self.pending}, make, jobs=jobs, quiet=quiet)
        if not quiet:
            earlier = f"; {self._skipped} were done before (--overwrite redoes them)" if self._skipped else ""
            tell(f"{len(self.pending) - failed} images done{earlier}")
        return failed
