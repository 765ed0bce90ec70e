// Wrong measurements under the default options, which do not repair.
#include <cfloat>

#include "compute/offset.h"
#include "depth/kernels/strays.h"
#include "mendfield/depth.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::DepthScene;

/// The pixels that differ by more than 2%, and the farthest of them from `centre`.
std::pair<int, double> changes(const Image<float>& a, const Image<float>& b, Offset centre) {
  std::pair<int, double> found{};
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) {
      if (std::abs(a(y, x) / b(y, x) - 1) <= 0.02) continue;
      found = {found.first + 1, std::max(found.second, std::hypot(y - centre.y, x - centre.x))};
    }
  }
  return found;
}

Image<float> points_of(const DepthScene& scene) {
  return scene.without([](int y, int x) { return y % 6 != 2 || x % 6 != 2; });
}

TEST(AScan, LosesThePointsThatItSawPastAnOutlineToARepair) {
  const DepthScene scene;
  Image<float> given = scene.without([](int y, int x) { return y % 3 != 0 || x % 2 != 0; });
  const float near = std::ranges::min(scene.depth.elements());
  std::vector<Offset> past;
  for (int y = 3; y + 3 < given.height(); y += 6) {
    for (int x = 2; x + 2 < given.width(); x += 2) {
      const auto is_near = [&](int row) { return scene.depth(row, x) < 1.05F * near; };
      if (is_near(y - 3) && is_near(y + 3)) past.push_back({y, x});
    }
  }
  ASSERT_GT(past.size(), 40);
  for (const Offset p : past) given(p.y, p.x) = 2.2F;
  const DepthResult result = complete_depth(given, scene.color, {.repair = true, .max_risk = 1});
  for (const Offset p : past) EXPECT_NEAR(result.depth(p.y, p.x), near, 0.1);
  EXPECT_EQ(result.summary.figure("rejected_pixels"), std::ranges::count(result.rejected.elements(), 1));
}

TEST(AScan, KeepsTheTruePointsBesideAnOutline) {
  Image<float> given = DepthScene().without([](int y, int x) { return y % 3 != 0 || x % 2 != 0; });
  std::ranges::replace(given.elements(), 0.0F, NAN);
  Image<float> rest = given;
  for_pixels_on_cpu(pixels_of(given).size, depth::HideSeenPast{pixels_of(given), {}, pixels_of(rest)});
  EXPECT_THAT(rest.elements(), testing::Pointwise(testing::NanSensitiveFloatEq(), given.elements()));
}

TEST(AStray, ComesBackAsItIsAndMovesNothingElse) {
  const DepthScene scene;
  const Image<float> beside_hole =
      scene.without([](int y, int x) { return y > 74 && y < 88 && x > 20 && x < 34; });
  for (const Image<float>& clean : {points_of(scene), beside_hole}) {
    const Image<float> expected = complete_depth(clean, scene.color, {.max_risk = 1}).depth;
    for (const float factor : {0.005F, 0.6F, 1.4F, 3.0F, 1e30F}) {
      Image<float> given = clean;
      given(80, 20) *= factor;
      const DepthResult result = complete_depth(given, scene.color, {.max_risk = 1});
      EXPECT_EQ(result.depth(80, 20), given(80, 20));
      EXPECT_EQ(result.filled(80, 20), 0);
      EXPECT_EQ(changes(result.depth, expected, {80, 20}).first, 1) << factor;
    }
  }
}

TEST(ALoneMeasurement, OnAThingOfItsOwnColourIsNoStray) {
  DepthScene scene;
  for (int i = 0; i < 25; ++i) {
    scene.depth(78 + i / 5, 18 + i % 5) = 1.4F;
    scene.color(78 + i / 5, 18 + i % 5, 1) = 255;
  }
  EXPECT_NEAR(complete_depth(points_of(scene), scene.color, {.max_risk = 1}).depth(81, 21), 1.4, 0.1);
}

TEST(AWildValue, IsRepairedWithEveryModelAndKind) {
  const DepthScene scene;
  for (const char* model : {"cascade", "gated"}) {
    for (const DepthKind kind : {DepthKind::depth, DepthKind::disparity}) {
      Image<float> given = scene.with_holes();
      given(70, 100) = FLT_MAX;
      const DepthResult result = complete_depth(
          given, scene.color, {.kind = kind, .model = load_model(model), .repair = true, .max_risk = 1});
      EXPECT_EQ(result.rejected(70, 100), 1);
      EXPECT_EQ(result.summary.figure("rejected_pixels"), std::ranges::count(result.rejected.elements(), 1));
      EXPECT_NEAR(result.depth(70, 100), scene.depth(70, 100), 0.01);
      EXPECT_LT(test::mean_error(result.depth, scene.depth), 0.002);
    }
  }
}

TEST(AWildValue, ThatMarksManyPixelsIsStillNoDistance) {
  const DepthScene scene;
  Image<float> given = scene.depth;
  for (std::size_t i = 0; i < given.elements().size(); i += 19) given.elements()[i] = FLT_MAX;
  EXPECT_LT(test::mean_error(complete_depth(given, scene.color, {.repair = true}).depth, scene.depth), 0.002);
}

TEST(AWildCoarsePixel, ChangesOnlyItsNeighbourhood) {
  const DepthScene scene;
  const Image<float> expected = complete_depth(scene.block_means(4), scene.color).depth;
  for (const float factor : {1000.0F, 0.001F}) {
    Image<float> coarse = scene.block_means(4);
    coarse(20, 5) *= factor;
    const DepthResult result = complete_depth(coarse, scene.color);
    EXPECT_LT(changes(result.depth, expected, {82, 22}).second, 8);
    EXPECT_THAT(result.summary.assumptions, testing::Each(testing::Not(testing::HasSubstr("pyramid"))));
  }
}

TEST(AFarSurface, IsNotWild) {
  DepthScene scene;
  std::fill_n(scene.depth.row(0), 10 * 128, 900.0F);
  std::fill_n(scene.color.row(0), 10 * 128 * 3, 250);
  const Image<float> given = scene.without([](int y, int x) { return y > 2 && y < 6 && x > 10 && x < 20; });
  EXPECT_NEAR(complete_depth(given, scene.color).depth(4, 15), 900, 20);
}

}  // namespace
}  // namespace mendfield
