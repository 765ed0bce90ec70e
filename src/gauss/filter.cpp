#include "gauss/filter.h"

#include <algorithm>

#include "compute/buffer.h"

namespace mendfield::gauss {
namespace {

/// K - diag(K).
class OffDiagonalFilter final : public Filter {
 public:
  OffDiagonalFilter(std::unique_ptr<Filter> whole, AlignedVector<float> diagonal)
      : diagonal_(std::move(diagonal)), whole_(std::move(whole)) {}

  [[nodiscard]] std::unique_ptr<FilterPass> start(std::size_t stride) const override {
    return std::make_unique<Pass>(diagonal_, whole_->start(stride), stride);
  }

 private:
  class Pass final : public FilterPass {
   public:
    Pass(std::span<const float> diagonal, std::unique_ptr<FilterPass> whole, std::size_t stride)
        : diagonal_(diagonal), whole_(std::move(whole)), stride_(stride), own_(diagonal.size() * stride) {}

    void splat(const Tile& tile, const float* gains, const float* rows) override {
      whole_->splat(tile, gains, rows);
      float* own = &own_[tile.offset * stride_];
      scale_rows(rows, gains, tile.count, stride_, own);
      scale_rows(own, &diagonal_[tile.offset], tile.count, stride_, own);
    }

    void blur() override { whole_->blur(); }

    void slice(const Tile& tile, const float* gains, float weight, float* rows) override {
      whole_->slice(tile, gains, weight, rows);
      add_scaled_rows(&own_[tile.offset * stride_], gains, -weight, tile.count, stride_, rows);
    }

   private:
    std::span<const float> diagonal_;
    std::unique_ptr<FilterPass> whole_;
    std::size_t stride_;
    Buffer<float> own_;
  };

  AlignedVector<float> diagonal_;
  std::unique_ptr<Filter> whole_;
};

}  // namespace

FilterMethod pick_filter_method(const Tiling& tiling, const FeatureReader& features) {
  // A separable blur's time grows with its width, and the lattice's falls.
  constexpr float kWidestSeparable = 8;
  constexpr int kMostExactPoints = 4096;
  const bool few = tiling.grid().point_count() <= kMostExactPoints;
  if (features.position_only() && (few || std::ranges::max(features.position_widths()) <= kWidestSeparable)) {
    return FilterMethod::separable;
  }
  return few ? FilterMethod::exact : FilterMethod::lattice;
}

std::unique_ptr<Filter> make_filter(const Tiling& tiling, const FeatureReader& features, FilterMethod method,
                                    bool own_term, std::span<const std::uint8_t> wanted) {
  if (method == FilterMethod::exact) return make_exact_filter(tiling, features, own_term, wanted);
  AlignedVector<float> diagonal(own_term ? 0 : tiling.padded_count(), 1.0F);
  auto whole = method == FilterMethod::separable
                   ? make_separable_filter(tiling, features)
                   : make_lattice_filter(tiling, features, own_term ? nullptr : &diagonal);
  if (own_term) return whole;
  return std::make_unique<OffDiagonalFilter>(std::move(whole), std::move(diagonal));
}

void scale_rows(const float* rows, const float* gains, int count, std::size_t stride, float* out) {
  if (stride == 1) {
    for (int i = 0; i < count; ++i) out[i] = gains[i] * rows[i];
    return;
  }
  for (int i = 0; i < count; ++i, rows += stride, out += stride) {
    const float gain = gains[i];
    for (std::size_t c = 0; c < stride; ++c) out[c] = gain * rows[c];
  }
}

void add_scaled_rows(const float* rows, const float* gains, float weight, int count, std::size_t stride,
                     float* out) {
  if (stride == 1) {
    for (int i = 0; i < count; ++i) out[i] += weight * gains[i] * rows[i];
    return;
  }
  for (int i = 0; i < count; ++i, rows += stride, out += stride) {
    const float gain = weight * gains[i];
    for (std::size_t c = 0; c < stride; ++c) out[c] += gain * rows[c];
  }
}

}  // namespace mendfield::gauss
