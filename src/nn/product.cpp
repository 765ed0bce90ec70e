#include "nn/product.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/product.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::nn::HWY_NAMESPACE {
namespace {

using namespace compute::HWY_NAMESPACE;

struct Product {
  const MatrixRef<const float>& a;
  const MatrixRef<const float>& b;
  const MatrixRef<float>& out;
  const Finish& finish;
  bool adjacent;  ///< Whether the rows of `a` follow each other, which spares a register for each.
};

template <class Float>
HWY_INLINE int column_offset(const MatrixRef<Float>& matrix, std::size_t column) {
  return matrix.grouped ? matrix.columns[column / kMaxLanes] + static_cast<int>(column % kMaxLanes)
                        : matrix.columns[column];
}

/// One block of kRows x kVectors sums, held in registers.
template <std::size_t kRows, std::size_t kVectors, bool kAdjacent>
HWY_NOINLINE void multiply_block(const Product& product, std::size_t row, std::size_t column) {
  const auto& [a, b, out, shared_finish, adjacent] = product;
  Vector block[kRows][kVectors];
  const float* left[kRows];
  const float* right[kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) right[v] = b.data + column_offset(b, column + v * kLanes);
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    left[r] = kAdjacent ? a.data + a.rows[row] + r : a.data + a.rows[row + r];
    const Vector bias = splat(shared_finish.biases != nullptr ? shared_finish.biases[row + r] : 0);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) block[r][v] = bias;
  }
  for (std::size_t k = 0; k < a.columns.size(); ++k) {
    Vector factors[kVectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) factors[v] = load(right[v] + b.rows[k]);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      const Vector factor = splat(left[r][a.columns[k]]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) block[r][v] = hn::MulAdd(factor, factors[v], block[r][v]);
    }
  }

  // Copies, which the stores cannot change.
  const Finish finish = shared_finish;
  const MatrixRef<float> target = out;
  int offsets[kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) offsets[v] = column_offset(target, column + v * kLanes);
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    float* const first = target.data + target.rows[row + r];
    const float* const addend =
        finish.addend != nullptr ? finish.addend + finish.addend_rows[row + r] : nullptr;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      Vector sum = block[r][v];
      if (addend != nullptr) sum += load(addend + offsets[v]);
      sum = hn::Max(sum, sum * splat(finish.leak));
      store(finish.gains != nullptr ? sum * load(finish.gains + offsets[v]) : sum, first + offsets[v]);
    }
  }
}

template <std::size_t kRows, std::size_t kVectors>
void multiply_strip(const Product& product, std::size_t column) {
  const std::size_t rows = product.a.rows.size();
  std::size_t row = 0;
  for (; row + kRows <= rows; row += kRows) {
    product.adjacent ? multiply_block<kRows, kVectors, true>(product, row, column)
                     : multiply_block<kRows, kVectors, false>(product, row, column);
  }
  for (; row + 4 <= rows; row += 4) multiply_block<4, kVectors, false>(product, row, column);
  for (; row < rows; ++row) multiply_block<1, kVectors, false>(product, row, column);
}

void multiply_strips(const MatrixRef<const float>& a, const MatrixRef<const float>& b,
                     const MatrixRef<float>& out, const Finish& finish) {
  const auto apart = [](int row, int next) { return next != row + 1; };
  const Product product{a, b, out, finish, std::ranges::adjacent_find(a.rows, apart) == a.rows.end()};
  const std::size_t columns = b.columns.size() * (b.grouped ? kMaxLanes : 1);
  for (std::size_t column = 0; column < columns;) {
    const std::size_t left = (columns - column) / kLanes;
    // AVX-512 has twice the registers.
    if constexpr (kLanes == 16) {
      const std::size_t vectors = left == 4 ? 2 : std::min<std::size_t>(left, 3);
      (vectors == 3   ? multiply_strip<8, 3>
       : vectors == 2 ? multiply_strip<8, 2>
                      : multiply_strip<8, 1>)(product, column);
      column += vectors * kLanes;
    } else {
      multiply_strip<6, 2>(product, column);
      column += std::size_t{2} * kLanes;
    }
  }
}

}  // namespace
}  // namespace mendfield::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::nn {

MatrixLayout MatrixLayout::packed(int row_count, int column_count) {
  MatrixLayout layout{std::vector<int>(row_count), std::vector<int>(column_count)};
  for (int row = 0; row < row_count; ++row) layout.rows[row] = row * column_count;
  for (int column = 0; column < column_count; ++column) layout.columns[column] = column;
  return layout;
}

HWY_EXPORT(multiply_strips);
void multiply(const MatrixRef<const float>& a, const MatrixRef<const float>& b, const MatrixRef<float>& out,
              const Finish& finish) {
  HWY_DYNAMIC_DISPATCH(multiply_strips)(a, b, out, finish);
}

}  // namespace mendfield::nn
#endif
