// Where a network's output lies on its photo, which may have been stretched or padded to fit the network.
#pragma once

#include <map>

#include "labels/guide.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

/// Along y and x, cell i of the scores covers the photo from origin + i cell to origin + (i + 1) cell.
struct Placement {
  static Placement over_photo(const PointGrid& given, const PointGrid& photo, Padding padding);
  static Placement in_box(const PointGrid& given, const MaskBox& box);

  [[nodiscard]] double to_photo(int axis, double cells) const { return origin[axis] + cells * cell[axis]; }
  [[nodiscard]] double to_cells(int axis, double pixels) const {
    return (pixels - origin[axis]) / cell[axis];
  }

  std::array<double, 2> origin{};
  std::array<double, 2> cell{1, 1};
};

/// Finds the padding under which the scores' borders lie on the photo's edges.
class PaddingJudge {
 public:
  PaddingJudge(const GuideReader& guide, const PointGrid& given);

  /// Weighs the borders in a rectangle of the scores' labels.
  void add_borders(const Image<std::int32_t>& labels, int top, int left);
  /// Throws InvalidInput, naming the choices, unless one is clearly the best.
  [[nodiscard]] Padding decide(Job& job) const;

 private:
  static constexpr std::size_t kChoices = 3;

  /// What one padding makes of the steps of a stretch.
  struct Sighting {
    std::array<float, 4> rise{};  ///< The guide on the higher label's side less that on the other, summed.
    int on_rim = 0;               ///< Steps on the photo's own rim, where no edge can show.
    int outside = 0;
  };
  /// The border between two labels within one block of the photo.
  struct Stretch {
    int steps = 0;
    std::array<Sighting, kChoices> under{};
  };

  /// From `before` to `after` along the axis, at a point that is measured in cells.
  void add_step(std::array<double, 2> point, int axis, std::int32_t before, std::int32_t after);
  /// How much better the borders fit under one padding than under another, in standard errors.
  [[nodiscard]] double lead(std::size_t one, std::size_t other) const;

  PointGrid given_;
  PointGrid photo_;
  std::array<Placement, kChoices> placements_;
  int shrink_;
  Image<float> small_guide_;  ///< Means over squares of `shrink_` pixels.
  std::map<std::array<std::int32_t, 4>, Stretch> stretches_;
};

}  // namespace mendfield::labels
