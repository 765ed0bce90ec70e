#include "labels/network/lessons/spoiling.h"

#include <cmath>
#include <numeric>

#include "labels/network/lessons/drawing.h"

namespace mendfield::labels {
namespace {

/// tanh(logit / 2) by a continued fraction, to within 0.002.
Plane leads_of(Plane logits) {
  return mapped(std::move(logits), [](float logit) {
    const float x = std::min(std::max(logit / 2, -3.6F), 3.6F);
    const float square = x * x;
    return x * (945 + square * (105 + square)) / (945 + square * (420 + 15 * square));
  });
}

Plane hardened(Plane leads) {
  return mapped(std::move(leads), [](float lead) { return lead > 0 ? 1.0F : -1.0F; });
}

Plane signed_cover(Plane cover) {
  return mapped(std::move(cover), [](float share) { return 2 * share - 1; });
}

Plane in_cells(const Plane& truth, float cell, Random& random) {
  const float stretch = random.chance(0.35F) ? random.log_uniform(0.65F, 1.55F) : 1;
  const auto cells = [](int length, float size) {
    return std::clamp(static_cast<int>(std::lround(static_cast<float>(length) / size)), 3, length);
  };
  return resized(truth, {cells(truth.height(), cell * stretch), cells(truth.width(), cell / stretch)});
}

/// Each pixel moves by `shift`, and by a smooth field with the deviation `wobble`.
Plane displaced(const Plane& plane, Spot shift, float wobble, Random& random) {
  const float width = random.uniform(1.5F, 5);
  const Plane across = smooth_noise(size_of(plane), width, random);
  const Plane down = smooth_noise(size_of(plane), width, random);
  Plane moved(plane.height(), plane.width());
  for (int y = 0; y < plane.height(); ++y) {
    for (int x = 0; x < plane.width(); ++x) {
      const Spot spot(static_cast<float>(x), static_cast<float>(y));
      moved(y, x) = value_at(plane, spot + shift + wobble * Spot(across(y, x), down(y, x)));
    }
  }
  return moved;
}

/// Patches in which a network is unsure, so that noise makes specks and holes.
void add_doubt(Plane& logits, float cell, Random& random) {
  const Plane patches = smooth_noise(size_of(logits), std::max(random.uniform(12, 40) / cell, 1.5F), random);
  const Plane grain = smooth_noise(size_of(logits), random.uniform(1, 2), random);
  const float level = random.uniform(0.3F, 1.3F);
  const float left = random.uniform(0.02F, 0.25F);
  const float noise = random.uniform(0.3F, 1.2F);
  for (std::size_t i = 0; i < logits.elements().size(); ++i) {
    const float doubt = std::clamp(2.5F * (patches.elements()[i] - level), 0.0F, 1.0F);
    logits.elements()[i] += doubt * (noise * grain.elements()[i] - (1 - left) * logits.elements()[i]);
  }
}

Plane cell_logits(const Plane& truth, float cell, Random& random) {
  const Spot shift = random.chance(0.2F) ? random.uniform(0, 0.8F) * random_direction(random) : 0;
  const float wobble = random.chance(0.1F) ? 0 : random.uniform(0.15F, 0.75F);
  const Plane cover =
      defocused(displaced(in_cells(truth, cell, random), shift, wobble, random), random.uniform(0.2F, 0.9F));
  const float level = random.chance(0.2F) ? random.uniform(0.3F, 0.65F) : 0.5F;
  const float gain = random.log_uniform(7, 22);
  return mapped(cover, [=](float share) { return gain * (share - level); });
}

Plane as_polygons(const Plane& truth, Random& random) {
  const float tolerance = random.log_uniform(1.2F, 7);
  const float jitter = tolerance * random.uniform(0.1F, 0.7F);
  const auto beyond_edges = [](float place, int length, float moved) {
    return place < 0 || place > static_cast<float>(length - 1) ? place : moved;
  };
  std::vector<std::vector<Spot>> polygons = outlines_of(truth);
  const bool without_holes = random.chance(0.5F);
  for (std::vector<Spot>& polygon : polygons) {
    float area = 0;
    for (std::size_t i = 0; i < polygon.size(); ++i)
      area += (std::conj(polygon[i]) * polygon[(i + 1) % polygon.size()]).imag() / 2;
    polygon = area < 0 && area > -300 && without_holes ? std::vector<Spot>() : simplified(polygon, tolerance);
    for (Spot& corner : polygon) {
      const float x = corner.real() + jitter * random.normal();
      const float y = corner.imag() + jitter * random.normal();
      corner = {beyond_edges(corner.real(), truth.width(), x),
                beyond_edges(corner.imag(), truth.height(), y)};
    }
  }
  return signed_cover(filled(polygons, size_of(truth)));
}

/// Right, but with few pixels.
Plane shrunk(const Plane& truth, Random& random) {
  Plane small = signed_cover(in_cells(truth, random.log_uniform(2, 16), random));
  if (random.chance(0.7F)) return resized(small, size_of(truth));
  small = hardened(std::move(small));
  if (random.chance(0.5F)) return resized(small, size_of(truth));
  Plane blocks(truth.height(), truth.width());
  for (int y = 0; y < blocks.height(); ++y) {
    for (int x = 0; x < blocks.width(); ++x)
      blocks(y, x) = small((2 * y + 1) * small.height() / (2 * blocks.height()),
                           (2 * x + 1) * small.width() / (2 * blocks.width()));
  }
  return blocks;
}

/// The right shape in the wrong place, as from the frame before.
Plane shifted(const Plane& truth, Random& random) {
  const Plane moved =
      signed_cover(displaced(truth, random.log_uniform(2, 18) * random_direction(random), 0, random));
  return random.chance(0.6F) ? hardened(moved) : defocused(moved, random.log_uniform(1, 5));
}

}  // namespace

Plane drawn_in_cells(const Plane& truth, float cell, Random& random) {
  Plane logits = cell_logits(truth, cell, random);
  if (random.chance(0.15F)) add_doubt(logits, cell, random);
  if (random.chance(0.3F)) return resized(leads_of(std::move(logits)), size_of(truth));
  logits = resized(logits, size_of(truth));
  return random.chance(0.5F) ? hardened(std::move(logits)) : leads_of(std::move(logits));
}

Plane spoiled(const Plane& truth, Random& random) {
  const float kind = random.uniform();
  if (kind < 0.12F)
    return signed_cover(random.chance(0.85F) ? truth : defocused(truth, random.uniform(0.3F, 1)));
  if (kind < 0.25F) return shrunk(truth, random);
  if (kind < 0.39F) return as_polygons(truth, random);
  if (kind < 0.42F) return shifted(truth, random);
  return drawn_in_cells(truth, random.log_uniform(2.2F, 26), random);
}

Plane made_faint(Plane given, const Plane& photo, Random& random) {
  Plane texture = defocused(photo, random.uniform(1, 3));
  const std::span values = texture.elements();
  const auto count = static_cast<float>(values.size());
  const float mean = std::reduce(values.begin(), values.end()) / count;
  const float square = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0F) / count;
  const float deviation = std::sqrt(std::max(square - mean * mean, 1e-3F));
  const Plane patches = smooth_noise(size_of(given), random.log_uniform(4, 50), random);
  const float patchiness = random.uniform(0.05F, 0.4F);
  std::array<float, 2> levels{};
  std::array<float, 2> prints{};
  for (int side = 0; side < 2; ++side) {
    levels.at(side) = random.chance(0.25F) ? 1.3F : random.uniform(0.25F, 0.95F);
    prints.at(side) = random.uniform(-0.45F, 0.45F) / deviation;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    float& lead = given.elements()[i];
    const int side = lead > 0 ? 1 : 0;
    const float wavering = prints[side] * (values[i] - mean) + patchiness * patches.elements()[i];
    lead *= std::clamp(levels[side] * (1 + wavering), -0.2F, 1.0F);
  }
  return given;
}

Plane earlier_logits(const Plane& truth, Random& random) {
  const Plane cover = displaced(halved(truth), 0, random.log_uniform(0.1F, 0.8F), random);
  const float gain = random.uniform(8, 14);
  return doubled(mapped(defocused(cover, random.uniform(0.4F, 1.2F)),
                        [=](float share) { return gain * (share - 0.5F); }),
                 size_of(truth));
}

}  // namespace mendfield::labels
