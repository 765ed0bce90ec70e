#include "depth/judge/learning/causes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/offset.h"
#include "depth/training/dice.h"

namespace mendfield::depth::judging {
namespace {

template <class Lost>
void lose_where(Image<float>& given, const Lost& lost) {
  for (int y = 0; y < given.height(); ++y) {
    for (int x = 0; x < given.width(); ++x) {
      if (lost(y, x)) given(y, x) = NAN;
    }
  }
}

/// Loses the values on one side of a limit, which is sharp or fades out.
void lose_beyond(const Image<float>& values, float limit, bool above, Random& random, Image<float>& given) {
  const float fading = random.chance(0.25F) ? random.log_uniform(0.005F, 0.08F) : 0;
  const SmoothNoise signal(given.height(), random.log_uniform(1, 30), random);
  lose_where(given, [&](int y, int x) {
    const float own_limit = fading > 0 ? limit * (1 + fading * signal(y, x)) : limit;
    return above ? values(y, x) > own_limit : values(y, x) < own_limit;
  });
}

/// A limit of range falls on a surface, or between two.
float range_limit(const Crop& crop, float share, Random& random) {
  const float on_surface = known_quantile(crop, crop.truth, share);
  if (random.chance(0.7F)) return on_surface;
  const float other =
      known_quantile(crop, crop.truth, std::clamp(share + random.uniform(-0.2F, 0.2F), 0.01F, 0.99F));
  return on_surface * std::pow(other / on_surface, random.uniform());
}

Image<float> blurred_brightness(const Crop& crop, int passes) {
  Image<float> grey(crop.size, crop.size);
  for (int y = 0; y < crop.size; ++y) {
    for (int x = 0; x < crop.size; ++x)
      grey(y, x) = static_cast<float>(crop.colour(y, x, 0) + crop.colour(y, x, 1) + crop.colour(y, x, 2));
  }
  Image<float> turned = grey;
  for (int pass = 0; pass < 2 * passes; ++pass) {
    for (int y = 0; y < crop.size; ++y) {
      for (int x = 0; x < crop.size; ++x) {
        float sum = 0;
        for (int k = -2; k <= 2; ++k) sum += grey(y, std::clamp(x + k, 0, crop.size - 1));
        turned(x, y) = sum / 5;
      }
    }
    std::swap(grey, turned);
  }
  return grey;
}

}  // namespace

void lose_far(const Crop& crop, Random& random, Image<float>& given) {
  const float share = random.chance(0.8F) ? random.uniform(0.5F, 0.95F) : random.uniform(0.1F, 0.5F);
  lose_beyond(crop.truth, range_limit(crop, share, random), true, random, given);
}

void lose_near(const Crop& crop, Random& random, Image<float>& given) {
  lose_beyond(crop.truth, range_limit(crop, random.log_uniform(0.03F, 0.35F), random), false, random, given);
}

void lose_dark(const Crop& crop, Random& random, Image<float>& given) {
  if (crop.colour.empty()) return lose_surface(crop, random, given);
  const Image<float> grey = blurred_brightness(crop, 1 + random.below(2));
  const float share = random.log_uniform(0.03F, 0.3F);
  const bool bright = random.chance(0.12F);
  lose_beyond(grey, known_quantile(crop, grey, bright ? 1 - share : share), bright, random, given);
}

void lose_surface(const Crop& crop, Random& random, Image<float>& given) {
  const Offset seed{random.below(crop.size), random.below(crop.size)};
  const float spread = random.log_uniform(0.04F, 0.25F) * crop.truth(seed.y, seed.x);
  const float tolerance = random.log_uniform(40, 300);
  const auto belongs = [&](Offset p, Offset from) {
    int distance = 0;
    for (int c = 0; c < 3 && !crop.colour.empty(); ++c)
      distance += std::abs(crop.colour(p.y, p.x, c) - crop.colour(seed.y, seed.x, c));
    const float value = crop.truth(p.y, p.x);
    return static_cast<float>(distance) < tolerance &&
           std::abs(value - crop.truth(seed.y, seed.x)) < spread &&
           std::abs(value - crop.truth(from.y, from.x)) < 0.02F * value;
  };
  Silhouette reached(crop.size, crop.size);
  reached(seed.y, seed.x) = 1;
  for (std::vector<Offset> open = {seed}; !open.empty();) {
    const Offset from = open.back();
    open.pop_back();
    for (const Offset step : {Offset{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) {
      const Offset p = from + step;
      if (std::min(p.y, p.x) < 0 || std::max(p.y, p.x) >= crop.size) continue;
      if (reached(p.y, p.x) != 0 || !belongs(p, from)) continue;
      reached(p.y, p.x) = 1;
      open.push_back(p);
    }
  }
  lose_silhouette(reached, random, given);
}

void lose_silhouette(const Silhouette& silhouette, Random& random, Image<float>& given) {
  const float margin =
      random.chance(0.5F) ? random.uniform(0, 0.012F) * static_cast<float>(given.height()) : 0;
  const SmoothNoise ragged(given.height(), random.log_uniform(2, 12), random);
  lose_where(given, [&](int y, int x) {
    const int reach = margin > 0 ? static_cast<int>(margin * std::abs(1 + 0.5F * ragged(y, x))) : 0;
    return (silhouette(y, x) | clamped(silhouette, y - reach, x) | clamped(silhouette, y + reach, x) |
            clamped(silhouette, y, x - reach) | clamped(silhouette, y, x + reach)) != 0;
  });
}

void lose_glass(const Silhouette& silhouette, Random& random, Image<float>& given) {
  const SmoothNoise signal(given.height(), random.log_uniform(5, 30), random);
  const float threshold = random.uniform(-0.3F, 2);
  Silhouette lost = silhouette;
  for (int y = 0; y < lost.height(); ++y) {
    for (int x = 0; x < lost.width(); ++x) {
      if (lost(y, x) != 0 && signal(y, x) > threshold) lost(y, x) = 0;
    }
  }
  lose_silhouette(lost, random, given);
}

void lose_borders(Random& random, Image<float>& given) {
  const auto side = static_cast<float>(given.height());
  const auto width = [&] { return random.chance(0.6F) ? side * random.log_uniform(0.01F, 0.2F) : 0; };
  const std::array widths = {width(), width(), width(), width()};
  // A ToF camera's field is round, or has its corners cut.
  const float radius = random.chance(0.2F) ? side * random.uniform(0.42F, 0.65F) : side;
  lose_where(given, [&](int y, int x) {
    const float down = static_cast<float>(y) + 0.5F;
    const float right = static_cast<float>(x) + 0.5F;
    return down < widths[0] || side - down < widths[1] || right < widths[2] || side - right < widths[3] ||
           (down - side / 2) * (down - side / 2) + (right - side / 2) * (right - side / 2) > radius * radius;
  });
}

void lose_top(Random& random, Image<float>& given) {
  const float top = random.uniform(0.15F, 0.55F) * static_cast<float>(given.height());
  lose_where(given, [&](int y, int /*x*/) { return static_cast<float>(y) < top; });
}

void pad(Random& random, Crop& crop, Image<float>& given) {
  const bool at_sides = random.chance(0.4F);
  const auto width = static_cast<int>(random.log_uniform(0.03F, 0.25F) * static_cast<float>(crop.size));
  const int first = random.chance(0.6F) ? width : 0;
  const auto grey = static_cast<std::uint8_t>(random.chance(0.75F) ? 0 : random.chance(0.5F) ? 114 : 255);
  lose_where(given, [&](int y, int x) {
    if (const int i = at_sides ? x : y; i >= first && i < crop.size - width) return false;
    crop.truth(y, x) = INFINITY;
    crop.known(y, x) = 1;
    for (int c = 0; c < 3 && !crop.colour.empty(); ++c) crop.colour(y, x, c) = grey;
    return true;
  });
}

void keep_scattered(float count, Random& random, Image<float>& given) {
  const float density = count / static_cast<float>(given.elements().size());
  Dice dice(random);
  lose_where(given, [&](int /*y*/, int /*x*/) { return !dice.chance(density); });
}

void keep_handful(Random& random, Image<float>& given) {
  if (random.chance(0.4F)) return keep_scattered(random.log_uniform(2, 25), random, given);
  const int count = random.chance(0.5F) ? 3 : 1 + random.below(8);
  const int widest = std::max(given.height() / count, 1);
  const int step = random.chance(0.5F) ? 1 : 1 + random.below(widest);
  const int room = std::max(given.height() - step * (count - 1), 1);
  const Offset first{random.below(room), random.below(room)};
  const auto is_kept = [&](int i) { return i >= 0 && i % step == 0 && i / step < count; };
  lose_where(given, [&](int y, int x) { return !is_kept(y - first.y) || !is_kept(x - first.x); });
}

void keep_row(Random& random, Image<float>& given) {
  const float row = random.uniform(0.3F, 0.75F) * static_cast<float>(given.height());
  const float tilt = random.chance(0.3F) ? 0.04F * random.normal() : 0;
  const int step = random.chance(0.6F) ? 1 : 2 + random.below(4);
  lose_where(given, [&](int y, int x) {
    return x % step != 0 || y != static_cast<int>(row + tilt * static_cast<float>(x));
  });
}

void keep_rows(Random& random, Image<float>& given) {
  const auto row_step = static_cast<int>(random.log_uniform(6, 40));
  const int step = 1 + random.below(4);
  const int phase = random.below(row_step);
  lose_where(given, [&](int y, int x) { return y % row_step != phase || x % step != 0; });
}

}  // namespace mendfield::depth::judging
