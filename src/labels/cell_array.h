// Arrays with fewer pixels than the problem: small scores, wide blurs, and the result of a coarse pass.
#pragma once

#include "core/function_ref.h"
#include "labels/space.h"

namespace mendfield::labels {

/// Cell i along an axis covers the problem's pixels from origin + i scale to origin + (i + 1) scale.
struct CellArray {
  Image<float> values;  ///< Over `cells`.
  GridBox cells;
  std::array<double, 3> scale{1, 1, 1};
  std::array<double, 3> origin{};
};

/// Adds a row of the problem to `sums`, in which each pixel's channels lie side by side.
using RowAdder = FunctionRef<void(int row, float* sums)>;

CellArray cell_means(const PointGrid& grid, const Triple& cell, int channels, RowAdder add_row);
CellArray cell_means(const PointGrid& grid, const Triple& cell, const Image<float>& values);

/// The blurs' cells have sides that divide this, so a window that starts at a multiple shares its cells.
inline constexpr int kLargestCell = 32;

/// A Gaussian blur whose cost does not grow with its width, since it runs on cells of about that size.
CellArray wide_blur(const Space& space, double width, int channels, RowAdder add_row);
CellArray wide_blur(const Space& space, double width, const Image<float>& values);
/// Blurs the cells by another Gaussian.
CellArray blurred_further(const Space& space, const CellArray& array, double width);

/// Interpolates the cells linearly at the pixels of a box, one row at a time.
class Enlarger {
 public:
  Enlarger(const CellArray& array, const GridBox& box);

  /// Rows and columns count from the box's corner.
  void seek(int row);
  [[nodiscard]] float operator()(int column, int channel) const {
    const Between& between = columns_[column];
    const float* left = &mixed_[between.cell * channels_ + channel];
    return left[0] + between.share * (left[channels_] - left[0]);
  }

 private:
  /// One pixel's taps along an axis, laid out for the inner loop.
  struct Between {
    int cell = 0;
    float share = 0;  ///< Of the next cell.
  };

  static std::vector<Between> taps_along(int axis, const CellArray& array, const GridBox& box);

  const CellArray& array_;
  std::vector<Between> slices_;
  std::vector<Between> rows_;
  std::vector<Between> columns_;  ///< Their cells count from `first_cell_`.
  int channels_;
  int first_cell_;
  std::vector<float> mixed_;  ///< The cells from `first_cell_` on at the row's height, and one more of zeros.
};

Image<float> enlarged(const CellArray& array, const GridBox& box);

}  // namespace mendfield::labels
