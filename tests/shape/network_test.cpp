#include "shape/network.h"

#include "shape/blend.h"
#include "shape/multiply.h"
#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::shape {
namespace {

TEST(AddProduct, MatchesThePlainProduct) {
  const auto a = test::random_image(1, 19, 7, 1, 1);
  const auto b = test::random_image(1, 7, 48, 1, 2);
  const auto expected = test::product(test::rows_of(a), test::rows_of(b));
  Image<float> flipped(7, 19);
  for (int i = 0; i < 7 * 19; ++i) flipped(i % 7, i / 7) = a.elements()[i];
  for (const MatrixRef left : {MatrixRef{a.row(0), 19, 7}, MatrixRef{flipped.row(0), 7, 19}.transposed()}) {
    test::for_each_simd_target([&] {
      Image<float> sums(1, 19, 48);
      add_product(left, b.row(0), 48, sums.row(0));
      EXPECT_LT(test::largest_gap(test::rows_of(sums), expected), 1e-5);
    });
  }
}

TEST(Network, EachLayersGradientMatchesFiniteDifferences) {
  Random random(3);
  Network network(3);
  for (float& weight : network.weights) weight = 0.06F * random.normal();
  Canvas truth(kCropSide, kCropSide);
  for (int i = 0; i < kCropSide * kCropSide; ++i) truth.elements()[i] = i / 200 % 3;
  Canvas crop = truth;
  for (int i = 0; i < 900; ++i) crop(i / 30, 20 + i % 30) = kUnknown;

  AlignedVector<float> transposed(network.weights.size());
  transpose_weights(network, transposed);
  NetworkPass pass(network);
  const auto loss = [&](AlignedVector<float>& gradient) {
    gradient.assign(network.weights.size(), 0);
    pass.forward(crop, {0, 0});
    return pass.backward(crop, truth, 0.5F, transposed, gradient);
  };
  AlignedVector<float> gradient;
  AlignedVector<float> unused;
  loss(gradient);
  const auto start = network.weights;
  for (const Layer& layer : network.layers) {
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
        << &layer - network.layers.data();
  }
}

TEST(Blend, RecoversTheWeightsThatDrewTheTruth) {
  const BlendWeights drawn = {0.5F, 1.2F, 0.7F, 0, -0.4F, 0.3F, 0, 0.9F};
  JudgedVotes hole{test::random_image(8000, 3, drawn.size(), 4, 4), {}};
  const Beliefs beliefs = blend(hole.votes, drawn);
  Random random(5);
  for (int i = 0; i < beliefs.height(); ++i) {
    const float chance = random.uniform();
    hole.truth.push_back((chance > beliefs(i, 0) ? 1 : 0) + (chance > 1 - beliefs(i, 2) ? 1 : 0));
  }
  EXPECT_THAT(fit_blend({&hole, 1}), testing::Pointwise(testing::FloatNear(0.07), drawn));
}

}  // namespace
}  // namespace mendfield::shape
