#include "shape/network.h"

#include "nn/product.h"
#include "shape/network_pass.h"
#include "shape/network_training.h"
#include "shape/vote_weights.h"
#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::shape {
namespace {

TEST(AddProduct, MatchesThePlainProduct) {
  constexpr int kColumns = 112;  // Strips of every width.
  const auto a = test::random_image(1, 19, 7, 1, 1);
  const auto b = test::random_image(1, 7, kColumns, 1, 2);
  const auto expected = test::product(test::rows_of(a), test::rows_of(b));
  Image<float> flipped(7, 19);
  for (int i = 0; i < 7 * 19; ++i) flipped(i % 7, i / 7) = a.elements()[i];
  const auto tall = nn::MatrixLayout::packed(19, 7);
  const auto wide = nn::MatrixLayout::packed(7, 19);
  for (const auto& left : {tall.read(a.row(0)), wide.read(flipped.row(0)).transposed()}) {
    test::for_each_simd_target([&] {
      Image<float> sums(1, 19, kColumns);
      nn::add_product(left, nn::MatrixLayout::packed(7, kColumns).read(b.row(0)),
                      nn::MatrixLayout::packed(19, kColumns).write(sums.row(0)));
      EXPECT_LT(test::largest_gap(test::rows_of(sums), expected), 1e-5);
    });
  }
}

class RandomNetwork : public testing::Test {
 protected:
  RandomNetwork() {
    Random random(3);
    for (float& weight : network.weights) weight = 0.06F * random.normal();
    for (int i = 0; i < kCropSide * kCropSide; ++i) truth.elements()[i] = i / 200 % 3;
    canvas = truth;
    for (int i = 0; i < 400; ++i) canvas(i / 20, 21 + i % 20) = kUnknown;
    unknown = unknown_pixels(canvas);
  }

  Network network{3};
  Canvas truth{kCropSide, kCropSide};
  Canvas canvas;
  std::vector<Pixel> unknown;
};

TEST_F(RandomNetwork, SkippingCellsChangesNoWantedPixel) {
  const auto every_pixel = unknown_pixels(Canvas(kCropSide, kCropSide, 1, kUnknown));
  const std::array crops = {Crop{&canvas, {0, 0}, every_pixel}, Crop{&canvas, {0, 0}, unknown}};
  NetworkPass pass(network, 2);
  pass.forward(crops);
  for (const Pixel pixel : unknown) {
    std::array<float, 3> of_whole{};
    std::array<float, 3> of_part{};
    pass.predict(0, pixel, of_whole.data());
    pass.predict(1, pixel, of_part.data());
    ASSERT_EQ(of_whole, of_part);
  }
}

TEST_F(RandomNetwork, EachLayersGradientMatchesFiniteDifferences) {
  AlignedVector<float> transposed(network.weights.size());
  network.layer_list.transpose(network.weights, transposed);
  NetworkPass pass(network, 1);
  const Crop crop{&canvas, {0, 0}, unknown};
  const auto loss = [&](AlignedVector<float>& gradient) {
    gradient.assign(network.weights.size(), 0);
    pass.forward({&crop, 1});
    return pass.backward({&truth, 1}, transposed, gradient);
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
