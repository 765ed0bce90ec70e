// The parts of the temporal filter, and odd sizes for the sanitizers. tests/python has the scenes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "compute/aligned.h"
#include "depth/video/kalman_step.h"
#include "depth/video/optical_flow.h"
#include "mendfield/depth.h"
#include "support/expect.h"

namespace mendfield::depth {
namespace {

TEST(OpticalFlow, FindsALargeShiftToAFractionOfAPixelThoughTheLightChanges) {
  const auto texture = [](double y, double x) {
    double level = 128;
    for (int wave = 0; wave < 12; ++wave)
      level +=
          10 *
          std::sin((x * std::cos(2.4 * wave) + y * std::sin(2.4 * wave)) / (2 * std::pow(1.35, wave)) + wave);
    return level;
  };
  OpticalFlow flow;
  for (const double moved : {0, 1}) {
    flow.push(240, 450, [&](int y, float* sums, float* /*scratch*/) {
      for (int x = 0; x < 450; ++x) sums[x] += texture(y - 7.3 * moved, x + 21.6 * moved) + 12 * moved;
    });
  }
  flow.estimate();
  for (int y = 2; y < flow.down.height() - 2; ++y) {
    for (int x = 2; x < flow.down.width() - 3; ++x) {
      ASSERT_NEAR(flow.down(y, x), -7.3, 0.5);
      ASSERT_NEAR(flow.right(y, x), 21.6, 0.5);
    }
  }
}

TEST(KalmanStep, MixesOneSurfaceAndChoosesBetweenTwoOnEveryInstructionSet) {
  using Row = std::array<float, 5 + kMaxLanes>;
  test::for_each_simd_target([] {
    Row past = {1000, 1000, 1000, NAN, 1000};
    Row past_variance = {1e-4F, 1e-4F, 1e-4F, 0, 1e-4F};
    Row fresh = {1010, 2000, 2000, 2000, NAN};
    Row variance = {3e-4F, 0.1F, 1e-5F, 0.1F, 1};
    kalman_step({past.data(), past_variance.data()}, {fresh.data(), variance.data()}, Row{}.data(), 5);
    // The past's variance grows by 0.12 of the fresh one, times the square of the gap over 20%.
    const double past_doubt = 1e-4 + 0.12 * 0.05 * 0.05 * 3e-4;
    EXPECT_NEAR(fresh[0], 1000 + 10 * past_doubt / (past_doubt + 3e-4), 1e-3);
    EXPECT_LT(variance[0], 1e-4);
    EXPECT_EQ(std::tuple(fresh[1], fresh[2], fresh[3]), std::tuple(1000, 2000, 2000));
    EXPECT_TRUE(std::isnan(fresh[4]));
  });
}

TEST(VideoAndPrior, FillEveryPixelOfAnySize) {
  std::mt19937 random(1);
  DepthCompleter completer({.max_risk = 1}, {.temporal = true, .intrinsics = Intrinsics{30, 30, 19.5, 14.5}});
  for (const auto& [height, width] : {std::pair(1, 1), {1, 37}, {410, 2}, {9, 17}, {30, 40}}) {
    for (int frame = 0; frame < 3; ++frame) {
      Image<float> depth(height, width);
      Image<std::uint8_t> color(height, width, 3);
      for (float& value : depth.elements()) value = random() % 2 == 0 ? 0 : 1000 + random() % 30;
      for (std::uint8_t& level : color.elements()) level = 100 + random() % 20;
      depth(0, 0) = 1000;
      Image<float> prior = frame == 1 ? depth : Image<float>{};
      std::ranges::replace(prior.elements(), 0.0F, 1015.0F);
      const auto pose = width == 40 ? std::optional(kIdentityPose) : std::nullopt;
      for (const float value : completer.complete(depth, color, {}, prior, pose).depth.elements())
        ASSERT_NEAR(value, 1015, 200) << height << "x" << width;
    }
  }
}

}  // namespace
}  // namespace mendfield::depth
