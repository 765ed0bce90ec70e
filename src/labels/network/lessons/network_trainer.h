// Gradient descent on the border network.
#pragma once

#include <deque>

#include "labels/network/border_network.h"
#include "labels/network/lessons/lesson.h"
#include "learn/optimiser.h"
#include "learn/training_loop.h"

namespace mendfield::labels {

struct NetworkPace {
  int steps = 0;
  int batch = 0;
  float learning_rate = 0;
  /// Each step takes this share of its rate off the weights. A network that is only adapted has none.
  float decay = 0;
};

/// It refers to the curriculum.
class NetworkTrainer final : public learn::Trainer {
 public:
  /// `store_rest` adds what a label model holds besides its network.
  NetworkTrainer(const Job& job, BorderNetwork start, const Curriculum& curriculum, const NetworkPace& pace,
                 std::function<void(ModelContents&)> store_rest);

  double step(int number) override;
  void store_model(ModelContents& contents) const override;
  void store_state(ModelContents& checkpoint) const override;
  void restore(const ModelContents& checkpoint) override;

  [[nodiscard]] const BorderNetwork& network() const { return network_; }

 private:
  /// A batch is summed in a fixed number of parts, so that its gradient does not depend on the thread count.
  struct Part {
    explicit Part(const nn::LayerList& layers) : learner(layers) {}

    Learner learner;
    DeviceBuffer<float> by_weights;
    std::vector<float> gradient;
    double loss = 0;
  };

  void learn_part(int number, int part);

  Device device_;
  Random random_;
  BorderNetwork network_;
  const Curriculum& curriculum_;
  NetworkPace pace_;
  std::function<void(ModelContents&)> store_rest_;
  nn::LoadedWeights loaded_;
  std::deque<Part> parts_;
  std::vector<learn::Optimiser> optimisers_;
};

}  // namespace mendfield::labels
