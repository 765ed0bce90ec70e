#include "labels/coarse_pass.h"

#include <cmath>

#include "compute/parallel.h"

namespace mendfield::labels {
namespace {

/// The area of all but the largest class over the length of the borders, from a sample of the rows.
double mean_thickness(const Scores& scores) {
  constexpr int kSampledRows = 64;
  const PointGrid& grid = scores.grid();
  double crossings = 1;
  for (int sample = 0; sample < kSampledRows; ++sample) {
    const auto y = static_cast<int>((sample + 0.5) * (grid.height - 1) / kSampledRows);
    const Image<float> rows = scores.read({{0, y, 0}, {1, 2, grid.width}});
    const auto label_at = [&](int row, int x) { return largest_of(&rows(row, x), rows.channels()); };
    for (int x = 0; x + 1 < grid.width; ++x) {
      const int label = label_at(0, x);
      crossings += (label != label_at(0, x + 1) ? 1 : 0) + (label != label_at(1, x) ? 1 : 0);
    }
  }
  return (1.0 - std::ranges::max(scores.shares())) * kSampledRows * grid.width / crossings;
}

/// It brings the photo and its things down to about the sizes that the gate was trained on, and no further.
/// Before the network it goes further, since only its large moves are wanted.
int coarse_factor(const Input& input, const LabelModel& model, std::int64_t most_pixels,
                  bool before_network) {
  const double usual_side = before_network ? 225 : 450;
  const double usual_thickness = before_network ? 3.5 : 10;
  const PointGrid& grid = input.grid();
  const auto pixels = static_cast<double>(grid.point_count());
  const double by_size = std::sqrt(pixels) / usual_side;
  const bool plain_image =
      grid.slices == 1 && grid.height > 1 && !input.has_depth() && !input.scores().any_ignored();
  if (!model.gate || !plain_image || input.scores().scribbles() || by_size < 1.5) return 1;
  const double factor = std::round(std::min(by_size, mean_thickness(input.scores()) / usual_thickness));
  return factor > 1 && pixels / factor / factor <= static_cast<double>(most_pixels) ? static_cast<int>(factor)
                                                                                    : 1;
}

template <class ReadRow>
CellArray shrunk(const PointGrid& grid, int factor, const ReadRow& read_row) {
  const Image<float> first = read_row(GridBox::of_row(grid, 0));
  if (first.empty()) return {};
  return cell_means(grid, {1, factor, factor}, first.channels(), [&](int row, float* sums) {
    const Image<float> values = read_row(GridBox::of_row(grid, row));
    for (const float value : values.elements()) *sums++ += value;
  });
}

}  // namespace

LabelProblem shrunk_problem(const Input& input, int factor) {
  CellArray scores =
      shrunk(input.grid(), factor, [&](const GridBox& row) { return input.scores().read(row); });
  LabelProblem problem = input.blank_problem(scores.cells.grid());
  problem.probabilities = std::move(scores.values);
  problem.guide = {
      shrunk(input.grid(), factor, [&](const GridBox& row) { return input.guide().read(row).values; }).values,
      input.guide().read({{}, {1, 1, 1}}).noise / factor};
  return problem;
}

CoarsePass::CoarsePass(const Input& input, const LabelModel& model, int iterations, std::int64_t most_pixels,
                       bool before_network)
    : factor_(coarse_factor(input, model, most_pixels, before_network)) {
  if (factor_ == 1) return;
  const LabelProblem problem = shrunk_problem(input, factor_);
  const PointGrid& grid = problem.space.grid();
  refined_.cells = GridBox::whole(grid);
  refined_.scale = {1, 1.0 * factor_, 1.0 * factor_};
  refined_.values = model.solve(problem, iterations, [](int /*done*/) {});

  changed_ = {Image<float>(grid.height, grid.width), refined_.cells, refined_.scale};
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      // A cell that a border runs through may go either way, and the fine pass knows better.
      constexpr float kClearChange = 0.25F;
      if (problem.probabilities(y, x, largest_of(&refined_.values(y, x), problem.labels())) > kClearChange)
        continue;
      const GridBox near = GridBox{{0, y, x}, {1, 1, 1}}.grown({0, 1, 1}, grid);
      for (int row = 0; row < near.rows(); ++row)
        std::fill_n(&changed_.values(near.y_of(row), near.first[2]), near.width(), 1.0F);
    }
  }
}

void CoarsePass::mend(LabelProblem& problem) const {
  if (factor_ == 1) return;
  const GridBox box = {problem.corner, GridBox::whole(problem.space.grid()).size};
  const Image<float> refined = enlarged(refined_, box);
  const Image<float> changed = enlarged(changed_, box);
  parallel_rows(box.rows(), box.width(), [&](int y) {
    for (int x = 0; x < box.width(); ++x) {
      for (int l = 0; l < problem.labels(); ++l) {
        problem.probabilities(y, x, l) += changed(y, x) * (refined(y, x, l) - problem.probabilities(y, x, l));
      }
    }
  });
}

}  // namespace mendfield::labels
