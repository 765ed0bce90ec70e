#include "depth/judge/risk_network.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "depth/judge/verdict_kernels.h"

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

nn::Layer parse_layer(const nlohmann::json& entry, const std::vector<nn::Layer>& earlier) {
  constexpr int kMostOutputs = 256;
  const auto outputs = entry.at("outputs").get<double>();
  const auto name = entry.at("name").get<std::string>();
  require(outputs >= 1 && outputs <= kMostOutputs, "layer '{}' must have 1 to {} outputs", name,
          kMostOutputs);
  nn::Layer layer{name, static_cast<int>(outputs)};
  const auto reads = entry.at("reads").get<std::string>();
  if (reads == "cross") {
    layer.taps = nn::cross_taps({0, 1});
  } else if (reads == "square") {
    layer.taps = nn::square_taps();
  } else if (reads == "down") {
    layer.taps = nn::block_taps();
    layer.scaling = nn::Scaling::down;
  } else if (reads == "up") {
    layer.scaling = nn::Scaling::up;
  } else {
    require(reads == "cell", "layer '{}' reads '{}', which is unknown", name, reads);
  }
  if (entry.contains("adds")) {
    const auto added = std::ranges::find(earlier, entry["adds"].get<std::string>(), &nn::Layer::name);
    require(added != earlier.end(), "layer '{}' adds one that does not come before it", name);
    layer.skip = nn::Channels{static_cast<int>(added - earlier.begin()) + 1};
  }
  return layer;
}

nn::LayerList parse_layers(const std::string& description) try {
  constexpr std::size_t kMostLayers = 64;
  const auto entries = nlohmann::json::parse(description);
  require(entries.is_array() && !entries.empty() && entries.size() <= kMostLayers, "it needs 1 to {} layers",
          kMostLayers);
  nn::LayerList layers(kFeatureCount);
  for (const auto& entry : entries) {
    nn::Layer layer = parse_layer(entry, layers.layers());
    layer.rectified = &entry != &entries.back();
    layers.add(std::move(layer));
  }
  require(layers.layers().back().outputs == kCoefficientCount && layers.layers().back().halvings == 0,
          "its last layer must give {} numbers for each cell", int{kCoefficientCount});
  return layers;
} catch (const nlohmann::json::exception& error) {
  refuse("the risk model is damaged: its layers cannot be read ({})", error.what());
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
  for (const nn::Layer& layer : network.layers.layers()) {
    for (const auto& part :
         {contents.get<float>(layer.name + ".weights", {layer.rows() - 1, layer.columns()}),
          contents.get<float>(layer.name + ".biases", {layer.outputs})}) {
      network.weights.insert(network.weights.end(), part.begin(), part.end());
    }
  }
  return network;
}

void RiskNetwork::store(ModelContents& contents) const {
  contents.settings["layers"] = description;
  for (const nn::Layer& layer : layers.layers()) {
    const auto own = std::span(weights).subspan(layer.first_weight, layer.weight_count());
    contents.put<float>(layer.name + ".weights", {layer.rows() - 1, layer.columns()},
                        own.first(own.size() - layer.outputs));
    contents.put<float>(layer.name + ".biases", {layer.outputs}, own.last(layer.outputs));
  }
}

}  // namespace mendfield::depth::judging
