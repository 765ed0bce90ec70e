#include "compute/parallel.h"
#include "support/expect.h"
#include "support/gated_problem.h"

namespace mendfield::gated {
namespace {

using test::GatedProblem;
using test::Given;

// Inference skips pixels and works in bands and windows, and training does none of that.
TEST(Executor, GivesTrainingAndInferenceTheSameResult) {
  for (const Given given : {Given::holes, Given::repair, Given::coarse}) {
    // High enough that the last stages' fields are in bands too.
    GatedProblem problem(test::relaxation_description(), given, {213, 69});
    const std::vector<float> whole = problem.result(true);
    for (const int threads : {1, 2})
      with_threads(threads, [&] { EXPECT_TRUE(problem.result(false) == whole); });
  }
  GatedProblem problem(test::multigrid_description(), Given::holes, {60, 69});
  EXPECT_THAT(problem.result(false), testing::Pointwise(testing::FloatNear(1e-3F), problem.result(true)));
  for (const Given given : {Given::holes, Given::repair, Given::coarse}) {
    GatedProblem cascade(test::cascade_description(), given, {90, 132});
    EXPECT_THAT(cascade.result(false), testing::Pointwise(testing::FloatNear(1e-3F), cascade.result(true)));
  }
}

TEST(Executor, MeetsCoarsePixelsWhetherOrNotItSkipsTheHalfSize) {
  for (const auto& [width, skipped] : {std::pair(24, 0), {27, 1}}) {
    GatedProblem problem(test::cascade_description(), Given::coarse, {18, width});
    const std::vector<float> result = problem.result(false);
    EXPECT_EQ(problem.executor.stage_count(), 2 - skipped);
    Image<float> means(6, width / 3);
    for (int i = 0; i < 18 * width; ++i) means(i / width / 3, i % width / 3) += result[i] / 9;
    EXPECT_THAT(means.elements(), testing::Pointwise(testing::FloatNear(1e-3F), problem.values.elements()));
  }
}

TEST(Sweep, SharesLopsidedWorkAmongItsBands) {
  const Raster raster{1, 40, 10 * kMaxLanes};
  PlaneStore store;
  PlaneView plane;
  store.lay_out(Device::cpu, [&] { plane = store.take(raster, 1); });
  for (int y = 0; y < 8; ++y) std::fill_n(plane.host_row(0, 0, y), raster.width, -1.0F);
  Region work;
  work.select_below(raster, plane, 0);
  for (const int bands : {2, 30}) {  // Some of the 30 get no row.
    std::vector<int> visits(raster.height);
    std::vector<int> busy_rows(bands);
    const auto chain = [&](const Sweep& sweep, int band) {
      sweep.for_rows({}, {}, [&](const Row& row) {
        ++visits[row.y];
        busy_rows[band] += work.touches(row.y, 0) ? 1 : 0;
      });
    };
    Sweep::in_bands(raster, bands, 0, chain, &work);
    EXPECT_THAT(visits, testing::Each(1));
    EXPECT_THAT(busy_rows, testing::Each(testing::Lt(8)));
  }
}

TEST(Executor, GivesAFrameOfABatchItsOwnResult) {
  for (const Given given : {Given::holes, Given::coarse}) {
    GatedProblem one(test::relaxation_description(), given);
    GatedProblem three(test::relaxation_description(), given, one.size, 3);
    const auto pixels = std::ssize(one.truth.elements());
    const std::vector<float> alone = one.result(false);
    EXPECT_TRUE(std::equal(alone.begin(), alone.begin() + pixels, three.result(false).begin()));
  }
}

TEST(Description, NamesWhatIsWrong) {
  const auto with = [](const std::string& right, const std::string& wrong) {
    return [=] {
      std::string text = test::relaxation_description();
      Description::parse(text.replace(text.find(right), right.size(), wrong));
    };
  };
  using test::Refuses;
  EXPECT_THAT(with("near_steps", "next_steps"), Refuses("the feature 'next_steps' is unknown"));
  EXPECT_THAT(with("\"steps\"", "\"stepz\""), Refuses("the key 'stepz' is unknown"));
  EXPECT_THAT(with("\"scale\": 4", "\"scale\": 8"), Refuses("in stage 1 for pixels, its scale must be"));
  EXPECT_THAT(with("\"outputs\": 30", "\"outputs\": 20"), Refuses("its outputs need 27 channels"));
  EXPECT_THAT(with("\"channels\": 3", "\"channels\": 2"), Refuses("reads 3 channels of state"));
  EXPECT_THAT(with("{\"activation\": 1}", "{\"activation\": 2}"), Refuses("no earlier activation"));
  EXPECT_THAT(with("\"square\": 1", "\"square\": 7"), Refuses("square must be a whole number from 1 to 6"));
  EXPECT_THAT(with("\"block_misfit\"", "\"coverage\""), Refuses("coarse measurements lack"));
  EXPECT_THAT(with("pixels1", "pixels0"), Refuses("two layers are named pixels0.mix"));
  EXPECT_THAT(with("\"relaxation\"", "\"multigrid\""), Refuses("no use for the output 'choice'"));
  EXPECT_THAT(with("\"relaxation\"", "\"newton\""), Refuses("the solver 'newton' is unknown"));
  EXPECT_THAT(with("\"format\": 3", "\"format\": 4"), Refuses("upgrade mendfield"));
  EXPECT_THAT(with("{", "["), Refuses("description is faulty"));
}

}  // namespace
}  // namespace mendfield::gated
