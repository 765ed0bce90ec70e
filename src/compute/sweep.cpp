#include "compute/sweep.h"

#include <algorithm>
#include <array>
#include <vector>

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

/// A row costs one, and one more for each of its chunks that has work.
int row_cost(const Region* work, int y, int width) {
  int cost = 1;
  for (int x = 0; work != nullptr && x < width; x += kMaxLanes) cost += work->touches(y, x) ? 1 : 0;
  return cost;
}

}  // namespace

void Sweep::in_bands(const Raster& raster, int bands, int lead, FunctionRef<void(const Sweep&, int)> chain,
                     const Region* work) {
  std::int64_t total = 0;
  for (int y = 0; y < raster.height; ++y) total += row_cost(work, y, raster.width);
  parallel_for(bands, [&](int band) {
    int y = 0;
    std::int64_t cost = 0;
    const auto advance_to = [&](int shares) {
      while (cost < total * shares / bands) cost += row_cost(work, y++, raster.width);
      return y;
    };
    Sweep sweep(Device::cpu, raster);
    sweep.band_begin_ = advance_to(band);
    sweep.band_end_ = advance_to(band + 1);
    if (sweep.band_begin_ == sweep.band_end_) return;
    for (sweep.y_ = sweep.band_begin_ - 2 * lead; sweep.y_ < sweep.band_end_; ++sweep.y_) chain(sweep, band);
  });
}

std::span<const int> Sweep::Columns::select(const Region* within, int row, int width) {
  if (y < 0 || within != region || (within != nullptr && row != y)) {
    // A thread runs one row at a time. Only unusually wide images need memory for that.
    thread_local std::array<int, 512> usual;
    thread_local std::vector<int> wide;
    const bool is_wide = width >= std::ssize(usual) * kMaxLanes;
    if (is_wide) wide.resize(width / kMaxLanes + 1);
    int* memory = is_wide ? wide.data() : usual.data();
    std::size_t found = 0;
    for (int x = 0; x < width; x += kMaxLanes) {
      memory[found] = x;
      found += within == nullptr || within->touches(row, x) ? 1 : 0;
    }
    *this = {within, row, {memory, found}};
  }
  return chunks;
}

void Sweep::for_rows(const SweepStep& step, std::initializer_list<PlaneView> written,
                     FunctionRef<void(const Row&)> body) const {
  const auto visit = [&](int image, int y, std::span<const int> chunks) {
    for (std::size_t i = 0; i < chunks.size(); i += kMaxRowChunks) {
      body({image, y, raster_.height, raster_.width,
            chunks.subspan(i, std::min(kMaxRowChunks, chunks.size() - i))});
    }
  };
  if (band_end_ == 0) {
    return parallel_rows(raster_.images * raster_.height, raster_.width, [&](int row) {
      const int y = row % raster_.height;
      visit(row / raster_.height, y, Columns().select(step.region, y, raster_.width));
    });
  }
  const int y = y_ + step.lead;
  // Whole planes are shared with the other bands.
  const bool windows = written.size() > 0 && written.begin()->row_mask >= 0;
  if (windows ? y < band_begin_ - step.lead : y < band_begin_ || y >= band_end_) return;
  if (y < 0 || y >= raster_.height) return clear_columns(written, y, 0, raster_.width);
  const std::span<const int> chunks = columns_.select(step.region, y, raster_.width);
  visit(0, y, chunks);
  if (!step.clears_rest || !windows) return;
  int done = 0;
  for (const int x : chunks) {
    if (done < x) clear_columns(written, y, done, x);
    done = x + kMaxLanes;
  }
  clear_columns(written, y, done, raster_.width);
}

}  // namespace mendfield::inline compute
