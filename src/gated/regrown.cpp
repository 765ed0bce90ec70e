// Carries a model's weights over to another description.
#include <algorithm>

#include "gated/gated_field.h"

namespace mendfield::gated {
namespace {

const StageDescription* forebear_of(const Pipeline& pipeline, std::size_t index, Input input,
                                    const Description& old) {
  const bool is_new = !old.has(input);
  const Pipeline& stages = old.pipeline(is_new ? stand_in_for(input) : input);
  if (is_new) return index < stages.size() ? &stages[index] : nullptr;
  const auto found = std::ranges::find(stages, pipeline[index].name, &StageDescription::name);
  return found != stages.end() ? &*found : nullptr;
}

/// Where the old gate reads what the new one has in this channel of its input, or -1.
int old_input_channel(const StageDescription& stage, const StageDescription& old, int channel) {
  if (const int state = channel - stage.features.channels; state >= 0)
    return state < old.state_inputs ? old.features.channels + state : -1;
  int listed = stage.features.count - 1;
  while (stage.features.first_channels.at(listed) > channel) --listed;
  for (int i = 0; i < old.features.count; ++i) {
    if (old.features.features.at(i) == stage.features.features.at(listed))
      return old.features.first_channels.at(i) + channel - stage.features.first_channels.at(listed);
  }
  return -1;
}

/// A layer's rows are its inputs for each tap, and then its biases. New outputs keep their first weights.
void carry_over(const StageDescription& stage, int k, const StageDescription& old_stage,
                std::span<const float> old_weights, std::span<float> weights) {
  const nn::Layer& layer = stage.gate.layers()[k];
  const auto old = std::ranges::find(old_stage.gate.layers(), layer.name, &nn::Layer::name);
  const auto old_k = static_cast<int>(old - old_stage.gate.layers().begin());
  if (old == old_stage.gate.layers().end() || old->taps.count != layer.taps.count || (old_k == 0) != (k == 0))
    return;
  const int inputs = stage.gate.channels(k);
  const int old_inputs = old_stage.gate.channels(old_k);
  for (int row = 0; row < layer.rows(); ++row) {
    const int channel = k == 0 ? old_input_channel(stage, old_stage, row % inputs) : row % inputs;
    const int old_row = row + 1 == layer.rows()                ? old->rows() - 1
                        : channel < 0 || channel >= old_inputs ? -1
                                                               : row / inputs * old_inputs + channel;
    for (int column = 0; column < std::min(layer.outputs, old->outputs); ++column) {
      weights[layer.first_weight + std::size_t{1} * row * layer.outputs + column] =
          old_row < 0 ? 0 : old_weights[old->first_weight + std::size_t{1} * old_row * old->outputs + column];
    }
  }
}

}  // namespace

GatedField GatedField::regrown(Description description, const GatedField& start, Random random) {
  GatedField field = untrained(std::move(description), random);
  for (const Input input : kInputs) {
    const Pipeline& pipeline = field.description.pipeline(input);
    for (std::size_t i = 0; i < pipeline.size(); ++i) {
      const StageDescription* old = forebear_of(pipeline, i, input, start.description);
      for (int k = 0; old != nullptr && k + 1 < pipeline[i].gate.activations(); ++k)
        carry_over(pipeline[i], k, *old, start.weights, field.weights);
    }
  }
  return field;
}

}  // namespace mendfield::gated
