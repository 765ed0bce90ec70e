// Gradients through gates and solves, against finite differences of the loss.
#include <algorithm>
#include <array>

#include "support/expect.h"
#include "support/gated_problem.h"

namespace mendfield::gated {
namespace {

using test::GatedProblem;
using test::Given;

enum class Design { relaxation, multigrid, cascade, refining };

struct Case {
  Design design;
  Given given;
};

void PrintTo(const Case& one, std::ostream* out) {
  constexpr std::array kNames = {"relaxation_", "multigrid_", "cascade_", "refining_"};
  *out << kNames.at(static_cast<int>(one.design)) << static_cast<int>(one.given);
}

GatedProblem problem_of(const Case& one) {
  // The half size must be finer than the coarse pixels, or its stage is skipped.
  if (one.design == Design::cascade) return {test::cascade_description(), one.given, {18, 24}};
  if (one.design == Design::refining) return {test::cascade_description(1.5F), one.given, {18, 24}};
  return {one.design == Design::multigrid ? test::multigrid_description() : test::relaxation_description(),
          one.given};
}

class Gradient : public testing::TestWithParam<Case> {
 protected:
  static constexpr double kTolerance = 0.03;

  /// How far the gradient is from the loss's changes along random directions within one matrix, as a share of
  /// those changes. A direction that follows the gradient itself would miss a term that was left out.
  ///
  /// A step that is long enough to outweigh rounding crosses some of the rectifiers' kinks. So the change is
  /// compared with the gradient's integral along the step, and not with its value in the middle.
  double mismatch(const GatedField::Matrix& matrix, bool of_error_bars = false,
                  const std::vector<int>& dropped_columns = {}) {
    constexpr int kPoints = 12;
    constexpr double kHalfStep = 0.02;
    const std::vector<float> start = problem.field.weights;
    Random random(matrix.first);
    double error = 0;
    double size = 0;
    for (int trial = 0; trial < 8; ++trial) {
      std::vector<float> direction(matrix.size());
      for (std::size_t i = 0; i < direction.size(); ++i) {
        const bool moves = !of_error_bars || is_error_output(static_cast<int>(i) % matrix.columns);
        direction[i] = moves ? random.normal() / std::sqrt(static_cast<float>(direction.size())) : 0;
      }
      const auto loss_at = [&](double distance, std::vector<float>* gradient = nullptr) {
        for (std::size_t i = 0; i < direction.size(); ++i) {
          problem.field.weights[matrix.first + i] =
              start[matrix.first + i] + static_cast<float>(distance) * direction[i];
        }
        const CropLoss loss = problem.loss(gradient, of_error_bars);
        return of_error_bars ? loss.error_bar_loss : loss.loss;
      };
      double integral = 0;
      std::vector<float> gradient;
      for (int point = 0; point < kPoints; ++point) {
        loss_at(kHalfStep * ((2.0 * point + 1) / kPoints - 1), &gradient);
        for (std::size_t i = 0; i < direction.size(); ++i) {
          if (std::ranges::count(dropped_columns, static_cast<int>(i) % matrix.columns) == 0)
            integral += direction[i] * gradient[matrix.first + i] * (2 * kHalfStep / kPoints);
        }
      }
      const double change = loss_at(kHalfStep) - loss_at(-kHalfStep);
      error = std::hypot(error, change - integral);
      size = std::hypot(size, change);
    }
    problem.field.weights = start;
    return error / size;
  }

  [[nodiscard]] const Pipeline& pipeline() const {
    return problem.field.description.pipeline(test::input_for(GetParam().given));
  }
  [[nodiscard]] bool is_error_output(int column) const {
    return column == pipeline().back().outputs.error || column == pipeline().back().outputs.error + 1;
  }
  /// Those that serve this input, but for a stage that only predicts errors, and one that chooses what others
  /// refine, since the gradient takes that choice as given.
  [[nodiscard]] std::vector<GatedField::Matrix> matrices(bool all = false) const {
    auto found = problem.field.matrices();
    std::erase_if(found,
                  [&](const auto& matrix) { return matrix.input != test::input_for(GetParam().given); });
    if (GetParam().design == Design::multigrid && !all) found.resize(found.size() - 3);
    if (GetParam().design == Design::refining && !all) found.erase(found.begin(), found.begin() + 3);
    return found;
  }

  GatedProblem problem = problem_of(GetParam());
};

TEST_P(Gradient, MatchesFiniteDifferencesInEveryMatrix) {
  for (const auto& matrix : matrices()) EXPECT_LT(mismatch(matrix), kTolerance) << matrix.name;
}

TEST_P(Gradient, OfTheErrorBarsMatchesFiniteDifferences) {
  EXPECT_LT(mismatch(matrices(true).back(), true), kTolerance);
  // The pixels that are not refined have the first stage's.
  if (GetParam().design == Design::refining) {
    EXPECT_LT(mismatch(matrices(true)[2], true), kTolerance);
  }
}

TEST_P(Gradient, WithoutOneTermFailsTheCheck) {
  // As if the edges' backward pass forgot their targets.
  const Outputs& outputs = pipeline().front().outputs;
  EXPECT_GT(mismatch(matrices().back(), false, {outputs.keep, outputs.tilt, outputs.tilt + 1}), kTolerance);
}

TEST_P(Gradient, IsTheSameOnEveryInstructionSet) {
  std::vector<std::vector<float>> gradients;
  test::for_each_simd_target([&] { problem.loss(&gradients.emplace_back(), true); });
  // The last target is Highway's plain C++ one.
  for (const auto& gradient : gradients)
    EXPECT_THAT(gradient, testing::Pointwise(testing::FloatNear(1e-3F), gradients.back()));
}

const std::vector<Case> kCases = {
    {Design::relaxation, Given::holes}, {Design::relaxation, Given::repair},
    {Design::relaxation, Given::noise}, {Design::relaxation, Given::coarse},
    {Design::multigrid, Given::holes},  {Design::multigrid, Given::noise},
    {Design::multigrid, Given::coarse}, {Design::multigrid, Given::noisy_coarse},
    {Design::cascade, Given::holes},    {Design::cascade, Given::repair},
    {Design::cascade, Given::noise},    {Design::cascade, Given::coarse},
    {Design::cascade, Given::guided},   {Design::refining, Given::repair},
    {Design::refining, Given::coarse}};

INSTANTIATE_TEST_SUITE_P(Inputs, Gradient, testing::ValuesIn(kCases), testing::PrintToStringParamName());

}  // namespace
}  // namespace mendfield::gated
