// Refines a whole input. A large image goes through in windows that overlap, so that memory stays bounded.
#pragma once

#include "labels/coarse_pass.h"
#include "labels/network/network_solver.h"

namespace mendfield::labels {

struct RefinerOptions {
  int iterations = 0;
  bool probabilities = false;
  /// What one window may take. An input that needs up to twice as much is still solved whole.
  std::int64_t window_bytes = std::int64_t{400} << 20;
  BorderOptions borders{};
};

/// It refers to its input and its model.
class Refiner {
 public:
  Refiner(const Input& input, const LabelModel& model, const RefinerOptions& options);

  [[nodiscard]] int windows() const { return static_cast<int>(cores_.size()); }
  [[nodiscard]] bool uses_network() const { return network_.has_value(); }
  /// After `run`: how many times smaller the first pass was, and the pixels that the network gave a verdict
  /// on.
  [[nodiscard]] int coarse_factor() const {
    return network_ ? network_->coarse_factor() : coarse_pass_->factor();
  }
  [[nodiscard]] std::int64_t network_pixels() const { return network_ ? network_->visited_pixels() : 0; }
  /// A box of the input as the model's last pass sees it.
  [[nodiscard]] LabelProblem read(const GridBox& box) const;

  /// All of the result but its summary. `on_update(done)` comes before each iteration of each window.
  [[nodiscard]] LabelResult run(FunctionRef<void(int)> on_update);
  /// After `run`, if the options asked for it.
  [[nodiscard]] Image<float> take_opacity() { return std::move(opacity_); }

 private:
  [[nodiscard]] std::int64_t window_pixels() const;
  void cut_into_windows();
  /// In boxes that are spread evenly over the image.
  [[nodiscard]] BorderCounts sample_borders() const;
  /// The probabilities in the window round a core.
  [[nodiscard]] Image<float> solve(const GridBox& core, const GridBox& window,
                                   FunctionRef<void(int)> on_update);
  /// Copies the core's part of a window's probabilities.
  void write_core(const GridBox& core, const GridBox& window, const Image<float>& probabilities,
                  LabelResult& result) const;

  const Input& input_;
  const LabelModel& model_;
  RefinerOptions options_;
  // At least one of these two.
  std::optional<NetworkSolver> network_;
  std::optional<CoarsePass> coarse_pass_;
  Image<float> opacity_;
  std::vector<GridBox> cores_;  ///< What each window gives the result.
  int margin_ = 0;              ///< What it sees beyond that.
  std::optional<BorderCounts> borders_;
};

}  // namespace mendfield::labels
