#include "depth/terrain/plate.h"

#include <Eigen/Core>

#include "depth/terrain/windows.h"

namespace mendfield::depth::terrain {
namespace {

constexpr linear::StencilShape kPlateShape{.radius = 2};

/// A pixel's energy is a quadratic form in the 3x3 pixels around it, row by row.
constexpr int kTaps = 9;
using Taps = Eigen::Matrix<double, kTaps, 1>;
using TapForm = Eigen::Matrix<double, kTaps, kTaps>;
constexpr Offset tap_offset(int tap) { return {tap / 3 - 1, tap % 3 - 1}; }

/// A difference that would reach past the map's border counts as 0.
TapForm energy_at(const Plate& plate, Offset p) {
  const double up = p.y > 0 ? 1 : 0;
  const double down = p.y + 1 < plate.grain.height() ? 1 : 0;
  const double left = p.x > 0 ? 1 : 0;
  const double right = p.x + 1 < plate.grain.width() ? 1 : 0;
  const Taps to_left = left * Taps(0, 0, 0, -1, 1, 0, 0, 0, 0);
  const Taps to_right = right * Taps(0, 0, 0, 0, -1, 1, 0, 0, 0);
  const Taps to_up = up * Taps(0, -1, 0, 0, 1, 0, 0, 0, 0);
  const Taps to_down = down * Taps(0, 0, 0, 0, -1, 0, 0, 1, 0);
  const Taps xx = left * right * (to_right - to_left);
  const Taps yy = up * down * (to_down - to_up);
  const Taps xy = left * right * up * down / 4 * Taps(1, 0, -1, 0, 0, 0, -1, 0, 1);

  const double a = plate.grain(p.y, p.x, 1);
  const double b = plate.grain(p.y, p.x, 2);
  const double c = plate.grain(p.y, p.x, 3);
  const double half = plate.tension / 2;
  const Taps across = half * b / 2 * (to_left + to_right);
  const Taps along = half * b / 2 * (to_up + to_down);
  Eigen::Matrix<double, kTaps, 7> differences;
  Eigen::Matrix<double, kTaps, 7> forces;
  differences << xx, yy, xy, to_left, to_right, to_up, to_down;
  forces << a * a * xx + b * b * yy + 2 * a * b * xy, b * b * xx + c * c * yy + 2 * c * b * xy,
      2 * b * (a * xx + c * yy) + 2 * (a * c + b * b) * xy, half * a * to_left + along,
      half * a * to_right + along, half * c * to_up + across, half * c * to_down + across;
  return plate.grain(p.y, p.x, 0) * forces.lazyProduct(differences.transpose());
}

/// Finds the change of one window's unknown pixels that balances the plate.
class WindowSolver {
 public:
  WindowSolver(const Plate& plate, Image<float>& values) : plate_(plate), values_(pixels_of(values)) {}

  template <class IsFree>
  linear::SolveReport solve(const Windows::Window& window, const IsFree& is_free) {
    corner_ = window.corner;
    grid_ = {window.size.y, window.size.x, kPlateShape.reach()};
    planes_.reset(grid_, 2);
    for_pixels_on_cpu(window.size, [&](int y, int x) {
      free()[grid_.index(y, x)] = is_free(corner_ + Offset{y, x}) ? 1 : 0;
    });
    solver_.prepare(grid_, kPlateShape, free());
    assemble();
    const linear::SolveReport report = solver_.solve(change(), {.iterations = 400, .relative = 1e-4});
    for_pixels_on_cpu(window.size, [&](int y, int x) {
      values_(corner_ + Offset{y, x}) += change()[grid_.index(y, x)];
    });
    return report;
  }

 private:
  [[nodiscard]] float* free() const { return planes_[0]; }
  [[nodiscard]] float* change() const { return planes_[1]; }

  void assemble() {
    for (int part = 0; part < linear::kParts; ++part) {
      const auto node = [&](int tap) { return linear::Node{0, linear::corner_of(part) + tap_offset(tap)}; };
      for (int i = 0; i < kTaps; ++i) {
        for (int k = 0; k < i; ++k) couplings_[part][i][k] = solver_.stencil().coupling(node(i), node(k));
      }
    }
    // A pixel adds to its neighbours, so bands that touch take turns.
    constexpr int kBand = 16;
    for (const int turn : {0, 1}) {
      parallel_for((grid_.height() - 1) / (2 * kBand) + 1, [&](int pair) {
        const int top = (2 * pair + turn) * kBand;
        for (int y = top; y < std::min(top + kBand, grid_.height()); ++y) {
          for (int x = 0; x < grid_.width(); ++x) add_pixel({y, x});
        }
      });
    }
    solver_.factor();
  }

  void add_pixel(Offset p) {
    std::array<std::ptrdiff_t, kTaps> places{};
    float unknowns = 0;
    for (int i = 0; i < kTaps; ++i) {
      places[i] = grid_.index(p.y + tap_offset(i).y, p.x + tap_offset(i).x);
      unknowns += free()[places[i]];
    }
    if (unknowns == 0) return;
    const Offset centre = corner_ + p;
    Taps heights;
    for (int i = 0; i < kTaps; ++i)
      heights[i] = values_.contains(centre + tap_offset(i)) ? values_(centre + tap_offset(i)) : 0;
    const TapForm form = energy_at(plate_, centre);
    const Taps forces = form.lazyProduct(heights);
    const int cell = grid_.cell(p.y / 2, p.x / 2);
    for (int i = 0; i < kTaps; ++i) {
      solver_.rhs()[places[i]] -= free()[places[i]] * static_cast<float>(forces[i]);
      for (int k = 0; k < i; ++k)
        couplings_[linear::part_of(p)][i][k][cell] -= static_cast<float>(form(i, k));
    }
    // The solve starts at the measurements, where they exert no force.
    if (!plate_.pull.empty()) solver_.stencil().ground()[places[kTaps / 2]] = plate_.pull(centre.y, centre.x);
  }

  const Plate& plate_;
  Pixels<float> values_;
  Offset corner_;
  linear::Grid grid_;
  linear::Planes planes_;
  linear::Solver solver_;
  std::array<std::array<std::array<float*, kTaps>, kTaps>, linear::kParts> couplings_{};
};

}  // namespace

linear::SolveReport relax(const Plate& plate, Relief& relief, Job& job) {
  const bool is_exact = plate.pull.empty();
  const Windows windows = is_exact ? Windows(relief.nearest, kPlateShape.radius)
                                   : Windows(Image<float>(relief.size().y, relief.size().x, 1, 1), 0);
  WindowSolver solver(plate, relief.values);
  linear::SolveReport worst{0, true};
  for (int i = 0; i < std::ssize(windows.all()); ++i) {
    const linear::SolveReport report = solver.solve(windows.all()[i], [&](Offset p) {
      return windows.owner(p) == i && !(is_exact && relief.is_measured(p.y, p.x));
    });
    worst = {std::max(worst.iterations, report.iterations), worst.converged && report.converged};
    job.report("voids", i + 1, std::ssize(windows.all()));
  }
  return worst;
}

}  // namespace mendfield::depth::terrain
