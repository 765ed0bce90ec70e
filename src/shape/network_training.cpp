#include "shape/network_training.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "compute/parallel.h"
#include "shape/training_holes.h"

namespace mendfield::shape {
namespace {

/// A batch is summed in a fixed number of parts, so that its gradient does not depend on the thread count.
constexpr int kParts = 4;
constexpr int kCropsPerPart = 4;
constexpr float kLearningRate = 0.03F;
constexpr const char* kUnroundedWeights = "unrounded_network_weights";

}  // namespace

NetworkTrainer::NetworkTrainer(const MaskSet& masks, std::span<const int> mask_numbers, int steps,
                               std::uint64_t seed)
    : masks_(masks),
      mask_numbers_(mask_numbers),
      steps_(steps),
      random_(seed),
      network_(masks.class_count()),
      gradients_(kParts),
      batches_(thread_count()) {
  Random start = random_.fork(0);
  network_.layer_list.initialise(start, network_.weights);
  network_.load(nn::Passes::both);
  for (const nn::Layer& layer : network_.layers()) {
    optimisers_.emplace_back(fmt::format("{}.{}", optimisers_.size(), layer.name),
                             static_cast<int>(layer.weight_count()) / layer.outputs, layer.outputs,
                             learn::Rule::muon);
  }
}

double NetworkTrainer::compute_gradient(const Random& random, AlignedVector<float>& gradient) {
  std::array<Canvas, kCropsPerPart> canvases;
  std::array<Canvas, kCropsPerPart> truths;
  std::array<std::vector<Pixel>, kCropsPerPart> unknown;
  std::array<Crop, kCropsPerPart> crops{};
  for (int i = 0; i < kCropsPerPart; ++i) {
    TrainingCrop drawn = draw_varied_crop(masks_, mask_numbers_, random.fork(i));
    canvases[i] = std::move(drawn.canvas);
    truths[i] = std::move(drawn.truth);
    unknown[i] = unknown_pixels(canvases[i]);
    crops[i] = {&canvases[i], {0, 0}, unknown[i]};
  }
  auto& batch = batches_[thread_index()];
  if (!batch) batch = std::make_unique<CropBatch>(network_);
  gradient.assign(network_.weights.size(), 0);
  batch->forward(crops);
  return batch->backward(truths, gradient);
}

double NetworkTrainer::step(int number) {
  std::array<double, kParts> losses{};
  parallel_for(kParts, [&](int part) {
    losses[part] = compute_gradient(random_.fork(number + 1).fork(part), gradients_[part]);
  });
  const float rate = kLearningRate * (1 - static_cast<float>(number) / static_cast<float>(steps_));
  parallel_for(static_cast<int>(optimisers_.size()), [&](int k) {
    const nn::Layer& layer = network_.layers()[k];
    const std::span sum(&gradients_[0][layer.first_weight], layer.weight_count());
    for (const auto& part : std::span(gradients_).subspan(1)) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += part[layer.first_weight + i];
    }
    optimisers_[k].step(sum, rate, {&network_.weights[layer.first_weight], sum.size()});
  });
  network_.load(nn::Passes::both);
  return std::accumulate(losses.begin(), losses.end(), 0.0) / (kParts * kCropsPerPart);
}

void NetworkTrainer::store_model(ModelContents& contents) const {
  contents.put<float>(kUnroundedWeights, {std::ssize(network_.weights)}, network_.weights);
}

void NetworkTrainer::store_state(ModelContents& checkpoint) const {
  for (const learn::Optimiser& optimiser : optimisers_) optimiser.store(checkpoint);
}

void NetworkTrainer::restore(const ModelContents& checkpoint) {
  std::ranges::copy(checkpoint.get<float>(kUnroundedWeights, {std::ssize(network_.weights)}),
                    network_.weights.begin());
  network_.load(nn::Passes::both);
  for (learn::Optimiser& optimiser : optimisers_) optimiser.restore(checkpoint);
}

}  // namespace mendfield::shape
