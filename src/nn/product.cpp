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

/// Keeps the compiler from loading a vector again for each of its uses.
HWY_INLINE Vector in_register(Vector value) {
#if HWY_TARGET == HWY_AVX2
  asm("" : "+x"(value.raw));
#endif
  return value;
}

/// Keeps the compiler from taking a pointer apart, and adding its parts again in the innermost loop.
HWY_INLINE const float* whole(const float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

template <class Float>
HWY_INLINE int column_offset(const MatrixRef<Float>& matrix, std::size_t column) {
  return matrix.grouped ? matrix.columns[column / kMaxLanes] + static_cast<int>(column % kMaxLanes)
                        : matrix.columns[column];
}

/// kRows x kVectors sums, which stay in registers.
template <std::size_t kRows, std::size_t kVectors>
struct Block {
  /// Calls `visit(r, v, sum)`, row after row.
  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) {
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) visit(r, v, sums[r][v]);
    }
  }

  /// Adds the product of one column of `a` and one row of `b`.
  HWY_INLINE void add(const float* const (&left)[kRows], std::ptrdiff_t column,
                      const float* const (&right)[kVectors], std::ptrdiff_t row) {
    Vector factors[kVectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) factors[v] = in_register(load(right[v] + row));
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      const Vector factor = splat(left[r][column]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(factor, factors[v], sums[r][v]);
    }
  }

  Vector sums[kRows][kVectors];
};

/// One block after another, for the rows from `row` up to `end`.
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
#pragma GCC unroll 4
  for (std::size_t v = 0; v < kVectors; ++v) {
    const bool in_group = v * kLanes % kMaxLanes != 0;
    right[v] = in_group ? right[v - 1] + kLanes
                        : whole(product.b.data + column_offset(product.b, column + v * kLanes));
    offsets[v] = in_group ? offsets[v - 1] + kLanes : column_offset(out, column + v * kLanes);
  }
  const bool only_adds = finish.addend == out.data && finish.addend_rows.data() == out.rows.data() &&
                         finish.leak == 1 && finish.gains == nullptr && finish.column_biases == nullptr;

  for (; row < end; row += kRows) {
    Block<kRows, kVectors> block;
    const float* left[kRows];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      left[r] = kAdjacent && r > 0 ? left[0] + r : whole(a.data + a.rows[row + r]);
    }
    if (finish.biases != nullptr) {
      block.for_each([&](std::size_t r, std::size_t /*v*/, Vector& sum)
                         HWY_ATTR { sum = splat(finish.biases[row + r]); });
    } else {
      block.for_each([](std::size_t /*r*/, std::size_t /*v*/, Vector& sum) HWY_ATTR { sum = splat(0); });
    }

    for (std::size_t k = 0; k < a.columns.size(); ++k) block.add(left, a.columns[k], right, right_rows[k]);

    float* targets[kRows];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) targets[r] = out.data + out.rows[row + r];
    if (only_adds) {
      block.for_each([&](std::size_t r, std::size_t v, Vector& sum)
                         HWY_ATTR { add_to(sum, targets[r] + offsets[v]); });
      continue;
    }
    const auto addend = [&](std::size_t r, std::size_t v) HWY_ATTR {
      return load(finish.addend + finish.addend_rows[row + r] + offsets[v]);
    };
    const auto bias = [&](std::size_t v)
                          HWY_ATTR { return load(finish.column_biases + column + v * kLanes); };
    if (finish.column_biases != nullptr && finish.addend != nullptr) {
      block.for_each([&](std::size_t r, std::size_t v, Vector& sum)
                         HWY_ATTR { sum += bias(v) + addend(r, v); });
    } else if (finish.column_biases != nullptr) {
      block.for_each([&](std::size_t /*r*/, std::size_t v, Vector& sum) HWY_ATTR { sum += bias(v); });
    } else if (finish.addend != nullptr) {
      block.for_each([&](std::size_t r, std::size_t v, Vector& sum) HWY_ATTR { sum += addend(r, v); });
    }
    const Vector leak = splat(finish.leak);
    if (finish.gains != nullptr) {
      block.for_each([&](std::size_t r, std::size_t v, Vector& sum) HWY_ATTR {
        store(hn::Max(sum, sum * leak) * load(finish.gains + offsets[v]), targets[r] + offsets[v]);
      });
    } else {
      block.for_each([&](std::size_t r, std::size_t v, Vector& sum)
                         HWY_ATTR { store(hn::Max(sum, sum * leak), targets[r] + offsets[v]); });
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
