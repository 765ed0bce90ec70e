#include "mendfield/gated.h"
#include "gpu/gpu_test.h"
#include "support/depth_scene.h"
#include "support/gated_problem.h"

namespace mendfield {
namespace {

using GatedOnGpu = GpuTest;
using test::Given;

TEST_F(GatedOnGpu, GivesTheCpusResultAndGradient) {
  for (const int design : {0, 1, 2}) {
    const bool relaxes = design == 0;
    const bool refines = design == 2;
    for (const Given given : {refines ? Given::guided : Given::holes, Given::repair,
                              refines ? Given::coarse : Given::noisy_coarse}) {
      test::GatedProblem problem(
          relaxes ? test::relaxation_description() : test::cascade_description(refines ? 2 : 0), given,
          {18, relaxes ? 39 : 24}, relaxes ? 2 : 1);
      for (auto& conditions : problem.conditions) conditions.sharp = false;
      const std::vector<float> result = problem.result(false);
      std::vector<float> gradient;
      const double loss = problem.loss(&gradient, true).loss;
      in_gpu_job([&](Job& job) {
        EXPECT_THAT(problem.result(false, job.device()),
                    testing::Pointwise(testing::FloatNear(2e-3F), result));
        std::vector<float> found;
        EXPECT_NEAR(problem.loss(&found, true, job.device()).loss, loss, 1e-4);
        EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(1e-3F), gradient));
      });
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
  for (const std::string& description : {test::relaxation_description(), std::string()}) {
    GatedTrainingOptions options{
        .steps = 3, .batch = 2, .generated = 1, .description = description, .crop_size = 32};
    const double wanted = train_gated({}, options).summary.figure("loss").value_or(0);
    options.run = kOnGpu;
    EXPECT_NEAR(train_gated({}, options).summary.figure("loss").value_or(0) / wanted, 1, 0.01);
  }
}

}  // namespace
}  // namespace mendfield
