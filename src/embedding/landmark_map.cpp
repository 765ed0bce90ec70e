#include "embedding/landmark_map.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>

namespace mendfield::embedding {
namespace {

int dimensions_that_explain(std::span<const double> eigenvalues, double explained) {
  constexpr int kMostDimensions = 16;
  double remaining = 0;
  for (const double value : eigenvalues) remaining += explained * std::max(value, 0.0);
  int dimensions = 1;
  for (; dimensions < std::min<int>(kMostDimensions, static_cast<int>(eigenvalues.size())); ++dimensions) {
    remaining -= eigenvalues[dimensions - 1];
    if (remaining <= 0 || eigenvalues[dimensions] <= 0) break;
  }
  return dimensions;
}

}  // namespace

LandmarkMap::LandmarkMap(std::span<const float> squared, int landmarks, std::optional<int> dimensions,
                         double explained) {
  const Eigen::Map<const Eigen::MatrixXf> given(squared.data(), landmarks, landmarks);
  Eigen::MatrixXd gram = given.cwiseMin(given.transpose()).cast<double>();
  gram.diagonal().setZero();
  const Eigen::VectorXd means = gram.rowwise().mean();
  gram = -0.5 * (((gram.colwise() - means).rowwise() - means.transpose()).array() + means.mean());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(gram);

  mean_column_.assign(means.begin(), means.end());
  eigenvalues_.assign(solver.eigenvalues().begin(), solver.eigenvalues().end());
  std::ranges::reverse(eigenvalues_);
  dimensions_ = dimensions.value_or(dimensions_that_explain(eigenvalues_, explained));

  // Smaller eigenvalues are the rounding error of single-precision distances.
  const double least = 1e-6 * eigenvalues_[0];
  projection_.resize(static_cast<std::size_t>(dimensions_) * landmarks);
  for (int k = 0; k < std::min(dimensions_, landmarks) && eigenvalues_[k] > std::max(least, 0.0); ++k) {
    for (int a = 0; a < landmarks; ++a) {
      projection_[k * landmarks + a] =
          static_cast<float>(-0.5 * solver.eigenvectors()(a, landmarks - 1 - k) / std::sqrt(eigenvalues_[k]));
    }
  }
}

void LandmarkMap::place(const float* squared, std::size_t stride, std::size_t count, float* features) const {
  constexpr std::size_t kBlock = 64;
  const std::size_t landmarks = mean_column_.size();
  std::vector<std::array<float, kBlock>> centred(landmarks);
  for (std::size_t first = 0; first < count; first += kBlock) {
    const std::size_t size = std::min(kBlock, count - first);
    for (std::size_t a = 0; a < landmarks; ++a) {
      const float mean = mean_column_[a];
      for (std::size_t j = 0; j < size; ++j) centred[a][j] = squared[a * stride + first + j] - mean;
    }
    for (int k = 0; k < dimensions_; ++k) {
      Eigen::Array<float, kBlock, 1> sums = Eigen::Array<float, kBlock, 1>::Zero();
      for (std::size_t a = 0; a < landmarks; ++a) {
        sums += projection_[k * landmarks + a] * decltype(sums)::Map(centred[a].data());
      }
      for (std::size_t j = 0; j < size; ++j) features[(first + j) * dimensions_ + k] = sums.data()[j];
    }
  }
}

}  // namespace mendfield::embedding
