#include "learn/optimiser.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/aligned.h"
#include "nn/product.h"

namespace mendfield::learn {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<Matrix>;

constexpr float kMomentum = 0.9F;
constexpr float kMemory = 0.99F;
constexpr int kStepsPerBasis = 25;

struct Side {
  View covariance;
  View basis;
};

void update(Side& side, const Matrix& gradient, bool new_basis) {
  side.covariance = kMemory * side.covariance + (1 - kMemory) * gradient * gradient.transpose();
  if (!new_basis) return;
  const Eigen::MatrixXf covariance = side.covariance;
  side.basis = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf>(covariance).eigenvectors();
}

/// Five Newton-Schulz steps X <- X (a I + b S + c S^2), with S = X^T X. The columns are whole vectors.
void orthogonalise(Matrix& matrix) {
  constexpr float kA = 3.4445F;
  constexpr float kB = -4.7750F;
  constexpr float kC = 2.0315F;
  const auto columns = static_cast<int>(matrix.cols());
  const auto tall = nn::MatrixLayout::packed(static_cast<int>(matrix.rows()), columns);
  const auto square = nn::MatrixLayout::packed(columns, columns);
  matrix /= matrix.norm() + 1e-15F;
  Matrix gram(columns, columns);
  Matrix factor(columns, columns);
  Matrix next(matrix.rows(), columns);
  for (int step = 0; step < 5; ++step) {
    const auto x = tall.read(matrix.data());
    multiply(x.transposed(), x, square.write(gram.data()));
    multiply(square.read(gram.data()), square.read(gram.data()), square.write(factor.data()));
    factor = kA * Matrix::Identity(columns, columns) + kB * gram + kC * factor;
    multiply(x, square.read(factor.data()), tall.write(next.data()));
    matrix.swap(next);
  }
}

}  // namespace

Optimiser::Optimiser(std::string name, int rows, int columns, Rule rule)
    : name_("optimiser." + std::move(name)),
      rows_(rows),
      columns_(columns),
      rule_(rule),
      state_(std::size_t{rule == Rule::muon ? 1U : 2U} *
             (rows * columns + (rule == Rule::soap ? rows * rows + columns * columns : 0))) {}

void Optimiser::step(std::span<const float> gradient, float rate, std::span<float> parameters) {
  float* next = state_.data();
  const auto take = [&](int rows, int columns) {
    return View(std::exchange(next, next + std::ptrdiff_t{rows} * columns), rows, columns);
  };
  View mean = take(rows_, columns_);
  const Matrix g = Eigen::Map<const Matrix>(gradient.data(), rows_, columns_);
  mean = kMomentum * mean + (1 - kMomentum) * g;

  const auto count = static_cast<float>(++steps_);
  View values(parameters.data(), rows_, columns_);
  if (rule_ == Rule::muon) {
    Matrix ahead = Matrix::Zero(rows_, round_up_to_lanes(columns_));
    ahead.leftCols(columns_) = kMomentum * mean + (1 - kMomentum) * g;
    orthogonalise(ahead);
    values -= rate * ahead.leftCols(columns_);
    return;
  }

  View square = take(rows_, columns_);
  const auto normalised = [&](const Matrix& rotated_gradient, const Matrix& rotated_mean) -> Matrix {
    square = kMemory * square + (1 - kMemory) * rotated_gradient.cwiseAbs2();
    const float correction = std::sqrt(1 - std::pow(kMemory, count)) / (1 - std::pow(kMomentum, count));
    // A new basis can put old momentum where the second moment is small, so steps are bounded.
    return (correction * rotated_mean.array() / (square.array().sqrt() + 1e-12F)).max(-2.0F).min(2.0F);
  };
  if (rule_ == Rule::adam) {
    values -= rate * normalised(g, mean);
    return;
  }
  Side left{take(rows_, rows_), take(rows_, rows_)};
  Side right{take(columns_, columns_), take(columns_, columns_)};
  update(left, g, steps_ % kStepsPerBasis == 1);
  update(right, g.transpose(), steps_ % kStepsPerBasis == 1);
  const auto product = [](const Matrix& a, const Matrix& b, const Matrix& c) -> Matrix {
    return a * (b * c);
  };
  const Matrix to_basis = left.basis.transpose();
  const Matrix change = normalised(product(to_basis, g, right.basis), product(to_basis, mean, right.basis));
  values -= rate * product(left.basis, change, right.basis.transpose());
}

void Optimiser::store(ModelContents& checkpoint) const {
  checkpoint.put<float>(name_, {std::ssize(state_)}, state_);
  checkpoint.put<std::int64_t>(name_ + ".steps", {1}, {&steps_, 1});
}

void Optimiser::restore(const ModelContents& checkpoint) {
  state_ = checkpoint.get<float>(name_, {std::ssize(state_)});
  steps_ = checkpoint.get<std::int64_t>(name_ + ".steps", {1})[0];
}

float rate_schedule(int step, int steps) {
  const float warm_up = static_cast<float>(step + 1) / std::min(100.0F, 1 + static_cast<float>(steps) / 10);
  return std::min({warm_up, 1.0F, 2 * static_cast<float>(steps - step) / static_cast<float>(steps)});
}

}  // namespace mendfield::learn
