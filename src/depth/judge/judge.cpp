#include "depth/judge/judge.h"

#include "compute/vectorise.h"
#include "depth/judge/kernels.h"
#include "depth/judge/risk_network.h"

namespace mendfield::depth {
namespace {

/// As `for_pixels`, with SIMD on the CPU.
template <bool kWidens>
void judge_pixels(Device device, const judging::JudgePixels<kWidens>& kernel) {
  const Offset size = kernel.estimate.size;
  if (device != Device::cpu) return judging::run_on_gpu(kernel, size);
  parallel_rows(size.y, size.x, [&](int y) {
    with_wide_vectors([kernel, y, width = size.x] {
      const judging::Between rows = kernel.rows_round(y);
      MENDFIELD_INDEPENDENT
      for (int x = 0; x < width; ++x) kernel.judge(rows, y, x);
    });
  });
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
