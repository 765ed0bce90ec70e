#include <Eigen/SparseCholesky>

#include "compute/parallel.h"
#include "support/expect.h"
#include "support/linear_system.h"

namespace mendfield::linear {
namespace {

using test::LinearSystem;

Eigen::VectorXd cholesky(const Eigen::SparseMatrix<double>& matrix, const Eigen::VectorXd& rhs) {
  return Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(matrix).solve(rhs);
}

LinearSystem sparse_points(int height, int width) {
  Random random(1);
  LinearSystem system(height, width, {},
                      [&](int, int y, int x) { return y + x > 0 && !random.chance(0.01F); });
  system.add_membrane(Random(2));
  return system;
}

TEST(Solver, MatchesCholeskyOnEveryTarget) {
  LinearSystem system = sparse_points(75, 131);
  const Eigen::VectorXd reference = cholesky(system.matrix(), system.rhs);
  test::for_each_simd_target([&] {
    const SolveReport report = system.solve({.relative = 1e-6});
    EXPECT_TRUE(report.converged);

    EXPECT_LT(system.error_from(reference), 1e-4);
  });
}

TEST(Solver, HandlesThinAndTinyImages) {
  for (const Offset size : {Offset{1, 3}, {2, 2}, {1, 40}, {40, 1}, {3, 5}}) {
    LinearSystem system = sparse_points(size.y, size.x);
    EXPECT_TRUE(system.solve({.relative = 1e-6}).converged);
    EXPECT_LT(system.error_from(cholesky(system.matrix(), system.rhs)), 1e-3) << size.y << "x" << size.x;
  }
}

/// Random zero-mean filters of `size` pixels a side over every channel, with weights that span 1e3.
void add_random_filters(LinearSystem& system, int size, int channels) {
  Random random(3);
  for (int filter = 0; filter < 8 * channels; ++filter) {
    std::vector<LinearSystem::Tap> taps;
    float sum = 0;
    for (int channel = 0; channel < channels; ++channel) {
      for_offsets(0, size - 1, [&](Offset pixel) {
        taps.push_back({{channel, pixel}, random.normal()});
        sum += taps.back().value;
      });
    }
    for (auto& tap : taps) tap.value -= sum / static_cast<float>(taps.size());
    for (int i = 0; i < system.grid.height() * system.grid.width(); ++i) {
      auto placed = taps;
      for (auto& tap : placed)
        tap.site.pixel = tap.site.pixel + Offset{i / system.grid.width(), i % system.grid.width()};
      system.add_term(placed, random.log_uniform(0.01F, 10), random.normal());
    }
  }
}

TEST(Solver, MatchesCholeskyWithWideStencilsAndTwoChannels) {
  for (const StencilShape shape : {StencilShape{1, 2}, {2, 1}, {2, 2}, {3, 1}, {4, 1}}) {
    LinearSystem system(23, 30, shape,
                        [](int channel, int y, int x) { return y > 3 + channel && x % 20 > 2; });
    add_random_filters(system, shape.radius + 1, shape.channels);
    const Eigen::VectorXd reference = cholesky(system.matrix(), system.rhs);
    test::for_each_simd_target([&] {
      EXPECT_TRUE(system.solve({.iterations = 400, .relative = 1e-6}).converged);
      EXPECT_LT(system.error_from(reference), 2e-4) << shape.radius << " " << shape.channels;
    });
  }
}

TEST(Solver, NeedsHardlyMoreIterationsForAHoleOfSixtyFourTimesTheArea) {
  const auto iterations = [](int side) {
    LinearSystem system(side + 2, side + 2, {},
                        [=](int, int y, int x) { return y % (side + 1) * (x % (side + 1)) > 0; });
    system.add_membrane(Random(2), 0.1F);
    return system.solve({.relative = 1e-4}).iterations;
  };
  EXPECT_LE(iterations(240), iterations(30) + 3);
}

TEST(Solver, GivesOneResultAtAnyThreadCount) {
  LinearSystem system = sparse_points(200, 260);
  const auto solve_with = [&](int threads) {
    with_threads(threads, [&] { system.solve({}); });
    return system.solution();
  };
  EXPECT_EQ(solve_with(1), solve_with(2));
}

Eigen::SparseMatrix<double> footprint_matrix(const Measurements& measured) {
  const auto map = measured.footprint == FootprintShape::area ? AxisMap::area : AxisMap::bicubic;
  const AxisMap rows = map(measured.values.height(), measured.size.y);
  const AxisMap columns = map(measured.values.width(), measured.size.x);
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < rows.outputs() * columns.outputs(); ++i) {
    int y = rows.first_input(i / columns.outputs());
    for (const double row_weight : rows.weights(i / columns.outputs())) {
      int pixel = y++ * measured.size.x + columns.first_input(i % columns.outputs());
      for (const float weight : columns.weights(i % columns.outputs()))
        entries.emplace_back(i, pixel++, row_weight * weight);
    }
  }
  Eigen::SparseMatrix<double> matrix(std::ssize(measured.values.elements()),
                                     Eigen::Index{measured.size.y} * measured.size.x);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

TEST(Solver, MatchesCholeskyWithExactNoisyAndMissingCoarsePixels) {
  for (const FootprintShape footprint : {FootprintShape::area, FootprintShape::bicubic}) {
    for (const bool mixed : {false, true}) {
      Random random(4);
      Measurements measured{{21, 30}, footprint, Image<float>(6, 8), Image<float>(6, 8, 1, kExact)};
      for (float& value : measured.values.elements()) value = random.uniform(0, 10);
      for (float& precision : measured.precision.elements()) {
        if (mixed && random.chance(0.6F)) precision = random.chance(0.5F) ? 0 : 2;
      }
      CoarsePixels coarse;
      LinearSystem system(
          21, 30, {}, [](int, int, int) { return true; }, &coarse);
      system.add_membrane(Random(2));
      coarse.prepare(system.grid, measured.view());

      // In doubles, a very precise measurement stands in for an exact one.
      const Eigen::SparseMatrix<double> h = footprint_matrix(measured);
      const Eigen::VectorXd precision =
          Eigen::Map<Eigen::VectorXf>(measured.precision.row(0), 48).cast<double>().cwiseMin(1e9);
      const Eigen::VectorXd values = Eigen::Map<Eigen::VectorXf>(measured.values.row(0), 48).cast<double>();
      const Eigen::SparseMatrix<double> weighted = h.transpose() * precision.asDiagonal();
      const Eigen::VectorXd reference =
          cholesky(system.matrix() + weighted * h, system.rhs + weighted * values);

      coarse.interpolate(pixels_of(measured.values), system.x());
      system.rhs -= system.matrix() * system.solution();
      system.solver.factor();
      system.load_rhs();
      coarse.add_pull(system.x(), {}, system.solver.rhs());
      const SolveReport report = system.solver.solve(system.x(), {.iterations = 500, .relative = 1e-6});
      EXPECT_TRUE(report.converged);
      EXPECT_LT(system.error_from(reference), 1e-3) << mixed << " after " << report.iterations;
    }
  }
}

TEST(BandedCholesky, HasAnInverseThatSolvesAsItsFactorsDo) {
  // At a ratio near 1 the inverse reaches far.
  for (const auto& [coarse, fine] : {std::pair(5, 20), {90, 720}, {200, 207}}) {
    const AxisMap map = AxisMap::area(coarse, fine);
    const BandedCholesky gram(map, map);
    Random random(3);
    std::vector<float> solved(coarse);
    for (float& value : solved) value = random.normal();
    std::vector<float> multiplied(coarse);
    gram.inverse().apply(solved.data(), multiplied.data());
    gram.solve(solved.data(), 1, 1, 1);
    EXPECT_THAT(multiplied, testing::Pointwise(testing::FloatNear(1e-4F), solved));
  }
}

TEST(AxisMap, SplitsAFinePixelBetweenTheCoarseOnesThatCoverIt) {
  const AxisMap map = AxisMap::area(2, 5);
  EXPECT_EQ(map.weights(0).size(), 3);
  EXPECT_EQ(map.first_input(1), 2);
  EXPECT_FLOAT_EQ(map.weights(1)[0], 0.2F);
  EXPECT_FLOAT_EQ(map.weights(1)[1], 0.4F);
}

}  // namespace
}  // namespace mendfield::linear
