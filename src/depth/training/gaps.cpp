#include "depth/training/gaps.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "compute/offset.h"
#include "depth/training/dice.h"

namespace mendfield::depth {
namespace {

template <class Hidden>
void hide_where(Image<float>& given, const Hidden& hidden) {
  for (int y = 0; y < given.height(); ++y) {
    float* row = given.row(y);
    for (int x = 0, width = given.width(); x < width; ++x) row[x] = hidden(y, x) ? NAN : row[x];
  }
}

/// A stroke with round ends.
void cut_stroke(float radius, Random& random, Image<float>& given) {
  const int size = given.height();
  const float angle = random.uniform(0, std::numbers::pi_v<float>);
  const float step_y = std::sin(angle);
  const float step_x = std::cos(angle);
  const float half_length = random.uniform(0, 32);
  const Offset centre{random.below(size), random.below(size)};
  const int reach = static_cast<int>(half_length + radius) + 1;
  for (int y = std::max(centre.y - reach, 0); y < std::min(centre.y + reach, size); ++y) {
    for (int x = std::max(centre.x - reach, 0); x < std::min(centre.x + reach, size); ++x) {
      const auto down = static_cast<float>(y - centre.y);
      const auto right = static_cast<float>(x - centre.x);
      const float beyond = std::max(std::abs(down * step_y + right * step_x) - half_length, 0.0F);
      const float across = down * step_x - right * step_y;
      if (beyond * beyond + across * across <= radius * radius) given(y, x) = NAN;
    }
  }
}

void cut_border(Random& random, Image<float>& given) {
  const int size = given.height();
  const int side = random.below(4);
  const auto depth = static_cast<int>(random.log_uniform(4, 0.5F * static_cast<float>(size)));
  hide_where(given, [&](int y, int x) {
    const int i = side % 2 == 0 ? y : x;
    return (side < 2 ? i : size - 1 - i) < depth;
  });
}

void cut_blobs(Random& random, Image<float>& given) {
  const SmoothNoise noise(given.height(), random.log_uniform(3, 70), random);
  const float threshold = random.uniform(0, 1.5F);
  hide_where(given, [&](int y, int x) { return noise(y, x) > threshold; });
}

/// Most of a dark or shiny thing: what has about one pixel's colour and distance.
void cut_thing(const Crop& crop, Random& random, Image<float>& given) {
  if (crop.colour.empty()) return cut_blobs(random, given);
  const Offset seed{random.below(crop.size), random.below(crop.size)};
  const SmoothNoise noise(crop.size, random.log_uniform(3, 20), random);
  const float tolerance = random.log_uniform(20, 90);
  hide_where(given, [&](int y, int x) {
    int distance = 0;
    for (int c = 0; c < 3; ++c) distance += std::abs(crop.colour(y, x, c) - crop.colour(seed.y, seed.x, c));
    return static_cast<float>(distance) < tolerance && noise(y, x) > -1 &&
           std::abs(crop.truth(y, x) - crop.truth(seed.y, seed.x)) < 0.15F * crop.truth(y, x);
  });
}

}  // namespace

void cut_shadows(const Crop& crop, Random& random, Image<float>& given) {
  const float fall_per_pixel = 1 / random.log_uniform(8, 70);
  const int rim = random.below(3);
  const bool transposed = random.chance(0.15F);
  const bool reversed = random.chance(0.5F);
  Dice dice(random);
  for (int line = 0; line < crop.size; ++line) {
    const auto pixel = [&](int i) {
      i = std::clamp(reversed ? crop.size - 1 - i : i, 0, crop.size - 1);
      return transposed ? Offset{i, line} : Offset{line, i};
    };
    float horizon = -INFINITY;
    for (int i = 0; i < crop.size; ++i) {
      const float own = std::min(nearness(crop, crop.truth(pixel(i).y, pixel(i).x)), 4.0F);
      horizon = std::max(horizon - fall_per_pixel, own);
      if (horizon == own) continue;
      for (int k = i - rim - (dice.chance(0.3F) ? 1 : 0); k <= i; ++k) given(pixel(k).y, pixel(k).x) = NAN;
    }
  }
}

void cut_holes(const Crop& crop, Random& random, Image<float>& given) {
  const float choice = random.uniform();
  const float area = static_cast<float>(crop.size * crop.size) / 4096;
  if (choice < 0.55F) {
    for (int strokes = 1 + static_cast<int>(random.uniform(0.5F, 2) * area); strokes > 0; --strokes) {
      cut_stroke(random.uniform(3, 13), random, given);
    }
  } else if (choice < 0.65F) {
    cut_stroke(random.uniform(0.12F, 0.42F) * static_cast<float>(crop.size), random, given);
  } else if (choice < 0.75F) {
    cut_blobs(random, given);
  } else if (choice < 0.8F) {
    cut_thing(crop, random, given);
  } else if (choice < 0.88F) {
    cut_border(random, given);
  }
  if (choice >= 0.88F || random.chance(0.06F)) cut_shadows(crop, random, given);
  if (random.chance(0.08F)) cut_border(random, given);
  if (random.chance(0.08F)) {
    Dice dice(random);
    hide_where(given, [&, share = random.log_uniform(0.002F, 0.6F)](int /*y*/, int /*x*/) {
      return dice.chance(share);
    });
  }
}

void keep_little(const Crop& crop, Random& random, Image<float>& given) {
  const int size = given.height();
  const float choice = random.uniform();
  if (choice < 0.45F) {
    Dice dice(random);
    hide_where(given, [&, density = random.log_uniform(3e-4F, 5e-3F)](int /*y*/, int /*x*/) {
      return !dice.chance(density);
    });
  } else if (choice < 0.6F) {
    const int step = 6 + random.below(18);
    const int top = random.below(3 * size / 4);
    hide_where(given, [&](int y, int x) { return y < top || (y - top) % step != 0 || x % 2 != 0; });
  } else if (choice < 0.85F) {
    const Offset first{random.below(size / 2) - size / 4, random.below(size / 2) - size / 4};
    const int side = 3 * size / 4 + random.below(size / 4);
    hide_where(given, [&](int y, int x) {
      return y >= first.y && y < first.y + side && x >= first.x && x < first.x + side;
    });
  } else {
    const float limit = crop.truth(random.below(size), random.below(size));
    const bool hides_larger = (crop.scene->kind == DepthKind::depth) != random.chance(0.25F);
    hide_where(given, [&](int y, int x) { return (crop.truth(y, x) > limit) == hides_larger; });
  }
}

void keep_points(Random& random, Image<float>& given) {
  const float choice = random.uniform();
  if (choice < 0.9F) {
    const float density =
        choice < 0.55F ? random.log_uniform(0.006F, 0.016F)
                       : random.log_uniform(choice < 0.6F ? 3e-5F : 3e-4F, choice < 0.6F ? 3e-4F : 0.2F);
    Dice dice(random);
    hide_where(given, [&](int /*y*/, int /*x*/) { return !dice.chance(density); });
  } else {
    const auto step = static_cast<int>(random.log_uniform(2, 24));
    const Offset phase{random.below(step), random.below(step)};
    hide_where(given, [&](int y, int x) { return y % step != phase.y || x % step != phase.x; });
  }
  if (random.chance(0.06F)) cut_border(random, given);
}

void keep_scan_lines(Random& random, Image<float>& given) {
  const int size = given.height();
  const float line_step = random.chance(0.7F) ? random.uniform(4, 7) : random.log_uniform(3, 24);
  const float point_step = random.uniform(1.5F, 4);
  const float tilt = 0.04F * random.normal();
  const float lost = random.uniform(0.03F, 0.35F);
  const SmoothNoise dark(size, random.log_uniform(6, 30), random);
  const float top = random.chance(0.25F) ? random.uniform(0, 0.5F * static_cast<float>(size)) : -10;
  Dice dice(random);
  const Image<float> all = std::exchange(given, Image<float>(size, size, 1, NAN));
  for (int line = 0; top + static_cast<float>(line) * line_step < static_cast<float>(size + 10); ++line) {
    const float start = top + line_step * (static_cast<float>(line) + 0.15F * dice.normal());
    const float phase = dice.uniform();
    for (int point = 0, x = 0;
         (x = static_cast<int>((static_cast<float>(point) + phase) * point_step)) < size; ++point) {
      const auto y =
          static_cast<int>(std::floor(start + tilt * static_cast<float>(x) + 0.25F * dice.normal()));
      if (y >= 0 && y < size && !dice.chance(lost) && dark(y, x) < 1.5F) given(y, x) = all(y, x);
    }
  }
}

}  // namespace mendfield::depth
