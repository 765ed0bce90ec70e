#include "experts/expert_field.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace mendfield::experts {
namespace {

// Those of Schmidt, Gao and Roth (2010), for values from 0 to 255.
constexpr std::array<float, kScales> kLogScales = {-9, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 9};
constexpr float kBaseVariance = 500;

}  // namespace

ExpertField ExpertField::untrained(bool has_intensity, bool has_depth, int count, int size, Random random) {
  ExpertField field{has_intensity, has_depth, count, size, {}, {}, {}};
  field.filters.resize(static_cast<std::size_t>(count) * field.taps());
  for (float& coefficient : field.filters)
    coefficient = random.normal() / std::sqrt(static_cast<float>(field.taps()));
  field.remove_means(field.filters);
  field.logits.resize(static_cast<std::size_t>(count) * kScales);
  std::ranges::transform(kLogScales, field.precisions.begin(),
                         [](float scale) { return std::exp(scale) / kBaseVariance; });
  return field;
}

ExpertField ExpertField::from(const ModelContents& contents) {
  const std::string& channels = contents.setting("channels");
  ExpertField field;
  field.has_intensity = channels == "intensity" || channels == "intensity,depth";
  field.has_depth = channels == "depth" || channels == "intensity,depth";
  require(field.has_intensity || field.has_depth, "the field model is damaged: its channels are '{}'",
          channels);
  const auto& shape = contents.tensor("filters", ElementType::float32, {-1, field.channels(), -1, -1}).shape;
  require(shape[0] >= 1 && shape[0] <= kMostFilters && shape[2] >= 2 && shape[2] <= kLargestFilter,
          "the field model is damaged: it has {} filters of size {}", shape[0], shape[2]);
  field.count = static_cast<int>(shape[0]);
  field.size = static_cast<int>(shape[2]);
  field.filters = contents.get<float>("filters", {field.count, field.channels(), field.size, field.size});
  field.logits = contents.get<float>("logits", {field.count, kScales});
  std::ranges::copy(contents.get<float>("precisions", {kScales}), field.precisions.begin());
  require(std::ranges::min(field.precisions) > 0, "the field model is damaged: a precision is not positive");
  return field;
}

void ExpertField::store(ModelContents& contents) const {
  contents.settings["channels"] = channels() == 2 ? "intensity,depth" : has_depth ? "depth" : "intensity";
  contents.put<float>("filters", {count, channels(), size, size}, filters);
  contents.put<float>("logits", {count, kScales}, logits);
  contents.put<float>("precisions", {kScales}, precisions);
}

Mixture ExpertField::mixture(int expert) const {
  const auto own = std::span(logits).subspan(static_cast<std::size_t>(expert) * kScales, kScales);
  const double largest = std::ranges::max(own);
  double total = 0;
  for (const float logit : own) total += std::exp(logit - largest);
  Mixture mixture{.precisions = precisions};
  for (int j = 0; j < kScales; ++j) {
    const double log_weight = own[j] - largest - std::log(total);
    mixture.weights[j] = static_cast<float>(std::exp(log_weight));
    mixture.log_peaks[j] =
        static_cast<float>(log_weight + std::log(precisions[j] / (2 * std::numbers::pi)) / 2);
  }
  return mixture;
}

void ExpertField::remove_means(std::span<float> values) const {
  const auto area = static_cast<std::size_t>(size) * size;
  for (std::size_t first = 0; first < values.size(); first += area) {
    const auto part = values.subspan(first, area);
    const auto mean =
        static_cast<float>(std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(area));
    for (float& value : part) value -= mean;
  }
}

}  // namespace mendfield::experts
