#include "nn/interleaved_pass.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "compute/vectorise.h"

namespace mendfield::nn {
namespace {

/// Whole blocks of a product on every instruction set.
constexpr std::size_t kPixelsPerBlock = 24;
/// The pixels of one product. What it reads and writes for them stays in the nearest caches.
constexpr std::size_t kPixelsPerBatch = 8 * kPixelsPerBlock;
/// Multiply-adds that are worth a task.
constexpr std::size_t kWorkPerTask = 1 << 20;

/// At most `count` of them.
std::span<const int> part_of(const std::vector<int>& offsets, std::size_t first, std::size_t count) {
  return first < offsets.size() ? std::span(offsets).subspan(first, std::min(count, offsets.size() - first))
                                : std::span<const int>();
}

/// Calls `visit(image, first pixel, pixels)` for each row of each tile.
template <class Visit>
void for_tile_rows(std::span<const PixelTile> tiles, const Visit& visit) {
  for (const PixelTile& tile : tiles) {
    for (int y = tile.begin.y; y < tile.end.y; ++y) visit(tile.image, Offset{y, tile.begin.x}, tile.size().x);
  }
}

/// Adds `rows` rows of `width` floats. Each has its own step from one row to the next, which may be 0.
void add_rows(float* __restrict sums, std::ptrdiff_t sums_step, const float* __restrict values,
              std::ptrdiff_t step, int rows, int width) {
  for (int row = 0; row < rows; ++row, sums += sums_step, values += step) {
    for (int i = 0; i < width; ++i) sums[i] += values[i];
  }
}

/// Multiplies each slope by 1 or the leak, by the sign of its value.
void apply_leak(float* __restrict slopes, const float* __restrict values, int count, float leak) {
  for (int i = 0; i < count; ++i) slopes[i] *= (1 + leak) / 2 + std::copysign((1 - leak) / 2, values[i]);
}

enum class Toward { planes, pixels };

/// Copies between planes and pixels whose channels lie side by side.
template <Toward kToward, class Steps>
void copy_tiles(std::span<const PixelTile> tiles, const PlaneView& planes, float* pixels,
                const Steps& steps) {
  for_tile_rows(tiles, [&, step = std::ptrdiff_t{steps.pixel}](int image, Offset first, int count) {
    for (int channel = 0; channel < planes.channels; ++channel) {
      float* row = planes.host_row(channel, image, first.y) + first.x;
      float* spread = pixels + steps.to(image, first) + channel;
      for (int x = 0; x < count; ++x)
        kToward == Toward::planes ? row[x] = spread[x * step] : spread[x * step] = row[x];
    }
  });
}

}  // namespace

void InterleavedPass::lay_out(const LayerList& layers, const Raster& raster, const PlaneView& input) {
  input_ = input.host_row(0, 0, 0);
  input_steps_ = {static_cast<int>(input.image_stride), input.pitch, 1,
                  static_cast<int>(input.channel_stride)};
  placed_.resize(layers.activations());
  size_ = 0;
  for (int k = 0; k < layers.activations(); ++k) {
    Placed& own = placed_[k];
    own.raster = layers.raster(k, raster);
    own.margin = k + 1 < layers.activations() ? layers.layers()[k].reach() : 0;
    // A row's right margin is the next row's left one, and likewise for images.
    own.steps.pixel = round_up_to_lanes(layers.channels(k));
    own.steps.row = (own.raster.width + own.margin) * own.steps.pixel;
    own.steps.image = (own.raster.height + own.margin) * own.steps.row;
    own.first = size_ + own.steps.to(0, {own.margin, own.margin});
    size_ = own.first + own.steps.to(raster.images, {});
    if (k == 0) input_size_ = size_;
    if (own.steps.pixel > std::ssize(counting_)) counting_.resize(own.steps.pixel);
  }
  std::iota(counting_.begin(), counting_.end(), 0);
  values_.uninitialised(size_ - input_size_);
  for (int k = 1; k < layers.activations(); ++k) clear_margins(k);

  tables_.resize(layers.layers().size());
  for (int k = 0; k < std::ssize(tables_); ++k) {
    const Layer& layer = layers.layers()[k];
    const Steps& steps = value_steps(k);
    tables_[k].inputs.resize(layer.rows() - 1);
    int* next = tables_[k].inputs.data();
    for (const Offset step : std::span(layer.taps.steps, layer.taps.count)) {
      for (int channel = 0; channel < layer.inputs; ++channel)
        *next++ = steps.to(0, step) + channel * steps.channel;
    }
  }
}

void InterleavedPass::clear_margins(int activation) const {
  const auto& [raster, margin, steps, first] = placed_[activation];
  float* const origin = values(activation);
  std::fill(origin - steps.to(0, {margin, margin}), origin, 0.0F);
  for (int image = 0; image < raster.images; ++image) {
    for (int y = 0; y < raster.height; ++y) {
      std::fill_n(origin + steps.to(image, {y, raster.width}), margin * steps.pixel, 0.0F);
    }
    std::fill_n(origin + steps.to(image, {raster.height, 0}), margin * steps.row, 0.0F);
  }
}

void InterleavedPass::list_pixels(const Layer& layer, int k, const TilePlan& plan, int pixel, bool source,
                                  const Steps& steps, std::vector<int>& offsets) {
  const bool doubles = layer.scaling == Scaling::up;
  const Offset phase = doubles ? Offset{pixel / 2, pixel % 2} : Offset{};
  const int spacing = layer.scaling == (source ? Scaling::down : Scaling::up) ? 2 : 1;
  const int step = spacing * steps.pixel;
  offsets.clear();
  for (const PixelTile& made : plan.needed(k + 1)) {
    // At the smaller of the layer's two sizes. An odd size lacks the last pixels that doubling would make.
    const PixelTile tile = doubles ? PixelTile{made.begin, made.end - phase, made.image}.coarser(2) : made;
    const int width = tile.size().x;
    const std::size_t done = offsets.size();
    offsets.resize(done + std::size_t{1} * tile.size().y * width);
    int* next = offsets.data() + done;
    for (int y = tile.begin.y; y < tile.end.y; ++y, next += width) {
      const int first = steps.to(tile.image, spacing * Offset{y, tile.begin.x} + (source ? Offset{} : phase));
      for (int x = 0; x < width; ++x) next[x] = first + x * step;
    }
  }
}

void InterleavedPass::select(const LayerList& layers, const TilePlan& plan) {
  for (int k = 0; k < std::ssize(tables_); ++k) {
    const Layer& layer = layers.layers()[k];
    for (int pixel = 0; pixel < layer.pixels(); ++pixel) {
      PixelLists& lists = tables_[k].pixels[pixel];
      list_pixels(layer, k, plan, pixel, false, value_steps(k + 1), lists.made);
      list_pixels(layer, k, plan, pixel, true, value_steps(k), lists.read);
      if (layer.skip)
        list_pixels(layer, k, plan, pixel, false, value_steps(layer.skip->activation), lists.skipped);
    }
  }
}

void InterleavedPass::forward(const LayerList& layers, const TilePlan& plan, const LoadedWeights& weights,
                              const PlaneView& output) const {
  const int last = layers.activations() - 1;
  for (int k = 0; k < last; ++k) run_layer(layers, k, weights);
  copy_tiles<Toward::planes>(plan.needed(last), output, values(last), placed_[last].steps);
}

void InterleavedPass::run_layer(const LayerList& layers, int k, const LoadedWeights& weights) const {
  const Layer& layer = layers.layers()[k];
  const LayerTables& tables = tables_[k];
  const std::span<const int> outputs = channel_offsets(round_up_to_half_group(layer.outputs));
  float* const out = values(k + 1);
  const auto run_batch = [&](int pixel, std::size_t first, std::size_t count) {
    const PixelLists& lists = tables.pixels[pixel];
    const std::span<const int> made = part_of(lists.made, first, count);
    Finish finish{.leak = layers.leak(layer), .column_biases = weights.biases(k)};
    if (layer.skip) {
      const std::ptrdiff_t channel_step = value_steps(layer.skip->activation).channel;
      finish.addend = values(layer.skip->activation) + layer.skip->first * channel_step;
      finish.addend_rows = part_of(lists.skipped, first, count);
      if (channel_step != 1) {  // The input's planes, which a product cannot add in place.
        for (std::size_t i = 0; i < made.size(); ++i) {
          const float* from = finish.addend + finish.addend_rows[i];
          for (int channel = 0; channel < layer.outputs; ++channel)
            out[made[i] + channel] = from[channel * channel_step];
        }
        finish.addend = out;
        finish.addend_rows = made;
      }
    }
    const std::span<const int> read = part_of(lists.read, first, count);
    multiply({values(k), read, tables.inputs}, weights.matrix(k, pixel), {out, made, outputs}, finish);
  };
  const std::size_t work_per_block = kPixelsPerBlock * layer.pixels() * tables.inputs.size() * outputs.size();
  const std::size_t grain = (kWorkPerTask / work_per_block + 1) * kPixelsPerBlock;
  parallel_ranges(std::ssize(tables.pixels[0].made), grain, [&](std::size_t first, std::size_t end) {
    for (; first < end; first += kPixelsPerBatch) {
      for (int pixel = 0; pixel < layer.pixels(); ++pixel)
        run_batch(pixel, first, std::min(kPixelsPerBatch, end - first));
    }
  });
}

void InterleavedPass::backward(const LayerList& layers, const TilePlan& plan, const LoadedWeights& weights,
                               const PlaneView& by_output, float* by_weights, const PlaneView& by_input) {
  const int last = layers.activations() - 1;
  slopes_.uninitialised(size_);
  for (int k = by_input ? 0 : 1; k <= last; ++k) {
    const Steps& steps = placed_[k].steps;
    for_tile_rows(plan.needed(k), [&](int image, Offset first, int count) {
      std::fill_n(slopes(k) + steps.to(image, first), count * steps.pixel, 0.0F);
    });
  }
  copy_tiles<Toward::pixels>(plan.needed(last), by_output, slopes(last), placed_[last].steps);
  for (int k = last; k-- > 0;) {
    const Layer& layer = layers.layers()[k];
    rectify_backwards(layers, k, plan, static_cast<bool>(by_input), by_weights + layer.first_bias());
    add_weight_gradient(layer, k, by_weights + layer.first_weight);
    if (k > 0 || by_input) add_input_gradient(layer, k, weights, plan);
  }
  if (by_input) copy_tiles<Toward::planes>(plan.needed(0), by_input, slopes(0), placed_[0].steps);
}

/// Turns the gradient by layer k's output into that by its sums, and adds that to the skip's and the biases'.
void InterleavedPass::rectify_backwards(const LayerList& layers, int k, const TilePlan& plan, bool to_input,
                                        float* by_biases) const {
  const Layer& layer = layers.layers()[k];
  const Steps& steps = placed_[k + 1].steps;
  const float leak = layers.leak(layer);
  const int channels = layer.outputs;
  const bool to_skip = layer.skip && (layer.skip->activation > 0 || to_input);
  const int skip = to_skip ? layer.skip->activation : 0;
  const Steps& skip_steps = placed_[skip].steps;
  float* const by_skip = to_skip ? slopes(skip) + layer.skip->first : nullptr;
  for_tile_rows(plan.needed(k + 1), [&](int image, Offset first, int count) {
    const float* const out = values(k + 1) + steps.to(image, first);
    float* const slope = slopes(k + 1) + steps.to(image, first);
    float* const skip_slope = to_skip ? by_skip + skip_steps.to(image, first) : nullptr;
    with_wide_vectors([=, step = steps.pixel, skip_step = skip_steps.pixel] {
      if (leak != 1) apply_leak(slope, out, count * step, leak);
      add_rows(by_biases, 0, slope, step, count, channels);
      if (to_skip) add_rows(skip_slope, skip_step, slope, step, count, channels);
    });
  });
}

void InterleavedPass::add_weight_gradient(const Layer& layer, int k, float* by_weights) {
  // A product writes whole groups of columns, so other widths are summed in a padded copy.
  const int padded = round_up_to_lanes(layer.outputs);
  const bool in_place = padded == layer.outputs;
  const int rows = layer.rows() - 1;
  weight_rows_.resize(rows);
  for (int row = 0; row < rows; ++row) weight_rows_[row] = row * (in_place ? layer.columns() : padded);
  const std::span<const int> outputs = channel_offsets(round_up_to_half_group(layer.outputs));
  for (int pixel = 0; pixel < layer.pixels(); ++pixel, by_weights += layer.outputs) {
    const PixelLists& lists = tables_[k].pixels[pixel];
    if (!in_place) padded_gradient_.assign(std::size_t{1} * rows * padded, 0);
    for (std::size_t first = 0; first < lists.made.size(); first += kPixelsPerBatch) {
      add_product({values(k), tables_[k].inputs, part_of(lists.read, first, kPixelsPerBatch)},
                  {slopes(k + 1), part_of(lists.made, first, kPixelsPerBatch), outputs},
                  {in_place ? by_weights : padded_gradient_.data(), weight_rows_, outputs});
    }
    if (!in_place)
      add_rows(by_weights, layer.columns(), padded_gradient_.data(), padded, rows, layer.outputs);
  }
}

/// Each pixel adds to those that it read, so the work follows the pixels that were made. What lands in the
/// margins is never read.
void InterleavedPass::add_input_gradient(const Layer& layer, int k, const LoadedWeights& weights,
                                         const TilePlan& plan) {
  const Steps& steps = placed_[k].steps;
  const std::span<const int> inputs = channel_offsets(round_up_to_half_group(layer.inputs));
  for (int pixel = 0; pixel < layer.pixels(); ++pixel) {
    const PixelLists& lists = tables_[k].pixels[pixel];
    if (k == 0) list_pixels(layer, k, plan, pixel, true, steps, input_pixels_);
    const std::vector<int>& read = k == 0 ? input_pixels_ : lists.read;
    for (std::size_t first = 0; first < read.size(); first += kPixelsPerBatch) {
      for (int tap = 0; tap < layer.taps.count; ++tap) {
        add_product(
            {slopes(k + 1), part_of(lists.made, first, kPixelsPerBatch), channel_offsets(layer.outputs)},
            weights.transposed_matrix(k, pixel + tap),
            {slopes(k) + steps.to(0, layer.taps.steps[tap]), part_of(read, first, kPixelsPerBatch), inputs});
      }
    }
  }
}

}  // namespace mendfield::nn
