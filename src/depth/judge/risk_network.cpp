#include "depth/judge/risk_network.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "depth/judge/verdict_kernels.h"
#include "nn/described_layers.h"

namespace mendfield::depth::judging {
namespace {

/// A U-Net whose deepest level sees all of a frame.
constexpr const char* kUsualLayers = R"([
  {"name": "cells", "reads": "cell", "outputs": 24},
  {"name": "in_1", "reads": "cross", "outputs": 16},
  {"name": "down_2", "reads": "down", "outputs": 32},
  {"name": "in_2", "reads": "square", "outputs": 32, "adds": "down_2"},
  {"name": "down_4", "reads": "down", "outputs": 32},
  {"name": "in_4", "reads": "square", "outputs": 32, "adds": "down_4"},
  {"name": "down_8", "reads": "down", "outputs": 32},
  {"name": "in_8", "reads": "square", "outputs": 32, "adds": "down_8"},
  {"name": "down_16", "reads": "down", "outputs": 32},
  {"name": "in_16", "reads": "square", "outputs": 32, "adds": "down_16"},
  {"name": "up_8", "reads": "up", "outputs": 32, "adds": "in_8"},
  {"name": "out_8", "reads": "square", "outputs": 32, "adds": "up_8"},
  {"name": "up_4", "reads": "up", "outputs": 32, "adds": "in_4"},
  {"name": "out_4", "reads": "square", "outputs": 32, "adds": "up_4"},
  {"name": "up_2", "reads": "up", "outputs": 32, "adds": "in_2"},
  {"name": "out_2", "reads": "cross", "outputs": 32, "adds": "up_2"},
  {"name": "up_1", "reads": "up", "outputs": 16, "adds": "in_1"},
  {"name": "out_1", "reads": "square", "outputs": 16, "adds": "up_1"},
  {"name": "coefficients", "reads": "cell", "outputs": 5}])";

nn::LayerList parse_layers(const std::string& description) try {
  nn::LayerList layers = nn::parse_layers(description, kFeatureCount);
  require(layers.layers().back().outputs == kCoefficientCount && layers.layers().back().halvings == 0,
          "its last layer must give {} numbers for each cell", int{kCoefficientCount});
  return layers;
} catch (const InvalidInput& error) {
  refuse("the risk model is damaged: {}", error.what());
}

}  // namespace

RiskNetwork RiskNetwork::untrained(Random random) {
  RiskNetwork network{nlohmann::json::parse(kUsualLayers).dump(), parse_layers(kUsualLayers), {}};
  network.weights.resize(network.layers.end_weight());
  network.layers.initialise(random, network.weights);
  std::ranges::fill(std::span(network.weights).subspan(network.layers.layers().back().first_weight), 0.0F);
  return network;
}

RiskNetwork RiskNetwork::from(const ModelContents& contents) {
  contents.require_kind(kKind, "judging the risk");
  RiskNetwork network{contents.setting("layers"), parse_layers(contents.setting("layers")), {}};
  network.weights = nn::stored_weights(network.layers, contents);
  return network;
}

void RiskNetwork::store(ModelContents& contents) const {
  contents.settings["layers"] = description;
  nn::store_weights(layers, weights, contents);
}

}  // namespace mendfield::depth::judging
