// The U-Net that sets the unary and the kernels' weights near a border, as a model file holds it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compute/spare.h"
#include "core/model_contents.h"
#include "nn/tiled_runner.h"

namespace mendfield::labels {

struct BorderNetwork {
  /// It gives back the belief that it reads.
  static BorderNetwork untrained(Random random);
  static bool is_in(const ModelContents& contents);
  /// Throws InvalidInput if the network is damaged.
  static BorderNetwork from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  std::string description;
  nn::LayerList layers;
  std::vector<float> weights;
};

/// Ready to run, and shared by all who use its model.
struct LoadedNetwork : BorderNetwork {
  explicit LoadedNetwork(BorderNetwork network) : BorderNetwork(std::move(network)) {
    on_cpu.load(Device::cpu, layers, weights);
  }

  nn::LoadedWeights on_cpu;
  mutable Spare<nn::TiledRunner> spare_runner;  ///< For the CPU.
};

}  // namespace mendfield::labels
