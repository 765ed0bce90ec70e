// G = diag(after) K diag(before): a filter with its normalisation and its points' trust.
#pragma once

#include "compute/buffer.h"
#include "gauss/filter.h"

namespace mendfield::gauss {

class NormalizedFilter {
 public:
  /// `wanted` is as in `make_exact_filter`. It suits only normalisations that need no other point's sum.
  NormalizedFilter(const Tiling& tiling, const Features& features, const FilterOptions& options,
                   std::span<const std::uint8_t> wanted = {});

  [[nodiscard]] FilterMethod method() const { return method_; }

  /// A FilterPass with the gains filled in.
  class Pass {
   public:
    Pass(const NormalizedFilter& filter, std::size_t stride)
        : before_(filter.before_.data()),
          after_(filter.after_ ? filter.after_.data() : before_),
          pass_(filter.filter_->start(stride)) {}

    void splat(const Tile& tile, const float* rows) { pass_->splat(tile, before_ + tile.offset, rows); }
    void blur() { pass_->blur(); }
    void slice(const Tile& tile, float weight, float* rows) {
      pass_->slice(tile, after_ + tile.offset, weight, rows);
    }
    /// With one more factor for each of the tile's points, which it overwrites.
    void slice(const Tile& tile, float* factors, float weight, float* rows) {
      for (int i = 0; i < tile.padded_count(); ++i) factors[i] *= after_[tile.offset + i];
      pass_->slice(tile, factors, weight, rows);
    }
    void finish_before(const Tile& tile) { pass_->finish_before(tile); }

   private:
    const float* before_;
    const float* after_;
    std::unique_ptr<FilterPass> pass_;
  };

 private:
  void normalize(const Tiling& tiling, Normalization normalization);

  FilterMethod method_;
  std::unique_ptr<Filter> filter_;
  Buffer<float> before_;
  Buffer<float> after_;  ///< Empty if equal to `before_`.
};

/// G values, for an array over the grid. Throws InvalidInput at a value that is not finite.
Image<float> filter_array(const Tiling& tiling, const NormalizedFilter& filter, const ImageView& values);

}  // namespace mendfield::gauss
