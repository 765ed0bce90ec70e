"""From any dissimilarity to features whose Euclidean distances match it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import configure, real_array
from ._grids import Points
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

Dissimilarity: TypeAlias = Callable[[int, NDArray[np.int64]], ArrayLike]

_EXPLAINED = _core.EmbedOptions().explained


@dataclass(frozen=True, eq=False)
class Embedding:
    """Points whose distances match a dissimilarity, and how well they do."""

    features: NDArray[np.float32]
    """The points' shape, and then an axis of dimensions. It fits `DenseCrf.add_kernel`."""
    landmarks: NDArray[np.int64]
    eigenvalues: NDArray[np.float64]
    """Of the landmarks' Gram matrix, largest first."""
    negative_share: float
    """The negative eigenvalues' share of the absolute sum: 0 if the dissimilarity is Euclidean."""
    stress: float
    """The relative root-mean-square error of the distances from the landmarks to all points."""
    summary: Summary


def _options(landmarks: int | ArrayLike | None, **fields: object) -> _core.EmbedOptions:
    if landmarks is None or np.ndim(landmarks) == 0:
        return configure(_core.EmbedOptions(), landmarks=landmarks, **fields)
    return configure(_core.EmbedOptions(), landmark_points=np.asarray(landmarks).tolist(), **fields)


def _result(embedding: _core.Embedding, shape: tuple[int, ...]) -> Embedding:
    return Embedding(
        embedding.take_features().reshape(*shape, -1),
        np.array(embedding.landmarks, np.int64),
        np.array(embedding.eigenvalues),
        embedding.negative_share,
        embedding.stress,
        summary_of(embedding.summary),
    )


def embed(
    dissimilarity: ArrayLike | Dissimilarity,
    count: int | None = None,
    *,
    dimensions: int | None = None,
    explained: float = _EXPLAINED,
    landmarks: int | ArrayLike | None = None,
    squared: bool = False,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Embedding:
    """Classical or landmark MDS. Memory beyond the result does not grow with the number of points.

    Args:
        dissimilarity: A square matrix, or a function of one point's index and an array of others' that
            returns an array of their dissimilarities.
        count: The number of points, for a function.
        dimensions: By default the fewest, up to 16, that hold the share `explained` of the spectrum.
        landmarks: How many to draw, or their indices. By default every point if there are at most 256,
            which is classical MDS, and otherwise 80.
        squared: Whether the dissimilarities are squared distances already.
    """
    if callable(dissimilarity):
        if count is None:
            raise TypeError("a dissimilarity function needs the count of points")
        count, row_of = operator.index(count), dissimilarity
    else:
        matrix = real_array("dissimilarity", dissimilarity)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or count not in (None, len(matrix)):
            raise ValueError(f"dissimilarity has shape {matrix.shape}, and must be count x count")
        count = len(matrix)

        def row_of(point: int, others: NDArray[np.int64], /) -> ArrayLike:
            return np.take(matrix[point], others)

    def packed_row(point: int, others: NDArray[np.int64]) -> NDArray[np.float32]:
        return np.ascontiguousarray(
            real_array("the dissimilarity's result", row_of(point, others)), np.float32
        )

    run = run_options(threads, device, seed, progress)
    options = _options(landmarks, dimensions=dimensions, explained=explained, squared=bool(squared), run=run)
    return _result(_core.embed(count, packed_row, options), (count,))


def _edges(graph: Any, lengths: ArrayLike | None) -> tuple[int, NDArray[np.int32], NDArray[np.float32]]:
    """The count of points, each edge's two ends, and its length."""
    count = None
    if hasattr(graph, "tocoo"):
        matrix = graph.tocoo()
        count, graph, lengths = max(matrix.shape), np.stack([matrix.row, matrix.col], 1), matrix.data
    ends = real_array("graph", graph)
    if ends.dtype.kind not in "iu" or ends.shape[1:] != (2,) or ends.size == 0:
        raise ValueError(f"graph is {ends.dtype} of shape {ends.shape}, and must be edges x 2 whole numbers")
    if not 0 <= ends.min() <= ends.max() < 2**31:
        raise ValueError(f"graph names the points {ends.min()} to {ends.max()}, which are not all indices")
    lengths = np.ones(len(ends)) if lengths is None else real_array("lengths", lengths)
    return (
        count or int(ends.max()) + 1,
        np.ascontiguousarray(ends, np.int32),
        np.ascontiguousarray(lengths, np.float32),
    )


def isomap(
    graph: Any = None,
    lengths: ArrayLike | None = None,
    *,
    image: ArrayLike | None = None,
    position_width: ArrayLike = 1.0,
    feature_width: ArrayLike = 1.0,
    dimensions: int | None = None,
    explained: float = _EXPLAINED,
    landmarks: int | ArrayLike | None = None,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Embedding:
    """Landmark Isomap: embeds the lengths of shortest paths through a connected graph or an image.

    Args:
        graph: Edges x 2 indices of points, or a SciPy sparse matrix of lengths. Edges run both ways.
        lengths: One for each edge. By default 1.
        image: In place of a graph: height x width (x channels), or slices x height x width x channels. Each
            pixel is joined to its neighbours, and a step's length is measured in these widths:
        position_width, feature_width: As in `DenseCrf.add_kernel`.
        dimensions, explained, landmarks: As in `embed`.
    """
    run = run_options(threads, device, seed, progress)
    options = _options(landmarks, dimensions=dimensions, explained=explained, run=run)
    if (graph is None) == (image is None):
        raise TypeError("isomap takes a graph or an image")
    if image is None:
        count, ends, steps = _edges(graph, lengths)
        return _result(_core.isomap_of_edges(count, ends, steps, options), (count,))
    shape = np.shape(image)
    points = Points("image", shape if len(shape) <= 2 else shape[:-1])
    features = points.features(image, position_width, feature_width)
    return _result(_core.isomap_of_grid(points.grid, features, options), points.shape)
