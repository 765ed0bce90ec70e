// Small gated models with random weights, and frames for them.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "gated/executor.h"

namespace mendfield::test {

/// Three scales, two stages at the last, and every feature and output that relaxation allows.
inline std::string relaxation_description() {
  const auto pipeline = [](std::string_view name, std::string_view own_features) {
    const auto stage = [&](int number, int scale, std::string_view taps) {
      return fmt::format(
          R"({{"name": "{}{}", "scale": {}, "state_inputs": {}, "steps": 4,
               "features": ["step_sizes", "near_steps", "far_steps", "ring_steps", "like_steps", "like_support",
                            "misfit", "near_colours", "noise", "is_sharp", {}],
               "layers": [{{"name": "mix", "outputs": 9}},
                          {{"name": "spread", "outputs": 9, {}, "skip": {{"activation": 1}}}},
                          {{"name": "read", "outputs": 30, "rectified": false}}],
               "outputs": ["edges", "tilt", "keep", "choice", "shift", "anchor", "trust", "focus", "error"],
               "state": {{"activation": 3, "first": 27, "channels": 3}}}})",
          name, number, scale, number == 0 ? 0 : 3, own_features, taps);
    };
    return fmt::format("[{}, {}, {}, {}]", stage(0, 4, R"("square": 1)"), stage(1, 2, R"("square": 2)"),
                       stage(2, 1, R"("cross": [1, 2])"), stage(3, 1, R"("cross": [0, 1])"));
  };
  return fmt::format(
      R"({{"format": 3, "solver": "relaxation", "levels": "logarithm", "coarse_levels": "logarithm",
           "edges": "sharp", "pixels": {}, "coarse": {}}})",
      pipeline("pixels", R"("near_misfits", "extreme_misfits", "coverage", "centroid", "gap")"),
      pipeline("coarse", R"("block_misfit", "block_phase", "ratio")"));
}

/// As the model "gated" is built, but with solves that converge, as an implicit gradient assumes.
inline std::string multigrid_description() {
  const auto pipeline = [](std::string_view name) {
    const auto stage = [&](int number, std::string_view rest) {
      return fmt::format(
          R"({{"name": "{}{}", "masked": true, "state_inputs": 8,
               "features": ["step_sizes", "near_steps", "like_steps", "departure", "slopes", "near_colours"],
               "layers": [{{"name": "mix", "outputs": 8}},
                          {{"name": "spread", "outputs": 8, "cross": [0, 2], "skip": {{"activation": 0, "first": 25}}}},
                          {{"name": "read", "outputs": 12, "rectified": false}}], {}}})",
          name, number, rest);
    };
    constexpr std::string_view kSolves =
        R"("outputs": ["edges", "tilt", "gain", "keep"], 
        "steps": 200, "tolerance": 1e-6, "state": {"activation": 2, "channels": 8})";
    return fmt::format("[{}, {}, {}]", stage(0, kSolves), stage(1, kSolves),
                       stage(2, R"("outputs": ["error"])"));
  };
  return fmt::format(R"({{"format": 3, "solver": "clamped_multigrid", "levels": "percentiles",
                         "coarse_levels": "percentiles", "edges": "soft", "pixels": {}, "coarse": {}}})",
                     pipeline("pixels"), pipeline("coarse"));
}

/// As the model "cascade" is built: multigrid at two scales, with a trust. Its solves converge too. With a
/// `least_bend`, the full size has two stages, which refine.
inline std::string cascade_description(float least_bend = 0) {
  const auto pipeline = [&](std::string_view name, std::string_view own_features,
                            std::string_view own_outputs) {
    const auto stage = [&](int number, int scale) {
      return fmt::format(
          R"({{"name": "{}{}", "scale": {}, "state_inputs": {}, "masked": {}, "least_bend": {},
               "steps": 200, "tolerance": 1e-6,
               "features": ["step_sizes", "near_steps", "near_colours", "noise", {}],
               "layers": [{{"name": "mix", "outputs": 8}},
                          {{"name": "spread", "outputs": 8, "cross": [0, 2], "skip": {{"activation": 1}}}},
                          {{"name": "read", "outputs": 16, "rectified": false}}],
               "outputs": ["edges", "tilt", "gain", "keep", {}"error"],
               "state": {{"activation": 2, "channels": 3}}}})",
          name, number, scale, number == 0 ? 0 : 3, scale == 1, scale == 1 ? least_bend : 0, own_features,
          own_outputs);
    };
    return fmt::format("[{}, {}{}]", stage(0, 2), stage(1, 1), least_bend > 0 ? ", " + stage(2, 1) : "");
  };
  return fmt::format(
      R"({{"format": 3, "solver": "multigrid", "levels": "logarithm", "coarse_levels": "percentiles",
                         "edges": "sharp", "pixels": {}, "coarse": {}, "guided": {}}})",
      pipeline("pixels", R"("misfit", "coverage", "slopes")", R"("trust", )"),
      pipeline("coarse", R"("block_phase")", ""),
      pipeline("guided", R"("misfit", "slopes", "strains", "guess_steps", "doubt")",
               R"("trust", "follow", )"));
}

enum class Given { holes, repair, noise, guided, coarse, noisy_coarse };

inline gated::Input input_for(Given given) {
  return given >= Given::coarse   ? gated::Input::coarse
         : given == Given::guided ? gated::Input::guided
                                  : gated::Input::pixels;
}

/// Frames of a rough, slanted step with a colour edge near it.
struct GatedProblem {
  GatedProblem(const std::string& description, Given given, Offset frame_size = {18, 27}, int frames = 1)
      : field(gated::GatedField::untrained(gated::Description::parse(description), Random(2))),
        size(frame_size),
        truth(frames * size.y, size.x),
        cost(frames * size.y, size.x, 1, 1.5F),
        colour(frames * size.y, size.x, 3) {
    Random random(1);
    for (float& weight : field.weights) weight += 0.05F * random.normal();
    const int shrink = given >= Given::coarse ? 3 : 1;
    values.assign(truth.height() / shrink, size.x / shrink);
    for (int y = 0; y < truth.height(); ++y) {
      for (int x = 0; x < size.x; ++x) {
        truth(y, x) = 100 + 0.3F * static_cast<float>(y % size.y) + (x + y % 18 / 3 > 11 ? 8.0F : 0.0F) +
                      0.5F * random.normal();
        for (int c = 0; c < 3; ++c) colour(y, x, c) = (x > 9 ? 110.0F : 100.0F) + 3 * random.normal();
        values(y / shrink, x / shrink) += truth(y, x) / static_cast<float>(shrink * shrink);
        if (shrink == 1 && x % 50 > 5 && x % 50 < 15 && y % 37 > 3 && y % 37 < 20) values(y, x) = NAN;
      }
    }
    if (given == Given::guided) guess = truth;
    for (float& value : guess.elements()) value += random.normal();
    if (given == Given::repair) values(2, 20) = 130;
    if (given == Given::noise || given == Given::noisy_coarse)
      noise.assign(values.height(), values.width(), 1, 1.5F);
    using Curve = gated::Levels::Curve;
    const bool logarithmic = field.description.is_logarithmic(shrink > 1);
    conditions.assign(frames, {.levels = {logarithmic ? Curve::logarithm : Curve::identity, 100, 0, 100,
                                          logarithmic ? 0.0F : 1.0F, 1, 1000},
                               .has_photo = true,
                               .noisy = !noise.empty(),
                               .repair = given == Given::repair,
                               .sharp = logarithmic,
                               .doubt = guess.empty() ? 0 : 0.6F});
  }

  void run(gated::Executor::Options options, Device device = Device::cpu) {
    loaded.load(field, device, options.training);
    executor.prepare(loaded, {conditions, size, values, noise, {}, colour, 255, {}, guess}, options);
    executor.run();
  }

  /// The depth, and then the deviation.
  std::vector<float> result(bool training, Device device = Device::cpu) {
    run({.uncertainty = true, .training = training}, device);
    std::vector<float> both(2 * truth.elements().size());
    DeviceBuffer<float> buffer;
    const Address<float> first = buffer.uninitialised(device, both.size());
    executor.write({first, first + std::ssize(truth.elements())});
    buffer.download(both);
    return both;
  }

  /// Without `error_bars`, they add nothing to the gradient.
  gated::CropLoss loss(std::vector<float>* gradient = nullptr, bool error_bars = false,
                       Device device = Device::cpu) {
    run({.uncertainty = error_bars, .training = true}, device);
    DeviceBuffer<float> buffer;
    executor.score({truth, cost}, gradient != nullptr
                                      ? buffer.zeroed(device, field.weights.size() + kMaxLanes)
                                      : Address<float>());
    if (gradient != nullptr) {
      gradient->resize(field.weights.size());
      buffer.download(*gradient);
    }
    std::vector<gated::CropLoss> losses(conditions.size());
    executor.read_losses(losses);
    return losses.back();
  }

  gated::GatedField field;
  Offset size;
  Image<float> truth;
  Image<float> cost;
  Image<float> colour;
  Image<float> values;
  Image<float> noise;
  Image<float> guess;
  std::vector<gated::Conditions> conditions;
  gated::LoadedField loaded;
  gated::Executor executor;
};

}  // namespace mendfield::test
