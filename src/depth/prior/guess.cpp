#include "depth/prior/guess.h"

#include <algorithm>
#include <cmath>

#include "depth/registration.h"

namespace mendfield::depth {
namespace {

/// Bilinear, but the nearest pixel beside an unknown one. The two images share their outer corners.
Image<float> stretched(const Image<float>& image, int height, int width) {
  struct Tap {
    int low, high;
    float share;
  };
  const auto tap = [](int i, int count, int source_count) {
    const double place = std::clamp((i + 0.5) * source_count / count - 0.5, 0.0, source_count - 1.0);
    return Tap{static_cast<int>(place), static_cast<int>(std::ceil(place)),
               static_cast<float>(std::fmod(place, 1))};
  };
  const auto mix = [](float low, float high, float share) {
    const float between = low + share * (high - low);
    return !std::isnan(between) ? between : share < 0.5F ? low : high;
  };
  std::vector<Tap> columns(width);
  for (int x = 0; x < width; ++x) columns[x] = tap(x, width, image.width());
  Image<float> result(height, width);
  for (int y = 0; y < height; ++y) {
    const Tap rows = tap(y, height, image.height());
    for (int x = 0; x < width; ++x) {
      const auto [left, right, share] = columns[x];
      result(y, x) = mix(mix(image(rows.low, left), image(rows.low, right), share),
                         mix(image(rows.high, left), image(rows.high, right), share), rows.share);
    }
  }
  return result;
}

struct GuessPair {
  double guess, target;
};

struct Line {
  [[nodiscard]] double at(double guess) const { return level + slope * (guess - centre); }

  double centre = 0, level = 0, slope = 0;
};

/// Least absolute relative error, by reweighted least squares.
Line fit_line(const std::vector<GuessPair>& pairs) {
  constexpr double kSmallError = 0.01;
  std::vector<double> weights(pairs.size());
  Line line;
  for (int round = 0; round < 12; ++round) {
    double total = 0;
    Line next;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto [guess, target] = pairs[i];
      const double error = round == 0 ? 1 : std::abs(line.at(guess) / target - 1);
      weights[i] = 1 / (target * target * std::max(error, kSmallError));
      total += weights[i];
      next.centre += weights[i] * guess;
      next.level += weights[i] * target;
    }
    line = {next.centre / total, next.level / total};
    double covariance = 0;
    double variance = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double offset = pairs[i].guess - line.centre;
      covariance += weights[i] * offset * (pairs[i].target - line.level);
      variance += weights[i] * offset * offset;
    }
    if (variance > 1e-14 * total * line.centre * line.centre) line.slope = covariance / variance;
  }
  return line;
}

}  // namespace

Image<float> shrunk(const Image<float>& image, int height, int width, bool centres) {
  const auto covered = [centres](std::int64_t i, int count, int fine_count) {
    const int first = centres ? under_centre(static_cast<int>(i), count, fine_count)
                              : static_cast<int>(i * fine_count / count);
    return std::pair(
        first, centres ? first + 1 : std::max(first + 1, static_cast<int>((i + 1) * fine_count / count)));
  };
  if (height == image.height() && width == image.width()) return image;
  Image<float> result(height, width);
  for (int y = 0; y < height; ++y) {
    const auto [top, bottom] = covered(y, height, image.height());
    for (int x = 0; x < width; ++x) {
      const auto [left, right] = covered(x, width, image.width());
      for (int line = top; line < bottom; ++line) {
        for (int column = left; column < right; ++column) result(y, x) += image(line, column);
      }
      result(y, x) /= static_cast<float>((bottom - top) * (right - left));
    }
  }
  return result;
}

Guess::Guess(const ImageView& prior, bool is_inverse, int height, int width) : is_inverse_(is_inverse) {
  DepthMap map;
  map.read("prior", prior, std::vector<double>{});
  values_ = stretched(map.values, height, width);
  without_holes_ = values_;
  if (map.range().known < prior.pixel_count()) fill_nearest(without_holes_);
}

bool Guess::is_known(int y, int x) const { return !std::isnan(values_(y, x)); }

Guess::Fit Guess::fit(const Image<float>& measured) const {
  constexpr std::size_t kFewestPairs = 3;
  constexpr std::size_t kMostPairs = 4000;
  const Image<float> seen = shrunk(values_, measured.height(), measured.width());
  std::vector<GuessPair> all;
  for (std::size_t i = 0; i < seen.elements().size(); ++i) {
    const double value = measured.elements()[i];
    if (!std::isnan(value + seen.elements()[i]))
      all.push_back({seen.elements()[i], is_inverse_ ? 1 / value : value});
  }
  if (all.size() < kFewestPairs) return {};
  std::vector<GuessPair> pairs(std::min(all.size(), kMostPairs));
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = all[i * all.size() / pairs.size()];
  const Line line = fit_line(pairs);

  // Far outside the measured range the line says little, and in the sky it may even cross zero.
  constexpr double kReach = 3;
  const auto [least, most] = std::ranges::minmax(pairs, {}, &GuessPair::target);
  Fit result{without_holes_, line.slope};
  for (float& value : result.values.elements()) {
    const double target = std::clamp(line.at(value), least.target / kReach, most.target * kReach);
    value = static_cast<float>(is_inverse_ ? 1 / target : target);
  }
  return result;
}

}  // namespace mendfield::depth
