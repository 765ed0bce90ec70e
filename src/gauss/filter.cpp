#include "gauss/filter.h"

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"
#include "core/check.h"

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

FilterMethod pick_filter_method(const Tiling& tiling, const FeatureWidths& features) {
  // A separable blur's time grows with its width, and the lattice's falls.
  constexpr float kWidestSeparable = 8;
  constexpr int kMostExactPoints = 4096;
  const bool few = tiling.grid().point_count() <= kMostExactPoints;
  if (features.position_only() && (few || std::ranges::max(features.position_widths()) <= kWidestSeparable)) {
    return FilterMethod::separable;
  }
  return few ? FilterMethod::exact : FilterMethod::lattice;
}

void require_method_fits(const Tiling& tiling, const FeatureWidths& features, FilterMethod method) {
  constexpr int kMostExactPoints = 1 << 19;
  constexpr std::size_t kMostCorners = std::size_t{1} << 29U;
  const std::int64_t points = tiling.grid().point_count();
  const std::size_t corners = tiling.padded_count() * (features.dimensions() + 1);
  require(method != FilterMethod::exact || points <= kMostExactPoints,
          "the exact method takes at most {} points, not {}", kMostExactPoints, points);
  require(method != FilterMethod::separable || features.position_only(),
          "the separable method filters by position alone, and takes no values");
  require(method != FilterMethod::lattice || corners <= kMostCorners,
          "{} points of {} features have {} simplex corners, and the limit is {}", points,
          features.dimensions(), corners, kMostCorners);
}

std::vector<float> separable_taps(double width, int length) {
  constexpr double kReach = 4;
  std::vector<float> taps;
  for (int t = 0; t < length && t < kReach * width + 1; ++t) {
    taps.push_back(static_cast<float>(std::exp(-0.5 * (t / width) * (t / width))));
  }
  return taps;
}

void refuse_trust(float trust, std::string_view where) {
  refuse("trust is {} at {}, and must be in [0, 1]", trust, where);
}

void require_finite_values(std::span<const float> values, std::string_view where) {
  for (const float value : values) require(std::isfinite(value), "the value at {} is {}", where, value);
}

std::unique_ptr<Filter> make_filter(const Tiling& tiling, const FeatureReader& features, FilterMethod method,
                                    bool own_term, std::span<const std::uint8_t> wanted) {
  require_method_fits(tiling, features, method);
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
