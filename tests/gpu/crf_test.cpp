// The GPU's filters and mean field against the CPU's.
#include "mendfield/crf.h"

#include <functional>

#include "compute/gpu.h"
#include "core/scope_exit.h"
#include "gpu/gpu_test.h"
#include "support/gaussian_reference.h"

namespace mendfield {
namespace {

using GpuFilter = GpuTest;
using GpuCrf = GpuTest;
using test::random_image;

constexpr double kMarginalTolerance = 1e-4;
constexpr std::array kMethods{FilterMethod::exact, FilterMethod::separable, FilterMethod::lattice};
constexpr std::array kNormalizations{Normalization::none, Normalization::before, Normalization::after,
                                     Normalization::symmetric};

double gap(const Image<float>& a, const Image<float>& b) {
  return test::largest_gap(test::rows_of(a), test::rows_of(b));
}

/// Flat blocks with a little noise, so that some vertices have many points and others few.
Image<std::uint8_t> block_photo(int height, int width) {
  const Image<float> colors = random_image(height, width, 3, 240, 1);
  Image<std::uint8_t> photo(height, width, 3);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < 3; ++c)
        photo(y, x, c) = static_cast<std::uint8_t>(colors(y / 32, x / 40, c) + colors(y, x, c) / 16);
    }
  }
  return photo;
}

void expect_same_filter(const PointGrid& grid, int channels, const Features& features,
                        const FilterOptions& options) {
  const Image<float> values = random_image(grid.rows(), grid.width, channels, 1, 2);
  const FilterResult expected = gaussian_filter(grid, values, features, options);
  const FilterResult found = gaussian_filter(grid, values, features, options, kOnGpu);
  EXPECT_EQ(found.method, expected.method);
  EXPECT_LT(gap(found.values, expected.values), 2e-5 * std::ranges::max(expected.values.elements()));
}

using Steps = std::function<void(DenseCrf&, const RunOptions&)>;

CrfResult infer_on(const RunOptions& run, const PointGrid& grid, int labels, const Steps& setup,
                   InferenceOptions options = {.iterations = 5, .tolerance = 0}) {
  DenseCrf crf(grid, labels, run.device);
  crf.set_unary(random_image(grid.rows(), grid.width, labels, 4, 3), run);
  setup(crf, run);
  options.run = run;
  return crf.infer(options);
}

void expect_same_marginals(const PointGrid& grid, int labels, const Steps& setup,
                           const InferenceOptions& options = {.iterations = 5, .tolerance = 0}) {
  const CrfResult expected = infer_on({}, grid, labels, setup, options);
  const CrfResult found = infer_on(kOnGpu, grid, labels, setup, options);
  EXPECT_LT(gap(found.probabilities, expected.probabilities), kMarginalTolerance);
  EXPECT_EQ(found.summary.iterations, expected.summary.iterations);
  EXPECT_EQ(found.summary.stop_reason, expected.summary.stop_reason);
}

/// The usual pair of kernels for a photo.
void add_photo_kernels(DenseCrf& crf, const RunOptions& run, const ImageView& photo) {
  crf.add_kernel({{3}}, {.weight = 1}, run);
  crf.add_kernel({{20}, photo, {13}}, {.weight = 2, .filter = {FilterMethod::lattice}}, run);
}

TEST_F(GpuFilter, MatchesWithEveryMethodAndOption) {
  const PointGrid grid{13, 19};
  const Image<float> guide = random_image(13, 19, 2, 1, 4);
  const Image<float> trust = random_image(13, 19, 1, 1, 5);
  for (const FilterMethod method : kMethods) {
    const Features features{{2, 3}, method == FilterMethod::separable ? ImageView{} : guide.view()};
    for (const Normalization normalization : kNormalizations) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(method) << " " << static_cast<int>(normalization));
      expect_same_filter(grid, 1, features, {method, normalization});
      expect_same_filter(grid, 6, features, {method, normalization, false, trust});
    }
  }
}

TEST_F(GpuFilter, MatchesOnVolumesListsAndSinglePoints) {
  for (const PointGrid grid : {PointGrid{9, 17, 10}, PointGrid{1, 70}, PointGrid{70, 1}, PointGrid{1, 1}}) {
    for (const FilterMethod method : kMethods) expect_same_filter(grid, 3, {{1.5}}, {method});
  }
}

TEST_F(GpuFilter, MatchesInOneToManyDimensions) {
  for (const int dimensions : {1, 2, 9, 40, kMaxFeatureDimensions}) {
    SCOPED_TRACE(dimensions);
    const Image<float> features = random_image(1, 200, dimensions, 8.0F / static_cast<float>(dimensions), 6);
    expect_same_filter({1, 200}, 2, {{}, features},
                       {.method = FilterMethod::lattice, .own_term = dimensions > 9});
  }
}

TEST_F(GpuCrf, MatchesForAnyNumberOfLabels) {
  const Image<std::uint8_t> photo = block_photo(24, 50);
  for (const int labels : {1, 2, 3, 5, 21, 150}) {
    SCOPED_TRACE(labels);
    expect_same_marginals({24, 50}, labels,
                          [&](DenseCrf& crf, const RunOptions& run) { add_photo_kernels(crf, run, photo); });
  }
}

TEST_F(GpuCrf, MatchesAcrossTheCpusTilesAndRepeatsBitForBit) {
  const Image<std::uint8_t> photo = block_photo(100, 130);
  const Steps setup = [&](DenseCrf& crf, const RunOptions& run) {
    add_photo_kernels(crf, run, photo);
    crf.add_kernel({{3}}, {.filter = {FilterMethod::lattice}}, run);
  };
  expect_same_marginals({100, 130}, 4, setup, {.iterations = 10, .tolerance = 0});
  EXPECT_TRUE(infer_on(kOnGpu, {100, 130}, 4, setup).probabilities ==
              infer_on(kOnGpu, {100, 130}, 4, setup).probabilities);
}

TEST_F(GpuCrf, MatchesWithCompatibilitiesClampsAndAKernelForEachLabel) {
  const PointGrid grid{12, 15};
  const Image<float> costs = random_image(5, 5, 1, 1, 7);
  const KernelOptions options{.weight = 1.5,
                              .compatibility = {costs.elements().begin(), costs.elements().end()}};
  std::vector<Features> per_label;
  per_label.reserve(5);
  for (int label = 0; label < 5; ++label) per_label.push_back({{1.0 + label}});
  Image<std::int8_t> clamped(12, 15, 1, -1);
  clamped(3, 4) = 4;
  clamped(11, 14) = 0;
  const Steps setup = [&](DenseCrf& crf, const RunOptions& run) {
    crf.clamp(clamped, run);
    crf.add_kernel({{2}}, options, run);
    crf.add_kernel(per_label, {}, run);
    crf.add_kernel(per_label, options, run);
    crf.set_weight(crf.add_kernel({{5}}, {}, run), -0.5);
  };
  expect_same_marginals(grid, 5, setup);
  const Image<float> start = random_image(12, 15, 5, 0.4F, 8);
  expect_same_marginals(grid, 5, setup, {.iterations = 0, .start = start});
  expect_same_marginals(grid, 5, setup, {.iterations = 1, .tolerance = 0, .start = start});
  expect_same_marginals(grid, 5, setup, {.iterations = 50, .tolerance = 1e-3});
}

TEST_F(GpuCrf, MatchesInFreeEnergyWithLabelsRuledOut) {
  Image<float> unary = random_image(10, 10, 3, 2, 9);
  unary(2, 3, 1) = INFINITY;
  std::vector<FreeEnergy> energies;
  for (const RunOptions& run : {RunOptions{}, kOnGpu}) {
    DenseCrf crf({10, 10}, 3, run.device);
    crf.add_kernel({{2}}, {}, run);
    EXPECT_NEAR(crf.infer({.run = run}).probabilities(0, 0, 2), 1.0 / 3, 1e-6);
    crf.set_unary(unary, run);
    const Image<float> marginals = crf.infer({.run = run}).probabilities;
    EXPECT_EQ(marginals(2, 3, 1), 0);
    energies.push_back(crf.free_energy(marginals, run));
  }
  EXPECT_NEAR(energies[1].unary, energies[0].unary, 1e-3);
  EXPECT_NEAR(energies[1].pairwise, energies[0].pairwise, 1e-3);
  EXPECT_NEAR(energies[1].entropy, energies[0].entropy, 1e-3);
}

TEST_F(GpuCrf, MatchesInGradients) {
  const Image<std::uint8_t> photo = block_photo(70, 90);
  Image<std::int8_t> clamped(70, 90, 1, -1);
  clamped(3, 4) = 1;
  for (const int labels : {2, 6}) {
    const Image<float> costs = random_image(labels, labels, 1, 1, 7);
    std::vector<CrfGradient> gradients;
    for (const RunOptions& run : {RunOptions{}, kOnGpu}) {
      DenseCrf crf({70, 90}, labels, run.device);
      crf.set_unary(random_image(70, 90, labels, 4, 3), run);
      crf.clamp(clamped, run);
      add_photo_kernels(crf, run, photo);
      crf.add_kernel({{2}}, {0.7, {costs.elements().begin(), costs.elements().end()}}, run);
      gradients.push_back(crf.gradient(random_image(70, 90, labels, 1, 4), 3, run));
    }
    EXPECT_LT(gap(gradients[1].unary, gradients[0].unary), kMarginalTolerance);
    EXPECT_THAT(gradients[1].weights, testing::Pointwise(testing::DoubleNear(2e-3), gradients[0].weights));
    EXPECT_THAT(gradients[1].compatibilities[2],
                testing::Pointwise(testing::DoubleNear(2e-3), gradients[0].compatibilities[2]));
  }
}

TEST_F(GpuCrf, KeepsInputAndOutputInGpuMemory) {
  const Image<float> unary = random_image(6, 7, 3, 4, 3);
  const Steps setup = [](DenseCrf& crf, const RunOptions& run) { crf.add_kernel({{2}}, {}, run); };
  const CrfResult expected = infer_on({}, {6, 7}, 3, setup);
  DeviceBuffer<float> values;
  DeviceBuffer<std::int64_t> labels;
  ImageView view = unary;
  auto* address = static_cast<float*>(values.upload(Device::cuda, unary.elements()).opaque());
  view.data = address;
  view.memory = Device::cuda;
  EXPECT_THAT([&] { DenseCrf({6, 7}, 3).set_unary(view); }, test::Refuses("the unary is in GPU memory"));

  DenseCrf crf({6, 7}, 3, Device::cuda);
  EXPECT_THAT([&] { crf.set_unary(view); }, test::Refuses("made for cuda"));
  crf.set_unary(view, kOnGpu);
  setup(crf, kOnGpu);
  auto* best = static_cast<std::int64_t*>(labels.uninitialised(Device::cuda, 42).opaque());
  crf.infer_to({{address, 126}, {best, 42}, Device::cuda}, {.iterations = 5, .tolerance = 0, .run = kOnGpu});
  Image<float> marginals(6, 7, 3);
  std::vector<std::int64_t> found(42);
  values.download(marginals.elements());
  labels.download(found);
  EXPECT_LT(gap(marginals, expected.probabilities), kMarginalTolerance);
  EXPECT_TRUE(std::ranges::equal(found, expected.labels.elements()));
}

TEST_F(GpuCrf, RefusesBadInputInTheCpusWords) {
  const auto with = [](int channels, float value) {
    Image<float> image(4, 5, channels);
    image(2, 3, channels - 1) = value;
    return image;
  };
  const std::vector<Steps> mistakes{
      [&](DenseCrf& crf, const RunOptions& run) { crf.set_unary(with(2, NAN), run); },
      [&](DenseCrf& crf, const RunOptions& run) { crf.set_unary(with(2, -INFINITY), run); },
      [&](DenseCrf& crf, const RunOptions& run) { crf.set_unary(Image<float>(4, 5, 2, INFINITY), run); },
      [&](DenseCrf& crf, const RunOptions& run) { crf.set_unary(with(3, 0), run); },
      [&](DenseCrf& crf, const RunOptions& run) { crf.clamp(with(1, 2), run); },
      [&](DenseCrf& crf, const RunOptions& run) { crf.clamp(with(1, 0.5F), run); },
      [&](DenseCrf& crf, const RunOptions& run) {
        crf.add_kernel({{1}, with(2, 1e9F)}, {}, run);
      },
      [&](DenseCrf& crf, const RunOptions& run) {
        crf.add_kernel({{1}}, {.filter = {.trust = with(1, 2)}}, run);
      },
      [&](DenseCrf& crf, const RunOptions& run) {
        crf.add_kernel({{1}, with(1, 0)}, {.filter = {FilterMethod::separable}}, run);
      },
      [&](DenseCrf& crf, const RunOptions& run) { (void)crf.infer({.start = with(2, -1), .run = run}); },
      [&](DenseCrf& /*crf*/, const RunOptions& run) {
        gaussian_filter({4, 5}, with(2, INFINITY), {{1}}, {}, run);
      }};
  for (const Steps& mistake : mistakes) {
    try {
      infer_on({}, {4, 5}, 2, mistake);
      ADD_FAILURE() << "the CPU took it";
    } catch (const InvalidInput& error) {
      EXPECT_THAT([&] { infer_on(kOnGpu, {4, 5}, 2, mistake); }, test::Refuses(error.what()));
    }
  }
}

TEST_F(GpuCrf, StaysOnTheGpuThatItWasMadeOn) {
  if (gpu::count() < 2) GTEST_SKIP() << "it needs two GPUs";
  const ScopeExit restore([] { gpu::select(0); });
  gpu::select(1);
  DenseCrf crf({9, 11}, 3, Device::cuda);
  crf.set_unary(random_image(9, 11, 3, 4, 3), kOnGpu);
  crf.add_kernel({{2}}, {}, kOnGpu);
  const CrfResult at_home = crf.infer({.run = kOnGpu});
  gpu::select(0);
  int used = -1;
  RunOptions run = kOnGpu;
  run.progress = [&](const Progress& /*progress*/) {
    used = gpu::current_index();
    return true;
  };
  EXPECT_EQ(crf.infer({.run = run}).probabilities, at_home.probabilities);
  EXPECT_EQ(used, 1);
  EXPECT_EQ(gpu::current_index(), 0);
}

TEST_F(GpuCrf, TunedKernelsMatchTheirPortableTwins) {
  const Image<std::uint8_t> photo = block_photo(23, 31);
  const Steps setup = [&](DenseCrf& crf, const RunOptions& run) { add_photo_kernels(crf, run, photo); };
  for (const int labels : {2, 7, 21, 40, 131}) {
    const CrfResult tuned = infer_on(kOnGpu, {23, 31}, labels, setup, {.iterations = 2});
    gpu::use_tuned_kernels = false;
    const ScopeExit restore([] { gpu::use_tuned_kernels = true; });
    const CrfResult portable = infer_on(kOnGpu, {23, 31}, labels, setup, {.iterations = 2});
    EXPECT_LT(gap(tuned.probabilities, portable.probabilities), 1e-5);
    EXPECT_NEAR(tuned.summary.figure("last_change").value(), portable.summary.figure("last_change").value(),
                1e-5);
  }
}

}  // namespace
}  // namespace mendfield
