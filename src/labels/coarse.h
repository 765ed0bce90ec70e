// Arrays with fewer pixels than the scene: small scores, wide blurs, and the result of a coarse pass.
#pragma once

#include "core/function_ref.h"
#include "labels/space.h"

namespace mendfield::labels {

/// Cell i along an axis covers the scene's pixels from i scale to (i + 1) scale.
struct Coarse {
  Image<float> values;  ///< Over `cells`.
  Box cells;
  std::array<double, 3> scale{1, 1, 1};
};

/// Adds a row of the scene to `sums`, in which each pixel's channels lie side by side.
using RowAdder = FunctionRef<void(int row, float* sums)>;

Coarse cell_means(const PointGrid& grid, const Triple& cell, int channels, RowAdder add_row);

/// The blurs' cells have sides that divide this, so a window that starts at a multiple shares its cells.
inline constexpr int kLargestCell = 32;

/// A Gaussian blur whose cost does not grow with its width, since it runs on cells of about that size.
Coarse wide_blur(const Space& space, double width, int channels, RowAdder add_row);
Coarse wide_blur(const Space& space, double width, const Image<float>& values);
/// Blurs the cells by another Gaussian.
Coarse blurred_further(const Space& space, const Coarse& coarse, double width);

/// Interpolates a coarse array linearly at the pixels of a box, one row at a time.
class Enlarger {
 public:
  Enlarger(const Coarse& coarse, const Box& box);

  /// Rows and columns count from the box's corner.
  void seek(int row);
  [[nodiscard]] float operator()(int column, int channel) const {
    const Between& between = columns_[column];
    const float* left = &mixed_[between.cell * channels_ + channel];
    return left[0] + between.share * (left[channels_] - left[0]);
  }

 private:
  struct Between {
    int cell = 0;
    float share = 0;  ///< Of the next cell.
  };

  [[nodiscard]] Between locate(int axis, int pixel) const;

  const Coarse& coarse_;
  Box box_;
  int channels_;
  int first_cell_;
  std::vector<Between> columns_;
  std::vector<float> mixed_;  ///< The cells from `first_cell_` on at the row's height, and one more of zeros.
};

Image<float> enlarged(const Coarse& coarse, const Box& box);

}  // namespace mendfield::labels
