// U-Nets on a Runner. `of_peak` is their rate as a share of what the cores can do without loading anything.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "compute/parallel.h"
#include "nn/tiled_runner.h"
#include "peak.h"

namespace mendfield::nn {
namespace {

/// One residual 3 x 3 layer a level each way, from level `first_residual` on.
LayerList u_net(int inputs, const Taps& first_taps, const std::vector<int>& widths, int first_residual) {
  LayerList layers(inputs);
  std::vector<Channels> skips;
  const auto last = [&] { return Channels{layers.activations() - 1}; };
  const auto add_residual = [&](int level) {
    if (level >= first_residual) layers.add({"residual", widths[level], square_taps(), last()});
  };
  for (int level = 0; level < std::ssize(widths); ++level) {
    layers.add({.name = "down",
                .outputs = widths[level],
                .taps = level == 0 ? first_taps : block_taps(),
                .scaling = level == 0 ? Scaling::same : Scaling::down});
    add_residual(level);
    skips.push_back(last());
  }
  for (int level = static_cast<int>(widths.size()) - 1; level-- > 0;) {
    layers.add({.name = "up", .outputs = widths[level], .skip = skips[level], .scaling = Scaling::up});
    add_residual(level);
  }
  layers.add({.name = "logit", .outputs = 1, .rectified = false});
  return layers;
}

LayerList small_u_net() { return u_net(24, {}, {16, 24, 32, 48, 64}, 1); }
LayerList large_u_net() { return u_net(8, square_taps(), {16, 24, 48, 64, 64}, 0); }

double multiply_adds(const LayerList& layers, const Raster& input, std::span<const PixelTile> wanted) {
  TilePlan plan;
  plan.make(layers, input, wanted);
  double count = 0;
  for (int k = 0; k + 1 < layers.activations(); ++k) {
    const Layer& layer = layers.layers()[k];
    for (const PixelTile& tile : plan.needed(k + 1)) {
      count += 1.0 * tile.size().y * tile.size().x * (layer.rows() - 1) * layer.outputs;
    }
  }
  return count;
}

LoadedWeights any_weights(const LayerList& layers) {
  std::vector<float> weights(layers.end_weight());
  Random random(1);
  layers.initialise(random, weights);
  LoadedWeights loaded;
  loaded.load(Device::cpu, layers, weights, Passes::both);
  return loaded;
}

void fill(const PlaneView& planes, std::span<const PixelTile> tiles) {
  for (int channel = 0; channel < planes.channels; ++channel) {
    for (const PixelTile& tile : tiles) {
      for (int y = tile.begin.y; y < tile.end.y; ++y) {
        std::fill_n(planes.host_row(channel, 0, y) + tile.begin.x, tile.size().x, 0.5F);
      }
    }
  }
}

/// Times `pass`, which needs `work` multiply-adds, on the number of threads that is the benchmark's argument.
void measure(benchmark::State& state, double work, FunctionRef<void()> pass) {
  static const double peak = bench::peak_multiply_adds();
  with_threads(static_cast<int>(state.range(0)), [&] {
    pass();
    while (state.KeepRunning()) pass();
    state.counters["multiply_adds"] = work;
    state.counters["core_peak"] = peak;
    state.counters["of_peak"] = {work / peak / thread_count(), benchmark::Counter::kIsIterationInvariantRate};
  });
}

void forward(benchmark::State& state, const LayerList& layers, Offset size) {
  const LoadedWeights weights = any_weights(layers);
  const Raster raster{1, size.y, size.x};
  const std::vector<PixelTile> whole = {{{}, size}};
  Runner runner(layers);
  fill(runner.prepare(Device::cpu, raster), whole);
  measure(state, multiply_adds(layers, raster, whole), [&] {
    runner.prepare(Device::cpu, raster);
    runner.forward(weights);
  });
}

/// Backwards a layer costs twice as much as forwards, but the first needs no gradient by its input.
void both_ways(benchmark::State& state, const LayerList& layers, Offset size) {
  const LoadedWeights weights = any_weights(layers);
  const Raster raster{1, size.y, size.x};
  const std::vector<PixelTile> whole = {{{}, size}};
  const Layer& first = layers.layers().front();
  const double spared = 1.0 * size.y * size.x * (first.rows() - 1) * first.outputs;
  std::vector<float> by_weights(layers.end_weight());
  Runner runner(layers);
  fill(runner.prepare(Device::cpu, raster), whole);
  measure(state, 3 * multiply_adds(layers, raster, whole) - spared, [&] {
    runner.forward(weights);
    fill(runner.zeroed_by_output(), whole);
    runner.backward(weights, Address(by_weights.data()));
  });
}

/// Tiles of 16 pixels along a circle that holds a quarter of the image. What cutouts share counts as work
/// once.
void along_a_border(benchmark::State& state, const LayerList& layers, Offset size) {
  constexpr int kSide = 16;
  const double radius = std::sqrt(0.25 * size.y * size.x / std::numbers::pi);
  std::vector<PixelTile> tiles;
  for (int y = 0; y < size.y; y += kSide) {
    for (int x = 0; x < size.x; x += kSide) {
      const double distance = std::hypot(y + (kSide - size.y) / 2.0, x + (kSide - size.x) / 2.0);
      if (std::abs(distance - radius) < kSide) tiles.push_back({{y, x}, {y + kSide, x + kSide}});
    }
  }
  const LoadedWeights weights = any_weights(layers);
  TiledRunner tiled(layers);
  measure(state, multiply_adds(layers, {1, size.y, size.x}, tiles), [&] {
    tiled.for_each_cutout(Device::cpu, size, tiles, [&](const Cutout& cutout, Runner& runner) {
      fill(cutout.input, runner.needed_input());
      runner.forward(weights);
    });
  });
}

void on_one_thread(benchmark::internal::Benchmark* run) {
  run->ArgName("threads")->Arg(1)->Unit(benchmark::kMillisecond);
}
void on_two_threads(benchmark::internal::Benchmark* run) {
  run->ArgName("threads")->Arg(2)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK_CAPTURE(forward, small_160x120, small_u_net(), {120, 160})->Apply(on_one_thread);
BENCHMARK_CAPTURE(forward, small_160x120, small_u_net(), {120, 160})->Apply(on_two_threads);
BENCHMARK_CAPTURE(forward, large_640x480, large_u_net(), {480, 640})->Apply(on_one_thread);
BENCHMARK_CAPTURE(both_ways, small_160x120, small_u_net(), {120, 160})->Apply(on_one_thread);
BENCHMARK_CAPTURE(both_ways, large_128x128, large_u_net(), {128, 128})->Apply(on_one_thread);
BENCHMARK_CAPTURE(along_a_border, large_640x480, large_u_net(), {480, 640})->Apply(on_one_thread);
BENCHMARK_CAPTURE(along_a_border, large_8000x6000, large_u_net(), {6000, 8000})->Apply(on_one_thread);

}  // namespace
}  // namespace mendfield::nn
