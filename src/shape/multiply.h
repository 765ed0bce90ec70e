// The matrix product that the shape network spends its time in, with run-time SIMD dispatch.
#pragma once

#include <cstddef>

namespace mendfield {

/// A packed matrix, or the transpose of one.
struct MatrixRef {
  const float* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_step = columns;
  std::size_t column_step = 1;

  [[nodiscard]] MatrixRef transposed() const { return {data, columns, rows, column_step, row_step}; }
};

/// sums += a b, where b and `sums` are packed and have `columns` columns, a multiple of 16.
void add_product(const MatrixRef& a, const float* b, std::size_t columns, float* sums);

}  // namespace mendfield
