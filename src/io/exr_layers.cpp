#include "io/exr_layers.h"

#include <fmt/ranges.h>

#include <map>

#include "io/text.h"

namespace mendfield::io {
namespace {

using ExrChannels = std::vector<ExrChannel>;
using Components = std::initializer_list<std::string_view>;

/// Channels that may be what is wanted. The lowest rank wins.
using Candidates = std::multimap<int, ExrChannels>;

/// The layer's channels of these components, in their order, or nothing if one is missing.
ExrChannels pick(const ExrChannels& layer, Components components) {
  ExrChannels picked;
  for (const std::string_view component : components) {
    const auto found = std::ranges::find_if(
        layer, [&](const ExrChannel& channel) { return lowercase(channel.component) == component; });
    if (found == layer.end()) return {};
    picked.push_back(*found);
  }
  return picked;
}

ExrChannels pick_first(const ExrChannels& layer, std::initializer_list<Components> choices) {
  for (const Components components : choices) {
    if (ExrChannels picked = pick(layer, components); !picked.empty()) return picked;
  }
  return layer.size() == 1 ? layer : ExrChannels{};
}

ExrChannels picture_in(const ExrChannels& layer) {
  return pick_first(layer,
                    {{"r", "g", "b", "a"}, {"r", "g", "b"}, {"red", "green", "blue"}, {"y", "a"}, {"y"}});
}

/// Blender keeps a pass of one value in Z or V, and Unreal in R.
ExrChannels value_in(const ExrChannels& layer) {
  return pick_first(layer, {{"z"}, {"v"}, {"y"}, {"r"}, {"red"}});
}

/// "ViewLayer.Depth" is the pass "depth".
std::string pass_of(const std::string& layer) { return lowercase(layer.substr(layer.rfind('.') + 1)); }

void offer_depth(const ExrChannels& layer, Candidates& candidates) {
  const std::string pass = pass_of(layer[0].layer);
  const auto mentions_depth = [](const std::string& name) { return name.find("depth") != std::string::npos; };
  if (pass == "z" || mentions_depth(pass)) {
    const ExrChannels value = value_in(layer);
    if (!value.empty()) candidates.emplace(pass == "z" || pass == "depth" ? 1 : 2, value);
    return;
  }
  // A Z beside an X belongs to a normal or a position.
  const bool vectors = !pass.empty() && !pick(layer, {"x"}).empty();
  for (const ExrChannel& channel : layer) {
    const std::string component = lowercase(channel.component);
    if (component == "depth" || (component == "z" && !vectors)) {
      candidates.emplace(pass.empty() ? 0 : 1, ExrChannels{channel});
    } else if (mentions_depth(component)) {
      candidates.emplace(2, ExrChannels{channel});
    }
  }
}

void offer_picture(const ExrChannels& layer, Candidates& candidates) {
  constexpr std::array kFinishedPictures = {"beauty", "color", "combined", "finalimage",
                                            "image",  "rgb",   "rgba"};
  const ExrChannels picture = picture_in(layer);
  const std::string pass = pass_of(layer[0].layer);
  Candidates depth;
  offer_depth(picture.empty() ? layer : picture, depth);
  if (picture.empty() || !depth.empty() || !pick(layer, {"x"}).empty()) return;
  const bool finished = std::ranges::count(kFinishedPictures, pass) != 0;
  candidates.emplace((pass.empty() ? 0 : finished ? 1 : 2) + (picture.size() < 3 ? 3 : 0), picture);
}

std::vector<std::string> names_of(const ExrChannels& channels) {
  std::vector<std::string> names;
  for (const ExrChannel& channel : channels) names.push_back(channel.name());
  return names;
}

}  // namespace

ExrChannel::ExrChannel(int part_index, const std::string& part_name, std::string name_in_part)
    : part(part_index), stored_name(std::move(name_in_part)) {
  const bool complete = part_name.empty() || stored_name.starts_with(part_name + '.');
  const std::string whole = complete ? stored_name : part_name + '.' + stored_name;
  const std::size_t dot = whole.rfind('.');
  layer = dot == std::string::npos ? "" : whole.substr(0, dot);
  component = whole.substr(dot + 1);
}

ExrChannels choose_channels(const ExrChannels& all, Content wanted, const std::string& asked) {
  if (asked.empty() && all.size() == 1) return all;
  std::map<std::pair<int, std::string>, ExrChannels> layers;
  for (const ExrChannel& channel : all) layers[{channel.part, channel.layer}].push_back(channel);

  Candidates candidates;
  if (asked.empty()) {
    const bool depth = wanted == Content::depth;
    for (const auto offer : {depth ? offer_depth : offer_picture, depth ? offer_picture : offer_depth}) {
      for (const auto& [name, layer] : layers) offer(layer, candidates);
      if (!candidates.empty()) break;
    }
  } else {
    for (const ExrChannel& channel : all) {
      if (channel.name() == asked) candidates.emplace(0, ExrChannels{channel});
      if (channel.stored_name == asked) candidates.emplace(2, ExrChannels{channel});
    }
    for (const auto& [name, layer] : layers) {
      const ExrChannels chosen = wanted == Content::depth ? value_in(layer) : picture_in(layer);
      if (name.second == asked && !chosen.empty()) candidates.emplace(1, chosen);
    }
  }

  const std::string_view advice = wanted == Content::depth
                                      ? "name one with --channel (channel in Python)"
                                      : "name a layer with --color-channel (channel in Python)";
  require(!candidates.empty(), "the EXR has the channels {}, and none is {}; {}",
          fmt::join(names_of(all), ", "),
          asked.empty() ? "known as depth, grey or RGB" : fmt::format("'{}'", asked), advice);
  const auto best = candidates.begin();
  if (candidates.count(best->first) > 1) {
    refuse("the EXR's channels {} and {} fit alike; {}", best->second[0].name(),
           std::next(best)->second[0].name(), advice);
  }
  return best->second;
}

}  // namespace mendfield::io
