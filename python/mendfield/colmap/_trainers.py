"""The 16-bit files that nerfstudio and the original Gaussian splatting code train on."""

import json
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Levels = NDArray[np.uint16]

_TOP = 65535


def nerfstudio_unit(depths: Sequence[Floats]) -> float:
    """The depth of one level: nerfstudio's default if that suits the points, or else a power of ten."""
    middle, far = np.quantile(np.concatenate(depths), [0.5, 0.95])
    finest = 10.0 ** math.ceil(math.log10(far / _TOP))
    return 0.001 if finest <= 0.001 <= middle / 500 else finest


def nerfstudio_levels(depth: Floats, unit: float) -> Levels:
    """Its losses pass over 0, so that is what unknown depths get, and those that 16 bits cannot hold."""
    levels = np.rint(depth / unit)
    return np.where((levels > 0) & (levels < _TOP), levels, 0).astype(np.uint16)


def nerfstudio_downscale(longer_side: int) -> int:
    """For larger photos it looks for the depth maps in a folder whose name ends in this factor."""
    return 1 << max(0, math.ceil(math.log2(longer_side / 1600)))


def splatting_scale(depths: Sequence[Floats]) -> float:
    """The inverse depth of level 65536. Images share it, as the reader drops those far from the median."""
    return 4 / min(float(np.quantile(seen, 0.1)) for seen in depths if len(seen))


def splatting_levels(depth: Floats, scale: float) -> Levels:
    """The loss counts every pixel, and 0 is infinitely far. So `depth` must be known everywhere."""
    levels: Levels = np.clip(np.rint(65536 / scale / depth), 1, _TOP).astype(np.uint16)
    return levels


def splatting_parameters(used: Mapping[str, bool], scale: float) -> bytes:
    """depth_params.json. An image is left out if its scale is under a fifth of the positive ones' median.

    That median is 0 if there are none, so it takes a negative scale to be sure.
    """
    entries = {stem: {"scale": scale if on else -1.0, "offset": 0.0} for stem, on in used.items()}
    return json.dumps(entries, indent=2).encode() + b"\n"
