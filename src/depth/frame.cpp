#include "depth/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::depth {

void Frame::read(const ImageView& depth, const ImageView& color, const ImageView& confidence,
                 const DepthOptions& options, Job& job) {
  require_image("depth", depth);
  photo_ = Photo("color", color);
  readings.map.read("depth", depth, options.invalid);
  given_size = {depth.height, depth.width};
  choose_size(options, job);
  drop_photo_if_masked(job);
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
    if (!readings.confidence.empty()) place_points(readings.confidence, 1);
  }
}

void Frame::choose_size(const DepthOptions& options, Job& job) {
  const linear::Offset measured{values().height(), values().width()};
  size_ = measured;
  if (!photo_.given()) return job.assume("There is no photo, so the depth map alone guides the result.");
  const linear::Offset seen{photo_.height(), photo_.width()};
  if (!options.same_view) require_registered("depth", measured, photo_);
  job.assume("The photo is registered to the depth map, and its white is {}.", photo_.white());
  if (seen == measured) return;
  if (seen.y < measured.y || seen.x < measured.x)
    return job.assume("The photo is smaller than the depth map, and was enlarged.");
  size_ = seen;
  constexpr std::array<std::string_view, 3> kNames = {"an area", "a point", "a bicubic"};
  job.assume("Depth is upsampled by {:.4g}, with {} footprint.", static_cast<double>(seen.x) / measured.x,
             kNames.at(static_cast<std::size_t>(options.footprint)));
}

/// Aligning colour to depth paints the pixels without depth black. Those edges are the holes' and not the
/// scene's.
void Frame::drop_photo_if_masked(Job& job) {
  constexpr int kRowsSampled = 24;
  constexpr int kLeastHoles = 16;
  if (!photo_.given() || Offset{photo_.height(), photo_.width()} != given_size) return;
  std::array<int, 2> all{};  // Of measured pixels, and of holes.
  std::array<int, 2> black{};
  scratch_.assign(3, given_size.x);
  for (int y = 0; y < given_size.y; y += given_size.y / kRowsSampled + 1) {
    for (int channel = 0; channel < 3; ++channel) photo_.read_row(y, channel, scratch_.row(channel));
    for (int x = 0; x < given_size.x; ++x) {
      const int is_hole = std::isnan(values()(y, x)) ? 1 : 0;
      ++all[is_hole];
      black[is_hole] += scratch_(0, x) + scratch_(1, x) + scratch_(2, x) == 0 ? 1 : 0;
    }
  }
  if (all[1] < kLeastHoles || black[1] < 0.95 * all[1] || black[0] > 0.5 * all[0]) return;
  photo_ = {};
  job.assume("The photo is black wherever depth is unknown, so it says nothing there and was left out.");
}

void Frame::weigh(const ImageView& confidence, const DepthOptions& options, Job& job) {
  Image<float>& known = readings.map.values;
  const double noise = options.noise.value_or(0);
  require(noise >= 0 && std::isfinite(noise),
          "noise is {}, and must be a finite standard deviation, 0 or more", noise);
  readings.noise.assign(noise > 0 ? known.height() : 0, known.width(), 1, static_cast<float>(noise));
  readings.confidence.assign(0, 0);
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
  if (options.repair) {
    readings.confidence = scratch_;
    for (float& value : readings.confidence.elements()) value /= largest;
  } else if (noise == 0) {
    job.assume("Without noise or repair, confidence only marks unknown pixels; the others are kept exactly.");
  }
  if (noise == 0) return;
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
