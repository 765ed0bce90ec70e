#include "nn/described_layers.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace mendfield::nn {
namespace {

Layer parse_layer(const nlohmann::json& entry, const std::vector<Layer>& earlier) {
  constexpr int kMostOutputs = 256;
  const auto outputs = entry.at("outputs").get<double>();
  const auto name = entry.at("name").get<std::string>();
  require(outputs >= 1 && outputs <= kMostOutputs, "layer '{}' must have 1 to {} outputs", name,
          kMostOutputs);
  Layer layer{name, static_cast<int>(outputs)};
  const auto reads = entry.at("reads").get<std::string>();
  if (reads == "cross") {
    layer.taps = cross_taps({0, 1});
  } else if (reads == "square") {
    layer.taps = square_taps();
  } else if (reads == "down") {
    layer.taps = block_taps();
    layer.scaling = Scaling::down;
  } else if (reads == "up") {
    layer.scaling = Scaling::up;
  } else {
    require(reads == "cell", "layer '{}' reads '{}', which is unknown", name, reads);
  }
  if (entry.contains("adds")) {
    const auto added = std::ranges::find(earlier, entry["adds"].get<std::string>(), &Layer::name);
    require(added != earlier.end(), "layer '{}' adds one that does not come before it", name);
    layer.skip = Channels{static_cast<int>(added - earlier.begin()) + 1};
  }
  return layer;
}

}  // namespace

LayerList parse_layers(const std::string& description, int inputs) try {
  constexpr std::size_t kMostLayers = 64;
  const auto entries = nlohmann::json::parse(description);
  require(entries.is_array() && !entries.empty() && entries.size() <= kMostLayers, "it needs 1 to {} layers",
          kMostLayers);
  LayerList layers(inputs);
  for (const auto& entry : entries) {
    Layer layer = parse_layer(entry, layers.layers());
    layer.rectified = &entry != &entries.back();
    layers.add(std::move(layer));
  }
  return layers;
} catch (const nlohmann::json::exception& error) {
  refuse("its layers cannot be read ({})", error.what());
}

std::vector<float> stored_weights(const LayerList& layers, const ModelContents& contents) {
  std::vector<float> weights;
  for (const Layer& layer : layers.layers()) {
    for (const auto& part :
         {contents.get<float>(layer.name + ".weights", {layer.rows() - 1, layer.columns()}),
          contents.get<float>(layer.name + ".biases", {layer.outputs})}) {
      weights.insert(weights.end(), part.begin(), part.end());
    }
  }
  return weights;
}

void store_weights(const LayerList& layers, std::span<const float> weights, ModelContents& contents) {
  for (const Layer& layer : layers.layers()) {
    const auto own = weights.subspan(layer.first_weight, layer.weight_count());
    contents.put<float>(layer.name + ".weights", {layer.rows() - 1, layer.columns()},
                        own.first(own.size() - layer.outputs));
    contents.put<float>(layer.name + ".biases", {layer.outputs}, own.last(layer.outputs));
  }
}

}  // namespace mendfield::nn
