// A Gaussian filter as three operations. Mean field slices, updates and splats one tile while it is in the
// cache, and blurs between sweeps.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "gauss/features.h"
#include "gauss/tiling.h"

namespace mendfield::gauss {

/// A squared distance beyond this gives a weight below 2^-23, which the exact method may leave out.
inline constexpr float kExactReach = 32;
/// A smaller sum of weights is rounding error left by taking the own term out. Such a point gets no message.
inline constexpr float kLeastKernelSum = 1e-5F;

/// The floats that a point's `channels` values take in a tile: 1, 4 or a multiple of 8.
constexpr std::size_t row_stride(int channels) {
  if (channels <= 4) return channels == 1 ? 1 : 4;
  return (static_cast<std::size_t>(channels) + 7) / 8 * 8;
}

/// The memory for filtering rows of one stride, again and again. Different tiles may be sliced and
/// splatted at once, provided that no tile is sliced after it was splatted and before the next blur.
/// `rows` and `gains` hold the tile's padded count; the padding's values do not matter.
class FilterPass {
 public:
  virtual ~FilterPass() = default;

  /// The tile's input is gains[i] * rows[i].
  virtual void splat(const Tile& tile, const float* gains, const float* rows) = 0;
  /// Filters what every tile splatted.
  virtual void blur() = 0;
  /// rows[i] += weight * gains[i] * (the output at i).
  virtual void slice(const Tile& tile, const float* gains, float weight, float* rows) = 0;
  /// Promises that all that is left to do is to slice this tile and later ones. It may free memory.
  virtual void finish_before(const Tile& /*tile*/) {}
};

/// The kernel matrix K. It refers to its tiling, and does not change once built.
class Filter {
 public:
  virtual ~Filter() = default;
  [[nodiscard]] virtual std::unique_ptr<FilterPass> start(std::size_t stride) const = 0;
};

/// `wanted`, if not empty, is 0 at the points of the grid whose output will not be read.
std::unique_ptr<Filter> make_exact_filter(const Tiling& tiling, const FeatureReader& features, bool own_term,
                                          std::span<const std::uint8_t> wanted);
std::unique_ptr<Filter> make_separable_filter(const Tiling& tiling, const FeatureReader& features);
/// `diagonal`, if it is not null, gets K[i][i] in tile order.
std::unique_ptr<Filter> make_lattice_filter(const Tiling& tiling, const FeatureReader& features,
                                            AlignedVector<float>* diagonal);

/// The fastest method, or the exact one where it is fast enough.
FilterMethod pick_filter_method(const Tiling& tiling, const FeatureWidths& features);
/// Throws InvalidInput if the method cannot take such features, or so many.
void require_method_fits(const Tiling& tiling, const FeatureWidths& features, FilterMethod method);

/// A separable blur's taps, from the centre outwards, along an axis of this length.
std::vector<float> separable_taps(double width, int length);

/// Checks of one point's input, which `where` describes.
[[noreturn]] void refuse_trust(float trust, std::string_view where);
void require_finite_values(std::span<const float> values, std::string_view where);

std::unique_ptr<Filter> make_filter(const Tiling& tiling, const FeatureReader& features, FilterMethod method,
                                    bool own_term, std::span<const std::uint8_t> wanted = {});

/// out[i] = gains[i] * rows[i], for `count` rows.
void scale_rows(const float* rows, const float* gains, int count, std::size_t stride, float* out);
/// out[i] += weight * gains[i] * rows[i].
void add_scaled_rows(const float* rows, const float* gains, float weight, int count, std::size_t stride,
                     float* out);

}  // namespace mendfield::gauss
