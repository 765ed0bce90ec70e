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

/// Below this `fineness`, drawn surfaces are about as exact as upsampled ones.
constexpr double kLeastFineness = 1.75;

/// What concerns the measurements. Holes wait for the photo's own view.
DepthOptions for_upsampling(DepthOptions options) {
  options.region = options.prior = {};
  options.max_hole.reset();
  options.max_distance.reset();
  options.max_risk = 1;
  options.same_view = true;
  return options;
}

/// A drawn map has no confidence, and no finite value is unknown in it.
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

/// The photo's pixels per pixel of the sensor, along one axis.
double fineness(const Intrinsics& photo, const Intrinsics& sensor) {
  return std::sqrt(photo.fx / sensor.fx * photo.fy / sensor.fy);
}

/// The camera of a window of the sensor's map, with pixels about as fine as the photo's.
Intrinsics finer_sensor(Intrinsics sensor, const depth::SensorWindow& window, const Intrinsics& photo) {
  // Lenses that differ much may leave a window far larger than the photo.
  constexpr double kMostPixelsPerPhotoPixel = 3;
  sensor.cx -= window.left;
  sensor.cy -= window.top;
  sensor.height = window.height;
  sensor.width = window.width;
  const double most_pixels =
      std::min(kMostPixelsPerPhotoPixel * photo.height * photo.width, 0.9 * kMaxPixels);
  const double most = std::max(std::sqrt(most_pixels / window.height / window.width), 1.0);
  const double ratio = std::min(fineness(photo, sensor), most);
  return sensor.resized(static_cast<int>(std::lround(ratio * window.height)),
                        static_cast<int>(std::lround(ratio * window.width)));
}

ImageView within(const ImageView& view, const depth::SensorWindow& window) {
  return view.given() ? part_of(view, window.top, window.left, window.height, window.width) : view;
}

/// Each pixel takes the value of the one that its centre lies in.
Image<float> repeated(const ImageView& image, const Intrinsics& camera) {
  return resampled(image, linear::AxisMap::interpolating(image.height, camera.height, 1, true),
                   linear::AxisMap::interpolating(image.width, camera.width, 1, true));
}

/// With NaN where the sensor's own pixel is unknown.
Image<float> only_under(const ImageView& measured, const Image<float>& upsampled, const Intrinsics& fine) {
  Image<float> kept = repeated(measured, fine);
  std::ranges::transform(kept.elements(), upsampled.elements(), kept.elements().begin(),
                         [](float value, float estimate) { return value > 0 ? estimate : NAN; });
  return kept;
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
    require(options.kind == DepthKind::depth, "only depth can be registered, and kind is {}",
            options.kind == DepthKind::height ? "height" : "disparity");
  }

  const DepthResult& complete(const ImageView& depth, const ImageView& color, const ImageView& own_confidence,
                              const ImageView& prior, const std::optional<Pose>& pose) {
    const auto start = std::chrono::steady_clock::now();
    require(options_.run.threads >= 0, "threads is {}, and must be positive, or 0 for every core",
            options_.run.threads);
    const ImageView& confidence = own_confidence.given() ? own_confidence : options_.confidence;
    read_measurements(depth, confidence);
    const Intrinsics sensor =
        camera::of_size("the depth camera", rig.depth_camera, depth.height, depth.width);
    if (!color.given() || fineness(camera_of(color), sensor) < kLeastFineness ||
        !any_known(measured_.values)) {
      draw(measured_.values, sensor, color);
      return without_upsampling_.complete(with_openings(depth, sensor), color, {}, prior, pose);
    }

    const Upsampled upsampled = upsample(depth, sensor, color, confidence);
    draw(upsampled.depth, upsampled.camera, color);
    result_ = after_upsampling_.complete(with_openings(depth, sensor), color, {}, prior, pose);
    with_threads(options_.run.threads, [&] { mark_drawn_estimates(upsampled, camera_of(color)); });
    add_to_summary(upsampled.result.summary,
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
  struct Upsampled {
    const DepthResult& result;
    Intrinsics camera;
    Image<float> depth;  ///< With the sensor's holes.
  };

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

  /// Only the part of the sensor's view that the photo shows.
  Upsampled upsample(const ImageView& depth, const Intrinsics& sensor, const ImageView& color,
                     const ImageView& confidence) {
    camera::require_rigid(rig.pose);
    const Pose motion = camera::in_unit(rig.pose, rig.scale);
    const Intrinsics photo = camera_of(color);
    Image<float> whole = measured_.values;
    depth::SensorWindow window;
    Intrinsics fine;
    Image<float> guide;
    with_threads(options_.run.threads, [&] {
      depth::fill_nearest(whole);
      window = depth::part_in_photo(whole, {sensor, photo, motion}, photo.height, photo.width);
      if (!any_known(read_channel<float>(within(measured_.values, window))))
        window = {0, 0, depth.height, depth.width};
      fine = finer_sensor(sensor, window, photo);
      guide = depth::photo_in_sensor_view(color, read_channel<float>(within(whole, window)),
                                          {fine, photo, motion}, fine.height, fine.width);
    });
    const DepthResult& result = upsampler_.complete(within(depth, window), guide, within(confidence, window));
    return {result, fine, only_under(within(measured_.values, window), result.depth, fine)};
  }

  void draw(const Image<float>& map, const Intrinsics& sensor, const ImageView& color) {
    registered = register_depth(map, sensor, rig.color_camera, rig.pose,
                                {color.height, color.width, rig.scale, options_.run.threads});
    require(
        any_known(registered) || !any_known(map),
        "no measurement lands in the colour camera's view; the pose must lead from the depth sensor to it");
  }

  /// The drawn map, with +inf where the sensor found nothing in range. Such a direction has no parallax.
  ImageView with_openings(const ImageView& depth, const Intrinsics& sensor) {
    constexpr float kBeyondParallax = 1e9F;
    if (!is_floating(depth.type) || (options_.invalid && std::ranges::count(*options_.invalid, INFINITY) > 0))
      return registered;
    Image<float> open = read_channel<float>(depth);
    if (std::ranges::count(open.elements(), INFINITY) == 0) return registered;
    for (float& value : open.elements()) value = value == INFINITY ? 1 : 0;
    const int height = registered.height();
    const int width = registered.width();
    const camera::Reprojection to_sensor(
        camera::of_size("the colour camera", rig.color_camera, height, width), sensor,
        camera::inverse(rig.pose));
    with_threads(options_.run.threads, [&] {
      opened_ = depth::warped(open, to_sensor, Image<float>(height, width, 1, kBeyondParallax));
    });
    std::ranges::transform(
        opened_.elements(), registered.elements(), opened_.elements().begin(),
        [](float share, float drawn) { return share > 0.5F && !(drawn > 0) ? INFINITY : drawn; });
    return opened_;
  }

  /// The holes were filled as if the drawn pixels were exact. These get back what the upsampling knew of
  /// them.
  void mark_drawn_estimates(const Upsampled& upsampled, const Intrinsics& photo) {
    const camera::Reprojection to_sensor(photo, upsampled.camera,
                                         camera::in_unit(camera::inverse(rig.pose), rig.scale));
    const std::span<const float> drawn = registered.elements();
    const auto carry = [&](const Image<float>& from, Image<float>& to) {
      if (from.empty()) return;
      const Image<float> values = depth::warped(from, to_sensor, registered);
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        if (drawn[i] > 0) to.elements()[i] = values.elements()[i];
      }
    };
    carry(upsampled.result.stddev, result_.stddev);
    carry(upsampled.result.risk, result_.risk);
    for (std::size_t i = 0; i < drawn.size(); ++i) result_.filled.elements()[i] |= drawn[i] > 0 ? 1 : 0;
    if (!options_.repair) return;
    std::ranges::transform(
        depth::warped(repeated(upsampled.result.rejected, upsampled.camera), to_sensor, registered)
            .elements(),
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
  Image<float> opened_;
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
