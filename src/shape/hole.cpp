#include "shape/hole.h"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <optional>

namespace mendfield::shape {
namespace {

/// Spreads the zeros of `map` as distances along rows, columns and diagonals.
void spread_distances(Image<float>& map) {
  const int width = map.width();
  const auto sweep = [&](float* row, const float* before) {
    constexpr float kDiagonal = std::numbers::sqrt2_v<float>;
    for (int x = 0; x < width; ++x) row[x] = std::min(row[x], before[x] + 1);
    for (int x = 1; x < width; ++x) row[x] = std::min(row[x], before[x - 1] + kDiagonal);
    for (int x = 1; x < width; ++x) row[x - 1] = std::min(row[x - 1], before[x] + kDiagonal);
  };
  for (int y = 0; y < map.height(); ++y) {
    float* row = map.row(y);
    for (int x = 1; x < width; ++x) row[x] = std::min(row[x], row[x - 1] + 1);
    for (int x = width - 1; x > 0; --x) row[x - 1] = std::min(row[x - 1], row[x] + 1);
  }
  for (int y = 1; y < map.height(); ++y) sweep(map.row(y), map.row(y - 1));
  for (int y = map.height() - 1; y > 0; --y) sweep(map.row(y - 1), map.row(y));
}

/// The row or column nearest the middle of [first, first + length) that holds no pixel.
std::optional<int> middle_gap(std::span<const Pixel> pixels, int Pixel::*axis, int first, int length) {
  std::vector<bool> taken(length);
  for (const Pixel& pixel : pixels) taken[pixel.*axis - first] = true;
  for (int step = 0; step < length; ++step) {
    const int at = length / 2 + (step % 2 == 0 ? step / 2 : -1 - step / 2);
    if (!taken[at]) return first + at;
  }
  return std::nullopt;
}

/// The axis and the coordinate at which to cut pixels whose box is too large.
std::pair<int Pixel::*, int> choose_cut(std::span<const Pixel> pixels, const Rect& box) {
  const auto row = middle_gap(pixels, &Pixel::y, box.top, box.height);
  const auto column = middle_gap(pixels, &Pixel::x, box.left, box.width);
  const bool tall = box.height > box.width;
  if (row && box.height > kMaxPieceSide && (tall || !column)) return {&Pixel::y, *row};
  if (column && box.width > kMaxPieceSide) return {&Pixel::x, *column};
  const int length = tall ? box.height : box.width;
  const int parts = (length + kMaxPieceSide - 1) / kMaxPieceSide;
  const auto offset = static_cast<int>(std::int64_t{length} * (parts / 2) / parts);
  return {tall ? &Pixel::y : &Pixel::x, (tall ? box.top : box.left) + offset};
}

}  // namespace

Rect Rect::within(const Rect& other) const {
  const int y = std::max(top, other.top);
  const int x = std::max(left, other.left);
  return {y, x, std::min(bottom(), other.bottom()) - y, std::min(right(), other.right()) - x};
}

Rect Rect::round(std::span<const Pixel> pixels) {
  const auto [top, bottom] = std::ranges::minmax(pixels, {}, &Pixel::y);
  const auto [left, right] = std::ranges::minmax(pixels, {}, &Pixel::x);
  return {top.y, left.x, bottom.y - top.y + 1, right.x - left.x + 1};
}

Canvas part_of(const Canvas& canvas, const Rect& area) {
  Canvas part(area.height, area.width);
  for (int y = 0; y < area.height; ++y)
    std::copy_n(&canvas(area.top + y, area.left), area.width, part.row(y));
  return part;
}

bool has_known_pixel(const Canvas& canvas) {
  return std::ranges::any_of(canvas.elements(), [](std::uint8_t label) { return label != kUnknown; });
}

std::vector<Pixel> unknown_pixels(const Canvas& canvas) {
  std::vector<Pixel> pixels;
  for (int y = 0; y < canvas.height(); ++y) {
    if (std::memchr(canvas.row(y), kUnknown, canvas.width()) == nullptr) continue;
    for (int x = 0; x < canvas.width(); ++x) {
      if (canvas(y, x) == kUnknown) pixels.push_back({y, x});
    }
  }
  return pixels;
}

std::vector<std::span<const Pixel>> cut_into_pieces(std::span<Pixel> pixels) {
  std::vector<std::span<const Pixel>> pieces;
  std::vector<std::span<Pixel>> pending;
  if (!pixels.empty()) pending.push_back(pixels);
  while (!pending.empty()) {
    const std::span<Pixel> part = pending.back();
    pending.pop_back();
    const Rect box = Rect::round(part);
    if (std::max(box.height, box.width) <= kMaxPieceSide) {
      pieces.emplace_back(part);
      continue;
    }
    const auto cut = choose_cut(part, box);
    const auto rest = std::stable_partition(part.begin(), part.end(),
                                            [&](Pixel pixel) { return pixel.*cut.first < cut.second; });
    pending.emplace_back(rest, part.end());
    pending.emplace_back(part.begin(), rest);
  }
  return pieces;
}

Hole::Hole(const Canvas& canvas, std::span<const Pixel> pixels)
    : canvas_(canvas), pixels_(pixels), box_(Rect::round(pixels)) {
  const Rect area = box_.grown(kReach);
  depth_.assign(area.height, area.width, 1, kReach);
  distance_ = depth_;
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      if (class_at(canvas, area.top + y, area.left + x) < kOutside) depth_(y, x) = 0;
    }
  }
  for (const auto [y, x] : pixels) distance_(y - area.top, x - area.left) = 0;
  spread_distances(depth_);
  spread_distances(distance_);
}

}  // namespace mendfield::shape
