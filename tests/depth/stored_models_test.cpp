// Files of each format, and what they gave when they were stored. Neither may ever be changed.
#include <filesystem>

#include "mendfield/field.h"
#include "mendfield/gated.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

const std::filesystem::path kFixtures = MENDFIELD_FIXTURES;

/// Along a row of the hole, across the disc's edge.
std::vector<float> profile(const Image<float>& image) {
  return {image(41, 39), image(41, 44), image(41, 47), image(41, 50), image(41, 58)};
}

auto is_near(const std::vector<float>& expected) {
  return testing::Pointwise(testing::FloatNear(3e-3F), expected);
}

DepthResult complete_with(const std::string& file, const ImageView& color) {
  return complete_depth(
      test::DepthScene().with_holes(), color,
      {.model = load_model(kFixtures / file), .method = Method::fast, .uncertainty = true, .max_risk = 1});
}

TEST(StoredModels, AGatedModelGivesTheSameResult) {
  const DepthResult guided = complete_with("gated-1.safetensors", test::DepthScene().color);
  EXPECT_THAT(profile(guided.depth), is_near({2.2738F, 2.2767F, 2.2549F, 1.1999F, 1.1998F}));
  EXPECT_THAT(profile(guided.stddev), is_near({0.0149F, 0.0618F, 0.1523F, 0.0079F, 0.0022F}));
  EXPECT_THAT(profile(complete_with("gated-1.safetensors", {}).depth),
              is_near({2.2724F, 2.2514F, 2.1433F, 1.5572F, 1.2003F}));
}

TEST(StoredModels, AGatedModelUpsamplesWithTheSameResult) {
  const test::DepthScene scene;
  const DepthResult result =
      complete_depth(scene.block_means(8), scene.color,
                     {.model = load_model(kFixtures / "gated-1.safetensors"), .uncertainty = true});
  EXPECT_THAT(profile(result.depth), is_near({2.2807F, 2.2749F, 2.2799F, 1.1980F, 1.2000F}));
  EXPECT_THAT(profile(result.stddev), is_near({0.0202F, 0.0279F, 0.0475F, 0.0084F, 0.0029F}));
}

TEST(StoredModels, AGatedCheckpointOpensAndResumes) {
  const test::DepthScene scene;
  const Model stored = load_model(kFixtures / "gated-checkpoint-1.safetensors");
  const auto copy = std::filesystem::path(testing::TempDir()) / "stored-gated.checkpoint";
  stored.save(copy);
  const std::vector<Example> examples = {{scene.color, scene.depth}};
  const TrainingResult resumed = train_gated(examples, {.steps = 4, .batch = 2, .checkpoint = {copy}});
  EXPECT_THAT(resumed.summary.assumptions, testing::Contains(testing::HasSubstr("at step 3")));
  // The one step that was left changed its gates a little.
  const auto result_of = [&](const Model& model) {
    return complete_depth(scene.with_holes(), scene.color, {.model = model, .max_risk = 1}).depth;
  };
  EXPECT_THAT(test::mean_error(result_of(resumed.model), result_of(stored)),
              testing::AllOf(testing::Gt(0), testing::Lt(3e-3)));
}

void expect_to_resume(const std::string& file) {
  const Model stored = load_model(kFixtures / file);
  const auto copy = std::filesystem::path(testing::TempDir()) / file;
  stored.save(copy);
  const TrainingResult resumed = train_gated({}, {.steps = 40,
                                                  .batch = 2,
                                                  .generated = 1,
                                                  .checkpoint = {copy},
                                                  .description = stored.settings().at("description"),
                                                  .crop_size = 32});
  EXPECT_THAT(resumed.summary.assumptions, testing::Contains(testing::HasSubstr("at step 38")));
}

TEST(StoredModels, ARelaxationCheckpointGivesTheSameResultAndResumes) {
  const DepthResult guided = complete_with("gated-checkpoint-2.safetensors", test::DepthScene().color);
  EXPECT_THAT(profile(guided.depth), is_near({2.2032F, 1.9810F, 1.8984F, 1.4712F, 1.2768F}));
  EXPECT_THAT(profile(guided.stddev), is_near({0.0251F, 0.0221F, 0.0291F, 0.0128F, 0.0106F}));
  expect_to_resume("gated-checkpoint-2.safetensors");
}

TEST(StoredModels, AMultigridCheckpointGivesTheSameResultAndResumes) {
  const DepthResult guided = complete_with("multigrid-checkpoint-2.safetensors", test::DepthScene().color);
  EXPECT_THAT(profile(guided.depth), is_near({2.2701F, 2.2229F, 2.1749F, 1.2177F, 1.2043F}));
  EXPECT_THAT(profile(guided.stddev), is_near({0.0332F, 0.0334F, 0.0308F, 0.0157F, 0.0134F}));
  expect_to_resume("multigrid-checkpoint-2.safetensors");
}

TEST(StoredModels, AdaptingABuiltInModelResumesAfterThatModelHasChanged) {
  const auto path = std::filesystem::path(testing::TempDir()) / "adapting.checkpoint";
  std::filesystem::remove(path);
  GatedTrainingOptions options{.start = load_model(kFixtures / "../../pinned/fixtures/cascade-2.safetensors"),
                               .steps = 1,
                               .batch = 1,
                               .generated = 1,
                               .checkpoint = {path},
                               .crop_size = 32};
  train_gated({}, options);
  options.start = load_model("cascade");
  EXPECT_THAT(train_gated({}, options).summary.assumptions,
              testing::Contains(testing::HasSubstr("at step 1")));
  options.start = load_model("pyramid");
  EXPECT_THAT([&] { train_gated({}, options); }, test::Refuses("start_digest"));
}

TEST(StoredModels, AFieldCheckpointGivesTheSameResultAndResumes) {
  const test::DepthScene scene;
  EXPECT_THAT(profile(complete_with("field-checkpoint-1.safetensors", scene.color).depth),
              is_near({2.1447F, 1.7725F, 1.6149F, 1.4155F, 1.2422F}));

  const auto copy = std::filesystem::path(testing::TempDir()) / "stored.checkpoint";
  std::filesystem::copy_file(kFixtures / "field-checkpoint-1.safetensors", copy,
                             std::filesystem::copy_options::overwrite_existing);
  const std::vector<Example> examples = {{scene.color, scene.depth}};
  EXPECT_THAT(train_field(examples, {.steps = 40, .batch = 2, .checkpoint = {copy}}).summary.assumptions,
              testing::Contains(testing::HasSubstr("at step 38")));
}

}  // namespace
}  // namespace mendfield
