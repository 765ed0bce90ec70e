#include "shape/training_holes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "shape/network.h"

namespace mendfield::shape {
namespace {

int between(Random& random, int low, int high) { return low + random.below(high - low + 1); }

/// A box of 10 to 44 pixels a side, centred in a crop of this side.
Rect draw_box(Random& random, int crop_side) {
  const int height = between(random, 10, 44);
  const int width = std::clamp(height + between(random, -6, 6), 10, 44);
  return {(crop_side - height) / 2, (crop_side - width) / 2, height, width};
}

/// Near a boundary between classes, where holes are hard. Mostly `margin` inside the mask, if that fits.
Spot draw_spot(const MaskSet& masks, int mask_number, int margin, Random& random) {
  constexpr int kTries = 200;
  const Canvas& mask = masks.masks()[mask_number];
  int y = 0;
  int x = 0;
  for (int i = 0; i < kTries; ++i) {
    y = random.below(mask.height());
    x = random.below(mask.width());
    const std::uint8_t other = class_at(mask, y + between(random, -3, 3), x + between(random, -3, 3));
    if (other != kOutside && other != mask(y, x)) break;
  }
  y += between(random, -margin / 2, margin / 2);
  x += between(random, -margin / 2, margin / 2);
  if (random.chance(0.15F)) margin = 0;
  const auto inside = [&](int at, int length) {
    const int kept = std::min(margin, (length - 1) / 2);
    return std::clamp(at, kept, length - 1 - kept);
  };
  return {mask_number, inside(y, mask.height()), inside(x, mask.width())};
}

/// `warp` takes an offset (y, x) from the crop's centre to one from the spot, as a 2 x 2 matrix.
TrainingCrop resample(const MaskSet& masks, Spot spot, int side, const std::array<float, 4>& warp) {
  Canvas truth(side, side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const auto moved = [&](int row) {
        const int half = side / 2;
        const float offset =
            warp[row] * static_cast<float>(y - half) + warp[row + 1] * static_cast<float>(x - half);
        return static_cast<int>(std::lrint(offset));
      };
      truth(y, x) = class_at(masks.masks()[spot.mask], spot.y + moved(0), spot.x + moved(2));
    }
  }
  return {truth, truth, spot};
}

template <class Covers>
void cut(Canvas& canvas, const Rect& box, const Covers& covers) {
  const Rect area = box.within({0, 0, canvas.height(), canvas.width()});
  for (int y = area.top; y < area.bottom(); ++y) {
    for (int x = area.left; x < area.right(); ++x) {
      if (canvas(y, x) != kOutside && covers(y, x)) canvas(y, x) = kUnknown;
    }
  }
}

void cut_box(Canvas& canvas, const Rect& box) {
  cut(canvas, box, [](int /*y*/, int /*x*/) { return true; });
}

void cut_disc(Canvas& canvas, Pixel centre, int radius) {
  cut(canvas, Rect{centre.y, centre.x, 1, 1}.grown(radius), [&](int y, int x) {
    return (y - centre.y) * (y - centre.y) + (x - centre.x) * (x - centre.x) <= radius * (radius + 1);
  });
}

/// A wandering line from the crop's centre.
void cut_stroke(Canvas& canvas, Random& random) {
  const int radius = between(random, 1, 8);
  float heading = random.uniform(0, 2 * std::numbers::pi_v<float>);
  float y = kCropSide / 2.0F;
  float x = y;
  for (int step = between(random, 10, 40); step > 0; --step) {
    cut_disc(canvas, {static_cast<int>(y), static_cast<int>(x)}, radius);
    heading += random.uniform(-0.25F, 0.25F);
    y += std::sin(heading);
    x += std::cos(heading);
  }
}

void cut_any_hole(Canvas& canvas, const Rect& box, Random& random) {
  constexpr int kMiddle = kCropSide / 2;
  const float kind = random.uniform();
  if (kind < 0.75F) cut_box(canvas, box);
  if (kind < 0.68F) return;
  if (kind < 0.75F) {  // A piece of a hole that is larger than the crop.
    cut_box(canvas, {box.top + between(random, -32, 32), box.left + between(random, -32, 32), 56, 56});
  } else if (kind < 0.87F) {
    cut_disc(canvas, {kMiddle, kMiddle}, box.height / 2);
    for (int i = random.below(4); i > 0; --i) {
      cut_disc(canvas, {random.below(kCropSide), random.below(kCropSide)}, between(random, 2, 12));
    }
  } else if (kind < 0.97F) {
    for (int i = between(random, 2, 4); i > 0; --i) cut_stroke(canvas, random);
  } else {
    const float share = random.uniform(0.1F, 0.9F);
    cut(canvas, {0, 0, kCropSide, kCropSide}, [&](int /*y*/, int /*x*/) { return random.chance(share); });
    canvas(kMiddle, kMiddle) = kUnknown;
  }
}

}  // namespace

TrainingCrop draw_varied_crop(const MaskSet& masks, std::span<const int> among, Random random) {
  const int mask = among[random.below(static_cast<int>(among.size()))];
  const int longest = std::max(masks.masks()[mask].height(), masks.masks()[mask].width());
  int zoom = 1;
  while (longest / (2 * zoom) >= kCropSide && random.chance(0.4F)) zoom *= 2;

  Rect box = draw_box(random, kCropSide);
  const Spot spot = draw_spot(masks, mask, zoom * box.height / 2, random);
  box.top += between(random, -4, 4);
  box.left += between(random, -4, 4);
  // Warping roughens outlines, so some crops are left as they are.
  const float warp = random.chance(0.5F) ? 1 : 0;
  const float scale = static_cast<float>(zoom) * std::exp(warp * random.uniform(-0.16F, 0.16F));
  const float turn = warp * random.uniform(-0.12F, 0.12F);
  const auto jitter = [&] { return warp * random.uniform(-0.08F, 0.08F); };
  TrainingCrop crop = resample(
      masks, spot, kCropSide,
      {scale * (1 + jitter()), scale * (turn + jitter()), scale * (jitter() - turn), scale * (1 + jitter())});
  cut_any_hole(crop.canvas, box, random);
  return crop;
}

TrainingCrop draw_plain_crop(const MaskSet& masks, std::span<const int> among, Random random) {
  constexpr int kSide = kMaxPieceSide + 2 * Hole::kReach;
  const Rect box = draw_box(random, kSide);
  const int mask = among[random.below(static_cast<int>(among.size()))];
  TrainingCrop crop = resample(masks, draw_spot(masks, mask, box.height / 2, random), kSide, {1, 0, 0, 1});
  cut_box(crop.canvas, box);
  return crop;
}

}  // namespace mendfield::shape
