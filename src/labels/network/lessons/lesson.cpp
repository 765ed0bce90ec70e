#include "labels/network/lessons/lesson.h"

#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "labels/network/lessons/spoiling.h"

namespace mendfield::labels {
namespace {

/// Of the last two passes. A scene has twice this side.
constexpr int kPassSide = 80;
constexpr Offset kPassSize = {kPassSide, kPassSide};

/// A pass's loss is the logarithm of its mean error plus this floor, so that a mask which is nearly right
/// teaches as much as one which is far off.
constexpr float kLeastCrossEntropy = 0.007F;
constexpr float kLeastOpacityError = 0.01F;
constexpr float kOpacityWeight = 0.5F;

/// Where the full-size pass lies: about a pixel of the true border or the given one, if there is one.
Offset corner_near_border(const MaskScene& scene, Random& random) {
  std::vector<Offset> border;
  const Plane& mask = scene.is_real ? scene.given : scene.truth;
  const float level = scene.is_real ? 0 : 0.5F;
  for (int y = 14; y < 2 * kPassSide - 14; y += 2) {
    for (int x = 14; x < 2 * kPassSide - 14; x += 2) {
      const bool inside = mask(y, x) > level;
      if (inside != (mask(y, x - 2) > level) || inside != (mask(y - 2, x) > level)) border.push_back({y, x});
    }
  }
  const Offset centre = border.empty() ? kPassSize : border[random.below(static_cast<int>(border.size()))];
  const auto along = [&](int middle) {
    return std::clamp(middle - kPassSide / 2 + random.below(33) - 16, 0, kPassSide) / 2 * 2;
  };
  return {along(centre.y), along(centre.x)};
}

Plane part_or_none(const Plane& plane, Offset corner) {
  return plane.empty() ? plane : cropped(plane, corner, kPassSize);
}

/// Turns logits into the loss's gradient by them, and returns the loss. `error(logit, truth)` gives a pixel's
/// error and its derivative.
template <class Error>
float to_gradient(const Plane& truth, const Plane& scored, float floor, float weight, const Error& error,
                  Plane& logits) {
  // The floor is an error along a border, whose length follows the side.
  const float least = floor * kPassSide * static_cast<float>(truth.width());
  float sum = least;
  for (std::size_t i = 0; i < logits.elements().size(); ++i) {
    const auto [value, slope] = error(logits.elements()[i], truth.elements()[i]);
    const float counts = scored.empty() ? 1 : scored.elements()[i];
    sum += counts * value;
    logits.elements()[i] = counts * slope;
  }
  logits = mapped(std::move(logits), [factor = weight / sum](float slope) { return factor * slope; });
  return weight * std::log(sum / least);
}

std::pair<float, float> cross_entropy(float logit, float truth) {
  const float odds = std::exp(-std::min(std::abs(logit), 30.0F));
  return {std::log(1 + odds) + std::max(logit, 0.0F) - truth * logit,
          (logit > 0 ? 1 : odds) / (1 + odds) - truth};
}

/// The absolute error, and a little cross-entropy, whose slope does not vanish where the logit is far off.
std::pair<float, float> opacity_error(float logit, float truth) {
  constexpr float kShare = 0.15F;
  const auto [entropy, error] = cross_entropy(logit, truth);
  const float size = std::sqrt(error * error + 1e-4F);
  const float opacity = truth + error;
  return {size - 1e-2F + kShare * entropy, error / size * opacity * (1 - opacity) + kShare * error};
}

}  // namespace

struct Learner::Exercise {
  void write_input(const Colors& colors, const Plane& given, const Plane& earlier, Offset corner) const {
    const PassPhoto photo(colors);
    PassInput(photo, {}, given, earlier).write({corner, corner + size_of(truth), image}, input, corner);
  }

  void pose_at_quarter_size() {
    half_colors = halved(scene.colors);
    truth = halved(halved(scene.truth));
    if (!scene.scored.empty()) scored = halved(halved(scene.scored));
    Plane earlier;
    // In a long cascade even this pass is not the first, and what was given is far off.
    const bool is_late = !scene.is_real && random.chance(0.06F);
    if (is_late) {
      earlier = earlier_logits(truth, random);
      scene.given = drawn_in_cells(scene.truth, random.log_uniform(26, 54), random);
    }
    goes_on = is_late || random.chance(0.45F);
    write_input(halved(half_colors), halved(halved(scene.given)), earlier, {});
  }

  void pose_at_half_size() {
    truth = halved(scene.truth);
    if (!scene.scored.empty()) scored = halved(scene.scored);
    write_input(half_colors, halved(scene.given), goes_on ? doubled(logits, kPassSize) : Plane(), {});
  }

  void pose_at_full_size() {
    const Offset corner = corner_near_border(scene, random);
    truth = part_or_none(scene.truth, corner);
    scored = part_or_none(scene.scored, corner);
    opacity = part_or_none(scene.opacity, corner);
    write_input(scene.colors, scene.given, doubled(logits, 2 * kPassSize), corner);
  }

  /// Keeps the logits, and writes the gradient.
  double mark(const PlaneView& output, const PlaneView& by_output) {
    const int side = truth.width();
    const float weight = static_cast<float>(side) / kPassSide;
    for (int channel = 0; channel < kPassOutputs; ++channel) {
      for (int y = 0; y < side / 2; ++y) std::fill_n(by_output.host_row(channel, image, y), side / 2, 0.0F);
    }
    double loss = 0;
    for (const Head head : {Head::label, Head::opacity}) {
      if (head == Head::opacity && opacity.empty()) break;
      Plane values(side, side);
      for (int y = 0; y < side; ++y) read_logits(head, input, output, {image, {y, 0}, side}, values.row(y));
      if (head == Head::label) logits = values;
      loss += head == Head::label
                  ? to_gradient(truth, scored, kLeastCrossEntropy, weight, cross_entropy, values)
                  : to_gradient(opacity, scored, kLeastOpacityError, kOpacityWeight, opacity_error, values);
      for (int y = 0; y < side; ++y)
        add_output_gradient(head, input, values.row(y), {image, {y, 0}, side}, by_output);
    }
    return loss;
  }

  Random random;
  int image = 0;
  PlaneView input{};
  MaskScene scene{};
  Colors half_colors{};
  bool goes_on = false;  ///< Whether the pass at half the size starts from the one before.
  // Of the pass at hand.
  Plane truth{};
  Plane scored{};
  Plane opacity{};
  Plane logits{};
};

double Learner::practise(std::span<Exercise> exercises, int side, FunctionRef<void(Exercise&)> pose,
                         Device device, const nn::LoadedWeights& weights, Address<float> by_weights) {
  const Raster raster{static_cast<int>(exercises.size()), side, side};
  const PlaneView& input = input_.attach(device, raster, runner_.prepare(device, raster));
  for (Exercise& exercise : exercises) exercise.input = input;
  parallel_for(raster.images, [&](int i) { pose(exercises[i]); });
  input_.upload();
  const PlaneView& output = output_.attach(device, raster.halved(), runner_.forward(weights));
  output_.download();
  const PlaneView& by_output = by_output_.attach(device, raster.halved(), runner_.zeroed_by_output());
  std::vector<double> losses(exercises.size());
  parallel_for(raster.images, [&](int i) { losses[i] = exercises[i].mark(output, by_output); });
  by_output_.upload();
  runner_.backward(weights, by_weights);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

double Learner::learn(const Curriculum& curriculum, std::span<const Random> draws, Device device,
                      const nn::LoadedWeights& weights, Address<float> by_weights) {
  std::vector<Exercise> exercises;
  for (const Random& random : draws) exercises.push_back({random, static_cast<int>(exercises.size())});
  double loss = 0;
  const auto pass = [&](int side, FunctionRef<void(Exercise&)> pose) {
    loss += practise(exercises, side, pose, device, weights, by_weights);
  };
  pass(kPassSide / 2, [&](Exercise& exercise) {
    exercise.scene = draw_scene(curriculum, 2 * kPassSide, exercise.random);
    exercise.pose_at_quarter_size();
  });
  pass(kPassSide, [](Exercise& exercise) { exercise.pose_at_half_size(); });
  pass(kPassSide, [](Exercise& exercise) { exercise.pose_at_full_size(); });
  return loss;
}

}  // namespace mendfield::labels
