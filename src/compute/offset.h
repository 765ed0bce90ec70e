#pragma once

namespace mendfield::inline compute {

/// A step between pixels, a pixel's place, or an image's size.
struct Offset {
  int y = 0;
  int x = 0;

  friend constexpr Offset operator+(Offset a, Offset b) { return {a.y + b.y, a.x + b.x}; }
  friend constexpr Offset operator-(Offset a, Offset b) { return {a.y - b.y, a.x - b.x}; }
  friend constexpr Offset operator*(int factor, Offset a) { return {factor * a.y, factor * a.x}; }
  constexpr Offset operator-() const { return {-y, -x}; }
  constexpr bool operator==(const Offset&) const = default;
};

}  // namespace mendfield::inline compute
