// The judge of risk: for each pixel, the chance that its estimate is over 10% off, and an honest standard
// deviation. docs/risk.md describes the method.
#pragma once

#include <optional>

#include "depth/judge/cell_grid.h"
#include "depth/judge/frame.h"
#include "mendfield/model.h"
#include "nn/runner.h"

namespace mendfield::depth {

inline constexpr const char* kRiskModel = "risk";

/// It keeps its memory: once it has met its largest frame, it allocates nothing.
class Judge {
 public:
  /// Throws InvalidInput unless the model is of kind "risk". Loading the same again costs nothing.
  void load(const Model& model, Device device);

  /// `stddev` is the depth model's own, in the input's unit, and 0 at exact measurements. Writes `risk`
  /// everywhere, with 0 where `stddev` is. If `widened` is given, which may be `stddev` itself, it gets the
  /// honest deviation, which is never the smaller one. On a GPU it only queues the work.
  void run(const JudgedFrame& frame, Pixels<const float> stddev, Pixels<float> risk, Pixels<float> widened);

 private:
  std::optional<Model> model_;
  Device device_ = Device::cpu;
  nn::LoadedWeights weights_;
  std::optional<nn::Runner> runner_;
  judging::CellGrid grid_;
  PixelBuffer<float> stretched_;
};

}  // namespace mendfield::depth
