"""Depth completion, and the restoring of grey images."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, configure, values_of, view_of
from ._camera import CameraLike, PoseLike, compiled_camera, loaded_camera, tracked_pose
from ._gpu import GpuArray, Returner, returner_for
from ._model import ModelLike, load_model, optional_model
from ._run import Device, ProgressCallback, Summary, kept_by, run_options, summary_of

DepthKind: TypeAlias = Literal["depth", "disparity"]
MapKind: TypeAlias = Literal["depth", "disparity", "height"]
Edges: TypeAlias = Literal["sharp", "soft"]
Footprint: TypeAlias = Literal["area", "point", "bicubic"]
Method: TypeAlias = Literal["fast", "mean"]
_Element = TypeVar("_Element", bound=np.generic)

_SAMPLING = _core.SamplingOptions()
_MAX_RISK = _core.DepthOptions().max_risk


@dataclass(frozen=True, eq=False)
class DepthResult:
    """A completed depth map."""

    depth: NDArray[np.float32]
    """In the input's unit. NaN where left unknown."""
    stddev: NDArray[np.float32] | None
    """In the same unit. None unless `uncertainty` was set."""
    filled: NDArray[np.bool_]
    """True where the value is an estimate, not a measurement."""
    summary: Summary
    rejected: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 0), np.bool_))
    """Of the input's size: True at the measurements that `repair` replaced."""
    risk: NDArray[np.float32] | None = None
    """The chance that a pixel's estimate is over 10% off, also where it was left unknown. None unless
    `uncertainty` was set."""


@dataclass(frozen=True, eq=False)
class RestoreResult:
    """A restored grey image and its standard deviation, both in the input's unit."""

    image: NDArray[np.float32]
    stddev: NDArray[np.float32] | None
    summary: Summary


def _solver_fields(
    kind: MapKind,
    model: ModelLike | None,
    method: Method | None,
    chains: int,
    sweeps: int,
    max_burn_in: int,
) -> dict[str, object]:
    return {
        "kind": choice("kind", _core.DepthKind, kind),
        "model": optional_model(model),
        "method": None if method is None else choice("method", _core.Method, method),
        "sampling": configure(_core.SamplingOptions(), chains=chains, sweeps=sweeps, max_burn_in=max_burn_in),
    }


def _measurement_fields(
    footprint: Footprint, invalid: ArrayLike | None, confidence: ArrayLike | None, region: ArrayLike | None
) -> dict[str, object]:
    return {
        "footprint": choice("footprint", _core.Footprint, footprint),
        "invalid": values_of("invalid", invalid),
        "confidence": view_of("confidence", confidence),
        "region": view_of("region", region),
    }


def _prior_view(prior: ArrayLike | None) -> _core.ImageView:
    """Networks return a batch of one."""
    shape = np.shape(prior) if prior is not None else ()
    if prior is not None and len(shape) > 2 and set(shape[:-2]) == {1}:
        prior = np.reshape(prior, shape[-2:])
    return view_of("prior", prior)


def _complete_on_gpu(
    depth: ArrayLike,
    color: ArrayLike | None,
    uncertainty: bool,
    returner: Returner,
    complete: Callable[[list[_core.GpuMemory], _core.ImageView, _core.ImageView], _core.Summary],
) -> DepthResult:
    views = view_of("depth", depth), view_of("color", color)
    own = np.shape(depth)[:2]
    seen = own if color is None else np.shape(color)[:2]
    shape = seen if all(side >= least for side, least in zip(seen, own, strict=False)) else own
    arrays = [
        GpuArray.empty(shape, np.float32),
        GpuArray.empty(shape, np.bool_),
        GpuArray.empty(own, np.bool_),
    ]
    arrays += [GpuArray.empty(shape, np.float32) for _ in range(2 if uncertainty else 0)]
    summary = summary_of(complete([array.memory for array in arrays], *views))
    values, filled, rejected, *errors = map(returner, arrays)
    stddev, risk = errors or (None, None)
    return DepthResult(values, stddev, filled, summary, rejected, risk)


def _kept(source: NDArray[_Element], target: NDArray[_Element] | None) -> NDArray[_Element]:
    """A copy, in `target` if that fits."""
    if target is None or target.shape != source.shape:
        return source.copy()
    np.copyto(target, source)
    return target


def complete_depth(
    depth: ArrayLike,
    color: ArrayLike | None = None,
    *,
    kind: MapKind = "depth",
    model: ModelLike | None = None,
    method: Method | None = None,
    noise: float | None = None,
    footprint: Footprint = "area",
    invalid: ArrayLike | None = None,
    confidence: ArrayLike | None = None,
    region: ArrayLike | None = None,
    max_risk: float = _MAX_RISK,
    max_hole: int | None = None,
    max_distance: float | None = None,
    repair: bool = False,
    edges: Edges | None = None,
    same_view: bool = False,
    prior: ArrayLike | None = None,
    prior_kind: DepthKind = "disparity",
    uncertainty: bool = False,
    chains: int = _SAMPLING.chains,
    sweeps: int = _SAMPLING.sweeps,
    max_burn_in: int = _SAMPLING.max_burn_in,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> DepthResult:
    """Fills holes, densifies sparse points, upsamples and denoises.

    Args:
        depth: Height x width, in any unit. NaN and inf are always unknown.
        color: The registered photo: grey, RGB or RGBA. If it is larger, the result has its size.
        kind: "disparity" for anything that is linear in 1 / depth. "height" for terrain, of any sign and
            datum: every void is filled, and there is no `risk`.
        model: A built-in name, a path or a loaded model. By default "cascade". "pyramid" takes less time.
        method: "fast" is a few deterministic solves; "mean" is Gibbs sampling. By default the model's own.
        noise: The measurements' standard deviation in their own unit. By default they are kept exactly.
        footprint: How a coarse pixel saw the scene.
        invalid: Values that mean unknown, in place of 0, negatives, and 65535 in uint16.
        confidence: Like `depth`, >= 0, relative to its largest value. 0 is unknown. With `noise`, lower
            is noisier, and with `repair` it counts against a measurement.
        region: Booleans of the result's size. Only True pixels are filled.
        max_risk: An estimate that is likelier than this to be over 10% off stays unknown. 1 fills every
            pixel. A pixel under a measurement always has a value.
        max_hole: Connected holes of more pixels stay unknown.
        max_distance: Pixels farther from any measurement, in the result's pixels, stay unknown.
        repair: Find wrong measurements and replace them. The others still come back bit for bit.
        edges: "sharp" puts every pixel on a surface, and "soft" has the least squared error. By default
            sharp, but soft if `model` is "gated" or "joint".
        same_view: The photo shows the depth map's view even if their aspect ratios differ.
        prior: A monocular network's guess at the photo's depth, of any size, scale and shift. NaN is unknown.
            It counts as far as it predicts measurements that are hidden from it.
        prior_kind: What it is affine in: "disparity" for MiDaS and Depth Anything, "depth" for Marigold.
        uncertainty: Also give `stddev` and `risk`.
        chains, sweeps, max_burn_in: For "mean": its chains, the sweeps that each averages, and the most
            sweeps before those.
    """
    options = configure(
        _core.DepthOptions(),
        **_solver_fields(kind, model, method, chains, sweeps, max_burn_in),
        **_measurement_fields(footprint, invalid, confidence, region),
        noise=noise,
        max_risk=max_risk,
        max_hole=max_hole,
        max_distance=max_distance,
        repair=bool(repair),
        edges=None if edges is None else choice("edges", _core.Edges, edges),
        same_view=bool(same_view),
        prior=_prior_view(prior),
        prior_kind=choice("prior_kind", _core.DepthKind, prior_kind),
        uncertainty=bool(uncertainty),
        run=run_options(threads, device, seed, progress),
    )
    if returner := returner_for(depth):
        return _complete_on_gpu(
            depth,
            color,
            options.uncertainty,
            returner,
            lambda outputs, given, photo: _core.complete_depth_to_gpu(outputs, given, photo, options),
        )
    values, stddev, filled, rejected, risk, summary = _core.complete_depth(
        view_of("depth", depth), view_of("color", color), options
    )
    return DepthResult(
        values, stddev, filled.view(np.bool_), summary_of(summary), rejected.view(np.bool_), risk
    )


class DepthCompleter:
    """`complete_depth` for video: it takes the same options, and keeps its memory from frame to frame.

    Threads that share one take turns. It pickles as its options, unless it holds past frames.

    Args:
        temporal: Steadies each frame's estimates with what the frames before it showed.
        intrinsics, scale: The frames' camera, and the metres per unit of depth. Only poses need them.
    """

    def __init__(
        self,
        *,
        kind: MapKind = "depth",
        model: ModelLike | None = None,
        method: Method | None = None,
        noise: float | None = None,
        footprint: Footprint = "area",
        invalid: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        region: ArrayLike | None = None,
        max_risk: float = _MAX_RISK,
        max_hole: int | None = None,
        max_distance: float | None = None,
        repair: bool = False,
        edges: Edges | None = None,
        same_view: bool = False,
        prior: ArrayLike | None = None,
        prior_kind: DepthKind = "disparity",
        temporal: bool = False,
        intrinsics: CameraLike | None = None,
        scale: float = 0.001,
        uncertainty: bool = False,
        chains: int = _SAMPLING.chains,
        sweeps: int = _SAMPLING.sweeps,
        max_burn_in: int = _SAMPLING.max_burn_in,
        threads: int = 0,
        device: Device = "cpu",
        seed: int = 0,
        progress: ProgressCallback | None = None,
    ) -> None:
        # Files are read now, since a copy in another process may not find them.
        model = load_model(model) if isinstance(model, str | os.PathLike) else model
        intrinsics = None if intrinsics is None else loaded_camera(intrinsics)
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        options = configure(
            _core.DepthOptions(),
            **_solver_fields(kind, model, method, chains, sweeps, max_burn_in),
            **_measurement_fields(footprint, invalid, confidence, region),
            noise=noise,
            max_risk=max_risk,
            max_hole=max_hole,
            max_distance=max_distance,
            repair=bool(repair),
            edges=None if edges is None else choice("edges", _core.Edges, edges),
            same_view=bool(same_view),
            prior=_prior_view(prior),
            prior_kind=choice("prior_kind", _core.DepthKind, prior_kind),
            uncertainty=bool(uncertainty),
            run=run_options(threads, device, seed, kept_by(self, progress)),
        )
        camera = None if intrinsics is None else compiled_camera(intrinsics)
        video = configure(_core.VideoOptions(), temporal=bool(temporal), intrinsics=camera, scale=scale)
        self._compiled = self._compile(options, video)
        self._uncertainty = options.uncertainty
        self._lock = threading.Lock()
        self._has_past = False

    def __getstate__(self) -> dict[str, Any]:
        if self._has_past:
            raise TypeError("this completer holds past frames, which a copy would lose; call reset() first")
        return {name: value for name, value in vars(self).items() if name not in ("_compiled", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        DepthCompleter.__init__(self, **self._arguments)

    def _compile(
        self, options: _core.DepthOptions, video: _core.VideoOptions
    ) -> _core.DepthCompleter | _core.RigCompleter:
        return _core.DepthCompleter(options, video)

    def reset(self) -> None:
        """Forgets the past frames."""
        with self._lock:
            self._compiled.reset()
            self._has_past = False

    def complete(
        self,
        depth: ArrayLike,
        color: ArrayLike | None = None,
        *,
        confidence: ArrayLike | None = None,
        prior: ArrayLike | None = None,
        pose: PoseLike | None = None,
        out: DepthResult | None = None,
    ) -> DepthResult:
        """Completes one frame. One without a measurement stays all unknown.

        Args:
            confidence, prior: Replace the completer's own for this frame.
            pose: 4 x 4, in metres, from the camera's frame to a fixed one. Where two frames in a row have it,
                it replaces the motion that the photos show.
            out: An earlier result on the host. Those of its arrays that have the right size are overwritten,
                in place of new ones.
        """
        weights = view_of("confidence", confidence)
        self._has_past = self._arguments["temporal"]
        if (returner := returner_for(depth)) and isinstance(compiled := self._compiled, _core.DepthCompleter):
            if prior is not None or pose is not None or out is not None:
                raise ValueError("prior, pose and out have no CUDA path for arrays in GPU memory")
            with self._lock:
                return _complete_on_gpu(
                    depth,
                    color,
                    self._uncertainty,
                    returner,
                    lambda outputs, given, photo: compiled.complete_to_gpu(outputs, given, photo, weights),
                )
        views = view_of("depth", depth), view_of("color", color), weights
        extras = _prior_view(prior), tracked_pose(pose)
        with self._lock:
            values, stddev, filled, rejected, risk, summary = self._compiled.complete(*views, *extras)
            return DepthResult(
                _kept(values, out.depth if out else None),
                None if stddev is None else _kept(stddev, out.stddev if out else None),
                _kept(filled.view(np.bool_), out.filled if out else None),
                summary_of(summary),
                _kept(rejected.view(np.bool_), out.rejected if out else None),
                None if risk is None else _kept(risk, out.risk if out else None),
            )


def restore_image(
    image: ArrayLike,
    *,
    noise: float | None = None,
    missing: ArrayLike | None = None,
    depth: ArrayLike | None = None,
    kind: DepthKind = "depth",
    white: float | None = None,
    model: ModelLike | None = None,
    method: Method | None = None,
    chains: int = _SAMPLING.chains,
    sweeps: int = _SAMPLING.sweeps,
    max_burn_in: int = _SAMPLING.max_burn_in,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> RestoreResult:
    """Denoises or inpaints a grey image with a Field of Experts.

    Args:
        noise: The noise's standard deviation in the image's own unit. By default known pixels are kept.
        missing: Booleans of the image's size. True pixels are inpainted, as are NaN and inf in the image.
        depth: A guide of the image's size, of this `kind`. It may have holes.
        white: The value of white. By default from the dtype and the values; the summary says which.
        model: By default "grey", or "joint" if there is a guide.
        method: By default "mean". It and its limits are as in `complete_depth`.
    """
    options = configure(
        _core.RestoreOptions(),
        **_solver_fields(kind, model, method, chains, sweeps, max_burn_in),
        noise=noise,
        missing=view_of("missing", missing),
        depth=view_of("depth", depth),
        white=white,
        run=run_options(threads, device, seed, progress),
    )
    restored, stddev, summary = _core.restore_image(view_of("image", image), options)
    return RestoreResult(restored, stddev, summary_of(summary))
