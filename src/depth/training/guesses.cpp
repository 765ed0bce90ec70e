#include "depth/training/guesses.h"

#include <cmath>

#include "depth/prior/fitted_prior.h"
#include "depth/training/dice.h"
#include "linear/axis_map.h"
#include "linear/grid.h"

namespace mendfield::depth {
namespace {

/// Of a square, by a triangle of this half-width.
Image<float> blurred_square(const Image<float>& image, int blur) {
  const int side = image.height();
  const auto smooth = linear::AxisMap::area(side, side).smoothed(std::min(blur, side));
  return resampled(image, smooth, smooth);
}

/// Of a square. Each pixel moves by a smooth field with this deviation.
Image<float> wandered(const Image<float>& image, float wander, float length, Random& random) {
  const int side = image.height();
  const SmoothNoise down(side, length, random);
  const SmoothNoise across(side, length, random);
  Image<float> result(side, side);
  linear::for_offsets(0, side - 1, [&](Offset p) {
    const auto moved = [&](int i, const SmoothNoise& noise) {
      return i + static_cast<int>(std::lround(wander * noise(p.y, p.x)));
    };
    result(p.y, p.x) = clamped(image, moved(p.y, down), moved(p.x, across));
  });
  return result;
}

/// The logarithm of the truth, with its outlines moved and blurred.
Image<float> blurred_logarithm(const Crop& crop, float wander, int blur, Random& random) {
  Image<float> logarithm = wandered(crop.truth, wander, random.log_uniform(8, 60), random);
  for (float& value : logarithm.elements()) value = std::log(std::max(value / crop.scene->median, 1e-3F));
  return blurred_square(logarithm, blur);
}

/// A network gets shapes about right, but bends the whole, and misplaces each surface by a little.
void invent_guess(Random& random, Crop& crop) {
  const float quality = random.uniform();
  const bool is_fine = quality > 0.75F;
  const bool is_poor = quality < 0.25F;
  const float wander = is_fine ? 0 : is_poor ? random.uniform(2, 12) : random.uniform(0, 2);
  const int blur = is_fine ? 1 + random.below(3) / 2 : is_poor ? 4 + random.below(12) : 1 + random.below(5);
  crop.guess = blurred_logarithm(crop, wander, blur, random);

  const float error =
      is_fine ? random.log_uniform(0.001F, 0.05F) : random.log_uniform(0.02F, is_poor ? 0.2F : 0.1F);
  const SmoothNoise bend(crop.size, random.log_uniform(40, 250), random);
  const SmoothNoise ripple(crop.size, random.log_uniform(8, 30), random);
  const float ripple_share = is_fine ? 0 : random.uniform(0, 0.15F);
  const float power = std::exp(3 * error * random.normal());
  const float wave = random.log_uniform(2, 10);
  const float phase = random.uniform(0, 7);
  const float misplacing = is_fine ? 0 : std::min(0.6F * error, 0.7F / wave);
  linear::for_offsets(0, crop.size - 1, [&](Offset p) {
    float& value = crop.guess(p.y, p.x);
    value = crop.scene->median * std::exp(power * value + misplacing * std::sin(wave * value + phase) +
                                          error * (bend(p.y, p.x) + ripple_share * ripple(p.y, p.x)));
  });
}

}  // namespace

float draw_guess(Random& random, Crop& crop) {
  if (!crop.guess.empty() && random.chance(0.85F)) {
    // A fit to few measurements, or to the near ones alone, is this far from that to the whole truth.
    const float power = std::exp(0.12F * random.normal());
    for (float& value : crop.guess.elements())
      value = crop.scene->median * std::pow(value / crop.scene->median, power);
    // A guess follows the photo, and a sensor's outlines may lie a few pixels off that.
    if (random.chance(0.3F)) crop.guess = wandered(crop.guess, random.uniform(1, 4), 150, random);
    // Smaller networks are more blurred.
    const int blur = random.chance(0.35F) ? 2 + random.below(13) : 1;
    crop.guess = blurred_square(crop.guess, blur);
    return std::min(
        crop.scene->doubt * (1 + 0.04F * static_cast<float>(blur - 1)) * random.log_uniform(0.85F, 1.3F),
        0.95F);
  }
  invent_guess(random, crop);
  return std::min(doubt_in(crop.guess, pixels_of(crop.truth)) * random.log_uniform(0.8F, 1.5F), 0.95F);
}

}  // namespace mendfield::depth
