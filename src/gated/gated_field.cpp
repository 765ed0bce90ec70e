#include "gated/gated_field.h"

#include <algorithm>

#include "gated/format_1/description.h"
#include "gated/solver.h"

namespace mendfield::gated {

GatedField GatedField::untrained(Description description, Random random) {
  GatedField field{std::move(description), {}};
  field.weights.resize(field.description.weight_count);
  for (const Input input : kInputs) {
    for (const StageDescription& stage : field.description.pipeline(input)) {
      stage.gate.initialise(random, field.weights);
      const nn::Layer& last = stage.gate.layers().back();
      const int first_state =
          stage.state.activation + 1 == stage.gate.activations() ? stage.state.first : last.outputs;
      for (int row = 0; row < last.rows(); ++row) {
        std::fill_n(&field.weights[last.first_weight + std::size_t{1} * row * last.outputs], first_state,
                    0.0F);
      }
      // A coarse measurement says little about one pixel, so its trust starts low.
      if (is_coarse(input) && stage.outputs.trust >= 0) {
        field.weights[stage.gate.end_weight() - last.outputs + stage.outputs.trust] = -1.5F;
      }
    }
  }
  return field;
}

GatedField GatedField::from(const ModelContents& contents) {
  if (!contents.settings.contains("description")) return from(*format_1::upgrade(contents));
  GatedField field{Description::parse(contents.setting("description")), {}};
  // Every array is checked before the memory for the next is taken.
  for (const Matrix& matrix : field.matrices()) {
    const auto values = contents.get<float>(matrix.name, {matrix.rows, matrix.columns});
    field.weights.insert(field.weights.end(), values.begin(), values.end());
  }
  return field;
}

void GatedField::store(ModelContents& contents) const {
  contents.format = Description::kFormat;
  contents.settings["description"] = description.text;
  for (const Matrix& matrix : matrices()) {
    contents.put<float>(matrix.name, {matrix.rows, matrix.columns},
                        std::span(weights).subspan(matrix.first, matrix.size()));
  }
}

std::vector<GatedField::Matrix> GatedField::matrices() const {
  std::vector<Matrix> all;
  for (const Input input : kInputs) {
    for (const StageDescription& stage : description.pipeline(input)) {
      for (const nn::Layer& layer : stage.gate.layers()) {
        all.push_back(
            {stage.name + '.' + layer.name, input, layer.rows(), layer.outputs, layer.first_weight});
      }
    }
  }
  return all;
}

void LoadedField::load(const GatedField& field, Device device, bool for_training) {
  require(device == Device::cpu || field.description.solver->runs_on_gpu,
          "this model's solver, '{}', has no CUDA path; use the default model, or the CPU",
          field.description.solver->name);
  description_ = &field.description;
  weights_.upload(device, field.weights);
  if (!for_training) return;
  scratch_.resize(field.weights.size());
  for (const Pipeline& pipeline : field.description.pipelines) {
    for (const StageDescription& stage : pipeline) stage.gate.transpose(field.weights, scratch_);
  }
  transposed_.upload(device, scratch_);
}

}  // namespace mendfield::gated
