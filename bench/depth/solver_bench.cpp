// The solver on the systems of the default model's unrefined full-size stages, beside Eigen's sparse
// Cholesky. Usage: solver_bench DEPTH COLOR, a registered 640x480 frame.
#include <fmt/format.h>
#include <malloc.h>

#include <Eigen/SparseCholesky>
#include <chrono>

#include "compute/parallel.h"
#include "core/elements.h"
#include "depth/default_model.h"
#include "depth/readings.h"
#include "gated/executor.h"
#include "gated/multigrid_solver.h"
#include "mendfield/io.h"

namespace mendfield {
namespace {

using linear::Node;
using linear::Offset;

constexpr linear::SolveLimits kLimits{.iterations = 300, .relative = 1e-3};

constexpr std::array<Offset, 8> kDirections = {
    {{0, 1}, {1, -1}, {1, 0}, {1, 1}, {0, -1}, {-1, 1}, {-1, 0}, {-1, -1}}};

template <class Work>
double best_milliseconds(int repeats, const Work& work) {
  double best = INFINITY;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

double heap_bytes() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); }

/// The image, mirrored until it has this size.
Image<float> tiled(const ImageView& view, Offset size) {
  const auto fold = [](int i, int side) { return std::min(i % (2 * side), 2 * side - 1 - i % (2 * side)); };
  Image<float> result(size.y, size.x, view.channels);
  for (int c = 0; c < view.channels; ++c) {
    const auto plane = read_channel<float>(view, c);
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) result(y, x, c) = plane(fold(y, view.height), fold(x, view.width));
    }
  }
  return result;
}

/// One stage's couplings, with the measurements as boundary values and no slopes: A x = 0 at the unknowns.
class System {
 public:
  template <class Hidden>
  System(const ImageView& depth, const ImageView& color, Offset size, int stage, const Hidden& hidden) {
    depth::DepthMap map;
    map.read("depth", tiled(depth, size));
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) map.values(y, x) = hidden(y, x) ? NAN : map.values(y, x);
    }
    const depth::ValueRange range = map.range();
    depth::to_levels({pixels_of(map.values), {.range = range}}, size, {}, measured_);
    const Image<float> photo = tiled(color, size);
    const gated::Conditions conditions{depth::logarithmic_levels(range, DepthKind::depth, 0), true, true};
    model_.description.pipelines.front() = model_.description.pipeline(gated::Input::repair);
    field_.load(model_, Device::cpu);
    executor_.prepare(
        field_, {.conditions = {&conditions, 1}, .size = size, .values = map.values, .photo = photo}, {});
    for (int i = 0; i <= stage; ++i) executor_.run_stage(i);
    gated_stencil_ =
        dynamic_cast<gated::MultigridSolver&>(executor_.stage(stage).solver()).system().stencil();
    grid_ = gated_stencil_.grid();
    given_.reset(grid(), 2);
    linear::PushPull push_pull;
    const auto guess = push_pull.run(linear::Tape::on_cpu(), measured_.view());
    for_pixels_on_cpu(size, [&](int y, int x) {
      const bool is_free = measured_.precision(y, x) == 0;
      free()[grid().index(y, x)] = is_free ? 1 : 0;
      start()[grid().index(y, x)] = is_free ? guess(y / 2, x / 2).value : measured_.values(y, x);
    });
    const double before = heap_bytes();
    x_.reset(grid(), 1);
    solver_.prepare(grid(), {}, free());
    bytes = heap_bytes() - before;
    for (int k = 0; k < 4 * linear::kParts; ++k) {
      const Node p = linear::Stencil::node_of(k / 4);
      const Node q{0, p.pixel + kDirections[k % 4]};
      std::copy_n(gated_stencil_.coupling(p, q), grid().part_size(), solver_.stencil().coupling(p, q));
    }
    forces_.reset(grid());
    for (int part = 0; part < linear::kParts; ++part) {
      const Offset p = linear::corner_of(part);
      forces_.add_step({.form = linear::Form::difference,
                        .out = solver_.rhs() + grid().at(p),
                        .centre = x_[0] + grid().at(p)});
      for (const Offset d : kDirections)
        forces_.add_term({solver_.stencil().coupling({0, p}, {0, p + d}), x_[0] + grid().at(p + d)});
      forces_.add_step({linear::Form::scaled, solver_.rhs() + grid().at(p)});
      forces_.add_term({.a = solver_.rhs() + grid().at(p), .factor = -1});
    }
  }

  /// Factors, solves from the push-pull guess, and returns the iterations. In float32 the residual's
  /// recurrence drifts, so a second round starts from the true residual.
  int solve() {
    std::copy_n(start(), grid().plane_size(), x_[0]);
    solver_.factor();
    int iterations = 0;
    for (int round = 0; round < 2; ++round) {
      forces_.run(solver_.chunks());
      iterations += solver_.solve(x_[0], kLimits).iterations;
    }
    return iterations;
  }

  /// Prints Eigen's time, and the largest difference from its answer.
  void compare_with_cholesky(double own_milliseconds) {
    const int pixels = grid().height() * grid().width();
    std::vector<Eigen::Triplet<double>> entries;
    Eigen::VectorXd rhs = Eigen::VectorXd::Zero(pixels);
    Eigen::VectorXd own(pixels);
    for (int i = 0; i < pixels; ++i) {
      own[i] = x_[0][grid().index(i / grid().width(), i % grid().width())];
      add_row(i, entries, rhs[i]);
    }
    Eigen::SparseMatrix<double> matrix(pixels, pixels);
    matrix.setFromTriplets(entries.begin(), entries.end());
    Eigen::VectorXd exact;
    const double milliseconds = best_milliseconds(
        1, [&] { exact = Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(matrix).solve(rhs); });
    fmt::print("  Cholesky {:.0f} ms, {:.1f} times as long; largest difference {:.4f}% of the range\n",
               milliseconds, milliseconds / own_milliseconds,
               100 * (own - exact).cwiseAbs().maxCoeff() / (exact.maxCoeff() - exact.minCoeff()));
  }

  double bytes = 0;

 private:
  [[nodiscard]] const linear::Grid& grid() const { return grid_; }
  [[nodiscard]] float* free() const { return given_[0]; }
  [[nodiscard]] float* start() const { return given_[1]; }

  void add_row(int i, std::vector<Eigen::Triplet<double>>& entries, double& rhs) const {
    const Offset p{i / grid().width(), i % grid().width()};
    if (free()[grid().index(p.y, p.x)] == 0) {
      entries.emplace_back(i, i, 1);
      rhs = start()[grid().index(p.y, p.x)];
      return;
    }
    for (const Offset d : kDirections) {
      const std::ptrdiff_t q = grid().index(p.y + d.y, p.x + d.x);
      if (p.y + d.y < 0 || p.x + d.x < 0 || p.y + d.y == grid().height() || p.x + d.x == grid().width())
        continue;
      const double weight = solver_.stencil().coupling({0, p}, {0, p + d})[grid().cell(0, 0)];
      entries.emplace_back(i, i, weight);
      if (free()[q] != 0) entries.emplace_back(i, i + d.y * grid().width() + d.x, -weight);
      if (free()[q] == 0) rhs += weight * start()[q];
    }
  }

  linear::Measurements measured_;
  gated::GatedField model_ = load_model(depth::kDefaultModel).contents().decoded<gated::GatedField>();
  gated::LoadedField field_;
  gated::Executor executor_;
  linear::Stencil gated_stencil_;
  linear::Grid grid_;
  linear::Planes given_;
  linear::Solver solver_;
  linear::Planes x_;
  linear::Program forces_;
};

void run(const ImageView& depth, const ImageView& color) {
  const Offset frame{depth.height, depth.width};
  for (const int stage : {2, 3}) {
    fmt::print("Stage {}, 1% of the measurements:\n", stage + 1);
    for (const Offset size : {frame, Offset{frame.y * 3162 / 1000, frame.x * 3162 / 1000}}) {
      Random random(1);
      System system(depth, color, size, stage, [&](int, int) { return !random.chance(0.01F); });
      int iterations = 0;
      const double milliseconds =
          best_milliseconds(size == frame ? 5 : 2, [&] { iterations = system.solve(); });
      const double pixels = static_cast<double>(size.y) * size.x;
      fmt::print("  {}x{}: {} iterations, {:.0f} ms, {:.0f} ns and {:.0f} bytes per pixel\n", size.x, size.y,
                 iterations, milliseconds, milliseconds * 1e6 / pixels, system.bytes / pixels);
      if (size == frame) system.compare_with_cholesky(milliseconds);
    }
    fmt::print("  Iterations with one more hole of side");
    for (const int side : {25, 50, 100, 200, 400}) {
      System system(depth, color, frame, stage, [&](int y, int x) {
        return std::max(std::abs(2 * y - frame.y), std::abs(2 * x - frame.x)) < side;
      });
      fmt::print(" {}: {};", side, system.solve());
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace mendfield

int main(int count, char** arguments) {
  if (count != 3) {
    fmt::print(stderr, "Usage: solver_bench DEPTH COLOR\n");
    return 2;
  }
  mendfield::with_threads(
      0, [&] { mendfield::run(mendfield::read_depth(arguments[1]), mendfield::read_photo(arguments[2])); });
}
