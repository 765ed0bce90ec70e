#include "nn/network.h"

#include "support/expect.h"

namespace mendfield::nn {
namespace {

// The gradients are checked through whole gates, in tests/gated.
TEST(Network, MatchesPlainConvolutionsOnEveryInstructionSet) {
  const Raster raster{2, 7, 75};  // Strips of every width.
  Network network(5);
  network.add({"square", 13, square_taps(2)});
  network.add({"cross", 3, cross_taps({1, 3}), Channels{0, 2}, false});
  Random random(1);
  std::vector<float> weights(network.end_weight());
  for (float& weight : weights) weight = 0.3F * random.normal();
  PlaneStore store;
  std::vector<PlaneView> activations(network.activations());
  store.lay_out(Device::cpu, [&] {
    for (int k = 0; k < network.activations(); ++k) activations[k] = store.take(raster, network.channels(k));
  });
  const auto for_values = [&](int channels, const auto& visit) {
    for (int i = 0; i < channels * raster.pixel_count(); ++i)
      visit(i / (2 * 7 * 75), i / (7 * 75) % 2, i / 75 % 7, i % 75);
  };
  for_values(
      5, [&](int c, int image, int y, int x) { activations[0].host_row(c, image, y)[x] = random.normal(); });

  test::for_each_simd_target([&] {
    network.forward(Sweep(Device::cpu, raster), Address<const float>(weights.data()), activations);
    for (int k = 0; k < 2; ++k) {
      const Layer& layer = network.layers()[k];
      for_values(layer.outputs, [&](int c, int image, int y, int x) {
        const auto weight = [&](int row) {
          return weights[layer.first_weight + std::size_t{1} * row * layer.outputs + c];
        };
        double sum =
            weight(layer.rows() - 1) + (layer.skip ? activations[0].host_row(2 + c, image, y)[x] : 0);
        for (int row = 0; row < layer.rows() - 1; ++row) {
          const Offset q = Offset{y, x} + layer.taps.steps[row / layer.inputs];
          if (q.y >= 0 && q.x >= 0 && q.y < 7 && q.x < 75)
            sum += weight(row) * activations[k].host_row(row % layer.inputs, image, q.y)[q.x];
        }
        ASSERT_NEAR(activations[k + 1].host_row(c, image, y)[x], layer.rectified && sum < 0 ? sum / 8 : sum,
                    1e-4);
      });
    }
  });
}

}  // namespace
}  // namespace mendfield::nn
