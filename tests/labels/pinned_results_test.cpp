// What the plain CRF and the models that users stored give. These numbers never change.
#include <gmock/gmock.h>

#include <cmath>

#include "mendfield/labels.h"

namespace mendfield {
namespace {

constexpr int kHeight = 96;
constexpr int kWidth = 120;

int label_of_discs(int y, int x, int shift) {
  if (std::hypot(y - 40, x - 35 - shift) < 24) return 1;
  return std::hypot(y - 50 + shift, x - 88) < 20 ? 2 : 0;
}

/// Two faint discs, and scores that are four pixels off.
struct PinnedResults : testing::Test {
  PinnedResults() {
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        const int truth = label_of_discs(y, x, 0);
        rough(y, x) = label_of_discs(y, x, 4);
        scribbles(y, x) = y % 16 == 8 && x % 16 == 8 ? truth : 255;
        depth(y, x) = 3000 - 200 * truth + x;
        for (int c = 0; c < 3; ++c) {
          photo(y, x, c) = 60 + 4 * ((truth + c) % 3) + (y * y * 7 + x * x * 13 + y * x * 3 + c * 11) % 23;
          const int grain = (y / 3 * 5 + x / 4 * 3 + c * 7) % 11;
          logits(y, x, c) = (rough(y, x) == c ? 2.0F : 0.0F) + static_cast<float>(grain) / 8;
        }
      }
    }
  }

  /// The mean logarithm of label 1's probability in 2 x 3 blocks, which shows a change of any weight even
  /// where the labels stay.
  void expect_blocks(const ImageView& scores, const ImageView& color, const std::vector<double>& pinned) {
    const LabelResult result = refine_labels(scores, color, options);
    std::vector<double> means(6);
    const int rows = result.labels.height() / 2;
    const int columns = result.labels.width() / 3;
    for (int y = 0; y < 2 * rows; ++y) {
      for (int x = 0; x < 3 * columns; ++x) {
        means[y / rows * 3 + x / columns] += std::log(result.probabilities(y, x, 1) + 1e-9) / rows / columns;
      }
    }
    EXPECT_THAT(means, testing::Pointwise(testing::DoubleNear(3e-3), pinned));
  }

  Image<std::uint8_t> rough{kHeight, kWidth};
  Image<std::uint8_t> scribbles{kHeight, kWidth};
  Image<std::uint8_t> photo{kHeight, kWidth, 3};
  Image<float> logits{kHeight, kWidth, 3};
  Image<std::uint16_t> depth{kHeight, kWidth};
  LabelOptions options = {.model = load_model("plain_crf")};
};

TEST_F(PinnedResults, LabelMap) {
  expect_blocks(rough, photo, {-7.142, -8.937, -12.481, -10.388, -11.223, -12.230});
}

TEST_F(PinnedResults, Logits) {
  options.input.scores_are = ScoresAre::logits;
  expect_blocks(logits, photo, {-6.164, -7.926, -10.650, -8.972, -9.802, -10.397});
}

TEST_F(PinnedResults, Scribbles) {
  options.input.ignore = 255;
  expect_blocks(scribbles, photo, {-6.857, -9.054, -12.400, -10.286, -11.435, -12.073});
}

TEST_F(PinnedResults, Depth) {
  options.depth = depth;
  expect_blocks(rough, {}, {-7.756, -10.425, -14.728, -11.838, -13.124, -14.662});
}

TEST_F(PinnedResults, Volume) {
  options.input = {.slices = 4, .spacing = {3, 1, 1}};
  expect_blocks(rough, photo, {-6.597, -8.283, -11.835, -9.003, -9.942, -11.677});
}

TEST_F(PinnedResults, ASettingLeavesTheOthersAsInTheModel) {
  options.settings = {.geodesic = 1};
  expect_blocks(rough, photo, {-8.550, -8.833, -13.707, -11.194, -11.385, -13.632});
}

TEST_F(PinnedResults, StoredModel) {
  options.model = load_model(FIXTURES "/labels.safetensors");
  options.input.scores_are = ScoresAre::logits;
  expect_blocks(logits, photo, {-1.590, -2.073, -3.241, -2.609, -2.865, -3.369});
}

/// The file is what `load_model("gated_crf").save` writes in a release, whatever that name means later.
struct StoredGate : PinnedResults {
  StoredGate() { options.model = load_model(FIXTURES "/labels-gated.safetensors"); }
};

TEST_F(StoredGate, Logits) {
  options.input.scores_are = ScoresAre::logits;
  expect_blocks(logits, photo, {-5.231, -5.158, -6.489, -6.688, -6.570, -6.603});
}

TEST_F(StoredGate, LabelMap) {
  expect_blocks(rough, photo, {-5.662, -6.160, -8.575, -6.908, -7.336, -8.408});
}

TEST_F(StoredGate, Depth) {
  options.depth = depth;
  expect_blocks(rough, {}, {-6.420, -7.931, -10.107, -7.847, -8.812, -9.742});
}

TEST_F(StoredGate, Volume) {
  options.input = {.slices = 4, .spacing = {3, 1, 1}};
  expect_blocks(rough, photo, {-9.787, -8.834, -9.656, -13.145, -11.698, -9.756});
}

TEST_F(StoredGate, SmallLogits) {
  // No two labels may tie between pixels, where rounding would decide.
  for (std::size_t i = 0; float& logit : logits.elements())
    logit += std::array{0.0F, 0.0274F, 0.0822F}.at(i++ % 3);
  ImageView every_third = logits;
  every_third.height /= 3;
  every_third.width /= 3;
  every_third.row_stride *= 3;
  every_third.pixel_stride *= 3;
  options.input.scores_are = ScoresAre::logits;
  expect_blocks(every_third, photo, {-4.728, -4.918, -6.548, -6.212, -6.008, -6.552});
}

TEST_F(StoredGate, APhotoThatNeedsTheCoarsePass) {
  const auto repeated = [](const Image<std::uint8_t>& image) {
    Image<std::uint8_t> large(7 * kHeight, 7 * kWidth, image.channels());
    for (int y = 0; y < large.height(); ++y) {
      for (int x = 0; x < large.width(); ++x)
        std::copy_n(&image(y / 7, x / 7), image.channels(), &large(y, x));
    }
    return large;
  };
  expect_blocks(repeated(rough), repeated(photo), {-4.323, -4.785, -6.556, -5.450, -5.828, -6.601});
}

}  // namespace
}  // namespace mendfield
