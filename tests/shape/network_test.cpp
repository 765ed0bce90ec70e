#include "shape/network.h"

#include "shape/crop_batch.h"
#include "shape/network_training.h"
#include "shape/vote_weights.h"
#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::shape {
namespace {

class RandomNetwork : public testing::Test {
 protected:
  RandomNetwork() {
    Random random(3);
    for (float& weight : network.weights) weight = 0.06F * random.normal();
    network.load(nn::Passes::forward);
    for (int i = 0; i < kCropSide * kCropSide; ++i) truth.elements()[i] = i / 200 % 3;
    canvas = truth;
    for (int i = 0; i < 400; ++i) canvas(i / 20, 21 + i % 20) = kUnknown;
    unknown = unknown_pixels(canvas);
  }

  HoleNetwork network{3};
  Canvas truth{kCropSide, kCropSide};
  Canvas canvas;
  std::vector<Pixel> unknown;
};

// Stored models hold only weights, so these numbers never change.
TEST_F(RandomNetwork, WeightsKeepTheirMeaning) {
  const Beliefs beliefs = network.vote(Hole(canvas, unknown));
  std::vector<float> found;
  for (const int pixel : {0, 1, 210, 399}) found.insert(found.end(), {beliefs(pixel, 0), beliefs(pixel, 1)});
  EXPECT_THAT(found,
              testing::Pointwise(testing::FloatNear(1e-5F), {0.345907F, 0.327161F, 0.347491F, 0.327587F,
                                                             0.343039F, 0.327825F, 0.343565F, 0.330446F}));
}

TEST_F(RandomNetwork, SkippingCellsChangesNoWantedPixel) {
  const auto every_pixel = unknown_pixels(Canvas(kCropSide, kCropSide, 1, kUnknown));
  const std::array crops = {Crop{&canvas, {0, 0}, every_pixel}, Crop{&canvas, {0, 0}, unknown}};
  CropBatch batch(network);
  batch.forward(crops);
  for (const Pixel pixel : unknown) {
    std::array<float, 3> of_whole{};
    std::array<float, 3> of_part{};
    batch.predict(0, pixel, of_whole.data());
    batch.predict(1, pixel, of_part.data());
    ASSERT_EQ(of_whole, of_part);
  }
}

TEST_F(RandomNetwork, EachLayersGradientMatchesFiniteDifferences) {
  CropBatch batch(network);
  const Crop crop{&canvas, {0, 0}, unknown};
  const auto loss = [&](AlignedVector<float>& gradient) {
    gradient.assign(network.weights.size(), 0);
    network.load(nn::Passes::both);
    batch.forward({&crop, 1});
    return batch.backward({&truth, 1}, gradient);
  };
  AlignedVector<float> gradient;
  AlignedVector<float> unused;
  loss(gradient);
  const auto start = network.weights;
  for (const nn::Layer& layer : network.layers()) {
    const std::span slope(&gradient[layer.first_weight], layer.weight_count());
    const double norm = std::sqrt(std::inner_product(slope.begin(), slope.end(), slope.begin(), 0.0));
    const auto loss_along = [&](double step) {
      network.weights = start;
      for (std::size_t i = 0; i < slope.size(); ++i) {
        network.weights[layer.first_weight + i] += static_cast<float>(step * slope[i] / norm);
      }
      return loss(unused);
    };
    EXPECT_NEAR((loss_along(1e-3) - loss_along(-1e-3)) / 2e-3 / norm, 1, 0.02)
        << &layer - network.layers().data();
  }
}

TEST_F(RandomNetwork, ATrainerResumesExactly) {
  const MaskSet masks({truth}, 3);
  const std::array numbers = {0};
  NetworkTrainer unbroken(masks, numbers, 2, 0);
  NetworkTrainer resumed(masks, numbers, 2, 0);
  unbroken.step(0);
  ModelContents checkpoint("shapes");
  unbroken.store_model(checkpoint);
  unbroken.store_state(checkpoint);
  resumed.restore(checkpoint);
  EXPECT_EQ(resumed.step(1), unbroken.step(1));
  EXPECT_TRUE(resumed.network().weights == unbroken.network().weights);
}

TEST(VoteWeights, RecoversTheWeightsThatDrewTheTruth) {
  const VoteWeights drawn = {0.5F, 1.2F, 0.7F, 0, -0.4F, 0.3F, 0, 0.9F};
  VotesWithTruth hole{test::random_image(8000, 3, drawn.size(), 4, 4), {}};
  const Beliefs beliefs = combine_votes(hole.votes, drawn);
  Random random(5);
  for (int i = 0; i < beliefs.height(); ++i) {
    const float chance = random.uniform();
    hole.truth.push_back((chance > beliefs(i, 0) ? 1 : 0) + (chance > 1 - beliefs(i, 2) ? 1 : 0));
  }
  EXPECT_THAT(fit_vote_weights({&hole, 1}), testing::Pointwise(testing::FloatNear(0.07), drawn));
}

}  // namespace
}  // namespace mendfield::shape
