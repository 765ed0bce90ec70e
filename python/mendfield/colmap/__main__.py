"""The command: completes every image of a capture, and writes the trainers' files."""

import argparse
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from .. import _core, _folders, _photos
from .._files import read_depth
from .._model import load_model
from . import _trainers
from ._capture import MAX_SIZE, Capture

_MAX_RISK = _core.DepthOptions().max_risk


def _checksum(paths: Sequence[Path]) -> str:
    total = 0
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total = zlib.crc32(block, total)
    return f"with checksum {total:08x}"


def _stem_of(name: str) -> str:
    """Both trainers name a depth map by its image's path, without the extension."""
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or Path(name).drive or ".." in path.parts:
        raise ValueError(f"the model's image {name} is not inside the folder of images")
    return str(path.with_suffix(""))


class _Export:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._output = arguments, arguments.output
        self._model = arguments.model and load_model(arguments.model)
        self._priors = arguments.prior and _core.PriorFolder(arguments.prior)
        self._capture = capture = Capture(arguments.sparse, arguments.images, max_size=arguments.max_size)
        depths = [capture.depths(name) for name in capture.names]
        self._unit, self._scale = _trainers.nerfstudio_unit(depths), _trainers.splatting_scale(depths)

        downscale = _trainers.nerfstudio_downscale(capture.longest_side)
        self._nerfstudio = [self._output / name for name in ["depths", f"depths_{downscale}"][:downscale]]
        # The splatting code takes only pinholes, and would lay distorted maps over undistorted photos.
        self._splatting = [self._output / "inverse_depths"] if capture.undistorted else []
        for folder in self._nerfstudio + self._splatting:
            _folders.require_apart(folder, [capture.sparse, capture.images, arguments.prior])

    def _options(self) -> dict[str, object]:
        arguments, sparse = self._arguments, self._capture.sparse
        parts = [
            sparse / f"{part}.{end}" for part in ("cameras", "images", "points3D") for end in ("bin", "txt")
        ]
        model = Path(arguments.model or "")
        return {
            "model": _checksum(list(filter(Path.is_file, parts))),
            "images": _folders.lasting_name(arguments.images, self._output),
            "--prior": arguments.prior and _folders.lasting_name(arguments.prior, self._output),
            "--prior-kind": arguments.prior and arguments.prior_kind,
            "--max-risk": arguments.max_risk,
            "--max-size": arguments.max_size,
            "--model": _checksum([model]) if model.is_file() else arguments.model,
        }

    def _contents_of(self, name: str) -> list[bytes]:
        arguments, view = self._arguments, self._capture.view(name)
        prior = view.read_prior(self._priors.prior_of(arguments.images, name)) if self._priors else None
        result = view.complete(
            prior=prior,
            prior_kind=arguments.prior_kind,
            model=self._model,
            max_risk=1,
            uncertainty=True,
            threads=arguments.threads,
        )
        assert result.risk is not None
        safe = np.where(result.risk <= arguments.max_risk, result.depth, np.nan)
        contents = [_photos.png_of(_trainers.nerfstudio_levels(safe, self._unit))] * len(self._nerfstudio)
        if self._splatting:
            # That code can leave out an image, but not a pixel. So the risk is that of a random pixel.
            usable = (result.depth > 0).all() and result.risk.mean() <= arguments.max_risk
            blank = np.zeros(result.depth.shape, np.uint16)
            levels = _trainers.splatting_levels(result.depth, self._scale) if usable else blank
            contents.append(_photos.png_of(levels))
        return contents

    def _write_parameters(self) -> list[str]:
        """Writes what the trainers need beside the maps, and returns what their user should know."""
        self._output.mkdir(parents=True, exist_ok=True)
        _core.write_file(self._output / "depth_unit.txt", f"{self._unit:g}\n".encode())
        depths = self._nerfstudio[0].absolute()
        notes = [f"nerfstudio: --depths-path {depths} --depth-unit-scale-factor {self._unit:g}"]
        if not self._splatting:
            return [*notes, "Gaussian splatting: nothing was written, since it needs an undistorted model"]
        (folder,) = self._splatting
        maps = {stem: folder / f"{stem}.png" for stem in map(_stem_of, self._capture.names)}
        used = {
            stem: path.is_file() and bool(read_depth(path, bit_rotation=0).any())
            for stem, path in maps.items()
        }
        parameters = folder / "depth_params.json"
        folder.mkdir(exist_ok=True)
        # The splatting code reads a copy beside the model. A stale one would misread the new maps.
        copy = self._capture.sparse / parameters.name
        copied = copy.is_file() and parameters.is_file() and copy.read_bytes() == parameters.read_bytes()
        for path in [copy, parameters] if copied else [parameters]:
            _core.write_file(path, _trainers.splatting_parameters(used, self._scale))
        first = "" if copied else f"copy {parameters} to sparse/0, and give "
        notes.append(f"Gaussian splatting: {first}-d {folder.absolute()}")
        if left_out := list(used.values()).count(False):
            notes.append(
                f"Gaussian splatting will pass over the depth of {left_out} of {len(used)} images; "
                "--prior or a higher --max-risk keeps more"
            )
        return notes

    def run(self) -> None:
        arguments, folders = self._arguments, self._nerfstudio + self._splatting
        frames = [
            _folders.Frame(name, [folder / f"{_stem_of(name)}.png" for folder in folders])
            for name in self._capture.names
        ]
        run = _folders.FolderRun(frames, self._options(), overwrite=arguments.overwrite)
        failed = run.run(self._contents_of, jobs=arguments.jobs, quiet=arguments.quiet)
        if failed < len(frames):
            notes = self._write_parameters()
            if not arguments.quiet:
                _folders.tell("\n".join(notes))
        _folders.require_success(failed, len(frames))


def _chance(word: str) -> float:
    if not 0 <= float(word) <= 1:
        raise argparse.ArgumentTypeError(f"{word} is not from 0 to 1")
    return float(word)


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m mendfield.colmap",
        description="Writes depth maps of a COLMAP capture for nerfstudio and Gaussian splatting.",
    )
    add, count = parser.add_argument, _folders.count_of
    add("sparse", type=Path, help="the model's folder")
    add("images", type=Path, help="the photos that it was made from")
    add("-o", "--output", type=Path, required=True, help="a folder")
    add("--prior", type=Path, help="a folder with a monocular network's guess for each photo")
    add("--prior-kind", choices=("disparity", "depth"), default="disparity", help="what they are affine in")
    add("--max-risk", type=_chance, default=_MAX_RISK, help="the chance of being over 10%% off (%(default)g)")
    add("--max-size", type=count, default=MAX_SIZE, help="pixels on a map's longer side (%(default)s)")
    add("--model", help="a built-in depth model's name, or a file")
    _folders.add_parallel_flags(parser)
    add("--overwrite", action="store_true", help="redo the images whose outputs exist")
    return _folders.run_command(parser, lambda arguments: _Export(arguments).run(), words)


if __name__ == "__main__":
    sys.exit(main())
