#include <filesystem>

#include "mendfield/field.h"
#include "mendfield/gated.h"
#include "support/depth_scene.h"
#include "support/expect.h"
#include "support/gated_problem.h"
#include "support/seed.h"

namespace mendfield {
namespace {

using test::seed;

/// Each pixel has a random brightness of its own, and a disparity that follows it.
struct Speckles {
  explicit Speckles(Random random) {
    for (float& shade : photo.elements()) shade = random.uniform(20, 230);
    // Two full rows fix the percentiles, so that every example has one scale.
    std::fill_n(photo.row(0), 2 * 64, 10.0F);
    std::fill_n(photo.row(62), 2 * 64, 240.0F);
    std::ranges::transform(photo.elements(), disparity.elements().begin(),
                           [](float shade) { return 20 + shade / 2; });
  }

  Image<float> photo{64, 64};
  Image<float> disparity{64, 64};
};

// Here a hole's surroundings say nothing about it and the photo says everything, and every training pixel
// shows that. On flat regions only the rare edges would, and how well they are learned depends on the start.
TEST(TrainField, LearnsToUseAPhotoThatTheDepthFollows) {
  const Random random(seed());
  const Speckles taught(random.fork(1));
  const Speckles judged(random.fork(2));
  Image<float> given = judged.disparity;
  for (int y = 20; y < 40; ++y) std::fill_n(&given(y, 20), 20, 0.0F);
  const auto error_after_training_on = [&](const Example& example) {
    const Model model = train_field({&example, 1}, {.filters = 4,
                                                    .filter_size = 2,
                                                    .steps = 400,
                                                    .batch = 4,
                                                    .patch_size = 20,
                                                    .learning_rate = 0.05,
                                                    .run = {.seed = seed()}})
                            .model;
    const DepthResult result = complete_depth(given, judged.photo,
                                              {.kind = DepthKind::disparity,
                                               .model = model,
                                               .sampling = {.sweeps = 5, .max_burn_in = 20},
                                               .max_risk = 1});
    return test::mean_error(result.depth, judged.disparity);
  };
  EXPECT_LT(error_after_training_on({taught.photo, taught.disparity, DepthKind::disparity}),
            0.5 * error_after_training_on({{}, taught.disparity, DepthKind::disparity}));
}

/// Flat tiles, each with a depth and a colour of its own.
struct Tiles {
  explicit Tiles(const Random& random) {
    for (int y = 0; y < depth.height(); ++y) {
      for (int x = 0; x < depth.width(); ++x) {
        Random tile = random.fork(y / 11).fork(x / 13);
        depth(y, x) = tile.uniform(1000, 1500);
        for (int c = 0; c < 3; ++c) photo(y, x, c) = tile.uniform(0, 255);
      }
    }
  }

  Image<float> photo{96, 96, 3};
  Image<float> depth{96, 96};
};

// An untrained gate blurs the tiles' edges, and every crop shows many of them. The error is a mean over
// dozens of crops of frames that training never sees, so no one crop's luck decides it.
void expect_to_learn_tiles(const std::string& description, int steps,
                           const std::vector<std::string>& turns = {}) {
  std::vector<Tiles> frames;
  frames.reserve(8);
  for (int i = 0; i < 8; ++i) frames.emplace_back(Random(seed()).fork(i));
  std::vector<Example> examples;
  examples.reserve(frames.size());
  for (const Tiles& frame : frames) examples.push_back({frame.photo, frame.depth});
  const Summary summary = train_gated(examples, {.steps = steps,
                                                 .batch = 4,
                                                 .generated = 0,
                                                 .run = {.seed = seed()},
                                                 .description = description,
                                                 .crop_size = 32,
                                                 .turns = turns})
                              .summary;
  EXPECT_LT(summary.figure("error_after"), 0.8 * summary.figure("error_before").value_or(0));
}

TEST(TrainGated, LowersTheDefaultModelsErrorOnScenesThatItLeftOut) {
  expect_to_learn_tiles({}, 400, {"pixels", "coarse", "guided", "repair"});
}

TEST(TrainGated, LowersTheErrorWithRelaxationToo) {
  expect_to_learn_tiles(test::relaxation_description(), 300);
}

/// Stops a run part of the way, resumes it on another thread count, and compares with an unbroken one.
template <class Options, class Train>
void expect_exact_resumption(Options options, const Train& train, const std::string& name) {
  const test::DepthScene scene;
  const std::vector<Example> examples = {{scene.color, scene.depth}};
  options.checkpoint.path = std::filesystem::path(testing::TempDir()) / name;
  std::filesystem::remove(options.checkpoint.path);
  const auto unbroken = train(examples, options).model.to_bytes();
  // It has the trained weights even if the result is the start.
  const auto last_checkpoint = load_model(options.checkpoint.path).to_bytes();

  std::filesystem::remove(options.checkpoint.path);
  options.run.progress = [](const Progress& progress) { return progress.done < 2; };
  EXPECT_THROW(train(examples, options), Cancelled);
  EXPECT_FALSE(load_model(options.checkpoint.path).to_bytes() == last_checkpoint);

  options.run = {.threads = 1};
  const TrainingResult resumed = train(examples, options);
  EXPECT_THAT(resumed.summary.assumptions, testing::Contains(testing::HasSubstr("at step 2")));
  EXPECT_TRUE(resumed.model.to_bytes() == unbroken);
  EXPECT_TRUE(load_model(options.checkpoint.path).to_bytes() == last_checkpoint);

  ++options.batch;
  EXPECT_THAT([&] { train(examples, options); }, test::Refuses("it was made with batch"));
}

TEST(TrainField, ResumesExactly) {
  expect_exact_resumption(FieldTrainingOptions{.steps = 4, .batch = 2}, train_field, "field.checkpoint");
}

TEST(TrainGated, ResumesExactly) {
  expect_exact_resumption(GatedTrainingOptions{.steps = 4, .batch = 2}, train_gated, "gated.checkpoint");
}

TEST(TrainGated, AdaptingResumesExactly) {
  expect_exact_resumption(GatedTrainingOptions{.start = load_model("gated"), .steps = 4, .batch = 1},
                          train_gated, "adapted.checkpoint");
}

TEST(TrainGated, RefusesACheckpointOfOtherFramesOrAnotherStart) {
  const test::DepthScene scene;
  const Image<float> holes = scene.with_holes();
  GatedTrainingOptions options{
      .start = load_model("gated"), .steps = 1, .batch = 1, .generated = 0, .crop_size = 32};
  options.checkpoint.path = std::filesystem::path(testing::TempDir()) / "other.checkpoint";
  std::filesystem::remove(options.checkpoint.path);
  const auto train_on = [&](const Example& example) { train_gated({&example, 1}, options); };
  train_on({scene.color, scene.depth});
  EXPECT_THAT([&] { train_on({scene.color, holes}); }, test::Refuses("examples_digest"));
  EXPECT_THAT(
      [&] {
        train_on({scene.color, scene.depth, DepthKind::disparity});
      },
      test::Refuses("examples_digest"));
  options.start = load_model(options.checkpoint.path);
  EXPECT_THAT([&] { train_on({scene.color, scene.depth}); }, test::Refuses("start_digest"));
}

TEST(TrainGated, ReturnsTheStartIfAdaptingMadeItWorse) {
  const test::DepthScene scene;
  const std::vector<Example> examples(2, {scene.color, scene.depth});
  const auto [model, summary] = train_gated(examples, {.start = load_model("gated"),
                                                       .steps = 4,
                                                       .batch = 2,
                                                       .learning_rate = 1,
                                                       .generated = 0,
                                                       .run = {.seed = seed()},
                                                       .crop_size = 48});
  EXPECT_GT(summary.figure("error_after"), summary.figure("error_before"));
  EXPECT_THAT(summary.assumptions, testing::Contains(testing::HasSubstr("worse than its start")));
  EXPECT_TRUE(model.to_bytes() == load_model("gated").to_bytes());
}

TEST(TrainGated, ChangesOnlyThePipelinesWhoseTurnItIs) {
  const test::DepthScene scene;
  const auto train = [](const std::string& turn) {
    return train_gated({}, {.start = load_model("pyramid"),
                            .steps = 3,
                            .batch = 1,
                            .generated = 1,
                            .description = load_model("pyramid").settings().at("description"),
                            .crop_size = 32,
                            .turns = {turn}})
        .model;
  };
  const Model trained = train("coarse");
  const auto is_changed = [&](const Image<float>& depth) {
    return complete_depth(depth, scene.color, {.model = trained, .max_risk = 1}).depth !=
           complete_depth(depth, scene.color, {.model = load_model("pyramid"), .max_risk = 1}).depth;
  };
  EXPECT_TRUE(is_changed(scene.block_means(8)));
  EXPECT_FALSE(is_changed(scene.with_holes()));
  EXPECT_THAT([&] { train("fine"); }, test::Refuses("turns has 'fine', and may have pixels, coarse, guided"));
}

TEST(TrainGated, AdaptsTheStagesForAKindOfValuesOnlyToExamplesOfIt) {
  const test::DepthScene scene;
  const Model start = load_model("cascade");
  for (const DepthKind taught : {DepthKind::depth, DepthKind::disparity}) {
    const Example example{scene.color, scene.depth, taught};
    const Model trained = train_gated({&example, 1}, {.start = start,
                                                      .steps = 4,
                                                      .batch = 1,
                                                      .generated = 0,
                                                      .description = start.settings().at("description"),
                                                      .crop_size = 32})
                              .model;
    for (const DepthKind kind : {DepthKind::depth, DepthKind::disparity}) {
      for (const Image<float>& given : {scene.with_holes(), scene.block_means(8)}) {
        const auto result = [&](const Model& model) {
          return complete_depth(given, scene.color, {.kind = kind, .model = model, .max_risk = 1}).depth;
        };
        EXPECT_EQ(result(trained) != result(start), kind == taught);
      }
    }
  }
}

TEST(Training, NamesWhatIsWrong) {
  const test::DepthScene scene;
  const std::vector<Example> mixed = {{scene.color, scene.depth}, {scene.color}};
  EXPECT_THAT([] { train_field({}); }, test::Refuses("no example"));
  EXPECT_THAT([&] { train_field(mixed); }, test::Refuses("examples 1 and 2 differ"));
  EXPECT_THAT([&] { train_gated(mixed); }, test::Refuses("example 2 has no depth map"));
  EXPECT_THAT([&] { train_gated(mixed, {.start = load_model("joint")}); }, test::Refuses("of kind 'field'"));
}

}  // namespace
}  // namespace mendfield
