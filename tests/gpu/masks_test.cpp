// The border network gives the same masks on a GPU, and learns the same.
#include <gmock/gmock.h>

#include "gpu_test.h"
#include "mendfield/mask_training.h"
#include "support/disc_scene.h"

namespace mendfield {
namespace {

using MasksOnGpu = GpuTest;

void expect_near(const Image<float>& found, const Image<float>& expected) {
  const auto values = [](const Image<float>& image) {
    return std::vector(image.elements().begin(), image.elements().end());
  };
  ASSERT_FALSE(expected.empty());
  EXPECT_THAT(values(found), testing::Pointwise(testing::FloatNear(1e-3F), values(expected)));
}

TEST_F(MasksOnGpu, ProbabilitiesAndAlphaEqualTheCpus) {
  const DiscScene scene(75, 101, 25, 3);
  const std::array masks = {scene.rough.view(), scene.truth.view()};
  const MaskResult expected = refine_masks(masks, scene.photo, {.alpha = true});
  const MaskResult found = refine_masks(masks, scene.photo, {.run = kOnGpu, .alpha = true});
  for (std::size_t i = 0; i < masks.size(); ++i) {
    expect_near(found.masks[i].probabilities, expected.masks[i].probabilities);
    expect_near(found.masks[i].alpha, expected.masks[i].alpha);
  }
}

TEST_F(MasksOnGpu, TrainingTakesTheCpusSteps) {
  const DiscScene scene(64, 80, 20, 3);
  const std::array examples = {LabelExample{.color = scene.photo, .truth = scene.truth}};
  // The last step's loss shows what the steps before it have learned.
  const auto loss = [&](int steps, double learning_rate, const RunOptions& run) {
    return train_masks(examples, {.steps = steps, .batch = 2, .learning_rate = learning_rate, .run = run})
        .summary.figure("loss")
        .value();
  };
  const double expected = loss(3, 0.01, {});
  ASSERT_GT(std::abs(loss(3, 1e-9, {}) - expected), 0.02);
  EXPECT_NEAR(loss(3, 0.01, kOnGpu), expected, 2e-3);
}

}  // namespace
}  // namespace mendfield
