// Runs a list of layers that may change size, such as a U-Net, forwards and backwards on any device.
//
//   LoadedWeights loaded;                                   // Shared by any number of runners and threads.
//   loaded.load(device, layers, weights);
//   Runner runner(layers);                                  // One for each thread that runs its own images.
//   fill(runner.prepare(device, {1, height, width}));
//   read(runner.forward(loaded));
//
// Training loads the weights with `Passes::both`, and goes on:
//
//   fill(runner.zeroed_by_output());
//   runner.backward(loaded, by_weights);
//
// Images may have any size. Every activation is zero outside its image, and half of an odd size is rounded
// up. A pixel's result is the same, bit for bit, whatever else is asked for and at any thread count.
// tiled_runner.h is for images whose activations would not fit into memory.
#pragma once

#include <span>
#include <vector>

#include "nn/interleaved_pass.h"
#include "nn/layer_list.h"
#include "nn/loaded_weights.h"
#include "nn/planar_pass.h"
#include "nn/tiles.h"

namespace mendfield::nn {

/// It keeps its memory, and allocates none for an input and tiles that are no larger than it has met.
class Runner {
 public:
  /// Throws InvalidInput if there is no layer, or one looks further than kMargin.
  explicit Runner(LayerList layers);

  /// Returns the input's planes, whose pixels the caller fills and whose margins must stay zero. They hold
  /// zeros after a change of device or raster. Otherwise they are unchanged, and the call costs next to
  /// nothing.
  PlaneView prepare(Device device, const Raster& raster);
  /// As above, where only these tiles of the output matter. They may overlap, and reach beyond the image.
  /// The CPU computes only what they depend on. A GPU computes every pixel, so all input must be finite.
  PlaneView prepare(Device device, const Raster& raster, std::span<const PixelTile> wanted);

  /// The pixels of the input that the wanted tiles depend on, each in one tile.
  [[nodiscard]] std::span<const PixelTile> needed_input() const { return plan_.needed(0); }
  [[nodiscard]] const LayerList& layers() const { return layers_; }
  /// The input's, unless the layers halve the size more often than they double it.
  [[nodiscard]] Raster output_raster() const { return layers_.raster(layers_.activations() - 1, raster_); }

  /// Returns the output's planes. On the CPU it uses the job's threads. On a GPU it queues one launch for
  /// each layer, and does not wait.
  PlaneView forward(const LoadedWeights& weights);

  /// Planes for the loss's gradient by the output. The caller fills them within the wanted tiles.
  PlaneView zeroed_by_output();
  /// After `forward` and `zeroed_by_output`, adds the loss's gradient by the weights to `by_weights`, which
  /// is on the device and in the order of the LayerList. On the CPU it runs on the calling thread alone. If
  /// `to_input`, it returns the gradient by the input.
  PlaneView backward(const LoadedWeights& weights, Address<float> by_weights, bool to_input = false);

 private:
  void require_fitting(const LoadedWeights& weights, Passes passes) const;

  LayerList layers_;
  Device device_ = Device::cpu;
  Raster raster_{0, 0, 0};
  bool prepared_ = false;
  std::vector<PixelTile> wanted_;
  std::vector<PixelTile> whole_images_;
  TilePlan plan_;

  PlaneStore planes_;
  PlaneStore by_output_planes_{false};
  PlaneStore by_input_planes_{false};
  PlaneView input_;
  PlaneView output_;
  PlaneView by_output_;

  InterleavedPass on_cpu_;
  PlanarPass on_gpu_;
};

}  // namespace mendfield::nn
