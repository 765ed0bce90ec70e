"""Runs a pretrained monocular depth network, whose guess `complete_depth` takes as its `prior`.

    python -m mendfield.networks PHOTOS -o PRIORS

It needs `pip install "mendfield[networks]"`. This is the only part of mendfield that downloads anything.
"""

import argparse
import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import PathLike
from ._depth import DepthKind
from ._extras import extra
from ._files import read_photo

with extra("networks"):
    import torch
    import torchvision  # noqa: F401  The image processors need it, and say so only when one is loaded.
    import transformers
    from PIL import Image

    from . import _folders, _photos

__all__ = ["DEFAULT_MODEL", "DepthNetwork"]

DEFAULT_MODEL = "depth-anything/Depth-Anything-V2-Small-hf"

# Networks shrink a photo further themselves, or else were trained on smaller ones.
_MAX_SIZE = 1600
_PRIOR_KINDS = ("disparity", "depth")


def _prior_kind_of(config: Any) -> DepthKind | None:
    """What an architecture's output is affine in, after its processor. None if that is not known."""
    if config.model_type == "depth_anything":
        return "depth" if config.depth_estimation_type == "metric" else "disparity"
    if config.model_type == "dpt":
        # MiDaS's models give disparity. DINOv2's depth heads share their class, and give metres.
        return "depth" if getattr(config.backbone_config, "model_type", "") == "dinov2" else "disparity"
    return "depth" if config.model_type in ("depth_pro", "glpn", "tipsv2_dpt", "zoedepth") else None


def _device_named(name: str) -> Any:
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError) as error:  # The first is how a build without CUDA says so.
        raise ValueError(f"PyTorch cannot use the device {name!r}: {error}") from error


class DepthNetwork:
    """Guesses depth from a photo alone.

    Args:
        model: The name of a depth model on the Hugging Face hub, which is downloaded once, or a folder that
            holds one. Code that comes with a model is never run.
        device: Where PyTorch runs it, such as "cuda" or "mps".
        prior_kind: What its guesses are affine in. By default the model's configuration says.
    """

    prior_kind: DepthKind
    """Give it to `complete_depth` with each guess."""

    def __init__(
        self, model: PathLike = DEFAULT_MODEL, *, device: str = "cpu", prior_kind: DepthKind | None = None
    ) -> None:
        if prior_kind not in (None, *_PRIOR_KINDS):
            raise ValueError(f"prior_kind is {prior_kind!r}, and must be 'disparity' or 'depth'")
        name = os.fspath(model)
        if not isinstance(model, str) or name.startswith(".") or Path(name).is_absolute():
            _folders.require_folder(Path(name))
        self._device = _device_named(device)

        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_DEPTH_ESTIMATION_MAPPING:
            raise ValueError(f"{name} is a {config.model_type} model, which does not estimate depth")
        if (kind := prior_kind or _prior_kind_of(config)) is None:
            raise ValueError(f"set prior_kind to what the output of a {config.model_type} model is affine in")
        self.prior_kind = kind

        self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        network, loading = transformers.AutoModelForDepthEstimation.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            trust_remote_code=False,
        )
        # transformers makes up the weights that a checkpoint lacks, as when it was trained to segment.
        lacking = {key.split(".")[0] for key in loading["missing_keys"]}
        if loading["mismatched_keys"] or any(part.endswith(("head", "decoder")) for part in lacking):
            raise ValueError(f"{name} has no weights for estimating depth")
        self._network = network.to(self._device).eval()

    def __call__(self, color: ArrayLike | Image.Image) -> NDArray[np.float32]:
        """The guess for an upright photo, at its size. It is grey, RGB or RGBA, with the channels last."""
        picture = _photos.picture_of(color)
        guess = Image.fromarray(self._guess(picture)).resize(picture.size, Image.Resampling.BILINEAR)
        return np.array(guess, np.float32)

    def _guess(self, picture: Image.Image) -> NDArray[np.float32]:
        # A processor pads other sizes to its divisor, and leaves that padding in the guess.
        small = _photos.shrunk(picture, _MAX_SIZE, getattr(self._processor, "size_divisor", None) or 1)
        with torch.inference_mode():
            outputs = self._network(**self._processor(images=small, return_tensors="pt").to(self._device))
            (result,) = self._processor.post_process_depth_estimation(outputs, [small.size[::-1]])
        guess: NDArray[np.float32] = result["predicted_depth"].reshape(small.size[::-1]).cpu().numpy()
        return guess


def _disparity_levels(guess: NDArray[np.float32], kind: DepthKind) -> NDArray[np.uint16]:
    """Files always hold disparity, so that whoever reads them needs to know nothing of the network."""
    if not np.isfinite(guess).all():
        raise ValueError("the network gave NaN or inf")
    if kind == "depth":
        # One pixel near 0 would otherwise take all the levels.
        guess = np.reciprocal(np.maximum(guess, max(float(np.median(guess)) / 50, 1e-9)))
    guess = guess - min(guess.min(), 0)
    levels: NDArray[np.uint16] = np.rint(guess / (guess.max() or 1) * 65535).astype(np.uint16)
    return levels


def _prior_file(network: DepthNetwork, photo: Path) -> bytes:
    """The network sees the photo upright. The file lies as the photo does, with the same orientation tag."""
    guess = network(_photos.shrunk(_photos.picture_of(read_photo(photo)), _MAX_SIZE))
    levels, orientation = _disparity_levels(guess, network.prior_kind), _core.orientation_of(photo)
    return _photos.png_of(_photos.as_stored(levels, orientation), orientation)


def _guess_files(arguments: argparse.Namespace) -> None:
    photos, output = arguments.photos, arguments.output
    if arguments.quiet:
        transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()

    @functools.cache
    def load() -> DepthNetwork:
        return DepthNetwork(arguments.model, device=arguments.device, prior_kind=arguments.prior_kind)

    if not photos.is_dir():
        target = output / photos.with_suffix(".png").name if output.is_dir() else output
        if target.suffix.lower() != ".png":
            raise ValueError(f"{target}: its name must end in .png")
        if target.resolve() == photos.resolve(strict=True):
            raise ValueError(f"{target}: it is an input, and inputs are never overwritten")
        _folders.require_folder(target.parent)
        _core.write_file(target, _prior_file(load(), photos))
        return

    _folders.require_apart(output, [photos])
    names = _core.photo_names(photos, output)
    if not names:
        raise ValueError(f"{photos}: the folder holds no image file")
    model = Path(arguments.model)
    options = {
        "photos": _folders.lasting_name(photos, output),
        "--model": _folders.lasting_name(model, output) if model.is_dir() else arguments.model,
        "--prior-kind": arguments.prior_kind,
    }
    frames = [_folders.Frame(str(name), [output / name.with_suffix(".png")]) for name in names]
    run = _folders.FolderRun(frames, options, overwrite=arguments.overwrite)
    if run.pending:
        load()  # A bad model is one error, and not one for each photo.
    failed = run.run(lambda name: [_prior_file(load(), photos / name)], jobs=1, quiet=arguments.quiet)
    _folders.require_success(failed, len(frames))


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m mendfield.networks", description="Writes a monocular network's guess for each photo."
    )
    parser.add_argument("photos", type=Path, help="a photo, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a PNG file, or a folder")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name on the hub or a folder (%(default)s)")
    parser.add_argument("--device", default="cpu", help="as PyTorch names it, such as cuda or mps")
    parser.add_argument("--prior-kind", choices=_PRIOR_KINDS, help="of a model whose own is not known")
    parser.add_argument("--overwrite", action="store_true", help="redo the photos whose guesses exist")
    return _folders.run_command(parser, _guess_files, words)


if __name__ == "__main__":
    sys.exit(main())
