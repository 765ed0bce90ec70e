// Banded linear maps along one axis. An image is resampled by one for its rows and one for its columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mendfield/image.h"

namespace mendfield::linear {

/// Each output is a weighted sum of consecutive inputs.
class AxisMap {
 public:
  /// Each coarse pixel is the mean of the interval that it covers.
  static AxisMap area(int coarse, int fine);
  /// Keys' cubic (a = -0.5), stretched by the ratio and normalised where the image cuts it off.
  static AxisMap bicubic(int coarse, int fine);
  /// From coarse pixels to the centres of blocks of `block` fine ones: linearly, or from the nearest.
  static AxisMap interpolating(int coarse, int fine, int block, bool nearest);
  /// Linear interpolation at these places, where input k lies at k. Beyond the ends it is the nearest input.
  static AxisMap sampling(int inputs, std::span<const double> places);
  /// The means of blocks of `block` inputs, of which the last may be shorter.
  static AxisMap block_means(int inputs, int block);
  /// Each output is the mean of the inputs that start inside it, or the one that it lies in.
  static AxisMap starting_inside(int inputs, int outputs);

  /// The same map for inputs that are equal within blocks of this size, with one input for each block.
  [[nodiscard]] AxisMap of_blocks(int block) const;
  /// Each row convolved with a triangle of this half-width, mirrored at the ends: M S, where S is symmetric
  /// and positive definite and keeps constants.
  [[nodiscard]] AxisMap smoothed(int half_width) const;
  [[nodiscard]] AxisMap transposed() const;
  /// With the absolute value of each weight.
  [[nodiscard]] AxisMap magnitude() const;

  [[nodiscard]] int inputs() const { return inputs_; }
  [[nodiscard]] int outputs() const { return static_cast<int>(first_inputs_.size()); }
  [[nodiscard]] int first_input(int output) const { return first_inputs_[output]; }
  [[nodiscard]] std::span<const float> weights(int output) const {
    return {weights_.data() + starts_[output], weights_.data() + starts_[output + 1]};
  }

  void apply(const float* in, float* out) const;

 private:
  friend class BandedCholesky;

  explicit AxisMap(int inputs) : inputs_(inputs) {}
  void append(int first_input, std::span<const double> weights);
  void append_sample(double place);

  int inputs_;
  std::vector<int> first_inputs_;
  std::vector<std::size_t> starts_{0};
  std::vector<float> weights_;
};

/// Each channel under `rows` along y and `columns` along x. NaN spreads to every output that weighs it.
Image<float> resampled(const ImageView& image, const AxisMap& rows, const AxisMap& columns);

/// The Cholesky factor of the symmetric, positive definite, banded matrix A B^T.
class BandedCholesky {
 public:
  BandedCholesky(const AxisMap& a, const AxisMap& b);

  /// Solves in place for `count` right-hand sides at once. Entry i of side k is `values[i stride + k step]`.
  void solve(float* values, std::ptrdiff_t stride, std::ptrdiff_t step, int count) const;
  /// The inverse, whose entries fall off quickly beside the diagonal, as far as float32 can see them.
  [[nodiscard]] AxisMap inverse() const;

 private:
  [[nodiscard]] std::size_t at(int row, int column) const {
    return static_cast<std::size_t>(row) * (bandwidth_ + 1) + (row - column);
  }

  int size_;
  int bandwidth_ = 0;
  std::vector<double> lower_;
};

}  // namespace mendfield::linear
