#include <algorithm>

#include "linear/axis_map.h"
#include "mendfield/depth.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::DepthScene;
using test::mean_error;
using test::Refuses;

const DepthOptions kEverywhere{.max_risk = 1};

double error_where_filled(const DepthResult& result, const DepthScene& scene) {
  return mean_error(result.depth, scene.depth, [&](int y, int x) { return result.filled(y, x) != 0; });
}

struct Engine {
  const char* model;
  Method method;
};

void PrintTo(const Engine& engine, std::ostream* out) {
  *out << engine.model << (engine.method == Method::fast ? "_fast" : "_mean");
}

class EveryEngine : public testing::TestWithParam<Engine> {
 protected:
  const DepthScene scene;
  DepthOptions options{.model = load_model(GetParam().model),
                       .method = GetParam().method,
                       .sampling = {.chains = 2, .sweeps = 3, .max_burn_in = 3},
                       .max_risk = 1};
};

TEST_P(EveryEngine, KeepsMeasuredPixelsBitForBit) {
  const Image<float> given = scene.with_holes();
  options.uncertainty = true;
  const DepthResult result = complete_depth(given, scene.color, options);
  for (std::size_t i = 0; i < given.elements().size(); ++i) {
    const bool measured = given.elements()[i] != 0;
    ASSERT_EQ(result.filled.elements()[i], measured ? 0 : 1);
    ASSERT_EQ(result.stddev.elements()[i] > 0, !measured);
    ASSERT_TRUE(measured ? result.depth.elements()[i] == given.elements()[i]
                         : result.depth.elements()[i] > 0.5);
  }
  EXPECT_EQ(result.summary.figure("filled_pixels"), 22 * 22 + 1);
}

TEST_P(EveryEngine, GivesOneResultAtAnyThreadCount) {
  // Large enough that every loop is split.
  const DepthScene large(160, 240);
  options.uncertainty = true;
  options.sampling = {.chains = 2, .sweeps = 1, .max_burn_in = 0};
  for (const Image<float>&given :
       {large.without([](int y, int x) { return (y * 7 + x * 3) % 41 != 0; }), large.block_means(4)}) {
    options.run.threads = 1;
    const DepthResult one = complete_depth(given, large.color, options);
    options.run.threads = 2;
    const DepthResult two = complete_depth(given, large.color, options);
    EXPECT_TRUE(one.depth == two.depth);
    EXPECT_TRUE(one.stddev == two.stddev);
    EXPECT_TRUE(one.risk == two.risk);
  }
}

Image<float> shrunk(const Image<float>& fine, int height, int width, Footprint footprint) {
  const auto map = footprint == Footprint::area ? linear::AxisMap::area : linear::AxisMap::bicubic;
  const auto rows = map(height, fine.height());
  const auto columns = map(width, fine.width());
  Image<float> coarse(height, width);
  std::vector<float> line(width);
  for (int y = 0; y < height; ++y) {
    int fine_y = rows.first_input(y);
    for (const float weight : rows.weights(y)) {
      columns.apply(fine.row(fine_y++), line.data());
      for (int x = 0; x < width; ++x) coarse(y, x) += weight * line[x];
    }
  }
  return coarse;
}

TEST_P(EveryEngine, AgreesWithCoarsePixelsAtAnyRatio) {
  for (const Footprint footprint : {Footprint::area, Footprint::bicubic}) {
    Image<float> coarse = shrunk(scene.depth, 15, 20, footprint);
    coarse(12, 3) = 0;
    options.footprint = footprint;
    options.edges = Edges::soft;  // Sharp ones may move a pixel to another surface.
    const DepthResult result = complete_depth(coarse, scene.color, options);
    EXPECT_LT(mean_error(shrunk(result.depth, 15, 20, footprint), coarse,
                         [&](int y, int x) { return coarse(y, x) > 0; }),
              1e-4);
    EXPECT_LT(mean_error(result.depth, scene.depth), 0.05);
  }
}

TEST_P(EveryEngine, PlacesPointSamplesUnderTheirCentres) {
  options.footprint = Footprint::point;
  const Image<float> coarse = scene.block_means(4);
  const DepthResult result = complete_depth(coarse, scene.color, options);
  EXPECT_EQ(result.depth(4 * 5 + 2, 4 * 7 + 2), coarse(5, 7));
  EXPECT_EQ(result.summary.figure("filled_pixels"), 96 * 128 - 24 * 32);
}

TEST_P(EveryEngine, RemovesNoiseAndDoubtsPixelsOfLowConfidence) {
  Random random(2);
  Image<float> noisy = scene.depth;
  for (float& value : noisy.elements()) value += 0.03F * random.normal();
  options.noise = 0.03;
  EXPECT_LT(mean_error(complete_depth(noisy, scene.color, options).depth, scene.depth),
            0.5 * mean_error(noisy, scene.depth));

  Image<float> confidence(96, 128, 1, 50);
  noisy(10, 10) += 0.5F;
  confidence(10, 10) = 0.05F;
  options.confidence = confidence;
  EXPECT_NEAR(complete_depth(noisy, scene.color, options).depth(10, 10), scene.depth(10, 10), 0.06);
}

TEST_P(EveryEngine, KeepsAFlatMapFlatAndACompleteMapAsItIs) {
  Image<float> flat(9, 14, 1, 2500);
  flat(4, 4) = 0;
  EXPECT_EQ(complete_depth(flat, {}, options).depth(4, 4), 2500);
  EXPECT_TRUE(complete_depth(scene.depth, scene.color, options).depth == scene.depth);
}

INSTANTIATE_TEST_SUITE_P(Models, EveryEngine,
                         testing::Values(Engine{"cascade", Method::fast}, Engine{"gated", Method::fast},
                                         Engine{"joint", Method::fast}, Engine{"joint", Method::mean}),
                         testing::PrintToStringParamName());

TEST(GatedModel, FollowsThePhotoAcrossAHole) {
  const DepthScene scene;
  const double guided =
      error_where_filled(complete_depth(scene.with_holes(), scene.color, kEverywhere), scene);
  EXPECT_LT(guided, 0.02);
  EXPECT_LT(guided, 0.5 * error_where_filled(complete_depth(scene.with_holes(), {}, kEverywhere), scene));
}

TEST(GatedModel, RunsAFloorOnToTheBorder) {
  const DepthScene scene;
  const DepthResult result =
      complete_depth(scene.without([](int y, int /*x*/) { return y >= 76; }), scene.color, kEverywhere);
  // The last measured row is 0.17 m farther than the last row.
  EXPECT_LT(mean_error(result.depth, scene.depth, [](int y, int /*x*/) { return y == 95; }), 0.04);
}

TEST(GatedModel, DoubtsAnEdgeMoreThanAPlane) {
  const DepthScene scene;
  const DepthResult result = complete_depth(scene.with_holes(), {}, {.uncertainty = true, .max_risk = 1});
  EXPECT_GT(result.stddev(41, 47), 10 * result.stddev(80, 9));
}

TEST(GatedModel, HandlesTinyImagesAndASinglePoint) {
  for (const auto& [height, width] : {std::pair(1, 1), {1, 9}, {9, 1}, {2, 2}, {40, 33}}) {
    Image<float> given(height, width);
    given(height / 2, width / 2) = 7;
    EXPECT_THAT(complete_depth(given, {}, {.uncertainty = true, .max_risk = 1}).depth,
                Image<float>(height, width, 1, 7));
    EXPECT_THAT(
        complete_depth(Image<float>(height, width, 1, 7), Image<std::uint8_t>(3 * height, 3 * width)).depth,
        Image<float>(3 * height, 3 * width, 1, 7));
  }
}

TEST(CompleteDepth, LeavesLargeHolesAndPixelsOutsideTheRegionUnknown) {
  const DepthScene scene;
  const DepthResult small_only = complete_depth(scene.with_holes(), scene.color, {.max_hole = 22 * 22 - 1});
  EXPECT_EQ(small_only.summary.figure("filled_pixels"), 1);
  EXPECT_TRUE(std::isnan(small_only.depth(40, 40)));
  EXPECT_EQ(complete_depth(scene.with_holes(), {}, {.max_hole = 22 * 22, .max_risk = 1})
                .summary.figure("filled_pixels"),
            22 * 22 + 1);

  Image<std::uint8_t> region(96, 128);
  region(40, 40) = region(0, 0) = 1;
  const DepthResult inside =
      complete_depth(scene.with_holes(), scene.color, {.region = region, .max_risk = 1});
  EXPECT_EQ(inside.summary.figure("filled_pixels"), 1);
  EXPECT_NEAR(inside.depth(40, 40), scene.depth(40, 40), 0.05);
  EXPECT_TRUE(std::isnan(inside.depth(80, 9)));
}

TEST(CompleteDepth, NamesWhatIsWrong) {
  const DepthScene scene;
  const auto with = [&](const DepthOptions& options) {
    return [&, options] { complete_depth(scene.depth, {}, options); };
  };
  EXPECT_THAT(with({.method = Method::mean}), Refuses("cannot run the method 'mean'"));
  EXPECT_THAT(with({.model = load_model("grey")}), Refuses("depth channel"));
  EXPECT_THAT(with({.max_risk = NAN}), Refuses("max_risk is nan"));
  EXPECT_THAT(with({.noise = -1}), Refuses("noise is -1"));
  EXPECT_THAT(with({.confidence = scene.color}), Refuses("confidence has 3 channels"));
  EXPECT_THAT([] { complete_depth(Image<float>(4, 4)); }, Refuses("no measured pixel"));
  EXPECT_THAT([&] { complete_depth(scene.color); }, Refuses("colour-mapped"));
  EXPECT_THAT([&] { complete_depth(Image<float>(40, 40, 1, 1), scene.color); },
              Refuses("aspect ratios differ"));
}

}  // namespace
}  // namespace mendfield
