// What must hold for every input, on seeded random ones. tests/python/test_labels.py checks the quality.
#include "mendfield/labels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/random.h"

namespace mendfield {
namespace {

constexpr std::int16_t kIgnore = -1;

/// An image or a volume of any size, with a guide of 1 to 6 channels and any kernels.
struct RandomInput : testing::TestWithParam<int> {
  RandomInput() {
    options.input.slices = random.chance(0.3F) ? 2 + random.below(3) : 1;
    guide.assign(options.input.slices * (1 + random.below(40)), 1 + random.below(100), 1 + random.below(6));
    for (float& value : guide.elements()) value = random.uniform(-50, 50);
    options.settings = {.softness = random.uniform(0, 12), .geodesic = random.chance(0.3F) ? 1.0 : 0.0};
    options.model = load_model(random.chance(0.6F) ? "gated_crf" : "plain_crf");
    options.iterations = random.below(4);
    if (options.input.slices > 1) options.input.spacing = {random.log_uniform(0.1F, 10), 1, 1};
  }

  static void expect_consistent(const LabelResult& result) {
    const std::size_t count = result.classes.size();
    for (std::size_t i = 0; i < result.labels.elements().size(); ++i) {
      const auto shares = result.probabilities.elements().subspan(count * i, count);
      ASSERT_GE(std::ranges::min(shares), 0);
      ASSERT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-5);
      ASSERT_EQ(result.labels.elements()[i],
                result.classes[std::ranges::max_element(shares) - shares.begin()]);
    }
  }

  Random random = Random(GetParam());
  Image<float> guide;
  LabelOptions options;
};

TEST_P(RandomInput, ProbabilitiesSumToOneAtAnyThreadCount) {
  Image<float> logits(guide.height(), guide.width(), 1 + random.below(12));
  const float scale = random.log_uniform(0.01F, 1000);
  for (float& logit : logits.elements()) logit = scale * random.normal();
  options.input.scores_are = ScoresAre::logits;
  const LabelResult result = refine_labels(logits, guide, options);
  expect_consistent(result);
  options.run.threads = 1;
  EXPECT_EQ(refine_labels(logits, guide, options).probabilities, result.probabilities);
}

TEST_P(RandomInput, ScribblesStayAndEveryOtherPixelGetsOneOfTheirLabels) {
  Image<std::int16_t> scribbles(guide.height(), guide.width(), 1, kIgnore);
  for (int i = random.below(9); i >= 0; --i) {
    const int y = random.below(guide.height());
    const int x = random.below(guide.width());
    scribbles(y, x) = static_cast<std::int16_t>(100 * (i % 5));
  }
  options.input.ignore = kIgnore;
  options.input.scribbles = true;
  const LabelResult result = refine_labels(scribbles, guide, options);
  expect_consistent(result);
  std::set<std::int32_t> drawn(scribbles.elements().begin(), scribbles.elements().end());
  drawn.erase(kIgnore);
  EXPECT_EQ(result.classes, std::vector(drawn.begin(), drawn.end()));
  for (std::size_t i = 0; i < scribbles.elements().size(); ++i) {
    ASSERT_TRUE(scribbles.elements()[i] == kIgnore || result.labels.elements()[i] == scribbles.elements()[i]);
  }
}

TEST_P(RandomInput, ASettingAtTheDefaultModelsValueChangesNothing) {
  Image<float> scores(guide.height(), guide.width());
  for (float& score : scores.elements()) score = random.uniform();
  options.model.reset();
  options.settings.reset();
  const LabelResult unset = refine_labels(scores, guide, options);
  options.settings = {.depth_width = label_settings_of(load_model("gated_crf")).depth_width};
  EXPECT_EQ(refine_labels(scores, guide, options).probabilities, unset.probabilities);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomInput, testing::Range(0, 10));

}  // namespace
}  // namespace mendfield
