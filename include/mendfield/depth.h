// Depth completion: holes, sparse points, upsampling and noise, with or without a photo.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/camera.h"
#include "mendfield/image.h"
#include "mendfield/model.h"
#include "mendfield/run.h"

namespace mendfield {

enum class DepthKind {
  depth,      ///< Distance along the optical axis, in any unit.
  disparity,  ///< Anything that is linear in 1 / depth, in any unit.
  height,     ///< Terrain: of any sign, above any datum. docs/terrain.md says which options it takes.
};

/// How a coarse pixel saw the scene. The coarse and the fine image share their outer corners.
enum class Footprint {
  area,     ///< The mean of the area that it covers.
  point,    ///< The fine pixel under its centre.
  bicubic,  ///< Keys' kernel (a = -0.5) stretched by the ratio, as Pillow and MATLAB shrink images.
};

enum class Method {
  fast,  ///< A few deterministic solves.
  mean,  ///< The posterior mean by Gibbs sampling. Models of kind "field" only.
};

/// What a pixel gets that may lie on either of two surfaces.
enum class Edges {
  sharp,  ///< The likelier surface, so that no point hangs in the air.
  soft,   ///< A value between them, which has the least squared error.
};

/// Limits of `Method::mean`.
struct SamplingOptions {
  int chains = 4;
  /// Sweeps averaged per chain after burn-in.
  int sweeps = 24;
  /// Burn-in ends when the chains' energies agree, or after this many sweeps.
  int max_burn_in = 100;
};

struct DepthOptions {
  DepthKind kind = DepthKind::depth;
  /// By default the built-in "cascade". "pyramid" takes less time.
  std::optional<Model> model{};
  /// By default the model's own: `fast` for a gated field, `mean` for a Field of Experts.
  std::optional<Method> method{};
  /// The measurements' standard deviation in their own unit. By default they are kept exactly.
  std::optional<double> noise{};
  Footprint footprint = Footprint::area;
  /// Values that mean unknown, in place of 0, negatives, and 65535 in uint16. NaN and inf always do. An area
  /// of +inf among dense distances also means that nothing is in range there, unless inf is listed here.
  std::optional<std::vector<double>> invalid{};
  /// Like the depth map, >= 0, relative to its largest value. 0 is unknown. With `noise`, lower is
  /// noisier, and with `repair` it counts against a measurement.
  ImageView confidence{};
  /// The result's size. Only pixels where it is not 0 are estimated.
  ImageView region{};
  /// Holes (4-connected, counted in the result's pixels) that are larger stay unknown.
  std::optional<std::int64_t> max_hole{};
  /// Also gives the result's `stddev` and `risk`.
  bool uncertainty = false;
  SamplingOptions sampling{};
  RunOptions run{};
  /// Finds wrong measurements and replaces them. The others still come back bit for bit. With a model that
  /// trusts every measurement, the built-in "cascade" finds them.
  bool repair = false;
  /// By default sharp, but soft if `model` is "gated", a model adapted from it, or a Field of Experts.
  std::optional<Edges> edges{};
  /// Pixels farther than this from any measurement, in the result's pixels, stay unknown.
  std::optional<double> max_distance{};
  /// The depth map and the photo show the same view even if their aspect ratios differ, as after a network
  /// resized one of them.
  bool same_view = false;
  /// A monocular network's guess at the photo's depth, of any size, scale and shift. NaN is unknown. It
  /// counts as far as it predicts measurements that are hidden from it.
  ImageView prior{};
  /// What the prior is affine in: disparity for MiDaS and Depth Anything, depth for Marigold.
  DepthKind prior_kind = DepthKind::disparity;
  /// An estimate that is likelier than this to be over 10% off stays unknown. 1 fills every pixel. A pixel
  /// under a measurement always has a value.
  double max_risk = 0.2;
};

struct DepthResult {
  Image<float> depth;          ///< In the input's unit. NaN where left unknown.
  Image<float> stddev;         ///< In the same unit. Empty unless `uncertainty` is set.
  Image<std::uint8_t> filled;  ///< 1 where the value is an estimate, not a measurement.
  Summary summary;
  Image<std::uint8_t> rejected{};  ///< Of the input's size: 1 at the measurements that `repair` replaced.
  /// The chance that a pixel's estimate is over 10% off, also where it was left unknown. Empty unless
  /// `uncertainty` is set.
  Image<float> risk{};
};

/// `color` is optional: grey, RGB or RGBA, registered to `depth`. If it is larger, the result has its size.
DepthResult complete_depth(const ImageView& depth, const ImageView& color = {},
                           const DepthOptions& options = {});

/// Packed arrays in GPU memory, as in DepthResult. All but the first may be empty.
struct GpuDepthArrays {
  std::span<float> depth;
  std::span<float> stddev{};
  std::span<std::uint8_t> filled{};
  std::span<std::uint8_t> rejected{};
  std::span<float> risk{};
};

/// `complete_depth` for data that stays on the GPU. docs/gpu.md says which models and options it takes.
Summary complete_depth_to(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color,
                          const DepthOptions& options);

struct VideoOptions {
  /// Steadies each frame's estimates with what the frames before it showed.
  bool temporal = false;
  /// The camera of the frames. Only poses need it.
  std::optional<Intrinsics> intrinsics{};
  /// Metres per unit of depth. Only poses need it.
  double scale = 0.001;
};

/// `complete_depth` for video. With a gated model it keeps its memory, and allocates only for a frame
/// that needs more than every frame before it. One thread may use it at a time.
class DepthCompleter {
 public:
  /// What the options view must outlive the completer.
  explicit DepthCompleter(DepthOptions options = {}, const VideoOptions& video = {});
  DepthCompleter(DepthCompleter&&) noexcept;
  DepthCompleter& operator=(DepthCompleter&&) noexcept;
  ~DepthCompleter();

  /// The result stands until the next call. `confidence` and `prior`, if given, replace the options' for this
  /// frame. `pose` leads from the camera's frame to a fixed one; where two frames in a row have it, it
  /// replaces the motion that the photos show. A frame without a measurement stays all unknown.
  const DepthResult& complete(const ImageView& depth, const ImageView& color = {},
                              const ImageView& confidence = {}, const ImageView& prior = {},
                              const std::optional<Pose>& pose = {});

  /// The same, as `complete_depth_to`.
  const Summary& complete_to(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color = {},
                             const ImageView& confidence = {});

  /// Forgets the past frames.
  void reset();

 private:
  friend DepthResult complete_depth(const ImageView& depth, const ImageView& color,
                                    const DepthOptions& options);
  friend Summary complete_depth_to(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color,
                                   const DepthOptions& options);

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mendfield
