#include "depth/training/training_task.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace mendfield::depth {
namespace {

using linear::Measurements;
using linear::Offset;

template <class Hidden>
void hide_where(Measurements& measured, const Hidden& hidden) {
  linear::for_offsets(0, kCropSize - 1, [&](Offset p) {
    if (hidden(p)) measured.precision(p.y, p.x) = 0;
  });
}

/// A stroke with round ends.
void hide_stroke(float radius, Random& random, Measurements& measured) {
  const float angle = random.uniform(0, std::numbers::pi_v<float>);
  const float step_y = std::sin(angle);
  const float step_x = std::cos(angle);
  const float half_length = random.uniform(0, 32);
  const float centre_y = random.uniform(8, kCropSize - 8);
  const float centre_x = random.uniform(8, kCropSize - 8);
  hide_where(measured, [&](Offset p) {
    const float y = static_cast<float>(p.y) - centre_y;
    const float x = static_cast<float>(p.x) - centre_x;
    const float beyond = std::max(std::abs(y * step_y + x * step_x) - half_length, 0.0F);
    const float across = y * step_x - x * step_y;
    return beyond * beyond + across * across <= radius * radius;
  });
}

/// What a projector or a second camera to one side cannot see: the background beside each edge, and the rim.
void hide_shadows(const Crop& crop, Random& random, Measurements& measured) {
  const float levels_per_pixel = random.log_uniform(1.5F, 6);
  const int rim = random.below(3);
  const bool transposed = random.chance(0.3F);
  const bool reversed = random.chance(0.5F);
  for (int line = 0; line < kCropSize; ++line) {
    const auto pixel = [&](int i) {
      i = std::clamp(reversed ? kCropSize - 1 - i : i, 0, kCropSize - 1);
      return transposed ? Offset{i, line} : Offset{line, i};
    };
    float horizon = -INFINITY;
    for (int i = 0; i < kCropSize; ++i) {
      const float level = crop.levels(pixel(i).y, pixel(i).x);
      horizon = std::max(horizon - levels_per_pixel, level);
      for (int k = i - rim; horizon > level && k <= i; ++k) measured.precision(pixel(k).y, pixel(k).x) = 0;
    }
  }
}

/// A strip along one or two of the image's borders.
void hide_border(Random& random, Measurements& measured) {
  for (int strips = 1 + random.below(2); strips > 0; --strips) {
    const int side = random.below(4);
    const int depth = 3 + random.below(28);
    hide_where(measured, [&](Offset p) {
      const int i = side % 2 == 0 ? p.y : p.x;
      return (side < 2 ? i : kCropSize - 1 - i) < depth;
    });
  }
}

float hide_holes(const Crop& crop, Random& random, Measurements& measured) {
  const float choice = random.uniform();
  if (choice < 0.14F) {
    hide_shadows(crop, random, measured);
    hide_stroke(random.uniform(1, 5), random, measured);
  } else if (choice < 0.24F) {
    hide_border(random, measured);
  } else if (choice < 0.32F) {
    hide_stroke(random.uniform(14, 26), random, measured);
  } else {
    for (int strokes = 1 + random.below(2); strokes > 0; --strokes)
      hide_stroke(random.uniform(3, 13), random, measured);
  }
  if (random.chance(0.1F)) {
    const float specks = random.log_uniform(0.01F, 0.5F);
    hide_where(measured, [&](Offset /*p*/) { return random.chance(specks); });
  }
  return 1;
}

/// Scattered points, LiDAR rows or a regular grid.
float keep_points(Random& random, Measurements& measured) {
  const float choice = random.uniform();
  float density = choice < 0.45F ? random.log_uniform(0.006F, 0.016F) : random.log_uniform(0.002F, 0.15F);
  if (choice < 0.75F) {
    hide_where(measured, [&](Offset /*p*/) { return !random.chance(density); });
  } else {
    const bool is_lidar = choice < 0.9F;
    const int rows = 2 + random.below(is_lidar ? 12 : 10);
    const int columns = is_lidar ? 1 + random.below(4) : rows;
    const float tilt = is_lidar ? 0.1F * random.normal() : 0;
    const Offset phase{random.below(rows), random.below(columns)};
    hide_where(measured, [&](Offset p) {
      const int y = p.y + static_cast<int>(tilt * static_cast<float>(p.x));
      return (y + phase.y) % rows != 0 || (p.x + phase.x) % columns != 0 ||
             (is_lidar && random.chance(0.15F));
    });
    density = 1 / static_cast<float>(rows * columns);
  }
  return 0.9F * std::pow(density / 0.01F, 0.25F);
}

float shrink(const Crop& crop, Random& random, Measurements& measured) {
  constexpr std::array<int, 12> kSizes = {32, 25, 16, 16, 16, 13, 9, 8, 8, 8, 6, 4};
  const int size = kSizes[random.below(kSizes.size())];
  const bool bicubic = random.chance(0.25F);
  measured.footprint = bicubic ? linear::FootprintShape::bicubic : linear::FootprintShape::area;
  const auto map =
      bicubic ? linear::AxisMap::bicubic(size, kCropSize) : linear::AxisMap::area(size, kCropSize);
  measured.values.assign(size, size);
  measured.precision.assign(size, size, 1, linear::kExact);
  for (int y = 0; y < size; ++y) {
    std::array<float, kCropSize> row{};
    int line = map.first_input(y);
    for (const float weight : map.weights(y)) {
      for (int x = 0; x < kCropSize; ++x) row[x] += weight * crop.levels(line, x);
      ++line;
    }
    map.apply(row.data(), measured.values.row(y));
  }
  return 1.4F * std::pow(static_cast<float>(size) / 8, 0.8F);
}

/// Sometimes with three grades of confidence. Returns the standard deviation at the best.
float add_noise(Random& random, Measurements& measured) {
  const float noise = random.chance(0.5F) ? random.log_uniform(3, 8) : random.log_uniform(0.3F, 15);
  const bool graded = random.chance(0.15F);
  for (std::size_t i = 0; i < measured.values.elements().size(); ++i) {
    float& precision = measured.precision.elements()[i];
    if (precision == 0) continue;
    const float stddev = graded ? noise * static_cast<float>(1 << random.below(3)) : noise;
    measured.values.elements()[i] += stddev * random.normal();
    precision = 1 / (stddev * stddev);
  }
  return noise;
}

/// A sensor's noise is in the truth too. Without this the error gate would learn that of the examples' few
/// sensors.
void roughen(Random& random, Crop& crop) {
  const float height = random.log_uniform(0.05F, 0.7F);
  const int side = 1 + random.below(4);
  std::array<float, kCropSize> bumps{};
  for (int y = 0; y < kCropSize; ++y) {
    for (int x = 0; y % side == 0 && x < kCropSize; x += side) bumps[x / side] = height * random.normal();
    for (int x = 0; x < kCropSize; ++x) crop.levels(y, x) += bumps[x / side];
  }
}

}  // namespace

Task task_of(std::int64_t i) {
  using enum Task;
  constexpr std::array<Task, 16> kCycle = {holes,  coarse, sparse, holes,  coarse, noise, holes, sparse,
                                           coarse, holes,  sparse, coarse, holes,  noise, holes, sparse};
  return kCycle[i % std::ssize(kCycle)];
}

void pose_task(Task task, Random& random, Crop& crop, Measurements& measured) {
  if (crop.metric && random.chance(0.3F)) roughen(random, crop);
  measured.size = {kCropSize, kCropSize};
  measured.values = crop.levels;
  measured.precision.assign(kCropSize, kCropSize, 1, linear::kExact);
  hide_where(measured, [&](Offset p) { return crop.cost(p.y, p.x) == 0; });

  float weight = 1;
  if (task == Task::holes) weight = hide_holes(crop, random, measured);
  if (task == Task::sparse) weight = keep_points(random, measured);
  if (task == Task::coarse) weight = shrink(crop, random, measured);
  if (std::ranges::max(measured.precision.elements()) == 0)
    measured.precision(kCropSize / 2, kCropSize / 2) = linear::kExact;
  if (task == Task::noise) weight = 1.3F * std::sqrt(5 / add_noise(random, measured));
  if (task != Task::noise && random.chance(0.06F)) weight /= 1 + add_noise(random, measured) / 8;

  if (random.chance(0.07F)) {
    crop.colour.assign(0, 0);
  } else if (random.chance(0.04F)) {
    for (std::size_t i = 0; i < crop.colour.elements().size(); i += 3) {
      std::fill_n(&crop.colour.elements()[i + 1], 2, crop.colour.elements()[i]);
    }
  }
  for (float& cost : crop.cost.elements()) cost *= weight;
}

}  // namespace mendfield::depth
