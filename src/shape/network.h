// A small U-Net that predicts the unknown pixels of a square crop. It works on cells of 2 x 2 pixels.
#pragma once

#include <vector>

#include "nn/layer_list.h"
#include "nn/loaded_weights.h"
#include "shape/hole.h"

namespace mendfield::shape {

inline constexpr int kCropSide = 64;

struct HoleNetwork {
  static constexpr int kCrops = 8;

  /// All weights are 0, and are not loaded.
  explicit HoleNetwork(int classes);

  /// Call it after a change of `weights`.
  void load(nn::Passes passes) { loaded.load(Device::cpu, layer_list, weights, passes); }

  /// The mean prediction of up to kCrops crops round the hole.
  [[nodiscard]] Beliefs vote(const Hole& hole, int crops = kCrops) const;

  [[nodiscard]] const std::vector<nn::Layer>& layers() const { return layer_list.layers(); }

  int class_count;
  nn::LayerList layer_list;
  std::vector<float> weights;
  nn::LoadedWeights loaded;
};

}  // namespace mendfield::shape
