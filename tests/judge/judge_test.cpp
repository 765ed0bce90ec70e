// The built-in judge, on scenes whose truth is known.
#include <functional>

#include "core/model_contents.h"
#include "support/depth_scene.h"
#include "support/expect.h"
#include "support/judged_problem.h"

namespace mendfield {
namespace {

using test::JudgedProblem;
using test::Verdict;
using testing::Each;
using testing::FloatNear;
using testing::Le;
using testing::Pointwise;

constexpr float kMaxRisk = 0.2F;

template <class T = float>
Image<T> drawn(int height, int width, const std::function<float(int, int)>& value, int channels = 1) {
  Image<T> image(height, width, channels);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) std::fill_n(&image(y, x), channels, static_cast<T>(value(y, x)));
  }
  return image;
}

/// Of the missing pixels, the shares that are filled, filled over 10% wrong, and within their 90% interval.
struct Shares {
  Shares(const JudgedProblem& problem, const Image<float>& truth) {
    const Verdict verdict = problem.judge();
    const auto missing =
        std::ranges::count_if(problem.measured.elements(), [](float v) { return std::isnan(v); });
    const double each = 1 / static_cast<double>(missing);
    for (std::size_t i = 0; i < truth.elements().size(); ++i) {
      if (!std::isnan(problem.measured.elements()[i])) continue;
      const float error = std::abs(problem.estimate.elements()[i] - truth.elements()[i]);
      const bool is_wrong = error > 0.1F * truth.elements()[i];
      const bool is_filled = verdict.risk.elements()[i] <= kMaxRisk;
      wrong += is_wrong ? each : 0;
      filled += is_filled ? each : 0;
      invented += is_filled && is_wrong ? each : 0;
      held += error <= 1.645F * verdict.widened.elements()[i] ? each : 0;
    }
  }

  double wrong = 0;
  double filled = 0;
  double invented = 0;
  double held = 0;
};

TEST(Judge, LeavesWhatIsBeyondTheSensorsReachUnknown) {
  const auto corridor = [](int y, int x) {
    return 1 / std::max({std::abs(static_cast<float>(y - 110)) / 200,
                         std::abs(static_cast<float>(x - 170)) / 180, 0.15F});
  };
  const Image<float> truth = drawn(240, 320, corridor);
  const Image<float> given = drawn(240, 320, [&](int y, int x) { return truth(y, x) > 3 ? 0 : truth(y, x); });
  const auto photo = drawn<std::uint8_t>(
      240, 320, [&](int y, int x) { return 220 - 20 * truth(y, x); }, 3);
  for (const JudgedProblem& problem :
       {JudgedProblem(given, photo), {given, {}}, {given, photo, {.model = load_model("pyramid")}}}) {
    const Shares shares(problem, truth);
    EXPECT_GT(shares.wrong, 0.5);
    EXPECT_LT(shares.invented, 0.02);
    EXPECT_GT(shares.held, 0.75);
  }
}

TEST(Judge, LeavesAPillarThatIsTooNearUnknown) {
  test::DepthScene scene(240, 320);
  const auto on_pillar = [](int /*y*/, int x) { return x > 40 && x < 85; };
  for (int y = 0; y < 240; ++y) {
    for (int x = 41; x < 85; ++x) {
      scene.depth(y, x) = 0.7F;
      std::ranges::copy(std::array<std::uint8_t, 3>{220, 200, 90}, &scene.color(y, x));
    }
  }
  const Shares shares({scene.without(on_pillar), scene.color}, scene.depth);
  EXPECT_GT(shares.wrong, 0.9);
  EXPECT_LT(shares.invented, 0.03);
}

TEST(Judge, TrustsAFewMeasurementsOnlyNearThem) {
  const test::DepthScene scene(240, 320);
  for (const Image<float>&given :
       {scene.without([](int y, int x) { return std::abs(y - 200) > 1 || std::abs(x - 60) > 1; }),
        scene.without([](int y, int /*x*/) { return y != 200; })}) {
    for (const JudgedProblem& problem : {JudgedProblem(given, scene.color), {given, {}}}) {
      const Image<float> risk = problem.judge().risk;
      EXPECT_LT(risk(203, 60), kMaxRisk);
      EXPECT_GT(std::ranges::min(risk.elements().first(100 * 320)), kMaxRisk);
    }
  }
}

Shares of_scattered_points(const char* model) {
  const test::DepthScene scene(192, 256);
  Random random(1);
  const Image<float> given = scene.without([&](int, int) { return !random.chance(0.02F); });
  return {{given, scene.color, {.model = load_model(model)}}, scene.depth};
}

TEST(Judge, PassesOrdinaryHolesAndScatteredPoints) {
  const test::DepthScene scene(192, 256);
  for (const char* model : {"cascade", "pyramid", "gated"}) {
    const Shares shares({scene.with_holes(), scene.color, {.model = load_model(model)}}, scene.depth);
    EXPECT_GT(shares.filled, 0.95) << model;
    EXPECT_LT(shares.invented, 0.005) << model;
    const Shares scattered = of_scattered_points(model);
    EXPECT_GT(scattered.filled, 0.95) << model;
    EXPECT_LT(scattered.invented, 0.005) << model;
  }
}

TEST(Judge, PassesSmallHolesInPlanesOfAnySize) {
  for (const auto& [height, width] :
       {Offset{1, 1}, {1, 9}, {3, 3}, {7, 5}, {24, 32}, {60, 80}, {3, 500}, {300, 420}}) {
    for (const float slope : {0.0F, 0.001F}) {
      const Offset hole{height / 6, width > 400 ? 15 : width / 6};
      const Image<float> given =
          drawn(height, width, [&, middle = Offset{height / 2, width / 2}](int y, int x) {
            const bool hidden =
                middle.x > 0 && std::abs(y - middle.y) <= hole.y && std::abs(x - middle.x) <= hole.x;
            return hidden ? 0 : 2 / (1 + slope * static_cast<float>(x + y));
          });
      for (const Image<std::uint8_t>& photo :
           {Image<std::uint8_t>(), Image<std::uint8_t>(height, width, 3, 128)}) {
        EXPECT_LE(std::ranges::max(JudgedProblem(given, photo).judge().risk.elements()), kMaxRisk)
            << width << "x" << height << ", slope " << slope << ", photo " << !photo.empty();
      }
    }
  }
}

TEST(Judge, LeavesExactMeasurementsAloneAndOnlyWidens) {
  const test::DepthScene scene;
  const JudgedProblem problem(scene.without([&](int y, int x) { return scene.depth(y, x) > 2.4F; }),
                              scene.color);
  const Verdict verdict = problem.judge();
  EXPECT_FALSE(verdict.widened == problem.stddev);
  for (std::size_t i = 0; i < verdict.risk.elements().size(); ++i) {
    const bool is_measured = !std::isnan(problem.measured.elements()[i]);
    ASSERT_EQ(verdict.risk.elements()[i] == 0, is_measured);
    ASSERT_EQ(verdict.widened.elements()[i] == 0, is_measured);
    ASSERT_GE(verdict.widened.elements()[i], problem.stddev.elements()[i]);
  }
}

TEST(Judge, JudgesHolesAmongCoarsePixels) {
  const test::DepthScene scene(192, 256);
  Image<float> coarse = scene.block_means(4);
  std::ranges::replace_if(
      coarse.elements(), [](float value) { return value > 2.1F; }, 0);
  const Image<float> risk = JudgedProblem(coarse, scene.color).judge().risk;
  EXPECT_GT(risk(10, 20), kMaxRisk);
  EXPECT_THAT(risk(170, 20), testing::AllOf(testing::Gt(0), testing::Lt(0.02F)));
}

TEST(Judge, GivesOneVerdictInAnyUnit) {
  const test::DepthScene scene;
  const JudgedProblem metres(scene.with_holes(), scene.color);
  const Verdict wanted = metres.judge();
  for (const float unit : {1e-25F, 1000.0F, 1e35F}) {
    JudgedProblem other = metres;
    for (Image<float>* image : {&other.measured, &other.estimate, &other.stddev}) {
      for (float& value : image->elements()) value *= unit;
    }
    Verdict found = other.judge();
    for (float& value : found.widened.elements()) value /= unit;
    EXPECT_THAT(found.risk.elements(), Pointwise(FloatNear(1e-3F), wanted.risk.elements()));
    EXPECT_THAT(found.widened.elements(), Pointwise(FloatNear(1e-3F), wanted.widened.elements()));
  }
}

TEST(Judge, PassesAHoleWhoseValuesCrossZero) {
  const test::DepthScene scene;
  for (const float shift : {2.7F, 10.0F}) {
    JudgedProblem problem(scene.without([](int y, int x) { return y > 8 && y < 22 && x > 10 && x < 24; }),
                          scene.color);
    for (Image<float>* image : {&problem.measured, &problem.estimate}) {
      for (float& value : image->elements()) value -= shift;
    }
    EXPECT_THAT(problem.judge().risk.elements(), Each(Le(kMaxRisk)));
  }
}

TEST(Judge, KeepsWildValuesFromSpreadingNaN) {
  const test::DepthScene scene;
  JudgedProblem problem(scene.with_holes(), scene.color);
  problem.estimate(35, 40) = 3e38F;
  problem.estimate(39, 44) = -3e38F;
  problem.stddev(43, 48) = 3e38F;
  const Verdict verdict = problem.judge();
  EXPECT_THAT(verdict.risk.elements(), Each(Le(1.0F)));
  EXPECT_THAT(verdict.widened.elements(), Each(Le(3.1e38F)));
}

TEST(Judge, DependsOnNeitherThreadsNorEarlierFrames) {
  const test::DepthScene large(200, 260);
  const test::DepthScene small(90, 70);
  const JudgedProblem first(large.with_holes(), large.color);
  const JudgedProblem second(small.with_holes(), {});
  depth::Judge judge;
  judge.load(load_model(depth::kRiskModel), Device::cpu);
  for (const JudgedProblem* problem : {&first, &second, &first}) {
    Verdict fresh;
    with_threads(1, [&] { fresh = problem->judge(); });
    with_threads(3, [&] {
      const Verdict again = problem->judge(judge);
      EXPECT_TRUE(again.risk == fresh.risk && again.widened == fresh.widened);
    });
  }
}

TEST(Judge, RefusesOtherAndDamagedModels) {
  depth::Judge judge;
  EXPECT_THAT([&] { judge.load(load_model("cascade"), Device::cpu); }, test::Refuses("of kind 'risk'"));
  for (const auto& [layers, words] : std::vector<std::pair<const char*, const char*>>{
           {"[{", "cannot be read"},
           {R"([{"name": "cells", "reads": "cell", "outputs": 24}])", "must give 5 numbers"},
           {R"([{"name": "a", "reads": "star", "outputs": 5}])", "reads 'star'"},
           {R"([{"name": "a", "reads": "cell", "outputs": 5, "adds": "b"}])", "does not come before"},
           {R"([{"name": "a", "reads": "cell", "outputs": 5}])", "no array 'a.weights'"}}) {
    const auto damaged = std::make_shared<ModelContents>("risk");
    damaged->settings["layers"] = layers;
    EXPECT_THAT([&] { judge.load(Model(damaged), Device::cpu); }, test::Refuses(words));
  }
}

}  // namespace
}  // namespace mendfield
