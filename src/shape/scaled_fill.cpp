#include "shape/scaled_fill.h"

#include <array>

#include "compute/parallel.h"

namespace mendfield::shape {
namespace {

/// Each pixel of the copy takes the class that weighs most under a tent, unless most there is unknown.
Canvas resized(const Canvas& canvas, const Rect& area, double scale, int classes) {
  const double radius = std::max(1.0, 0.75 * scale);
  const auto length = [&](int pixels) { return std::max(static_cast<int>(std::lround(pixels / scale)), 1); };
  Canvas copy(length(area.height), length(area.width));
  parallel_rows(copy.height(), copy.width(), [&](int row) {
    std::vector<double> weights(classes + 1);
    for (int column = 0; column < copy.width(); ++column) {
      const double centre_y = area.top + (row + 0.5) * scale - 0.5;
      const double centre_x = area.left + (column + 0.5) * scale - 0.5;
      const auto first = [&](double centre) { return static_cast<int>(std::floor(centre - radius)) + 1; };
      std::ranges::fill(weights, 0);
      double total = 0;
      for (int y = std::max(first(centre_y), 0); y < centre_y + radius && y < canvas.height(); ++y) {
        for (int x = std::max(first(centre_x), 0); x < centre_x + radius && x < canvas.width(); ++x) {
          const double weight = (radius - std::abs(y - centre_y)) * (radius - std::abs(x - centre_x));
          weights[std::min<int>(canvas(y, x), classes)] += weight;
          total += weight;
        }
      }
      const auto heaviest = std::max_element(weights.begin(), weights.end() - 1) - weights.begin();
      copy(row, column) = 2 * weights.back() >= total ? kUnknown : static_cast<std::uint8_t>(heaviest);
    }
  });
  return copy;
}

/// The nearest known pixel's class is certain at the hole's rim, and less so further in.
Beliefs beliefs_of_nearest(const NearestKnown& nearest, const HoleGroup& group, int classes) {
  Beliefs beliefs(static_cast<int>(group.pixels.size()), classes);
  for (int i = 0; const Pixel pixel : group.pixels) {
    const auto trust = static_cast<float>(1 / (1 + 4 * (nearest.depth(pixel) - 1) / group.width));
    std::fill_n(beliefs.row(i), classes, (1 - trust) / static_cast<float>(classes));
    beliefs(i++, nearest.label(pixel)) += trust;
  }
  return beliefs;
}

}  // namespace

Beliefs fill_at_scale(const Filler& filler, const Canvas& canvas, const NearestKnown& nearest,
                      const HoleGroup& group, double scale) {
  Beliefs beliefs = beliefs_of_nearest(nearest, group, filler.classes());
  if (scale == kNearestPixel) return beliefs;
  const Rect box = Rect::round(group.pixels);
  const Rect area = box.grown(static_cast<int>(kContext * scale)).within(bounds_of(canvas));
  const Canvas copy = resized(canvas, area, scale, filler.classes());
  if (!has_known_pixel(copy)) return beliefs;
  const auto shrunk = [&](int pixels) { return static_cast<int>(pixels / scale); };
  const Rect wanted = {shrunk(box.top - area.top), shrunk(box.left - area.left), shrunk(box.height),
                       shrunk(box.width)};
  const Filling filling = filler.fill(copy, wanted.grown(3));

  parallel_rows(beliefs.height(), 16, [&](int i) {
    const Pixel pixel = group.pixels[i];
    // A coarse copy cannot see where exactly an outline meets the rim.
    const double share = std::clamp(2 * nearest.depth(pixel) / scale - 0.5, 0.0, 1.0);
    const std::span row(beliefs.row(i), beliefs.width());
    for (float& belief : row) belief *= static_cast<float>(1 - share);
    const double y = std::clamp((pixel.y - area.top + 0.5) / scale - 0.5, 0.0, copy.height() - 1.0);
    const double x = std::clamp((pixel.x - area.left + 0.5) / scale - 0.5, 0.0, copy.width() - 1.0);
    for (int corner = 0; corner < 4; ++corner) {
      const Pixel at = {static_cast<int>(y) + corner / 2, static_cast<int>(x) + corner % 2};
      const auto weight = static_cast<float>(share * (1 - std::abs(y - at.y)) * (1 - std::abs(x - at.x)));
      if (weight == 0) continue;
      if (copy(at.y, at.x) != kUnknown) {
        row[copy(at.y, at.x)] += weight;
        continue;
      }
      const float* filled = filling.beliefs.row(filling.index_of(at));
      for (float& belief : row) belief += weight * *filled++;
    }
  });
  return beliefs;
}

}  // namespace mendfield::shape
