// Networks that change size, with random weights and input, and a plain reference for them.
#pragma once

#include <vector>

#include "nn/runner.h"

namespace mendfield::test {

/// Channels x images x rows x columns, on the host.
struct NetworkValues {
  NetworkValues(const Raster& size, int channel_count)
      : raster(size), channels(channel_count), values(channels * raster.pixel_count()) {}

  static NetworkValues random(const Raster& size, int channel_count, std::uint64_t seed) {
    NetworkValues made(size, channel_count);
    Random random(seed);
    for (double& value : made.values) value = random.normal();
    return made;
  }

  [[nodiscard]] std::size_t index(int channel, int image, Offset p) const {
    return ((std::size_t{1} * channel * raster.images + image) * raster.height + p.y) * raster.width + p.x;
  }
  [[nodiscard]] double at(int channel, int image, Offset p) const {
    const bool inside = p.y >= 0 && p.x >= 0 && p.y < raster.height && p.x < raster.width;
    return inside ? values[index(channel, image, p)] : 0;
  }

  /// Calls `visit(channel, image, pixel)` in the order of `values`.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int channel = 0; channel < channels; ++channel) {
      for (int row = 0; row < raster.images * raster.height; ++row) {
        for (int x = 0; x < raster.width; ++x)
          visit(channel, row / raster.height, Offset{row % raster.height, x});
      }
    }
  }

  void write(Device device, const PlaneView& planes) const {
    std::vector<float> all(planes.channels * planes.channel_stride);
    for_each([&](int c, int image, Offset p) {
      all[planes.index(c, image, p.y, p.x)] = static_cast<float>(at(c, image, p));
    });
    copy_bytes(Device::cpu, all.data(), device, planes.first.opaque(), all.size() * sizeof(float));
  }
  static NetworkValues read(Device device, const Raster& size, const PlaneView& planes) {
    std::vector<float> all(planes.channels * planes.channel_stride);
    copy_bytes(device, planes.first.opaque(), Device::cpu, all.data(), all.size() * sizeof(float));
    NetworkValues made(size, planes.channels);
    made.for_each([&](int c, int image, Offset p) {
      made.values[made.index(c, image, p)] = all[planes.index(c, image, p.y, p.x)];
    });
    return made;
  }

  Raster raster;
  int channels;
  std::vector<double> values;
};

/// Every kind of layer and skip, and widths that fill whole vectors, half ones and neither.
inline nn::LayerList awkward_u_net() {
  using enum nn::Scaling;
  nn::LayerList layers(5);
  layers.add({"first", 16, nn::square_taps()});
  layers.add({.name = "down", .outputs = 24, .taps = nn::block_taps(), .scaling = down});
  layers.add({"residual", 24, nn::cross_taps({1, 2}), nn::Channels{2}});
  layers.add({.name = "down", .outputs = 37, .taps = nn::block_taps(), .scaling = down});
  layers.add({"wide", 48, nn::square_taps()});
  layers.add({.name = "up", .outputs = 19, .skip = nn::Channels{3, 4}, .scaling = up});
  layers.add({.name = "up", .outputs = 16, .skip = nn::Channels{1}, .scaling = up});
  layers.add({"last", 3, nn::square_taps(2), nn::Channels{0, 1}, false});
  return layers;
}

inline std::vector<float> random_weights(const nn::LayerList& layers) {
  std::vector<float> weights(layers.end_weight());
  Random random(7);
  layers.initialise(random, weights);
  for (float& weight : weights) weight += 0.02F * random.normal();
  return weights;
}

template <class Weight>
NetworkValues plain_network(const nn::LayerList& layers, const std::vector<Weight>& weights,
                            const NetworkValues& input) {
  std::vector<NetworkValues> activations{input};
  for (const nn::Layer& layer : layers.layers()) {
    const NetworkValues& in = activations.back();
    NetworkValues out(layers.raster(static_cast<int>(activations.size()), input.raster), layer.outputs);
    const bool doubles = layer.scaling == nn::Scaling::up;
    out.for_each([&](int c, int image, Offset p) {
      const Offset from =
          doubles ? Offset{p.y / 2, p.x / 2} : (layer.scaling == nn::Scaling::down ? 2 : 1) * p;
      const int column = (doubles ? p.y % 2 * 2 + p.x % 2 : 0) * layer.outputs + c;
      double sum = weights[layer.first_bias() + c];
      if (layer.skip) sum += activations[layer.skip->activation].at(layer.skip->first + c, image, p);
      for (int row = 0; row < layer.rows() - 1; ++row) {
        sum += weights[layer.first_weight + std::size_t{1} * row * layer.columns() + column] *
               in.at(row % layer.inputs, image, from + layer.taps.steps[row / layer.inputs]);
      }
      out.values[out.index(c, image, p)] = sum < 0 ? layers.leak(layer) * sum : sum;
    });
    activations.push_back(std::move(out));
  }
  return activations.back();
}

/// The loss is the sum of the output times `by_output`.
struct NetworkResults {
  std::vector<double> output;
  std::vector<double> by_input;
  std::vector<float> by_weights;
};

/// The runner must be prepared, and `planes` is what that returned.
inline NetworkResults run_both_ways(Device device, nn::Runner& runner, const PlaneView& planes,
                                    const std::vector<float>& weights, const NetworkValues& input,
                                    const NetworkValues& by_output) {
  nn::LoadedWeights loaded;
  loaded.load(device, runner.layers(), weights, nn::Passes::both);
  input.write(device, planes);
  NetworkResults results{
      NetworkValues::read(device, runner.output_raster(), runner.forward(loaded)).values, {}, weights};
  by_output.write(device, runner.zeroed_by_output());
  DeviceBuffer<float> by_weights;
  const PlaneView by_input = runner.backward(loaded, by_weights.zeroed(device, weights.size()), true);
  results.by_input = NetworkValues::read(device, input.raster, by_input).values;
  by_weights.download(results.by_weights);
  return results;
}

}  // namespace mendfield::test
