#include "depth/training/solids.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace mendfield::depth {
namespace {

using Eigen::Vector3f;

/// Where a ray is inside a solid, and the normal where it enters.
struct Passage {
  float enter = 1e-3F;
  float leave = INFINITY;
  Vector3f normal = Vector3f::Zero();

  void limit(float from, float to, const Vector3f& normal_at_from) {
    if (from > enter) {
      enter = from;
      normal = normal_at_from;
    }
    leave = std::min(leave, to);
  }
  void limit_to_slab(const Vector3f& origin, const Vector3f& direction, int axis) {
    const float per_step = 1 / (direction[axis] + 1e-20F);
    const float middle = -origin[axis] * per_step;
    limit(middle - std::abs(per_step), middle + std::abs(per_step), Vector3f::Unit(axis));
  }
  void limit_to_ball(const Vector3f& origin, const Vector3f& direction) {
    const float middle = -origin.dot(direction) / direction.squaredNorm();
    const float room = (1 - (origin + middle * direction).squaredNorm()) / direction.squaredNorm();
    const float half = std::sqrt(std::max(room, 0.0F));
    limit(middle - half, middle + half, origin + (middle - half) * direction);
  }
};

}  // namespace

Solid::Solid(Kind shape, const Vector3f& centre, const Eigen::Matrix3f& axes, Random& random)
    : kind(shape),
      position(centre),
      to_camera(axes),
      to_own(axes.inverse()),
      origin_(-to_own * centre),
      hole_(random.chance(0.2F) ? random.uniform(0.3F, 0.9F) : 0),
      bulge_(random.chance(0.7F) ? random.uniform(0, 1) : 0),
      bars_(random.log_uniform(1, 7), random.chance(0.5F) ? 0 : random.log_uniform(1, 7)),
      bar_share_(random.log_uniform(0.08F, 0.6F)) {
  outline_.fill(0.62F);
  for (int wave = 0; wave < 4; ++wave) {
    const auto turns = static_cast<float>(2 + random.below(3 + 3 * wave));
    const float height = random.uniform(0, 0.4F) / std::sqrt(turns) / 1.6F;
    const float phase = random.uniform(0, 7);
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      const float angle =
          2 * std::numbers::pi_v<float> * static_cast<float>(i) / (static_cast<float>(outline_.size()) - 1);
      outline_[i] = std::clamp(outline_[i] + height * std::sin(turns * angle + phase), 0.08F, 1.0F);
    }
  }
}

std::optional<Hit> Solid::hit(const Vector3f& ray) const {
  const Vector3f direction = to_own * ray;
  Passage passage;
  if (kind == Kind::box) {
    for (int axis = 0; axis < 3; ++axis) passage.limit_to_slab(origin_, direction, axis);
  } else if (kind == Kind::ellipsoid) {
    passage.limit_to_ball(origin_, direction);
  } else if (kind == Kind::cylinder) {
    passage.limit_to_ball({origin_.x(), 0, origin_.z()}, {direction.x(), 0, direction.z()});
    passage.limit_to_slab(origin_, direction, 1);
  } else {
    return hit_sheet(direction);
  }
  if (!(passage.enter < passage.leave) || passage.normal.isZero()) return std::nullopt;
  return Hit{passage.enter, to_own.transpose() * passage.normal};
}

std::optional<Hit> Solid::hit_sheet(const Vector3f& direction) const {
  Hit hit{-origin_.z() / direction.z(), to_own.row(2)};
  if (!(hit.depth > 1e-3F && hit.depth < 1e6F)) return std::nullopt;
  if (kind == Kind::plane) return hit;
  const Vector3f place = origin_ + hit.depth * direction;
  if (place.cwiseAbs().maxCoeff() > 1) return std::nullopt;
  if (kind == Kind::lattice) {
    const auto on_bar = [&](int axis) {
      return bars_[axis] > 0 && std::fmod((place[axis] + 1) * bars_[axis], 1.0F) < bar_share_;
    };
    return on_bar(0) || on_bar(1) ? std::optional(hit) : std::nullopt;
  }
  const float turn = std::atan2(place.y(), place.x()) / (2 * std::numbers::pi_v<float>)+0.5F;
  const float knot = std::clamp(turn, 0.0F, 0.9999F) * (static_cast<float>(outline_.size()) - 1);
  const auto before = static_cast<std::size_t>(knot);
  const float radius =
      place.norm() / std::lerp(outline_[before], outline_[before + 1], knot - std::floor(knot));
  if (radius > 1 || radius < hole_) return std::nullopt;
  hit.depth -= std::min(bulge_ * to_camera.col(2).norm(), hit.depth / 4) * (1 - radius * radius);
  hit.normal = to_own.transpose() * Vector3f(2 * bulge_ * place.x(), 2 * bulge_ * place.y(), -1);
  return hit;
}

}  // namespace mendfield::depth
