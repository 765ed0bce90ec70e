// Prints what each job asks of the GPU. These counts do not depend on the size, and a small job's time is
// theirs.
#include <fmt/format.h>

#include "compute/gpu.h"
#include "gpu/gpu_test.h"
#include "mendfield/crf.h"
#include "mendfield/depth.h"
#include "mendfield/labels.h"
#include "support/depth_scene.h"
#include "support/gaussian_reference.h"

namespace mendfield {
namespace {

using Launches = GpuTest;

gpu::Activity print_activity(std::string_view name, FunctionRef<void()> job) {
  gpu::activity() = {};
  job();
  fmt::print("{:<40}{:>4} launches,{:>3} waits\n", name, gpu::activity().launches, gpu::activity().waits);
  return gpu::activity();
}

TEST_F(Launches, OfADepthFrameAreFew) {
  const test::DepthScene scene(64, 96);
  const auto expect_few = [&](std::string_view name, const Image<float>& depth, const DepthOptions& options) {
    const gpu::Activity activity = print_activity(name, [&] { complete_depth(depth, scene.color, options); });
    EXPECT_LE(activity.launches, 300) << name;
    EXPECT_LE(activity.waits, 2) << name;
  };
  expect_few("depth, holes", scene.with_holes(), {.uncertainty = true, .run = kOnGpu});
  expect_few("depth, points", scene.without([](int y, int x) { return (y * 7 + x * 3) % 41 != 0; }),
             {.run = kOnGpu});
  expect_few("depth, upsampling", scene.block_means(8), {.uncertainty = true, .run = kOnGpu});
  print_activity("depth, repair",
                 [&] { complete_depth(scene.with_holes(), scene.color, {.run = kOnGpu, .repair = true}); });
}

TEST_F(Launches, OfMeanFieldNeedNoWaitForEachIteration) {
  const test::DepthScene scene(32, 48);
  const Image<float> unary = test::random_image(32, 48, 21, 4, 3);
  DenseCrf crf({32, 48}, 21, Device::cuda);
  print_activity("dense CRF, unary and two kernels", [&] {
    crf.set_unary(unary, kOnGpu);
    crf.add_kernel({{3}}, {}, kOnGpu);
    crf.add_kernel({{20}, scene.color, {13}}, {.filter = {FilterMethod::lattice}}, kOnGpu);
  });
  const auto infer = [&] { (void)crf.infer({.iterations = 10, .tolerance = 0, .run = kOnGpu}); };
  EXPECT_EQ(print_activity("dense CRF, ten iterations", infer).waits, 1);
  print_activity("Gaussian filter", [&] { gaussian_filter({32, 48}, unary, {{3}}, {}, kOnGpu); });
  LabelOptions options;
  options.run = kOnGpu;
  print_activity("refine_labels",
                 [&] { refine_labels(test::random_image(32, 48, 21, 1, 3), scene.color, options); });
}

}  // namespace
}  // namespace mendfield
