#include <filesystem>

#include "depth/judge/learning/solved_frame.h"
#include "mendfield/risk.h"
#include "support/depth_scene.h"
#include "support/expect.h"
#include "support/judged_problem.h"
#include "support/seed.h"

namespace mendfield {
namespace {

namespace judging = depth::judging;

TEST(TrainRisk, TheLossHasTheGradientThatItStates) {
  Random random(3);
  judging::SolvedFrame frame{{3, 4}, 0.25F, {}, {}, {.weight = 0.5F, .caution = 2}};
  for (int i = 0; i < 40; ++i) {
    frame.outcomes.push_back({{random.below(12), random.below(16)},
                              {random.normal(), random.uniform(-1, 1)},
                              2 * random.normal() - 3,
                              random.chance(0.3F)});
  }
  const auto planes_of = [](std::vector<float>& values) {
    return PlaneView{Address<float>(values.data()), judging::kCoefficientCount, 4, -1, 0, 12};
  };
  std::vector<float> coefficients(judging::kCoefficientCount * 12);
  for (float& value : coefficients) value = 0.5F * random.normal();
  for (const judging::Glance& glance : {judging::Glance{}, {true, {1, 1}}}) {
    std::vector<float> gradient(coefficients.size());
    score_verdict(frame, glance, planes_of(coefficients), planes_of(gradient));
    for (std::size_t i = 0; i < coefficients.size(); ++i) {
      const auto loss_at = [&](float step) {
        std::vector<float> moved = coefficients;
        moved[i] += step;
        return score_verdict(frame, glance, planes_of(moved), {});
      };
      EXPECT_NEAR((loss_at(2e-3F) - loss_at(-2e-3F)) / 4e-3, gradient[i], 1e-4) << i;
    }
  }
}

TEST(TrainRisk, AGlanceMovesFeaturesAndOutcomesAlike) {
  // One cell says that all is wrong, and the only outcome lies in its middle.
  judging::SolvedFrame frame{
      {4, 6}, 0.2F, std::vector<std::int8_t>(judging::kFeatureCount * 24), {{{12, 17}, {0, 0}, -9, true}}};
  frame.features[judging::kRisk * 24 + 2 * 6 + 3] = 127;
  std::vector<float> values(frame.features.size());
  const PlaneView planes{Address<float>(values.data()), judging::kFeatureCount, 6, -1, 0, 24};
  for (const judging::Glance& glance : {judging::Glance{}, {true}, {false, {1, 2}}, {true, {2, 1}}}) {
    frame.write_features(glance, planes);
    EXPECT_LT(score_verdict(frame, glance, planes, {}), 0.1);
  }
  frame.outcomes[0].pixel.x -= 5;
  frame.write_features({}, planes);
  EXPECT_GT(score_verdict(frame, {}, planes, {}), 2);
}

TEST(TrainRisk, LearnsThatWhatIsTooFarIsRiskierThanAGapInAFloor) {
  const test::DepthScene scene(32, 32);
  const Example example{scene.color, scene.depth};
  const TrainingResult trained = train_risk(
      {&example, 1},
      {.steps = 150, .frames = 300, .frame_size = 32, .generated = 0, .run = {.seed = test::seed()}});
  EXPECT_LT(trained.summary.figure("error_after").value_or(NAN),
            trained.summary.figure("error_before").value_or(NAN));

  // With one deviation for both, an untrained judge could not tell them apart.
  const auto risk_at = [&](Offset p, const Image<float>& given) {
    test::JudgedProblem problem(given, scene.color);
    problem.stddev(p.y, p.x) = 0.03F * problem.estimate(p.y, p.x);
    return problem.judge(trained.model).risk(p.y, p.x);
  };
  const float too_far =
      risk_at({1, 16}, scene.without([&](int y, int x) { return scene.depth(y, x) > 2.2F; }));
  const float in_gap = risk_at(
      {26, 5}, scene.without([](int y, int x) { return std::abs(y - 26) < 2 && std::abs(x - 5) < 2; }));
  EXPECT_GT(too_far, 2 * in_gap);
}

TEST(TrainRisk, ResumesToTheSameModelAtAnyThreadCount) {
  const test::DepthScene scene(40, 50);
  const std::array<Example, 2> examples = {
      {{scene.color, scene.depth}, {{}, scene.depth, DepthKind::disparity}}};
  RiskTrainingOptions options{.steps = 4, .batch = 3, .frames = 8, .frame_size = 32, .run = {.threads = 1}};
  const Model unbroken = train_risk(examples, options).model;
  EXPECT_EQ(unbroken.kind(), "risk");

  options.checkpoint.path = std::filesystem::path(testing::TempDir()) / "risk.checkpoint";
  std::filesystem::remove(options.checkpoint.path);
  options.run = {.threads = 3,
                 .progress = [](const Progress& at) { return at.stage != "training" || at.done < 2; }};
  EXPECT_THROW(train_risk(examples, options), Cancelled);
  options.run.progress = {};
  const TrainingResult resumed = train_risk(examples, options);
  std::filesystem::remove(options.checkpoint.path);
  EXPECT_THAT(resumed.summary.assumptions, testing::Contains(testing::HasSubstr("at step 2")));
  EXPECT_TRUE(resumed.model.to_bytes() == unbroken.to_bytes());
}

TEST(TrainRisk, RefusesWhatItCannotUse) {
  EXPECT_THAT([] { train_risk({}); }, test::Refuses("no example"));
  EXPECT_THAT([] { train_risk({}, {.frames = 0}); }, test::Refuses("frames is 0"));
  EXPECT_THAT([] { train_risk({}, {.frame_size = 8}); }, test::Refuses("frame_size is 8"));
  const test::DepthScene scene(8, 8);
  const Example photo_alone{scene.color};
  EXPECT_THAT([&] { train_risk({&photo_alone, 1}); }, test::Refuses("no depth map"));
}

}  // namespace
}  // namespace mendfield
