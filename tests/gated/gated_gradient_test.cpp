#include "gated/gated_gradient.h"

#include <cmath>

#include "support/expect.h"

namespace mendfield::gated {
namespace {

enum class Given { holes, noise, coarse };

/// A slanted step with a colour edge near it.
struct Problem {
  explicit Problem(Given given) {
    Random random(1);
    const int shrink = given == Given::coarse ? 3 : 1;
    measured = {{kHeight, kWide},
                {},
                {kHeight / shrink, kWide / shrink},
                {kHeight / shrink, kWide / shrink, 1, linear::kExact}};
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWide; ++x) {
        truth(y, x) = 0.3F * static_cast<float>(y) + (x + y / 3 > 11 ? 6.0F : 0.0F) + 0.5F * random.normal();
        for (int c = 0; c < 3; ++c) colour(y, x, c) = (x > 9 ? 110.0F : 100.0F) + 3 * random.normal();
        measured.values(y / shrink, x / shrink) += truth(y, x) / static_cast<float>(shrink * shrink);
        if (given == Given::noise) measured.precision(y, x) = 0.5F;
        if (given != Given::coarse && x > 5 && x < 15 && y > 3) measured.precision(y, x) = 0;
      }
    }
    for (float& parameter : field.parameters) parameter += 0.05F * random.normal();
  }

  GatedLoss loss(std::vector<float>& gradient) {
    gradient.assign(field.parameters.size(), 0);
    return engine.add(field, {measured, Photo::of_levels(colour)}, {truth, weight},
                      {.limits = {.iterations = 200, .relative = 1e-6}, .uncertainty = true},
                      gradient.data());
  }

  static constexpr int kHeight = 15;
  static constexpr int kWide = 21;
  Image<float> truth{kHeight, kWide};
  Image<float> weight{kHeight, kWide, 1, 1.5F};
  Image<float> colour{kHeight, kWide, 3};
  linear::Measurements measured;
  GatedField field = GatedField::untrained({{0, 2}, {2, 2}, {0, 1}, {1, 1}}, Random(2));
  GatedGradient engine;
};

class GatedGradientTest : public testing::TestWithParam<Given> {};

// Along each matrix's own gradient, the slope of the loss is that gradient's length.
TEST_P(GatedGradientTest, MatchesFiniteDifferencesInEveryMatrix) {
  Problem problem(GetParam());
  std::vector<float> gradient;
  std::vector<float> unused;
  problem.loss(gradient);
  const auto original = problem.field.parameters;
  for (int gate = 0; gate < problem.field.gates(); ++gate) {
    for (const GateMatrix& matrix : kGateMatrices) {
      const std::ptrdiff_t first = GatedField::first_parameter(gate) + matrix.first;
      const std::ptrdiff_t end = first + matrix.end() - matrix.first;
      double length = 0;
      for (auto i = first; i < end; ++i) length = std::hypot(length, gradient[i]);
      const auto loss_at = [&](double distance) {
        for (auto i = first; i < end; ++i)
          problem.field.parameters[i] += static_cast<float>(distance * gradient[i] / length);
        const GatedLoss loss = problem.loss(unused);
        problem.field.parameters = original;
        return gate == problem.field.stages() ? loss.error : loss.estimate;
      };
      constexpr double kStep = 3e-3;
      EXPECT_NEAR((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep) / length, 1, 0.04) << gate << matrix.name;
    }
  }
}

TEST_P(GatedGradientTest, IsTheSameOnEveryTarget) {
  Problem problem(GetParam());
  std::vector<std::vector<float>> gradients;
  std::vector<double> losses;
  test::for_each_simd_target([&] { losses.push_back(problem.loss(gradients.emplace_back()).estimate); });
  // The last target is Highway's plain C++ one.
  for (std::size_t target = 0; target < losses.size(); ++target) {
    EXPECT_NEAR(losses[target], losses.back(), 1e-4 * losses.back());
    EXPECT_THAT(gradients[target], testing::Pointwise(testing::FloatNear(3e-3F), gradients.back()));
  }
}

INSTANTIATE_TEST_SUITE_P(Measurements, GatedGradientTest,
                         testing::Values(Given::holes, Given::noise, Given::coarse));

}  // namespace
}  // namespace mendfield::gated
