#include "shape/mask_set.h"

#include <algorithm>

#include "core/random.h"
#include "shape/bit_kernels.h"

namespace mendfield::shape {

MaskSet::MaskSet(std::vector<Canvas> masks, int class_count)
    : masks_(std::move(masks)), class_count_(class_count) {
  // `tally_bits` reads whole words, and a byte more.
  constexpr std::size_t kOverread = 24;
  std::vector<std::int64_t> on_border(class_count);
  for (const Canvas& mask : masks_) {
    const std::size_t height = mask.height();
    const std::size_t row_bytes = (mask.width() + 2 * kMaxRadius + 7) / 8;
    std::vector<std::uint8_t> bytes(row_bytes * height * class_count + kOverread);
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        const unsigned bit = x + kMaxRadius;
        bytes[(mask(y, x) * height + y) * row_bytes + bit / 8] |= 1U << bit % 8;
        if (y == 0 || x == 0 || y == mask.height() - 1 || x == mask.width() - 1) ++on_border[mask(y, x)];
      }
    }
    bits_.push_back({row_bytes, std::move(bytes)});
    pixel_count_ += std::ssize(mask.elements());
  }
  background_ = static_cast<std::uint8_t>(std::ranges::max_element(on_border) - on_border.begin());
}

std::vector<Spot> MaskSet::spread_spots(std::int64_t count) const {
  count = std::min(count, pixel_count_);
  std::vector<Spot> spots;
  spots.reserve(count);
  Random random(0);
  int mask = 0;
  std::int64_t mask_start = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = i * pixel_count_ / count;
    const auto choices = static_cast<int>((i + 1) * pixel_count_ / count - first);
    const std::int64_t pixel = first + (choices > 1 ? random.below(choices) : 0);
    while (pixel - mask_start >= std::ssize(masks_[mask].elements())) {
      mask_start += std::ssize(masks_[mask++].elements());
    }
    const auto at = static_cast<int>(pixel - mask_start);
    spots.push_back({mask, at / masks_[mask].width(), at % masks_[mask].width()});
  }
  return spots;
}

void MaskSet::read_patch(Spot spot, int size, int step, std::uint8_t* patch) const {
  const Canvas& mask = masks_[spot.mask];
  const int reach = size / 2 * step;
  const unsigned width = mask.width();
  const std::uint8_t outside = background_;
  for (int y = spot.y - reach; y <= spot.y + reach; y += step) {
    if (y < 0 || y >= mask.height()) {
      patch = std::fill_n(patch, size, outside);
      continue;
    }
    const std::uint8_t* row = mask.row(y);
    for (int x = spot.x - reach; x <= spot.x + reach; x += step) {
      *patch++ = static_cast<unsigned>(x) < width ? row[x] : outside;
    }
  }
}

void MaskSet::average_surroundings(std::span<const WeightedSpot> spots, const Rect& offsets,
                                   float* shares) const {
  const std::size_t stride = static_cast<std::size_t>(offsets.width + 63) / 64 * 64;
  const std::size_t area = static_cast<std::size_t>(offsets.height) * offsets.width;
  float total = 0;
  for (const auto& source : spots) total += static_cast<float>(source.weight);
  const float unit = 1 / total;
  float* rest = shares + background_ * area;
  std::fill_n(rest, area, 1.0F);
  std::vector<std::uint8_t> sums;
  for (std::size_t label = 0; label < static_cast<std::size_t>(class_count_); ++label) {
    if (label == background_) continue;
    sums.assign(offsets.height * stride, 0);
    for (const auto& [spot, weight] : spots) {
      const auto& [row_bytes, bytes] = bits_[spot.mask];
      const int height = masks_[spot.mask].height();
      const int top = std::max(spot.y + offsets.top, 0);
      const int bottom = std::min(spot.y + offsets.bottom(), height);
      if (top >= bottom) continue;
      const unsigned bit = spot.x + offsets.left + kMaxRadius;
      tally_bits({&bytes[(label * height + top) * row_bytes + bit / 8], row_bytes, bit % 8, bottom - top},
                 weight, stride, &sums[(top - spot.y - offsets.top) * stride]);
    }
    float* plane = shares + label * area;
    for (std::size_t y = 0; y < static_cast<std::size_t>(offsets.height); ++y) {
      for (int x = 0; x < offsets.width; ++x) {
        plane[y * offsets.width + x] = unit * static_cast<float>(sums[y * stride + x]);
      }
    }
    for (std::size_t i = 0; i < area; ++i) rest[i] -= plane[i];
  }
}

}  // namespace mendfield::shape
