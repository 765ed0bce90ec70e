#include "depth/prior/relative_depth.h"

#include <algorithm>
#include <cmath>

#include "linear/axis_map.h"

namespace mendfield::depth {
namespace {

using linear::AxisMap;

/// The two images share their outer corners.
Image<float> interpolated(const Image<float>& image, int height, int width, bool nearest) {
  return resampled(image, AxisMap::interpolating(image.height(), height, 1, nearest),
                   AxisMap::interpolating(image.width(), width, 1, nearest));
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
  if (height == image.height() && width == image.width()) return image;
  if (centres) return interpolated(image, height, width, true);
  return resampled(image, AxisMap::area(height, image.height()), AxisMap::area(width, image.width()));
}

RelativeDepth::RelativeDepth(const ImageView& prior, bool is_inverse, int height, int width)
    : is_inverse_(is_inverse) {
  DepthMap map;
  map.read("prior", prior, std::vector<double>{});
  without_holes_ = values_ = interpolated(map.values, height, width, false);
  if (map.range().known == prior.pixel_count()) return;
  // Beside an unknown pixel the nearest one serves, so that holes do not grow.
  std::ranges::transform(values_.elements(), interpolated(map.values, height, width, true).elements(),
                         values_.elements().begin(), [](float between, float nearest) {
                           return std::isnan(between) ? nearest : between;
                         });
  without_holes_ = values_;
  fill_nearest(without_holes_);
}

bool RelativeDepth::is_known(int y, int x) const { return !std::isnan(values_(y, x)); }

RelativeDepth::Fit RelativeDepth::fit(const Image<float>& measured) const {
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
