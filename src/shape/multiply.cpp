#include "shape/multiply.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shape/multiply.cpp"
#include <hwy/foreach_target.h>

#include "gauss/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::HWY_NAMESPACE {
namespace {

constexpr Wide kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

/// One block of kRows x kVectors sums, held in registers.
template <std::size_t kRows, std::size_t kVectors>
HWY_INLINE void add_block(const MatrixRef& a, std::size_t row, const float* b, std::size_t columns,
                          float* sums) {
  std::array<std::array<hn::Vec<Wide>, kVectors>, kRows> block;
  sums += row * columns;
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    for (std::size_t v = 0; v < kVectors; ++v)
      block[r][v] = hn::LoadU(kFloats, sums + r * columns + v * kLanes);
  }
  const float* left = a.data + row * a.row_step;
  for (std::size_t k = 0; k < a.columns; ++k, left += a.column_step, b += columns) {
#pragma GCC unroll 8
    for (std::size_t r = 0; r < kRows; ++r) {
      const auto factor = hn::Set(kFloats, left[r * a.row_step]);
      for (std::size_t v = 0; v < kVectors; ++v) {
        block[r][v] = hn::MulAdd(factor, hn::LoadU(kFloats, b + v * kLanes), block[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kRows; ++r) {
    for (std::size_t v = 0; v < kVectors; ++v)
      hn::StoreU(block[r][v], kFloats, sums + r * columns + v * kLanes);
  }
}

template <std::size_t kRows, std::size_t kVectors>
void add_strip(MatrixRef a, const float* b, std::size_t columns, float* sums) {
  std::size_t row = 0;
  for (; row + kRows <= a.rows; row += kRows) add_block<kRows, kVectors>(a, row, b, columns, sums);
  for (; row < a.rows; ++row) add_block<1, kVectors>(a, row, b, columns, sums);
}

void multiply(const MatrixRef& a, const float* b, std::size_t columns, float* sums) {
  // AVX-512 has twice the registers.
  constexpr std::size_t kRows = kLanes == 16 ? 8 : 4;
  std::size_t first = 0;
  for (; first + 2 * kLanes <= columns; first += 2 * kLanes)
    add_strip<kRows, 2>(a, b + first, columns, sums + first);
  if (first < columns) add_strip<8, 1>(a, b + first, columns, sums + first);
}

}  // namespace
}  // namespace mendfield::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield {

HWY_EXPORT(multiply);

void add_product(const MatrixRef& a, const float* b, std::size_t columns, float* sums) {
  HWY_DYNAMIC_DISPATCH(multiply)(a, b, columns, sums);
}

}  // namespace mendfield
#endif
