// Gaussian filtering in a feature space: out_i = sum over j of exp(-|f_i - f_j|^2 / 2) value_j.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/image.h"
#include "mendfield/run.h"

namespace mendfield {

/// Where points lie: on an image, in a volume, or in a plain list (`PointGrid{1, count}`). An array over a
/// grid is a view of `slices * height` rows, `width` columns and any number of channels.
struct PointGrid {
  int height = 0;
  int width = 0;
  int slices = 1;

  [[nodiscard]] int rows() const { return slices * height; }
  [[nodiscard]] std::int64_t point_count() const { return std::int64_t{rows()} * width; }
};

/// The lattice is a good approximation up to about 16 dimensions, and runs up to this many.
inline constexpr int kMaxFeatureDimensions = 128;

/// A point's features are its position and its values, each divided by a width: the standard deviation.
struct Features {
  /// In pixels: one width for all axes, or (y, x), or (z, y, x). Empty leaves the position out.
  std::vector<double> position_widths{};
  /// An array over the grid. Optional.
  ImageView values{};
  /// One width for all channels of `values`, or one for each.
  std::vector<double> value_widths{1.0};
};

enum class FilterMethod {
  exact,      ///< Every pair that single precision can see: up to O(N^2).
  separable,  ///< One blur per axis, cut at 4 widths. For features that are the position alone.
  lattice,    ///< The permutohedral lattice (Adams, Baek and Davis, 2010): O(N d^2), approximate.
};

/// With K the kernel matrix and D = diag(K 1), the matrix that is applied.
enum class Normalization {
  none,       ///< K. The lattice's own gain, below 1, stays in.
  before,     ///< K D^-1
  after,      ///< D^-1 K: a weighted mean.
  symmetric,  ///< D^-1/2 K D^-1/2
};

struct FilterOptions {
  /// By default `separable` for narrow kernels on position alone, `exact` for few points, else `lattice`.
  std::optional<FilterMethod> method{};
  Normalization normalization = Normalization::symmetric;
  /// Whether a point's sum includes the point itself.
  bool own_term = true;
  /// One channel over the grid, in [0, 1]: how far each point sends and receives. By default 1.
  ImageView trust{};
};

struct FilterResult {
  Image<float> values;
  FilterMethod method = FilterMethod::exact;
  Summary summary;
};

FilterResult gaussian_filter(const PointGrid& grid, const ImageView& values, const Features& features,
                             const FilterOptions& options = {}, const RunOptions& run = {});

/// As `gaussian_filter`, into the caller's packed array of the size of `values`, which lies in `memory`. The
/// result's own `values` stay empty.
FilterResult gaussian_filter_to(std::span<float> out, Device memory, const PointGrid& grid,
                                const ImageView& values, const Features& features,
                                const FilterOptions& options = {}, const RunOptions& run = {});

}  // namespace mendfield
