#include "depth/judge/learning/scenes.h"

#include <algorithm>

#include "depth/judge/learning/rounds.h"
#include "depth/training/generated_scene.h"

namespace mendfield::depth::judging {
namespace {

/// Generated scenes have no surface from this distance on.
constexpr float kGeneratedHorizon = 150;

/// A plane's inverse distance is linear in the place, which runs from -1 to 1 across the picture.
struct PlainWall {
  float at_centre, per_down, per_right;
  std::array<float, 3> colour;
};

}  // namespace

SourceScene SourceScene::of(TrainingScene scene, bool is_rendered) {
  const bool was_disparity = scene.kind == DepthKind::disparity;
  const bool has_sky = is_rendered && !was_disparity;
  std::ranges::transform(scene.truth.elements(), scene.known.elements(), scene.truth.elements().begin(),
                         [&](float value, std::uint8_t known) {
                           if (known == 0) return has_sky ? 100 * kGeneratedHorizon : NAN;
                           return was_disparity ? scene.median / value : value;
                         });
  for (float& value : scene.guess.elements()) value = was_disparity ? scene.median / value : value;
  const float median = was_disparity ? 1 : scene.median;
  scene.kind = DepthKind::depth;
  scene.recorded = {};
  scene.finish();
  scene.median = median;
  return {std::move(scene), was_disparity, is_rendered, has_sky ? kGeneratedHorizon : INFINITY};
}

SourceScenes::SourceScenes(std::vector<TrainingScene> examples, int generated_count, int generated_size,
                           float share, const Random& random, const Job& job)
    : generated_(generated_count), generated_share_(examples.empty() ? 1 : share) {
  real_.reserve(examples.size());
  std::vector<const Image<std::uint8_t>*> photos;
  for (TrainingScene& example : examples) {
    const TrainingScene& scene = real_.emplace_back(SourceScene::of(std::move(example), false)).scene;
    if (!scene.colour.empty()) photos.push_back(&scene.colour);
  }
  in_rounds(job, "scenes", generated_count, [&](int i) {
    generated_[i] = SourceScene::of(generate_scene(generated_size, photos, random.fork(i)), true);
  });
  for (int i = 0; i < generated_count; ++i) {
    if (generated_[i].scene.is_street) streets_.push_back(i);
  }
}

const SourceScene& SourceScenes::pick(Random& random) const {
  const auto& all = !generated_.empty() && random.chance(generated_share_) ? generated_ : real_;
  const auto any = [&]() -> const SourceScene& { return all[random.below(static_cast<int>(all.size()))]; };
  // Stereo sets show small things close by, and most holes with a cause are in rooms.
  const SourceScene& first = any();
  return first.was_disparity && random.chance(0.7F) ? any() : first;
}

const SourceScene& SourceScenes::pick_street(Random& random) const {
  return streets_.empty() ? pick(random)
                          : generated_[streets_[random.below(static_cast<int>(streets_.size()))]];
}

SourceScene plain_scene(int size, bool is_room, Random& random) {
  const bool one_colour = random.chance(0.3F);
  std::vector<PlainWall> walls;
  const auto add_wall = [&](float at_centre, float per_down, float per_right) {
    const float grey = random.uniform(30, 230);
    const auto channel = [&] { return std::clamp(grey + 20 * random.normal(), 0.0F, 255.0F); };
    walls.push_back({at_centre, per_down, per_right, {channel(), channel(), channel()}});
    if (one_colour) walls.back().colour = walls.front().colour;
  };
  const float tilt = random.chance(0.4F) ? 0 : std::min(0.4F, 0.03F * static_cast<float>(size));
  const float down = random.chance(0.3F) ? 0 : tilt * random.uniform(-1, 1);
  const float right = random.chance(0.3F) ? 0 : tilt * random.uniform(-1, 1);
  add_wall(1, down, right);
  const float length = random.log_uniform(1.2F, 8);
  for (int side = 0; is_room && side < 4; ++side) {
    const float slope = (side % 2 == 0 ? length : -length) * random.uniform(0.8F, 1.6F);
    if (side < 2 || random.chance(0.6F)) add_wall(0, side < 2 ? slope : 0, side < 2 ? 0 : slope);
  }
  // Ramps that are linear in the distance itself are no planes, but people make them as often.
  const bool is_ramp = !is_room && random.chance(0.5F);
  const int check = 2 + random.below(20);
  const float contrast = random.chance(0.3F) ? random.uniform(0.05F, 0.4F) : 0;

  TrainingScene scene;
  scene.truth.assign(size, size);
  scene.colour.assign(size, size, 3);
  const auto place = [&](int i) { return static_cast<float>(2 * i + 1) / static_cast<float>(size) - 1; };
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const auto height = [&](const PlainWall& wall) {
        return wall.at_centre + wall.per_down * place(y) + wall.per_right * place(x);
      };
      const PlainWall& seen = *std::ranges::max_element(walls, {}, height);
      scene.truth(y, x) = is_ramp ? height(seen) : 1 / height(seen);
      const float shade = (y / check + x / check) % 2 == 0 ? 1 : 1 - contrast;
      for (int c = 0; c < 3; ++c) scene.colour(y, x, c) = static_cast<std::uint8_t>(shade * seen.colour[c]);
    }
  }
  scene.finish();
  return {std::move(scene)};
}

}  // namespace mendfield::depth::judging
