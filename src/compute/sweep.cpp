#include "compute/sweep.h"

#include <algorithm>
#include <array>

#include "compute/parallel.h"

namespace mendfield::inline compute {
namespace {

void clear_columns(std::initializer_list<PlaneView> views, int y, int begin, int end) {
  for (const PlaneView& view : views) {
    for (int channel = 0; channel < view.channels && begin < end; ++channel) {
      std::fill(view.host_row(channel, 0, y) + begin, view.host_row(channel, 0, y) + end, 0.0F);
    }
  }
}

}  // namespace

void Sweep::in_bands(const Raster& raster, int bands, int lead, FunctionRef<void(const Sweep&, int)> chain) {
  parallel_for(bands, [&](int band) {
    Sweep sweep(Device::cpu, raster);
    sweep.band_begin_ = static_cast<int>(std::int64_t{raster.height} * band / bands);
    sweep.band_end_ = static_cast<int>(std::int64_t{raster.height} * (band + 1) / bands);
    for (sweep.y_ = sweep.band_begin_ - 2 * lead; sweep.y_ < sweep.band_end_; ++sweep.y_) chain(sweep, band);
  });
}

void Sweep::for_rows(const SweepStep& step, std::initializer_list<PlaneView> written,
                     FunctionRef<void(const Row&)> body) const {
  if (band_end_ == 0) {
    return parallel_rows(raster_.images * raster_.height, raster_.width, [&](int row) {
      visit_row(row / raster_.height, row % raster_.height, step, {}, body);
    });
  }
  const int y = y_ + step.lead;
  if (written.size() == 0 || written.begin()->row_mask < 0) {
    // Whole planes are shared with the other bands.
    if (y >= band_begin_ && y < band_end_) visit_row(0, y, step, {}, body);
  } else if (y >= band_begin_ - step.lead) {
    y >= 0 && y < raster_.height ? visit_row(0, y, step, written, body)
                                 : clear_columns(written, y, 0, raster_.width);
  }
}

void Sweep::visit_row(int image, int y, const SweepStep& step, std::initializer_list<PlaneView> written,
                      FunctionRef<void(const Row&)> body) const {
  constexpr int kChunksAtOnce = 48;
  std::array<int, kChunksAtOnce> columns;  // NOLINT(*-member-init)
  const int width = raster_.width;
  const Region* const region = step.region;
  int done = 0;
  for (int first = 0; first < width; first += kChunksAtOnce * kMaxLanes) {
    std::size_t count = 0;
    for (int x = first, end = std::min(first + kChunksAtOnce * kMaxLanes, width); x < end; x += kMaxLanes) {
      columns[count] = x;
      count += region == nullptr || region->touches(y, x) ? 1 : 0;
    }
    for (std::size_t i = 0; step.clears_rest && i < count; done = columns[i++] + kMaxLanes) {
      if (done < columns[i]) clear_columns(written, y, done, columns[i]);
    }
    if (count > 0) body({image, y, raster_.height, width, std::span(columns).first(count)});
  }
  if (step.clears_rest) clear_columns(written, y, done, width);
}

}  // namespace mendfield::inline compute
