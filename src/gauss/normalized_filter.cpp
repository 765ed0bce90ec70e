#include "gauss/normalized_filter.h"

#include <algorithm>
#include <cmath>

#include "compute/scratch.h"

namespace mendfield::gauss {
namespace {

void read_trust(const Tiling& tiling, const Tile& tile, const ImageView& trust, float* out) {
  tiling.read(tile, trust, 0, out);
  for (int i = 0; i < tile.count; ++i) {
    if (out[i] >= 0 && out[i] <= 1) continue;
    refuse_trust(out[i], tiling.describe(tile, i));
  }
}

}  // namespace

NormalizedFilter::NormalizedFilter(const Tiling& tiling, const Features& features,
                                   const FilterOptions& options, std::span<const std::uint8_t> wanted) {
  const FeatureReader reader(tiling, features);
  if (options.trust.given()) tiling.require_array("trust", options.trust, 1);
  method_ = options.method.value_or(pick_filter_method(tiling, reader));
  filter_ = make_filter(tiling, reader, method_, options.own_term, wanted);
  before_ = Buffer<float>(tiling.padded_count());
  tiling.parallel([&](const Tile& tile) {
    if (options.trust.given()) return read_trust(tiling, tile, options.trust, &before_[tile.offset]);
    std::fill_n(&before_[tile.offset], tile.padded_count(), 1.0F);
  });
  if (options.normalization != Normalization::none) normalize(tiling, options.normalization);
}

void NormalizedFilter::normalize(const Tiling& tiling, Normalization normalization) {
  const std::vector<float> ones(tiling.plane_size(), 1.0F);
  const auto pass = filter_->start(1);
  tiling.parallel([&](const Tile& tile) { pass->splat(tile, &before_[tile.offset], ones.data()); });
  pass->blur();

  if (normalization != Normalization::symmetric) after_ = Buffer<float>(tiling.padded_count());
  Scratch<float> scratch(tiling.plane_size());
  tiling.parallel([&](const Tile& tile) {
    const int count = tile.padded_count();
    float* sums = scratch.mine();
    std::fill_n(sums, count, 0.0F);
    pass->slice(tile, ones.data(), 1, sums);
    float* gains = &before_[tile.offset];
    if (after_) std::copy_n(gains, count, &after_[tile.offset]);
    if (normalization == Normalization::after) gains = &after_[tile.offset];
    for (int i = 0; i < count; ++i) {
      const float sum = std::max(sums[i], kLeastKernelSum);
      gains[i] *= static_cast<float>(sum > kLeastKernelSum) / (after_ ? sum : std::sqrt(sum));
    }
  });
}

}  // namespace mendfield::gauss
