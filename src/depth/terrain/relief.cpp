#include "depth/terrain/relief.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "depth/terrain/local_means.h"

namespace mendfield::depth::terrain {
namespace {

template <class Visit>
void for_measurements(Pixels<const float> heights, const Visit& visit) {
  for (int y = 0; y < heights.size.y; ++y) {
    for (int x = 0; x < heights.size.x; ++x) {
      if (!std::isnan(heights(y, x))) visit(Eigen::Vector3d(y, x, heights(y, x)));
    }
  }
}

/// Calls `take(y, x, distance)` with each pixel's distance to a measurement that lies against `way`.
template <class Take>
void sweep_quadrant(Pixels<const float> heights, Offset way, const Take& take) {
  const auto [height, width] = heights.size;
  std::vector<float> behind(width + 1, INFINITY);
  std::vector<float> row = behind;
  for (int i = 0; i < height; ++i, row.swap(behind)) {
    const int y = way.y > 0 ? i : height - 1 - i;
    for (int k = 0; k < width; ++k) {
      const int x = way.x > 0 ? k : width - 1 - k;
      row[k + 1] = std::isnan(heights(y, x))
                       ? std::min({row[k] + 1, behind[k + 1] + 1, behind[k] + std::numbers::sqrt2_v<float>})
                       : 0;
      take(y, x, row[k + 1]);
    }
  }
}

}  // namespace

ReliefScale::ReliefScale(Pixels<const float> heights) {
  double count = 0;
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  for_measurements(heights, [&](const Eigen::Vector3d& point) {
    mean += point;
    ++count;
  });
  mean /= count;
  centre_y_ = mean[0];
  centre_x_ = mean[1];
  datum_ = mean[2];

  Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
  for_measurements(
      heights, [&](const Eigen::Vector3d& point) { scatter += (point - mean) * (point - mean).transpose(); });
  if (scatter(2, 2) == 0) return;
  const Eigen::Matrix2d spread = scatter.topLeftCorner<2, 2>();
  const Eigen::Vector2d trend = scatter.topRightCorner<2, 1>();
  const Eigen::Vector2d rise =
      (spread + 1e-12 * spread.trace() * Eigen::Matrix2d::Identity()).ldlt().solve(trend);
  // Tension draws a void towards the base. That must be level for a lake to stay level, so it tilts only for
  // a map that is nearly one slope.
  const double explained = rise.dot(trend) / scatter(2, 2) - 1 / count;
  const double share = std::clamp((explained - 0.8) / 0.15, 0.0, 1.0);
  rise_y_ = share * rise[0];
  rise_x_ = share * rise[1];

  double squares = 0;
  for_measurements(heights, [&](const Eigen::Vector3d& point) {
    squares += std::pow(point[2] - base(point[0], point[1]), 2);
  });
  unit_ = std::sqrt(squares / count);
}

Relief::Relief(Pixels<const float> heights, const ReliefScale& scale)
    : nearest(heights.size.y, heights.size.x, 1, INFINITY), span(heights.size.y, heights.size.x) {
  Image<float> sums(heights.size.y, heights.size.x, 2);
  for_pixels_on_cpu(heights.size, [&](int y, int x) {
    if (std::isnan(heights(y, x))) return;
    sums(y, x, 0) = scale.relief(y, x, heights(y, x));
    sums(y, x, 1) = 1;
  });
  values = local_means(sums, std::array{0.0F}, {.borrowed = 0.2F});

  for (const Offset way : {Offset{1, 1}, {1, -1}, {-1, 1}, {-1, -1}}) {
    sweep_quadrant(heights, way, [&](int y, int x, float distance) {
      nearest(y, x) = std::min(nearest(y, x), distance);
      if (distance > 0) span(y, x) += 1 / distance;
    });
  }
  for_pixels_on_cpu(heights.size, [&](int y, int x) {
    if (is_measured(y, x)) {
      values(y, x) = sums(y, x, 0);
    } else {
      span(y, x) = 4 / span(y, x);
    }
  });
}

}  // namespace mendfield::depth::terrain
