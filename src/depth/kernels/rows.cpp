// The kernels that every pixel of every frame passes through, a row at a time. Loops without branches do the
// usual cases, and leave the rest to the kernel itself.
#include <algorithm>
#include <array>

#include "compute/vectorise.h"
#include "core/elements.h"
#include "depth/kernels/kernels.h"

namespace mendfield::depth {
namespace {

/// Calls `kernel(y, x)` just where `is_needed(x)` is not 0.
template <class Kernel, class IsNeeded>
void run_where_needed(const Kernel& kernel, int y, int first, int end, const IsNeeded& is_needed) {
  constexpr int kRun = 32;
  for (; first < end; first += kRun) {
    const int count = std::min(kRun, end - first);
    std::array<int, kRun> needed;  // NOLINT(*-member-init)
    int any = 0;
    for (int i = 0; i < count; ++i) any |= needed[i] = is_needed(first + i);
    for (int i = 0; any != 0 && i < count; ++i) {
      if (needed[i] != 0) kernel(y, first + i);
    }
  }
}

constexpr int bit(bool holds) { return holds ? 1 : 0; }

bool has_infinity(const DeviceImage& image, int y) {
  constexpr int kRun = 256;
  std::array<float, kRun> values;  // NOLINT(*-member-init)
  int found = 0;
  for (int first = 0; first < image.width; first += kRun) {
    const int count = std::min(kRun, image.width - first);
    read_row(part_of(image.view(Device::cpu), y, first, 1, count), 0, 0, values.data());
    for (int i = 0; i < count; ++i) found |= bit(values[i] == INFINITY);
  }
  return found != 0;
}

}  // namespace

void run_whole_row(const ReadDepth& kernel, int y) {
  float* row = &kernel.values(y, 0);
  read_row(kernel.given.view(Device::cpu), y, 0, row);
  const std::span values(row, kernel.values.size.x);
  for (const float above = kernel.above; float& value : values) value = value > above ? value : NAN;
  for (const float below = kernel.below; float& value : values) value = value < below ? value : NAN;
  for (int i = 0; i < kernel.marker_count; ++i) std::ranges::replace(values, kernel.markers[i], NAN);
}

void run_whole_row(const HideStrays& kernel, int y) {
  const float* row = &kernel.values(y, 0);
  const int width = kernel.values.size.x;
  std::copy_n(row, width, &kernel.rest(y, 0));
  kernel(y, 0);
  with_wide_vectors([&kernel, row, width, y, offset = kernel.offset] {
    run_where_needed(kernel, y, 1, width, [=](int x) {
      return bit(is_known(row[x])) &
             ~bit(std::fabs(row[x - 1] - row[x]) <= HideStrays::kTolerance * (row[x] + offset));
    });
  });
}

void run_whole_row(const MarkWanted& kernel, int y) {
  const int width = kernel.wanted.size.x;
  std::uint8_t* __restrict wanted = &kernel.wanted(y, 0);
  std::fill_n(wanted, width, 1);
  if (kernel.exact)
    std::transform(&kernel.exact(y, 0), &kernel.exact(y, 0) + width, wanted,
                   [](float value) { return bit(!is_known(value)); });
  for (int x = 0; kernel.allowed && x < width; ++x) wanted[x] &= bit(kernel.allowed(y, x) != 0);
}

void run_whole_row(const WriteResult& kernel, int y) {
  const int width = kernel.depth.size.x;
  const std::uint8_t* filled = &kernel.filled(y, 0);
  const float* depth = &kernel.depth(y, 0);
  with_wide_vectors([=] {
    if (!kernel.stddev && !kernel.risk)
      return run_where_needed(kernel, y, 0, width, [=](int x) { return bit(filled[x] == 0); });
    if (kernel.stddev || !kernel.kept)
      return run_where_needed(kernel, y, 0, width, [](int /*x*/) { return 1; });
    // A measurement that stands without a risk, and a safe estimate, stay as they are.
    const float* kept = &kernel.kept(y, 0);
    const float* risk = &kernel.risk(y, 0);
    const int may_be_open =
        bit(kernel.with_infinities.given() && has_infinity(kernel.with_infinities, kernel.place_of(y, 0).y));
    run_where_needed(kernel, y, 0, width, [=, most = kernel.max_risk](int x) {
      const int is_filled = bit(filled[x] != 0);
      return (is_filled & (may_be_open | bit(risk[x] > most))) |
             (~is_filled & (bit(same_bits<int>(depth[x]) != same_bits<int>(kept[x])) | bit(risk[x] != 0)));
    });
  });
}

}  // namespace mendfield::depth
