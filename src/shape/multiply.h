// The matrix product that the shape network spends its time in. Its matrices are tables of offsets, so that a
// convolution is a product that reads its image in place.
#pragma once

#include <span>
#include <vector>

namespace mendfield::shape {

/// Element (r, c) is data[rows[r] + columns[c]]. Elements may coincide.
template <class Float>
struct MatrixRef {
  Float* data;
  std::span<const int> rows;
  std::span<const int> columns;

  [[nodiscard]] MatrixRef transposed() const { return {data, columns, rows}; }
};

struct MatrixLayout {
  /// Row after row.
  static MatrixLayout packed(int row_count, int column_count);

  [[nodiscard]] MatrixRef<const float> read(const float* data) const { return {data, rows, columns}; }
  [[nodiscard]] MatrixRef<float> write(float* data) const { return {data, rows, columns}; }

  std::vector<int> rows;
  std::vector<int> columns;
};

/// sums += a b. The columns of `b` and of `sums` lie side by side in groups of 16.
void add_product(const MatrixRef<const float>& a, const MatrixRef<const float>& b,
                 const MatrixRef<float>& sums);

}  // namespace mendfield::shape
