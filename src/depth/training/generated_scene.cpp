#include "depth/training/generated_scene.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace mendfield::depth {
namespace {

constexpr float kTurn = 2 * std::numbers::pi_v<float>;
constexpr float kSize = kCropSize;

struct Point {
  float y = 0;
  float x = 0;

  static Point heading(float angle) { return {std::sin(angle), std::cos(angle)}; }
  [[nodiscard]] float dot(Point other) const { return y * other.y + x * other.x; }
};

/// A signed distance in pixels, positive inside, of a point relative to the shape's centre.
class Shape {
 public:
  enum class Kind { everywhere, polygon, ellipse, ring, bar, half_plane };

  Shape(Kind kind, Random& random)
      : kind_(kind),
        axis_(Point::heading(random.uniform(0, kTurn))),
        radius_(random.log_uniform(5, 50)),
        squeeze_(random.log_uniform(1, 3)),
        half_width_(random.log_uniform(0.8F, 6)) {
    const float first = random.chance(0.3F) ? 0 : random.uniform(0, kTurn);
    const float wobble = random.chance(0.5F) ? 0 : 0.6F;
    for (std::size_t i = 0; i < normals_.size(); ++i) {
      normals_[i] =
          Point::heading(first + static_cast<float>(i) * kTurn / 4 + wobble * random.uniform(-1, 1));
    }
  }

  [[nodiscard]] float distance(Point p) const {
    const float along = p.dot(axis_);
    const float across = p.dot({axis_.x, -axis_.y});
    if (kind_ == Kind::everywhere) return kSize;
    if (kind_ == Kind::half_plane) return p.dot(normals_[0]);
    if (kind_ == Kind::bar) return std::min(half_width_ - std::abs(across), 2 * radius_ - std::abs(along));
    if (kind_ == Kind::polygon) {
      return std::min({radius_ - p.dot(normals_[0]), radius_ / squeeze_ - p.dot(normals_[1]),
                       radius_ - p.dot(normals_[2]), radius_ / squeeze_ - p.dot(normals_[3])});
    }
    const float inside =
        (radius_ - std::sqrt(along * along + squeeze_ * squeeze_ * across * across)) / std::sqrt(squeeze_);
    return kind_ == Kind::ring ? half_width_ - std::abs(inside) : inside;
  }

 private:
  Kind kind_;
  Point axis_;
  float radius_;
  float squeeze_;
  float half_width_;
  std::array<Point, 4> normals_;
};

class Paint {
 public:
  Paint(Random& random, const TrainingScenes& scenes, const float* colour_behind) {
    const bool camouflaged = random.chance(0.25F);
    const float brightness = random.uniform(20, 230);
    const float saturation = random.log_uniform(4, 80);
    for (int c = 0; c < 3; ++c) {
      base_[c] =
          camouflaged ? colour_behind[c] + 10 * random.normal() : brightness + saturation * random.normal();
      stripe_[c] = brightness / 3 * random.normal();
    }
    shading_ = {0.004F * random.normal(), 0.004F * random.normal()};
    const Point heading = Point::heading(random.uniform(0, kTurn));
    const float frequency = random.chance(0.25F) ? 1 / random.log_uniform(5, 80) : 0;
    waves_ = {heading.y * frequency, heading.x * frequency};
    checked_ = random.chance(0.4F);
    contrast_ = random.chance(0.75F) ? random.uniform(0.3F, 1) : 0;
    if (contrast_ > 0) scenes.draw_texture(random, texture_);
  }

  [[nodiscard]] float at(int y, int x, Point p, int c) const {
    const auto odd = [](float phase) { return static_cast<int>(std::abs(2 * phase + 1000)) % 2 != 0; };
    const bool striped = odd(p.dot(waves_)) != (checked_ && odd(p.dot({waves_.x, -waves_.y})));
    const float plain = base_[c] + (striped ? stripe_[c] : 0);
    return (texture_.empty() ? plain : plain + contrast_ * (texture_(y, x, c) - plain)) *
           (1 + p.dot(shading_));
  }

 private:
  std::array<float, 3> base_{};
  std::array<float, 3> stripe_{};
  Point shading_;
  Point waves_;
  bool checked_;
  float contrast_;
  Image<float> texture_;
};

void add_layer(Shape::Kind kind, float blur, Random& random, const TrainingScenes& scenes, Crop& crop) {
  const Shape shape(kind, random);
  const Point centre{random.uniform(0, kSize - 1), random.uniform(0, kSize - 1)};
  const int centre_y = static_cast<int>(centre.y);
  const int centre_x = static_cast<int>(centre.x);
  const Paint paint(random, scenes, &crop.colour(centre_y, centre_x));
  const bool is_crease = kind == Shape::Kind::half_plane && random.chance(0.5F);
  const float fold = 0.4F * random.normal();
  const float level = crop.levels(centre_y, centre_x) + random.log_uniform(3, 100);
  const float steepness = random.chance(0.15F) ? 0 : random.log_uniform(0.03F, 0.9F);
  const Point slope{steepness * random.normal(), steepness * random.normal()};
  const float bulge =
      kind != Shape::Kind::everywhere && random.chance(0.35F) ? random.log_uniform(0.3F, 2) : 0;

  for (int y = 0; y < kCropSize; ++y) {
    for (int x = 0; x < kCropSize; ++x) {
      const Point p{static_cast<float>(y) - centre.y, static_cast<float>(x) - centre.x};
      const float distance = shape.distance(p);
      if (distance < -blur) continue;
      float& seen = crop.levels(y, x);
      const float own = is_crease ? seen + fold * distance
                                  : level + p.dot(slope) + bulge * std::sqrt(std::max(distance, 0.0F));
      if (own < seen && !is_crease && kind != Shape::Kind::everywhere) continue;
      if (distance > 0) seen = own;
      const float cover = std::min(1.0F, (distance + blur) / (2 * blur));
      for (int c = 0; c < 3; ++c)
        crop.colour(y, x, c) += cover * (paint.at(y, x, p, c) - crop.colour(y, x, c));
    }
  }
}

}  // namespace

void generate_crop(Random& random, const TrainingScenes& scenes, Crop& crop) {
  crop.levels.assign(kCropSize, kCropSize);
  crop.cost.assign(kCropSize, kCropSize, 1, 1);
  crop.colour.assign(kCropSize, kCropSize, 3, 128);
  crop.metric = random.chance(0.4F);
  const float blur = random.chance(0.15F) ? 0.01F : random.log_uniform(0.5F, 1.5F);
  add_layer(Shape::Kind::everywhere, blur, random, scenes, crop);
  for (int layers = random.below(6); layers > 0; --layers) {
    add_layer(static_cast<Shape::Kind>(1 + random.below(5)), blur, random, scenes, crop);
  }
  // Uniform noise of this width.
  const float grain = random.chance(0.25F) ? 0 : random.log_uniform(2, 12);
  for (float& value : crop.colour.elements())
    value = std::clamp(value + grain * (random.uniform() - 0.5F), 0.0F, 255.0F);
  if (random.chance(0.25F)) {
    for (float& level : crop.levels.elements()) level = std::round(level);
  }
}

}  // namespace mendfield::depth
