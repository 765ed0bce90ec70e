#include <algorithm>
#include <cmath>

#include "gpu/gpu_test.h"
#include "nn/network.h"
#include "nn/network_problem.h"

namespace mendfield {
namespace {

using test::NetworkValues;

class NetworkOnGpu : public GpuTest {
 protected:
  /// The largest difference, as a share of the largest expected value.
  template <class Values>
  static double gap(const Values& found, const Values& expected) {
    double difference = 0;
    double largest = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (!std::isfinite(found[i])) return INFINITY;
      difference = std::max<double>(difference, std::abs(found[i] - expected[i]));
      largest = std::max<double>(largest, std::abs(expected[i]));
    }
    return difference / largest;
  }

  static void compare(const nn::LayerList& layers, std::initializer_list<Raster> rasters) {
    const std::vector<float> weights = test::random_weights(layers);
    in_gpu_job([&](Job& job) {
      nn::Runner on_cpu(layers);
      nn::Runner on_gpu(layers);
      for (const Raster& raster : rasters) {
        SCOPED_TRACE(raster.width);
        const auto input = NetworkValues::random(raster, layers.channels(0), 1);
        const auto by_output = NetworkValues::random(raster, layers.layers().back().outputs, 2);
        const auto run = [&](Device device, nn::Runner& runner) {
          return test::run_both_ways(device, runner, runner.prepare(device, raster), weights, input,
                                     by_output);
        };
        const test::NetworkResults expected = run(Device::cpu, on_cpu);
        const test::NetworkResults found = run(job.device(), on_gpu);
        EXPECT_LT(gap(found.output, expected.output), 1e-5);
        EXPECT_LT(gap(found.by_input, expected.by_input), 1e-5);
        EXPECT_LT(gap(found.by_weights, expected.by_weights), 1e-4);
      }
    });
  }
};

TEST_F(NetworkOnGpu, GivesTheCpusResultAndGradientsAtAnySize) {
  compare(test::awkward_u_net(), {{2, 13, 22}, {1, 1, 1}, {3, 2, 7}, {1, 16, 16}});
}

TEST_F(NetworkOnGpu, MasksAGateAsTheCpuDoes) {
  const Raster raster{2, 5, 37};
  nn::Network gate(5);
  gate.add({"square", 13, nn::square_taps()});
  std::vector<float> weights(gate.end_weight());
  Random random(1);
  gate.initialise(random, weights);
  const auto run = [&](Device device) {
    PlaneStore store;
    std::vector<PlaneView> activations;
    PlaneView mask;
    store.lay_out(device, [&] {
      activations = {store.take(raster, 5), store.take(raster, 13)};
      mask = store.take(raster, 1);
    });
    NetworkValues::random(raster, 5, 2).write(device, activations[0]);
    NetworkValues::random(raster, 1, 3).write(device, mask);
    DeviceBuffer<float> memory;
    gate.forward(Sweep(device, raster), memory.upload(device, weights), activations, {.mask = mask});
    return NetworkValues::read(device, raster, activations[1]).values;
  };
  in_gpu_job([&](Job& job) { EXPECT_LT(gap(run(job.device()), run(Device::cpu)), 1e-5); });
}

// Larger layers run in larger blocks, and weights that start anywhere are read one by one. No layer is
// rectified, because among so many sums some would round to the other side of zero.
TEST_F(NetworkOnGpu, EveryShapeOfBlockGivesTheCpusResult) {
  for (const std::size_t first_weight : {0, 1}) {
    nn::LayerList layers(3, first_weight, 1);
    layers.add({"first", 16, nn::cross_taps({0, 1})});
    layers.add({.name = "down", .outputs = 4, .taps = nn::block_taps(), .scaling = nn::Scaling::down});
    layers.add({.name = "up", .outputs = 16, .skip = nn::Channels{1}, .scaling = nn::Scaling::up});
    layers.add({"whole", 4});
    layers.add({"ragged", 9});
    compare(layers, {{1, 513, 515}, {1, 257, 259}});
  }
}

}  // namespace
}  // namespace mendfield
