// A Field of Experts on a tiny image in dense doubles: the plain reference for the engine.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <vector>

#include "experts/field_posterior.h"

namespace mendfield::test {

class DenseField {
 public:
  DenseField(const experts::ExpertField& field, linear::Offset size) : field_(field), size_(size) {}

  [[nodiscard]] int index(linear::Node node) const {
    return (node.channel * size_.y + node.pixel.y) * size_.x + node.pixel.x;
  }
  [[nodiscard]] int dimension() const { return field_.channels() * size_.y * size_.x; }
  [[nodiscard]] linear::Node node(int i) const {
    return {i / (size_.y * size_.x), {i / size_.x % size_.y, i % size_.x}};
  }

  /// W_i^T: a row per clique.
  [[nodiscard]] Eigen::MatrixXd filter_matrix(int expert) const {
    const int columns = size_.x - field_.size + 1;
    Eigen::MatrixXd matrix =
        Eigen::MatrixXd::Zero(Eigen::Index{size_.y - field_.size + 1} * columns, dimension());
    for (int clique = 0; clique < matrix.rows(); ++clique) {
      for (int tap = 0; tap < field_.taps(); ++tap) {
        const linear::Node at = field_.node_of(tap);
        matrix(clique, index({at.channel, at.pixel + linear::Offset{clique / columns, clique % columns}})) =
            field_.coefficient(expert, tap);
      }
    }
    return matrix;
  }

  /// Eq. 3, without its epsilon term.
  [[nodiscard]] double energy(const Eigen::VectorXd& x) const {
    double sum = 0;
    for (int expert = 0; expert < field_.count; ++expert) {
      const Eigen::VectorXd responses = filter_matrix(expert) * x;
      for (const double response : responses) {
        double phi = 0;
        double total = 0;
        for (int j = 0; j < experts::kScales; ++j) {
          const double weight = std::exp(double{field_.logits[expert * experts::kScales + j]});
          const double precision = field_.precisions[j];
          phi += weight * std::sqrt(precision / (2 * std::numbers::pi)) *
                 std::exp(-precision * response * response / 2);
          total += weight;
        }
        sum -= std::log(phi / total);
      }
    }
    return sum;
  }

  [[nodiscard]] Eigen::VectorXd read(const linear::Grid& grid, const float* image) const {
    Eigen::VectorXd x(dimension());
    for (int i = 0; i < dimension(); ++i)
      x[i] = image[node(i).channel * grid.plane_size() + grid.index(node(i).pixel.y, node(i).pixel.x)];
    return x;
  }

 private:
  const experts::ExpertField& field_;
  linear::Offset size_;
};

}  // namespace mendfield::test
