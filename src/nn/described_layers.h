// How a model file holds a network: its layers as JSON, and two arrays for each layer.
//
// Each entry has a "name", a number of "outputs" and what it "reads": a "cell", a "cross" of five, a "square"
// of nine, or "down" or "up" to change the size. It may name an earlier layer whose output it "adds". All
// layers but the last are rectified.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model_contents.h"
#include "nn/layer_list.h"

namespace mendfield::nn {

/// Throws InvalidInput unless the text describes a network.
LayerList parse_layers(const std::string& description, int inputs);

std::vector<float> stored_weights(const LayerList& layers, const ModelContents& contents);
void store_weights(const LayerList& layers, std::span<const float> weights, ModelContents& contents);

}  // namespace mendfield::nn
