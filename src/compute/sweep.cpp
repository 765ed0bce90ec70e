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

/// Calls `body` for the pieces of a row that lie in the region, or for all.
void visit_row(const Raster& raster, int image, int y, const Region* region,
               FunctionRef<void(const Row&)> body) {
  constexpr int kPiece = kMaxRowChunks;
  if (region != nullptr) {
    const std::span<const int> chunks = region->chunks(y);
    for (std::size_t i = 0; i < chunks.size(); i += kPiece)
      body({image, y, raster.height, raster.width,
            chunks.subspan(i, std::min(kMaxRowChunks, chunks.size() - i))});
    return;
  }
  for (int first = 0; first < raster.width; first += kPiece * kMaxLanes) {
    std::array<int, kPiece> chunks;  // NOLINT(*-member-init)
    for (int i = 0; i < kPiece; ++i) chunks[i] = first + i * kMaxLanes;
    const int count = std::min(kPiece, (raster.width - first - 1) / kMaxLanes + 1);
    body({image, y, raster.height, raster.width, std::span(chunks).first(count)});
  }
}

}  // namespace

void Sweep::in_bands(const Raster& raster, int bands, int lead, FunctionRef<void(const Sweep&, int)> chain,
                     const Region* work) {
  // A row costs one, and one more for each of its chunks that has work.
  const auto cost_above = [&](int y) {
    return std::int64_t{y} + (work != nullptr ? work->chunks_above(y) : 0);
  };
  const auto edge = [&](int shares) {
    int y = 0;
    while (cost_above(y) < cost_above(raster.height) * shares / bands) ++y;
    return y;
  };
  parallel_for(bands, [&](int band) {
    Sweep sweep(Device::cpu, raster);
    sweep.band_begin_ = edge(band);
    sweep.band_end_ = edge(band + 1);
    if (sweep.band_begin_ == sweep.band_end_) return;
    for (sweep.y_ = sweep.band_begin_ - 2 * lead; sweep.y_ < sweep.band_end_; ++sweep.y_) chain(sweep, band);
  });
}

void Sweep::for_rows(const SweepStep& step, std::initializer_list<PlaneView> written,
                     FunctionRef<void(const Row&)> body) const {
  if (band_end_ == 0) {
    return parallel_rows(raster_.images * raster_.height, raster_.width, [&](int row) {
      visit_row(raster_, row / raster_.height, row % raster_.height, step.region, body);
    });
  }
  const int y = y_ + step.lead;
  // Whole planes are shared with the other bands.
  const bool windows = written.size() > 0 && written.begin()->row_mask >= 0;
  if (windows ? y < band_begin_ - step.lead : y < band_begin_ || y >= band_end_) return;
  if (y < 0 || y >= raster_.height) return clear_columns(written, y, 0, raster_.width);
  visit_row(raster_, 0, y, step.region, body);
  if (!step.clears_rest || !windows || step.region == nullptr) return;
  const std::span<const int> own = step.region->chunks(y);
  // Once the window has gone round, its row holds only the chunks of the row that it last served.
  if (const int last = y - written.begin()->row_mask - 1; last >= std::max(band_begin_ - step.lead, 0)) {
    for (const int x : step.region->chunks(last)) {
      if (!std::ranges::binary_search(own, x)) clear_columns(written, y, x, x + kMaxLanes);
    }
    return;
  }
  int done = 0;
  for (const int x : own) {
    if (done < x) clear_columns(written, y, done, x);
    done = x + kMaxLanes;
  }
  clear_columns(written, y, done, raster_.width);
}

}  // namespace mendfield::inline compute
