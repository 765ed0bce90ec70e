#include "gpu/gpu_test.h"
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

}  // namespace
}  // namespace mendfield
