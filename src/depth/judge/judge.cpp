#include "depth/judge/judge.h"

#include <algorithm>

#include "compute/vectorise.h"
#include "depth/judge/kernels.h"
#include "depth/judge/risk_network.h"

namespace mendfield::depth {
namespace {

/// Each step is a short loop, which becomes SIMD code that does not wait for its own results.
template <bool kWidens>
void judge_row(const judging::JudgePixels<kWidens>& kernel, int y) {
  constexpr int kRun = 64;
  const judging::Between rows = kernel.rows_round(y);
  for (int first = 0; first < kernel.estimate.size.x; first += kRun) {
    const int count = std::min(kRun, kernel.estimate.size.x - first);
    int doubted = 0;
    for (int i = 0; i < count; ++i) doubted |= kernel.doubted(y, first + i);
    if (doubted == 0) {
      std::fill_n(&kernel.risk(y, first), count, 0.0F);
      if (kWidens) std::fill_n(&kernel.widened(y, first), count, 0.0F);
      continue;
    }
    float doubts[kRun], sides[kRun], odds[kRun], deviations[kRun];
    for (int i = 0; i < count; ++i) {
      const judging::Cues cues = kernel.cues_at(rows, y, first + i);
      doubts[i] = cues.doubt;
      sides[i] = cues.side;
    }
    for (int i = 0; i < count; ++i) {
      const auto logarithms = kernel.weigh(rows, first + i, {doubts[i], sides[i]});
      odds[i] = logarithms.of_odds;
      deviations[i] = logarithms.of_deviation;
    }
    MENDFIELD_INDEPENDENT
    for (int i = 0; i < count; ++i) kernel.write(y, first + i, {odds[i], deviations[i]});
  }
}

/// As `for_pixels`.
template <bool kWidens>
void judge_pixels(Device device, const judging::JudgePixels<kWidens>& kernel) {
  const Offset size = kernel.estimate.size;
  if (device != Device::cpu) return judging::run_on_gpu(kernel, size);
  parallel_rows(size.y, size.x, [&](int y) { with_wide_vectors([kernel, y] { judge_row(kernel, y); }); });
}

}  // namespace

void Judge::load(const Model& model, Device device) {
  if (model_ && &model_->contents() == &model.contents() && device == device_) return;
  const auto& network = model.contents().decoded<judging::RiskNetwork>();
  model_.reset();
  weights_.load(device, network.layers, network.weights);
  runner_.emplace(network.layers);
  device_ = device;
  model_ = model;
}

void Judge::run(const JudgedFrame& frame, Pixels<const float> stddev, Pixels<float> risk,
                Pixels<float> widened) {
  using namespace judging;  // NOLINT(google-build-using-namespace)
  if (!model_ || !runner_) throw Error("the judge of risk was run before a model was loaded");
  const Offset cells = CellGrid::size_for(frame.estimate.size);
  grid_.describe(device_, frame, stddev, runner_->prepare(device_, {1, cells.y, cells.x}));
  const PlaneView coefficients = runner_->forward(weights_);

  const int width = frame.estimate.size.x;
  const Pixels<float> stretched = stretched_.uninitialised(device_, {cells.y * kStretchedRows, width});
  const float step = grid_.cells_per_pixel();
  for_pixels(device_, {cells.y, width}, StretchRows{coefficients, grid_.cells(), step, stretched});
  if (widened) {
    judge_pixels<true>(device_, {stretched, step, grid_.scale(), frame.estimate, stddev, risk, widened});
  } else {
    judge_pixels<false>(device_, {stretched, step, grid_.scale(), frame.estimate, stddev, risk, widened});
  }
}

}  // namespace mendfield::depth
