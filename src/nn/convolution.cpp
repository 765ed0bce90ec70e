// On the CPU each kernel is a matrix product whose tables of offsets are made for one row.
#include "nn/convolution.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/vectorise.h"
#include "nn/product.h"

namespace mendfield::nn {
namespace {

/// A table of offsets on the stack.
template <std::size_t kCapacity>
class Table {
 public:
  Table() {}  // NOLINT(*-member-init, *-equals-default): only what was appended is read
  Table(int count, std::ptrdiff_t stride) { append(0, count, stride); }  // NOLINT(*-member-init)

  void append(std::ptrdiff_t first, int count, std::ptrdiff_t stride) {
    int* next = &offsets_[size_];
    for (int i = 0; i < count; ++i) next[i] = static_cast<int>(first) + i * static_cast<int>(stride);
    size_ += count;
  }
  operator std::span<const int>() const {
    return {offsets_.data(), size_};
  }  // NOLINT(google-explicit-constructor)

 private:
  std::array<int, kCapacity> offsets_;
  std::size_t size_ = 0;
};

using ChannelTable = Table<kMaxChannels>;
using InputTable = Table<std::size_t{kMaxTaps} * kMaxChannels>;

/// From a pixel of the first channel to each value that a layer reads for it.
void append_inputs(const PlaneView& in, const Taps& taps, int y, InputTable& table) {
  for (const Offset step : std::span(taps.steps, taps.count)) {
    table.append(in.index(0, 0, y + step.y, step.x) - in.index(0, 0, y, 0), in.channels, in.channel_stride);
  }
}

const float* row_or_null(const PlaneView& view, const Row& row) {
  return view ? view.host_row(0, row.image, row.y) : nullptr;
}

}  // namespace

void run_row(const Convolve& kernel, const Row& row) {
  const PlaneView& out = kernel.out;
  InputTable inputs;
  append_inputs(kernel.in, kernel.taps, row.y, inputs);
  multiply(
      {static_cast<const float*>(kernel.weights.opaque()), ChannelTable(out.channels, 1),
       InputTable(kernel.taps.count * kernel.in.channels, out.channels)},
      {row_or_null(kernel.in, row), inputs, row.columns, true},
      {out.host_row(0, row.image, row.y), ChannelTable(out.channels, out.channel_stride), row.columns, true},
      {static_cast<const float*>(kernel.biases.opaque()), row_or_null(kernel.addend, row),
       ChannelTable(kernel.addend.channels, kernel.addend.channel_stride), kernel.leak,
       row_or_null(kernel.mask, row)});
  const int in_margin = row.columns.back() + kMaxLanes - row.width;
  for (int channel = 0; channel < out.channels && in_margin > 0; ++channel) {
    std::fill_n(out.host_row(channel, row.image, row.y) + row.width, in_margin, 0.0F);
  }
}

void run_row(const RectifyBackward& kernel, const Row& row) {
  const float* mask = row_or_null(kernel.mask, row);
  const int begin = row.columns.front();
  const int end = std::min(row.columns.back() + kMaxLanes, row.width);
  const float leak = kernel.leak;
  with_wide_vectors([&kernel, &row, mask, begin, end, leak] {
    for (int channel = 0; channel < kernel.by_out.channels; ++channel) {
      const float* out = kernel.out.host_row(channel, row.image, row.y);
      float* slopes = kernel.by_out.host_row(channel, row.image, row.y);
      // 1 or the leak by the sign, in a form that compilers vectorise.
      for (int x = begin; x < end; ++x) slopes[x] *= (1 + leak) / 2 + std::copysign((1 - leak) / 2, out[x]);
      for (int x = begin; mask != nullptr && x < end; ++x) slopes[x] *= mask[x];
      if (!kernel.by_addend) continue;
      float* by_addend = kernel.by_addend.host_row(channel, row.image, row.y);
      for (int x = begin; x < end; ++x) by_addend[x] += slopes[x];
    }
  });
}

void run_row(const WeightGradient& kernel, const Row& row) {
  // The product wants each pixel's outputs side by side, in whole vectors.
  const int outputs = kernel.by_sums.channels;
  const int padded = round_up_to_lanes(outputs);
  const int inputs = kernel.taps.count * kernel.in.channels;
  const int begin = row.columns.front();
  const int pixels = std::min(row.columns.back() + kMaxLanes, row.width) - begin;
  auto* by_weights = static_cast<float*>(kernel.by_weights.opaque());
  thread_local AlignedVector<float> slopes;
  slopes.assign(std::size_t{1} * pixels * padded, 0);
  float* by_pixel = slopes.data();
  for (int channel = 0; channel < outputs; ++channel) {
    const float* from = kernel.by_sums.host_row(channel, row.image, row.y) + begin;
    for (int x = 0; x < pixels; ++x) by_pixel[x * padded + channel] = from[x];
  }

  InputTable input_offsets;
  append_inputs(kernel.in, kernel.taps, row.y, input_offsets);
  // A row of the gradient that is not whole vectors runs into the next, and adds the padding's zeros there.
  add_product({row_or_null(kernel.in, row) + begin, input_offsets, InputTable(pixels, 1)},
              {by_pixel, InputTable(pixels, padded), ChannelTable(padded, 1)},
              {by_weights, InputTable(inputs, outputs), ChannelTable(padded, 1)});
  float* by_biases = by_weights + std::ptrdiff_t{inputs} * outputs;
  static constexpr std::array kOne = {1.0F};
  add_product({kOne.data(), ChannelTable(1, 0), InputTable(pixels, 0)},
              {by_pixel, InputTable(pixels, padded), ChannelTable(padded, 1)},
              {by_biases, ChannelTable(1, 0), ChannelTable(padded, 1)});
}

}  // namespace mendfield::nn
