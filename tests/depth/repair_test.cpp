// Repair, sharp edges, error bars, and input as sensors give it.
#include <algorithm>
#include <numeric>

#include "depth/training/generated_scene.h"
#include "mendfield/depth.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::DepthScene;
using test::mean_error;

int count_of(const Image<std::uint8_t>& mask) {
  return std::reduce(mask.elements().begin(), mask.elements().end(), 0);
}

Image<float> with_speckles(const DepthScene& scene) {
  Image<float> given = scene.with_holes();
  for (int i = 0; i < 9; ++i) given(12 + i / 3, 20 + i % 3) = 0.9F;
  given(70, 100) = 6;
  return given;
}

TEST(Repair, ReplacesWrongMeasurementsAndKeepsTheRestBitForBit) {
  const DepthScene scene;
  const Image<float> given = with_speckles(scene);
  for (const char* model : {"cascade", "gated", "pyramid"}) {
    const DepthResult result = complete_depth(
        given, scene.color, {.model = load_model(model), .uncertainty = true, .repair = true, .max_risk = 1});
    for (const auto& [y, x] : {std::pair(13, 21), {70, 100}}) {
      EXPECT_EQ(result.rejected(y, x), 1) << model;
      EXPECT_NEAR(result.depth(y, x), scene.depth(y, x), 0.05) << model;
    }
    EXPECT_LT(count_of(result.rejected), 96 * 128 / 100) << model;
    EXPECT_EQ(result.summary.figure("rejected_pixels"), count_of(result.rejected));
    for (std::size_t i = 0; i < given.elements().size(); ++i) {
      const bool kept = given.elements()[i] > 0 && result.rejected.elements()[i] == 0;
      ASSERT_EQ(result.filled.elements()[i], kept ? 0 : 1);
      ASSERT_TRUE(!kept || result.depth.elements()[i] == given.elements()[i]);
      ASSERT_GT(result.stddev.elements()[i], 0);
    }
  }
  const DepthResult trusting = complete_depth(given, scene.color);
  EXPECT_EQ(trusting.depth(70, 100), 6);
  EXPECT_EQ(count_of(trusting.rejected), 0);
}

TEST(Repair, FillsAgainWithoutManyWrongMeasurements) {
  const DepthScene scene;
  Image<float> given = scene.with_holes();
  for (std::size_t i = 0; i < given.elements().size(); i += 23) given.elements()[i] *= 1.5F;
  const DepthResult result =
      complete_depth(given, scene.color, {.uncertainty = true, .repair = true, .max_risk = 1});
  EXPECT_GT(count_of(result.rejected), 96 * 128 / 30);
  EXPECT_THAT(result.stddev.elements(), testing::Each(testing::Gt(0)));
  for (std::size_t i = 0; i < given.elements().size(); ++i) {
    if (result.rejected.elements()[i] != 0) given.elements()[i] = 0;
  }
  EXPECT_LT(mean_error(result.depth, complete_depth(given, scene.color, {.max_risk = 1}).depth), 1e-6);
}

TEST(Repair, LeavesWhatIsOutsideTheRegion) {
  const DepthScene scene;
  Image<std::uint8_t> upper(96, 128);
  std::fill_n(upper.row(0), 48 * 128, 1);
  const DepthResult result =
      complete_depth(with_speckles(scene), scene.color, {.region = upper, .repair = true});
  EXPECT_EQ(result.rejected(13, 21), 1);
  EXPECT_EQ(result.rejected(70, 100), 0);
  EXPECT_EQ(result.depth(70, 100), 6);
}

TEST(Repair, MarksACoarseMapAtItsOwnSize) {
  const DepthScene scene;
  for (const Footprint footprint : {Footprint::area, Footprint::point}) {
    Image<float> coarse = scene.block_means(2);
    coarse(8, 9) = 9;
    const DepthResult result = complete_depth(coarse, scene.color, {.footprint = footprint, .repair = true});
    ASSERT_EQ(result.rejected.height(), 48);
    EXPECT_EQ(result.rejected(8, 9), 1);
    EXPECT_NEAR(result.depth(17, 19), scene.depth(17, 19), 0.1);
  }
}

TEST(Edges, SharpOnesLeaveHardlyAPixelBetweenTwoSurfaces) {
  const DepthScene scene;
  const auto flying = [&](DepthOptions options) {
    options.max_risk = 1;
    const Image<float> depth = complete_depth(scene.with_holes(), {}, options).depth;
    int count = 0;
    for (int y = 30; y < 52; ++y) {
      for (int x = 38; x < 60; ++x)
        count += depth(y, x - 1) > 1.03F * depth(y, x) && depth(y, x) > 1.03F * depth(y, x + 1) ? 1 : 0;
    }
    return count;
  };
  EXPECT_GT(flying({.edges = Edges::soft}), 20);
  EXPECT_LT(flying({}), flying({.edges = Edges::soft}) / 10);
  EXPECT_EQ(flying({.model = load_model("gated")}),
            flying({.model = load_model("gated"), .edges = Edges::soft}));
}

TEST(DefaultModel, UpsamplesARoundedWallNoRougherThanItsSteps) {
  Image<float> coarse(24, 32);
  for (int y = 0; y < 24; ++y) {
    for (int x = 0; x < 32; ++x) coarse(y, x) = std::round(500 + 0.31F * static_cast<float>(x + y));
  }
  const DepthScene scene(192, 256);
  const auto steepest = [&](Edges edges) {
    const Image<float> depth = complete_depth(coarse, scene.color, {.edges = edges}).depth;
    float most = 0;
    for (int y = 16; y < 176; ++y) {
      for (int x = 16; x < 240; ++x) most = std::max(most, std::abs(depth(y, x + 1) - depth(y, x)));
    }
    return most;
  };
  // Bilinear interpolation spreads a step of 1 over 8 pixels. Meeting the means takes steeper ones.
  EXPECT_LT(steepest(Edges::sharp), 1.0F / 8);
  EXPECT_GT(steepest(Edges::soft), 1.0F / 8);
}

TEST(MaxDistance, LeavesFartherPixelsUnknown) {
  Image<float> given(30, 41);
  given(10, 12) = given(25, 38) = 2;
  const DepthResult result = complete_depth(given, {}, {.max_distance = 7.5, .max_risk = 1});
  for (int y = 0; y < 30; ++y) {
    for (int x = 0; x < 41; ++x) {
      ASSERT_EQ(std::isnan(result.depth(y, x)),
                std::min(std::hypot(y - 10, x - 12), std::hypot(y - 25, x - 38)) > 7.5);
    }
  }
  EXPECT_THAT([&] { complete_depth(given, {}, {.max_distance = -1}); }, test::Refuses("max_distance is -1"));
}

// The later models expect surfaces to be a little rough, as a sensor's are, so their scenes are made so.
TEST(ErrorBars, HoldAboutNineTenthsOfTheErrorsOnGeneratedScenes) {
  constexpr int kScenes = 16;
  for (const auto& [model, roughness] :
       {std::pair("gated", 0.0F), {"pyramid", 0.003F}, {"cascade", 0.003F}}) {
    double coverage = 0;
    for (int i = 0; i < kScenes; ++i) {
      depth::TrainingScene scene = depth::generate_scene(96, {}, Random(1000 + i));
      Random random(i);
      if (roughness > 0) {
        for (float& value : scene.truth.elements()) value *= 1 + roughness * random.normal();
      }
      Image<float> given = scene.truth;
      for (float& value : given.elements()) value = random.chance(0.02F) ? value : 0;
      const DepthResult result = complete_depth(
          given, scene.colour,
          {.kind = scene.kind, .model = load_model(model), .uncertainty = true, .max_risk = 1});
      int held = 0;
      for (std::size_t k = 0; k < given.elements().size(); ++k) {
        const float error = std::abs(result.depth.elements()[k] - scene.truth.elements()[k]);
        held += result.filled.elements()[k] != 0 && error <= 1.645F * result.stddev.elements()[k] ? 1 : 0;
      }
      coverage += 1.0 * held / count_of(result.filled) / kScenes;
    }
    EXPECT_NEAR(coverage, 0.9, 0.06) << model;
  }
}

TEST(Photos, OneThatIsBlackInTheHolesIsLeftOut) {
  DepthScene scene;
  const Image<float> given = scene.with_holes();
  for (int i = 0; i < 3 * 96 * 128; ++i) scene.color.elements()[i] *= given.elements()[i / 3] > 0 ? 1 : 0;
  EXPECT_TRUE(complete_depth(given, scene.color, {.max_risk = 1}).depth ==
              complete_depth(given, {}, {.max_risk = 1}).depth);
}

TEST(Photos, TenBitsAndHighlightsGuideAsWellAsEightBits) {
  const DepthScene scene;
  Image<std::uint16_t> ten_bits(96, 128, 3);
  Image<float> floats(96, 128, 3);
  for (int i = 0; i < 3 * 96 * 128; ++i) {
    ten_bits.elements()[i] = 4 * scene.color.elements()[i];
    floats.elements()[i] = i < 12 ? 8 : static_cast<float>(scene.color.elements()[i]) / 255;
  }
  const Image<float> wanted = complete_depth(scene.with_holes(), scene.color, {.max_risk = 1}).depth;
  for (const ImageView& photo : {ten_bits.view(), floats.view()}) {
    EXPECT_LT(mean_error(complete_depth(scene.with_holes(), photo, {.max_risk = 1}).depth, wanted),
              mean_error(complete_depth(scene.with_holes(), {}, {.max_risk = 1}).depth, wanted) / 20);
  }
}

TEST(Photos, OneOfAnotherAspectRatioIsTakenIfItIsTheSameView) {
  const DepthScene scene;
  const DepthScene stretched(48, 80);
  EXPECT_THAT([&] { complete_depth(stretched.depth, scene.color); }, test::Refuses("same_view"));
  EXPECT_EQ(complete_depth(stretched.depth, scene.color, {.same_view = true}).depth.width(), 128);
}

TEST(DefaultModel, FillsAFarHalfThatLiesTenThousandTimesFarther) {
  Image<float> given(64, 96, 1, 1000);
  for (int y = 0; y < 64; ++y) std::fill_n(given.row(y), 48, 0.1F);
  for (int y = 24; y < 40; ++y) std::fill_n(&given(y, 70), 16, 0.0F);
  const Image<float> depth = complete_depth(given, {}, {.max_risk = 1}).depth;
  for (int y = 24; y < 40; ++y)
    EXPECT_THAT(std::span(&depth(y, 70), 16), testing::Each(testing::FloatNear(1000, 20)));
}

TEST(DefaultModel, KeepsAStrayPointsHarmNearIt) {
  const DepthScene scene;
  Image<float> given = scene.without([](int y, int x) { return y % 12 != 6 || x % 12 != 6; });
  given(18, 18) = 0.01F;
  const Image<float> depth = complete_depth(given, scene.color, {.max_risk = 1}).depth;
  for (const auto& [y, x] : {std::pair(18, 42), {2, 36}, {40, 12}, {90, 120}})
    EXPECT_NEAR(depth(y, x) / scene.depth(y, x), 1, 0.1) << y << ", " << x;
}

TEST(ErrorBars, AreWideRoundOneMeasurement) {
  const DepthScene scene;
  const Image<float> given = scene.without([](int y, int x) { return y != 20 || x != 20; });
  const DepthResult result = complete_depth(given, scene.color, {.uncertainty = true, .max_risk = 1});
  EXPECT_EQ(result.stddev(20, 20), 0);
  EXPECT_LT(std::abs(result.depth(48, 64) - scene.depth(48, 64)), 1.645F * result.stddev(48, 64));
}

}  // namespace
}  // namespace mendfield
