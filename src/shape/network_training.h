// Teaches the network to fill holes that are cut in training masks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "learn/optimiser.h"
#include "learn/training_loop.h"
#include "shape/crop_batch.h"
#include "shape/mask_set.h"

namespace mendfield::shape {

class NetworkTrainer : public learn::Trainer {
 public:
  /// It learns from the masks with these numbers, over `steps` steps.
  NetworkTrainer(const MaskSet& masks, std::span<const int> mask_numbers, int steps, std::uint64_t seed);

  [[nodiscard]] const HoleNetwork& network() const { return network_; }

  double step(int number) override;
  void store_model(ModelContents& contents) const override;
  void store_state(ModelContents& checkpoint) const override;
  void restore(const ModelContents& checkpoint) override;

 private:
  /// Of a few crops. Returns their loss.
  double compute_gradient(const Random& random, AlignedVector<float>& gradient);

  const MaskSet& masks_;
  std::span<const int> mask_numbers_;
  int steps_;
  Random random_;
  HoleNetwork network_;
  std::vector<learn::Optimiser> optimisers_;         ///< One for each layer.
  std::vector<AlignedVector<float>> gradients_;      ///< One for each part of a batch.
  std::vector<std::unique_ptr<CropBatch>> batches_;  ///< One for each thread that has worked.
};

}  // namespace mendfield::shape
