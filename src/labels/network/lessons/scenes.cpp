#include "labels/network/lessons/scenes.h"

#include <cmath>
#include <numeric>

#include "labels/network/lessons/drawing.h"
#include "labels/network/lessons/silhouettes.h"
#include "labels/network/lessons/spoiling.h"

namespace mendfield::labels {
namespace {

/// A scene with next to no border, or whose given mask has lost its object, teaches little and is drawn
/// again.
constexpr int kAttempts = 4;

float mean_of(const Plane& plane) {
  return std::reduce(plane.elements().begin(), plane.elements().end()) /
         static_cast<float>(plane.elements().size());
}

Plane thresholded(Plane cover) {
  return mapped(std::move(cover), [](float share) { return share > 0.5F ? 1.0F : 0.0F; });
}

/// `plane = mix(plane, other)` at each pixel.
template <class Mix>
void combine(Plane& plane, const Plane& other, const Mix& mix) {
  std::ranges::transform(plane.elements(), other.elements(), plane.row(0), mix);
}

/// A piece of any photo, perhaps made plainer, as most objects are.
Colors draw_surface(const SourcePool& photos, int side, bool flat, Random& random) {
  Colors colors;
  if (flat) {
    for (Plane& plane : colors) plane.assign(side, side, 1, random.uniform());
    return colors;
  }
  const Source& source = photos.draw(random);
  const Offset centre = {random.below(source.size().y), random.below(source.size().x)};
  const float zoom = random.chance(0.35F) ? 1 : random.log_uniform(0.6F, 3);
  colors = source.colors(Placing::round(centre, zoom, side, random));
  const float contrast = random.chance(0.6F) ? 1 : random.log_uniform(0.15F, 1);
  const float tint = random.chance(0.25F) ? 0.15F : 0;
  for (Plane& plane : colors) {
    const float offset = (1 - contrast) * mean_of(plane) + tint * random.normal();
    plane = mapped(std::move(plane), [=](float value) { return contrast * value + offset; });
  }
  return colors;
}

/// Darkens or lightens where `light` is not 0.
void shade(const Plane& light, float strength, Colors& colors) {
  for (Plane& plane : colors)
    combine(plane, light, [=](float value, float lit) { return value * (1 + strength * lit); });
}

void paste(const Colors& front, const Plane& opacity, Colors& back) {
  for (int c = 0; c < 3; ++c) {
    const float* colors = front[c].row(0);
    const float* shares = opacity.row(0);
    for (float& value : back[c].elements()) value += *shares++ * (*colors++ - value);
  }
}

MaskScene pasted_scene(const SourcePool& regions, int side, Random& random) {
  MaskScene scene;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    scene.opacity = draw_silhouette(regions, side, random);
    if (std::abs(mean_of(scene.opacity) - 0.5F) < 0.44F) break;
  }
  const bool drawing = random.chance(0.03F);
  Colors front = draw_surface(regions, side, drawing || random.chance(0.04F), random);
  scene.colors = draw_surface(regions, side, drawing || random.chance(0.04F), random);
  if (random.chance(0.3F)) {
    const float likeness = random.uniform(0.5F, 1);
    for (int c = 0; c < 3; ++c) {
      const float offset = likeness * (mean_of(scene.colors[c]) - mean_of(front[c]));
      front[c] = mapped(std::move(front[c]), [=](float value) { return value + offset; });
    }
  }
  if (!drawing && random.chance(0.25F)) {  // Another thing behind it, whose edges are as sharp.
    paste(draw_surface(regions, side, random.chance(0.3F), random), draw_silhouette(regions, side, random),
          random.chance(0.5F) ? scene.colors : front);
  }
  if (!drawing && random.chance(0.25F)) {
    for (Plane& plane : scene.colors) plane = defocused(std::move(plane), 1.5F);
  }
  if (!drawing && random.chance(0.5F)) {  // A rim that turns from the light or into it, and a shadow.
    Plane depth = defocused(scene.opacity, random.log_uniform(1, 7));
    if (random.chance(0.4F)) shade(depth, -random.uniform(0.2F, 1), scene.colors);
    combine(depth, smooth_noise({side, side}, 40, random),
            [](float inside, float light) { return (1 - inside) * (light - 0.5F); });
    shade(depth, random.uniform(0.2F, 0.9F), front);
  }
  // Where the photo shows nothing, the given mask is all there is to go by.
  if (random.chance(0.98F)) paste(front, scene.opacity, scene.colors);
  if (random.chance(0.6F)) {  // The lens blurs both alike, or the camera sharpens both.
    const float share = random.uniform(-0.08F, 0.25F);
    for (Plane& plane : scene.colors) plane = blurred(plane, share);
    if (share > 0) scene.opacity = blurred(scene.opacity, share);
  }
  scene.truth = thresholded(scene.opacity);
  return scene;
}

MaskScene photographed_scene(const Source& source, int side, Random& random) {
  const Subject& subject = source.draw_subject(random);
  const Offset centre = subject.border[random.below(static_cast<int>(subject.border.size()))];
  const float zoom = random.chance(0.35F) ? 1 : random.log_uniform(0.5F, 1.3F);
  const Placing placing = Placing::round(centre, zoom, side, random);
  std::vector places = {subject.place};
  if (!source.has_scores() && source.subjects().size() > 3 && random.chance(0.3F))
    places.push_back(source.draw_subject(random).place);
  MaskScene scene;
  scene.colors = source.colors(placing);
  scene.truth = thresholded(source.cover(placing, places));
  if (!source.has_scores()) return scene;
  constexpr std::int16_t kNotScored = -1;
  scene.scored =
      mapped(source.cover(placing, {&kNotScored, 1}), [](float share) { return share > 0.1F ? 0.0F : 1.0F; });
  scene.given = Source::given(placing, subject);
  scene.is_real = true;
  // Label maps stay hard, and some users put a threshold on soft scores.
  const bool hard = std::ranges::all_of(std::span(subject.given.row(centre.y), source.size().x),
                                        [](std::uint8_t level) { return level == 0 || level == UINT8_MAX; });
  if (random.chance(hard ? 0.9F : 0.15F))
    scene.given = mapped(std::move(scene.given), [](float lead) { return lead > 0 ? 1.0F : -1.0F; });
  return scene;
}

/// The intersection over the union.
float overlap_of(const Plane& truth, const Plane& given) {
  int both = 0;
  int either = 1;
  for (std::size_t i = 0; i < truth.elements().size(); ++i) {
    const int count = static_cast<int>(truth.elements()[i] > 0) + static_cast<int>(given.elements()[i] > 0);
    both += count / 2;
    either += (count + 1) / 2;
  }
  return static_cast<float>(both) / static_cast<float>(either);
}

/// JPEG keeps colour at half the size, and grey photos have none.
void lose_color(bool all, Colors& colors) {
  Plane grey = colors[0];
  combine(grey, colors[1], [](float red, float green) { return 0.3F * red + 0.59F * green; });
  combine(grey, colors[2], [](float sum, float blue) { return sum + 0.11F * blue; });
  for (Plane& plane : colors) {
    combine(plane, grey, [=](float value, float lightness) { return all ? 0 : value - lightness; });
    plane = doubled(halved(plane), size_of(plane));
    combine(plane, grey, std::plus());
  }
}

void add_noise(float deviation, Random& random, Plane& plane) {
  // A linear congruential generator is good enough, and several times faster.
  std::uint32_t state = random.bits();
  for (float& value : plane.elements()) {
    state = state * 1664525U + 1013904223U;
    value +=
        deviation / 105 * static_cast<float>(static_cast<int>((state >> 24U) + (state >> 16U & 255U)) - 255);
  }
}

void vary_camera(bool pasted, Random& random, Colors& colors) {
  if (pasted && random.chance(0.5F)) lose_color(false, colors);
  if (random.chance(0.6F)) std::swap(colors[random.below(3)], colors[random.below(3)]);
  if (random.chance(pasted ? 0.5F : 0.15F)) {
    const float deviation = random.log_uniform(0.003F, random.chance(0.2F) ? 0.15F : 0.025F);
    for (Plane& plane : colors) add_noise(deviation, random, plane);
  }
  if (random.chance(0.07F)) lose_color(true, colors);
  const float gain = random.log_uniform(0.7F, 1.25F);
  for (Plane& plane : colors) {
    plane = mapped(std::move(plane),
                   [own = gain * random.uniform(0.93F, 1.07F), offset = random.uniform(-0.03F, 0.05F)](
                       float value) { return std::min(std::max(own * value + offset, -0.1F), 1.2F); });
  }
}

}  // namespace

MaskScene draw_scene(const Curriculum& curriculum, int side, Random& random) {
  const auto& [regions, scored, pasted_share] = curriculum;
  const bool pasted = regions.weight() > 0 && random.chance(pasted_share);
  const bool real = random.uniform() * (regions.weight() + scored.weight()) < scored.weight();
  MaskScene scene = pasted ? pasted_scene(regions, side, random)
                           : photographed_scene((real ? scored : regions).draw(random), side, random);
  vary_camera(pasted, random, scene.colors);
  if (scene.is_real) return scene;
  // One label of many is as often the ground as the figure.
  if (pasted && random.chance(0.12F)) {
    for (Plane* plane : {&scene.truth, &scene.opacity})
      *plane = mapped(*plane, [](float share) { return 1 - share; });
  }
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    scene.given = spoiled(scene.truth, random);
    if (overlap_of(scene.truth, scene.given) > 0.45F) break;
  }
  if (random.chance(0.16F)) {
    Plane soft = drawn_in_cells(scene.truth, random.log_uniform(2, 8), random);
    scene.given = made_faint(defocused(std::move(soft), 1.5F), scene.colors[random.below(3)], random);
  }
  return scene;
}

}  // namespace mendfield::labels
