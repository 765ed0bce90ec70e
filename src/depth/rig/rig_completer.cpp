// A sensor's pixel tells where an outline runs only within its own footprint, and no other grid has those
// footprints. So a coarse map is upsampled in the sensor's view, and only then drawn into the photo's.
#include <algorithm>
#include <chrono>
#include <cmath>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "compute/parallel.h"
#include "core/check.h"
#include "core/elements.h"
#include "depth/depth_map.h"
#include "depth/rig/warp.h"
#include "linear/axis_map.h"
#include "mendfield/limits.h"
#include "mendfield/rig.h"

namespace mendfield {
namespace {

/// What concerns the measurements. Holes wait for the photo's own view.
DepthOptions for_upsampling(DepthOptions options) {
  options.region = options.prior = {};
  options.max_hole.reset();
  options.max_distance.reset();
  options.same_view = true;
  return options;
}

/// A drawn map has no confidence, and NaN is all that is unknown in it.
DepthOptions for_drawn_measurements(DepthOptions options) {
  options.confidence = {};
  options.invalid.emplace();
  return options;
}

DepthOptions for_drawn_estimates(DepthOptions options) {
  options.noise.reset();
  options.repair = false;
  return for_drawn_measurements(std::move(options));
}

bool any_known(const Image<float>& map) {
  return std::ranges::any_of(map.elements(), [](float depth) { return depth > 0; });
}

/// The sensor's camera with pixels about as fine as the photo's, or none if its own are nearly so.
std::optional<Intrinsics> finer_sensor(const Intrinsics& sensor, const Intrinsics& photo) {
  // Below this, the drawn surfaces are about as exact as upsampled ones.
  constexpr double kLeastRatio = 1.5;
  // A sensor may see far more than the photo does, and all of its view is upsampled.
  constexpr double kMostPixelsPerPhotoPixel = 3;
  const double most_pixels =
      std::min(kMostPixelsPerPhotoPixel * photo.height * photo.width, 0.9 * kMaxPixels);
  const double ratio = std::sqrt(
      std::min(photo.fx / sensor.fx * photo.fy / sensor.fy, most_pixels / sensor.height / sensor.width));
  if (ratio < kLeastRatio) return std::nullopt;
  return sensor.resized(static_cast<int>(std::lround(ratio * sensor.height)),
                        static_cast<int>(std::lround(ratio * sensor.width)));
}

/// Each pixel takes the value of the one that its centre lies in.
Image<float> repeated(const ImageView& image, const Intrinsics& camera) {
  return resampled(image, linear::AxisMap::interpolating(image.height, camera.height, 1, true),
                   linear::AxisMap::interpolating(image.width, camera.width, 1, true));
}

void set_figure(std::string_view name, double value, Summary& summary) {
  std::erase_if(summary.figures, [&](const NamedValue& figure) { return figure.name == name; });
  summary.figures.push_back({std::string(name), value});
}

}  // namespace

class RigCompleter::State {
 public:
  State(const Rig& first_rig, const DepthOptions& options, bool temporal)
      : rig(first_rig),
        options_(options),
        upsampler_(for_upsampling(options), {.temporal = temporal}),
        after_upsampling_(for_drawn_estimates(options), {temporal, rig.color_camera, rig.scale}),
        without_upsampling_(for_drawn_measurements(options), {temporal, rig.color_camera, rig.scale}) {
    require(options.kind == DepthKind::depth, "only depth can be registered, and kind is disparity");
  }

  const DepthResult& complete(const ImageView& depth, const ImageView& color, const ImageView& own_confidence,
                              const ImageView& prior, const std::optional<Pose>& pose) {
    const auto start = std::chrono::steady_clock::now();
    const ImageView& confidence = own_confidence.given() ? own_confidence : options_.confidence;
    read_measurements(depth, confidence);
    const Intrinsics sensor =
        camera::of_size("the depth camera", rig.depth_camera, depth.height, depth.width);
    std::optional<Intrinsics> fine;
    if (color.given() && any_known(measured_.values)) fine = finer_sensor(sensor, camera_of(color));
    if (!fine) {
      draw(measured_.values, sensor, color);
      return without_upsampling_.complete(registered, color, {}, prior, pose);
    }

    camera::require_rigid(rig.pose);
    const Pose motion = camera::in_unit(rig.pose, rig.scale);
    Image<float> guide;
    with_threads(options_.run.threads, [&] {
      guide = depth::photo_in_sensor_view(color, measured_.values, {*fine, camera_of(color), motion},
                                          fine->height, fine->width);
    });
    const DepthResult& upsampled = upsampler_.complete(depth, guide, confidence);
    draw(under_measurements(upsampled.depth, *fine), *fine, color);
    result_ = after_upsampling_.complete(registered, color, {}, prior, pose);
    with_threads(options_.run.threads, [&] {
      mark_drawn_estimates(upsampled, *fine, {camera_of(color), *fine, camera::inverse(motion)});
    });
    add_to_summary(upsampled.summary,
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return result_;
  }

  void reset() {
    for (DepthCompleter* completer : {&upsampler_, &after_upsampling_, &without_upsampling_})
      completer->reset();
  }

  Rig rig;
  Image<float> registered;

 private:
  [[nodiscard]] Intrinsics camera_of(const ImageView& color) const {
    return camera::of_size("the colour camera", rig.color_camera, color.height, color.width);
  }

  void read_measurements(const ImageView& depth, const ImageView& confidence) {
    measured_.read("depth", depth, options_.invalid);
    if (!confidence.given()) return;
    require_plane_like("confidence", confidence, "depth", depth.height, depth.width);
    const std::span values = measured_.values.elements();
    std::ranges::transform(values, read_channel<float>(confidence).elements(), values.begin(),
                           [](float value, float weight) { return weight > 0 ? value : NAN; });
  }

  /// With NaN where the sensor's own pixel is unknown.
  [[nodiscard]] Image<float> under_measurements(const Image<float>& upsampled, const Intrinsics& fine) const {
    Image<float> kept = repeated(measured_.values, fine);
    std::ranges::transform(kept.elements(), upsampled.elements(), kept.elements().begin(),
                           [](float measured, float estimate) { return measured > 0 ? estimate : NAN; });
    return kept;
  }

  void draw(const Image<float>& map, const Intrinsics& sensor, const ImageView& color) {
    registered = register_depth(map, sensor, rig.color_camera, rig.pose,
                                {color.height, color.width, rig.scale, options_.run.threads});
    require(
        any_known(registered) || !any_known(map),
        "no measurement lands in the colour camera's view; the pose must lead from the depth sensor to it");
  }

  /// The holes were filled as if the drawn pixels were exact. These get back what the upsampling knew of
  /// them.
  void mark_drawn_estimates(const DepthResult& upsampled, const Intrinsics& fine,
                            const camera::Reprojection& to_sensor) {
    const std::span<const float> drawn = registered.elements();
    const auto carry = [&](const Image<float>& from, Image<float>& to) {
      if (from.empty()) return;
      const Image<float> values = depth::warped(from, to_sensor, registered);
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        if (drawn[i] > 0) to.elements()[i] = values.elements()[i];
      }
    };
    carry(upsampled.stddev, result_.stddev);
    for (std::size_t i = 0; i < drawn.size(); ++i) result_.filled.elements()[i] |= drawn[i] > 0 ? 1 : 0;
    if (!options_.repair) return;
    std::ranges::transform(
        depth::warped(repeated(upsampled.rejected, fine), to_sensor, registered).elements(),
        result_.rejected.elements().begin(), [](float share) { return share > 0.5F ? 1 : 0; });
  }

  void add_to_summary(const Summary& upsampling, double seconds) {
    Summary& summary = result_.summary;
    summary.times.insert(summary.times.begin(), {"upsample and register", seconds - summary.seconds});
    summary.seconds = seconds;
    set_figure("filled_pixels", static_cast<double>(std::ranges::count(result_.filled.elements(), 1)),
               summary);
    if (const auto rejected = upsampling.figure("rejected_pixels"))
      set_figure("rejected_pixels", *rejected, summary);
    for (const std::string& sentence : upsampling.assumptions) {
      if (std::ranges::count(summary.assumptions, sentence) == 0) summary.assumptions.push_back(sentence);
    }
  }

  DepthOptions options_;
  DepthCompleter upsampler_;
  DepthCompleter after_upsampling_;
  DepthCompleter without_upsampling_;
  depth::DepthMap measured_;
  DepthResult result_;
};

RigCompleter::RigCompleter(const Rig& rig, const DepthOptions& options, bool temporal)
    : state_(std::make_unique<State>(rig, options, temporal)) {}
RigCompleter::RigCompleter(RigCompleter&&) noexcept = default;
RigCompleter& RigCompleter::operator=(RigCompleter&&) noexcept = default;
RigCompleter::~RigCompleter() = default;

const DepthResult& RigCompleter::complete(const ImageView& depth, const ImageView& color,
                                          const ImageView& confidence, const ImageView& prior,
                                          const std::optional<Pose>& pose) {
  return state_->complete(depth, color, confidence, prior, pose);
}

const Image<float>& RigCompleter::registered() const { return state_->registered; }

void RigCompleter::set_rig(const Rig& rig) { state_->rig = rig; }

void RigCompleter::reset() { state_->reset(); }

}  // namespace mendfield
