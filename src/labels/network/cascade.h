// Refines one label in passes, each at twice the size of the one before, and only near its borders.
#pragma once

#include <deque>

#include "labels/network/border_network.h"
#include "labels/network/host_planes.h"
#include "labels/network/pass.h"
#include "nn/tiled_runner.h"

namespace mendfield::labels {

/// What a label's size and resolution ask of the passes.
struct LabelScale {
  /// `given` is the label's leads in a box of an image, both perhaps shrunk. `cell` is the size of the cells
  /// that they were drawn in, in the photo's pixels, or 0. Their own shape may show a larger one.
  static LabelScale of(const Plane& given, Offset image_size, int shrunk_by, double cell);

  int halvings = 1;       ///< For the first pass, so that the errors span a few pixels there.
  int largest_speck = 0;  ///< In pixels. A thin label has none, since its own pieces are small.
};

/// A photo at each size that has been asked for.
class PhotoPyramid {
 public:
  explicit PhotoPyramid(Colors colors) : smallest_(std::move(colors)) {}

  const PassPhoto& at(int halvings);

 private:
  Colors smallest_;
  std::deque<PassPhoto> photos_;
};

/// One label in a box of a photo.
struct LabelPlanes {
  Offset corner;  ///< It is a multiple of every pass's pixels.
  Plane given;
  Plane logits{};   ///< What the last pass found, at that pass's size. Empty before the first.
  Plane opacity{};  ///< As logits, if it was asked for.
};

/// It refers to the network.
class Cascade {
 public:
  Cascade(const LoadedNetwork& network, Device device);
  Cascade(Cascade&&) = delete;
  ~Cascade();

  /// Runs the passes from `halvings` down to the photo's size. If there are logits already, they are those of
  /// a pass at half the first one's size.
  void refine(PhotoPyramid& photos, int halvings, bool with_opacity, LabelPlanes& label);

  /// The output pixels of all passes so far.
  [[nodiscard]] std::int64_t visited_pixels() const { return visited_pixels_; }

 private:
  void run_pass(const PassPhoto& photo, Offset corner, const Plane& given, bool with_opacity,
                LabelPlanes& label);

  const LoadedNetwork& network_;
  Device device_;
  nn::LoadedWeights on_gpu_;
  std::unique_ptr<nn::TiledRunner> runner_;
  HostPlanes input_;
  HostPlanes output_;
  std::int64_t visited_pixels_ = 0;
};

}  // namespace mendfield::labels
