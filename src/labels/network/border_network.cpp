#include "labels/network/border_network.h"

#include <algorithm>

#include "labels/network/pass.h"
#include "nn/described_layers.h"

namespace mendfield::labels {
namespace {

constexpr const char* kDescription = "layers";

/// It sees about 44 pixels far. Passes at smaller sizes see further.
constexpr const char* kUsualLayers = R"([
{"name":"down_2","reads":"down","outputs":32},
{"name":"in_2","reads":"square","outputs":32,"adds":"down_2"},
{"name":"down_4","reads":"down","outputs":48},
{"name":"in_4","reads":"square","outputs":48,"adds":"down_4"},
{"name":"down_8","reads":"down","outputs":64},
{"name":"in_8","reads":"square","outputs":64,"adds":"down_8"},
{"name":"across_8","reads":"square","outputs":64,"adds":"in_8"},
{"name":"out_8","reads":"square","outputs":64,"adds":"across_8"},
{"name":"up_4","reads":"up","outputs":48,"adds":"in_4"},
{"name":"out_4","reads":"square","outputs":48,"adds":"up_4"},
{"name":"up_2","reads":"up","outputs":32,"adds":"in_2"},
{"name":"out_2","reads":"square","outputs":32,"adds":"up_2"},
{"name":"mix_2","reads":"cell","outputs":32,"adds":"out_2"},
{"name":"terms","reads":"cell","outputs":16}])";

nn::LayerList layers_of(const std::string& description) try {
  nn::LayerList layers = nn::parse_layers(description, kPassFeatures);
  require(layers.layers().back().outputs == kPassOutputs && layers.layers().back().halvings == 1,
          "its last layer must give {} numbers for each 2 x 2 pixels", kPassOutputs);
  return layers;
} catch (const InvalidInput& error) {
  refuse("the labels model is damaged: {}", error.what());
}

}  // namespace

BorderNetwork BorderNetwork::untrained(Random random) {
  BorderNetwork network{kUsualLayers, layers_of(kUsualLayers), {}};
  network.weights.resize(network.layers.end_weight());
  network.layers.initialise(random, network.weights);
  std::ranges::fill(std::span(network.weights).subspan(network.layers.layers().back().first_weight), 0.0F);
  return network;
}

bool BorderNetwork::is_in(const ModelContents& contents) { return contents.settings.contains(kDescription); }

BorderNetwork BorderNetwork::from(const ModelContents& contents) {
  BorderNetwork network{contents.setting(kDescription), layers_of(contents.setting(kDescription)), {}};
  network.weights = nn::stored_weights(network.layers, contents);
  return network;
}

void BorderNetwork::store(ModelContents& contents) const {
  contents.format = 4;  // A release that does not know the network would run the gate in silence.
  contents.settings[kDescription] = description;
  nn::store_weights(layers, weights, contents);
}

}  // namespace mendfield::labels
