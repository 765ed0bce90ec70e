"""The command: refines every annotation of a file, and writes another."""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _folders
from .._files import read_photo
from .._model import load_model
from ._annotations import refine_annotation

_Entry = dict[str, Any]


def _read_file(path: Path) -> _Entry:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: it is not JSON: {error}") from error
    for part in ("images", "annotations"):
        entries = content.get(part) if isinstance(content, dict) else None
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise ValueError(f'{path}: it is not a COCO file, which has a list of "{part}"')
    return dict(content)


def _require_output(output: Path, source: Path) -> None:
    if output.suffix.lower() != ".json" or output.is_dir():
        raise ValueError(f"{output}: it must be a file whose name ends in .json")
    if output.exists() and output.samefile(source):
        raise ValueError(f"{output}: it is an input, and inputs are never overwritten")
    _folders.require_folder(output.parent)
    if not os.access(output.parent, os.W_OK):
        raise PermissionError(f"{output}: its folder cannot be written to")


def _photo_of(images: list[_Entry], arguments: argparse.Namespace) -> NDArray[Any]:
    if len(images) != 1:
        raise ValueError(f"the file lists {len(images)} images with this id")
    (image,) = images
    # LVIS names its photos only by their addresses, which end in the folder and the name.
    name = image.get("file_name") or "/".join(str(image.get("coco_url", "")).split("/")[-2:])
    size = image.get("height"), image.get("width")
    if not name or not all(isinstance(side, int | float) and 0 < side < 2**31 for side in size):
        raise ValueError('it needs a "file_name", a "height" and a "width"')
    path = arguments.images / str(name).replace("\\", "/")
    like = np.broadcast_to(False, (int(image["height"]), int(image["width"])))
    photo = read_photo(path, like=like, frame=arguments.photo_frame)
    if photo.shape[:2] != size:
        raise ValueError(f"{path}: it is {photo.shape[1]}x{photo.shape[0]}, and not {size[1]}x{size[0]}")
    return photo


def _refine_file(arguments: argparse.Namespace) -> None:
    content = _read_file(arguments.annotations)
    _require_output(arguments.output, arguments.annotations)
    _folders.require_folder(arguments.images)
    model = arguments.model and load_model(arguments.model)

    # By each id's text, since tools mix 7 and "7".
    images, annotations = defaultdict(list), defaultdict(list)
    for image in content["images"]:
        images[str(image.get("id"))].append(image)
    for annotation in content["annotations"]:
        if annotation.get("segmentation"):
            annotations[str(annotation.get("image_id"))].append(annotation)
    changed: list[bool] = []

    def refine_image(image_id: str) -> None:
        photo, faults = _photo_of(images[image_id], arguments), []
        for annotation in annotations[image_id]:
            try:
                refined = refine_annotation(annotation, photo, model=model, threads=arguments.threads)
            except (TypeError, ValueError) as error:
                faults.append(f"annotation {annotation.get('id')}: {error}")
            else:
                changed.append(refined["segmentation"] is not annotation["segmentation"])
                annotation.update(refined)
        if faults:
            raise ValueError("; ".join(faults))

    ids = {f"image {image_id}": image_id for image_id in annotations}
    failed = _folders.work_through(ids, refine_image, jobs=arguments.jobs, quiet=arguments.quiet)
    if failed and not changed:
        raise ValueError("no annotation could be refined, so nothing was written")
    _core.write_file(arguments.output, json.dumps(content).encode() + b"\n")
    if not arguments.quiet:
        _folders.tell(f"{sum(changed)} of {len(content['annotations'])} annotations changed")
    if failed:
        raise ValueError(f"{failed} of {len(ids)} images have annotations that were kept as they were")


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m mendfield.coco", description="Refines the polygons and RLEs of a COCO file."
    )
    add = parser.add_argument
    add("annotations", type=Path, help="the JSON file")
    add("images", type=Path, help="the folder that its file names start from")
    add("-o", "--output", type=Path, required=True, help="another JSON file")
    add("--model", help="a built-in label model's name, or a file")
    add(
        "--photo-frame",
        choices=("automatic", "stored", "upright"),
        default="automatic",
        help="which way up the annotations are, if a photo has an EXIF orientation",
    )
    _folders.add_parallel_flags(parser)
    return _folders.run_command(parser, _refine_file, words)


if __name__ == "__main__":
    sys.exit(main())
