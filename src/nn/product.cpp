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

/// One block of kRows x kVectors sums at a time, held in registers, for the rows from `row` up to `end`.
template <std::size_t kRows, std::size_t kVectors, bool kAdjacent>
HWY_NOINLINE void multiply_blocks(const Product& product, std::size_t row, std::size_t end,
                                  std::size_t column) {
  // Copies, which the stores cannot change.
  const MatrixRef<const float> a = product.a;
  const MatrixRef<float> out = product.out;
  const Finish finish = product.finish;
  const int* const right_rows = product.b.rows.data();
  const float* right[kVectors];
  std::ptrdiff_t offsets[kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) {
    right[v] = product.b.data + column_offset(product.b, column + v * kLanes);
    offsets[v] = column_offset(out, column + v * kLanes);
  }
  const bool only_adds = finish.addend == out.data && finish.addend_rows.data() == out.rows.data() &&
                         finish.leak == 1 && finish.gains == nullptr && finish.column_biases == nullptr;

  for (; row < end; row += kRows) {
    Vector block[kRows][kVectors];
    const float* left[kRows];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      left[r] = kAdjacent ? a.data + a.rows[row] + r : a.data + a.rows[row + r];
      const Vector bias = splat(finish.biases != nullptr ? finish.biases[row + r] : 0);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) block[r][v] = bias;
    }
    for (std::size_t k = 0; k < a.columns.size(); ++k) {
      Vector factors[kVectors];
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) factors[v] = load(right[v] + right_rows[k]);
#pragma GCC unroll 8
      for (std::size_t r = 0; r < kRows; ++r) {
        const Vector factor = splat(left[r][a.columns[k]]);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) block[r][v] = hn::MulAdd(factor, factors[v], block[r][v]);
      }
    }

    if (only_adds) {
#pragma GCC unroll 8
      for (std::size_t r = 0; r < kRows; ++r) {
        float* const first = out.data + out.rows[row + r];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) add_to(block[r][v], first + offsets[v]);
      }
      continue;
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      float* const first = out.data + out.rows[row + r];
      const float* const addend =
          finish.addend != nullptr ? finish.addend + finish.addend_rows[row + r] : nullptr;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        Vector sum = block[r][v];
        if (finish.column_biases != nullptr) {
          const Vector bias = load(finish.column_biases + column + v * kLanes);
          sum += addend != nullptr ? bias + load(addend + offsets[v]) : bias;
          store(hn::Max(sum, sum * splat(finish.leak)), first + offsets[v]);
          continue;
        }
        if (addend != nullptr) sum += load(addend + offsets[v]);
        sum = hn::Max(sum, sum * splat(finish.leak));
        store(finish.gains != nullptr ? sum * load(finish.gains + offsets[v]) : sum, first + offsets[v]);
      }
    }
  }
}

template <std::size_t kRows, std::size_t kVectors>
void multiply_strip(const Product& product, std::size_t column) {
  const std::size_t rows = product.a.rows.size();
  std::size_t tall = rows / kRows * kRows;
  // A single row waits for each of its sums, so 4 + 4 is faster than 6 + 1 + 1.
  if (kRows == 6 && tall > 0 && (rows - tall) / 2 == 1) tall -= kRows;
  const std::size_t fours = tall + (rows - tall) / 4 * 4;
  product.adjacent ? multiply_blocks<kRows, kVectors, true>(product, 0, tall, column)
                   : multiply_blocks<kRows, kVectors, false>(product, 0, tall, column);
  if (tall < fours) multiply_blocks<4, kVectors, false>(product, tall, fours, column);
  if (fours < rows) multiply_blocks<1, kVectors, false>(product, fours, rows, column);
}

void multiply_strips(const MatrixRef<const float>& a, const MatrixRef<const float>& b,
                     const MatrixRef<float>& out, const Finish& finish) {
  const auto apart = [](int row, int next) { return next != row + 1; };
  const Product product{a, b, out, finish, std::ranges::adjacent_find(a.rows, apart) == a.rows.end()};
  const std::size_t columns = b.columns.size() * (b.grouped ? kMaxLanes : 1);
  for (std::size_t column = 0; column < columns;) {
    const std::size_t left = (columns - column + kLanes - 1) / kLanes;
    // AVX-512 has twice the registers.
    if constexpr (kLanes == 16) {
      const std::size_t vectors = left == 4 ? 2 : std::min<std::size_t>(left, 3);
      (vectors == 3   ? multiply_strip<8, 3>
       : vectors == 2 ? multiply_strip<8, 2>
                      : multiply_strip<8, 1>)(product, column);
      column += vectors * kLanes;
    } else {
      if constexpr (kLanes == 8) {
        if (left == 1) return multiply_strip<8, 1>(product, column);
        if (left == 3) return multiply_strip<4, 3>(product, column);
      }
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
