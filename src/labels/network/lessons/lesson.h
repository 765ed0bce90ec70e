// The gradient of the network's loss on some scenes. Each is refined at a quarter and at half of its
// size, and then a part of it at its full size, starting from what the pass before found.
#pragma once

#include "labels/network/host_planes.h"
#include "labels/network/lessons/scenes.h"
#include "nn/runner.h"

namespace mendfield::labels {

/// It keeps its memory from one lesson to the next.
class Learner {
 public:
  explicit Learner(const nn::LayerList& layers) : runner_(layers) {}

  /// Draws a scene for each of `draws`, and adds to `by_weights`. Returns the sum of the scenes' losses.
  double learn(const Curriculum& curriculum, std::span<const Random> draws, Device device,
               const nn::LoadedWeights& weights, Address<float> by_weights);

 private:
  struct Exercise;

  /// One pass over all exercises, forwards and backwards. `pose` sets an exercise.
  double practise(std::span<Exercise> exercises, int side, FunctionRef<void(Exercise&)> pose, Device device,
                  const nn::LoadedWeights& weights, Address<float> by_weights);

  nn::Runner runner_;
  HostPlanes input_;
  HostPlanes output_;
  HostPlanes by_output_;
};

}  // namespace mendfield::labels
