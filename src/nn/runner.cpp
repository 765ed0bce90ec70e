#include "nn/runner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/check.h"

namespace mendfield::nn {
namespace {

/// Kernels reach each value of an activation by an int.
void require_addressable(const LayerList& layers, const Raster& input) {
  require(input.images > 0 && input.height > 0 && input.width > 0, "a network's input has no pixels");
  for (int k = 0; k < layers.activations(); ++k) {
    const Raster raster = layers.raster(k, input);
    const double values = (1.0 * raster.images * (1.0 * raster.height + kMargin) + kMargin + 1) *
                          (raster.width + 3.0 * kMaxLanes) * round_up_to_lanes(layers.channels(k));
    require(values < std::numeric_limits<int>::max(),
            "an input of {} x {} pixels is too large for a network to run on at once", input.width,
            input.height);
  }
}

PlaneView take_zeros(PlaneStore& store, Device device, const Raster& raster, int channels) {
  PlaneView planes;
  store.lay_out(device, [&] { planes = store.take(raster, channels); });
  store.clear();
  return planes;
}

}  // namespace

Runner::Runner(LayerList layers) : layers_(std::move(layers)) {
  require(!layers_.layers().empty(), "a network has no layers");
  for (const Layer& layer : layers_.layers()) require_within_margin(layer);
}

PlaneView Runner::prepare(Device device, const Raster& raster) {
  whole_images_.clear();
  for (int image = 0; image < raster.images; ++image) {
    whole_images_.push_back({{}, {raster.height, raster.width}, image});
  }
  return prepare(device, raster, whole_images_);
}

PlaneView Runner::prepare(Device device, const Raster& raster, std::span<const PixelTile> wanted) {
  const bool same_planes = prepared_ && device == device_ && raster == raster_;
  if (same_planes && std::ranges::equal(wanted, wanted_)) return input_;
  prepared_ = false;
  by_output_ = {};
  if (!same_planes) {
    require_addressable(layers_, raster);
    device_ = device;
    raster_ = raster;
    planes_.lay_out(device, [&] {
      input_ = planes_.take(raster, layers_.channels(0));
      output_ = planes_.take(output_raster(), layers_.layers().back().outputs);
    });
    device == Device::cpu ? on_cpu_.lay_out(layers_, raster, input_)
                          : on_gpu_.lay_out(layers_, device, raster, input_, output_);
  }
  wanted_.assign(wanted.begin(), wanted.end());
  plan_.make(layers_, raster, wanted_);
  if (device == Device::cpu) on_cpu_.select(layers_, plan_);
  prepared_ = true;
  return input_;
}

void Runner::require_fitting(const LoadedWeights& weights, Passes passes) const {
  require(prepared_, "a network was run before its input was prepared");
  require(weights.serves(device_, layers_, passes), "a network's weights were not loaded for this pass");
}

PlaneView Runner::forward(const LoadedWeights& weights) {
  require_fitting(weights, Passes::forward);
  device_ == Device::cpu ? on_cpu_.forward(layers_, plan_, weights, output_)
                         : on_gpu_.forward(layers_, weights);
  return output_;
}

PlaneView Runner::zeroed_by_output() {
  return by_output_ = take_zeros(by_output_planes_, device_, output_raster(), output_.channels);
}

PlaneView Runner::backward(const LoadedWeights& weights, Address<float> by_weights, bool to_input) {
  require_fitting(weights, Passes::both);
  const PlaneView by_output = std::exchange(by_output_, {});
  require(static_cast<bool>(by_output), "a backward pass has no gradient by the network's output");
  const PlaneView by_input =
      to_input ? take_zeros(by_input_planes_, device_, raster_, input_.channels) : PlaneView{};
  if (device_ == Device::cpu) {
    on_cpu_.backward(layers_, plan_, weights, by_output, static_cast<float*>(by_weights.opaque()), by_input);
  } else {
    on_gpu_.backward(layers_, weights, by_output, by_weights, by_input);
  }
  return by_input;
}

}  // namespace mendfield::nn
