#include "labels/refiner.h"

#include <cmath>

#include "compute/parallel.h"
#include "mendfield/limits.h"

namespace mendfield::labels {
namespace {

int rounded_up(double pixels, int step) { return static_cast<int>(std::ceil(pixels / step)) * step; }

}  // namespace

Refiner::Refiner(const Input& input, const LabelModel& model, const RefinerOptions& options)
    : input_(input), model_(model), options_(options) {
  require(options.iterations >= 0, "iterations is {}, and must not be negative", options.iterations);
  if (options.probabilities)
    crf::require_label_count(input.grid(), static_cast<int>(input.scores().classes().size()));
  if (model.network && options.iterations > 0 && suits_network(input, options.borders)) {
    network_.emplace(input, *model.network, options.borders, 2 * window_pixels());
  }
  cut_into_windows();
  // A label map does not say where it is unsure, so the network alone would keep more of its large errors.
  if (!network_ || (input.scores().is_label_map() && !options.borders.is_mask && windows() == 1))
    coarse_pass_.emplace(input, model, options.iterations, 2 * window_pixels(), uses_network());
  if (!network_ && model.gate && windows() > 1) borders_ = sample_borders();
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
  margin_ = network_ ? network_->margin() : rounded_up(std::min(5 * reach, 1e4), kLargestCell);
  const double side = std::max(std::sqrt(static_cast<double>(window_pixels())) - 2 * margin_, 2.0 * margin_);
  if (!(local || network_) ||
      grid.point_count() <= (model_.gate || network_ ? 2 * window_pixels() : kMaxPixels)) {
    cores_.push_back(GridBox::whole(grid));
    return;
  }
  const auto even_step = [&](int length) {
    return rounded_up(length / std::ceil(length / side), network_ ? margin_ : kLargestCell);
  };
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
  if (coarse_pass_) coarse_pass_->mend(problem);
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

Image<float> Refiner::solve(const GridBox& core, const GridBox& window, FunctionRef<void(int)> on_update) {
  if (!network_) return model_.solve(read(window), options_.iterations, on_update);
  for (int done = 0; done < options_.iterations; ++done) on_update(done);
  LabelProblem problem = read(window);
  Image<float> opacity = network_->solve(problem);
  if (windows() == 1) {
    opacity_ = std::move(opacity);
  } else if (!opacity.empty()) {
    if (opacity_.empty()) opacity_.assign(input_.grid().height, input_.grid().width);
    for (int y = core.first[1]; y < core.first[1] + core.rows(); ++y) {
      std::copy_n(&opacity(y - window.first[1], core.first[2] - window.first[2]), core.width(),
                  &opacity_(y, core.first[2]));
    }
  }
  return std::move(problem.probabilities);
}

LabelResult Refiner::run(FunctionRef<void(int)> on_update) {
  const PointGrid& grid = input_.grid();
  LabelResult result;
  result.classes = input_.scores().classes();
  const int classes = static_cast<int>(result.classes.size());
  int updates = 0;
  for (const GridBox& core : cores_) {
    const GridBox window = core.grown({0, margin_, margin_}, grid);
    Image<float> probabilities = solve(core, window, [&](int /*done*/) { on_update(updates++); });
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
