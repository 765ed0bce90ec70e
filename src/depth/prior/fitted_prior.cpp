#include "depth/prior/fitted_prior.h"

#include <algorithm>
#include <cmath>

#include "depth/kernels/reading.h"
#include "linear/axis_map.h"

namespace mendfield::depth {
namespace {

using linear::AxisMap;

/// A measurement, and the guess under its centre.
struct GuessPair {
  Offset place;
  double guess;
  double measured;
};

/// An even sample of the positive measurements at which the guess is known.
std::vector<GuessPair> pairs_of(const Image<float>& guess, Pixels<const float> measured) {
  constexpr std::int64_t kMostPairs = 600;
  std::int64_t count = 0;
  for (int y = 0; y < measured.size.y; ++y)
    count += std::count_if(&measured(y, 0), &measured(y, 0) + measured.size.x,
                           [](float value) { return value > 0; });
  std::vector<GuessPair> pairs;
  // Uneven strides keep the sample from falling into a few columns.
  const double stride = std::max(1.0, static_cast<double>(count) / kMostPairs);
  std::int64_t seen = 0;
  std::int64_t next = 0;
  for (int y = 0, taken = 0; y < measured.size.y; ++y) {
    for (int x = 0; x < measured.size.x; ++x) {
      if (!(measured(y, x) > 0) || seen++ < next) continue;
      ++taken;
      next =
          static_cast<std::int64_t>(taken * stride + (stride - 1) * std::fmod(0.618034 * taken * taken, 1.0));
      const Offset place = under_centre({y, x}, measured.size, {guess.height(), guess.width()});
      if (!std::isnan(guess(place.y, place.x)))
        pairs.push_back({{y, x}, guess(place.y, place.x), measured(y, x)});
    }
  }
  return pairs;
}

/// Each measurement is compared with the nearest among about a hundred, which lies about as far off as the
/// middle of a hole does from its rim.
float doubt_of(const std::vector<GuessPair>& pairs) {
  constexpr std::size_t kGroup = 120;
  constexpr double kLargestStep = 0.7;  // So that a few wrong measurements do not decide.
  constexpr double kFreedoms = 2;       // Of the fit.
  const std::size_t groups = std::max<std::size_t>(pairs.size() / kGroup, 1);
  double steps = 1e-9;
  double unexplained = 1e-9;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::size_t nearest = i;
    double least = INFINITY;
    for (std::size_t k = i % groups; k < pairs.size(); k += groups) {
      const Offset apart = pairs[k].place - pairs[i].place;
      const double distance = 1.0 * apart.y * apart.y + 1.0 * apart.x * apart.x;
      if (k != i && distance < least) std::tie(nearest, least) = std::pair(k, distance);
    }
    const double step = std::log(pairs[nearest].measured / pairs[i].measured);
    steps += std::min(std::abs(step), kLargestStep);
    unexplained += std::min(std::abs(step - std::log(pairs[nearest].guess / pairs[i].guess)), kLargestStep);
  }
  const auto count = static_cast<double>(pairs.size());
  return static_cast<float>(std::min(unexplained / steps * count / std::max(count - kFreedoms, 1e-9), 1.0));
}

/// A blurred guess has a false slope beside each edge, which few measurements are near enough to show. So the
/// doubt in it is multiplied by this. Over a run of n pixels, a smooth guess changes n times as much as over
/// one, and one with sharp edges only the root of n times.
float blur_penalty(const Image<float>& guess) {
  constexpr double kSharp = 0.5;
  constexpr double kSmooth = 0.95;
  constexpr double kMostPenalty = 0.8;
  const int run = std::max(
      std::min(std::max(guess.height(), guess.width()) / 16, std::min(guess.height(), guess.width()) - 1), 1);
  const auto mean_square = [&](int step) {
    double sum = 0;
    const auto add = [&](double change) { sum += std::isnan(change) ? 0 : change * change; };
    for (int y = 0; y + run < guess.height(); ++y) {
      for (int x = y % 5; x + run < guess.width(); x += 5) {
        add(guess(y, x + step) - guess(y, x));
        add(guess(y + step, x) - guess(y, x));
      }
    }
    return sum / step / step + 1e-300;
  };
  return static_cast<float>(
      1 +
      kMostPenalty * std::clamp((mean_square(run) / mean_square(1) - kSharp) / (kSmooth - kSharp), 0.0, 1.0));
}

/// Makes unknown what lies far beyond nearly all other values.
void hide_wild_guesses(Image<float>& guess) {
  constexpr std::size_t kSamples = 4096;
  constexpr float kSpans = 10;
  const std::span all = guess.elements();
  std::vector<float> sample;
  for (std::size_t i = 0; i < all.size(); i += all.size() / kSamples | 1U) {
    if (!std::isnan(all[i])) sample.push_back(all[i]);
  }
  if (sample.empty()) return;
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(sample, sample.begin() + static_cast<std::ptrdiff_t>(rank));
    return sample[rank];
  };
  const float low = ranked(sample.size() / 200);
  const float high = ranked(sample.size() - 1 - sample.size() / 200);
  const float reach = kSpans * (high - low);
  for (float& value : all) value = value >= low - reach && value <= high + reach ? value : NAN;
}

/// From a guess to what it is affine in.
struct GuessLine {
  [[nodiscard]] double at(double guess) const { return level + slope * (guess - centre); }

  double centre = 0, level = 0, slope = 0;
};

/// Least absolute relative error, by reweighted least squares.
GuessLine fit_line(const std::vector<GuessPair>& pairs, bool is_inverse) {
  constexpr double kSmallError = 0.003;
  const auto target = [&](std::size_t i) { return is_inverse ? 1 / pairs[i].measured : pairs[i].measured; };
  std::vector<double> weights(pairs.size());
  GuessLine line;
  for (int round = 0; round < 12; ++round) {
    double total = 0;
    GuessLine next;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double error = round == 0 ? 1 : std::abs(line.at(pairs[i].guess) / target(i) - 1);
      weights[i] = 1 / (target(i) * target(i) * std::max(error, kSmallError));
      total += weights[i];
      next.centre += weights[i] * pairs[i].guess;
      next.level += weights[i] * target(i);
    }
    line = {next.centre / total, next.level / total};
    double covariance = 0;
    double variance = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double offset = pairs[i].guess - line.centre;
      covariance += weights[i] * offset * (target(i) - line.level);
      variance += weights[i] * offset * offset;
    }
    if (variance > 1e-14 * total * line.centre * line.centre) line.slope = covariance / variance;
  }
  return line;
}

/// From a guess to a value. Near 0 the line's own error would blow an inverse up, so there it is bent away:
/// y becomes (y + sqrt(y^2 + softness^2)) / 2. The better the fit, the farther a guess is thus believed.
class GuessCurve {
 public:
  GuessCurve(const std::vector<GuessPair>& pairs, bool is_inverse)
      : is_inverse_(is_inverse), line_(fit_line(pairs, is_inverse)) {
    constexpr double kSoftnessPerMisfit = 4;
    std::vector<double> misfits;
    misfits.reserve(pairs.size());
    for (const GuessPair& pair : pairs)
      misfits.push_back(std::abs(line_.at(pair.guess) - (is_inverse ? 1 / pair.measured : pair.measured)));
    const auto median = misfits.begin() + std::ssize(misfits) / 2;
    std::ranges::nth_element(misfits, median);
    softness_ = static_cast<float>(kSoftnessPerMisfit * *median / line_.level);
  }

  [[nodiscard]] bool falls() const { return line_.slope < 0; }
  [[nodiscard]] float typical() const {
    return static_cast<float>(is_inverse_ ? 1 / line_.level : line_.level);
  }

  void apply(std::span<float> guesses) const {
    constexpr float kFarthest = 300;  // Times the typical value, either way.
    const auto centre = static_cast<float>(line_.centre);
    const auto slope = static_cast<float>(line_.slope / line_.level);
    const float unit = typical();
    for (float& guess : guesses) {
      const float y = 1 + slope * (guess - centre);
      const float bent =
          std::clamp((y + std::sqrt(y * y + softness_ * softness_)) / 2, 1 / kFarthest, kFarthest);
      guess = is_inverse_ ? unit / bent : unit * bent;
    }
  }

 private:
  bool is_inverse_;
  GuessLine line_;
  float softness_ = 0;  // As a share of the line's level.
};

}  // namespace

float doubt_in(const Image<float>& guess, Pixels<const float> measured) {
  return doubt_of(pairs_of(guess, measured));
}

FittedPrior FittedPrior::of(const ImageView& prior, bool is_inverse, Pixels<const float> measured,
                            Offset size) {
  constexpr std::size_t kFewestPairs = 4;
  constexpr int kFewUnknown = 1000;  // One pixel in so many.
  constexpr float kFadesAt = 0.8F;
  constexpr float kUselessAt = 0.95F;
  DepthMap map;
  map.read("prior", prior, std::vector<double>{});
  Image<float>& guess = map.values;
  hide_wild_guesses(guess);
  std::vector<GuessPair> pairs = pairs_of(guess, measured);
  FittedPrior fitted;
  if (pairs.size() < kFewestPairs) return fitted;

  const GuessCurve curve(pairs, is_inverse);
  for (GuessPair& pair : pairs) {
    auto value = static_cast<float>(pair.guess);
    curve.apply({&value, 1});
    pair.guess = value;
  }
  fitted.doubt = std::min(doubt_of(pairs) * blur_penalty(guess), 1.0F);
  fitted.was_fitted = true;
  fitted.runs_backwards = curve.falls();
  if (fitted.doubt >= kUselessAt) return fitted;

  const auto unknown = std::ranges::count_if(guess.elements(), [](float value) { return std::isnan(value); });
  if (unknown > prior.pixel_count() / kFewUnknown) fitted.with_gaps = guess;
  if (unknown > 0) fill_nearest(guess);
  fitted.values = Offset{guess.height(), guess.width()} == size
                      ? std::move(guess)
                      : resampled(guess, AxisMap::interpolating(guess.height(), size.y, 1, false),
                                  AxisMap::interpolating(guess.width(), size.x, 1, false));
  curve.apply(fitted.values.elements());
  if (const float power = (kUselessAt - fitted.doubt) / (kUselessAt - kFadesAt); power < 1) {
    for (float& value : fitted.values.elements())
      value = curve.typical() * std::pow(value / curve.typical(), power);
  }
  const auto [least, most] = std::ranges::minmax(fitted.values.elements());
  fitted.range = {std::ssize(fitted.values.elements()), least, most};
  return fitted;
}

}  // namespace mendfield::depth
