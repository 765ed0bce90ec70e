"""Gaussian filters, and the fully connected CRF that is built on them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, configure, real_array
from ._gpu import GpuArray, returner_for
from ._grids import Points, labels_back, labels_last
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

FilterMethod: TypeAlias = Literal["exact", "separable", "lattice"]
Normalization: TypeAlias = Literal["none", "before", "after", "symmetric"]

_INFERENCE = _core.InferenceOptions()


@dataclass(frozen=True, eq=False)
class FilterResult:
    """Filtered values, in the shape that they came in, and the method that filtered them."""

    values: NDArray[np.float32]
    method: str
    summary: Summary


@dataclass(frozen=True, eq=False)
class CrfResult:
    """Marginals in the unary's shape, and each point's most probable label."""

    probabilities: NDArray[np.float32]
    labels: NDArray[np.intp]
    summary: Summary


class FreeEnergy(NamedTuple):
    """The parts of what mean field lowers."""

    unary: float
    pairwise: float
    entropy: float

    @property
    def total(self) -> float:
        """An upper bound on -log Z."""
        return self.unary + self.pairwise - self.entropy


class CrfGradient(NamedTuple):
    """The derivatives of a loss."""

    unary: NDArray[np.float32]
    weights: NDArray[np.float64]
    """For each kernel."""
    compatibilities: list[NDArray[np.float64] | None]
    """For each kernel; None for one that was added without a compatibility."""


def _filter_options(
    points: Points,
    method: FilterMethod | None,
    normalization: Normalization,
    own_term: bool,
    trust: ArrayLike | None,
) -> _core.FilterOptions:
    return _core.FilterOptions(
        None if method is None else choice("method", _core.FilterMethod, method),
        choice("normalization", _core.Normalization, normalization),
        bool(own_term),
        points.view("trust", trust),
    )


def gaussian_filter(
    values: ArrayLike,
    features: ArrayLike | None = None,
    *,
    position_width: ArrayLike | None = None,
    feature_width: ArrayLike = 1.0,
    method: FilterMethod | None = None,
    normalization: Normalization = "symmetric",
    own_term: bool = True,
    trust: ArrayLike | None = None,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> FilterResult:
    """Sums the values of all points under a Gaussian of their distance in a feature space.

    `values` spans 1 to 3 axes of points, and then has an axis of channels. The other arguments are those of
    `DenseCrf.add_kernel`.
    """
    array, points = labels_last("values", values, -1)
    arguments = (
        points.grid,
        points.view("values", array),
        points.features(features, position_width, feature_width),
        _filter_options(points, method, normalization, own_term, trust),
        run_options(threads, device, seed, progress),
    )
    if device == "cuda" and (returner := returner_for(values)):
        out = GpuArray.empty(array.shape, np.float32)
        used, summary = _core.gaussian_filter_to_gpu(out.memory, *arguments)
        return FilterResult(returner(out), used.name, summary_of(summary))
    filtered, used, summary = _core.gaussian_filter(*arguments)
    return FilterResult(filtered.reshape(array.shape), used.name, summary_of(summary))


class DenseCrf:
    """A fully connected CRF with Gaussian kernels, solved by mean field.

    Kernels are built once, and serve any number of unaries. Threads that share a CRF take turns.

    Args:
        unary: Energies: lower is likelier, and inf rules a label out. Besides the labels' axis, it spans a
            list of points, an image or a volume.
        threads, device: For every step that follows. With "cuda", any array may be in GPU memory, and
            results are arrays of the same library as the unary.
    """

    def __init__(
        self, unary: ArrayLike, *, label_axis: int = 0, threads: int = 0, device: Device = "cpu"
    ) -> None:
        energies, self._points = labels_last("the unary", unary, label_axis)
        self._labels = energies.shape[-1]
        self._label_axis = label_axis
        self._threads = threads
        self._device: Device = device
        self._lock = threading.Lock()
        self._compiled = _core.DenseCrf(
            self._points.grid, self._labels, choice("device", _core.Device, device)
        )
        self._gpu = _core.current_gpu() if device == "cuda" else None
        self.set_unary(unary)

    @property
    def _run(self) -> _core.RunOptions:
        return run_options(self._threads, self._device, 0, None)

    def _view_by_label(self, name: str, value: ArrayLike) -> _core.ImageView:
        array, points = labels_last(name, value, self._label_axis)
        if points.shape != self._points.shape:
            raise ValueError(f"{name} spans the shape {points.shape}, but the CRF spans {self._points.shape}")
        return points.view(name, array)

    def set_unary(self, unary: ArrayLike) -> None:
        """Replaces the unary by another of its shape."""
        view = self._view_by_label("the unary", unary)
        with self._lock:
            self._compiled.set_unary(view, self._run)
            self._returner = returner_for(unary)

    def clamp(self, labels: ArrayLike | None) -> None:
        """Holds each point at its label, or leaves it free where that is negative. None frees every point."""
        view = self._points.view("labels", labels)
        with self._lock:
            self._compiled.clamp(view, self._run)

    def add_kernel(
        self,
        features: ArrayLike | None = None,
        *,
        per_label: Sequence[ArrayLike] | None = None,
        position_width: ArrayLike | None = None,
        feature_width: ArrayLike = 1.0,
        weight: float = 1.0,
        compatibility: ArrayLike | None = None,
        method: FilterMethod | None = None,
        normalization: Normalization = "symmetric",
        own_term: bool = True,
        trust: ArrayLike | None = None,
    ) -> int:
        """Adds a Gaussian kernel, and returns its number.

        Args:
            features: An array over the points, with or without a last axis of channels.
            per_label: One such array for each label, in place of `features`.
            position_width: Adds the position as features. One standard deviation, or one per axis.
            feature_width: One standard deviation, or one per channel.
            compatibility: Labels x labels costs. By default the Potts model.
            method: By default it is picked by the problem's size.
            normalization: With D = diag(K 1): K, K D^-1, D^-1 K or D^-1/2 K D^-1/2.
            own_term: Whether a point's sum includes the point itself.
            trust: An array over the points, in [0, 1]: how far each sends and receives.
        """
        if features is not None and per_label is not None:
            raise ValueError("a kernel takes features or per_label, not both")
        costs = None if compatibility is None else real_array("compatibility", compatibility)
        if costs is not None and costs.shape != (self._labels, self._labels):
            raise ValueError(
                f"compatibility has shape {costs.shape}, and must be {self._labels} x {self._labels}"
            )
        options = _core.KernelOptions(
            float(weight),
            [] if costs is None else costs.astype(float).ravel().tolist(),
            _filter_options(self._points, method, normalization, own_term, trust),
        )
        sets = [
            self._points.features(values, position_width, feature_width)
            for values in ([features] if per_label is None else per_label)
        ]
        with self._lock:
            if per_label is None:
                return self._compiled.add_kernel(sets[0], options, self._run)
            return self._compiled.add_kernel(sets, options, self._run)

    def set_weight(self, kernel: int, weight: float) -> None:
        """Changes a kernel's weight without building it again."""
        with self._lock:
            self._compiled.set_weight(kernel, float(weight))

    def infer(
        self,
        *,
        iterations: int = _INFERENCE.iterations,
        tolerance: float = _INFERENCE.tolerance,
        start: ArrayLike | None = None,
        threads: int | None = None,
        device: Device | None = None,
        seed: int = 0,
        progress: ProgressCallback | None = None,
    ) -> CrfResult:
        """Runs mean field.

        Args:
            tolerance: Stops once an update changes no probability by more. 0 runs every iteration.
            start: The first marginals, in the unary's shape. By default softmax(-unary).
            threads: By default the CRF's own.
            device: It can only be the CRF's own.
        """
        options = configure(
            _core.InferenceOptions(),
            iterations=iterations,
            tolerance=tolerance,
            start=None if start is None else self._view_by_label("start", start),
            run=run_options(
                self._threads if threads is None else threads, device or self._device, seed, progress
            ),
        )
        shape = (*self._points.shape, self._labels)
        if returner := self._returner:
            out = GpuArray.empty(shape, np.float32, self._gpu)
            labels = GpuArray.empty(shape[:-1], np.int64, self._gpu)
            with self._lock:
                summary = self._compiled.infer_to_gpu(out.memory, labels.memory, options)
            return CrfResult(
                returner(labels_back(out, self._label_axis)), returner(labels), summary_of(summary)
            )
        marginals = np.empty(shape, np.float32)
        with self._lock:
            summary = self._compiled.infer_into(marginals, options)
        return CrfResult(
            np.moveaxis(marginals, -1, self._label_axis), marginals.argmax(-1), summary_of(summary)
        )

    def gradient(
        self, by_probabilities: ArrayLike, *, iterations: int = _INFERENCE.iterations
    ) -> CrfGradient:
        """Takes a loss's derivative by `infer(iterations=iterations, tolerance=0).probabilities` back.

        Every kernel must be shared by all labels, and have the normalization "symmetric" or "none".
        """
        view = self._view_by_label("by_probabilities", by_probabilities)
        shape = (*self._points.shape, self._labels)
        with self._lock:
            if returner := self._returner:
                out = GpuArray.empty(shape, np.float32, self._gpu)
                weights, costs = self._compiled.gradient_to_gpu(out.memory, view, iterations, self._run)
                by_unary = returner(labels_back(out, self._label_axis))
            else:
                unary, weights, costs = self._compiled.gradient(view, iterations, self._run)
                by_unary = np.moveaxis(unary.reshape(shape), -1, self._label_axis)
        return CrfGradient(
            by_unary,
            np.array(weights),
            [np.reshape(rows, (self._labels, self._labels)) if rows else None for rows in costs],
        )

    def free_energy(self, probabilities: ArrayLike) -> FreeEnergy:
        """Of marginals in the unary's shape."""
        view = self._view_by_label("probabilities", probabilities)
        with self._lock:
            return FreeEnergy(*self._compiled.free_energy(view, self._run))
