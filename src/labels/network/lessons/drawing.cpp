#include "labels/network/lessons/drawing.h"

#include <cmath>
#include <numbers>

#include "linear/axis_map.h"

namespace mendfield::labels {
namespace {

float distance_to_line(Spot spot, Spot from, Spot to) {
  const Spot line = to - from;
  const Spot offset = spot - from;
  const auto dot = [](Spot a, Spot b) { return a.real() * b.real() + a.imag() * b.imag(); };
  const Spot across = offset - std::clamp(dot(offset, line) / (dot(line, line) + 1e-9F), 0.0F, 1.0F) * line;
  return std::sqrt(dot(across, across));
}

/// Appends the corners from the line's first spot up to, and without, its last.
void append_corners(std::span<const Spot> line, float tolerance, std::vector<Spot>& corners) {
  std::size_t farthest = 0;
  float largest = tolerance;
  for (std::size_t i = 1; i + 1 < line.size(); ++i) {
    const float distance = distance_to_line(line[i], line.front(), line.back());
    if (distance <= largest) continue;
    largest = distance;
    farthest = i;
  }
  if (farthest == 0) return corners.push_back(line.front());
  append_corners(line.first(farthest + 1), tolerance, corners);
  append_corners(line.subspan(farthest), tolerance, corners);
}

linear::AxisMap resizing(int inputs, int outputs) {
  return outputs < inputs ? linear::AxisMap::area(outputs, inputs)
                          : linear::AxisMap::interpolating(inputs, outputs, 1, false);
}

/// Each row of the result is a sum of the plane's rows.
Plane with_rows_mapped(const Plane& plane, const linear::AxisMap& map) {
  Plane result(map.outputs(), plane.width());
  for (int y = 0; y < result.height(); ++y) {
    const float* in = plane.row(map.first_input(y));
    float* out = result.row(y);
    for (const float weight : map.weights(y)) {
      for (int x = 0; x < plane.width(); ++x) out[x] += weight * *in++;
    }
  }
  return result;
}

Plane with_columns_mapped(const Plane& plane, const linear::AxisMap& map) {
  Plane result(plane.height(), map.outputs());
  for (int y = 0; y < plane.height(); ++y) map.apply(plane.row(y), result.row(y));
  return result;
}

}  // namespace

Spot random_direction(Random& random) {
  return std::polar(1.0F, random.uniform(0, 2 * std::numbers::pi_v<float>));
}

Plane smooth_noise(Offset size, float width, Random& random) {
  // A blur by 1/4, 1/2, 1/4 along both axes leaves this much of white noise's deviation.
  constexpr float kLeft = 0.375F;
  const auto cells = [&](int length) {
    return std::min(static_cast<int>(static_cast<float>(length) / width) + 2, length);
  };
  Plane noise(cells(size.y), cells(size.x));
  for (float& value : noise.elements()) value = random.uniform(-1, 1) * std::numbers::sqrt3_v<float> / kLeft;
  return resized(blurred(noise), size);
}

Plane defocused(Plane plane, float width) {
  if (width > 1.6F)
    return doubled(defocused(halved(plane), std::sqrt(width * width - 1) / 2), size_of(plane));
  const int passes = static_cast<int>(std::ceil(2 * width * width));
  for (int pass = 0; pass < passes; ++pass)
    plane = blurred(plane, width * width / 2 / static_cast<float>(passes));
  return plane;
}

Plane resized(const Plane& plane, Offset size) {
  if (size == size_of(plane)) return plane;
  const linear::AxisMap rows = resizing(plane.height(), size.y);
  const linear::AxisMap columns = resizing(plane.width(), size.x);
  // The slow direction runs on the fewer rows.
  return size.y < plane.height() ? with_columns_mapped(with_rows_mapped(plane, rows), columns)
                                 : with_rows_mapped(with_columns_mapped(plane, columns), rows);
}

float value_at(const Plane& plane, Spot spot) {
  const float column = std::clamp(spot.real(), 0.0F, static_cast<float>(plane.width()) - 1.001F);
  const float row = std::clamp(spot.imag(), 0.0F, static_cast<float>(plane.height()) - 1.001F);
  const float* upper = &plane(static_cast<int>(row), static_cast<int>(column));
  const auto between = [](float a, float b, float place) {
    return a + (place - static_cast<float>(static_cast<int>(place))) * (b - a);
  };
  return between(between(upper[0], upper[1], column),
                 between(upper[plane.width()], upper[plane.width() + 1], column), row);
}

void draw_line(Spot from, Spot to, float width, float value, float opacity, Plane& plane) {
  const float reach = std::max(width, 1.0F) / 2 + 0.5F;
  const float strength = opacity * std::min(width, 1.0F);
  const auto span_of = [&](float one, float other, int length) {
    return std::pair(std::max(static_cast<int>(std::min(one, other) - reach), 0),
                     std::min(static_cast<int>(std::max(one, other) + reach) + 1, length));
  };
  const auto [top, bottom] = span_of(from.imag(), to.imag(), plane.height());
  const auto [left, right] = span_of(from.real(), to.real(), plane.width());
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const float distance = distance_to_line({static_cast<float>(x), static_cast<float>(y)}, from, to);
      const float share = strength * std::clamp(reach - distance, 0.0F, 1.0F);
      plane(y, x) = value > 0.5F ? std::max(plane(y, x), share * value) : std::min(plane(y, x), 1 - share);
    }
  }
}

Plane filled(std::span<const std::vector<Spot>> polygons, Offset size) {
  // Each edge marks where it crosses each row, and a row is the running parity of its marks.
  Image<std::uint8_t> crossings(size.y, size.x + 1);
  for (const std::vector<Spot>& polygon : polygons) {
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      Spot upper = polygon[i];
      Spot lower = polygon[(i + 1) % polygon.size()];
      if (upper.imag() > lower.imag()) std::swap(upper, lower);
      const int end = std::min(static_cast<int>(std::ceil(lower.imag())), size.y);
      for (int y = std::max(static_cast<int>(std::ceil(upper.imag())), 0); y < end; ++y) {
        const float along = (static_cast<float>(y) - upper.imag()) / (lower.imag() - upper.imag());
        crossings(y, std::clamp(static_cast<int>(std::ceil(std::lerp(upper.real(), lower.real(), along))), 0,
                                size.x)) ^= 1U;
      }
    }
  }
  Plane inside(size.y, size.x);
  for (int y = 0; y < size.y; ++y) {
    std::uint8_t parity = 0;
    for (int x = 0; x < size.x; ++x) inside(y, x) = parity ^= crossings(y, x);
  }
  return inside;
}

std::vector<std::vector<Spot>> outlines_of(const Plane& cover) {
  const auto inside = [&](Offset p) {
    return p.y >= 0 && p.x >= 0 && p.y < cover.height() && p.x < cover.width() && cover(p.y, p.x) > 0.5F;
  };
  constexpr Offset kUp{-1, 0};
  Image<std::uint8_t> top_is_done(cover.height(), cover.width());
  std::vector<std::vector<Spot>> outlines;
  for (int i = 0; i < std::ssize(cover.elements()); ++i) {
    if (cover.elements()[i] <= 0.5F || top_is_done.elements()[i] != 0) continue;
    const Offset start{i / cover.width(), i % cover.width()};
    if (inside(start + kUp)) continue;
    // It walks along the sides of inside pixels, each named by the pixel and the step out of it.
    std::vector<Spot>& outline = outlines.emplace_back();
    for (Offset pixel = start, out = kUp; outline.empty() || pixel != start || out != kUp;) {
      if (out == kUp) top_is_done(pixel.y, pixel.x) = 1;
      outline.emplace_back(static_cast<float>(2 * pixel.x + out.x) / 2,
                           static_cast<float>(2 * pixel.y + out.y) / 2);
      const Offset ahead{out.x, -out.y};
      if (!inside(pixel + ahead)) {
        out = ahead;
      } else if (inside(pixel + ahead + out)) {
        pixel = pixel + ahead + std::exchange(out, -ahead);
      } else {
        pixel = pixel + ahead;
      }
    }
  }
  return outlines;
}

std::vector<Spot> simplified(std::span<const Spot> outline, float tolerance) {
  std::vector<Spot> corners;
  append_corners(outline, tolerance, corners);
  return corners;
}

}  // namespace mendfield::labels
