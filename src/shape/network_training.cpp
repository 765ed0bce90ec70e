// Training by Muon (Jordan and others, 2024): each layer steps along its momentum with all singular values
// set to about 1.
#include "shape/network_training.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "compute/parallel.h"
#include "shape/network_pass.h"
#include "shape/training_holes.h"

namespace mendfield::shape {
namespace {

/// A batch is summed in a fixed number of parts, so that its gradient does not depend on the thread count.
constexpr int kParts = 4;
constexpr int kCropsPerPart = 4;
constexpr float kMomentum = 0.9F;
constexpr float kLearningRate = 0.03F;

void initialise(Network& network, Random random) {
  for (const Layer& layer : network.layers) {
    const float gain = layer.skip >= 0 || &layer == &network.layers.back() ? 0.3F : 1.4F;
    const float deviation = gain / std::sqrt(static_cast<float>(layer.input_offsets.size()));
    for (float& weight : std::span(&network.weights[layer.first_weight], layer.matrix_size())) {
      weight = deviation * random.normal();
    }
  }
}

/// Five Newton-Schulz steps X <- X (a I + b S + c S^2), with S = X^T X.
void orthogonalise(AlignedVector<float>& matrix, int columns) {
  constexpr float kA = 3.4445F;
  constexpr float kB = -4.7750F;
  constexpr float kC = 2.0315F;
  const auto tall = nn::MatrixLayout::packed(static_cast<int>(matrix.size()) / columns, columns);
  const auto square = nn::MatrixLayout::packed(columns, columns);
  const double norm = std::sqrt(std::inner_product(matrix.begin(), matrix.end(), matrix.begin(), 1e-30));
  for (float& value : matrix) value *= static_cast<float>(1 / norm);
  AlignedVector<float> gram;
  AlignedVector<float> factor;
  AlignedVector<float> next;
  for (int step = 0; step < 5; ++step) {
    const auto x = tall.read(matrix.data());
    gram.assign(square.rows.size() * columns, 0);
    nn::add_product(x.transposed(), x, square.write(gram.data()));
    factor.assign(gram.size(), 0);
    nn::add_product(square.read(gram.data()), square.read(gram.data()), square.write(factor.data()));
    for (std::size_t i = 0; i < factor.size(); ++i) factor[i] = kB * gram[i] + kC * factor[i];
    for (int i = 0; i < columns; ++i) factor[i * columns + i] += kA;
    next.assign(matrix.size(), 0);
    nn::add_product(x, square.read(factor.data()), tall.write(next.data()));
    matrix.swap(next);
  }
}

void update_layer(const Layer& layer, std::span<const AlignedVector<float>> gradients, float rate,
                  std::span<float> momenta, std::span<float> weights) {
  AlignedVector<float> step(layer.weight_count());
  for (const auto& part : gradients) {
    for (std::size_t i = 0; i < step.size(); ++i) step[i] += part[layer.first_weight + i];
  }
  float* momentum = &momenta[layer.first_weight];
  for (std::size_t i = 0; i < step.size(); ++i) {
    momentum[i] = kMomentum * momentum[i] + step[i];
    step[i] += kMomentum * momentum[i];
  }
  orthogonalise(step, layer.channels);
  float* weight = &weights[layer.first_weight];
  for (std::size_t i = 0; i < step.size(); ++i) weight[i] -= rate * step[i];
}

void add_gradient_of_part(const MaskSet& masks, std::span<const int> among, const Random& random,
                          std::span<const float> transposed, NetworkPass& pass, std::span<float> gradient) {
  std::vector<Canvas> canvases(kCropsPerPart);
  std::vector<Canvas> truths(kCropsPerPart);
  std::vector<std::vector<Pixel>> unknown(kCropsPerPart);
  std::vector<Crop> crops;
  for (int i = 0; i < kCropsPerPart; ++i) {
    TrainingCrop drawn = draw_varied_crop(masks, among, random.fork(i));
    canvases[i] = std::move(drawn.canvas);
    truths[i] = std::move(drawn.truth);
    unknown[i] = unknown_pixels(canvases[i]);
    crops.push_back({&canvases[i], {0, 0}, unknown[i]});
  }
  pass.forward(crops);
  pass.backward(truths, transposed, gradient);
}

}  // namespace

Network train_network(Job& job, const MaskSet& masks, std::span<const int> among, int steps) {
  const Random random(job.seed());
  Network network(masks.class_count());
  initialise(network, random.fork(0));
  const std::size_t size = network.weights.size();
  AlignedVector<float> momenta(size);
  AlignedVector<float> transposed(size);
  std::vector<AlignedVector<float>> gradients(kParts);
  std::vector<std::unique_ptr<NetworkPass>> passes(thread_count());

  for (int step = 0; step < steps; ++step) {
    job.report("training", step, steps);
    transpose_weights(network, transposed);
    parallel_for(kParts, [&](int part) {
      auto& pass = passes[thread_index()];
      if (!pass) pass = std::make_unique<NetworkPass>(network, kCropsPerPart);
      gradients[part].assign(size, 0);
      add_gradient_of_part(masks, among, random.fork(step + 1).fork(part), transposed, *pass,
                           gradients[part]);
    });
    const float rate = kLearningRate * (1 - static_cast<float>(step) / static_cast<float>(steps));
    parallel_for(static_cast<int>(network.layers.size()),
                 [&](int k) { update_layer(network.layers[k], gradients, rate, momenta, network.weights); });
  }
  return network;
}

}  // namespace mendfield::shape
