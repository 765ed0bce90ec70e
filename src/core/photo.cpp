#include "core/photo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/elements.h"

namespace mendfield::inline core {
namespace {

/// Alpha, the second of two channels or the fourth of four, is not part of the picture.
int colour_channels(const ImageView& image) { return image.channels < 3 ? 1 : 3; }

constexpr float kRoomForNoise = 4;

struct Extent {
  float largest = 0;
  bool all_finite = true;
  std::int64_t above_one = 0;  ///< Values too large for a white of 1.
};

Extent extent_of(const ImageView& image) {
  Extent extent;
  std::array<float, 512> values{};
  for (std::int64_t line = 0; line < std::int64_t{image.height} * colour_channels(image); ++line) {
    const auto* row = static_cast<const std::byte*>(image.data) +
                      line / colour_channels(image) * image.row_stride +
                      line % colour_channels(image) * image.channel_stride;
    for (std::ptrdiff_t x = 0; x < image.width; x += values.size()) {
      const auto count = std::min(std::ssize(values), image.width - x);
      read_elements(row + x * image.pixel_stride, image.type, image.pixel_stride, count, values.data());
      for (const float value : std::span(values).first(count)) {
        extent.all_finite &= std::isfinite(value);
        extent.above_one += value > kRoomForNoise ? 1 : 0;
        if (value > extent.largest && std::isfinite(value)) extent.largest = value;
      }
    }
  }
  return extent;
}

std::optional<double> white_of_type(ElementType type) {
  if (type == ElementType::uint8) return 255;
  return type == ElementType::uint16 ? std::optional(65535.0) : std::nullopt;
}

double white_that_fits(float largest) {
  if (largest <= kRoomForNoise) return 1;
  return largest <= 255 * kRoomForNoise ? 255 : 65535;
}

}  // namespace

double white_of(const ImageView& image) {
  const auto white = white_of_type(image.type);
  return white ? *white : white_that_fits(extent_of(image).largest);
}

Photo::Photo(std::string_view name, const ImageView& view) : view_(view) {
  if (!view.given()) return;
  require_image(name, view);
  require(view.channels <= 4, "{} has {} channels, and must be grey, RGB or RGBA with the channels last",
          name, view.channels);
  if (view.type == ElementType::uint8) return;
  const Extent extent = extent_of(view);
  require(extent.all_finite, "{} holds NaN or inf", name);
  require(extent.largest <= 1e6F, "{} holds the value {}, and white can be at most 65535", name,
          extent.largest);
  // A few highlights do not change what white is.
  const bool mostly_up_to_one = is_floating(view.type) && extent.above_one <= view.pixel_count() / 50;
  white_ = mostly_up_to_one ? 1 : white_that_fits(extent.largest);
  if (white_ < 65535 && view.type != ElementType::uint16) return;
  // Cameras put 8, 10, 12 or 14 bits into 16.
  white_ = 255;
  while (white_ < std::min(extent.largest, 65535.0F)) white_ = 4 * white_ + 3;
}

void Photo::read_row(int y, int channel, float* out) const {
  mendfield::read_row(view_, y, channel % colour_channels(view_), out);
  if (view_.type == ElementType::uint8) return;
  const auto step = static_cast<float>(white_ / 255);
  for (int x = 0; x < width(); ++x) out[x] = std::max(out[x] / step, -255.0F);
}

Image<float> Photo::grey() const {
  constexpr std::array<float, 3> kLuma = {0.299F, 0.587F, 0.114F};
  Image<float> luma(height(), width());
  std::vector<float> row(width());
  for (int y = 0; y < height(); ++y) {
    for (int channel = 0; channel < 3; ++channel) {
      read_row(y, channel, row.data());
      for (int x = 0; x < width(); ++x) luma(y, x) += kLuma[channel] * row[x];
    }
  }
  return luma;
}

}  // namespace mendfield::inline core
