"""Photos as the optional modules need them: in 8 bits, of a bounded size, and the right way up."""

import io
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image

from . import _core
from ._arguments import real_array, view_of

# The flips that follow the transposition, if any, in each of EXIF's orientations from 1 to 4 or 5 to 8.
_FLIPPED_AXES = ((), (1,), (0, 1), (0,))


def picture_of(color: ArrayLike | Image.Image) -> Image.Image:
    """8-bit RGB, with the same white as `complete_depth` would take."""
    if isinstance(color, Image.Image) and not color.mode.startswith(("I", "F")):
        return color.convert("RGB")
    pixels = real_array("color", np.asanyarray(color))
    white = _core.white_of_photo(view_of("color", pixels))
    pixels = np.atleast_3d(pixels)
    pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = np.rint(np.clip(pixels * np.float32(255 / white), 0, 255)).astype(np.uint8)
    return Image.fromarray(pixels).convert("RGB")


def shrunk(picture: Image.Image, max_size: int, multiple: int = 1) -> Image.Image:
    """The same view, with sides of at most `max_size` pixels before they are rounded to a `multiple`."""
    factor = min(1, max_size / max(picture.size))
    width, height = (multiple * max(1, round(side * factor / multiple)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.HAMMING)


def as_stored(upright: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Undoes the turn that EXIF's `orientation` asks for."""
    flipped = np.flip(upright, _FLIPPED_AXES[(orientation - 1) % 4])
    return flipped.swapaxes(0, 1) if orientation >= 5 else flipped


def png_of(levels: NDArray[np.uint16], orientation: int = 1) -> bytes:
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    Image.fromarray(levels).save(content := io.BytesIO(), "PNG", exif=tags, compress_level=2)
    return content.getvalue()
