#include "depth/judge/learning/things.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/offset.h"
#include "depth/training/dice.h"

namespace mendfield::depth::judging {
namespace {

template <class Visit>
void for_covered(const Silhouette& silhouette, const Visit& visit) {
  for (int y = 0; y < silhouette.height(); ++y) {
    for (int x = 0; x < silhouette.width(); ++x) {
      if (silhouette(y, x) != 0) visit(y, x);
    }
  }
}

template <class Inside>
Silhouette silhouette_of(int size, const Inside& inside) {
  Silhouette silhouette(size, size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) silhouette(y, x) = inside(y, x) ? 1 : 0;
  }
  return silhouette;
}

void blend_colour(Crop& crop, Offset p, int channel, float share, float value) {
  std::uint8_t& own = crop.colour(p.y, p.x, channel);
  own = static_cast<std::uint8_t>(std::clamp(own + share * (value - static_cast<float>(own)), 0.0F, 255.0F));
}

/// A flat colour, often shaded, and often printed with another part of the photo.
void paint_thing(const Silhouette& silhouette, Random& random, Crop& crop) {
  if (crop.colour.empty()) return;
  const float grey = random.uniform(15, 240);
  const float saturation = random.log_uniform(3, 80);
  const auto channel = [&] { return grey + saturation * random.normal(); };
  const std::array base = {channel(), channel(), channel()};
  const float print = random.chance(0.5F) ? random.uniform(0.1F, 0.9F) : 0;
  const float shading = random.chance(0.5F) ? random.uniform(0, 0.15F) : 0;
  const SmoothNoise light(crop.size, random.log_uniform(10, 100), random);
  const Offset shift{random.below(crop.size), random.below(crop.size)};
  const Image<std::uint8_t> before = crop.colour;
  for_covered(silhouette, [&](int y, int x) {
    for (int c = 0; c < 3; ++c) {
      const float printed = before((x + shift.y) % crop.size, (y + shift.x) % crop.size, c);
      blend_colour(crop, {y, x}, c, 1, (base[c] + print * (printed - base[c])) * (1 + shading * light(y, x)));
    }
  });
}

}  // namespace

float known_quantile(const Crop& crop, const Image<float>& values, float share) {
  std::vector<float> sample = {values(0, 0)};
  for (std::size_t i = 0; i < values.elements().size(); i += 7) {
    if (crop.known.elements()[i] != 0) sample.push_back(values.elements()[i]);
  }
  const auto nth =
      sample.begin() + static_cast<std::ptrdiff_t>(share * static_cast<float>(sample.size() - 1));
  std::ranges::nth_element(sample, nth);
  return *nth;
}

void warp_distances(Random& random, Crop& crop) {
  const float unit = 1 / known_quantile(crop, crop.truth, 0.95F);
  const auto side = static_cast<float>(crop.size);
  const float at_centre = unit * random.uniform(-0.5F, 0.7F);
  const float per_row = unit * random.uniform(-0.4F, 0.4F) / side;
  const float per_column = unit * random.uniform(-0.5F, 0.5F) / side;
  for (int y = 0; y < crop.size; ++y) {
    for (int x = 0; x < crop.size; ++x) {
      const float inverse = 1 / crop.truth(y, x);
      const float added = at_centre + per_row * (static_cast<float>(y) - side / 2) +
                          per_column * (static_cast<float>(x) - side / 2);
      crop.truth(y, x) = 1 / std::max(inverse + added, inverse / 4);
    }
  }
}

Silhouette draw_silhouette(int size, float radius, Random& random) {
  const auto side = static_cast<float>(size);
  const float stretch = random.log_uniform(0.65F, 1.7F);
  const float half_height = std::max(radius * side * stretch, 0.6F);
  const float half_width = std::max(radius * side / stretch, 0.6F);
  const auto place = [&] {
    return static_cast<int>(side * (random.uniform() + random.uniform()) / 2) % size;
  };
  const Offset centre{place(), place()};
  const float angle = random.chance(0.3F) ? random.uniform(-0.8F, 0.8F) : 0;
  const float cosine = std::cos(angle);
  const float sine = std::sin(angle);
  const bool is_box = random.chance(0.55F);
  const float waviness = random.chance(0.3F) ? random.uniform(0, 0.3F) : 0;
  const SmoothNoise waves(size, std::max(radius * side / 2, 2.0F), random);
  return silhouette_of(size, [&](int y, int x) {
    const auto down = static_cast<float>(y - centre.y);
    const auto right = static_cast<float>(x - centre.x);
    const float a = std::abs(cosine * down + sine * right) / half_height;
    const float b = std::abs(cosine * right - sine * down) / half_width;
    const float reach = is_box ? std::max(a, b) : std::sqrt(a * a + b * b);
    return reach < 2 && reach < 1 + waviness * waves(y, x);
  });
}

Silhouette draw_pillar(int size, Random& random) {
  const auto side = static_cast<float>(size);
  const float middle = side * random.uniform(0.05F, 0.95F);
  const float half_width = std::max(side * random.log_uniform(0.015F, 0.2F), 1.0F);
  const float lean = random.chance(0.4F) ? 0.08F * random.normal() : 0;
  const int top = random.chance(0.25F) ? random.below(size / 2 + 1) : 0;
  const int bottom = top == 0 && random.chance(0.25F) ? size - random.below(size / 2 + 1) : size;
  return silhouette_of(size, [&](int y, int x) {
    return y >= top && y < bottom &&
           std::abs(static_cast<float>(x) - middle - lean * (static_cast<float>(y) - side / 2)) < half_width;
  });
}

void add_near_thing(const Silhouette& silhouette, bool is_nearest, Random& random, Crop& crop) {
  float behind = is_nearest ? std::ranges::min(crop.truth.elements()) : INFINITY;
  for_covered(silhouette, [&](int y, int x) { behind = std::min(behind, crop.truth(y, x)); });
  const float distance = std::min(behind, 2 * crop.scene->median) * random.uniform(0.3F, 0.92F);
  const float bumps = random.chance(0.5F) ? random.uniform(0, 0.02F) : 0;
  const SmoothNoise relief(crop.size, random.log_uniform(30, 150), random);
  for_covered(silhouette, [&](int y, int x) {
    crop.truth(y, x) = distance * (1 + bumps * relief(y, x));
    crop.known(y, x) = 1;
  });
  paint_thing(silhouette, random, crop);
}

void add_foreground_of(const Crop& other, Random& random, Crop& crop) {
  if (other.colour.empty() != crop.colour.empty()) return;
  const float limit = known_quantile(other, other.truth, random.uniform(0.05F, 0.35F));
  const float factor = known_quantile(crop, crop.truth, random.uniform(0.05F, 0.6F)) / limit;
  const int shift = random.below(crop.size / 2 + 1) - crop.size / 4;
  for (int y = 0; y < crop.size; ++y) {
    for (int x = std::max(shift, 0); x < crop.size + std::min(shift, 0); ++x) {
      const float distance = other.truth(y, x - shift);
      if (distance > limit || factor * distance > crop.truth(y, x)) continue;
      crop.truth(y, x) = factor * distance;
      crop.known(y, x) = other.known(y, x - shift);
      if (!crop.colour.empty()) std::copy_n(&other.colour(y, x - shift), 3, &crop.colour(y, x));
    }
  }
}

void add_clear_thing(const Silhouette& silhouette, Random& random, Crop& crop) {
  float foot = 0;
  for_covered(silhouette, [&](int y, int x) { foot = crop.truth(y, x); });
  const float thickness = random.log_uniform(0.01F, 0.12F);
  const float haze = random.uniform(0.03F, 0.35F);
  const float tint = random.uniform(60, 255);
  const int rim = 1 + random.below(3);
  const SmoothNoise glints(crop.size, random.log_uniform(2, 10), random);
  for_covered(silhouette, [&](int y, int x) {
    crop.truth(y, x) = std::min(foot, crop.truth(y, x)) * (1 - thickness);
    const bool on_rim =
        clamped(silhouette, y - rim, x - rim) == 0 || clamped(silhouette, y + rim, x + rim) == 0;
    const float share = haze * (on_rim ? 2.5F : 1) * (glints(y, x) > 1.3F ? 2.5F : 1);
    for (int c = 0; c < 3 && !crop.colour.empty(); ++c)
      blend_colour(crop, {y, x}, c, std::min(share, 1.0F), tint);
  });
}

void add_dark_patch(const Silhouette& silhouette, Random& random, Crop& crop) {
  const float share = random.uniform(0.75F, 1);
  const float black = random.uniform(0, 25);
  for_covered(silhouette, [&](int y, int x) {
    for (int c = 0; c < 3 && !crop.colour.empty(); ++c) blend_colour(crop, {y, x}, c, share, black);
  });
}

}  // namespace mendfield::depth::judging
