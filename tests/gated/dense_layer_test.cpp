#include "gated/dense_layer.h"

#include <algorithm>
#include <vector>

#include "core/random.h"
#include "support/expect.h"

namespace mendfield::gated {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> normals(int count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = random.normal();
  return values;
}

TEST(DenseLayer, MatchesPlainLoopsOnEveryTarget) {
  constexpr int kPixels = 2 * kBatch;
  constexpr int kChannels = 48;
  Random random(1);
  const auto data = normals(900, random);
  const auto weights = normals(kChannels * kWidth, random);
  const auto bias = normals(kWidth, random);
  const auto per_pixel = normals(kPixels * kWidth, random);
  std::vector<int> offsets(kPixels);
  for (int& offset : offsets) offset = random.below(300);
  const std::vector<LayerInput> inputs = {{data.data(), offsets.data(), 32, true},
                                          {data.data() + 100, offsets.data(), 16, false}};
  const auto input = [&](int n, int c) {
    return c < 32 ? data[offsets[n] + kPlanarStride * c] : data[100 + offsets[n] + c - 32];
  };

  std::vector<float> activated(per_pixel.size());
  std::vector<float> sloped(per_pixel.size());
  std::vector<float> weight_gradient(weights.size());
  std::vector<float> bias_gradient(kWidth);
  for (int i = 0; i < kPixels * kWidth; ++i) {
    float sum = 0;
    for (int c = 0; c < kChannels; ++c) {
      sum += input(i / kWidth, c) * weights[c * kWidth + i % kWidth];
      weight_gradient[c * kWidth + i % kWidth] += input(i / kWidth, c) * per_pixel[i];
    }
    bias_gradient[i % kWidth] += per_pixel[i];
    sloped[i] = per_pixel[i] > 0 ? sum : kLeak * sum;
    sum += bias[i % kWidth] + per_pixel[i];
    activated[i] = std::max(sum, kLeak * sum);
  }

  test::for_each_simd_target([&] {
    std::vector<float> out(per_pixel.size());
    apply_layer({inputs, weights.data(), bias.data(), per_pixel.data(), true}, kPixels, out.data());
    EXPECT_THAT(out, Pointwise(FloatNear(1e-4F), activated));
    apply_layer({.inputs = inputs, .weights = weights.data(), .slope_at = per_pixel.data()}, kPixels,
                out.data());
    EXPECT_THAT(out, Pointwise(FloatNear(1e-4F), sloped));
    std::vector<float> by_weight(weights.size());
    std::vector<float> by_bias(kWidth);
    add_layer_gradient(inputs, per_pixel.data(), kPixels, by_weight.data(), by_bias.data());
    EXPECT_THAT(by_weight, Pointwise(FloatNear(1e-4F), weight_gradient));
    EXPECT_THAT(by_bias, Pointwise(FloatNear(1e-4F), bias_gradient));
  });
}

}  // namespace
}  // namespace mendfield::gated
