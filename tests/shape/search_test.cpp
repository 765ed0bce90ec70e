#include "core/random.h"
#include "shape/dictionary.h"
#include "support/expect.h"

namespace mendfield::shape {
namespace {

/// Mostly class 0, which so becomes the background.
Canvas random_canvas(int height, int width, int classes, Random random) {
  Canvas canvas(height, width);
  for (auto& label : canvas.elements()) label = random.chance(0.5F) ? 0 : random.below(classes);
  return canvas;
}

MaskSet random_masks(int classes) {
  return {{random_canvas(30, 27, classes, Random(1)), random_canvas(9, 70, classes, Random(2))}, classes};
}

int class_or_background(const Canvas& canvas, int y, int x) {
  return class_at(canvas, y, x) == kOutside ? 0 : canvas(y, x);
}

/// Pixels left of the centre are heavy if `weighted`.
int plain_distance(const MaskSet& masks, Spot spot, const Canvas& canvas, Pixel centre, int size, int step,
                   bool weighted) {
  int distance = 0;
  for (int dy = -size / 2 * step; dy <= size / 2 * step; dy += step) {
    for (int dx = -size / 2 * step; dx <= size / 2 * step; dx += step) {
      const int label = class_or_background(canvas, centre.y + dy, centre.x + dx);
      if (label == kUnknown ||
          label == class_or_background(masks.masks()[spot.mask], spot.y + dy, spot.x + dx))
        continue;
      distance += weighted && dx < 0 ? Probe::kHeavyWeight : 1;
    }
  }
  return distance;
}

Canvas query_canvas(int classes) {
  Canvas canvas = random_canvas(20, 20, classes, Random(3));
  for (int i = 0; i < 25; ++i) canvas(8 + i / 5, 9 + i % 5) = kUnknown;
  return canvas;
}

TEST(PatchIndex, FindsWhatBruteForceFinds) {
  struct Case {
    int classes, size, step;
  };
  for (const Case& c : {Case{2, 3, 1}, Case{2, 7, 1}, Case{5, 11, 2}, Case{9, 15, 1}}) {
    const MaskSet masks = random_masks(c.classes);
    const auto spots = masks.spread_spots(1100);
    const PatchIndex index(masks, spots, c.size, c.step);
    const Canvas canvas = query_canvas(c.classes);
    for (const Pixel centre : {Pixel{9, 8}, Pixel{1, 18}}) {
      std::vector<Match> all(spots.size());
      for (int i = 0; i < std::ssize(spots); ++i) {
        all[i] = {plain_distance(masks, spots[i], canvas, centre, c.size, c.step, true), i};
      }
      for (const int limit : {Probe::kFarthest, all[0].distance, 0}) {
        std::vector<Match> expected = all;
        std::erase_if(expected, [&](Match match) { return match.distance > limit; });
        test::for_each_simd_target([&] {
          Probe probe = index.probe(canvas, centre, [&](Pixel pixel) { return pixel.x < centre.x; });
          probe.limit = limit;
          std::vector<Match> found;
          index.search({&probe, 1}, [&](std::size_t /*probe*/, Match match) { found.push_back(match); });
          EXPECT_EQ(found, expected);
        });
      }
    }
  }
}

TEST(Dictionary, LooksUpTheLeastRadiusThatHoldsSixteenOccurrences) {
  const MaskSet masks = random_masks(2);
  const Dictionary dictionary(masks, 3);
  const Canvas canvas = query_canvas(2);
  const std::vector<Pixel> centres = {{7, 8}, {3, 3}, {0, 19}, {13, 11}};
  const auto found = dictionary.look_up(canvas, centres);
  for (std::size_t i = 0; i < centres.size(); ++i) {
    std::vector<int> distances;
    for (const Spot spot : masks.spread_spots(masks.pixel_count())) {
      distances.push_back(plain_distance(masks, spot, canvas, centres[i], 3, 1, false));
    }
    std::ranges::sort(distances);
    std::ptrdiff_t occurrences = 0;
    for (const int entry : found[i]) {
      for (const Spot spot : dictionary.occurrences(entry)) {
        EXPECT_LE(plain_distance(masks, spot, canvas, centres[i], 3, 1, false), distances[15]);
        ++occurrences;
      }
    }
    EXPECT_EQ(occurrences, std::ranges::upper_bound(distances, distances[15]) - distances.begin());
  }
}

TEST(MaskSet, AveragesSurroundingsPastTheBorder) {
  const MaskSet masks = random_masks(3);
  const std::vector<WeightedSpot> spots = {{{0, 0, 0}, 200}, {{1, 8, 69}, 50}, {{1, 3, 30}, 5}};
  const Rect offsets{-9, -63, 20, 127};
  std::vector<float> expected;
  for (int label = 0; label < 3; ++label) {
    for (int i = 0; i < offsets.height * offsets.width; ++i) {
      float& share = expected.emplace_back();
      for (const auto& [spot, weight] : spots) {
        const int found =
            class_or_background(masks.masks()[spot.mask], spot.y + offsets.top + i / offsets.width,
                                spot.x + offsets.left + i % offsets.width);
        share += found == label ? static_cast<float>(weight) / 255 : 0;
      }
    }
  }
  test::for_each_simd_target([&] {
    std::vector<float> shares(expected.size());
    masks.average_surroundings(spots, offsets, shares.data());
    EXPECT_THAT(shares, testing::Pointwise(testing::FloatNear(1e-6), expected));
  });
}

TEST(Pieces, CoverEveryPixelOnceAndKeepSmallHolesWhole) {
  Canvas canvas(200, 300);
  for (int i = 0; i < 100 * 130; ++i) canvas(i / 130, i % 130) = kUnknown;
  for (int i = 0; i < 40 * 40; ++i) canvas(140 + i / 40, 130 + i % 40) = kUnknown;
  auto pixels = unknown_pixels(canvas);
  const auto pieces = cut_into_pieces(pixels);
  EXPECT_EQ(pieces.size(), 3 * 3 + 1);
  std::vector<Pixel> covered;
  for (const auto piece : pieces) {
    EXPECT_LE(std::max(Rect::round(piece).height, Rect::round(piece).width), kMaxPieceSide);
    covered.insert(covered.end(), piece.begin(), piece.end());
  }
  std::ranges::sort(covered);
  EXPECT_EQ(covered, unknown_pixels(canvas));
}

}  // namespace
}  // namespace mendfield::shape
