#include "depth/training/training_crop.h"

#include <algorithm>
#include <array>

#include "core/check.h"
#include "depth/registration.h"

namespace mendfield::depth {

using linear::Offset;

/// Where a crop's pixels lie in a scene. Past the scene's edges it is mirrored.
class TrainingScenes::Placement {
 public:
  Placement(const Scene& scene, Random& random) : scene_(&scene), turn_(random.below(8)) {
    const Offset size{scene.values.height(), scene.values.width()};
    // Every other pixel makes a scene more cluttered.
    stride_ = std::min(size.y, size.x) >= 2 * kCropSize && random.chance(0.3F) ? 2 : 1;
    const auto start = [&](int side) { return random.below(std::max(1, side - stride_ * (kCropSize - 1))); };
    first_ = {start(size.y), start(size.x)};
  }

  [[nodiscard]] Offset at(int y, int x) const {
    if (turn_ >= 4) std::swap(y, x);
    if (turn_ % 2 != 0) x = kCropSize - 1 - x;
    if (turn_ % 4 >= 2) y = kCropSize - 1 - y;
    return mirrored(first_ + stride_ * Offset{y, x});
  }

  /// How far an 8x8 sample is from a plane, or -1 if less than a third is known.
  [[nodiscard]] float relief() const {
    constexpr int kStep = kCropSize / 8;
    float sum = 0;
    int known = 0;
    linear::for_offsets(0, 6, [&](Offset i) {
      const auto level = [&](int y, int x) {
        const Offset p = at((i.y + y) * kStep + kStep / 2, (i.x + x) * kStep + kStep / 2);
        known += scene_->known(p.y, p.x);
        return scene_->inverse.to_level(scene_->values(p.y, p.x));
      };
      sum += std::min(std::abs(level(0, 0) - level(0, 1) - level(1, 0) + level(1, 1)), 30.0F);
    });
    return known > 4 * 49 / 3 ? sum : -1;
  }

  void copy_colour(Random& random, Image<float>& colour) const {
    colour.assign(scene_->colour.empty() ? 0 : kCropSize, kCropSize, 3);
    if (colour.empty()) return;
    const int first_channel = random.below(3);
    const int channel_step = 1 + random.below(2);
    const float gain = random.log_uniform(0.6F, 1.5F);
    const std::array<float, 3> gains = {gain * random.uniform(0.85F, 1.15F), gain,
                                        gain * random.uniform(0.85F, 1.15F)};
    linear::for_offsets(0, kCropSize - 1, [&](Offset i) {
      const Offset p = at(i.y, i.x);
      for (int c = 0; c < 3; ++c) {
        colour(i.y, i.x, c) =
            std::min(255.0F, gains[c] * sample_colour(p, (first_channel + c * channel_step) % 3));
      }
    });
  }

  /// The best of a few placements, by `merit` of their relief.
  template <class Merit>
  static Placement best(const Scene& scene, Random& random, int tries, const Merit& merit) {
    constexpr int kMostTries = 30;
    Placement chosen(scene, random);
    float relief = chosen.relief();
    for (int i = 1; i < kMostTries && (i < tries || relief < 0); ++i) {
      const Placement other(scene, random);
      const float other_relief = other.relief();
      if (other_relief < 0 || (relief >= 0 && merit(other_relief) <= merit(relief))) continue;
      chosen = other;
      relief = other_relief;
    }
    return chosen;
  }

 private:
  [[nodiscard]] Offset mirrored(Offset p) const {
    const auto fold = [](int i, int size) {
      if (i >= 0 && i < size) return i;
      i = std::abs(i) % (2 * size);
      return std::min(i, 2 * size - 1 - i);
    };
    return {fold(p.y, scene_->values.height()), fold(p.x, scene_->values.width())};
  }

  [[nodiscard]] float sample_colour(Offset p, int channel) const {
    float sum = scene_->colour(p.y, p.x, channel);
    if (stride_ == 1) return sum;
    sum *= 4;
    for (const Offset step : {Offset{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) {
      const Offset q = mirrored(p + step);
      sum += static_cast<float>(scene_->colour(q.y, q.x, channel));
    }
    return sum / 8;
  }

  const Scene* scene_;
  int turn_;
  int stride_;
  Offset first_;
};

TrainingScenes::TrainingScenes(std::span<const Example> examples) {
  for (std::size_t i = 0; i < examples.size(); ++i) add(examples[i], i + 1);
  // Each kind's share grows as the root of its count, so that the rarer one is still learned.
  float total = 0;
  for (const Scene& scene : scenes_) {
    total += 1 / std::sqrt(static_cast<float>(std::ranges::count(scenes_, scene.kind, &Scene::kind)));
    running_shares_.push_back(total);
  }
}

void TrainingScenes::add(const Example& example, std::size_t number) {
  require(example.depth.given(), "example {} has no depth map, and a gated model learns from depth", number);
  DepthMap map;
  map.read(fmt::format("the depth map of example {}", number), example.depth);
  const ValueRange range = map.range();
  require(range.known > 0, "the depth map of example {} has no measured pixel", number);
  const int height = map.values.height();
  const int width = map.values.width();
  Scene scene{{},
              {height, width},
              {},
              example.kind,
              {map.values, range, example.kind, false},
              {map.values, range, example.kind, true}};
  std::ranges::transform(map.values.elements(), scene.known.elements().begin(),
                         [](float value) { return !std::isnan(value); });
  fill_nearest(map.values);
  scene.values = std::move(map.values);

  const Photo photo(fmt::format("the photo of example {}", number), example.color);
  if (photo.given()) {
    PhotoResizer resizer;
    require_registered(fmt::format("in example {}, depth", number), {height, width}, photo);
    scene.colour.assign(height, width, 3);
    std::ranges::transform(
        resizer.resize(photo, {height, width}).elements(), scene.colour.elements().begin(),
        [](float value) { return static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F))); });
  }
  scenes_.push_back(std::move(scene));
}

const TrainingScenes::Scene& TrainingScenes::pick(Random& random) const {
  const auto found = std::lower_bound(running_shares_.begin(), running_shares_.end() - 1,
                                      random.uniform(0, running_shares_.back()));
  return scenes_[found - running_shares_.begin()];
}

void TrainingScenes::draw(Random& random, bool prefer_inverse, Crop& crop) const {
  const Scene& scene = pick(random);
  const auto placement =
      Placement::best(scene, random, 1 + random.below(3), [](float relief) { return relief; });
  placement.copy_colour(random, crop.colour);
  // Users also give distances as disparities and the reverse, so the flag is sometimes wrong here too.
  crop.metric = (scene.kind == DepthKind::depth) != random.chance(0.12F);

  const LevelScale& scale = prefer_inverse ? scene.inverse : scene.linear;
  const float stretch = random.log_uniform(0.55F, 1.5F);
  const float typical_unit = scale.unit_per_level(scale.to_value(0));
  crop.levels.assign(kCropSize, kCropSize);
  crop.cost.assign(kCropSize, kCropSize);
  linear::for_offsets(0, kCropSize - 1, [&](Offset i) {
    const Offset p = placement.at(i.y, i.x);
    const float value = scene.values(p.y, p.x);
    crop.levels(i.y, i.x) = stretch * std::clamp(scale.to_level(value), -10 * kLevelSpan, 10 * kLevelSpan);
    // Users measure errors in their own unit, in which a level of inverse depth grows with the distance.
    if (scene.known(p.y, p.x) != 0)
      crop.cost(i.y, i.x) = std::clamp(scale.unit_per_level(value) / typical_unit, 0.4F, 2.5F);
  });
}

void TrainingScenes::draw_texture(Random& random, Image<float>& texture) const {
  if (empty()) return texture.assign(0, 0);
  Placement::best(pick(random), random, 4, [](float relief) { return -relief; }).copy_colour(random, texture);
}

}  // namespace mendfield::depth
