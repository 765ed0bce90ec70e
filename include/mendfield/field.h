// The Field of Experts over intensity and depth (Herrera, Kannala, Sturm and Heikkilä, 2013): learning it,
// drawing from it, and looking inside it.
#pragma once

#include <span>
#include <vector>

#include "mendfield/example.h"

namespace mendfield {

struct FieldTrainingOptions {
  int filters = 8;
  int filter_size = 3;  ///< Filters are square, with 2 to 7 pixels a side.
  int steps = 3000;
  int batch = 16;  ///< Patches per step.
  int patch_size = 40;
  int sweeps = 1;  ///< Gibbs sweeps per step: the k of k-step contrastive divergence.
  double learning_rate = 0.01;
  CheckpointOptions checkpoint{};
  RunOptions run{};
};

/// Learns by contrastive divergence. The model has the channels that the examples have.
TrainingResult train_field(std::span<const Example> examples, const FieldTrainingOptions& options = {});

struct SampleOptions {
  int sweeps = 100;
  RunOptions run{};
};

/// In the model's own units, around mid-grey. A channel that the model lacks is empty.
struct FieldSample {
  Image<float> intensity;
  Image<float> depth;  ///< Inverse depth.
  Summary summary;
};

/// One draw from the prior.
FieldSample sample_field(const Model& model, int height, int width, const SampleOptions& options = {});

/// One expert: phi(r) = sum over j of weights[j] N(r; 0, variances[j]), r being the filters' summed response.
struct Expert {
  Image<float> intensity_filter;  ///< Empty if the model lacks the channel.
  Image<float> depth_filter;
  std::vector<double> weights;
  std::vector<double> variances;
};

std::vector<Expert> experts_of(const Model& model);

}  // namespace mendfield
