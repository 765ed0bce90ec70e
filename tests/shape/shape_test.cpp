#include "mendfield/shape.h"

#include <numeric>

#include "core/model_contents.h"
#include "core/random.h"
#include "support/expect.h"
#include "support/seed.h"

namespace mendfield {
namespace {

using test::Refuses;

/// Slanted stripes of the classes -5, 0 and 300, each six pixels wide.
Image<std::int16_t> stripes(int height, int width, int phase) {
  constexpr std::array<std::int16_t, 3> kClasses = {0, -5, 300};
  Image<std::int16_t> image(height, width);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image(y, x) = kClasses[(x + y / 2 + phase) / 6 % 3];
  }
  return image;
}

/// 0 above the middle row, and 255 from it on.
Image<std::int16_t> horizon(int height, int width) {
  Image<std::int16_t> image(height, width);
  std::ranges::fill(image.elements().subspan(image.elements().size() / 2), 255);
  return image;
}

Model train_on_horizon() {
  const Image<std::int16_t> mask = horizon(128, 128);
  return train_shapes(std::array{mask.view()}, {1, 2, {.seed = test::seed()}}).model;
}

TrainingResult train_on_stripes(int steps, int threads = 0, int holes = 2) {
  const std::vector<Image<std::int16_t>> masks = {stripes(50, 60, 0), stripes(44, 52, 7)};
  return train_shapes(std::vector<ImageView>(masks.begin(), masks.end()),
                      {steps, holes, {.threads = threads, .seed = test::seed()}});
}

struct Shapes : testing::Test {
  void hide(int top, int left, int height, int width) {
    for (int i = 0; i < height * width; ++i) {
      missing(top + i / width, left + i % width) = 1;
      given(top + i / width, left + i % width) = 77;
    }
  }

  [[nodiscard]] double accuracy_in_holes(const ShapeResult& result) const {
    double right = 0;
    for (std::size_t i = 0; i < truth.elements().size(); ++i) {
      const bool equal = result.labels.elements()[i] == truth.elements()[i];
      EXPECT_TRUE(equal || missing.elements()[i] != 0) << "a known pixel changed";
      right += equal ? missing.elements()[i] : 0;
    }
    return right / static_cast<double>(std::ranges::count(missing.elements(), 1));
  }

  Model model = train_on_stripes(1).model;
  Image<std::int16_t> truth = stripes(70, 120, 3);
  Image<std::int16_t> given = truth;
  Image<std::uint8_t> missing{70, 120};
};

TEST_F(Shapes, BothMethodsContinueAPatternAndKeepKnownPixels) {
  hide(20, 20, 12, 12);
  hide(0, 112, 8, 8);
  hide(55, 30, 2, 80);
  for (const auto method : {ShapeMethod::votes, ShapeMethod::paper}) {
    const ShapeResult result =
        complete_shape(given, missing, model, {.method = method, .probabilities = true});
    EXPECT_GT(accuracy_in_holes(result), 0.85);
    EXPECT_THAT(result.classes, testing::ElementsAre(-5, 0, 300));
    EXPECT_EQ(result.probabilities(40, 60, 1), truth(40, 60) == 0 ? 1 : 0);
    EXPECT_NEAR(std::accumulate(&result.probabilities(25, 25), &result.probabilities(25, 26), 0.0), 1, 1e-5);
    const ShapeOptions alone{.method = method, .probabilities = true, .run = {.threads = 1}};
    EXPECT_EQ(complete_shape(given, {}, model, alone).probabilities, result.probabilities);
  }
}

TEST_F(Shapes, FillsAHoleDeeperThanAnyPatchFromCoarserScales) {
  truth = given = horizon(130, 130);
  missing.assign(130, 130);
  hide(15, 15, 100, 100);
  const ShapeResult result = complete_shape(given, missing, train_on_horizon(),
                                            {ShapeMethod::paper, {.landmarks = 20}, true, {}, /*scale=*/1});
  EXPECT_GT(result.summary.figure("scales"), 2);
  // One class everywhere would get half.
  EXPECT_GT(accuracy_in_holes(result), 0.9);
  for (int x = 0; x < 119; ++x) {
    EXPECT_NEAR(std::accumulate(&result.probabilities(69, x), &result.probabilities(69, x + 1), 0.0), 1,
                1e-5);
  }
}

TEST_F(Shapes, AnyHolesKeepKnownPixelsAndGetProbabilitiesThatSumToOne) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    truth = given = stripes(1 + random.below(40), 1 + random.below(60), seed);
    missing.assign(truth.height(), truth.width());
    for (int holes = 1 + random.below(6); holes > 0; --holes) {
      const int top = random.below(truth.height());
      const int left = random.below(truth.width());
      hide(top, left, 1 + random.below(truth.height() - top), 1 + random.below(truth.width() - left));
    }
    missing(0, 0) = 0;
    given(0, 0) = truth(0, 0);
    const auto method = seed % 2 == 0 ? ShapeMethod::votes : ShapeMethod::paper;
    const ShapeResult result = complete_shape(given, missing, model, {method, {.landmarks = 20}, true});
    for (std::size_t i = 0; i < truth.elements().size(); ++i) {
      const auto shares = result.probabilities.elements().subspan(3 * i, 3);
      ASSERT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-5);
      ASSERT_EQ(result.labels.elements()[i],
                result.classes[std::ranges::max_element(shares) - shares.begin()]);
      ASSERT_TRUE(missing.elements()[i] != 0 || result.labels.elements()[i] == truth.elements()[i]);
    }
  }
}

TEST_F(Shapes, TrainsToTheSameBytesAtAnyThreadCount) {
  EXPECT_EQ(train_on_stripes(1, 1).model.to_bytes(), model.to_bytes());
}

TEST_F(Shapes, NamesWhatIsWrongWithItsInput) {
  const auto run = [&](const PotentialOptions& options) {
    return [=, this] { complete_shape(given, missing, model, {.potentials = options}); };
  };
  EXPECT_THAT(run({.query_size = 6}), Refuses("query_size (q) is 6"));
  EXPECT_THAT(run({.patch_size = 39}), Refuses("above 3 window_sigma"));
  EXPECT_THAT(run({.feature_sigma = 0}), Refuses("feature_sigma (sigma_f) is 0"));
  EXPECT_THAT(run({.landmarks = 10}), Refuses("above dimensions (p)"));
  EXPECT_THAT([&] { complete_shape(Image<float>(70, 120, 3), missing, model); },
              Refuses("not a label image"));
  const Model other(std::make_shared<ModelContents>("field"));
  EXPECT_THAT([&] { complete_shape(given, missing, other); }, Refuses("of kind 'field'"));
  given(3, 4) = 9;
  EXPECT_THAT(run({}), Refuses("9 at row 3, column 4 is none of its classes (-5, 0, 300)"));
  hide(0, 0, 70, 120);
  EXPECT_THAT(run({}), Refuses("every pixel of the mask is missing"));

  const auto damaged = std::make_shared<ModelContents>("shapes");
  damaged->tensors = model.contents().tensors;
  damaged->put<std::int32_t>("mask_sizes", {1, 2}, std::vector{500, 500});
  EXPECT_THAT([&] { dictionary_of(Model(damaged)); }, Refuses("damaged"));
}

TEST_F(Shapes, RefusesAMaskWhoseWhiteIsNotTheModels) {
  model = train_on_horizon();
  Image<float> mask(20, 20);
  const auto complete = [&] { return complete_shape(mask, {}, model).summary.figure("filled_pixels"); };
  mask(3, 3) = 128;
  EXPECT_EQ(complete(), 1);
  mask(9, 9) = 1;
  EXPECT_THAT(complete, Refuses("holds 1 and no 255"));
  mask(19, 19) = 255;
  EXPECT_EQ(complete(), 2);
}

// A guess gets a third of the stripes right.
TEST(TrainShapes, LearnsToContinueStripes) {
  EXPECT_LT(train_on_stripes(1, 0, 8).summary.figure("network_accuracy"), 0.5);
  EXPECT_GT(train_on_stripes(30, 0, 8).summary.figure("network_accuracy"), 0.7);
}

TEST(TrainShapes, NamesWhatIsWrongWithItsMasks) {
  const auto train = [](const Image<float>& mask) { return [=] { train_shapes(std::array{mask.view()}); }; };
  EXPECT_THAT([] { train_shapes({}); }, Refuses("no masks"));
  EXPECT_THAT(train(Image<float>(8, 8, 1, 2)), Refuses("two classes"));
  EXPECT_THAT(train(Image<float>(8, 8, 1, 0.5F)), Refuses("mask 0 is not a label image: 0.5"));
  Image<float> photo(10, 10);
  std::iota(photo.elements().begin(), photo.elements().end(), 0);
  EXPECT_THAT(train(photo), Refuses("more than 64 different values"));
}

}  // namespace
}  // namespace mendfield
