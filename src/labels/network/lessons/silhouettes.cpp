#include "labels/network/lessons/silhouettes.h"

#include <cmath>
#include <numbers>

#include "labels/network/lessons/drawing.h"

namespace mendfield::labels {
namespace {

Spot spot_near_middle(int side, Random& random) {
  const auto length = static_cast<float>(side);
  return Spot(length, length) / 2.0F + random.uniform(0, 0.4F * length) * random_direction(random);
}

/// Hand-drawn regions have jagged edges, which this smooths and then makes one pixel wide again.
Plane borrowed_shape(const Source& source, int side, Random& random) {
  const Subject& subject = source.draw_subject(random);
  const float zoom = random.log_uniform(0.5F, 2.4F);
  const Offset centre = subject.border[random.below(static_cast<int>(subject.border.size()))];
  const float width = std::max(zoom * random.uniform(0.6F, 1.3F), 0.6F);
  return mapped(
      defocused(source.cover(Placing::round(centre, zoom, side, random), {&subject.place, 1}), width),
      [gain = 2.5F * width](float share) { return std::clamp(gain * (share - 0.5F) + 0.5F, 0.0F, 1.0F); });
}

/// A few ellipses, lobed blobs and polygons, of which later ones may be cut out.
Plane drawn_shape(int side, Random& random) {
  const auto length = static_cast<float>(side);
  Plane shape(side, side);
  for (int part = 0, parts = 1 + random.below(4); part < parts; ++part) {
    const float radius = length * random.log_uniform(part == 0 ? 0.12F : 0.04F, part == 0 ? 1 : 0.4F);
    const Spot turn = random_direction(random);
    const Spot centre =
        spot_near_middle(side, random) + (part == 0 ? 0.8F * radius : 0) * random_direction(random);
    const float flatness = random.chance(0.25F) ? 1 : random.uniform(0.3F, 1);
    const int corners = random.chance(0.4F) ? 3 + random.below(5) : 96;
    const float roughness = random.chance(0.5F) ? 0 : random.uniform(0.05F, 0.3F);
    const Plane bumps = smooth_noise({2, 96}, random.log_uniform(1, 12), random);
    std::vector<Spot> polygon;
    for (int i = 0; i < corners; ++i) {
      const float angle =
          2 * std::numbers::pi_v<float> * (static_cast<float>(i) + 0.5F) / static_cast<float>(corners);
      const Spot rim = std::polar(radius * std::exp(roughness * bumps(0, i * 96 / corners) / 2), angle);
      polygon.push_back(2.0F * (centre + turn * Spot(rim.real(), flatness * rim.imag())));
    }
    const Plane cover = halved(filled({&polygon, 1}, {2 * side, 2 * side}));
    const bool cut_out = part > 0 && random.chance(0.3F);
    std::ranges::transform(shape.elements(), cover.elements(), shape.row(0), [&](float own, float added) {
      return cut_out ? std::min(own, 1 - added) : std::max(own, added);
    });
  }
  return shape;
}

struct Strand {
  Spot root;
  Spot direction;
  float length;
  float width;
  float tip_width;
  float value = 1;
  float opacity = 1;
};

void draw_strand(Strand strand, Random& random, Plane& plane) {
  const int pieces = static_cast<int>(strand.length / 7) + 1;
  const float bend = random.chance(0.35F) ? 0 : 0.15F * random.normal();
  for (int piece = 0; piece < pieces; ++piece) {
    const Spot next = strand.root + strand.length / static_cast<float>(pieces) * strand.direction;
    const float width =
        std::lerp(strand.width, strand.tip_width, static_cast<float>(piece) / static_cast<float>(pieces));
    draw_line(std::exchange(strand.root, next), next, width, strand.value, strand.opacity, plane);
    strand.direction *= std::polar(1.0F, bend * random.uniform(-0.5F, 2));
  }
}

/// Spots on the shape's edge, each with the direction out of it.
std::vector<std::pair<Spot, Spot>> rim_of(const Plane& shape) {
  const Plane soft = blurred(halved(shape));
  std::vector<std::pair<Spot, Spot>> rim;
  for (int y = 1; y + 1 < soft.height(); ++y) {
    for (int x = 1; x + 1 < soft.width(); ++x) {
      if (soft(y, x) < 0.45F || soft(y, x) > 0.9F) continue;
      const Spot out(soft(y, x - 1) - soft(y, x + 1) + 1e-3F, soft(y - 1, x) - soft(y + 1, x));
      rim.emplace_back(2.0F * Spot(static_cast<float>(x), static_cast<float>(y)), out / std::abs(out));
    }
  }
  return rim;
}

void add_limbs_and_gaps(Random& random, Plane& shape) {
  const auto rim = rim_of(shape);
  for (int count = 1 + random.below(6); count > 0; --count) {
    const auto [root, out] = rim.empty() || random.chance(0.15F)
                                 ? std::pair(spot_near_middle(shape.width(), random), Spot(1))
                                 : rim[random.below(static_cast<int>(rim.size()))];
    const bool gap = random.chance(0.25F);
    const float width = random.log_uniform(1.3F, 16);
    const Spot direction = (gap ? -out : out) * std::polar(1.0F, 0.7F * random.normal());
    draw_strand({root - 3.0F * direction, direction, random.log_uniform(10, 130), width,
                 width * random.uniform(0.3F, 1.1F), gap ? 0.0F : 1.0F},
                random, shape);
  }
}

/// Bars or spokes, as of a fence, a chair or a wheel: on the shape, or with the shape cut into them.
void add_lattice(Random& random, Plane& shape) {
  const auto side = static_cast<float>(shape.width());
  Plane bars(shape.height(), shape.width());
  for (int family = 1 + random.below(2); family > 0; --family) {
    const Spot middle = spot_near_middle(shape.width(), random);
    const Spot direction = random_direction(random);
    const float spacing = random.log_uniform(7, 45);
    const float width = std::max(spacing * random.uniform(0.12F, 0.6F), 1.3F);
    const float fan = random.chance(0.3F) ? random.uniform(0.1F, 0.5F) : 0;
    const float length = side * random.uniform(0.3F, 1.3F);
    const int count = 1 + random.below(static_cast<int>(side / spacing) + 1);
    for (int bar = 0; bar < count; ++bar) {
      const float place = static_cast<float>(2 * bar - count) / 2;
      const Spot along = direction * std::polar(1.0F, fan * place);
      const Spot centre = middle + (fan > 0 ? length / 2 * along : spacing * place * direction * Spot(0, 1));
      draw_line(centre - length / 2 * along, centre + length / 2 * along, width, 1, 1, bars);
    }
  }
  const bool cuts = random.chance(0.4F);
  const Plane depth = cuts ? defocused(shape, random.uniform(2, 6)) : Plane();
  for (std::size_t i = 0; i < bars.elements().size(); ++i) {
    float& own = shape.elements()[i];
    // A frame stays round what is cut.
    const float frame = cuts ? std::clamp(40 * (0.93F - depth.elements()[i]), 0.0F, 1.0F) : 0;
    own = cuts ? std::min(own, std::max(frame, bars.elements()[i])) : std::max(own, bars.elements()[i]);
  }
}

void add_hair(Random& random, Plane& shape) {
  const auto rim = rim_of(shape);
  const float length = random.log_uniform(3, 40);
  const float disorder = random.uniform(0.1F, 0.7F);
  const Spot comb = std::polar(1.0F, random.uniform(-1.1F, 1.1F));
  const int count =
      std::min(static_cast<int>(static_cast<float>(rim.size()) * random.log_uniform(0.15F, 1.5F)), 360);
  // Strands of one layer hide each other, and layers add up.
  constexpr int kLayers = 3;
  for (int layer = 0; layer < kLayers; ++layer) {
    Plane hair(shape.height(), shape.width());
    for (int i = 0; i < count / kLayers; ++i) {
      const auto [root, out] = rim[random.below(static_cast<int>(rim.size()))];
      draw_strand({root + random_direction(random), out * comb * std::polar(1.0F, disorder * random.normal()),
                   length * random.log_uniform(0.3F, 1.5F), random.log_uniform(0.5F, 2.5F), 0.2F, 1,
                   random.uniform(0.4F, 1)},
                  random, hair);
    }
    std::ranges::transform(shape.elements(), hair.elements(), shape.row(0),
                           [](float own, float added) { return own + added * (1 - own); });
  }
}

}  // namespace

Plane draw_silhouette(const SourcePool& regions, int side, Random& random) {
  Plane shape =
      random.chance(0.65F) ? borrowed_shape(regions.draw(random), side, random) : drawn_shape(side, random);
  if (random.chance(0.4F)) add_limbs_and_gaps(random, shape);
  if (random.chance(0.15F)) add_lattice(random, shape);
  if (random.chance(0.22F)) add_hair(random, shape);
  return random.chance(0.35F) ? defocused(std::move(shape), random.log_uniform(0.5F, 3)) : shape;
}

}  // namespace mendfield::labels
