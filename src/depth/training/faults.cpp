#include "depth/training/faults.h"

#include <cmath>

#include "depth/training/dice.h"
#include "depth/training/gaps.h"
#include "linear/grid.h"

namespace mendfield::depth {
namespace {

/// Replaces each measurement by `changed(y, x, value)`.
template <class Changed>
void change_measurements(Image<float>& values, const Changed& changed) {
  for (int y = 0; y < values.height(); ++y) {
    for (int x = 0; x < values.width(); ++x) {
      if (!std::isnan(values(y, x))) values(y, x) = changed(y, x, values(y, x));
    }
  }
}

/// From elsewhere in the scene, from anywhere, or not far from right.
float wrong_value(const Crop& crop, float right, Random& random) {
  const TrainingScene& scene = *crop.scene;
  const float choice = random.uniform();
  if (choice < 0.45F)
    return scene.truth.elements()[random.below(static_cast<int>(scene.truth.elements().size()))];
  return right * (choice < 0.85F   ? random.log_uniform(0.15F, 5)
                  : choice < 0.88F ? random.log_uniform(0.003F, 50)
                                   : random.log_uniform(0.8F, 1.25F));
}

std::uint8_t to_byte(float value) {
  return static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
}

}  // namespace

void add_speckles(const Crop& crop, float share, int largest_radius, Random& random, Image<float>& values) {
  Dice dice(random);
  for (int i = 0; i < crop.size * crop.size; ++i) {
    const Offset centre{i / crop.size, i % crop.size};
    if (std::isnan(values.elements()[i]) || !dice.chance(share)) continue;
    const float wrong = wrong_value(crop, crop.truth.elements()[i], random);
    const int radius = random.below(largest_radius + 1);
    const bool is_disc = random.chance(0.5F);
    const float stretch = is_disc ? 1 : random.log_uniform(0.4F, 2.5F);
    const float roughness = is_disc ? 0 : random.uniform(0, 0.01F);
    const bool fills_holes = random.chance(0.5F);
    linear::for_offsets(-2 * radius, 2 * radius, [&](Offset step) {
      const Offset p = centre + step;
      const float distance =
          stretch * static_cast<float>(step.y * step.y) + static_cast<float>(step.x * step.x) / stretch;
      if (std::min(p.y, p.x) < 0 || std::max(p.y, p.x) >= crop.size) return;
      if (distance > static_cast<float>(radius * radius) * (is_disc ? 1 : 0.6F + 0.8F * dice.uniform()))
        return;
      if (fills_holes || !std::isnan(values(p.y, p.x)))
        values(p.y, p.x) = wrong * (1 + roughness * dice.normal());
    });
  }
}

void fatten_outlines(const Crop& crop, Random& random, Image<float>& values) {
  const SmoothNoise wander(crop.size, random.log_uniform(3, 14), random);
  const float width = random.uniform(0.5F, 3.5F);
  const bool is_depth = crop.scene->kind == DepthKind::depth;
  change_measurements(values, [&](int y, int x, float value) {
    const int reach = static_cast<int>(std::max(width * (1 + 0.5F * wander(y, x)) + 0.5F, 0.0F));
    float nearest = value;
    for (const Offset step : {Offset{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) {
      const float other = clamped(crop.truth, y + reach * step.y, x + reach * step.x);
      nearest = is_depth ? std::min(nearest, other) : std::max(nearest, other);
    }
    return std::abs(nearest - value) > 0.07F * value ? nearest : value;
  });
}

void mix_edges(const Crop& crop, Random& random, Image<float>& values) {
  const float strength = random.uniform(0.4F, 1.2F);
  Dice dice(random);
  change_measurements(values, [&](int y, int x, float value) {
    const float mean = (clamped(crop.truth, y - 1, x) + clamped(crop.truth, y + 1, x) +
                        clamped(crop.truth, y, x - 1) + clamped(crop.truth, y, x + 1)) /
                       4;
    return std::abs(mean - value) > 0.015F * value
               ? std::lerp(value, mean, std::min(strength * (0.5F + dice.uniform()), 1.0F))
               : value;
  });
}

void see_past_outlines(const Crop& crop, Random& random, Image<float>& values) {
  constexpr int kFarthestShift = 20;
  // Focal length times baseline, in pixels at the scene's median distance.
  const float parallax = random.log_uniform(1.5F, 14);
  const float angle = random.chance(0.4F) ? 0.8F * random.normal() : random.uniform(0, 7);
  const float noise = random.log_uniform(5e-4F, 3e-3F);
  const float share = random.uniform(0.35F, 0.8F);
  const float up = std::cos(angle);
  const float right = std::sin(angle);
  Dice dice(random);
  change_measurements(values, [&](int y, int x, float value) {
    const float own = nearness(crop, value);
    for (int shift = 1; shift <= kFarthestShift && static_cast<float>(shift) < parallax * own + 1; ++shift) {
      const auto distance = static_cast<float>(shift);
      const float other = clamped(crop.truth, y - static_cast<int>(std::lround(up * distance)),
                                  x + static_cast<int>(std::lround(right * distance)));
      const float gap = own - nearness(crop, other);
      if (gap < 0.15F * own || parallax * gap + 1 < distance) continue;
      value = dice.chance(share) ? other : value;
      break;
    }
    return value * (1 + noise * dice.normal());
  });
}

void fray_outlines(Random& random, Image<float>& values) {
  const float length = random.log_uniform(2, 8);
  const SmoothNoise down(values.height(), length, random);
  const SmoothNoise across(values.height(), length, random);
  const float size = random.uniform(0.3F, 1.3F);
  const Image<float> before = values;
  change_measurements(values, [&](int y, int x, float value) {
    const float other = clamped(before, y + static_cast<int>(size * down(y, x) + 8.5F) - 8,
                                x + static_cast<int>(size * across(y, x) + 8.5F) - 8);
    return std::abs(other - value) > 0.04F * value ? other : value;
  });
}

void roughen(const Crop& crop, Random& random, Image<float>& values) {
  const SmoothNoise bumps(values.height(), random.log_uniform(1, 7), random);
  const float height = random.log_uniform(4e-4F, 6e-3F);
  const float steps = random.chance(0.6F) ? random.log_uniform(70, 500) : 0;  // Of nearness 1.
  const float median = crop.scene->median;
  change_measurements(values, [&](int y, int x, float value) {
    value *= 1 + height * std::min(value / median, 4.0F) * bumps(y, x);
    return steps > 0 && value < 5 * median
               ? steps * median /
                     static_cast<float>(static_cast<int>(std::min(steps * median / value + 0.5F, 1e8F)))
               : value;
  });
}

void lose_glossy_thing(const Crop& crop, Random& random, Image<float>& values) {
  constexpr int kTries = 12;
  constexpr int kRise = 12;
  for (int i = 0; i < kTries; ++i) {
    const Offset p{random.below(crop.size), random.below(crop.size)};
    const float own = nearness(crop, crop.truth(p.y, p.x));
    const float behind = clamped(crop.truth, p.y - kRise, p.x);
    const bool stands =
        std::abs(nearness(crop, clamped(crop.truth, p.y + kRise / 2, p.x)) - own) < 0.04F * own;
    if (!stands || nearness(crop, behind) > 0.8F * own) continue;
    const float lost = random.uniform(0.4F, 0.95F);
    const float seen_through = random.uniform(0, 0.06F);
    Dice dice(random);
    return change_measurements(values, [&](int /*y*/, int /*x*/, float value) {
      if (std::abs(nearness(crop, value) - own) > 0.12F * own || !dice.chance(lost)) return value;
      return dice.chance(seen_through) ? behind : NAN;
    });
  }
}

void merge_scans(Random& random, Image<float>& values) {
  if (random.chance(0.7F)) fray_outlines(random, values);
  const SmoothNoise drift(values.height(), random.log_uniform(3, 30), random);
  const float size = random.log_uniform(0.002F, 0.008F);
  Dice dice(random);
  change_measurements(values, [&](int y, int x, float value) {
    return value * (1 + size * (drift(y, x) + 0.7F * dice.normal()));
  });
}

void spoil_photo(const Image<float>& given, Random& random, Crop& crop) {
  if (random.chance(0.06F)) crop.colour.assign(0, 0);
  if (crop.colour.empty()) return;
  const bool is_sensor = crop.scene->kind == DepthKind::depth;
  const bool blurred = random.chance(is_sensor ? 0.2F : 0.06F);
  const bool shifted = random.chance(is_sensor ? 0.12F : 0.01F);
  if (blurred || shifted) {
    const Offset shift = shifted ? Offset{random.below(5) - 2, random.below(5) - 2} : Offset{};
    const int reach = blurred ? 1 : 0;
    const Image<std::uint8_t> before = crop.colour;
    linear::for_offsets(0, crop.size - 1, [&](Offset p) {
      const Offset q = p + shift;
      const std::array around = {&clamped(before, q.y, q.x), &clamped(before, q.y - reach, q.x),
                                 &clamped(before, q.y + reach, q.x), &clamped(before, q.y, q.x - reach),
                                 &clamped(before, q.y, q.x + reach)};
      for (int c = 0; c < 3; ++c)
        crop.colour(p.y, p.x, c) =
            (2 * around[0][c] + around[1][c] + around[2][c] + around[3][c] + around[4][c] + 3) / 6;
    });
  }
  const float grain = random.chance(0.5F) ? random.log_uniform(0.7F, 5) : 0;
  const bool grey = random.chance(0.04F);
  const float in_holes =
      given.height() == crop.size && random.chance(0.02F) ? std::max(random.uniform(-0.3F, 0.3F), 0.0F) : 1;
  if (grain == 0 && !grey && in_holes == 1) return;
  Dice dice(random);
  for (int i = 0; i < crop.size * crop.size; ++i) {
    std::uint8_t* rgb = &crop.colour.elements()[std::size_t{3} * i];
    const float gain = in_holes < 1 && std::isnan(given.elements()[i]) ? in_holes : 1;
    for (int c = 0; c < 3; ++c)
      rgb[c] = grey && c > 0 ? rgb[0] : to_byte(gain * (static_cast<float>(rgb[c]) + grain * dice.normal()));
  }
}

}  // namespace mendfield::depth
