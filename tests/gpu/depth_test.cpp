// Depth completion on the GPU against the CPU's, with the same models.
#include "mendfield/depth.h"

#include "compute/gpu.h"
#include "core/scope_exit.h"
#include "gpu/gpu_test.h"
#include "support/depth_scene.h"

namespace mendfield {
namespace {

using DepthOnGpu = GpuTest;

/// The share of the pixels that differ by more than `relative` plus `absolute`, or that only one leaves
/// unknown.
double share_apart(const Image<float>& found, const Image<float>& wanted, double relative,
                   double absolute = 0) {
  double apart = 0;
  for (std::size_t i = 0; i < wanted.elements().size(); ++i) {
    const float a = found.elements()[i];
    const float b = wanted.elements()[i];
    apart += std::abs(a - b) <= relative * std::abs(b) + absolute || (std::isnan(a) && std::isnan(b)) ? 0 : 1;
  }
  return apart / static_cast<double>(wanted.elements().size());
}

void expect_as_on_cpu(const ImageView& depth, const ImageView& color, DepthOptions options) {
  options.uncertainty = true;
  const DepthResult wanted = complete_depth(depth, color, options);
  options.run = kOnGpu;
  const DepthResult found = complete_depth(depth, color, options);
  EXPECT_LE(share_apart(found.depth, wanted.depth, 1e-3), 1e-3);
  EXPECT_LE(share_apart(found.stddev, wanted.stddev, 2e-2), 1e-3);
  EXPECT_LE(share_apart(found.risk, wanted.risk, 0, 1e-2), 1e-3);
  EXPECT_TRUE(found.rejected == wanted.rejected);
  EXPECT_EQ(found.summary.figure("solver_iterations"), wanted.summary.figure("solver_iterations"));
}

TEST_F(DepthOnGpu, FillsHolesAndPointsAsTheCpuDoes) {
  const test::DepthScene scene(99, 133);
  Image<float> points = scene.without([](int y, int x) { return (y * 7 + x * 3) % 41 != 0 || y < 20; });
  points(82, 0) = 9;
  for (const char* model : {"cascade", "pyramid", "wide_range"}) {
    SCOPED_TRACE(model);
    expect_as_on_cpu(scene.with_holes(), scene.color, {.model = load_model(model)});
    expect_as_on_cpu(points, scene.color, {.model = load_model(model)});
  }
}

TEST_F(DepthOnGpu, TakesEveryOption) {
  const test::DepthScene scene(48, 64);
  Image<float> spoilt = scene.without([](int y, int x) { return y > 15 && y < 27 && x > 18 && x < 30; });
  spoilt(40, 5) = 9;
  spoilt(3, 60) = 1e30F;
  Image<float> confidence(48, 64, 1, 2);
  std::fill_n(confidence.row(5), 64, 0.5F);
  Image<std::uint8_t> region(48, 64, 1, 1);
  std::fill_n(region.row(20), 64, 0);
  expect_as_on_cpu(spoilt, scene.color, {.confidence = confidence, .region = region, .repair = true});
  expect_as_on_cpu(spoilt, {}, {.noise = 0.01, .invalid = {{0, 9}}, .max_distance = 3});
  expect_as_on_cpu(spoilt, test::DepthScene(24, 32).color, {.kind = DepthKind::disparity, .max_hole = 50});
  expect_as_on_cpu(scene.block_means(4), scene.color, {.footprint = Footprint::point});
}

TEST_F(DepthOnGpu, UpsamplesAsTheCpuDoes) {
  const test::DepthScene scene(72, 104);
  Image<float> with_hole = scene.block_means(4);
  with_hole(3, 3) = 0;
  expect_as_on_cpu(scene.block_means(8), scene.color, {});
  expect_as_on_cpu(test::DepthScene(20, 29).depth, scene.color, {.footprint = Footprint::bicubic});
  expect_as_on_cpu(with_hole, scene.color, {.noise = 0.02});
  expect_as_on_cpu(with_hole, scene.color, {.model = load_model("pyramid"), .repair = true});
}

TEST_F(DepthOnGpu, SteadiesAVideoOnItsOwnGpu) {
  const test::DepthScene scene(48, 64);
  const Image<float> given = scene.without([](int y, int x) { return y > 15 && y < 27 && x > 18 && x < 30; });
  DepthCompleter on_cpu({}, {.temporal = true});
  DepthCompleter on_gpu({.run = kOnGpu}, {.temporal = true});
  const ScopeExit restore([] { gpu::select(0); });
  for (int frame = 0; frame < 3; ++frame) {
    gpu::select(frame % gpu::count());
    const Image<float> depth = frame == 1 ? Image<float>(48, 64) : given;
    EXPECT_LE(share_apart(on_gpu.complete(depth, scene.color).depth,
                          on_cpu.complete(depth, scene.color).depth, 1e-3),
              1e-3);
  }
}

TEST_F(DepthOnGpu, RepeatsBitForBitWhereverItsTapeLies) {
  const test::DepthScene scene(99, 133);
  const DepthOptions options{.run = kOnGpu, .max_risk = 1};
  const DepthResult first = complete_depth(scene.with_holes(), scene.color, options);
  gpu::use_tuned_kernels = false;
  const ScopeExit restore([] { gpu::use_tuned_kernels = true; });
  EXPECT_TRUE(complete_depth(scene.with_holes(), scene.color, options).depth == first.depth);
}

}  // namespace
}  // namespace mendfield
