#include "depth/training/scene_bank.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "depth/training/generated_scene.h"

namespace mendfield::depth {
namespace {

template <class T>
const T& any_of(const std::vector<T>& all, Random& random) {
  return all[random.below(static_cast<int>(all.size()))];
}

/// Each kind's share grows as the root of its count, so that the rarer one is still learned.
template <class T>
const T& any_of_either(const std::array<std::vector<T>, 2>& by_kind, Random& random) {
  const auto weight = [&](int kind) { return std::sqrt(static_cast<float>(by_kind.at(kind).size())); };
  return any_of(by_kind.at(random.chance(weight(0) / (weight(0) + weight(1))) ? 0 : 1), random);
}

}  // namespace

SceneBank::SceneBank(std::vector<TrainingScene> examples)
    : all_recorded_(
          std::ranges::none_of(examples, [](const TrainingScene& scene) { return scene.recorded.empty(); })) {
  for (TrainingScene& scene : examples) {
    if (!scene.recorded.empty()) recorded_.at(static_cast<int>(scene.kind)).push_back(scene);
    if (scene.recorded.empty() || all_recorded_) {
      by_kind_.at(static_cast<int>(scene.kind)).emplace_back().sampled.push_back(std::move(scene));
    }
  }
  for (std::vector<Sizes>& kind : by_kind_) {
    parallel_for(static_cast<int>(kind.size()), [&](int i) {
      auto& [sampled, averaged] = kind[i];
      // A smaller copy is more cluttered.
      for (const float factor : {1.3F, 1.6F, 2.0F}) sampled.push_back(sampled[0].shrunk(factor, false));
      for (const float factor : {2.5F, 4.0F, 8.0F}) averaged.push_back(sampled[0].shrunk(factor, true));
    });
  }
}

void SceneBank::add_generated(int count, int size, float share, const Random& random) {
  std::vector<const Image<std::uint8_t>*> photos;
  for (const std::vector<Sizes>& kind : by_kind_) {
    for (const Sizes& sizes : kind) {
      if (!sizes.sampled[0].colour.empty()) photos.push_back(&sizes.sampled[0].colour);
    }
  }
  generated_share_ = share;
  generated_.resize(count);
  generated_averaged_.resize(count);
  parallel_for(count, [&](int i) {
    generated_[i] = generate_scene(size, photos, random.fork(i));
    generated_averaged_[i] = generated_[i].shrunk(i % 2 == 0 ? 2.5F : 4, true);
  });
  for (const TrainingScene& scene : generated_) {
    if (scene.is_street) streets_.push_back(&scene);
  }
}

float SceneBank::recorded_share() const {
  if (recorded_[0].empty() && recorded_[1].empty()) return 0;
  return all_recorded_ ? 0.6F : 0.2F;
}

std::pair<const TrainingScene*, bool> SceneBank::pick(Need need, std::optional<DepthKind> kind,
                                                      Random& random) const {
  constexpr int kMostTries = 32;
  const auto first = pick_of_any_kind(need, random);
  for (int i = 1; i < kMostTries && kind && first.first->kind != kind; ++i) {
    // The share of generated scenes stays as it is.
    const auto other = pick_of_any_kind(need, random);
    if (other.first->kind == kind && other.second == first.second) return other;
  }
  return first;
}

std::pair<const TrainingScene*, bool> SceneBank::pick_of_any_kind(Need need, Random& random) const {
  if (need == Need::recorded) return {&any_of_either(recorded_, random), false};
  if (need == Need::street && !streets_.empty()) return {any_of(streets_, random), true};
  if (random.chance(generated_share_))
    return {&any_of(need == Need::averaged ? generated_averaged_ : generated_, random), true};
  const Sizes& sizes = any_of_either(by_kind_, random);
  if (need == Need::averaged) return {&any_of(sizes.averaged, random), false};
  return {random.chance(0.45F) ? sizes.sampled.data() : &any_of(sizes.sampled, random), false};
}

}  // namespace mendfield::depth
