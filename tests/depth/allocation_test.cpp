// A program of its own, because it replaces operator new.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "mendfield/depth.h"
#include "support/depth_scene.h"

namespace {

std::atomic<int> allocations = 0;

[[gnu::noinline]] void* counted(std::size_t bytes, std::size_t alignment) {
  ++allocations;
  void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

void* operator new(std::size_t bytes) { return counted(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return counted(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

namespace mendfield {
namespace {

TEST(DepthCompleter, AllocatesNothingForLaterFramesAndMatchesSingleCalls) {
  const test::DepthScene scene;
  Image<float> coarse_with_hole = scene.block_means(4);
  coarse_with_hole(3, 3) = 0;
  const Image<float> other_holes =
      scene.without([](int y, int x) { return y > 60 && y < 70 && x > 20 && x < 33; });
  const Image<float> more_holes =
      scene.without([](int y, int x) { return y > 20 && y < 45 && x > 50 && x < 85; });
  const DepthOptions options{.max_hole = 1000, .uncertainty = true};
  for (const auto& [first, later] :
       {std::pair(more_holes, other_holes), {coarse_with_hole, scene.block_means(4)}}) {
    DepthCompleter completer(options);
    allocations = 0;
    completer.complete(first, scene.color);
    EXPECT_GT(allocations.exchange(0), 0);
    completer.complete(first, scene.color);
    const DepthResult& result = completer.complete(later, scene.color);
    EXPECT_EQ(allocations, 0);
    const DepthResult single = complete_depth(later, scene.color, options);
    EXPECT_TRUE(result.depth == single.depth && result.stddev == single.stddev &&
                result.filled == single.filled);
  }
}

TEST(CompleteDepth, GivesTheSameResultInMemoryThatOtherCallsHaveUsed) {
  const test::DepthScene scene;
  const Image<float> holes = scene.with_holes();
  const Image<float> coarse = scene.block_means(4);
  // The solver keeps its levels between these, though they differ in their unknowns and in how many are used.
  const Image<float> half = scene.without([](int y, int x) { return y > 20 && x > 50; });
  const Image<float> speck = scene.without([](int y, int x) { return y == 41 && x == 91; });
  const std::vector<std::pair<ImageView, DepthOptions>> calls = {{holes, {}},
                                                                 {half, {}},
                                                                 {speck, {}},
                                                                 {coarse, {}},
                                                                 {coarse, {.noise = 0.02}},
                                                                 {holes, {.repair = true}},
                                                                 {holes, {.prior = scene.depth}}};
  for (const char* model : {"cascade", "wide_range", "gated"}) {
    const auto complete = [&](std::pair<ImageView, DepthOptions> call) {
      call.second.model = load_model(model);
      call.second.uncertainty = true;
      call.second.max_risk = 1;
      return complete_depth(call.first, scene.color, call.second);
    };
    for (const auto& call : calls) {
      DepthCompleter taking_the_spare;
      taking_the_spare.complete(holes, scene.color);
      const DepthResult fresh = complete(call);
      for (const auto& other : calls) {
        complete(other);
        const DepthResult again = complete(call);
        EXPECT_TRUE(again.depth == fresh.depth && again.stddev == fresh.stddev) << model;
        EXPECT_EQ(again.summary.figure("solver_iterations"), fresh.summary.figure("solver_iterations"));
      }
    }
  }
}

TEST(DepthCompleter, SteadiesLaterFramesWithoutAllocating) {
  const test::DepthScene scene;
  const Image<float> holes = scene.without([](int y, int x) { return y > 20 && y < 45 && x > 50 && x < 85; });
  DepthCompleter completer({}, {.temporal = true});
  for (int frame = 0; frame < 6; ++frame) {
    if (frame == 3) allocations = 0;
    EXPECT_EQ(completer.complete(holes, scene.color).summary.figure("steadied"), frame > 0 ? 1 : 0);
  }
  EXPECT_EQ(allocations, 0);
}

}  // namespace
}  // namespace mendfield
