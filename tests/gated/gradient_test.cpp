// Gradients through gates and solves, against finite differences of the loss.
#include <numeric>

#include "support/expect.h"
#include "support/gated_problem.h"

namespace mendfield::gated {
namespace {

using test::GatedProblem;
using test::Given;

struct Case {
  bool multigrid;
  Given given;
};

void PrintTo(const Case& one, std::ostream* out) {
  *out << (one.multigrid ? "multigrid_" : "relaxation_") << static_cast<int>(one.given);
}

class Gradient : public testing::TestWithParam<Case> {
 protected:
  static constexpr double kTolerance = 0.05;

  /// Long steps cross the rectifiers' kinks, and short ones drown in rounding. Which is worse depends on the
  /// matrix, but a wrong gradient is wrong at every length.
  double mismatch(const std::vector<float>& gradient, const GatedField::Matrix& matrix,
                  bool of_error_bars = false) {
    double least = INFINITY;
    for (const double length : {0.001, 0.0003, 0.0001}) {
      if (least >= kTolerance) least = std::min(least, mismatch_at(length, gradient, matrix, of_error_bars));
    }
    return least;
  }

  /// How far `gradient` is from the loss's slopes along random directions within one matrix, as a share of
  /// those slopes. A direction that follows the gradient itself would miss a term that was left out.
  double mismatch_at(double length, const std::vector<float>& gradient, const GatedField::Matrix& matrix,
                     bool of_error_bars) {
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
      const auto loss_at = [&](double distance) {
        for (std::size_t i = 0; i < direction.size(); ++i) {
          problem.field.weights[matrix.first + i] =
              start[matrix.first + i] + static_cast<float>(distance) * direction[i];
        }
        const CropLoss loss = problem.loss(nullptr, of_error_bars);
        return of_error_bars ? loss.error_bar_loss : loss.loss;
      };
      // A line fitted through several steps averages out the rounding of single precision.
      double moment = 0;
      double spread = 0;
      for (const int multiple : {3, 5, 7, 9, 11}) {
        const double step = multiple * length;
        moment += step * (loss_at(step) - loss_at(-step));
        spread += 2 * step * step;
      }
      const double slope = moment / spread;
      error = std::hypot(error, slope - std::inner_product(direction.begin(), direction.end(),
                                                           &gradient[matrix.first], 0.0));
      size = std::hypot(size, slope);
    }
    problem.field.weights = start;
    return error / size;
  }

  [[nodiscard]] const Pipeline& pipeline() const {
    return problem.field.description.pipeline(GetParam().given >= Given::coarse);
  }
  [[nodiscard]] bool is_error_output(int column) const {
    return column == pipeline().back().outputs.error || column == pipeline().back().outputs.error + 1;
  }
  /// Those that serve this input, but for a stage that only predicts errors.
  [[nodiscard]] std::vector<GatedField::Matrix> matrices(bool all = false) const {
    auto found = problem.field.matrices();
    std::erase_if(found,
                  [&](const auto& matrix) { return matrix.coarse != (GetParam().given >= Given::coarse); });
    if (GetParam().multigrid && !all) found.resize(found.size() - 3);
    return found;
  }

  GatedProblem problem{GetParam().multigrid ? test::multigrid_description() : test::relaxation_description(),
                       GetParam().given};
};

TEST_P(Gradient, MatchesFiniteDifferencesInEveryMatrix) {
  std::vector<float> gradient;
  problem.loss(&gradient);
  for (const auto& matrix : matrices()) EXPECT_LT(mismatch(gradient, matrix), kTolerance) << matrix.name;
}

TEST_P(Gradient, OfTheErrorBarsMatchesFiniteDifferences) {
  std::vector<float> gradient;
  problem.loss(&gradient, true);
  EXPECT_LT(mismatch(gradient, matrices(true).back(), true), kTolerance);
}

TEST_P(Gradient, WithoutOneTermFailsTheCheck) {
  std::vector<float> gradient;
  problem.loss(&gradient);
  // As if the edges' backward pass forgot their targets.
  const GatedField::Matrix read = matrices().back();
  const Outputs& outputs = pipeline().front().outputs;
  for (std::size_t i = read.first; i < read.first + read.size(); i += read.columns) {
    gradient[i + outputs.keep] = gradient[i + outputs.tilt] = gradient[i + outputs.tilt + 1] = 0;
  }
  EXPECT_GT(mismatch(gradient, read), kTolerance);
}

TEST_P(Gradient, IsTheSameOnEveryInstructionSet) {
  std::vector<std::vector<float>> gradients;
  test::for_each_simd_target([&] { problem.loss(&gradients.emplace_back(), true); });
  // The last target is Highway's plain C++ one.
  for (const auto& gradient : gradients)
    EXPECT_THAT(gradient, testing::Pointwise(testing::FloatNear(1e-3F), gradients.back()));
}

INSTANTIATE_TEST_SUITE_P(Inputs, Gradient,
                         testing::Values(Case{false, Given::holes}, Case{false, Given::repair},
                                         Case{false, Given::noise}, Case{false, Given::coarse},
                                         Case{true, Given::holes}, Case{true, Given::noise},
                                         Case{true, Given::coarse}, Case{true, Given::noisy_coarse}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace mendfield::gated
