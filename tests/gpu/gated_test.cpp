#include "mendfield/gated.h"
#include "gpu/gpu_test.h"
#include "support/depth_scene.h"
#include "support/gated_problem.h"

namespace mendfield {
namespace {

using GatedOnGpu = GpuTest;
using test::Given;

TEST_F(GatedOnGpu, GivesTheCpusResultAndGradient) {
  for (const Given given : {Given::holes, Given::repair, Given::noisy_coarse}) {
    test::GatedProblem problem(test::relaxation_description(), given, {18, 39}, 2);
    for (auto& conditions : problem.conditions) conditions.sharp = false;
    const std::vector<float> result = problem.result(false);
    std::vector<float> gradient;
    const double loss = problem.loss(&gradient, true).loss;
    in_gpu_job([&](Job& job) {
      EXPECT_THAT(problem.result(false, job.device()), testing::Pointwise(testing::FloatNear(2e-3F), result));
      std::vector<float> found;
      EXPECT_NEAR(problem.loss(&found, true, job.device()).loss, loss, 1e-4);
      EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(1e-3F), gradient));
    });
  }
}

TEST_F(GatedOnGpu, CompletesDepthAsTheCpuDoes) {
  const test::DepthScene scene(48, 64);
  Image<float> spoilt = scene.without([](int y, int x) { return y > 15 && y < 27 && x > 18 && x < 30; });
  spoilt(40, 5) = 9;
  for (const Image<float>& given : {spoilt, scene.block_means(4)}) {
    DepthOptions options{.model = load_model("pyramid"),
                         .uncertainty = true,
                         .repair = given.height() == 48,
                         .edges = Edges::soft};
    const DepthResult wanted = complete_depth(given, scene.color, options);
    options.run = kOnGpu;
    const DepthResult found = complete_depth(given, scene.color, options);
    EXPECT_TRUE(found.rejected == wanted.rejected);
    for (std::size_t i = 0; i < found.depth.elements().size(); ++i) {
      ASSERT_NEAR(found.depth.elements()[i] / wanted.depth.elements()[i], 1, 1e-3);
      ASSERT_NEAR(found.stddev.elements()[i] / wanted.stddev.elements()[i], 1, 1e-2);
    }
  }
}

TEST_F(GatedOnGpu, RefusesModelsThatHaveNoGpuPath) {
  const test::DepthScene scene(8, 8);
  for (const char* model : {"gated", "joint"}) {
    EXPECT_THAT([&] { complete_depth(scene.depth, {}, {.model = load_model(model), .run = kOnGpu}); },
                test::Refuses("no CUDA path"));
  }
}

TEST_F(GatedOnGpu, TrainsAsTheCpuDoes) {
  GatedTrainingOptions options{
      .steps = 3, .batch = 2, .generated = 1, .description = test::relaxation_description(), .crop_size = 32};
  const double wanted = train_gated({}, options).summary.figure("loss").value_or(0);
  options.run = kOnGpu;
  EXPECT_NEAR(train_gated({}, options).summary.figure("loss").value_or(0) / wanted, 1, 0.01);
}

}  // namespace
}  // namespace mendfield
