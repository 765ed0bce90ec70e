"""Black and white masks of many kinds and sizes, for the general shape model."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

Mask: TypeAlias = NDArray[np.bool_]
Random: TypeAlias = np.random.Generator

SIDE = 112
FINE = 3  # Drawings are made this many times larger, so that their outlines fall between pixels.


def _log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _heading(angle: float) -> NDArray[np.float64]:
    return np.array([np.cos(angle), np.sin(angle)])


def _noise(random: Random, cell: float) -> NDArray[np.float32]:
    cells = random.standard_normal((int(SIDE / cell) + 2,) * 2).astype(np.float32)
    return np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


class _Drawing:
    """Points are (x, y) in pixels of the mask."""

    def __init__(self) -> None:
        self._image = Image.new("L", (FINE * SIDE, FINE * SIDE))
        self._draw = ImageDraw.Draw(self._image)

    def polygon(self, points: NDArray[Any], ink: int = 255) -> None:
        self._draw.polygon((FINE * points).ravel().tolist(), fill=ink)

    def stroke(
        self, start: NDArray[Any], angle: float, length: float, bend: float, radii: Sequence[float]
    ) -> NDArray[Any]:
        """An arc that turns by `bend` and tapers between two radii. Returns its end."""
        steps = int(length / 3) + 1
        for radius in np.linspace(radii[0], radii[1], steps):
            end = start + length / steps * _heading(angle)
            self._draw.line([*FINE * start, *FINE * end], fill=255, width=round(2 * FINE * radius))
            rim = max(radius - 1 / FINE, 0)  # Pillow includes both ends of a box.
            self._draw.ellipse([*FINE * (end - rim), *FINE * (end + rim)], fill=255)
            start, angle = end, angle + bend / steps
        return start

    def mask(self, random: Random) -> Mask:
        """Half of the outlines are rounded and roughened, as those of real things are."""
        cover = np.asarray(self._image.reduce(FINE), np.float32) / 255
        if random.random() < 0.5:
            cover = ndimage.gaussian_filter(cover, random.uniform(0.5, 1.5))
            cover += random.uniform(0, 0.1) * _noise(random, random.uniform(2, 8))
        return cover > 0.5


def blobs(random: Random) -> Mask:
    cell = _log_uniform(random, 10, 70)
    return _noise(random, cell) + random.uniform(0, 0.25) * _noise(random, cell / 3) > random.uniform(0, 0.7)


def figures(random: Random) -> Mask:
    """Ellipses, rectangles and other polygons, some with a hollow."""
    drawing, size = _Drawing(), _log_uniform(random, 9, 60)
    common_turn = random.choice([0, random.uniform(0, np.pi)])
    usual_corners = random.choice([4, 64])
    for _ in range(random.integers(1, 2 + 100 / size * 1.5)):
        corners = usual_corners if random.random() < 0.8 else random.integers(3, 8)
        outline = _heading(2 * np.pi * (np.arange(corners) + 0.5) / corners).T  # type: ignore[arg-type]
        radii = size * np.exp(random.normal(0, 0.3, random.integers(1, 3)))
        turn = common_turn if corners == 4 else random.uniform(0, np.pi)
        axes = np.stack([_heading(turn), _heading(turn + np.pi / 2)])
        centre = random.uniform(10, SIDE - 10, 2)
        drawing.polygon(centre + radii * outline @ axes)
        if random.random() < 0.25:
            drawing.polygon(centre + np.maximum(radii - random.uniform(2, 14), 0) * outline @ axes, 0)
    return drawing.mask(random)


def strokes(random: Random) -> Mask:
    """As in writing, drawings and maps of roads."""
    drawing, radius = _Drawing(), _log_uniform(random, 0.8, 7)
    slant, squareness = random.normal(0, 0.1), random.random()
    for _ in range(random.integers(3, 6 + 22 / radius**0.7)):
        start = random.uniform(5, SIDE - 5, 2)
        for _ in range(random.integers(1, 4)):
            square = random.random() < squareness
            angle = slant + np.pi / 2 * random.integers(4) if square else random.uniform(0, 2 * np.pi)
            bend = random.normal(0, 0.1 if square else 1.3)
            radii = radius * np.exp(random.normal(0, 0.12, 2))
            start = drawing.stroke(start, angle, _log_uniform(random, 12, 100), bend, list(radii))
    return drawing.mask(random)


def branches(random: Random) -> Mask:
    """A thick trunk is a body with limbs, and a thin one a tree of vessels."""
    drawing = _Drawing()

    def grow(start: NDArray[Any], angle: float, radius: float, depth: int) -> None:
        thinner = radius * random.uniform(0.6, 1)
        bend = random.normal(0, 0.4)
        end = drawing.stroke(start, angle, random.uniform(14, 40), bend, [radius, thinner])
        for _ in range(random.integers(1, 4) if depth > 0 and thinner > 0.9 else 0):
            grow(end, angle + bend + random.normal(0, 0.8), thinner * random.uniform(0.4, 1), depth - 1)

    centre, angle = random.uniform(35, SIDE - 35, 2), random.uniform(0, np.pi)
    radius = _log_uniform(random, 2, 20)
    for way in angle, angle + np.pi:
        grow(centre, way, radius, random.integers(1, 4))
    return drawing.mask(random)


def stripes(random: Random) -> Mask:
    """Straight, wavy or circular, and sometimes crossed into a grid."""
    places = np.indices((SIDE, SIDE)) - random.uniform(-SIDE, SIDE, (2, 1, 1))
    angle, period = random.choice([0, random.uniform(0, np.pi)]), _log_uniform(random, 7, 45)
    across, along = (np.tensordot(_heading(way), places, 1) for way in (angle, angle + np.pi / 2))
    phase = np.hypot(across, along) if random.random() < 0.25 else across
    phase = phase + random.choice([0, 3]) * _noise(random, 50)
    duty = random.uniform(0.15, 0.6)
    crossed = (along / period % 1 < duty) & (random.random() < 0.3)
    return np.asarray((phase / period % 1 < duty) | crossed)


def region(random: Random, segments: NDArray[np.int32]) -> Mask:
    """A view of one or more regions of a photo's segmentation, centred on a border."""
    rows, columns = np.nonzero(segments[1:, 1:] != segments[:-1, :-1])
    at = random.integers(len(rows))
    turn = random.normal(0, 0.05) if random.random() < 0.6 else random.uniform(0, 2 * np.pi)
    axes = np.stack([_heading(turn), _heading(turn + np.pi / 2)]) * [1, random.choice([-1, 1])]
    axes *= _log_uniform(random, 0.7, 3.5) / 2
    corner = [rows[at], columns[at]] - axes @ [SIDE, SIDE]
    view = ndimage.affine_transform(segments, axes, corner, (2 * SIDE, 2 * SIDE), order=0, mode="reflect")
    chosen = random.random(segments.max() + 1) < random.choice([0, 0.4])
    chosen[segments[rows[at], columns[at]]] = True
    chosen[segments[rows[at] + 1, columns[at] + 1]] = False
    return np.asarray(chosen[view].reshape(SIDE, 2, SIDE, 2).sum((1, 3)) >= random.integers(2, 4))


def masks(count: int, segmentations: Sequence[NDArray[np.int32]], seed: int = 0) -> list[Mask]:
    """Half of them are inverted, since the model serves a background as it serves a shape."""
    random = np.random.default_rng(seed)
    shares: dict[Callable[[Random], Mask], float] = {
        lambda random: region(random, segmentations[random.integers(len(segmentations))]): 0.35,
        strokes: 0.2,
        branches: 0.17,
        figures: 0.17,
        blobs: 0.07,
        stripes: 0.04,
    }
    kinds = list(shares)
    made: list[Mask] = []
    while len(made) < count:
        mask = kinds[random.choice(len(kinds), p=list(shares.values()))](random)
        if 0.02 < mask.mean() < 0.98:
            made.append(mask ^ (random.random() < 0.5))
    return made
