#include <benchmark/benchmark.h>

#include "mendfield/embedding.h"

namespace mendfield {
namespace {

/// Points of a grid that is 4096 wide, with 80 landmarks and 10 dimensions.
void landmark_mds(benchmark::State& state) {
  const auto squared_distance = [](std::int64_t from, std::span<const std::int64_t> to,
                                   std::span<float> out) {
    for (std::size_t k = 0; k < to.size(); ++k) {
      const auto across = static_cast<float>(static_cast<int>(to[k] & 4095) - static_cast<int>(from & 4095));
      const auto down = static_cast<float>(static_cast<int>(to[k] >> 12) - static_cast<int>(from >> 12));
      out[k] = across * across + down * down;
    }
  };
  while (state.KeepRunning()) {
    state.counters["stress"] =
        embed(state.range(0), squared_distance, {.dimensions = 10, .squared = true}).stress;
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(landmark_mds)
    ->RangeMultiplier(10)
    ->Range(10'000, 10'000'000)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace mendfield
