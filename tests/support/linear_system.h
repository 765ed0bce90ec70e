// Random stencil systems, held both by the solver and as an Eigen matrix.
#pragma once

#include <Eigen/SparseCore>
#include <cmath>
#include <functional>
#include <vector>

#include "core/random.h"
#include "linear/solver.h"

namespace mendfield::test {

/// The energy: the sum over terms of weight (filter . x - target)^2 / 2.
class LinearSystem {
 public:
  struct Tap {
    linear::Node site;
    float value;
  };

  LinearSystem(int height, int width, linear::StencilShape shape,
               const std::function<bool(int channel, int y, int x)>& is_free,
               linear::CoarsePixels* coarse = nullptr)
      : grid(height, width, shape.reach()), shape_(shape) {
    planes_.reset(grid, 3 * shape.channels);
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
          const bool free = is_free(channel, y, x);
          planes_[channel][grid.index(y, x)] = free ? 1 : 0;
          rows_.push_back(free ? static_cast<int>(unknowns.size()) : -1);
          if (free) unknowns.push_back(channel * grid.plane_size() + grid.index(y, x));
        }
      }
    }
    rhs = Eigen::VectorXd::Zero(std::ssize(unknowns));
    solver.prepare(grid, shape, planes_[0], coarse);
  }

  /// Taps are at pixels of the image. A term with a tap outside it is left out.
  void add_term(const std::vector<Tap>& taps, float weight, float target) {
    float tap_sum = 0;
    for (const Tap& tap : taps) {
      const auto [y, x] = tap.site.pixel;
      if (y < 0 || x < 0 || y >= grid.height() || x >= grid.width()) return;
      tap_sum += tap.value;
    }
    const linear::Stencil& stencil = solver.stencil();
    const int origin = grid.cell(0, 0);
    for (const Tap& p : taps) {
      stencil.ground()[origin + stencil.at(p.site)] += weight * p.value * tap_sum;
      if (row(p.site) >= 0) rhs[row(p.site)] += weight * p.value * target;
      for (const Tap& q : taps) {
        const double entry = double{weight} * p.value * q.value;
        if (row(p.site) >= 0 && row(q.site) >= 0) entries_.emplace_back(row(p.site), row(q.site), entry);
        if (p.site != q.site && linear::Stencil::owns(p.site, q.site)) {
          stencil.coupling(p.site, q.site)[origin] -= static_cast<float>(entry);
        }
      }
    }
  }

  /// First differences in 4 directions, as in the gated field. Weights fall by `drop` across the outlines of
  /// blobs, and vary by 10 elsewhere; the targets are the differences of a stepped surface of range 100.
  void add_membrane(Random random, float drop = 1e-4F) {
    const auto blob = [](linear::Offset p) {
      return std::floor(1.5 * std::sin(p.x * 0.07 + 2 * std::sin(p.y * 0.03)) + 1.5 * std::cos(p.y * 0.09));
    };
    for (int y = 0; y < grid.height(); ++y) {
      for (int x = 0; x < grid.width(); ++x) {
        for (const linear::Offset step : {linear::Offset{0, 1}, {1, -1}, {1, 0}, {1, 1}}) {
          const linear::Offset p{y, x};
          const auto jump = static_cast<float>(blob(p + step) - blob(p));
          add_term({{{0, p}, -1}, {{0, p + step}, 1}}, random.log_uniform(1, 10) * (jump != 0 ? drop : 1),
                   20 * jump + 0.3F * random.normal());
        }
      }
    }
  }

  [[nodiscard]] Eigen::SparseMatrix<double> matrix() const {
    Eigen::SparseMatrix<double> result(rhs.size(), rhs.size());
    result.setFromTriplets(entries_.begin(), entries_.end());
    return result;
  }

  [[nodiscard]] float* x() const { return planes_[shape_.channels]; }

  void load_rhs() const {
    for (int i = 0; i < rhs.size(); ++i) solver.rhs()[unknowns[i]] = static_cast<float>(rhs[i]);
  }

  /// Factors, and solves from zero.
  linear::SolveReport solve(const linear::SolveLimits& limits) {
    for (const std::ptrdiff_t index : unknowns) x()[index] = 0;
    solver.factor();
    load_rhs();
    return solver.solve(x(), limits);
  }

  [[nodiscard]] Eigen::VectorXd solution() const {
    Eigen::VectorXd values(rhs.size());
    for (int i = 0; i < rhs.size(); ++i) values[i] = x()[unknowns[i]];
    return values;
  }

  /// The largest error, as a share of the reference's range.
  [[nodiscard]] double error_from(const Eigen::VectorXd& reference) const {
    return (solution() - reference).cwiseAbs().maxCoeff() / (reference.maxCoeff() - reference.minCoeff());
  }

  linear::Grid grid;
  linear::Solver solver;
  std::vector<std::ptrdiff_t> unknowns;
  Eigen::VectorXd rhs;

 private:
  [[nodiscard]] int row(linear::Node site) const {
    return rows_[(site.channel * grid.height() + site.pixel.y) * grid.width() + site.pixel.x];
  }

  linear::StencilShape shape_;
  linear::Planes planes_;
  std::vector<int> rows_;
  std::vector<Eigen::Triplet<double>> entries_;
};

}  // namespace mendfield::test
