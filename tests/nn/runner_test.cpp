#include "nn/runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "nn/network_problem.h"
#include "nn/tiled_runner.h"
#include "support/expect.h"

namespace mendfield::nn {
namespace {

using test::NetworkValues;
using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

bool any_holds(std::span<const PixelTile> tiles, int image, Offset p) {
  return std::ranges::any_of(tiles, [&](const PixelTile& tile) {
    return tile.image == image && !tile.within({p, p + Offset{1, 1}}).empty();
  });
}

class UNet : public testing::Test {
 protected:
  test::NetworkResults run_whole(const NetworkValues& input, const NetworkValues& by_output) {
    return test::run_both_ways(Device::cpu, runner, runner.prepare(Device::cpu, input.raster), weights, input,
                               by_output);
  }

  /// Random within the tiles, and zero elsewhere.
  static NetworkValues slopes_within(const Raster& raster, int channels, std::span<const PixelTile> tiles) {
    NetworkValues slopes = NetworkValues::random(raster, channels, 2);
    slopes.for_each([&](int c, int image, Offset p) {
      if (!any_holds(tiles, image, p)) slopes.values[slopes.index(c, image, p)] = 0;
    });
    return slopes;
  }

  LayerList layers = test::awkward_u_net();
  std::vector<float> weights = test::random_weights(layers);
  Runner runner{layers};
};

TEST_F(UNet, MatchesThePlainNetworkAtAnySizeOnEveryInstructionSet) {
  // One runner, so that each size finds what the one before left in its memory.
  for (const Raster raster : {Raster{2, 13, 22}, {1, 1, 1}, {3, 2, 7}, {1, 9, 1}, {1, 16, 16}}) {
    const NetworkValues input = NetworkValues::random(raster, 5, 1);
    const NetworkValues expected = test::plain_network(layers, weights, input);
    test::for_each_simd_target([&] {
      EXPECT_THAT(run_whole(input, expected).output, Pointwise(DoubleNear(2e-5), expected.values));
    });
  }
}

TEST_F(UNet, GradientsMatchFiniteDifferences) {
  const Raster raster{2, 7, 9};
  const NetworkValues input = NetworkValues::random(raster, 5, 1);
  const NetworkValues by_output = NetworkValues::random(raster, 3, 2);
  // The plain network's slope along a random direction of the weights from `first` to `end`, or of the input.
  const auto check = [&](std::size_t first, std::size_t end, bool of_input) {
    constexpr double kStep = 1e-8;
    const std::vector<double> direction =
        NetworkValues::random({1, 1, static_cast<int>(end - first)}, 1, first).values;
    const auto loss = [&](double step) {
      std::vector<double> moved(weights.begin(), weights.end());
      NetworkValues moved_input = input;
      for (std::size_t i = first; i < end; ++i)
        (of_input ? moved_input.values : moved)[i] += step * direction[i - first];
      const std::vector<double> output = test::plain_network(layers, moved, moved_input).values;
      return std::inner_product(output.begin(), output.end(), by_output.values.begin(), 0.0);
    };
    const double slope = (loss(kStep) - loss(-kStep)) / (2 * kStep);
    test::for_each_simd_target([&] {
      const test::NetworkResults found = run_whole(input, by_output);
      double along = 0;
      for (std::size_t i = first; i < end; ++i)
        along += direction[i - first] * (of_input ? found.by_input[i] : found.by_weights[i]);
      EXPECT_NEAR(along, slope, 1e-4 * (1 + std::abs(slope))) << first;
    });
  };
  check(0, input.values.size(), true);
  for (const Layer& layer : layers.layers()) {
    check(layer.first_weight, layer.first_bias(), false);
    check(layer.first_bias(), layer.first_bias() + layer.outputs, false);
  }
}

TEST_F(UNet, TilesGiveTheWholeImagesResultsFromTheirOwnInputAlone) {
  const Raster raster{2, 61, 75};
  const std::vector<PixelTile> tiles = {{{-3, -3}, {4, 6}},
                                        {{2, 3}, {9, 8}},
                                        {{55, 70}, {90, 90}},
                                        {{30, 41}, {31, 42}, 1},
                                        {{5, 5}, {5, 9}, 1}};
  NetworkValues input = NetworkValues::random(raster, 5, 1);
  const NetworkValues by_output = slopes_within(raster, 3, tiles);
  const test::NetworkResults whole = run_whole(input, by_output);
  run_whole(NetworkValues::random(raster, 5, 9), NetworkValues::random(raster, 3, 9));

  const PlaneView planes = runner.prepare(Device::cpu, raster, tiles);
  std::size_t unread = 0;
  input.for_each([&](int c, int image, Offset p) {
    if (any_holds(runner.needed_input(), image, p)) return;
    input.values[input.index(c, image, p)] = NAN;
    ++unread;
  });
  EXPECT_GT(unread, input.values.size() / 2);
  const test::NetworkResults found =
      test::run_both_ways(Device::cpu, runner, planes, weights, input, by_output);
  by_output.for_each([&](int c, int image, Offset p) {
    if (!any_holds(tiles, image, p)) return;
    ASSERT_EQ(found.output[by_output.index(c, image, p)], whole.output[by_output.index(c, image, p)]);
  });
  EXPECT_THAT(found.by_weights, Pointwise(FloatNear(1e-4F), whole.by_weights));
  EXPECT_THAT(found.by_input, Pointwise(DoubleNear(1e-5), whole.by_input));
}

TEST_F(UNet, ResultsDoNotDependOnTheThreadCount) {
  const NetworkValues input = NetworkValues::random({1, 70, 91}, 5, 1);
  const NetworkValues by_output = NetworkValues::random(input.raster, 3, 2);
  test::NetworkResults alone;
  with_threads(1, [&] { alone = run_whole(input, by_output); });
  with_threads(4, [&] {
    const test::NetworkResults found = run_whole(input, by_output);
    EXPECT_TRUE(found.output == alone.output && found.by_weights == alone.by_weights);
  });
}

TEST_F(UNet, CutoutsGiveTheWholeImagesResults) {
  for (const bool halved : {false, true}) {
    if (halved) layers.add({.name = "smaller", .outputs = 3, .taps = block_taps(), .scaling = Scaling::down});
    weights = test::random_weights(layers);
    runner = Runner(layers);
    const NetworkValues input = NetworkValues::random({1, 83, 101}, 5, 1);
    const std::vector<PixelTile> tiles = {{{3, 0}, {21, 200}}, {{37, 45}, {200, 200}}};
    const NetworkValues by_output = slopes_within(halved ? input.raster.halved() : input.raster, 3, tiles);
    const test::NetworkResults whole = run_whole(input, by_output);
    LoadedWeights loaded;
    loaded.load(Device::cpu, layers, weights, Passes::both);

    for (const int side : {13, 32, 512}) {
      std::vector<float> by_weights(weights.size());
      std::ptrdiff_t compared = 0;
      TiledRunner(layers, side)
          .for_each_cutout(Device::cpu, {83, 101}, tiles, [&](const Cutout& cutout, Runner& own) {
            const Offset size = cutout.input_place.size();
            NetworkValues({1, size.y, size.x}, 5).for_each([&](int c, int /*image*/, Offset p) {
              cutout.input.host_row(c, 0, p.y)[p.x] =
                  static_cast<float>(input.at(c, 0, cutout.input_place.begin + p));
            });
            const PlaneView output = own.forward(loaded);
            const PlaneView slopes = own.zeroed_by_output();
            NetworkValues(own.output_raster(), 3).for_each([&](int c, int /*image*/, Offset p) {
              if (!any_holds(cutout.wanted, 0, p)) return;
              const std::size_t i = by_output.index(c, 0, cutout.output_place.begin + p);
              ASSERT_EQ(output.host_row(c, 0, p.y)[p.x], whole.output[i]);
              slopes.host_row(c, 0, p.y)[p.x] = static_cast<float>(by_output.values[i]);
              ++compared;
            });
            own.backward(loaded, Address(by_weights.data()));
          });
      EXPECT_EQ(compared, std::ranges::count_if(by_output.values, [](double slope) { return slope != 0; }));
      EXPECT_THAT(by_weights, Pointwise(FloatNear(2e-3F), whole.by_weights));
    }
  }
}

TEST_F(UNet, AHugeImageCostsOnlyItsWantedTiles) {
  const Offset size{60'000, 80'000};
  const std::vector<PixelTile> tiles = {{{50'001, 70'003}, {50'020, 70'010}}};
  std::vector<Offset> sizes;
  TiledRunner(layers).for_each_cutout(Device::cpu, size, tiles, [&](const Cutout& cutout, Runner& /*own*/) {
    sizes.push_back(cutout.input_place.size());
  });
  ASSERT_EQ(sizes.size(), 1);
  EXPECT_LT(std::max(sizes[0].y, sizes[0].x), 64);
  EXPECT_THAT([&] { runner.prepare(Device::cpu, {1, size.y, size.x}); }, test::Refuses("too large"));
}

TEST_F(UNet, PreparingAgainKeepsThePlanes) {
  const PlaneView first = runner.prepare(Device::cpu, {1, 9, 9});
  first.host_row(4, 0, 8)[8] = 3;
  EXPECT_EQ(runner.prepare(Device::cpu, {1, 9, 9}).host_row(4, 0, 8)[8], 3);
}

TEST_F(UNet, RefusesWhatCannotRun) {
  LoadedWeights loaded;
  EXPECT_THAT([&] { runner.forward(loaded); }, test::Refuses("before its input"));
  EXPECT_THAT([&] { runner.prepare(Device::cpu, {1, 0, 4}); }, test::Refuses("no pixels"));
  runner.prepare(Device::cpu, {1, 4, 4});
  loaded.load(Device::cpu, layers, weights);
  EXPECT_THAT([&] { runner.backward(loaded, Address(weights.data())); }, test::Refuses("not loaded"));
  EXPECT_THAT([&] { layers.add({.name = "a", .outputs = 1, .scaling = Scaling::up}); },
              test::Refuses("larger than"));
  EXPECT_THAT([&] { layers.add({.name = "b", .outputs = 1, .scaling = Scaling::down}); },
              test::Refuses("2 x 2"));
  EXPECT_THAT([&] { layers.add({.name = "c", .outputs = 1, .skip = Channels{2}}); },
              test::Refuses("another size"));
}

}  // namespace
}  // namespace mendfield::nn
