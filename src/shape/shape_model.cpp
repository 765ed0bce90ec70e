#include "shape/shape_model.h"

#include <algorithm>
#include <cmath>

#include "mendfield/shape.h"

namespace mendfield::shape {
namespace {

void require_sound(bool condition, std::string_view fault) {
  require(condition, "the shapes model is damaged: {}", fault);
}

std::vector<Canvas> read_masks(const ModelContents& contents, std::size_t class_count) {
  const auto sizes = contents.get<std::int32_t>("mask_sizes", {-1, 2});
  const auto pixels = contents.get<std::uint8_t>("mask_pixels", {-1});
  require_sound(!pixels.empty() && std::ranges::max(pixels) < class_count,
                "its masks do not fit its classes");
  std::vector<Canvas> masks;
  std::span rest(pixels);
  for (std::size_t i = 0; i < sizes.size(); i += 2) {
    const std::int64_t area = std::int64_t{sizes[i]} * sizes[i + 1];
    require_sound(sizes[i] > 0 && area > 0 && area <= std::ssize(rest), "its masks do not fit their sizes");
    std::ranges::copy(rest.first(area), masks.emplace_back(sizes[i], sizes[i + 1]).row(0));
    rest = rest.subspan(area);
  }
  require_sound(rest.empty(), "its masks do not fit their sizes");
  return masks;
}

}  // namespace

ShapeModel::ShapeModel(std::vector<std::int32_t> class_values, std::vector<Canvas> canvases)
    : classes(std::move(class_values)),
      masks(std::move(canvases), static_cast<int>(classes.size())),
      network(masks.class_count()),
      thickness(ThicknessRange::of(masks.masks())) {}

const ShapeModel& ShapeModel::of(const Model& model, std::string_view job) {
  model.contents().require_kind("shapes", job);
  return model.contents().decoded<ShapeModel>();
}

ShapeModel ShapeModel::from(const ModelContents& contents) {
  const auto classes = contents.get<std::int32_t>("classes", {-1});
  require_sound(classes.size() >= 2 && classes.size() <= kMaxShapeClasses &&
                    std::ranges::adjacent_find(classes, std::greater_equal()) == classes.end(),
                "its classes are not 2 to 64 ascending values");
  ShapeModel model(classes, read_masks(contents, classes.size()));
  model.general = contents.settings.contains("general");
  require_sound(!model.general || classes.size() == 2, "it is general, and does not have two classes");

  HoleNetwork& network = model.network;
  const auto steps = contents.get<std::int8_t>("network_weights", {std::ssize(network.weights)});
  const auto units = contents.get<float>("network_units", {std::ssize(network.layers())});
  for (std::size_t k = 0; k < units.size(); ++k) {
    const nn::Layer& layer = network.layers()[k];
    for (std::size_t i = layer.first_weight; i < layer.first_weight + layer.weight_count(); ++i) {
      network.weights[i] = units[k] * static_cast<float>(steps[i]);
    }
  }
  network.load(nn::Passes::forward);
  std::ranges::copy(contents.get<float>("blend_weights", {kVoters, 2}), model.vote_weights.begin());
  return model;
}

void ShapeModel::store(ModelContents& contents, std::span<const std::int32_t> classes, const MaskSet& masks,
                       const HoleNetwork& network, const VoteWeights& weights) {
  std::vector<std::int32_t> sizes;
  std::vector<std::uint8_t> pixels;
  for (const Canvas& mask : masks.masks()) {
    sizes.insert(sizes.end(), {mask.height(), mask.width()});
    pixels.insert(pixels.end(), mask.elements().begin(), mask.elements().end());
  }
  // Each layer's weights are whole multiples of its unit.
  std::vector<float> units;
  std::vector<std::int8_t> steps;
  for (const nn::Layer& layer : network.layers()) {
    const std::span values(&network.weights[layer.first_weight], layer.weight_count());
    const auto [low, high] = std::ranges::minmax(values);
    units.push_back(std::max(-low, high) / INT8_MAX);
    for (const float value : values)
      steps.push_back(static_cast<std::int8_t>(std::lround(value / units.back())));
  }
  contents.put("classes", {std::ssize(classes)}, classes);
  contents.put<std::int32_t>("mask_sizes", {std::ssize(masks.masks()), 2}, sizes);
  contents.put<std::uint8_t>("mask_pixels", {std::ssize(pixels)}, pixels);
  contents.put<std::int8_t>("network_weights", {std::ssize(steps)}, steps);
  contents.put<float>("network_units", {std::ssize(units)}, units);
  contents.put<float>("blend_weights", {kVoters, 2}, weights);
}

const Exemplars& ShapeModel::exemplars() const {
  const std::scoped_lock lock(indices_->mutex);
  if (!indices_->exemplars) indices_->exemplars.emplace(masks);
  return *indices_->exemplars;
}

const Dictionary& ShapeModel::dictionary(int query_size) const {
  const std::scoped_lock lock(indices_->mutex);
  return indices_->dictionaries.try_emplace(query_size, masks, query_size).first->second;
}

}  // namespace mendfield::shape
