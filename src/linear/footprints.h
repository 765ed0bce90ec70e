// H, which takes a fine image to what coarse pixels see of it, and a smooth right inverse U: H U = I.
#pragma once

#include "linear/axis_map.h"
#include "linear/grid.h"

namespace mendfield::linear {

enum class FootprintShape { area, bicubic };

class Footprints {
 public:
  struct Layout {
    Offset coarse_size;
    Offset fine_size;
    FootprintShape shape = FootprintShape::area;

    bool operator==(const Layout&) const = default;
  };

  explicit Footprints(const Layout& layout);
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Fine pixels per coarse one.
  [[nodiscard]] float area() const;

  /// coarse = H W fine, where the diagonal W is the plane `weights`, or 1.
  void measure(const Grid& grid, const float* fine, Image<float>& coarse, const float* weights = nullptr);
  /// coarse = |H| fine, which is positive wherever `fine` is.
  void measure_magnitude(const Grid& grid, const float* fine, Image<float>& coarse);
  /// fine += W H^T coarse.
  void add_measure_transposed(const Grid& grid, const Image<float>& coarse, float* fine,
                              const float* weights = nullptr);
  /// fine += U coarse. It overwrites `coarse`.
  void add_interpolated(const Grid& grid, Image<float>& coarse, float* fine);
  /// coarse = U^T fine.
  void interpolate_transposed(const Grid& grid, const float* fine, Image<float>& coarse);

 private:
  /// Along one axis U = S H^T (H S H^T)^-1, where S smooths.
  struct Axis {
    Axis(int coarse, int fine, FootprintShape shape);

    AxisMap measure;
    AxisMap magnitude;
    AxisMap smooth;
    AxisMap measure_transposed;
    AxisMap smooth_transposed;
    BandedCholesky gram;
  };

  void shrink(AxisMap Axis::*map, const Grid& grid, const float* fine, Image<float>& coarse,
              const float* weights = nullptr);
  void add_enlarged(AxisMap Axis::*map, const Grid& grid, const Image<float>& coarse, float* fine,
                    const float* weights = nullptr);
  void solve_gram(Image<float>& coarse) const;

  Layout layout_;
  Axis vertical_;
  Axis horizontal_;
  Grid half_way_grid_;  // Coarse rows of fine columns.
  Planes half_way_;
  Image<float> rows_;
};

}  // namespace mendfield::linear
