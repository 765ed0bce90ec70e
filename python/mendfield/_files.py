"""Image files: PNG, JPEG, TIFF, EXR, PFM, PGM, PPM and NPY. A write is all or nothing."""

from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import PathLike, choice, configure, real_array, values_of, view_of
from ._depth import MapKind

ByteOrder: TypeAlias = Literal["big", "little"]


def _read_options(channel: str | None, byte_order: ByteOrder | None, **others: object) -> _core.ReadOptions:
    order = None if byte_order is None else choice("byte_order", _core.ByteOrder, byte_order)
    return configure(_core.ReadOptions(), channel=channel, byte_order=order, **others)


def read_depth(
    path: PathLike,
    *,
    channel: str | None = None,
    byte_order: ByteOrder | None = None,
    bit_rotation: int | None = None,
    invalid: ArrayLike | None = None,
) -> NDArray[Any]:
    """The stored values in the file's own dtype, upright. Channels that are all alike become one.

    Pixels that the file marks as transparent or as no data become unknown: NaN in floats, and in whole
    numbers 0, unless their value means unknown already. In a GeoTIFF 0 may be a height, so without
    `invalid` its whole numbers become float32 if it has such pixels.

    Args:
        channel: The channel of an EXR, such as "ViewLayer.Depth.Z". By default it is found by its name.
        byte_order: Of a 16-bit PGM or a 24-bit TIFF. NYU's raw depth is "little".
        bit_rotation: By how many bits 16-bit values were rotated left to be stored: 3 in SUN RGB-D. A PNG
            that looks so is refused until this is given, and 0 reads it as it is.
        invalid: What you will give `complete_depth` as `invalid`. The marked pixels get one of these values.
    """
    options = _read_options(
        channel, byte_order, bit_rotation=bit_rotation, invalid=values_of("invalid", invalid)
    )
    return _core.read_depth(path, options)


def read_photo(
    path: PathLike,
    *,
    like: ArrayLike | None = None,
    frame: Literal["automatic", "stored", "upright"] = "automatic",
    channel: str | None = None,
    byte_order: ByteOrder | None = None,
) -> NDArray[Any]:
    """Grey or RGB, turned upright by its EXIF orientation.

    Args:
        like: The depth or label map that it belongs to. The photo then comes in that map's frame.
        frame: Whether that map is like the photo as "stored" or "upright". By default their sizes decide.
        channel: The layer of an EXR, such as "ViewLayer.Combined". By default it is found by its name.
        byte_order: As in `read_depth`.
    """
    photo_frame = choice("frame", _core.PhotoFrame, frame)
    options = _read_options(channel, byte_order)
    if like is None and frame != "stored":
        return _core.read_photo(path, options)
    height, width = (1, 1) if like is None else np.shape(like)[:2]
    return _core.read_photo_for(path, height, width, photo_frame, options)


def read_mask(path: PathLike) -> NDArray[np.bool_]:
    """True where the pixel is neither black nor fully transparent."""
    return _core.read_mask(path).view(np.bool_)


def read_labels(path: PathLike) -> tuple[NDArray[Any], NDArray[np.uint8] | None]:
    """The labels, which in a palette image are its indices, and the N x 3 palette if there is one."""
    labels, palette = _core.read_labels(path)
    return labels, np.array(palette, np.uint8) if palette else None


def write_image(path: PathLike, image: ArrayLike, *, palette: ArrayLike | None = None) -> None:
    """Stores the values as they are, and refuses a format that cannot. PNG and TIFF keep a palette."""
    colors = [] if palette is None else real_array("palette", palette).reshape(-1, 3).tolist()
    _core.write_image(path, view_of("image", image), colors)


def write_depth(
    path: PathLike,
    depth: ArrayLike,
    *,
    source: ArrayLike | None = None,
    scale: float | None = None,
    dtype: DTypeLike | None = None,
    invalid: ArrayLike | None = None,
    kind: MapKind = "depth",
    like: PathLike | None = None,
) -> None:
    """Stores a depth map. Unknown pixels are NaN in floats and, by default, 0 in whole numbers.

    An estimate that the dtype cannot hold becomes unknown. If a value of `source` does not fit either, or
    there is no source, it is refused.

    Args:
        source: The map that `depth` was completed from, whose dtype is then kept if the format has it.
        scale: Multiplies the values. Floats become whole numbers only if it is given.
        dtype: By default the source's or, if the format lacks it, the format's widest.
        invalid: As in `complete_depth`. No known value is rounded to one of these; the first stands for NaN.
        kind: With "height", whole numbers of 0 or less are values too.
        like: The file that the map was read from, in place of `source`. A TIFF keeps its georeferencing and
            its nodata.
    """
    place = None if like is None else _core.read_georeference(like)
    if like is not None and source is None:
        source = read_depth(like, invalid=place.nodata if place else None)
    storage = configure(
        _core.DepthStorage(),
        source=view_of("source", source),
        scale=scale,
        type=None if dtype is None else choice("dtype", _core.ElementType, np.dtype(dtype).name),
        invalid=values_of("invalid", invalid),
        kind=choice("kind", _core.DepthKind, kind),
        georeference=place,
    )
    _core.write_depth(path, view_of("depth", depth), storage)


def pair_frames(
    depth: PathLike, color: PathLike | None = None, *, max_time_gap: float = _core.max_time_gap
) -> list[tuple[Path, Path | None]]:
    """Each depth map below a folder with its photo, paired by name or timestamp as the command pairs them.

    Without `color`, the photos are those beside the depth maps, if there are any. A depth map that lacks
    its photo raises ValueError.
    """
    return _core.pair_frames(depth, color, max_time_gap)
