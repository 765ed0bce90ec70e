#include "depth/training/training_scene.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "depth/prior/fitted_prior.h"
#include "depth/registration.h"
#include "linear/axis_map.h"

namespace mendfield::depth {
namespace {

template <class T>
Image<T> area_means(const Image<T>& image, Offset size) {
  const auto down = linear::AxisMap::area(size.y, image.height());
  const auto across = linear::AxisMap::area(size.x, image.width());
  Image<T> result(size.y, size.x, image.channels());
  std::vector<float> line;
  std::vector<float> means(size.x);
  for (int y = 0; y < size.y; ++y) {
    for (int c = 0; c < image.channels(); ++c) {
      line.assign(image.width(), 0);
      int from = down.first_input(y);
      for (const float weight : down.weights(y)) {
        for (int x = 0; x < image.width(); ++x) line[x] += weight * image(from, x, c);
        ++from;
      }
      across.apply(line.data(), means.data());
      for (int x = 0; x < size.x; ++x)
        result(y, x, c) = static_cast<T>(means[x] + (std::is_integral_v<T> ? 0.4F : 0));
    }
  }
  return result;
}

/// Where a crop's pixels lie in a scene.
class Placement {
 public:
  Placement(const TrainingScene& scene, int size, Random& random)
      : scene_(&scene), rows_(size), columns_(size) {
    // Most crops stay upright, since floors are below. A sensor's shadows also tend to fall to one side.
    const bool as_recorded =
        !scene.recorded.empty() && scene.kind == DepthKind::disparity && random.chance(0.7F);
    const int turn = as_recorded ? 0 : random.below(!scene.is_street && random.chance(0.35F) ? 8 : 2);
    transposed_ = turn >= 4;
    const auto place = [&](std::vector<int>& indices, int side, bool reversed) {
      const int first =
          side > size ? std::clamp(random.below(side - size + 17) - 8, 0, side - size) : random.below(side);
      for (int i = 0; i < size; ++i) {
        const int unfolded = (first + (reversed ? size - 1 - i : i)) % (2 * side);
        indices[i] = std::min(unfolded, 2 * side - 1 - unfolded);
      }
    };
    place(columns_, scene.truth.width(), turn % 2 != 0);
    place(rows_, scene.truth.height(), turn % 4 >= 2);
  }

  [[nodiscard]] Offset at(int y, int x) const {
    return transposed_ ? Offset{rows_[x], columns_[y]} : Offset{rows_[y], columns_[x]};
  }

  /// How far an 8x8 sample is from a plane, or -1 if hardly any of it is known.
  [[nodiscard]] float relief() const {
    const int step = static_cast<int>(rows_.size()) / 8;
    float sum = 0;
    int known = 0;
    linear::for_offsets(0, 6, [&](Offset i) {
      const auto value = [&](int y, int x) {
        const Offset p = at((i.y + y) * step + step / 2, (i.x + x) * step + step / 2);
        known += scene_->known(p.y, p.x);
        return scene_->truth(p.y, p.x);
      };
      sum += std::min(std::abs(value(0, 0) - value(0, 1) - value(1, 0) + value(1, 1)) / scene_->median, 0.3F);
    });
    return known > 24 ? sum : -1;
  }

 private:
  const TrainingScene* scene_;
  std::vector<int> rows_;
  std::vector<int> columns_;
  bool transposed_ = false;
};

/// Another camera's response and white balance.
std::array<std::array<std::uint8_t, 256>, 3> draw_response(Random& random) {
  const float gain = random.chance(0.08F) ? random.log_uniform(0.2F, 2.5F) : random.log_uniform(0.7F, 1.4F);
  const float gamma = random.log_uniform(0.75F, 1.3F);
  const std::array gains = {gain * random.uniform(0.85F, 1.15F), gain, gain * random.uniform(0.85F, 1.15F)};
  std::array<std::array<std::uint8_t, 256>, 3> response{};
  for (int value = 0; value < 256; ++value) {
    const float curved = 255 * std::pow(static_cast<float>(value) / 255, gamma);
    for (int c = 0; c < 3; ++c)
      response[c][value] = static_cast<std::uint8_t>(std::min(gains[c] * curved + 0.5F, 255.0F));
  }
  return response;
}

}  // namespace

TrainingScene TrainingScene::of(const Example& example, std::size_t number) {
  require(example.depth.given(), "example {} has no depth map to learn from", number);
  const auto read = [&](std::string_view name, const ImageView& view) {
    DepthMap map;
    map.read(fmt::format("the {} of example {}", name, number), view);
    require(map.range().known > 0, "the {} of example {} has no measured pixel", name, number);
    return std::move(map.values);
  };
  TrainingScene scene;
  scene.kind = example.kind;
  scene.truth = read("depth map", example.depth);
  const Offset size{scene.truth.height(), scene.truth.width()};
  if (example.truth.given()) {
    scene.recorded = std::exchange(scene.truth, read("truth", example.truth));
    require(Offset{example.truth.height, example.truth.width} == size,
            "in example {}, the truth is {}x{} pixels and the depth map {}x{}", number, example.truth.width,
            example.truth.height, size.x, size.y);
  }
  if (example.prior.given()) {
    FittedPrior fitted =
        FittedPrior::of(example.prior, scene.kind == DepthKind::depth, pixels_of(scene.truth), size);
    scene.guess = std::move(fitted.values);
    scene.doubt = fitted.doubt;
  }
  scene.finish();

  const Photo photo(fmt::format("the photo of example {}", number), example.color);
  if (photo.given()) {
    require_registered(fmt::format("in example {}, depth", number), size, photo);
    scene.colour.assign(size.y, size.x, 3);
    std::ranges::transform(
        PhotoResizer().resize(photo, size).elements(), scene.colour.elements().begin(),
        [](float value) { return static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F))); });
  }
  return scene;
}

void TrainingScene::finish() {
  DepthMap map;
  map.values = std::move(truth);
  range = map.range();
  truth = std::move(map.values);
  const LevelScale plain(truth.elements(), range, kind, false);
  fitted_levels = {plain.levels(range), LevelScale(truth.elements(), range, kind, true).levels(range)};
  median = plain.to_value(0);
  known.assign(truth.height(), truth.width());
  std::ranges::transform(truth.elements(), known.elements().begin(),
                         [](float value) { return !std::isnan(value); });
  if (range.known < std::ssize(known.elements())) fill_nearest(truth);
}

TrainingScene TrainingScene::shrunk(float factor, bool averaged) const {
  const auto side = [&](int pixels) {
    return std::max(1, static_cast<int>(static_cast<float>(pixels) / factor));
  };
  const Offset size{side(truth.height()), side(truth.width())};
  TrainingScene small{averaged ? area_means(truth, size) : Image<float>(size.y, size.x),
                      {size.y, size.x},
                      {},
                      colour.empty() ? colour : area_means(colour, size),
                      kind,
                      is_street,
                      range,
                      median,
                      fitted_levels,
                      guess.empty() ? guess : area_means(guess, size),
                      doubt};
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) {
      const Offset centre{under_centre(y, size.y, truth.height()), under_centre(x, size.x, truth.width())};
      small.known(y, x) = known(centre.y, centre.x);
      if (!averaged) small.truth(y, x) = truth(centre.y, centre.x);
    }
  }
  return small;
}

void Crop::cut(const TrainingScene& from, int side, Random& random) {
  constexpr int kMostTries = 12;
  scene = &from;
  size = side;
  Placement best(from, size, random);
  float relief = best.relief();
  for (int i = 1, tries = 1 + random.below(3); i < kMostTries && (i < tries || relief < 0); ++i) {
    Placement other(from, size, random);
    if (const float other_relief = other.relief(); other_relief > relief) {
      best = std::move(other);
      relief = other_relief;
    }
  }

  truth.assign(size, size);
  known.assign(size, size);
  recorded.assign(from.recorded.empty() ? 0 : size, size);
  guess.assign(from.guess.empty() ? 0 : size, size);
  colour.assign(from.colour.empty() ? 0 : size, size, 3);
  const auto response = draw_response(random);
  const int first_channel = random.below(3);
  const int channel_step = 1 + random.below(2);
  const std::array channels = {first_channel, (first_channel + channel_step) % 3,
                               (first_channel + 2 * channel_step) % 3};
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const Offset p = best.at(y, x);
      truth(y, x) = from.truth(p.y, p.x);
      known(y, x) = from.known(p.y, p.x);
      if (!recorded.empty()) recorded(y, x) = from.recorded(p.y, p.x);
      if (!guess.empty()) guess(y, x) = from.guess(p.y, p.x);
      for (int c = 0; c < 3 && !colour.empty(); ++c)
        colour(y, x, c) = response[c][from.colour(p.y, p.x, channels[c])];
    }
  }
}

}  // namespace mendfield::depth
