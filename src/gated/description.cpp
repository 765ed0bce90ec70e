#include "gated/description.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <set>

#include "core/check.h"
#include "gated/format_2/description.h"
#include "gated/solver.h"

namespace mendfield::gated {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostStages = 32;
constexpr std::size_t kMostLayers = 16;

struct OutputInfo {
  std::string_view name;
  int Outputs::*first;
  int channels;
};
constexpr std::array<OutputInfo, 11> kOutputs = {{{"edges", &Outputs::edges, 8},
                                                  {"tilt", &Outputs::tilt, 2},
                                                  {"gain", &Outputs::gain, 1},
                                                  {"keep", &Outputs::keep, 1},
                                                  {"choice", &Outputs::choice, 9},
                                                  {"shift", &Outputs::shift, 1},
                                                  {"anchor", &Outputs::anchor, 1},
                                                  {"trust", &Outputs::trust, 1},
                                                  {"focus", &Outputs::focus, 2},
                                                  {"error", &Outputs::error, 2},
                                                  {"follow", &Outputs::follow, 1}}};

void require_keys(const Json& object, std::initializer_list<std::string_view> known) {
  require(object.is_object(), "{} is not an object", object.dump().substr(0, 40));
  for (const auto& item : object.items()) {
    require(std::ranges::count(known, item.key()) > 0, "the key '{}' is unknown", item.key());
  }
}

int whole_number(const Json& value, std::string_view name, int least, int most) {
  require(value.is_number_integer() && value >= least && value <= most,
          "{} must be a whole number from {} to {}", name, least, most);
  return value.get<int>();
}
int number_at(const Json& object, const char* key, int least, int most, int otherwise) {
  return whole_number(object.value(key, Json(otherwise)), key, least, most);
}
Offset offset_at(const Json& object, const char* key, int least) {
  return {whole_number(object.at(key).at(0), key, least, kMargin),
          whole_number(object.at(key).at(1), key, least, kMargin)};
}

/// The place of the key's value among `names`.
int choice_at(const Json& object, const char* key, std::initializer_list<std::string_view> names) {
  const auto value = object.at(key).get<std::string>();
  const auto* found = std::ranges::find(names, value);
  require(found != names.end(), "'{}' is no known choice of {}", value, key);
  return static_cast<int>(found - names.begin());
}

nn::Channels channels_at(const Json& object) {
  return {number_at(object, "activation", 0, kMostLayers, 0),
          number_at(object, "first", 0, nn::kMaxChannels, 0)};
}

nn::Layer parse_layer(const Json& json) {
  require_keys(json, {"name", "outputs", "square", "cross", "skip", "rectified"});
  nn::Layer layer{json.at("name").get<std::string>(), number_at(json, "outputs", 1, nn::kMaxChannels, 0)};
  if (json.contains("square")) layer.taps = nn::square_taps(number_at(json, "square", 1, kMargin, 1));
  if (json.contains("cross")) layer.taps = nn::cross_taps(offset_at(json, "cross", 0));
  if (json.contains("skip")) layer.skip = channels_at(json.at("skip"));
  layer.rectified = json.value("rectified", true);
  return layer;
}

void parse_gate(const Json& json, std::size_t first_weight, StageDescription& stage) {
  stage.state_inputs = number_at(json, "state_inputs", 0, nn::kMaxChannels, 0);
  for (const auto& name : json.at("features").get<std::vector<std::string>>()) {
    const auto* info = std::ranges::find(kFeatures, name, &FeatureInfo::name);
    require(info != kFeatures.end(), "the feature '{}' is unknown; upgrade mendfield", name);
    const auto feature = static_cast<Feature>(info - kFeatures.begin());
    require(!stage.features.has(feature), "the feature '{}' is listed twice", name);
    stage.features.add(feature);
  }
  stage.gate = nn::Network(stage.features.channels + stage.state_inputs, first_weight);
  require(!json.at("layers").empty() && json.at("layers").size() <= kMostLayers,
          "a gate needs 1 to {} layers", kMostLayers);
  for (const Json& layer : json.at("layers")) stage.gate.add(parse_layer(layer));

  int used = 0;
  for (const auto& name : json.at("outputs").get<std::vector<std::string>>()) {
    const auto* info = std::ranges::find(kOutputs, name, &OutputInfo::name);
    require(info != kOutputs.end(), "the output '{}' is unknown; upgrade mendfield", name);
    stage.outputs.*info->first = std::exchange(used, used + info->channels);
  }
  require(used <= stage.gate.layers().back().outputs,
          "its outputs need {} channels, and its last layer has {}", used,
          stage.gate.layers().back().outputs);
  if (!json.contains("state")) return;
  stage.state = channels_at(json.at("state"));
  stage.state_channels = number_at(json.at("state"), "channels", 1, nn::kMaxChannels, 0);
  require(stage.state.activation > 0 && stage.state.activation < stage.gate.activations() &&
              stage.state.first + stage.state_channels <= stage.gate.channels(stage.state.activation),
          "its state names channels that no layer gives");
}

StageDescription parse_stage(const Json& json, std::size_t first_weight) {
  require_keys(
      json, {"name", "scale", "ring", "features", "state_inputs", "layers", "masked", "outputs", "state",
             "steps", "tolerance", "steps_cut_edges", "clamps_ringing", "least_bend", "frees_rims", "grids"});
  StageDescription stage;
  stage.name = json.at("name").get<std::string>();
  const auto scale = static_cast<unsigned>(number_at(json, "scale", 1, 64, 1));
  require(std::has_single_bit(scale), "its scale is {}, and must be a power of two", scale);
  stage.halvings = std::countr_zero(scale);
  if (json.contains("ring")) stage.ring = offset_at(json, "ring", 1);
  stage.masked = json.value("masked", false);
  stage.least_bend = json.value("least_bend", 0.0F);
  stage.frees_rims = json.value("frees_rims", false);
  stage.grids = number_at(json, "grids", 1, 32, 1);
  parse_gate(json, first_weight, stage);
  if (json.contains("steps")) stage.steps = number_at(json, "steps", 2, 1000, 0);
  stage.tolerance = json.value("tolerance", stage.tolerance);
  stage.steps_cut_edges = json.value("steps_cut_edges", true);
  stage.clamps_ringing = json.value("clamps_ringing", false);
  return stage;
}

void check_refining(const StageDescription& stage, const StageDescription* before) {
  require(stage.least_bend > 0 && stage.masked && stage.solves() && before != nullptr,
          "least_bend must be positive, and needs steps, a mask and a stage before");
  require(
      before->least_bend > 0 || before->outputs.error >= 0,
      "least_bend needs the output 'error' in the stage before, for the pixels that are left as they are");
  require(!stage.features.has(Feature::gap) && !stage.features.has(Feature::departure),
          "a stage with least_bend has no first guess for 'gap' or 'departure'");
}

/// `before` is null at the first stage.
void check_stage(const StageDescription& stage, const StageDescription* before, Input input) {
  const bool coarse = is_coarse(input);
  const auto has = [&](Feature feature) { return stage.features.has(feature); };
  const bool has_trust = stage.outputs.trust >= 0;
  require(stage.solves() ? stage.outputs.edges >= 0 : before != nullptr,
          "a stage needs steps and the output 'edges', unless it is a last one that predicts errors");
  require(has_trust || stage.outputs.anchor < 0, "an anchor needs a trust");
  require(has_trust || coarse || stage.halvings == 0,
          "a stage for pixels needs a trust to work at another scale");
  require(!stage.masked || stage.halvings == 0, "only a stage at scale 1 can be masked");
  require(!has(Feature::like_support) || has(Feature::like_steps), "'like_support' needs 'like_steps'");
  require(!coarse || !(has(Feature::near_misfits) || has(Feature::extreme_misfits) || has(Feature::coverage)),
          "it has a feature that coarse measurements lack");
  require(input == Input::guided ||
              !(stage.outputs.follow >= 0 || has(Feature::guess_steps) || has(Feature::strains)),
          "it has a feature or an output that needs a guess");
  if (stage.least_bend != 0) check_refining(stage, before);
  if (before == nullptr) return;
  require(before->least_bend == 0 || before->least_bend == stage.least_bend,
          "it needs the least_bend of the stage before");
  require(before->solves(), "only the last stage can go without steps");
  require(!stage.solves() || has_trust == (before->outputs.trust >= 0), "all stages need a trust, or none");
  require(before->halvings == stage.halvings || before->halvings == stage.halvings + 1,
          "its scale must be that of the stage before, or half of it");
  require(stage.state_inputs == before->state_channels,
          "it reads {} channels of state, and the stage before leaves {}", stage.state_inputs,
          before->state_channels);
}

Pipeline parse_pipeline(const Json& stages, Input input, Description& description) {
  constexpr std::array kNames = {"pixels",  "coarse input", "guided pixels",
                                 "repairs", "disparities",  "coarse disparities"};
  const bool coarse = is_coarse(input);
  require(stages.is_array() && !stages.empty() && stages.size() <= kMostStages, "it needs 1 to {} stages",
          kMostStages);
  Pipeline pipeline;
  for (const Json& json : stages) {
    try {
      StageDescription stage = parse_stage(json, description.weight_count);
      check_stage(stage, pipeline.empty() ? nullptr : &pipeline.back(), input);
      require(stage.least_bend == 0 || description.solver->refines, "only multigrid takes a least_bend");
      description.solver->check(stage, coarse, description.is_logarithmic(coarse));
      description.weight_count = stage.gate.end_weight();
      pipeline.push_back(std::move(stage));
    } catch (const InvalidInput& error) {
      refuse("in stage {} for {}, {}", pipeline.size(), kNames.at(static_cast<int>(input)), error.what());
    }
  }
  require(pipeline.back().halvings == 0 && pipeline.back().outputs.error >= 0,
          "the last stage must work at scale 1, and have the output 'error'");
  return pipeline;
}

}  // namespace

Input Description::input_for(const Conditions& conditions, bool coarse, bool has_guess) const {
  if (!coarse && has_guess) return Input::guided;
  if (!coarse && conditions.repair && has(Input::repair)) return Input::repair;
  const Input plain = coarse ? Input::coarse : Input::pixels;
  return !conditions.metric && has(for_disparities(plain)) ? for_disparities(plain) : plain;
}

Description Description::parse(std::string_view text) try {
  Json json = Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    require(depth <= 8, "it is nested too deeply");
    return true;
  });
  if (!json.contains("format")) format_2::upgrade(json);
  require(json.at("format") == kFormat,
          "it has format {}, and this release reads up to {}; upgrade mendfield", json.at("format").dump(),
          kFormat);
  require_keys(json, {"format", "solver", "levels", "coarse_levels", "edges", "strips", "strips_pixels",
                      "flattens", "refills", "hides_strays", "widens", "defers_wide_ranges", "pixels",
                      "coarse", "guided", "repair", "disparity", "coarse_disparity"});
  Description description;
  description.solver = &solver_named(json.at("solver").get<std::string>());
  description.logarithmic = choice_at(json, "levels", {"percentiles", "logarithm"}) == 1;
  description.logarithmic_when_coarse = choice_at(json, "coarse_levels", {"percentiles", "logarithm"}) == 1;
  description.sharp = choice_at(json, "edges", {"soft", "sharp"}) == 1;
  description.strips = json.value("strips", false);
  description.strips_pixels = json.value("strips_pixels", false);
  description.flattens = json.value("flattens", false);
  description.refills = json.value("refills", false);
  description.hides_strays = json.value("hides_strays", false);
  description.widens = json.value("widens", false);
  description.defers_wide_ranges = json.value("defers_wide_ranges", false);
  for (std::size_t i = 0; i < kInputs.size(); ++i) {
    const std::string key(kInputNames.at(i));
    if (kInputs.at(i) == stand_in_for(kInputs.at(i)) || json.contains(key))
      description.pipelines.at(i) = parse_pipeline(json.at(key), kInputs.at(i), description);
  }
  require(!description.has(Input::disparity) ||
              description.can_repair() == (description.pipeline(Input::disparity).front().outputs.trust >= 0),
          "stages for disparities need a trust just if those for pixels have one");
  require(!description.has(Input::repair) ||
              (description.can_repair() && description.pipeline(Input::repair).front().outputs.trust >= 0),
          "stages for repairs need a trust, and so do those for pixels");
  require(!description.follows_guesses() ||
              (description.logarithmic && description.solver->follows_guesses &&
               description.can_repair() == (description.pipeline(Input::guided).front().outputs.trust >= 0)),
          "guided stages need multigrid, logarithmic levels, and a trust just if those for pixels have one");
  description.text = json.dump();
  std::set<std::string> names;
  for (const Pipeline& pipeline : description.pipelines) {
    for (const StageDescription& stage : pipeline) {
      for (const nn::Layer& layer : stage.gate.layers()) {
        require(names.insert(stage.name + '.' + layer.name).second, "two layers are named {}.{}", stage.name,
                layer.name);
      }
    }
  }
  return description;
} catch (const Json::exception& error) {
  refuse("the gated model's description is faulty: {}", error.what());
} catch (const InvalidInput& error) {
  refuse("the gated model's description is faulty: {}", error.what());
}

}  // namespace mendfield::gated
