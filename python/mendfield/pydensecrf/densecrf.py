"""pydensecrf's classes, with its conventions: the width comes first, and matrices are labels x points."""

import math
import operator
import threading
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import configure, real_array, values_of
from .._grids import Points
from .._run import run_options
from .eigen import MatrixXf


class KernelType(IntEnum):
    """All three give the same results."""

    CONST_KERNEL = 0
    DIAG_KERNEL = 1
    FULL_KERNEL = 2


class NormalizationType(IntEnum):
    """With D = diag(K 1): K, K D^-1, D^-1 K and D^-1/2 K D^-1/2."""

    NO_NORMALIZATION = 0
    NORMALIZE_BEFORE = 1
    NORMALIZE_AFTER = 2
    NORMALIZE_SYMMETRIC = 3


CONST_KERNEL, DIAG_KERNEL, FULL_KERNEL = KernelType
NO_NORMALIZATION, NORMALIZE_BEFORE, NORMALIZE_AFTER, NORMALIZE_SYMMETRIC = NormalizationType

_NORMALIZATIONS: dict[int, _core.Normalization] = {
    NORMALIZE_BEFORE: _core.Normalization.before,
    NORMALIZE_AFTER: _core.Normalization.after,
    NORMALIZE_SYMMETRIC: _core.Normalization.symmetric,
}


class Unary:
    """Energies, labels x points."""

    energies: NDArray[Any]


class ConstUnary(Unary):
    """The energies `u`."""

    def __init__(self, u: ArrayLike) -> None:
        self.energies = real_array("u", u).copy()


class LogisticUnary(Unary):
    """The product of weights, labels x k, and features, k x points."""

    def __init__(self, L: ArrayLike, f: ArrayLike) -> None:
        self.energies = real_array("L", L) @ real_array("f", f)


def _weight_and_costs(compat: ArrayLike, labels: int) -> tuple[float, list[float]]:
    """A number rewards equal labels. A vector is a diagonal of costs; a matrix of costs is symmetrised."""
    given = real_array("compat", compat).astype(np.float64)
    if given.ndim == 0:
        return float(given), []
    if given.shape not in ((labels,), (labels, labels)):
        raise ValueError(
            f"compat has shape {given.shape}; {labels} labels need a number, ({labels},) or a matrix"
        )
    costs = np.diag(given) if given.ndim == 1 else (given + given.T) / 2
    if np.array_equal(costs, costs[0, 0] * np.eye(labels)):
        return -float(costs[0, 0]), []
    return 1.0, costs.ravel().tolist()


def _xy_widths(sxy: ArrayLike) -> list[float]:
    widths = values_of("sxy", sxy) or []
    if len(widths) not in (1, 2):
        raise ValueError(f"sxy is {sxy!r}, and must be a number or (sx, sy)")
    return widths[::-1]


class DenseCRF:
    """A fully connected CRF over `nvar` points."""

    threads = 0
    """Set it on the class or on one CRF. 0 uses every core. Results do not depend on it."""

    def __init__(self, nvar: int, nlabels: int, *_args: object, **_keywords: object) -> None:
        self._start((nvar,), nlabels)

    def _start(self, shape: tuple[int, ...], labels: int) -> None:
        self._points = Points("the CRF", tuple(operator.index(side) for side in shape))
        self._shape = (operator.index(labels), math.prod(self._points.shape))
        if abs(self._shape[0]) >= 2**31:
            raise ValueError(f"there cannot be {labels} labels")
        self._compiled = _core.DenseCrf(self._points.grid, self._shape[0])
        self._lock = threading.Lock()

    def _run(self) -> _core.RunOptions:
        return run_options(self.threads, "cpu", 0, None)

    def _by_point(self, name: str, matrix: ArrayLike, rows: int | None) -> NDArray[Any]:
        """The columns of a matrix, laid out over the points."""
        array = real_array(name, matrix)
        if array.ndim != 2 or array.shape != (rows or len(array), self._shape[1]):
            raise ValueError(
                f"{name} has shape {array.shape}, and must be ({rows or 'any'}, {self._shape[1]})"
            )
        return array.T.reshape(*self._points.shape, len(array))

    def _view_by_label(self, name: str, matrix: ArrayLike) -> _core.ImageView:
        return self._points.view(name, self._by_point(name, matrix, self._shape[0]))

    def _add(self, features: _core.Features, compat: ArrayLike, normalization: int) -> None:
        chosen = _NORMALIZATIONS.get(operator.index(normalization), _core.Normalization.none)
        lattice = _core.FilterOptions(_core.FilterMethod.lattice, chosen, True, _core.ImageView())
        options = _core.KernelOptions(*_weight_and_costs(compat, self._shape[0]), lattice)
        with self._lock:
            self._compiled.add_kernel(features, options, self._run())

    def _infer(self, iterations: int, start: _core.ImageView | None = None) -> MatrixXf:
        options = configure(
            _core.InferenceOptions(), iterations=iterations, tolerance=0, start=start, run=self._run()
        )
        marginals = np.empty(self._shape[::-1], np.float32)
        with self._lock:
            self._compiled.infer_into(marginals, options)
        return marginals.T.view(MatrixXf)

    def setUnaryEnergy(self, u: ArrayLike, f: ArrayLike | None = None) -> None:
        """Replaces the unary by `u`, or by the product of `u` and `f`. The pairwise terms stay built."""
        view = self._view_by_label("the unary", u if f is None else LogisticUnary(u, f).energies)
        with self._lock:
            self._compiled.set_unary(view, self._run())

    def setUnary(self, u: Unary) -> None:
        """Replaces the unary."""
        if not isinstance(u, Unary):
            raise TypeError(f"setUnary takes a ConstUnary or a LogisticUnary, not {type(u).__name__}")
        self.setUnaryEnergy(u.energies)

    def addPairwiseEnergy(
        self,
        features: ArrayLike,
        compat: ArrayLike,
        kernel: int = DIAG_KERNEL,
        normalization: int = NORMALIZE_SYMMETRIC,
    ) -> None:
        """`features` is dimensions x points, already divided by their widths."""
        self._add(
            self._points.features(self._by_point("features", features, None), None, 1), compat, normalization
        )

    def inference(self, niter: int) -> MatrixXf:
        """The marginals after `niter` updates from the unary."""
        return self._infer(max(operator.index(niter), 0))

    def startInference(self) -> tuple[MatrixXf, MatrixXf, MatrixXf]:
        """The first marginals, and two unused objects to pass to `stepInference`."""
        return self._infer(0), MatrixXf(), MatrixXf()

    def stepInference(self, Q: NDArray[Any], tmp1: object = None, tmp2: object = None) -> None:
        """Updates `Q` once, in place."""
        np.copyto(Q, self._infer(1, self._view_by_label("Q", Q)))

    def klDivergence(self, Q: ArrayLike) -> float:
        """The free energy with its pairwise part counted twice."""
        view = self._view_by_label("Q", Q)
        with self._lock:
            unary, pairwise, entropy = self._compiled.free_energy(view, self._run())
        return unary + 2 * pairwise - entropy


class DenseCRF2D(DenseCRF):
    """A CRF over an image, whose pixel (y, x) is the point y * w + x."""

    def __init__(self, w: int, h: int, nlabels: int, *_args: object, **_keywords: object) -> None:
        self._start((h, w), nlabels)

    def addPairwiseGaussian(
        self,
        sxy: ArrayLike,
        compat: ArrayLike,
        kernel: int = DIAG_KERNEL,
        normalization: int = NORMALIZE_SYMMETRIC,
    ) -> None:
        """A kernel on position. `sxy` is a number or (sx, sy)."""
        self._add(self._points.features(None, _xy_widths(sxy), 1), compat, normalization)

    def addPairwiseBilateral(
        self,
        sxy: ArrayLike,
        srgb: ArrayLike,
        rgbim: ArrayLike,
        compat: ArrayLike,
        kernel: int = DIAG_KERNEL,
        normalization: int = NORMALIZE_SYMMETRIC,
    ) -> None:
        """A kernel on position and colour. `rgbim` is h x w (x channels), and `srgb` is in its own unit."""
        image = self._points.view("rgbim", real_array("rgbim", rgbim))
        self._add(
            _core.Features(_xy_widths(sxy), image, values_of("srgb", srgb) or []), compat, normalization
        )
