"""Polygons that pycocotools fills with exactly a mask's pixels, holes included."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# From the corner x, y one pixel along dx, dy, with the inside on the right.
_Edge = tuple[int, int, int, int]


def _edges_of(mask: NDArray[np.bool_]) -> list[_Edge]:
    padded = np.pad(mask, 1)
    sides = (  # The neighbour that is outside, the corner at which the edge starts, and its direction.
        (padded[:-2, 1:-1], 0, 0, 1, 0),
        (padded[1:-1, 2:], 1, 0, 0, 1),
        (padded[2:, 1:-1], 1, 1, -1, 0),
        (padded[1:-1, :-2], 0, 1, 0, -1),
    )
    return [
        (x + right, y + down, dx, dy)
        for neighbour, right, down, dx, dy in sides
        for y, x in np.argwhere(mask & ~neighbour).tolist()
    ]


def _loops_of(edges: list[_Edge]) -> Iterator[list[_Edge]]:
    """Where there is a choice it turns right, so pixels that touch only at a corner get separate loops."""
    present, left = set(edges), set(edges)
    for edge in edges:
        loop = []
        while edge in left:
            left.remove(edge)
            loop.append(edge)
            x, y, dx, dy = edge
            onward = ((x + dx, y + dy, *turn) for turn in ((-dy, dx), (dx, dy), (dy, -dx)))
            edge = next(filter(present.__contains__, onward))
        if loop:
            yield loop


def _cut_above(hole: list[_Edge], mask: NDArray[np.bool_]) -> Iterator[_Edge]:
    """COCO fills the union of its polygons. So a hole joins the outline above it, by a cut of no width."""
    y, x = min((y, x) for x, y, _, _ in hole)
    while y > 0 and mask[y - 1, x - 1] and mask[y - 1, x]:
        yield from ((x, y, 0, -1), (x, y - 1, 0, 1))
        y -= 1


def polygons_of(mask: NDArray[np.bool_]) -> list[NDArray[np.float64]]:
    """One for each part, N x 2 as x, y. They join the middles of pixels' sides, so slopes are not stairs."""
    edges = _edges_of(mask)
    holes = [loop for loop in _loops_of(edges) if sum(x * dy for x, _, _, dy in loop) < 0]
    edges += [edge for hole in holes for edge in _cut_above(hole, mask)]
    polygons = []
    for loop in map(np.array, _loops_of(edges)):
        middles = loop[:, :2] + loop[:, 2:] / 2
        steps = middles - np.roll(middles, 1, axis=0)
        polygons.append(middles[(steps != np.roll(steps, -1, axis=0)).any(1)])
    return polygons
