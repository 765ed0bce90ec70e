#include "gated/gated_field.h"

#include <algorithm>
#include <cmath>

namespace mendfield::gated {
namespace {

std::string array_name(int set, int gate, const GateMatrix& matrix) {
  return fmt::format("{}gate{}.{}", set == 0 ? "" : "coarse.", gate, matrix.name);
}

}  // namespace

GatedField GatedField::untrained(std::vector<linear::Offset> arms, Random random) {
  GatedField field{std::move(arms), {}};
  field.parameters.resize(field.set_size());
  for (int gate = 0; gate < field.gates(); ++gate) {
    for (const GateMatrix& matrix : {kMix, kSpread}) {
      for (int i = matrix.first; i < matrix.bias(); ++i) {
        field.parameters[first_parameter(gate) + i] =
            random.normal() / std::sqrt(static_cast<float>(matrix.inputs));
      }
    }
  }
  return field;
}

GatedField GatedField::from(const ModelContents& contents) {
  const auto arms = contents.get<int>("arms", {-1, 2});
  const auto allowed = [](int step) { return step >= 0 && step <= kGateReach; };
  require(arms.size() >= 4 && std::ranges::all_of(arms, allowed),
          "the gated model is damaged: it needs two or more gates, with arms of 0 to {} pixels", kGateReach);
  GatedField field;
  for (std::size_t i = 0; i < arms.size(); i += 2) field.arms.push_back({arms[i], arms[i + 1]});
  // Every array is checked before the memory for the next is taken.
  for (int set = 0; set < (contents.tensors.contains(array_name(1, 0, kMix)) ? 2 : 1); ++set) {
    for (int gate = 0; gate < field.gates(); ++gate) {
      for (const GateMatrix& matrix : kGateMatrices) {
        const auto values = contents.get<float>(array_name(set, gate, matrix), {matrix.inputs + 1, kWidth});
        field.parameters.insert(field.parameters.end(), values.begin(), values.end());
      }
    }
  }
  return field;
}

void GatedField::split() {
  if (sets() == 2) return;
  parameters.resize(2 * set_size());
  std::copy_n(parameters.begin(), set_size(), parameters.begin() + set_size());
}

std::vector<GatedField::Array> GatedField::arrays() const {
  std::vector<Array> result;
  for (int set = 0; set < sets(); ++set) {
    for (int gate = 0; gate < gates(); ++gate) {
      for (const GateMatrix& matrix : kGateMatrices) {
        result.push_back({array_name(set, gate, matrix), set, gate, matrix.inputs + 1,
                          set * set_size() + first_parameter(gate) + matrix.first});
      }
    }
  }
  return result;
}

void GatedField::store(ModelContents& contents) const {
  std::vector<int> steps;
  for (const linear::Offset arm : arms) steps.insert(steps.end(), {arm.y, arm.x});
  contents.put<int>("arms", {gates(), 2}, steps);
  for (const Array& array : arrays())
    contents.put<float>(array.name, {array.rows, kWidth},
                        std::span(parameters).subspan(array.first, array.size()));
}

}  // namespace mendfield::gated
