#include "compute/job.h"

#include <cmath>

#include "compute/parallel.h"
#include "core/philox.h"
#include "core/random.h"
#include "support/expect.h"

namespace mendfield {
namespace {

TEST(Job, StopsWhenTheCallbackSaysSo) {
  Summary summary;
  int reached = 0;
  const RunOptions options{.progress = [](const Progress& progress) { return progress.done < 3; }};
  const auto count = [&](Job& job) {
    for (; reached < 10; ++reached) job.report("counting", reached, 10);
  };
  EXPECT_THROW(Job::run(options, summary, count), Cancelled);
  EXPECT_EQ(reached, 3);
}

TEST(Job, ReplacesWhatAnEarlierJobLeftInTheSummary) {
  Summary summary;
  Job::run({}, summary, [](Job& job) {
    job.assume("first");
    job.assume("second");
    job.set_figure("old", 1);
  });
  Job::run({.threads = 1}, summary, [](Job& job) {
    job.assume("{} holes", 3);
    job.set_figure("new", 2);
  });
  EXPECT_THAT(summary.assumptions, testing::ElementsAre("3 holes"));
  EXPECT_EQ(summary.figure("new"), 2);
  EXPECT_EQ(summary.figure("old"), std::nullopt);
  EXPECT_EQ(summary.threads, 1);
}

TEST(Job, RefusesTheGpuAndSaysWhy) {
  Summary summary;
  const RunOptions options{.device = Device::cuda};
  EXPECT_THAT(
      [&] {
        Job::run(
            options, summary, [](Job& /*job*/) { FAIL(); }, "sorting");
      },
      testing::ThrowsMessage<InvalidInput>(testing::HasSubstr("sorting has no CUDA path")));
}

TEST(Parallel, SumsAlikeAtAnyThreadCount) {
  const auto sum_with = [](int threads) {
    double sum = 0;
    with_threads(threads, [&] {
      sum = parallel_sum(100'000, 7, [](std::int64_t begin, std::int64_t end) {
        return std::sqrt(static_cast<double>(end)) - std::sqrt(static_cast<double>(begin));
      });
    });
    return sum;
  };
  EXPECT_EQ(sum_with(1), sum_with(2));
  EXPECT_NEAR(sum_with(2), std::sqrt(100'000.0), 1e-9);
}

TEST(Random, PhiloxGivesItsAuthorsKnownAnswers) {
  EXPECT_THAT(philox(0, {0, 0, 0, 0}), testing::ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8));
  EXPECT_THAT(philox(0x299F31D0A4093822, {0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}),
              testing::ElementsAre(0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1));
}

TEST(Random, ForksAreStandardNormalAndUncorrelated) {
  Random first = Random(5).fork(0);
  Random second = Random(5).fork(1);
  constexpr int kDraws = 40'000;
  double square = 0;
  double product = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double value = first.normal();
    square += value * value / kDraws;
    product += value * second.normal() / kDraws;
  }
  EXPECT_NEAR(square, 1, 0.03);
  EXPECT_NEAR(product, 0, 0.02);
}

}  // namespace
}  // namespace mendfield
