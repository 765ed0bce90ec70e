// How large a mask's shapes are, as one length that holes hardly change.
#pragma once

#include <optional>

#include "shape/hole.h"

namespace mendfield::shape {

/// The area of all but the largest class over the length of the borders, among known pixels. None if no
/// border is known.
std::optional<double> thickness_of(const Canvas& canvas);

/// Of a model's masks.
struct ThicknessRange {
  static ThicknessRange of(std::span<const Canvas> masks);

  [[nodiscard]] bool holds(double thickness) const { return thickness >= least && thickness <= most; }

  double least = 1;
  double usual = 1;
  double most = 1;
};

}  // namespace mendfield::shape
