#include "gated/format_1/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace mendfield::gated::format_1 {
namespace {

std::string describe_gate(std::string_view prefix, int gate, int gates, const int* arm) {
  const bool predicts_errors = gate + 1 == gates;
  return fmt::format(
      R"({{"name": "{}gate{}", "masked": true, "state_inputs": 16,
           "features": ["step_sizes", "near_steps", "far_steps", "like_steps", "departure", "near_colours",
                        "colours_across", "far_colours", "like_support", "chroma_gradient", "{}", "is_exact",
                        "noise", "gap", {}, "ratio", "lacks_photo", "is_metric"],
           "layers": [{{"name": "mix", "outputs": 16}},
                      {{"name": "spread", "outputs": 16, "cross": [{}, {}], "skip": {{"activation": 0, "first": 48}}}},
                      {{"name": "read", "outputs": 16, "rectified": false}}],
           {}}})",
      prefix, gate, predicts_errors ? "level" : "brightness",
      predicts_errors ? R"("unevenness", "walk_variance")" : R"("slopes", "slope_trust")", arm[0], arm[1],
      predicts_errors
          ? R"("outputs": ["error"], "solver": "none")"
          : fmt::format(R"("outputs": ["edges", "tilt", "gain", "keep"], "solver": "multigrid", "steps": 4,
                                       "state": {{"activation": 2, "channels": 16}}, "steps_cut_edges": {},
                                       "clamps_ringing": {})",
                        gate > 0, gate + 2 == gates && prefix.empty()));
}

std::string describe_gates(const ModelContents& contents) {
  const auto arms = contents.get<int>("arms", {-1, 2});
  const int gates = static_cast<int>(arms.size() / 2);
  const auto describe = [&](std::string_view prefix) {
    std::vector<std::string> stages(gates);
    for (int gate = 0; gate < gates; ++gate)
      stages[gate] = describe_gate(prefix, gate, gates, &arms[std::size_t{2} * gate]);
    return fmt::to_string(fmt::join(stages, ","));
  };
  return fmt::format(R"({{"levels": "percentiles", "edges": "soft", "pixels": [{}], "coarse": [{}]}})",
                     describe(""), describe("coarse."));
}

}  // namespace

std::shared_ptr<const ModelContents> upgrade(const ModelContents& contents) {
  auto upgraded = std::make_shared<ModelContents>(contents.kind);
  upgraded->settings["description"] = describe_gates(contents);
  upgraded->tensors = contents.tensors;
  if (contents.tensors.contains("coarse.gate0.mix")) return upgraded;
  for (const auto& [name, tensor] : contents.tensors) upgraded->tensors["coarse." + name] = tensor;
  return upgraded;
}

}  // namespace mendfield::gated::format_1
