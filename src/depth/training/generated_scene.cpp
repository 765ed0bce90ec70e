#include "depth/training/generated_scene.h"

#include <Eigen/Geometry>
#include <cmath>

#include "compute/offset.h"
#include "depth/training/dice.h"
#include "depth/training/solids.h"

namespace mendfield::depth {
namespace {

using Eigen::Matrix3f;
using Eigen::Vector3f;
using Photos = std::span<const Image<std::uint8_t>* const>;

enum class Setting { room, table, street, heap };

Vector3f random_vector(Random& random) {
  const std::array values = {random.normal(), random.normal(), random.normal()};
  return Vector3f(values.data());
}
Matrix3f turn_about(const Vector3f& axis, float angle) {
  return Eigen::AngleAxisf(angle, axis.normalized()).matrix();
}

class Paint {
 public:
  /// Some things have nearly the colour of what lies behind them.
  Paint(Random& random, Photos photos, const Paint* behind) {
    const float brightness = random.uniform(20, 240);
    const float saturation = random.log_uniform(3, 70);
    const bool camouflaged = behind != nullptr && random.chance(0.25F);
    const Vector3f tint = random_vector(random);
    base_ = camouflaged ? Vector3f(behind->base_ + 9 * tint)
                        : Vector3f(Vector3f::Constant(brightness) + saturation * tint);
    stripe_ = random_vector(random) * brightness / 4;
    frequency_ = random.chance(0.2F) ? random.log_uniform(0.7F, 8) : 0;
    checked_ = random.chance(0.5F);
    grain_ = random.chance(0.4F) ? random.log_uniform(0.02F, 0.25F) : 0;
    contrast_ = !photos.empty() && random.chance(camouflaged ? 0.3F : 0.7F) ? random.uniform(0.25F, 1) : 0;
    if (contrast_ == 0) return;
    photo_ = photos[random.below(static_cast<int>(photos.size()))];
    corner_ = {random.below(2 * photo_->height()), random.below(2 * photo_->width())};
    first_channel_ = random.below(3);
  }

  [[nodiscard]] Vector3f at(Offset pixel, const Vector3f& place, float grain) const {
    const auto odd = [&](float coordinate) {
      return static_cast<long>(std::abs(coordinate * frequency_ + 1000.3F)) % 2 != 0;
    };
    Vector3f colour = odd(place.x()) != (checked_ && odd(place.y())) ? Vector3f(base_ + stripe_) : base_;
    if (photo_ != nullptr) {
      const auto fold = [](int i, int side) {
        return std::min(i % (2 * side), 2 * side - 1 - i % (2 * side));
      };
      const std::uint8_t* rgb =
          &(*photo_)(fold(corner_.y + pixel.y, photo_->height()), fold(corner_.x + pixel.x, photo_->width()));
      for (int c = 0; c < 3; ++c)
        colour[c] += contrast_ * (static_cast<float>(rgb[(c + first_channel_) % 3]) - colour[c]);
    }
    return colour * (1 + grain_ * grain);
  }

 private:
  Vector3f base_;
  Vector3f stripe_;
  float frequency_;
  bool checked_;
  float grain_;
  float contrast_;
  const Image<std::uint8_t>* photo_ = nullptr;
  Offset corner_;
  int first_channel_ = 0;
};

/// Renders at twice the size. Depth is that of every other ray, and colour a mean round it.
class Renderer {
 public:
  Renderer(int size, Photos photos, Random& random)
      : random_(random),
        photos_(photos),
        side_(2 * size),
        focal_(2 * random.uniform(280, 800)),
        corner_(focal_ * random.uniform(-0.4F, 0.4F) - static_cast<float>(size),
                focal_ * random.uniform(-0.25F, 0.3F) - static_cast<float>(size)),
        samples_(side_, side_) {
    paints_.emplace_back(random, Photos(), nullptr);  // The sky's.
  }

  void add_surroundings(Setting setting) {
    const float pitch = setting == Setting::street  ? random_.uniform(-0.03F, 0.08F)
                        : setting == Setting::table ? random_.uniform(0.3F, 1.1F)
                                                    : random_.uniform(-0.1F, 0.5F);
    upright_ = turn_about(Vector3f::UnitZ(), 0.04F * random_.normal()) * turn_about(Vector3f::UnitX(), pitch);
    upright_ *= turn_about(Vector3f::UnitY(), setting == Setting::street ? 0.2F * random_.normal()
                                                                         : random_.uniform(-0.8F, 0.8F));
    const auto add_wall = [&](int axis, float distance) {
      Matrix3f axes;
      axes << upright_.col((axis + 1) % 3), upright_.col((axis + 2) % 3), upright_.col(axis);
      add({Solid::Kind::plane, distance * upright_.col(axis), axes, random_}, 0);
    };
    if (setting != Setting::heap)
      add_wall(1, setting == Setting::table ? random_.uniform(0.4F, 1) : random_.uniform(0.9F, 1.8F));
    const float far =
        setting == Setting::street ? random_.log_uniform(15, 200) : random_.log_uniform(1.5F, 8);
    if (setting != Setting::street || random_.chance(0.5F)) add_wall(2, far);
    if (setting == Setting::room) add_wall(1, -random_.uniform(0.8F, 2));
    for (const float side : {-1.0F, 1.0F}) {
      if (setting == Setting::heap || random_.chance(0.4F)) continue;
      add_wall(
          0, side * (setting == Setting::street ? random_.log_uniform(3, 25) : random_.uniform(0.7F, 3.5F)));
    }
  }

  /// Puts a thing on what a random pixel sees, or in the air before it.
  void add_thing(Setting setting, float largest) {
    const Offset pixel{random_.below(side_), random_.below(side_)};
    const Sample behind = samples_(pixel.y, pixel.x);
    const bool floats = random_.chance(setting == Setting::heap ? 0.7F : 0.25F);
    const float depth = std::min(behind.depth, 80.0F) * (floats ? 1 - random_.log_uniform(0.02F, 0.5F) : 1);
    const float radius = depth * random_.log_uniform(10, largest) / focal_;
    Vector3f sizes = radius * (0.45F * random_vector(random_)).array().exp();
    const bool thin = random_.chance(0.25F);
    if (thin) sizes.x() = sizes.z() = depth * random_.log_uniform(1.2F, 12) / focal_;
    if (thin) sizes.y() = depth * random_.log_uniform(50, 400) / focal_;
    if (!thin && random_.chance(0.15F)) sizes[random_.below(3)] *= 0.06F;  // A board.

    using enum Solid::Kind;
    constexpr std::array kKinds = {box,       box,  box,  box,  cylinder, cylinder,
                                   ellipsoid, leaf, leaf, leaf, lattice};
    const Solid::Kind kind = kKinds[random_.below(thin ? 6 : kKinds.size())];
    const bool stands = random_.chance(setting == Setting::heap ? 0.4F : 0.75F) && kind != leaf;
    const Vector3f axis = random_vector(random_);
    Matrix3f axes = turn_about(axis, random_.uniform(0, kind == leaf ? 0.9F : 3));
    if (stands)
      axes =
          upright_ * turn_about(Vector3f::UnitY(), random_.chance(0.5F) ? 0 : random_.uniform(-0.9F, 0.9F));
    Vector3f centre = depth * ray(pixel.y, pixel.x);
    if (stands && !floats) centre -= sizes.y() * upright_.col(1);
    if (centre.z() - (axes * sizes.asDiagonal()).row(2).cwiseAbs().sum() < 0.25F * depth) return;
    add({kind, centre, axes * sizes.asDiagonal(), random_}, behind.paint);
  }

  TrainingScene develop() {
    const Image<Vector3f> colours = shade();
    const int size = side_ / 2;
    // Most sensors give nothing for the sky, and simulators a huge distance.
    const float sky = random_.chance(0.5F) ? NAN : random_.log_uniform(150, 30000);
    const float sharpness = random_.log_uniform(1, 5);
    TrainingScene scene;
    scene.truth.assign(size, size);
    scene.colour.assign(size, size, 3);
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const float depth = samples_(2 * y, 2 * x).depth;
        scene.truth(y, x) = depth < kHorizon ? depth : sky;
        Vector3f sum = Vector3f::Zero();
        for (int k = 0; k < 9; ++k) {
          sum += (k / 3 == 1 ? sharpness : 1) * (k % 3 == 1 ? sharpness : 1) *
                 clamped(colours, 2 * y + k / 3 - 1, 2 * x + k % 3 - 1);
        }
        sum /= (sharpness + 2) * (sharpness + 2);
        for (int c = 0; c < 3; ++c)
          scene.colour(y, x, c) = static_cast<std::uint8_t>(std::clamp(sum[c], 1.0F, 255.0F));
      }
    }
    if (std::isnan(scene.truth(size - 1, 0))) scene.truth(size - 1, 0) = kHorizon;
    return scene;
  }

 private:
  static constexpr float kHorizon = 150;

  struct Sample {
    float depth = kHorizon;
    int paint = 0;
    Vector3f normal = Vector3f::UnitZ();
  };

  [[nodiscard]] Vector3f ray(int y, int x) const {
    return {(corner_.x() + static_cast<float>(x)) / focal_, (corner_.y() + static_cast<float>(y)) / focal_,
            1};
  }

  void add(const Solid& solid, int paint_behind) {
    Eigen::AlignedBox2f box;
    for (int k = 0; k < 8; ++k) {
      const Vector3f corner = solid.position + solid.to_camera * Vector3f(k % 2 == 0 ? -1 : 1,
                                                                          k % 4 < 2 ? -1 : 1, k < 4 ? -1 : 1);
      box.extend(corner.head<2>() / corner.z() * focal_ - corner_);
    }
    const Eigen::AlignedBox2f all(Eigen::Vector2f::Zero(),
                                  Eigen::Vector2f::Constant(static_cast<float>(side_ - 1)));
    const auto seen = (solid.kind == Solid::Kind::plane ? all : all.intersection(box)).cast<int>();
    for (int y = seen.min().y(); y <= seen.max().y(); ++y) {
      for (int x = seen.min().x(); x <= seen.max().x(); ++x) {
        const auto hit = solid.hit(ray(y, x));
        if (hit && hit->depth < samples_(y, x).depth)
          samples_(y, x) = {hit->depth, static_cast<int>(paints_.size()), hit->normal};
      }
    }
    const Paint paint(random_, photos_, &paints_[paint_behind]);
    paints_.push_back(paint);
    solids_.push_back(solid);
  }

  /// Diffuse light, and the soft shadows of what stands out towards it.
  Image<Vector3f> shade() {
    const Vector3f light = (random_vector(random_) + Vector3f(0, 1, 1)).normalized();
    const float ambient = random_.uniform(0.45F, 0.9F);
    const float shadow = random_.uniform(0, 0.2F);
    const float shadow_length = random_.log_uniform(2, 12);
    const Offset to_light{static_cast<int>(-shadow_length * light.y()),
                          static_cast<int>(-shadow_length * light.x())};
    const SmoothNoise grain(side_, random_.log_uniform(2, 10), random_);
    const SmoothNoise glow(side_, 150, random_);
    Image<Vector3f> colours(side_, side_, 1, Vector3f::Zero());
    for (int y = 0; y < side_; ++y) {
      for (int x = 0; x < side_; ++x) {
        const Sample& sample = samples_(y, x);
        float brightness = (ambient + (1.15F - ambient) * std::abs(sample.normal.normalized().dot(light))) *
                           (1 + 0.06F * glow(y, x));
        Vector3f place = Vector3f::Zero();
        if (sample.paint > 0) {
          const Solid& solid = solids_[sample.paint - 1];
          place = solid.to_own * (sample.depth * ray(y, x) - solid.position);
          for (int k = 1; k <= 3; ++k) {
            const Sample& other = clamped(samples_, y + k * to_light.y, x + k * to_light.x);
            if (other.paint != sample.paint && other.depth < sample.depth &&
                other.depth > 0.7F * sample.depth)
              brightness *= 1 - shadow;
          }
        }
        colours(y, x) = brightness * paints_[sample.paint].at({y / 2, x / 2}, place, grain(y, x));
      }
    }
    return colours;
  }

  Random& random_;
  Photos photos_;
  int side_;
  float focal_;
  Eigen::Vector2f corner_;  // Of the window, from the principal point.
  Matrix3f upright_;        // The world's axes in the camera's frame; y points down.
  Image<Sample> samples_;
  std::vector<Solid> solids_;
  std::vector<Paint> paints_;  // The sky's, and then each solid's.
};

/// As a stereo benchmark gives it: a disparity, often in whole steps, and perhaps from a shifted zero.
void turn_into_disparity(Random& random, TrainingScene& scene) {
  const int middle = scene.truth.height() / 2;
  const float centre = scene.truth(middle, middle);
  const float factor = random.uniform(50, 150) * (centre < 100 ? centre : 10);
  const bool whole = random.chance(0.65F);
  for (float& value : scene.truth.elements()) {
    value = std::min(factor / value, 2000.0F);
    if (whole) value = std::round(value + 0.5F);
  }
  scene.kind = DepthKind::disparity;
}

}  // namespace

TrainingScene generate_scene(int size, Photos photos, Random random) {
  using enum Setting;
  constexpr std::array kSettings = {room, room, room, table, table, street, street, heap, heap, heap};
  const Setting setting = kSettings[random.below(kSettings.size())];
  Renderer renderer(size, photos, random);
  renderer.add_surroundings(setting);
  const auto things =
      static_cast<int>(random.log_uniform(setting == heap ? 10 : 3, 70) * static_cast<float>(size) / 256);
  // Large things come first, so that they hide few of the others.
  for (int i = 0; i < things; ++i) renderer.add_thing(setting, i < 4 ? 260 : i < 15 ? 130 : 70);
  TrainingScene scene = renderer.develop();
  scene.is_street = setting == street;
  if (!scene.is_street && random.chance(setting == heap ? 0.75F : 0.35F)) turn_into_disparity(random, scene);
  scene.finish();
  return scene;
}

}  // namespace mendfield::depth
