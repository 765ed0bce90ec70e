#include "labels/network/lessons/network_trainer.h"

#include "compute/parallel.h"

namespace mendfield::labels {

NetworkTrainer::NetworkTrainer(const Job& job, BorderNetwork start, const Curriculum& curriculum,
                               const NetworkPace& pace, std::function<void(ModelContents&)> store_rest)
    : device_(job.device()),
      random_(job.seed()),
      network_(std::move(start)),
      curriculum_(curriculum),
      pace_(pace),
      store_rest_(std::move(store_rest)) {
  constexpr int kMostParts = 16;
  const int parts = device_ == Device::cpu ? std::clamp(pace.batch / 2, 1, kMostParts) : 1;
  for (int part = 0; part < parts; ++part) parts_.emplace_back(network_.layers);
  for (const nn::Layer& layer : network_.layers.layers()) {
    // The last layer's outputs differ too much in scale to take steps of one size.
    const bool last = &layer == &network_.layers.layers().back();
    optimisers_.emplace_back(layer.name, static_cast<int>(layer.weight_count()) / layer.outputs,
                             layer.outputs, last ? learn::Rule::adam : learn::Rule::muon);
  }
}

/// A GPU takes all of a part's scenes at once. The CPU takes one at a time, which stays in its cache.
void NetworkTrainer::learn_part(int number, int part) {
  std::vector<Random> draws;
  for (int scene = part; scene < pace_.batch; scene += static_cast<int>(parts_.size()))
    draws.push_back(random_.fork(number + 1).fork(scene));
  Part& own = parts_[part];
  const Address<float> by_weights = own.by_weights.zeroed(device_, network_.weights.size() + kMaxLanes);
  const std::size_t at_once = device_ == Device::cpu ? 1 : draws.size();
  own.loss = 0;
  for (std::size_t first = 0; first < draws.size(); first += at_once)
    own.loss += own.learner.learn(curriculum_, std::span(draws).subspan(first, at_once), device_, loaded_,
                                  by_weights);
  own.gradient.resize(network_.weights.size());
  own.by_weights.download(own.gradient);
}

double NetworkTrainer::step(int number) {
  constexpr float kAdamShare = 0.1F;
  loaded_.load(device_, network_.layers, network_.weights, nn::Passes::both);
  if (parts_.size() == 1) {
    learn_part(number, 0);
  } else {
    parallel_for(static_cast<int>(parts_.size()), [&](int part) { learn_part(number, part); });
  }
  const float rate = pace_.learning_rate * learn::rate_schedule(number, pace_.steps);
  parallel_for(static_cast<int>(optimisers_.size()), [&](int k) {
    const nn::Layer& layer = network_.layers.layers()[k];
    const std::span weights = std::span(network_.weights).subspan(layer.first_weight, layer.weight_count());
    std::vector<float> sum(weights.size());
    for (const Part& part : parts_) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += part.gradient[layer.first_weight + i];
    }
    for (float& weight : weights) weight *= 1 - rate * pace_.decay;
    optimisers_[k].step(sum, k + 1 == std::ssize(optimisers_) ? kAdamShare * rate : rate, weights);
  });
  double loss = 0;
  for (const Part& part : parts_) loss += part.loss;
  return loss / pace_.batch;
}

void NetworkTrainer::store_model(ModelContents& contents) const {
  store_rest_(contents);
  network_.store(contents);
}

void NetworkTrainer::store_state(ModelContents& checkpoint) const {
  for (const learn::Optimiser& optimiser : optimisers_) optimiser.store(checkpoint);
}

void NetworkTrainer::restore(const ModelContents& checkpoint) {
  require(checkpoint.setting("layers") == network_.description, "its network has other layers");
  network_ = BorderNetwork::from(checkpoint);
  for (learn::Optimiser& optimiser : optimisers_) optimiser.restore(checkpoint);
}

}  // namespace mendfield::labels
