#include "io/picture.h"

#include <cmath>

#include "io/pixels.h"
#include "linear/axis_map.h"

namespace mendfield::io {
namespace {

std::span<const Rgb> stops_of(Ramp ramp) {
  static constexpr std::array<Rgb, 2> kGrey = {{{0, 0, 0}, {255, 255, 255}}};
  static constexpr std::array<Rgb, 7> kSpectrum = {{{160, 20, 50},
                                                    {235, 95, 45},
                                                    {250, 190, 75},
                                                    {225, 240, 140},
                                                    {95, 200, 150},
                                                    {45, 135, 200},
                                                    {75, 60, 160}}};
  static constexpr std::array<Rgb, 5> kHeat = {
      {{25, 20, 60}, {105, 30, 120}, {200, 60, 85}, {250, 150, 35}, {255, 250, 180}}};
  static constexpr std::array<Rgb, 3> kDiverging = {{{35, 90, 180}, {250, 250, 250}, {190, 35, 40}}};
  if (ramp == Ramp::grey) return kGrey;
  if (ramp == Ramp::spectrum) return kSpectrum;
  if (ramp == Ramp::heat) return kHeat;
  return kDiverging;
}

double white_of(const ImageView& photo) {
  if (photo.type == ElementType::uint8) return 255;
  if (photo.type == ElementType::uint16) return 65535;
  // Noise and overshoot may pass white.
  const double bright = fit_scale(photo, Ramp::grey).high / 2;
  return bright <= 1 ? 1 : bright <= 255 ? 255 : 65535;
}

linear::AxisMap resizing(int from, int to) {
  return to < from ? linear::AxisMap::area(to, from) : linear::AxisMap::interpolating(from, to, 1, true);
}

}  // namespace

Rgb ColorScale::color(double value) const {
  if (std::isnan(value)) return {};
  const auto stops = stops_of(ramp);
  const double share =
      high == low ? (value > low ? 1 : 0) : std::clamp((value - low) / (high - low), 0.0, 1.0);
  const double position = share * static_cast<double>(stops.size() - 1);
  const auto before = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  Rgb mixed{};
  for (int c = 0; c < 3; ++c) {
    const double level =
        std::lerp(stops[before][c], stops[before + 1][c], position - static_cast<double>(before));
    mixed[c] = static_cast<std::uint8_t>(std::lround(level));
  }
  return mixed;
}

ColorScale fit_scale(const ImageView& values, Ramp ramp) {
  const Image<float> plane = read_channel<float>(values);
  std::vector<float> finite;
  // Measured pixels have no doubt, and are most of a map.
  std::ranges::copy_if(plane.elements(), std::back_inserter(finite), [&](float value) {
    return std::isfinite(value) && (ramp != Ramp::heat || value > 0);
  });
  if (finite.empty()) return {ramp};
  const auto percentile = [&](std::ptrdiff_t percent) {
    const auto place = finite.begin() + (std::ssize(finite) - 1) * percent / 100;
    std::ranges::nth_element(finite, place);
    return *place;
  };
  return {ramp, ramp == Ramp::heat ? 0 : percentile(1), percentile(99)};
}

Picture picture_of_values(const ImageView& values, const ColorScale& scale) {
  Picture picture(values.height, values.width, 3);
  std::vector<float> row(values.width);
  for (int y = 0; y < values.height; ++y) {
    read_row(values, y, 0, row.data());
    for (int x = 0; x < values.width; ++x) std::ranges::copy(scale.color(row[x]), &picture(y, x));
  }
  return picture;
}

Picture picture_of_photo(const ImageView& photo) {
  require_image("the photo", photo);
  const double gain = 255 / white_of(photo);
  Picture picture(photo.height, photo.width, 3);
  std::vector<float> row(photo.width);
  for (int y = 0; y < photo.height; ++y) {
    for (int c = 0; c < 3; ++c) {
      read_row(photo, y, c % color_channels(photo), row.data());
      for (int x = 0; x < photo.width; ++x) {
        picture(y, x, c) =
            row[x] > 0 ? static_cast<std::uint8_t>(std::rint(std::min(row[x] * gain, 255.0))) : 0;
      }
    }
  }
  return picture;
}

Picture resized(const Picture& picture, int height, int width) {
  if (picture.height() == height && picture.width() == width) return picture;
  const Image<float> levels =
      resampled(picture, resizing(picture.height(), height), resizing(picture.width(), width));
  Picture result(height, width, picture.channels());
  std::ranges::transform(levels.elements(), result.elements().begin(),
                         [](float level) { return static_cast<std::uint8_t>(std::rint(level)); });
  return result;
}

}  // namespace mendfield::io
