// The CPU takes some kernels a row at a time. A GPU takes them pixel by pixel, and must get the same.
#include <cstring>

#include "core/random.h"
#include "depth/kernels/kernels.h"
#include "support/expect.h"

namespace mendfield::depth {
namespace {

constexpr Offset kSize{12, 301};

/// Runs of one value, so that the usual cases and the others both occur.
template <class T>
Image<T> runs_of(std::initializer_list<T> values, int seed) {
  Random random(seed);
  Image<T> image(kSize.y, kSize.x);
  T value = *values.begin();
  for (T& element : image.elements()) {
    if (random.chance(0.1F)) value = values.begin()[random.below(static_cast<int>(values.size()))];
    element = value;
  }
  return image;
}

/// `make` gives the kernel that writes to these images.
template <class Make, class... Images>
void expect_the_same_either_way(const Make& make, Images... by_rows) {
  std::tuple by_pixels(by_rows...);
  const auto kernel = std::apply(make, by_pixels);
  for (int y = 0; y < kSize.y; ++y) {
    run_whole_row(make(by_rows...), y);
    for (int x = 0; x < kSize.x; ++x) kernel(y, x);
  }
  const auto bytes = [](const auto&... images) {
    std::vector<std::byte> all;
    (std::ranges::copy(std::as_bytes(images.elements()), std::back_inserter(all)), ...);
    return all;
  };
  EXPECT_TRUE(bytes(by_rows...) == std::apply(bytes, by_pixels));
}

DeviceImage on_cpu(const ImageView& view) {
  DeviceBuffer<std::byte> unused;
  return device_image("image", view, Device::cpu, unused);
}

TEST(WholeRows, ReadDepthAsPixelsDo) {
  const Image<float> given = runs_of<float>({0, -1, 3, 5, 9, NAN, INFINITY}, 1);
  const std::array markers = {5.0F};
  expect_the_same_either_way(
      [&](Image<float>& values) {
        return ReadDepth{on_cpu(given), 0, 9, Address(markers.data()), 1, pixels_of(values)};
      },
      Image<float>(kSize.y, kSize.x));
}

TEST(WholeRows, HideStraysAsPixelsDo) {
  Image<float> values = runs_of<float>({100, 102, NAN}, 2);
  for (const Offset p : {Offset{3, 0}, {5, 33}, {9, 300}}) values(p.y, p.x) = 900;
  expect_the_same_either_way(
      [&](Image<float>& rest) {
        return HideStrays{pixels_of(values), {}, {}, 255, 0, 1, {}, pixels_of(rest)};
      },
      Image<float>(kSize.y, kSize.x));
}

TEST(WholeRows, MarkWantedAsPixelsDo) {
  const Image<float> exact = runs_of<float>({1, NAN}, 3);
  const Image<std::uint8_t> allowed = runs_of<std::uint8_t>({0, 1, 2}, 4);
  expect_the_same_either_way(
      [&](Image<std::uint8_t>& wanted) {
        return MarkWanted{pixels_of(exact), pixels_of(allowed), pixels_of(wanted)};
      },
      Image<std::uint8_t>(kSize.y, kSize.x));
}

TEST(WholeRows, WriteResultAsPixelsDo) {
  const Image<float> kept = runs_of<float>({1, 2, NAN}, 5);
  Image<float> raw = kept;
  for (int y = 4; y < 8; ++y) std::fill_n(&raw(y, 260), 40, INFINITY);
  for (const bool judges : {false, true}) {
    expect_the_same_either_way(
        [&](Image<float>& depth, Image<float>& risk, Image<std::uint8_t>& filled) {
          return WriteResult{.given = pixels_of(kept),
                             .with_infinities = on_cpu(raw),
                             .kept = pixels_of(kept),
                             .noise = {},
                             .kept_are_judged = false,
                             .widens = false,
                             .max_risk = 0.2F,
                             .estimated_stddev = {},
                             .depth = pixels_of(depth),
                             .stddev = {},
                             .risk = judges ? pixels_of(risk) : Pixels<float>{},
                             .filled = pixels_of(filled)};
        },
        runs_of<float>({1, 2}, 6), runs_of<float>({0, 0, 0.1F, 0.9F}, 7), runs_of<std::uint8_t>({0, 1}, 8));
  }
}

}  // namespace
}  // namespace mendfield::depth
