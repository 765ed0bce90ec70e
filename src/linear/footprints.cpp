#include "linear/footprints.h"

#include <algorithm>

#include "compute/parallel.h"
#include "linear/tape_kernels.h"

namespace mendfield::linear {
namespace {

/// In the order of Footprints::Map.
std::vector<AxisMap> maps_of(int coarse, int fine, FootprintShape shape) {
  const AxisMap measure = footprint_map(shape, coarse, fine);
  const AxisMap smooth = measure.smoothed(std::max(1, (fine / coarse + 1) / 2));
  return {measure, measure.magnitude(), smooth, measure.transposed(), smooth.transposed()};
}

/// out += factor W in, for the pixels of a row from `first` on, which lie two apart.
void add_weighted(const Grid& grid, Offset first, float factor, Footprints::Weights weights, const float* in,
                  float* out) {
  const float* plane = weights.plane != nullptr ? weights.plane + grid.index(first.y, first.x) : nullptr;
  if (weights.chunks == nullptr) return add_row(factor, plane, in, (grid.width() + 1 - first.x) / 2, out);
  add_chunks(factor, plane, in, weights.chunks->in_row(grid, first.y / 2), grid.cell(first.y / 2, 0), out);
}

}  // namespace

Footprints::Axis::Axis(int coarse, int fine, const Layout& layout)
    : maps(maps_of(coarse, fine, layout.shape)), gram(maps[kMeasure], maps[kSmooth]) {
  if (layout.device == Device::cpu) {
    for (const AxisMap& map : maps) tiled.emplace_back(map);
    return;
  }
  maps.push_back(gram.inverse());
  tables.upload(layout.device, maps);
}

Footprints::Footprints(const Layout& layout)
    : layout_(layout),
      vertical_(layout.coarse_size.y, layout.fine_size.y, layout),
      horizontal_(layout.coarse_size.x, layout.fine_size.x, layout),
      half_way_grid_(layout.coarse_size.y, layout.fine_size.x, 0),
      rows_(row_memory_.uninitialised(layout.device, half_way_grid_.size())) {
  if (layout.device == Device::cpu) half_way_.reset(half_way_grid_, 1);
}

float Footprints::area() const {
  const auto pixels = [](Offset size) { return static_cast<float>(size.y) * static_cast<float>(size.x); };
  return pixels(layout_.fine_size) / pixels(layout_.coarse_size);
}

void Footprints::shrink(Map map, const Grid& grid, const float* fine, Pixels<float> coarse, Weights weights) {
  if (Tape& tape = *layout_.tape; tape.records()) {
    const PixelsOrPlane in{{}, const_cast<float*>(fine), weights.plane};
    tape.run(rows_.size, Resample{vertical_.tables[map], true, grid, in, {rows_}});
    return tape.run(coarse.size, Resample{horizontal_.tables[map], false, grid, {rows_}, {coarse}});
  }
  const AxisMap& vertical = vertical_.maps[map];
  parallel_rows(coarse.size.y, 4 * grid.width(), [&](int y) {
    for (int x = 0; x < 2; ++x) {
      float* sums = half_way_[0] + half_way_grid_.index(y, x);
      std::fill_n(sums, half_way_grid_.pitch(), 0.0F);
      int fine_y = vertical.first_input(y);
      for (const float factor : vertical.weights(y)) {
        add_weighted(grid, {fine_y, x}, factor, weights, fine + grid.index(fine_y, x), sums);
        ++fine_y;
      }
    }
    half_way_grid_.load_row(half_way_[0], y, &rows_(y, 0));
    horizontal_.tiled[map].apply(&rows_(y, 0), &coarse(y, 0));
  });
}

void Footprints::add_enlarged(Map map, const Grid& grid, Pixels<float> coarse, float* fine, Weights weights) {
  if (Tape& tape = *layout_.tape; tape.records()) {
    tape.run(rows_.size, Resample{horizontal_.tables[map], false, grid, {coarse}, {rows_}});
    return tape.run(grid.size(),
                    Resample{vertical_.tables[map], true, grid, {rows_}, {{}, fine, weights.plane}});
  }
  const AxisMap& vertical = vertical_.maps[map];
  parallel_rows(coarse.size.y, 2 * grid.width(), [&](int y) {
    horizontal_.tiled[map].apply(&coarse(y, 0), &rows_(y, 0));
    half_way_grid_.store_row(&rows_(y, 0), y, half_way_[0]);
  });
  parallel_rows(grid.height(), grid.width() / 2, [&](int y) {
    for (int x = 0; x < 2; ++x) {
      int coarse_y = vertical.first_input(y);
      for (const float factor : vertical.weights(y)) {
        add_weighted(grid, {y, x}, factor, weights, half_way_[0] + half_way_grid_.index(coarse_y++, x),
                     fine + grid.index(y, x));
      }
    }
  });
}

void Footprints::solve_gram(Pixels<float> coarse) const {
  if (Tape& tape = *layout_.tape; tape.records()) {
    const Pixels<float> between = rows_.part({}, coarse.size);
    tape.run(coarse.size, Resample{vertical_.tables[kInverseGram], true, {}, {coarse}, {between}});
    return tape.run(coarse.size, Resample{horizontal_.tables[kInverseGram], false, {}, {between}, {coarse}});
  }
  const int width = coarse.size.x;
  parallel_ranges(width, 128, [&](std::int64_t begin, std::int64_t end) {
    vertical_.gram.solve(&coarse(0, 0) + begin, width, 1, static_cast<int>(end - begin));
  });
  parallel_ranges(coarse.size.y, 32, [&](std::int64_t begin, std::int64_t end) {
    horizontal_.gram.solve(&coarse(static_cast<int>(begin), 0), 1, width, static_cast<int>(end - begin));
  });
}

void Footprints::measure(const Grid& grid, const float* fine, Pixels<float> coarse, Weights weights) {
  shrink(kMeasure, grid, fine, coarse, weights);
}

void Footprints::measure_magnitude(const Grid& grid, const float* fine, Pixels<float> coarse) {
  shrink(kMagnitude, grid, fine, coarse);
}

void Footprints::add_measure_transposed(const Grid& grid, Pixels<float> coarse, float* fine,
                                        Weights weights) {
  add_enlarged(kMeasureTransposed, grid, coarse, fine, weights);
}

void Footprints::add_interpolated(const Grid& grid, Pixels<float> coarse, float* fine) {
  solve_gram(coarse);
  add_enlarged(kSmoothTransposed, grid, coarse, fine);
}

void Footprints::interpolate_transposed(const Grid& grid, const float* fine, Pixels<float> coarse) {
  shrink(kSmooth, grid, fine, coarse);
  solve_gram(coarse);
}

}  // namespace mendfield::linear
