// The border network: its gradient, its training, the shapes that it learns from, and large images in
// windows.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "labels/network/lessons/drawing.h"
#include "labels/refiner.h"
#include "mendfield/mask_training.h"
#include "support/disc_scene.h"
#include "support/expect.h"
#include "support/seed.h"

namespace mendfield::labels {
namespace {

TEST(PassOutputs, TheGradientIsTheAdjointOfTheLogits) {
  constexpr Raster kRaster = {1, 2, 7};
  PlaneStore store;
  PlaneView input;
  PlaneView output;
  PlaneView by_output;
  store.lay_out(Device::cpu, [&] {
    input = store.take(kRaster, kPassFeatures);
    output = store.take(kRaster.halved(), kPassOutputs);
    by_output = store.take(kRaster.halved(), kPassOutputs);
  });
  Random random(0);
  const auto fill = [&](float* row, int count) {
    std::generate_n(row, count, [&] { return random.normal(); });
  };
  for (int k = 0; k < kPassFeatures; ++k) fill(input.host_row(k, 0, 1), kRaster.width);
  std::array<float, kRaster.width> by_logits{};
  std::array<float, kRaster.width> before{};
  std::array<float, kRaster.width> after{};
  fill(by_logits.data(), kRaster.width);
  const PassRow row = {0, {1, 0}, kRaster.width};
  read_logits(Head::opacity, input, output, row, before.data());
  for (int k = 0; k < kPassOutputs; ++k) fill(output.host_row(k, 0, 0), 4);
  read_logits(Head::opacity, input, output, row, after.data());
  add_output_gradient(Head::opacity, input, by_logits.data(), row, by_output);

  double through_logits = 0;
  double through_outputs = 0;
  for (int x = 0; x < kRaster.width; ++x) through_logits += by_logits[x] * (after[x] - before[x]);
  for (int k = 0; k < kPassOutputs; ++k)
    through_outputs += std::inner_product(output.host_row(k, 0, 0), output.host_row(k, 0, 0) + 4,
                                          by_output.host_row(k, 0, 0), 0.0);
  EXPECT_GT(std::abs(through_logits), 0.1);
  EXPECT_NEAR(through_outputs, through_logits, 1e-4);
}

TEST(Drawing, FillingTheOutlinesGivesTheMaskBack) {
  Random random(1);
  const Plane mask =
      mapped(smooth_noise({37, 50}, 2, random), [](float value) { return value > 0 ? 1.0F : 0.0F; });
  EXPECT_EQ(filled(outlines_of(mask), size_of(mask)), mask);
}

LabelResult refined_in(std::int64_t bytes, const DiscScene& scene, int& windows, Image<float>& opacity) {
  LabelResult result;
  Summary summary;
  Job::run({}, summary, [&](Job& job) {
    const Input input(job, scene.rough, scene.photo, {}, {});
    const LabelModel model = LabelModel::chosen({}, {});
    Refiner refiner(input, model,
                    {.iterations = 5,
                     .probabilities = true,
                     .window_bytes = bytes,
                     .borders = {.is_mask = true, .opacity = true}});
    result = refiner.run([](int /*done*/) {});
    windows = refiner.windows();
    opacity = refiner.take_opacity();
  });
  return result;
}

TEST(BorderNetwork, WindowsGiveWhatTheWholeImageDoes) {
  // The small disc's passes all run in windows, and the large one's first pass runs before them.
  for (const int radius : {50, 200}) {
    const DiscScene scene(520, 600, radius, radius / 20);
    int windows = 0;
    Image<float> whole_opacity;
    Image<float> opacity;
    const LabelResult whole = refined_in(1 << 30, scene, windows, whole_opacity);
    ASSERT_EQ(windows, 1);
    const LabelResult parts = refined_in(1 << 23, scene, windows, opacity);
    ASSERT_GT(windows, 3);
    EXPECT_LT(scene.wrong_pixels(parts.labels), scene.wrong_pixels(scene.rough) / 10);
    EXPECT_NEAR(scene.wrong_pixels(parts.labels), scene.wrong_pixels(whole.labels), 5);
    float largest = 0;
    for (std::size_t i = 0; i < opacity.elements().size(); ++i)
      largest = std::max(largest, std::abs(opacity.elements()[i] - whole_opacity.elements()[i]));
    EXPECT_LT(largest, 0.1);
  }
}

TEST(BorderNetwork, RunsOnlyNearBorders) {
  const DiscScene scene(600, 800, 250, 4);
  const LabelResult result = refine_labels(scene.rough, scene.photo);
  EXPECT_LT(result.summary.figure("network_pixels").value(), 0.25 * 600 * 800);
}

TEST(TrainMasks, LearnsToMendFromRegionsAlone) {
  const DiscScene scene(96, 96, 30, 3);
  const std::array examples = {LabelExample{.color = scene.photo, .truth = scene.truth}};
  const Model model =
      train_masks(examples, {.steps = 60, .batch = 2, .pasted = 0, .run = {.seed = test::seed()}}).model;
  const LabelResult result =
      refine_labels(scene.rough, scene.photo, {.model = Model::from_bytes(model.to_bytes())});
  EXPECT_TRUE(result.summary.figure("network_pixels"));
  EXPECT_LT(scene.wrong_pixels(result.labels), scene.wrong_pixels(scene.rough) / 2);
}

TEST(TrainMasks, ResumesToTheSameModelAtAnyThreadCount) {
  const DiscScene scene(64, 80, 20, 3);
  const std::array examples = {LabelExample{.color = scene.photo, .truth = scene.truth},
                               LabelExample{scene.rough, scene.photo, scene.truth}};
  MaskTrainingOptions options = {.steps = 3, .batch = 4, .run = {.threads = 1}};
  const Model unbroken = train_masks(examples, options).model;
  options.checkpoint.path = std::filesystem::path(testing::TempDir()) / "masks-checkpoint.safetensors";
  std::filesystem::remove(options.checkpoint.path);
  options.run = {.threads = 2,
                 .progress = [](const Progress& now) { return now.stage != "training" || now.done < 2; }};
  EXPECT_THROW(train_masks(examples, options), Cancelled);
  options.run.progress = {};
  EXPECT_EQ(train_masks(examples, options).model.to_bytes(), unbroken.to_bytes());
  std::filesystem::remove(options.checkpoint.path);
}

TEST(TrainMasks, RefusesExamplesWithoutABorder) {
  const DiscScene scene(32, 32, 100, 0);
  const std::array examples = {LabelExample{.color = scene.photo, .truth = scene.truth}};
  EXPECT_THAT([&] { train_masks(examples); }, test::Refuses("no example has a border"));
}

}  // namespace
}  // namespace mendfield::labels
