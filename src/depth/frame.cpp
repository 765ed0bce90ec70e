#include "depth/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::depth {

LevelScale Readings::to_levels(const ValueRange& range, linear::Offset size, const DepthOptions& options,
                               linear::Measurements& out) const {
  const Image<float>& values = map.values;
  // A coarse pixel is a mean of distances, not of their inverses, and noise is Gaussian in distance too.
  const bool is_coarse = size != linear::Offset{values.height(), values.width()};
  const LevelScale scale(values, range, options.kind,
                         !is_coarse && options.noise.value_or(0) <= 0.1 * range.least);
  out.size = size;
  out.footprint = options.footprint == Footprint::bicubic ? linear::FootprintShape::bicubic
                                                          : linear::FootprintShape::area;
  if (out.measured_size() != linear::Offset{values.height(), values.width()}) {
    out.values.assign(values.height(), values.width());
    out.precision.assign(values.height(), values.width());
  }
  parallel_rows(values.height(), values.width(), [&, scale](int y) {
    const float* in = values.row(y);
    float* levels = out.values.row(y);
    float* precision = out.precision.row(y);
    for (int x = 0; x < values.width(); ++x) {
      // Far beyond any real scene, yet small enough to square.
      levels[x] = std::isnan(in[x]) ? 0 : std::clamp(scale.to_level(in[x]), -1e6F, 1e6F);
      precision[x] = std::isnan(in[x]) ? 0 : linear::kExact;
    }
    for (int x = 0; !noise.empty() && x < values.width(); ++x) {
      if (precision[x] > 0) precision[x] = linear::noisy_precision(noise(y, x) / scale.unit_per_level(in[x]));
    }
  });
  return scale;
}

void Frame::read(const ImageView& depth, const ImageView& color, const ImageView& confidence,
                 const DepthOptions& options, Job& job) {
  require_image("depth", depth);
  photo_ = Photo("color", color);
  readings.map.read("depth", depth, options.invalid);
  choose_size(options, job);
  weigh(confidence, options, job);
  range = readings.map.range();
  require(range.known > 0, "depth has no measured pixel: every value is unknown{}",
          confidence.given() ? " or has a confidence of 0" : "");
  job.set_figure("unknown_pixels", static_cast<double>(depth.pixel_count() - range.known));
  if (!options.invalid) {
    job.assume("{} mean unknown.", depth.type == ElementType::uint16 ? "0 and 65535"
                                   : is_floating(depth.type)         ? "0, negatives, NaN and inf"
                                                                     : "0 and negatives");
  }
  if (is_coarse() && options.footprint == Footprint::point) {
    place_points(readings.map.values, NAN);
    if (!readings.noise.empty()) place_points(readings.noise, 1);
  }
}

void Frame::choose_size(const DepthOptions& options, Job& job) {
  const linear::Offset measured{values().height(), values().width()};
  size_ = measured;
  if (!photo_.given()) return job.assume("There is no photo, so the depth map alone guides the result.");
  const linear::Offset seen{photo_.height(), photo_.width()};
  require_registered("depth", measured, photo_);
  job.assume("The photo is registered to the depth map, and its white is {}.", photo_.white());
  if (seen == measured) return;
  if (seen.y < measured.y || seen.x < measured.x)
    return job.assume("The photo is smaller than the depth map, and was enlarged.");
  size_ = seen;
  constexpr std::array<std::string_view, 3> kNames = {"an area", "a point", "a bicubic"};
  job.assume("Depth is upsampled by {:.4g}, with {} footprint.", static_cast<double>(seen.x) / measured.x,
             kNames.at(static_cast<std::size_t>(options.footprint)));
}

void Frame::weigh(const ImageView& confidence, const DepthOptions& options, Job& job) {
  Image<float>& known = readings.map.values;
  const double noise = options.noise.value_or(0);
  require(noise >= 0 && std::isfinite(noise),
          "noise is {}, and must be a finite standard deviation, 0 or more", noise);
  readings.noise.assign(noise > 0 ? known.height() : 0, known.width(), 1, static_cast<float>(noise));
  if (!confidence.given()) return;

  require_plane_like("confidence", confidence, "depth", known.height(), known.width());
  scratch_.assign(known.height(), known.width());
  float largest = 0;
  for (int y = 0; y < known.height(); ++y) {
    read_row(confidence, y, 0, scratch_.row(y));
    for (int x = 0; x < known.width(); ++x) {
      const float value = scratch_(y, x);
      require(value >= 0 && std::isfinite(value),
              "confidence is {} at row {}, column {}, and must be finite and 0 or more", value, y, x);
      if (value == 0) known(y, x) = NAN;
      largest = std::max(largest, value);
    }
  }
  if (noise == 0)
    return job.assume("Without noise, confidence only marks unknown pixels; the others are kept exactly.");
  std::ranges::transform(scratch_.elements(), readings.noise.elements().begin(),
                         [&](float value) { return static_cast<float>(noise) * std::sqrt(largest / value); });
}

void Frame::place_points(Image<float>& image, float elsewhere) {
  scratch_ = image;
  image.assign(size_.y, size_.x, 1, elsewhere);
  for (int y = 0; y < scratch_.height(); ++y) {
    for (int x = 0; x < scratch_.width(); ++x) {
      image(under_centre(y, scratch_.height(), size_.y), under_centre(x, scratch_.width(), size_.x)) =
          scratch_(y, x);
    }
  }
}

linear::Offset Frame::covering(int y, int x) const {
  return {under_centre(y, size_.y, values().height()), under_centre(x, size_.x, values().width())};
}

Photo Frame::photo_at(linear::Offset size) {
  if (!photo_.given() || size == linear::Offset{photo_.height(), photo_.width()}) return photo_;
  return Photo::of_levels(resizer_.resize(photo_, size));
}

}  // namespace mendfield::depth
