#include "labels/gate.h"

#include <cmath>

namespace mendfield::labels {
namespace {

enum GateOutput { kTrust, kSmoothShare, kGuidedShare, kRivalBonus, kGateOutputs };

/// Contests that go through the network together, as one row. Their activations stay in the cache.
constexpr Raster kChunk = {1, 1, 384};
/// The bonus must be able to outweigh a label map's log odds.
constexpr float kBonusScale = 3;

/// An untrained gate is nearly the plain CRF. One that began by trusting would get no gradient through mean
/// field, and would never learn how far that can move a border.
constexpr float kTrustOffset = -3;

std::string layer_name(std::size_t number) { return fmt::format("gate.{}", number); }

float sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

/// The network's outputs for one contest. The shares are s / 2 and g / 2.
struct Verdict {
  Verdict(const PlaneView& outputs, int column, bool unlabelled) {
    if (unlabelled) return;
    const auto output = [&](int channel) { return outputs.host_row(channel, 0, 0)[column]; };
    trust = sigmoid(output(kTrust) + kTrustOffset);
    smooth_share = sigmoid(output(kSmoothShare));
    guided_share = sigmoid(output(kGuidedShare));
    bonus = kBonusScale * output(kRivalBonus);
  }

  [[nodiscard]] float smooth_gain() const { return 2 * (1 - trust) * smooth_share; }
  [[nodiscard]] float guided_gain() const { return 2 * (1 - trust) * guided_share; }

  // A pixel that was given no label has nothing to trust.
  float trust = 0;
  float smooth_share = 0.5F;
  float guided_share = 0.5F;
  float bonus = 0;
};

ClassTerms stored_class_terms(const ModelContents& contents) {
  if (!contents.tensors.contains("classes")) return {};
  const auto classes = contents.get<std::int32_t>("classes", {-1});
  const std::int64_t count = std::ssize(classes);
  require(std::ranges::adjacent_find(classes, std::greater_equal()) == classes.end(),
          "the labels model is damaged: its classes do not ascend");
  return {classes, contents.get<float>("class_biases", {count}),
          contents.get<float>("class_costs", {count, count})};
}

}  // namespace

std::vector<int> ClassTerms::places_of(std::span<const std::int32_t> wanted) const {
  std::vector<int> places;
  for (const std::int32_t label : wanted) {
    const auto found = std::ranges::lower_bound(classes, label);
    places.push_back(found != classes.end() && *found == label ? static_cast<int>(found - classes.begin())
                                                               : -1);
  }
  return places;
}

std::vector<float> ClassTerms::biases_at(std::span<const int> places) const {
  std::vector<float> found;
  for (const int place : places) found.push_back(place < 0 ? 0 : biases[place]);
  return found;
}

std::vector<double> ClassTerms::costs_at(std::span<const int> places) const {
  if (std::ranges::max(places) < 0) return {};
  std::vector<double> costs;
  for (const int row : places) {
    for (const int column : places)
      costs.push_back(row < 0 || column < 0 ? 0 : extra_costs[row * classes.size() + column]);
  }
  for (std::size_t i = 0; i < costs.size(); i += places.size() + 1) costs[i] -= 1;
  return costs;
}

ClassTerms ClassTerms::with_classes(std::span<const std::int32_t> more) const {
  ClassTerms terms;
  std::ranges::set_union(classes, more, std::back_inserter(terms.classes));
  const std::vector<int> places = places_of(terms.classes);
  terms.biases = biases_at(places);
  for (const int row : places) {
    for (const int column : places) {
      terms.extra_costs.push_back(row < 0 || column < 0 ? 0 : extra_costs[row * classes.size() + column]);
    }
  }
  return terms;
}

Gate Gate::fresh(Random random) {
  constexpr int kWidth = 16;
  Gate gate = {nn::Network(kGateInputs), {}, {}};
  gate.network.add({.name = layer_name(0), .outputs = kWidth});
  gate.network.add({.name = layer_name(1), .outputs = kWidth});
  gate.network.add({.name = layer_name(2), .outputs = kGateOutputs, .rectified = false});
  gate.weights.resize(gate.network.end_weight());
  gate.network.initialise(random, gate.weights);
  for (float& weight : std::span(gate.weights).subspan(gate.network.layers().back().first_weight))
    weight /= 10;
  return gate;
}

std::optional<Gate> Gate::stored_in(const ModelContents& contents) {
  const auto has_layer = [&](std::size_t number) { return contents.tensors.contains(layer_name(number)); };
  if (!has_layer(0)) return std::nullopt;
  Gate gate = {nn::Network(kGateInputs), {}, stored_class_terms(contents)};
  for (std::size_t k = 0; has_layer(k); ++k) {
    const std::vector<std::int64_t> shape = {gate.network.channels(static_cast<int>(k)) + 1,
                                             has_layer(k + 1) ? -1 : kGateOutputs};
    const auto matrix = contents.get<float>(layer_name(k), shape);
    gate.network.add({.name = layer_name(k),
                      .outputs = static_cast<int>(std::ssize(matrix) / shape[0]),
                      .rectified = has_layer(k + 1)});
    gate.weights.insert(gate.weights.end(), matrix.begin(), matrix.end());
  }
  return gate;
}

void Gate::store(ModelContents& contents) const {
  for (const nn::Layer& layer : network.layers()) {
    contents.put<float>(layer.name, {layer.rows(), layer.outputs},
                        std::span(weights).subspan(layer.first_weight, layer.weight_count()));
  }
  const std::int64_t count = std::ssize(class_terms.classes);
  if (count == 0) return;
  contents.put<std::int32_t>("classes", {count}, class_terms.classes);
  contents.put<float>("class_biases", {count}, class_terms.biases);
  contents.put<float>("class_costs", {count, count}, class_terms.extra_costs);
}

GatePass::GatePass(const Gate& gate, std::span<const float> shifts)
    : gate_(gate), shifts_(shifts), activations_(gate.network.activations()), by_activations_(activations_) {
  store_.lay_out(Device::cpu, [&] {
    for (int k = 0; k < gate.network.activations(); ++k) {
      activations_[k] = store_.take(kChunk, gate.network.channels(k), 1);
      by_activations_[k] = store_.take(kChunk, gate.network.channels(k), 1);
    }
  });
}

Sweep GatePass::run_network(const Contests& contests, int first) {
  const Sweep sweep(Device::cpu, {1, 1, std::min(kChunk.width, contests.count() - first)});
  for (int k = 0; k < kGateInputs; ++k) {
    const std::span features(&contests.features[k * contests.pitch + first], sweep.raster().width);
    std::ranges::transform(features, activations_[0].host_row(k, 0, 0),
                           [shift = shifts_.empty() ? 0 : shifts_[k]](float value) { return value + shift; });
  }
  gate_.network.forward(sweep, Address(gate_.weights.data()), activations_);
  return sweep;
}

void GatePass::forward(const Contests& contests, std::span<const float> biases,
                       const GateTerms<float>& terms) {
  const std::size_t labels = contests.labels;
  std::fill_n(terms.smooth_gains, contests.points, 0.0F);
  std::fill_n(terms.guided_gains, contests.points, 0.0F);
  for (std::size_t at = 0; at < contests.points * labels; at += labels) {
    for (std::size_t l = 0; l < labels; ++l) terms.energies[at + l] = -contests.given[at + l] - biases[l];
  }
  for (int first = 0; first < contests.count(); first += kChunk.width) {
    const int count = run_network(contests, first).raster().width;
    for (int column = 0; column < count; ++column) {
      const Contests::Contest& contest = contests.list[first + column];
      const Verdict verdict(activations_.back(), column, contest.unlabelled);
      const float* given = &contests.given[contest.point * labels];
      const float* plain = &contests.plain[(first + column) * labels];
      const float* pulls = &contests.pulls[(first + column) * labels];
      float* energies = &terms.energies[contest.point * labels];
      for (std::size_t l = 0; l < labels; ++l) {
        energies[l] -= (1 - verdict.trust) * (plain[l] - given[l]) + verdict.guided_gain() * pulls[l];
      }
      energies[contest.rival] -= verdict.bonus;
      terms.smooth_gains[contest.point] = verdict.smooth_gain();
      terms.guided_gains[contest.point] = verdict.guided_gain();
    }
  }
}

void GatePass::backward(const Contests& contests, const GateTerms<const float>& by_terms, float* by_weights) {
  const std::size_t labels = contests.labels;
  std::vector<float> transposed(gate_.weights.size());
  gate_.network.transpose(gate_.weights, transposed);
  for (int first = 0; first < contests.count(); first += kChunk.width) {
    const Sweep sweep = run_network(contests, first);
    for (const PlaneView& view : by_activations_)
      std::fill_n(view.host_row(0, 0, 0), view.channels * view.channel_stride, 0.0F);
    for (int column = 0; column < sweep.raster().width; ++column) {
      const Contests::Contest& contest = contests.list[first + column];
      if (contest.unlabelled) continue;
      const Verdict verdict(activations_.back(), column, false);
      const float* by_energies = &by_terms.energies[contest.point * labels];
      float by_distrust = 0;
      float by_guided = by_terms.guided_gains[contest.point];
      for (std::size_t l = 0, at = (first + column) * labels; l < labels; ++l, ++at) {
        by_distrust -= by_energies[l] * (contests.plain[at] - contests.given[contest.point * labels + l]);
        by_guided -= by_energies[l] * contests.pulls[at];
      }
      // By the logarithms of the gains, which are products of sigmoids.
      const float by_log_smooth = by_terms.smooth_gains[contest.point] * verdict.smooth_gain();
      const float by_log_guided = by_guided * verdict.guided_gain();
      const auto by_output = [&](int channel) -> float& {
        return by_activations_.back().host_row(channel, 0, 0)[column];
      };
      by_output(kTrust) =
          -verdict.trust * (by_distrust * (1 - verdict.trust) + by_log_smooth + by_log_guided);
      by_output(kSmoothShare) = by_log_smooth * (1 - verdict.smooth_share);
      by_output(kGuidedShare) = by_log_guided * (1 - verdict.guided_share);
      by_output(kRivalBonus) = -kBonusScale * by_energies[contest.rival];
    }
    gate_.network.backward(sweep, Address<const float>(transposed.data()), activations_,
                           {by_activations_, Address(by_weights)});
  }
}

}  // namespace mendfield::labels
