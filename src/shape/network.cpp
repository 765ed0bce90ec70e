#include "shape/network.h"

#include <array>

#include "compute/parallel.h"
#include "shape/crop_batch.h"

namespace mendfield::shape {
namespace {

using nn::Scaling;

constexpr float kLeak = 0.15F;

/// Model files hold these layers' weights in this order.
nn::LayerList u_net(int classes) {
  nn::LayerList list(kPixelsPerCell * (classes + 1), 0, kLeak);
  const auto last = [&] { return nn::Channels{list.activations() - 1}; };
  const auto add_residual = [&] {
    list.add({"residual", list.channels(last().activation), nn::square_taps(), last()});
    return last();
  };
  const auto add_down = [&](int channels) {
    list.add({.name = "down", .outputs = channels, .taps = nn::block_taps(), .scaling = Scaling::down});
  };
  const auto add_up_to = [&](nn::Channels skip) {
    list.add({.name = "up", .outputs = list.channels(skip.activation), .skip = skip, .scaling = Scaling::up});
  };
  list.add({"first", 16, nn::square_taps()});
  const nn::Channels fine = last();
  add_down(32);
  const nn::Channels middle = add_residual();
  add_down(64);
  const nn::Channels coarse = add_residual();
  add_down(64);
  add_residual();
  add_residual();
  add_up_to(coarse);
  add_residual();
  add_up_to(middle);
  add_residual();
  add_up_to(fine);
  list.add({.name = "logits", .outputs = round_up_to_lanes(kPixelsPerCell * classes), .rectified = false});
  return list;
}

}  // namespace

HoleNetwork::HoleNetwork(int classes)
    : class_count(classes), layer_list(u_net(classes)), weights(layer_list.end_weight()) {}

Beliefs HoleNetwork::vote(const Hole& hole, int crops) const {
  // Shifts put the hole at other phases of the coarse layers, whose errors then partly cancel.
  constexpr std::array<Pixel, kCrops> kShifts = {
      {{0, 0}, {1, 5}, {-5, 2}, {4, -3}, {-2, -5}, {5, 3}, {-3, 6}, {-6, -2}}};
  constexpr std::size_t kShiftsPerTask = 4;
  const Rect& box = hole.box();
  const int count = static_cast<int>(hole.pixels().size());
  std::vector<Beliefs> votes(crops, Beliefs(count, class_count));
  parallel_ranges(crops, kShiftsPerTask, [&](std::size_t shift, std::size_t end) {
    CropBatch batch(*this);
    for (; shift < end; ++shift) {
      const Crop crop{&hole.canvas(),
                      {box.top - (kCropSide - box.height) / 2 + kShifts[shift].y,
                       box.left - (kCropSide - box.width) / 2 + kShifts[shift].x},
                      hole.pixels()};
      batch.forward({&crop, 1});
      for (int i = 0; i < count; ++i) batch.predict(0, hole.pixels()[i], votes[shift].row(i));
    }
  });
  Beliefs mean(count, class_count);
  for (const Beliefs& vote : votes) {
    for (std::size_t i = 0; i < mean.elements().size(); ++i) {
      mean.elements()[i] += vote.elements()[i] / static_cast<float>(crops);
    }
  }
  return mean;
}

}  // namespace mendfield::shape
