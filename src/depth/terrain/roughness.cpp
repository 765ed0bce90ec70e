#include "depth/terrain/roughness.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "depth/terrain/local_means.h"

namespace mendfield::depth::terrain {
namespace {

/// How much each octave counts in the fit. Wide bends say little about the rim of a void.
constexpr std::array kOctaveWeights = {1.0, 1.0, 1.0, 1.0, 0.5, 0.2};
using Octaves = std::array<double, kOctaveWeights.size()>;

constexpr int kFrequencies = 128;
double frequency(int i) { return std::numbers::pi * (i + 0.5) / kFrequencies; }

/// The symbol of a second difference.
double bend_gain(double phase) { return 2 - 2 * std::cos(phase); }

/// The logarithms of the mean squared bends of a plate of variance 1. Its spectrum is
/// (1 / L - 1 / (L + tension)) / tension, and the mean of 1 / L along one axis is 1 / sqrt(a (a + 4)).
Octaves plate_bends(double tension) {
  const auto mean_inverse = [](double a) { return 1 / std::sqrt(a * (a + 4)); };
  Octaves bends{};
  for (int i = 0; i < kFrequencies; ++i) {
    double gain = bend_gain(frequency(i));
    const double power = (mean_inverse(gain) - mean_inverse(gain + tension)) / tension / kFrequencies;
    for (double& bend : bends) {
      bend += gain * gain * power;
      gain *= 4 - gain;  // Of twice the lag.
    }
  }
  for (double& bend : bends) bend = std::log(bend);
  return bends;
}

struct PlateFit {
  double log_variance = 0;
  double misfit = 0;
};

PlateFit fit_variance(double tension, const Octaves& log_bends, const Octaves& weights) {
  const Octaves expected = plate_bends(tension);
  double total = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double gap = log_bends[i] - expected[i];
    total += weights[i];
    sum += weights[i] * gap;
    squares += weights[i] * gap * gap;
  }
  // Where nothing could be measured, the relief itself is the only scale.
  return total > 0 ? PlateFit{sum / total, squares - sum * sum / total} : PlateFit{};
}

}  // namespace

Roughness::Roughness(const Relief& relief, double noise) : noise_(noise) {
  const float widest = std::ranges::max(relief.span.elements());
  for (int lag = 1; bands_.size() < kOctaveWeights.size() || static_cast<float>(lag) < 2 * widest; lag *= 2)
    bands_.push_back(measure(relief, lag));
  fit_plate();
  pool_bands();
}

Roughness::Band Roughness::measure(const Relief& relief, int lag) {
  const Pixels<const float> values = pixels_of(relief.values);
  // So near to a measurement, a guess is small beside the bend. Scattered points need that.
  const auto is_sure = [&](Offset p) {
    return values.contains(p) && 3 * relief.nearest(p.y, p.x) <= static_cast<float>(lag);
  };
  Band band{std::max(1, lag / 2), {}};
  band.squares.assign((values.size.y - 1) / band.stride + 1, (values.size.x - 1) / band.stride + 1, 2);
  for (int y = 0; y < band.squares.height(); ++y) {
    for (int x = 0; x < band.squares.width(); ++x) {
      const Offset p = band.stride * Offset{y, x};
      for (const Offset step : {Offset{0, lag}, {lag, 0}}) {
        if (!is_sure(p) || !is_sure(p - step) || !is_sure(p + step)) continue;
        const float bend = values(p - step) - 2 * values(p) + values(p + step);
        band.squares(y, x, 0) += bend * bend;
        band.squares(y, x, 1) += 1;
      }
      band.sum += band.squares(y, x, 0);
      band.count += band.squares(y, x, 1);
    }
  }
  return band;
}

double Roughness::less_noise(double mean_square) const {
  return std::max({mean_square - 6 * noise_ * noise_, 0.02 * mean_square, 1e-14});
}

/// The tension is a mean over all candidates, so that it changes smoothly with the heights.
void Roughness::fit_plate() {
  Octaves log_bends{};
  Octaves weights{};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Band& band = bands_[i];
    const double bend = less_noise(band.sum / std::max(band.count, 1.0));
    log_bends[i] = std::log(bend);
    weights[i] = kOctaveWeights[i] * band.count / (band.count + 100) * bend / (bend + 6 * noise_ * noise_);
  }
  constexpr double kUsualTension = 0.1;
  constexpr double kTensionPerFitted = 1.5;  // Rough ground is smoother than a plate between its crests.
  std::vector<std::pair<double, double>> costs;
  for (int step = -24; step <= 16; ++step) {
    const double shift = step / 4.0;
    costs.emplace_back(
        fit_variance(kUsualTension * std::exp(shift), log_bends, weights).misfit / 0.05 + shift * shift / 4,
        shift);
  }
  const double least = std::ranges::min(costs).first;
  double total = 0;
  double sum = 0;
  for (const auto& [cost, shift] : costs) {
    total += std::exp(least - cost);
    sum += std::exp(least - cost) * shift;
  }
  tension_ = kTensionPerFitted * kUsualTension * std::exp(sum / total);
  variance_ = std::exp(fit_variance(tension_, log_bends, weights).log_variance);

  for (int i = 0; noise_ > 0 && i < kFrequencies * kFrequencies; ++i) {
    const double gain = bend_gain(frequency(i / kFrequencies)) + bend_gain(frequency(i % kFrequencies));
    noise_left_ +=
        1 / (1 / (noise_ * noise_) + gain * (gain + tension_) / variance_) / (kFrequencies * kFrequencies);
  }
}

void Roughness::pool_bands() {
  constexpr double kGrowth = 3;  // Of the mean square in an octave, where the map is too small to show it.
  const Octaves expected = plate_bends(tension_);
  double prior = 0;
  for (std::size_t i = 0; i < bands_.size(); ++i) {
    Band& band = bands_[i];
    const bool is_fitted = i < expected.size() && (i == 0 || bands_[i - 1].count <= band.count * 16);
    prior = is_fitted ? variance_ * std::exp(expected[i]) + 6 * noise_ * noise_ : kGrowth * prior;
    constexpr float kBorrowed = 8;
    band.squares = local_means(band.squares, std::array{static_cast<float>(prior)}, {2, kBorrowed});
    prior = (band.sum + kBorrowed * prior) / (band.count + kBorrowed);
  }
}

double Roughness::mean_square_at(int octave, double y, double x) const {
  const Band& band = bands_[octave];
  const auto between = [&](double place, int count, const auto& value) {
    const double own = std::clamp(place / band.stride, 0.0, count - 1.0);
    const int first = static_cast<int>(own);
    return std::lerp(value(first), value(std::min(first + 1, count - 1)), own - first);
  };
  return less_noise(between(y, band.squares.height(), [&](int row) {
    return between(x, band.squares.width(), [&](int column) { return double{band.squares(row, column)}; });
  }));
}

float Roughness::deviation(double y, double x, float span) const {
  if (span == 0) return static_cast<float>(std::sqrt(noise_left_));
  // On generated terrain, this makes the 90% interval hold 90% of the true heights.
  constexpr double kErrorPerBend = 0.45;
  const double place = std::log2(span);
  const int octave = std::clamp(static_cast<int>(place), 0, static_cast<int>(bands_.size()) - 2);
  const double below = mean_square_at(octave, y, x);
  const double bend = below * std::pow(mean_square_at(octave + 1, y, x) / below, place - octave);
  return static_cast<float>(std::sqrt(kErrorPerBend * kErrorPerBend * bend + noise_left_));
}

Image<float> measure_grain(const Relief& relief) {
  const auto [height, width] = relief.size();
  const Image<float>& z = relief.values;
  Image<float> squares(height, width, 2);
  Image<float> directions(height, width, 4);
  double sum = 0;
  double count = 0;
  for (int y = 1; y + 1 < height; ++y) {
    for (int x = 1; x + 1 < width; ++x) {
      if (!relief.is_measured(y - 1, x) || !relief.is_measured(y + 1, x) || !relief.is_measured(y, x - 1) ||
          !relief.is_measured(y, x + 1))
        continue;
      const float across = z(y, x + 1) - z(y, x - 1);
      const float down = z(y + 1, x) - z(y - 1, x);
      sum += squares(y, x, 0) = directions(y, x, 0) = across * across + down * down;
      count += squares(y, x, 1) = directions(y, x, 3) = 1;
      directions(y, x, 1) = across * across - down * down;
      directions(y, x, 2) = 2 * across * down;
    }
  }
  const auto usual = static_cast<float>(sum / std::max(count, 1.0)) + 1e-12F;
  squares = local_means(squares, std::array{usual}, {1, 0.3F});
  directions = local_means(directions, std::array{usual, 0.0F, 0.0F}, {3, 16});

  Image<float> grain(height, width, 4);
  for_pixels_on_cpu(relief.size(), [&](int y, int x) {
    // The slopes' second moments are I + [u v; v -u], up to a factor. M is their inverse to the power 0.8.
    const float trace = directions(y, x, 0) + 1e-3F * usual;
    const float u = directions(y, x, 1) / trace;
    const float v = directions(y, x, 2) / trace;
    const float coherence = std::sqrt(u * u + v * v) + 1e-9F;
    const float held = std::min(coherence, 0.9F);
    const float stretch = std::pow((1 + held) / (1 - held), 0.4F);
    const float even = (stretch + 1 / stretch) / 2;
    const float odd = (stretch - 1 / stretch) / 2 / coherence;
    grain(y, x, 0) = std::pow(squares(y, x) / usual + 0.01F, -0.6F);
    grain(y, x, 1) = even - odd * u;
    grain(y, x, 2) = -odd * v;
    grain(y, x, 3) = even + odd * u;
  });
  return grain;
}

}  // namespace mendfield::depth::terrain
