#include "gpu/gpu_test.h"
#include "support/depth_scene.h"
#include "support/judged_problem.h"

namespace mendfield {
namespace {

using JudgeOnGpu = GpuTest;

TEST_F(JudgeOnGpu, GivesTheCpusVerdict) {
  const test::DepthScene scene(52, 76);
  const Image<float> far = scene.without([&](int y, int x) { return scene.depth(y, x) > 2.4F; });
  Image<float> coarse = scene.block_means(4);
  std::ranges::replace_if(
      coarse.elements(), [](float depth) { return depth > 2.4F; }, 0.0F);
  for (const test::JudgedProblem& problem :
       {test::JudgedProblem(far, scene.color), {far, {}}, {coarse, scene.color}}) {
    const test::Verdict wanted = problem.judge();
    ASSERT_GT(std::ranges::max(wanted.risk.elements()), 0.1F);
    in_gpu_job([&](Job& job) {
      const test::Verdict found = problem.judge(load_model(depth::kRiskModel), job.device());
      EXPECT_THAT(found.risk.elements(),
                  testing::Pointwise(testing::FloatNear(2e-3F), wanted.risk.elements()));
      EXPECT_THAT(found.widened.elements(),
                  testing::Pointwise(testing::FloatNear(5e-3F), wanted.widened.elements()));
    });
  }
}

}  // namespace
}  // namespace mendfield
