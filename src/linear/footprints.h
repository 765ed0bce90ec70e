// H, which takes a fine image to what coarse pixels see of it, and a smooth right inverse U: H U = I.
#pragma once

#include "linear/axis_table.h"
#include "linear/chunks.h"
#include "linear/measurements.h"
#include "linear/tape.h"
#include "linear/tiled_map.h"

namespace mendfield::linear {

/// What coarse pixels of this shape see along one axis.
inline AxisMap footprint_map(FootprintShape shape, int coarse, int fine) {
  return shape == FootprintShape::area ? AxisMap::area(coarse, fine) : AxisMap::bicubic(coarse, fine);
}

class Footprints {
 public:
  struct Layout {
    Tape* tape = nullptr;  ///< All work goes to it.
    Device device = Device::cpu;
    Offset coarse_size;
    Offset fine_size;
    FootprintShape shape = FootprintShape::area;

    bool operator==(const Layout&) const = default;
  };

  explicit Footprints(const Layout& layout);
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Fine pixels per coarse one.
  [[nodiscard]] float area() const;

  /// A diagonal matrix W.
  struct Weights {
    const float* plane;  ///< Null is 1.
    /// If given, W is zero outside these, or what it weighs there does not matter. The CPU skips the rest.
    const Chunks* chunks;
  };

  /// coarse = H W fine.
  void measure(const Grid& grid, const float* fine, Pixels<float> coarse, Weights weights = {});
  /// coarse = |H| fine, which is positive wherever `fine` is.
  void measure_magnitude(const Grid& grid, const float* fine, Pixels<float> coarse);
  /// fine += W H^T coarse.
  void add_measure_transposed(const Grid& grid, Pixels<float> coarse, float* fine, Weights weights = {});
  /// fine += U coarse. It overwrites `coarse`.
  void add_interpolated(const Grid& grid, Pixels<float> coarse, float* fine);
  /// coarse = U^T fine.
  void interpolate_transposed(const Grid& grid, const float* fine, Pixels<float> coarse);

 private:
  enum Map { kMeasure, kMagnitude, kSmooth, kMeasureTransposed, kSmoothTransposed, kInverseGram };

  /// Along one axis U = S H^T (H S H^T)^-1, where S smooths.
  struct Axis {
    Axis(int coarse, int fine, const Layout& layout);

    std::vector<AxisMap> maps;  ///< By Map.
    BandedCholesky gram;
    std::vector<TiledMap> tiled;  ///< For the CPU.
    /// For a GPU, which multiplies by the inverse in place of the factors' long chain of steps.
    AxisTables tables;
  };

  void shrink(Map map, const Grid& grid, const float* fine, Pixels<float> coarse, Weights weights = {});
  void add_enlarged(Map map, const Grid& grid, Pixels<float> coarse, float* fine, Weights weights = {});
  void solve_gram(Pixels<float> coarse) const;

  Layout layout_;
  Axis vertical_;
  Axis horizontal_;
  Grid half_way_grid_;  // Coarse rows of fine columns.
  Planes half_way_;
  PixelBuffer<float> row_memory_;
  Pixels<float> rows_;  // The same, as plain pixels.
};

}  // namespace mendfield::linear
