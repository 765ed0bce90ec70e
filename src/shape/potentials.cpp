#include "shape/potentials.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.h"
#include "core/check.h"
#include "crf/mean_field.h"

namespace mendfield::shape {
namespace {

constexpr int kWindowMargin = 8;

/// Distinct known pixels, each drawn with a weight of exp(-distance to the hole / 2).
std::vector<int> draw_landmarks(const Hole& hole, const Rect& window, std::size_t count, Random random) {
  // The largest of log weight + Gumbel noise are a weighted draw without replacement.
  std::vector<std::pair<float, int>> keyed;
  for (int i = 0; i < window.height * window.width; ++i) {
    const Pixel pixel{window.top + i / window.width, window.left + i % window.width};
    if (hole.canvas()(pixel.y, pixel.x) == kUnknown) continue;
    keyed.emplace_back(hole.distance(pixel) / 2 + std::log(-std::log(random.uniform())), i);
  }
  std::vector<int> landmarks(std::min(count, keyed.size()));
  std::ranges::partial_sort(keyed, keyed.begin() + std::ssize(landmarks));
  for (std::size_t a = 0; a < landmarks.size(); ++a) landmarks[a] = keyed[a].second;
  return landmarks;
}

/// -log(max(share, 1/4)). Without the floor, pairs that never occur would dominate the embedding.
float surprise(float share) {
  constexpr int kSteps = 1024;
  static const auto table = [] {
    std::array<float, kSteps + 1> values{};
    for (int i = 0; i <= kSteps; ++i) values[i] = -std::log(std::max(static_cast<float>(i) / kSteps, 0.25F));
    return values;
  }();
  return table[static_cast<int>(share * kSteps)];
}

/// `offsets` is the window as seen from the landmark, and `shares` covers the part `seen` of it. Beyond that
/// part the nearest share stands in.
void write_distances(const Rect& offsets, const Rect& seen, const float* shares, double window_sigma,
                     float* out) {
  const auto falloff = static_cast<float>(0.5 / (window_sigma * window_sigma));
  for (int dy = offsets.top; dy < offsets.bottom(); ++dy) {
    const float* row = shares + std::ptrdiff_t{std::clamp(dy - seen.top, 0, seen.height - 1)} * seen.width;
    for (int dx = offsets.left; dx < offsets.right(); ++dx) {
      *out++ = falloff * static_cast<float>(dy * dy + dx * dx) +
               surprise(row[std::clamp(dx - seen.left, 0, seen.width - 1)]);
    }
  }
}

}  // namespace

void check_potential_options(const PotentialOptions& options) {
  constexpr int kLargestQuery = 15;
  constexpr int kLargestPatch = 2 * MaskSet::kMaxRadius + 1;
  constexpr int kMostLandmarks = 1024;
  constexpr double kLeastSigma = 1e-3;
  const auto& [query, patch, window_sigma, feature_sigma, weight, landmarks, dimensions, iterations] =
      options;
  require(query % 2 == 1 && query <= kLargestQuery, "query_size (q) is {}, and must be odd and in 1 to {}",
          query, kLargestQuery);
  require(patch % 2 == 1 && patch >= query && patch <= kLargestPatch,
          "patch_size (Q) is {}, and must be odd and in query_size to {}", patch, kLargestPatch);
  require(window_sigma >= 1, "window_sigma (sigma_w) is {}, and must be at least 1", window_sigma);
  require(patch > 3 * window_sigma,
          "patch_size (Q) is {}, and must be above 3 window_sigma (sigma_w), which is {}", patch,
          3 * window_sigma);
  require(feature_sigma >= kLeastSigma && std::isfinite(feature_sigma),
          "feature_sigma (sigma_f) is {}, and must be finite and at least {}", feature_sigma, kLeastSigma);
  require(!weight || (*weight >= 0 && std::isfinite(*weight)),
          "weight (w) is {}, and must be finite and not negative", weight.value_or(0));
  require(dimensions >= 1 && dimensions <= kMaxFeatureDimensions,
          "dimensions (p) is {}, and must be in 1 to {}", dimensions, kMaxFeatureDimensions);
  require(landmarks > dimensions && landmarks <= kMostLandmarks,
          "landmarks (c) is {}, and must be above dimensions (p), which is {}, and at most {}", landmarks,
          dimensions, kMostLandmarks);
  require(iterations >= 1, "iterations is {}, and must be positive", iterations);
}

PatchDistances::PatchDistances(const MaskSet& masks, const Dictionary& dictionary, const Hole& hole,
                               const PotentialOptions& options, Random random)
    : window_(hole.box().grown(kWindowMargin).within({0, 0, hole.canvas().height(), hole.canvas().width()})),
      landmarks_(draw_landmarks(hole, window_, options.landmarks, random)),
      squared_(masks.class_count() * landmarks_.size() * area()) {
  std::vector<Pixel> centres(landmarks_.size());
  std::ranges::transform(landmarks_, centres.begin(), [&](int i) {
    return Pixel{window_.top + i / window_.width, window_.left + i % window_.width};
  });
  const auto entries = dictionary.look_up(hole.canvas(), centres);
  parallel_for(static_cast<int>(centres.size()), [&](int a) {
    const Rect offsets{window_.top - centres[a].y, window_.left - centres[a].x, window_.height,
                       window_.width};
    const Rect seen = offsets.within(Rect{0, 0, 1, 1}.grown(options.patch_size / 2));
    const std::size_t seen_area = static_cast<std::size_t>(seen.height) * seen.width;
    std::vector<float> shares(masks.class_count() * seen_area);
    masks.average_surroundings(dictionary.sample(entries[a]), seen, shares.data());
    for (int label = 0; label < masks.class_count(); ++label) {
      write_distances(offsets, seen, &shares[label * seen_area], options.window_sigma,
                      &squared_[(label * landmarks_.size() + a) * area()]);
    }
  });
}

Image<float> PatchDistances::embed(int label, int dimensions) const {
  std::vector<float> between;
  for (std::size_t a = 0; a < landmarks_.size(); ++a) {
    for (const int other : landmarks_) between.push_back(squared(label, a)[other]);
  }
  Image<float> features(window_.height, window_.width, dimensions);
  embedding::LandmarkMap(between, static_cast<int>(landmarks_.size()), dimensions)
      .place(squared(label, 0), area(), area(), features.row(0));
  return features;
}

Beliefs infer_with_potentials(const MaskSet& masks, const Dictionary& dictionary, const Hole& hole,
                              const Beliefs& unary, double weight, const PotentialOptions& options,
                              Random random) {
  const PatchDistances distances(masks, dictionary, hole, options, random);
  if (distances.landmarks().empty()) return unary;
  const int labels = masks.class_count();
  std::vector<Image<float>> embedded(labels);
  std::vector<Features> features(labels);
  parallel_for(labels, [&](int label) {
    embedded[label] = distances.embed(label, options.dimensions);
    features[label] = {{}, embedded[label], {options.feature_sigma}};
  });

  const Rect& window = distances.window();
  Image<std::int8_t> clamped(window.height, window.width);
  Image<std::uint8_t> unknown(window.height, window.width);
  for (int y = 0; y < window.height; ++y) {
    for (int x = 0; x < window.width; ++x) {
      const std::uint8_t label = hole.canvas()(window.top + y, window.left + x);
      unknown(y, x) = label == kUnknown ? 1 : 0;
      clamped(y, x) = static_cast<std::int8_t>(label == kUnknown ? -1 : label);
    }
  }
  Image<float> values(window.height, window.width, labels);
  const auto values_at = [&](int i) {
    return &values(hole.pixels()[i].y - window.top, hole.pixels()[i].x - window.left);
  };
  for (int i = 0; i < unary.height(); ++i) {
    std::transform(unary.row(i), unary.row(i) + labels, values_at(i), [](float p) { return -std::log(p); });
  }

  crf::MeanField field({window.height, window.width}, labels);
  field.set_unary(values);
  field.clamp(clamped);
  field.add_kernel(features, {weight, {}, {FilterMethod::exact, Normalization::after, false}},
                   unknown.elements());
  field.infer({.iterations = options.iterations}, values.row(0), [](int /*done*/) {});
  Beliefs beliefs(unary.height(), labels);
  for (int i = 0; i < beliefs.height(); ++i) std::copy_n(values_at(i), labels, beliefs.row(i));
  return beliefs;
}

}  // namespace mendfield::shape
