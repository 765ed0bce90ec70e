// Turns values into colours, and draws on the result.
#pragma once

#include <span>
#include <string_view>

#include "mendfield/io.h"

namespace mendfield::io {

/// 8-bit RGB.
using Picture = Image<std::uint8_t>;

enum class Ramp {
  grey,
  spectrum,   ///< Red through yellow and green to blue, for depth.
  heat,       ///< Dark through red to pale yellow, for errors and doubt.
  diverging,  ///< Blue through white to red, for signed values.
};

struct ColorScale {
  /// Black for NaN.
  [[nodiscard]] Rgb color(double value) const;

  Ramp ramp = Ramp::grey;
  double low = 0;
  double high = 1;
};

/// From the 1st to the 99th percentile of the finite values of one channel; `heat` starts at 0.
ColorScale fit_scale(const ImageView& values, Ramp ramp);

Picture picture_of_values(const ImageView& values, const ColorScale& scale);

/// Grey, RGB or RGBA of any type. White is 255 for 8 bits, and otherwise 1, 255 or 65535, as the values fit.
Picture picture_of_photo(const ImageView& photo);

/// Averages when it shrinks, and repeats pixels when it enlarges.
Picture resized(const Picture& picture, int height, int width);

}  // namespace mendfield::io
