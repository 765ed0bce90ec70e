// A label image with unknown pixels, and the pieces in which they are filled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "mendfield/image.h"

namespace mendfield::shape {

/// Class numbers, or one of the two marks below.
using Canvas = Image<std::uint8_t>;
inline constexpr std::uint8_t kUnknown = 255;
inline constexpr std::uint8_t kOutside = 254;

struct Pixel {
  int y = 0;
  int x = 0;
  auto operator<=>(const Pixel&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

inline std::uint8_t class_at(const Canvas& canvas, int y, int x) {
  return y >= 0 && y < canvas.height() && x >= 0 && x < canvas.width() ? canvas(y, x) : kOutside;
}

struct Rect {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;

  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] Rect grown(int margin) const {
    return {top - margin, left - margin, height + 2 * margin, width + 2 * margin};
  }
  [[nodiscard]] Rect within(const Rect& other) const;
  [[nodiscard]] bool holds(Pixel pixel) const {
    return pixel.y >= top && pixel.y < bottom() && pixel.x >= left && pixel.x < right();
  }
  static Rect round(std::span<const Pixel> pixels);
};

inline Rect bounds_of(const Canvas& canvas) { return {0, 0, canvas.height(), canvas.width()}; }

/// A copy of a rectangle within the canvas.
Canvas part_of(const Canvas& canvas, const Rect& area);

bool has_known_pixel(const Canvas& canvas);

/// In raster order.
std::vector<Pixel> unknown_pixels(const Canvas& canvas);

/// The longest side of a piece's box.
inline constexpr int kMaxPieceSide = 48;
/// No vote looks further than this from a piece's box.
inline constexpr int kContext = 40;

/// Reorders `pixels` into pieces that are small enough. It cuts between holes where it can.
std::vector<std::span<const Pixel>> cut_into_pieces(std::span<Pixel> pixels);

/// One piece of unknown pixels, with the distances round it. Other unknown pixels may lie among them.
class Hole {
 public:
  /// Distances are known this far from the box, and are cut off at it.
  static constexpr int kReach = 28;

  Hole(const Canvas& canvas, std::span<const Pixel> pixels);

  [[nodiscard]] const Canvas& canvas() const { return canvas_; }
  [[nodiscard]] std::span<const Pixel> pixels() const { return pixels_; }
  [[nodiscard]] const Rect& box() const { return box_; }

  /// To the nearest known pixel.
  [[nodiscard]] float depth(Pixel pixel) const { return at(depth_, pixel); }
  /// To the nearest of `pixels()`.
  [[nodiscard]] float distance(Pixel pixel) const { return at(distance_, pixel); }

 private:
  [[nodiscard]] float at(const Image<float>& map, Pixel pixel) const {
    return map(pixel.y - box_.top + kReach, pixel.x - box_.left + kReach);
  }

  const Canvas& canvas_;
  std::span<const Pixel> pixels_;
  Rect box_;
  Image<float> depth_;
  Image<float> distance_;
};

/// Class probabilities for a list of pixels: a row per pixel, a column per class.
using Beliefs = Image<float>;

inline int most_probable_class(const Beliefs& beliefs, int pixel) {
  const std::span row(beliefs.row(pixel), beliefs.width());
  return static_cast<int>(std::ranges::max_element(row) - row.begin());
}

}  // namespace mendfield::shape
