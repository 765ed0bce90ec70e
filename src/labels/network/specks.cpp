#include "labels/network/specks.h"

#include <vector>

namespace mendfield::labels {
namespace {

/// 98%.
constexpr float kSureOfPiece = 4;

/// For the pieces whose logits have this sign.
void dissolve_side(float sign, std::size_t largest, Plane& logits) {
  enum Mark : std::uint8_t { kUnseen, kInPiece, kStays };
  const auto [height, width] = size_of(logits);
  Image<Mark> marks(height, width);
  std::vector<Offset> piece;
  // Grows the piece from its first pixel, until it is whole or is found to stay.
  const auto is_speck = [&, height = height, width = width] {
    for (std::size_t i = 0; i < piece.size(); ++i) {
      for (const Offset step : {Offset{0, 1}, Offset{1, 0}, Offset{0, -1}, Offset{-1, 0}}) {
        const auto [y, x] = piece[i] + step;
        if (y < 0 || x < 0 || y == height || x == width || sign * logits(y, x) <= 0 ||
            marks(y, x) == kInPiece)
          continue;
        if (marks(y, x) == kStays || sign * logits(y, x) >= kSureOfPiece || piece.size() >= largest)
          return false;
        marks(y, x) = kInPiece;
        piece.push_back({y, x});
      }
    }
    return true;
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float logit = sign * logits(y, x);
      if (logit <= 0 || logit >= kSureOfPiece || marks(y, x) != kUnseen) continue;
      piece.assign(1, {y, x});
      marks(y, x) = kInPiece;
      const bool dissolves = is_speck();
      for (const Offset pixel : piece) {
        marks(pixel.y, pixel.x) = kStays;
        if (dissolves) logits(pixel.y, pixel.x) = -0.1F * sign;
      }
    }
  }
}

}  // namespace

void dissolve_specks(int largest, Plane& logits) {
  if (largest < 1) return;
  for (const float sign : {1.0F, -1.0F}) dissolve_side(sign, largest, logits);
}

}  // namespace mendfield::labels
