#include "shape/multiply.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shape/multiply.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::shape::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

using Factor = MatrixRef<const float>;

constexpr Floats kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

/// One block of kRows x kVectors sums, held in registers.
template <std::size_t kRows, std::size_t kVectors>
HWY_NOINLINE void add_block(const Factor& a, const Factor& b, const MatrixRef<float>& sums, std::size_t row,
                            std::size_t column) {
  std::array<std::array<hn::Vec<Floats>, kVectors>, kRows> block;
  std::array<const float*, kRows> left;      // NOLINT(*-member-init)
  std::array<const float*, kVectors> right;  // NOLINT(*-member-init)
  for (std::size_t v = 0; v < kVectors; ++v) right[v] = b.data + b.columns[column + v * kLanes];
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    left[r] = a.data + a.rows[row + r];
    for (std::size_t v = 0; v < kVectors; ++v) block[r][v] = hn::Zero(kFloats);
  }
  for (std::size_t k = 0; k < a.columns.size(); ++k) {
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      const auto factor = hn::Set(kFloats, left[r][a.columns[k]]);
      for (std::size_t v = 0; v < kVectors; ++v) {
        block[r][v] = hn::MulAdd(factor, hn::LoadU(kFloats, right[v] + b.rows[k]), block[r][v]);
      }
    }
  }
  float* const data = sums.data;
  std::array<int, kVectors> offsets;  // NOLINT(*-member-init)
  for (std::size_t v = 0; v < kVectors; ++v) offsets[v] = sums.columns[column + v * kLanes];
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    float* const first = data + sums.rows[row + r];
    for (std::size_t v = 0; v < kVectors; ++v) {
      hn::StoreU(hn::LoadU(kFloats, first + offsets[v]) + block[r][v], kFloats, first + offsets[v]);
    }
  }
}

/// Takes as many strips of kVectors as fit from `column` on, and returns the first column that is left.
template <std::size_t kRows, std::size_t kVectors>
std::size_t add_strips(const Factor& a, const Factor& b, const MatrixRef<float>& sums, std::size_t column) {
  for (; column + kVectors * kLanes <= b.columns.size(); column += kVectors * kLanes) {
    std::size_t row = 0;
    for (; row + kRows <= a.rows.size(); row += kRows) add_block<kRows, kVectors>(a, b, sums, row, column);
    for (; row < a.rows.size(); ++row) add_block<1, kVectors>(a, b, sums, row, column);
  }
  return column;
}

void multiply(const Factor& a, const Factor& b, const MatrixRef<float>& sums) {
  // AVX-512 has twice the registers.
  if constexpr (kLanes == 16) {
    add_strips<8, 1>(a, b, sums, add_strips<8, 2>(a, b, sums, add_strips<4, 4>(a, b, sums, 0)));
  } else {
    add_strips<6, 2>(a, b, sums, 0);
  }
}

}  // namespace
}  // namespace mendfield::shape::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::shape {

HWY_EXPORT(multiply);

MatrixLayout MatrixLayout::packed(int row_count, int column_count) {
  MatrixLayout layout{std::vector<int>(row_count), std::vector<int>(column_count)};
  for (int row = 0; row < row_count; ++row) layout.rows[row] = row * column_count;
  for (int column = 0; column < column_count; ++column) layout.columns[column] = column;
  return layout;
}

void add_product(const MatrixRef<const float>& a, const MatrixRef<const float>& b,
                 const MatrixRef<float>& sums) {
  HWY_DYNAMIC_DISPATCH(multiply)(a, b, sums);
}

}  // namespace mendfield::shape
#endif
