// Frames that are completed in strips.
#include "depth/strips.h"

#include "mendfield/depth.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::DepthScene;
using test::mean_error;

std::vector<depth::Strip> upsampling_strips(Offset measured, Offset size) {
  std::vector<depth::Strip> strips;
  depth::cut_for_upsampling(measured, size, strips);
  return strips;
}

TEST(LargeFrames, AreUpsampledInStripsThatKeepTheMeansAndShowNoSeam) {
  const DepthScene scene(1040, 1024);
  const Image<float> coarse = scene.block_means(8);
  const std::vector<depth::Strip> strips = upsampling_strips({130, 128}, {1040, 1024});
  ASSERT_EQ(strips.size(), 2);
  const int seam = strips[0].own_end.y;
  DepthScene upsampled = scene;
  // Soft edges meet every mean, and the smoothing of walls that comes with sharp ones moves it by under 0.2%.
  upsampled.depth = complete_depth(coarse, scene.color, {.edges = Edges::soft}).depth;
  EXPECT_THAT(upsampled.block_means(8).elements(),
              testing::Pointwise(testing::FloatNear(1e-4), coarse.elements()));
  upsampled.depth = complete_depth(coarse, scene.color).depth;
  const Image<float> means = upsampled.block_means(8);
  for (int y = 0; y < coarse.height(); ++y) {
    for (int x = 0; x < 16; ++x) ASSERT_NEAR(means(y, x) / coarse(y, x), 1, 0.002);  // Left of the disc.
  }
  const auto error_beside = [&](int cut) {
    return mean_error(upsampled.depth, scene.depth,
                      [=](int y, int /*x*/) { return y == cut || y == cut - 1; });
  };
  EXPECT_LT(error_beside(seam), error_beside(seam - 16) + error_beside(seam + 16) + 1e-4);
}

TEST(LargeFrames, HaveStripsThatOwnEveryRowOnceAndEndWithCoarseRows) {
  for (const auto& [measured, size] : {std::pair<Offset, Offset>({192, 256}, {1440, 1920}),
                                       {{480, 640}, {3024, 4032}},
                                       {{1080, 1920}, {2160, 3840}}}) {
    int next = 0;
    for (const depth::Strip& strip : upsampling_strips(measured, size)) {
      EXPECT_EQ(strip.result.corner.y + strip.own_first.y, next);
      next = strip.result.corner.y + strip.own_end.y;
      EXPECT_LE(strip.own_end.y, strip.result.size.y);
      EXPECT_LE(strip.result.corner.y + strip.result.size.y, size.y);
      EXPECT_EQ(strip.result.corner.y * measured.y, strip.measured.corner.y * size.y);
      EXPECT_EQ(strip.result.size.y * measured.y, strip.measured.size.y * size.y);
    }
    EXPECT_EQ(next, size.y);
  }
  EXPECT_TRUE(upsampling_strips({60, 80}, {480, 640}).empty());
  EXPECT_TRUE(upsampling_strips({191, 256}, {1440, 1920}).empty());
}

TEST(LargeFrames, AreCutOnlyWhereMeasurementsLineTheCut) {
  Image<float> values(2000, 4100, 1, 1);
  const auto cuts_with_hole = [&](int top, int bottom) {
    for (int y = top; y < bottom; ++y) std::fill_n(&values(y, 3900), 200, NAN);
    std::vector<depth::Strip> strips;
    depth::cut_large_frame(pixels_of(values), strips);
    std::vector<int> ends;
    for (const depth::Strip& strip : strips) {
      EXPECT_EQ(strip.result.corner.y + strip.own_first.y, ends.empty() ? 0 : ends.back());
      EXPECT_LE(strip.own_end.y, strip.result.size.y);
      EXPECT_LE(strip.result.corner.y + strip.result.size.y, values.height());
      ends.push_back(strip.result.corner.y + strip.own_end.y);
    }
    return ends;
  };
  EXPECT_THAT(cuts_with_hole(0, 0), testing::ElementsAre(448, 896, 1344, 1792, 2000));
  EXPECT_THAT(cuts_with_hole(384, 704), testing::ElementsAre(768, 1216, 1664, 2000));
  EXPECT_THAT(cuts_with_hole(0, 2000), testing::IsEmpty());
}

TEST(LongThinFrames, AreFilledAndRepairedWithoutSeams) {
  constexpr int kLength = 5000;
  for (const bool wide : {true, false}) {
    Image<float> truth(wide ? 3 : kLength, wide ? kLength : 3);
    Image<float> given = truth;
    for (int y = 0; y < truth.height(); ++y) {
      for (int x = 0; x < truth.width(); ++x) {
        const int along = wide ? x : y;
        truth(y, x) = 1000 + 0.2F * static_cast<float>(along);
        given(y, x) = (along + 5) % 64 < 10 ? 0 : truth(y, x);
      }
    }
    const DepthResult result =
        complete_depth(given, {}, {.uncertainty = true, .repair = true, .max_risk = 1});
    EXPECT_THAT(result.depth.elements(), testing::Pointwise(testing::FloatNear(20), truth.elements()));
    EXPECT_THAT(result.stddev.elements(), testing::Each(testing::Gt(0)));
  }
}

}  // namespace
}  // namespace mendfield
