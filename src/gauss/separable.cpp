// A Gaussian on position alone is a product of one Gaussian per axis.
#include <algorithm>
#include <array>

#include "compute/scratch.h"
#include "gauss/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gauss/separable.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gauss::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

/// out[i] = sum over t of taps[|t|] in[i + t step], for `count` rounded up to 4 kMaxLanes.
void convolve(const float* in, std::size_t step, std::span<const float> taps, std::size_t count, float* out) {
  constexpr Floats kFloats;
  constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
  for (std::size_t i = 0; i < count; i += 4 * kLanes) {
    std::array<hn::Vec<Floats>, 4> sums;
    for (int v = 0; v < 4; ++v) sums[v] = hn::LoadU(kFloats, in + i + v * kLanes) * hn::Set(kFloats, taps[0]);
    for (std::size_t t = 1; t < taps.size(); ++t) {
      for (int v = 0; v < 4; ++v) {
        const float* centre = in + i + v * kLanes;
        const auto pair = hn::LoadU(kFloats, centre - t * step) + hn::LoadU(kFloats, centre + t * step);
        sums[v] = hn::MulAdd(pair, hn::Set(kFloats, taps[t]), sums[v]);
      }
    }
    for (int v = 0; v < 4; ++v) hn::Store(sums[v], kFloats, out + i + v * kLanes);
  }
}

}  // namespace
}  // namespace mendfield::gauss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gauss {
namespace {

HWY_EXPORT(convolve);

/// Blurs an array of outer x length x inner floats along its middle axis, in place, strip by strip.
void blur_axis(float* values, std::size_t outer, std::size_t length, std::size_t inner,
               std::span<const float> taps) {
  constexpr std::size_t kOverrun = std::size_t{4} * kMaxLanes;
  constexpr std::size_t kFloatsPerTask = 16384;
  const std::size_t strip = std::min<std::size_t>(inner, 64);
  const std::size_t strips = (inner + strip - 1) / strip;
  const std::size_t margin = (taps.size() - 1) * strip;
  Scratch<float> inputs(length * strip + 2 * margin + kOverrun);
  Scratch<float> outputs(length * strip + kOverrun);
  const auto grain = static_cast<std::int64_t>(std::max<std::size_t>(1, kFloatsPerTask / (length * strip)));
  parallel_ranges(static_cast<std::int64_t>(outer * strips), grain, [&](std::size_t piece, std::size_t end) {
    float* in = inputs.mine() + margin;
    float* out = outputs.mine();
    for (; piece < end; ++piece) {
      const std::size_t first = piece % strips * strip;
      const std::size_t size = std::min(strip, inner - first);
      float* corner = values + piece / strips * length * inner + first;
      // A strip that spans the inner axis is one run in memory.
      const std::size_t runs = size == inner ? 1 : length;
      const std::size_t run = length * size / runs;
      std::fill(in - margin, in, 0.0F);
      for (std::size_t i = 0; i < runs; ++i) std::copy_n(corner + i * inner, run, in + i * run);
      std::fill_n(in + length * size, margin + kOverrun, 0.0F);
      HWY_DYNAMIC_DISPATCH(convolve)(in, size, taps, length * size, out);
      for (std::size_t i = 0; i < runs; ++i) std::copy_n(out + i * run, run, corner + i * inner);
    }
  });
}

class SeparableFilter final : public Filter {
 public:
  SeparableFilter(const Tiling& tiling, std::span<const float> widths)
      : tiling_(tiling), lengths_{tiling.grid().width, tiling.grid().height, tiling.grid().slices} {
    for (std::size_t axis = 0; axis < widths.size(); ++axis)
      taps_[axis] = separable_taps(widths[axis], lengths_[axis]);
  }

  [[nodiscard]] std::unique_ptr<FilterPass> start(std::size_t stride) const override {
    return std::make_unique<Pass>(*this, stride);
  }

 private:
  class Pass final : public FilterPass {
   public:
    Pass(const SeparableFilter& filter, std::size_t stride)
        : filter_(filter), stride_(stride), values_(filter.tiling_.grid().point_count() * stride) {}

    void splat(const Tile& tile, const float* gains, const float* rows) override {
      filter_.tiling_.for_each_row(tile, [&](int row, int at) {
        scale_rows(rows + at * stride_, gains + at, tile.width, stride_, values_of(tile, row));
      });
    }

    void blur() override {
      std::size_t outer = filter_.tiling_.grid().point_count();
      std::size_t inner = stride_;
      for (int axis = 0; axis < 3; ++axis) {
        const std::size_t length = filter_.lengths_[axis];
        outer /= length;
        if (filter_.taps_[axis].size() > 1)
          blur_axis(values_.data(), outer, length, inner, filter_.taps_[axis]);
        inner *= length;
      }
    }

    void slice(const Tile& tile, const float* gains, float weight, float* rows) override {
      filter_.tiling_.for_each_row(tile, [&](int row, int at) {
        add_scaled_rows(values_of(tile, row), gains + at, weight, tile.width, stride_, rows + at * stride_);
      });
    }

   private:
    float* values_of(const Tile& tile, int row) {
      return &values_[filter_.tiling_.first_point(tile, row) * stride_];
    }

    const SeparableFilter& filter_;
    std::size_t stride_;
    Buffer<float> values_;  ///< In the grid's order.
  };

  const Tiling& tiling_;
  std::array<int, 3> lengths_;
  std::array<std::vector<float>, 3> taps_;  ///< From the centre outwards, along x, y and z.
};

}  // namespace

std::unique_ptr<Filter> make_separable_filter(const Tiling& tiling, const FeatureReader& features) {
  return std::make_unique<SeparableFilter>(tiling, features.position_widths());
}

}  // namespace mendfield::gauss
#endif
