// The judge's network as a model of kind "risk" holds it. docs/risk.md specifies the file.
#pragma once

#include <string>
#include <vector>

#include "core/model_contents.h"
#include "nn/layer_list.h"

namespace mendfield::depth::judging {

struct RiskNetwork {
  static constexpr const char* kKind = "risk";

  /// Its verdict takes the depth model's own deviation at its word.
  static RiskNetwork untrained(Random random);
  /// Throws InvalidInput if the model is of another kind, or damaged.
  static RiskNetwork from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  std::string description;  ///< The layers, as JSON.
  nn::LayerList layers;
  std::vector<float> weights;
};

}  // namespace mendfield::depth::judging
