#include "labels/refiner.h"

#include <cmath>

#include "compute/parallel.h"
#include "mendfield/limits.h"

namespace mendfield::labels {
namespace {

int whole_cells(double pixels) { return static_cast<int>(std::ceil(pixels / kLargestCell)) * kLargestCell; }

}  // namespace

Refiner::Refiner(const Input& input, const LabelModel& model, const RefinerOptions& options)
    : input_(input),
      model_(model),
      options_(options),
      coarse_pass_(input, model, options.iterations, 2 * window_pixels()) {
  require(options.iterations >= 0, "iterations is {}, and must not be negative", options.iterations);
  if (options.probabilities)
    crf::require_label_count(input.grid(), static_cast<int>(input.scores().classes().size()));
  cut_into_windows();
  if (model.gate && windows() > 1) borders_ = sample_borders();
}

std::int64_t Refiner::window_pixels() const {
  // Measured on noisy photos, whose lattices are the largest.
  constexpr std::int64_t kBytesPerPixel = 140;
  constexpr std::int64_t kBytesPerLabel = 24;
  return options_.window_bytes / (kBytesPerPixel + kBytesPerLabel * std::ssize(input_.scores().contenders()));
}

void Refiner::cut_into_windows() {
  const PointGrid& grid = input_.grid();
  const LabelSettings& settings = model_.settings;
  // Scribbles and geodesic paths reach across the whole image.
  const bool local = grid.slices == 1 && !input_.scores().scribbles() && settings.geodesic == 0;
  const double reach =
      std::max({settings.position_width, 3 * settings.softness, settings.smooth_width, 25.0});
  margin_ = whole_cells(std::min(5 * reach, 1e4));
  const double side = std::max(std::sqrt(static_cast<double>(window_pixels())) - 2 * margin_, 2.0 * margin_);
  if (!local || grid.point_count() <= (model_.gate ? 2 * window_pixels() : kMaxPixels)) {
    cores_.push_back(GridBox::whole(grid));
    return;
  }
  const auto even_step = [&](int length) { return whole_cells(length / std::ceil(length / side)); };
  const int height = even_step(grid.height);
  const int width = even_step(grid.width);
  for (int y = 0; y < grid.height; y += height) {
    for (int x = 0; x < grid.width; x += width)
      cores_.push_back(GridBox{{0, y, x}, {1, height, width}}.grown({}, grid));
  }
}

BorderCounts Refiner::sample_borders() const {
  constexpr int kBoxesAlong = 6;
  constexpr int kSide = 256;
  const PointGrid& grid = input_.grid();
  BorderCounts counts;
  for (int i = 0; i < kBoxesAlong * kBoxesAlong; ++i) {
    const Triple corner = {0, i / kBoxesAlong * (grid.height / kBoxesAlong),
                           i % kBoxesAlong * (grid.width / kBoxesAlong)};
    const GridBox box = GridBox{corner, {1, kSide, kSide}}.grown({}, grid);
    count_borders(box.grid(), most_probable_labels(input_.scores().read(box)), counts);
  }
  return counts;
}

LabelProblem Refiner::read(const GridBox& box) const {
  LabelProblem problem = input_.read(box);
  coarse_pass_.mend(problem);
  problem.borders = borders_;
  return problem;
}

void Refiner::write_core(const GridBox& core, const GridBox& window, const Image<float>& probabilities,
                         LabelResult& result) const {
  const Scores& scores = input_.scores();
  parallel_rows(core.rows(), core.width(), [&](int core_row) {
    const int row = core.row_in(input_.grid(), core_row);
    for (int x = core.first[2]; x < core.first[2] + core.width(); ++x) {
      const float* shares = &probabilities(row - window.first[1], x - window.first[2]);
      result.labels(row, x) = scores.class_of(largest_of(shares, probabilities.channels()));
      if (result.probabilities.empty()) continue;
      for (const int label : scores.contenders()) result.probabilities(row, x, label) = *shares++;
    }
  });
}

LabelResult Refiner::run(FunctionRef<void(int)> on_update) const {
  const PointGrid& grid = input_.grid();
  LabelResult result;
  result.classes = input_.scores().classes();
  const int classes = static_cast<int>(result.classes.size());
  int updates = 0;
  for (const GridBox& core : cores_) {
    const GridBox window = core.grown({0, margin_, margin_}, grid);
    Image<float> probabilities =
        model_.solve(read(window), options_.iterations, [&](int /*done*/) { on_update(updates++); });
    const bool complete = windows() == 1 && probabilities.channels() == classes;
    if (result.labels.empty()) {
      result.labels.assign(grid.rows(), grid.width);
      if (options_.probabilities && !complete) result.probabilities.assign(grid.rows(), grid.width, classes);
    }
    write_core(core, window, probabilities, result);
    if (options_.probabilities && complete) result.probabilities = std::move(probabilities);
  }
  return result;
}

}  // namespace mendfield::labels
