#include <set>

#include "compute/parallel.h"
#include "linear/axis_map.h"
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
  for (const float least_bend : {0.0F, 2.0F}) {
    for (const Given given : {Given::holes, Given::repair, Given::guided, Given::coarse}) {
      GatedProblem cascade(test::cascade_description(least_bend), given, {90, 132});
      EXPECT_THAT(cascade.result(false), testing::Pointwise(testing::FloatNear(1e-3F), cascade.result(true)));
    }
  }
}

TEST(Executor, RefinesTheEdgeAndLeavesTheSmoothSurfaces) {
  GatedProblem refined(test::cascade_description(3), Given::holes, {18, 96});
  GatedProblem enlarged(test::cascade_description(1e6F), Given::holes, refined.size);
  // A near thing, at the left rim of the first of two holes.
  for (int y = 0; y < refined.size.y; ++y) std::fill_n(refined.values.row(y), 6, 50.0F);
  enlarged.values = refined.values;
  const std::vector<float> with = refined.result(false);
  const std::vector<float> without = enlarged.result(false);
  int changed = 0;
  for (int i = 0; i < refined.size.y * refined.size.x; ++i) {
    changed += with[i] != without[i] ? 1 : 0;
    EXPECT_TRUE(with[i] == without[i] || i % refined.size.x < 20) << i;
  }
  EXPECT_GT(changed, refined.size.y);
}

TEST(Executor, RefinesTheRimsOfHolesInDisparitiesIfItsDescriptionSaysSo) {
  std::string text = test::cascade_description(1e5F);
  GatedProblem enlarged(text, Given::holes, {18, 96});
  text.insert(text.find(R"("least_bend": 100000)"), R"("frees_rims": true, )");
  GatedProblem refined(text, Given::holes, enlarged.size);
  refined.conditions[0].metric = enlarged.conditions[0].metric = true;
  EXPECT_TRUE(refined.result(false) == enlarged.result(false));
  refined.conditions[0].metric = enlarged.conditions[0].metric = false;
  const std::vector<float> with = refined.result(false);
  const std::vector<float> without = enlarged.result(false);
  for (std::size_t i = 0; i < refined.values.elements().size(); ++i)
    EXPECT_EQ(with[i] != without[i], std::isnan(refined.values.elements()[i])) << i;
}

TEST(Executor, TakesTheStagesForTheFrameIfTheModelHasThem) {
  const auto first_stage = [](const char* model, const Conditions& conditions, int ratio = 1,
                              bool has_guess = false) {
    const Description description = Description::parse(load_model(model).settings().at("description"));
    return stages_for(description, {128, 128}, {128 / ratio, 128 / ratio}, conditions, has_guess)
        .front()
        .name;
  };
  EXPECT_EQ(first_stage("cascade", {.metric = true}), "eighth");
  EXPECT_EQ(first_stage("cascade", {.metric = true}, 16), "coarse.quarter");
  EXPECT_EQ(first_stage("cascade", {.metric = false}), "disparity.quarter");
  EXPECT_EQ(first_stage("cascade", {.metric = false}, 16), "coarse_disparity.quarter");
  for (const bool metric : {false, true}) {
    EXPECT_EQ(first_stage("cascade", {.metric = metric, .repair = true}), "repair.quarter");
    EXPECT_EQ(first_stage("cascade", {.metric = metric, .repair = true}, 1, true), "guided.eighth");
    EXPECT_EQ(first_stage("pyramid", {.metric = metric, .repair = true}), "eighth");
    EXPECT_EQ(first_stage("pyramid", {.metric = metric}, 16), "coarse.eighth");
  }
}

// The solver keeps its memory, and zeroes only what has left its domain.
TEST(Executor, GivesAResultThatDoesNotDependOnTheFramesBefore) {
  std::string text = test::cascade_description(6);
  for (std::size_t at = text.find(R"("steps": 200)"); at != std::string::npos;
       at = text.find(R"("steps": 200)"))
    text.replace(at, 12, R"("grids": 2, "steps": 2)");
  for (const Given given : {Given::holes, Given::coarse}) {
    GatedProblem reused(text, given, {90, 222});
    for (int frame = 0; frame < 6; ++frame) {
      GatedProblem fresh(text, given, reused.size);
      Random random = Random(7).fork(frame);
      std::ranges::fill(fresh.values.elements(), 100.0F);
      for (int thing = 0; thing < 4; ++thing) {
        const Offset corner{random.below(fresh.values.height() - 9), random.below(fresh.values.width() - 12)};
        for (int y = corner.y; y < corner.y + 9; ++y) {
          std::fill_n(&fresh.values(y, corner.x), 12, 60.0F);
          if (given == Given::holes) std::fill_n(&fresh.values(y, corner.x), 7, NAN);
        }
      }
      reused.values = fresh.values;
      EXPECT_TRUE(reused.result(false) == fresh.result(false)) << frame;
    }
  }
}

TEST(Executor, MeetsCoarsePixelsThatShareTheRefinedOnes) {
  GatedProblem problem(test::cascade_description(2), Given::coarse, {18, 24});
  problem.values = resampled(problem.truth, linear::AxisMap::area(4, 18), linear::AxisMap::area(5, 24));
  const std::vector<float> result = problem.result(false);
  const Image<float> means = resampled(ImageView::packed(result.data(), 18, 24), linear::AxisMap::area(4, 18),
                                       linear::AxisMap::area(5, 24));
  EXPECT_TRUE(problem.executor.stage(1).place().refines());
  EXPECT_THAT(means.elements(), testing::Pointwise(testing::FloatNear(1e-3F), problem.values.elements()));
}

TEST(GatedField, KeepsItsResultsWhenItGrowsNewFeatures) {
  GatedProblem problem(test::cascade_description(), Given::holes);
  const std::vector<float> before = problem.result(false);
  std::string text = test::cascade_description();
  text.insert(text.find(R"("near_steps")"), R"("far_colours", )");
  const GatedField grown = GatedField::regrown(Description::parse(text), problem.field, Random(5));
  EXPECT_GT(grown.weights.size(), problem.field.weights.size());
  problem.field = grown;
  EXPECT_THAT(problem.result(false), testing::Pointwise(testing::FloatNear(1e-3F), before));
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

TEST(Region, ListsTheChunksWithinReachOfItsPixels) {
  for (const int width : {5, 64, 79, 128, 190}) {
    const Raster raster{1, 9, width};
    PlaneStore store;
    PlaneView plane;
    store.lay_out(Device::cpu, [&] { plane = store.take(raster, 1); });
    const std::vector<Offset> pixels = {{0, 0}, {2, width - 1}, {5, std::min(63, width - 3)}, {8, width / 2}};
    for (const Offset p : pixels) plane.host_row(0, 0, p.y)[p.x] = -1;
    Region few;
    few.select_below(raster, plane, 0);
    Region grown;
    grown.grow(few, 2);
    for (int y = 0; y < raster.height; ++y) {
      std::set<int> expected;
      for (const Offset p : pixels) {
        for (int x = std::max(p.x - 2, 0); std::abs(p.y - y) <= 2 && x < std::min(p.x + 3, width); ++x)
          expected.insert(x / kMaxLanes * kMaxLanes);
      }
      EXPECT_THAT(grown.chunks(y), testing::ElementsAreArray(expected)) << width << ' ' << y;
    }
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
        busy_rows[band] += work.chunks(row.y).empty() ? 0 : 1;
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

TEST(Description, RefusesToRefineAStageOfTheSameScaleThatPredictsNoErrors) {
  std::string text = test::cascade_description(2);
  const std::string bend = R"("least_bend": 2)";
  const std::string error = R"(, "error")";
  const std::size_t second_stage = text.find(bend);
  text.replace(second_stage, bend.size(), R"("least_bend": 0)");
  text.erase(text.find(error, second_stage), error.size());
  EXPECT_THAT([&] { Description::parse(text); }, test::Refuses("needs the output 'error'"));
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
  EXPECT_THAT(with("\"gap\"", "\"strains\""), Refuses("needs a guess"));
  EXPECT_THAT(with("\"steps\"", "\"least_bend\": 1, \"steps\""), Refuses("a mask and a stage before"));
  EXPECT_THAT(with("{", "["), Refuses("description is faulty"));
}

}  // namespace
}  // namespace mendfield::gated
