#include "gated/gated_scene.h"

#include <cmath>

#include "compute/parallel.h"

namespace mendfield::gated {

using linear::kExact;

void GatedScene::prepare(const GatedInput& input) {
  const linear::Grid grid(input.measured.size.y, input.measured.size.x, kGateReach);
  planes_.reset(grid, kPlaneCount);
  rows_.uninitialised(std::size_t{3} * thread_count() * grid.width());
  view_.grid = grid;
  view_ = {.grid = grid,
           .inside = planes_[kInside],
           .free = planes_[kFree],
           .start = planes_[kStart],
           .precision = planes_[kPrecision],
           .colour = {planes_[kColour], planes_[kColour + 1], planes_[kColour + 2]},
           .cell_gap = cell_plane(linear::SlopeField::kChannels),
           .cell_slope = {cell_plane(linear::SlopeField::kSlopeY), cell_plane(linear::SlopeField::kSlopeX)},
           .cell_trust = cell_plane(linear::SlopeField::kTrust),
           .has_photo = input.photo.given(),
           .metric = input.metric};
  grid.fill(1, planes_[kInside]);
  if (input.photo.given()) store_photo(input.photo);
  is_coarse_ = input.measured.is_coarse();
  is_coarse_ ? store_coarse(input.measured) : store_pixels(input.measured);
}

std::array<float*, 3> GatedScene::rows() const {
  const std::ptrdiff_t width = view_.grid.width();
  float* first = rows_.data() + 3 * width * thread_index();
  return {first, first + width, first + 2 * width};
}

void GatedScene::store_photo(const Photo& photo) {
  const int width = photo.width();
  parallel_rows(photo.height(), width, [&](int y) {
    const auto row = rows();
    for (int channel = 0; channel < 3; ++channel) photo.read_row(y, channel, row[channel]);
    // A rotation of RGB, with chroma stretched by 1.5: shading changes brightness, and objects change chroma.
    for (int x = 0; x < width; ++x) {
      const float red = row[0][x];
      const float green = row[1][x];
      const float blue = row[2][x];
      row[0][x] = 0.57735F * (red + green + blue);
      row[1][x] = 1.06066F * (red - blue);
      row[2][x] = 0.61237F * (red - 2 * green + blue);
    }
    for (int channel = 0; channel < 3; ++channel)
      view_.grid.store_row(row[channel], y, planes_[kColour + channel]);
  });
}

void GatedScene::store_pixels(const linear::Measurements& measured) {
  const linear::Grid& grid = view_.grid;
  const Image<float>& guess = push_pull_.run(measured);
  const Image<float>& slopes = slopes_.run(measured);
  parallel_rows(grid.height(), grid.width(), [&](int y) {
    const auto [free, start, noisy] = rows();
    const float* precision = measured.precision.row(y);
    const float* values = measured.values.row(y);
    const float* guesses = guess.row(y / 2);
    for (std::ptrdiff_t x = 0; x < grid.width(); ++x) {
      free[x] = precision[x] == kExact ? 0 : 1;
      start[x] = precision[x] > 0 ? values[x]
                                  : guesses[x / 2 * linear::PushPull::kChannels + linear::PushPull::kValue];
      noisy[x] = precision[x] == kExact ? 0 : precision[x];
    }
    grid.store_row(free, y, planes_[kFree]);
    grid.store_row(start, y, planes_[kStart]);
    grid.store_row(noisy, y, planes_[kPrecision]);
    for (int column = 0; y % 2 == 0 && column < grid.cell_columns(); ++column) {
      const int cell = grid.cell(y / 2, column);
      cell_plane(linear::SlopeField::kChannels)[cell] = guess(y / 2, column, linear::PushPull::kGap);
      for (int c = 0; c < linear::SlopeField::kChannels; ++c)
        cell_plane(c)[cell] = slopes(y / linear::SlopeField::kBlock, column / 2, c);
    }
  });
}

void GatedScene::store_coarse(const linear::Measurements& measured) {
  view_.grid.fill(1, planes_[kFree]);
  coarse_.prepare(view_.grid, measured);
  coarse_.interpolate(measured.values, planes_[kStart]);
  const auto count = static_cast<double>(measured.values.elements().size());
  view_.log2_ratio =
      static_cast<float>(std::log2(measured.size.y * static_cast<double>(measured.size.x) / count) / 2);
  double sum = 0;
  double noisy = 0;
  for (const float precision : measured.precision.elements()) {
    if (precision == kExact) continue;
    sum += precision;
    ++noisy;
  }
  view_.coarse_precision = noisy > 0 ? static_cast<float>(sum / noisy) : 0;
}

}  // namespace mendfield::gated
