// The matrix product that every network spends its time in on the CPU. Its matrices are tables of offsets,
// so that a convolution is a product that reads its image in place.
#pragma once

#include <span>
#include <vector>

namespace mendfield::nn {

/// Element (r, c) is data[rows[r] + columns[c]]. Elements may coincide.
template <class Float>
struct MatrixRef {
  Float* data = nullptr;
  std::span<const int> rows{};
  std::span<const int> columns{};
  /// Each entry of `columns` stands for 16 columns that lie side by side.
  bool grouped = false;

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

/// What happens to a product p before it is stored: gain max(s, leak s), where s = p + bias + addend.
/// `addend` and `gains` have the columns' offsets of the result.
struct Finish {
  const float* biases = nullptr;  ///< One for each row.
  const float* addend = nullptr;  ///< It may be the result.
  std::span<const int> addend_rows{};
  float leak = 1;
  const float* gains = nullptr;          ///< One row.
  const float* column_biases = nullptr;  ///< One for each column.
};

constexpr int round_up_to_half_group(int columns) { return (columns + 7) / 8 * 8; }

/// out = a b, finished. The columns of `b` and of `out` lie side by side in groups of 16. The last group may
/// list only 8, and the 8 after them may then be read and written all the same.
void multiply(const MatrixRef<const float>& a, const MatrixRef<const float>& b, const MatrixRef<float>& out,
              const Finish& finish = {});

/// sums += a b. The rows of `sums` may overlap.
inline void add_product(const MatrixRef<const float>& a, const MatrixRef<const float>& b,
                        const MatrixRef<float>& sums) {
  multiply(a, b, sums, {.addend = sums.data, .addend_rows = sums.rows});
}

}  // namespace mendfield::nn
