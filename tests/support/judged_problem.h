// A completed frame, as the judge of risk meets it.
#pragma once

#include <algorithm>
#include <cmath>

#include "depth/bare_completer.h"
#include "depth/judge/judge.h"

namespace mendfield::test {

struct Verdict {
  Image<float> risk;
  Image<float> widened;
};

struct JudgedProblem {
  /// `given` is 0 where it is unknown.
  JudgedProblem(Image<float> given, Image<std::uint8_t> photo, const DepthOptions& options = {})
      : measured(std::move(given)), color(std::move(photo)), kind(options.kind), noisy(options.noise) {
    std::ranges::replace(measured.elements(), 0.0F, NAN);
    DepthResult result = depth::BareCompleter(options).complete(measured, color);
    estimate = std::move(result.depth);
    stddev = std::move(result.stddev);
  }

  /// It widens the deviation in place.
  Verdict judge(depth::Judge& judge, Device device = Device::cpu) const {
    DeviceBuffer<float> memory[4];
    DeviceBuffer<std::byte> photo;
    const auto upload = [&](int i, const Image<float>& image) {
      return Pixels<float>{
          memory[i].upload(device, image.elements()), {image.height(), image.width()}, image.width()};
    };
    depth::JudgedFrame frame{upload(0, measured),
                             upload(1, estimate),
                             device_image("the photo", color, device, photo),
                             255,
                             kind,
                             INFINITY,
                             -INFINITY,
                             noisy};
    for (const float value : measured.elements()) {
      frame.least = std::fmin(frame.least, value);
      frame.most = std::fmax(frame.most, value);
    }
    const Pixels<float> deviation = upload(2, stddev);
    judge.run(frame, deviation, upload(3, estimate), deviation);
    Verdict verdict{estimate, estimate};
    memory[3].download(verdict.risk.elements());
    memory[2].download(verdict.widened.elements());
    return verdict;
  }

  [[nodiscard]] Verdict judge(const Model& model = load_model(depth::kRiskModel),
                              Device device = Device::cpu) const {
    depth::Judge own;
    own.load(model, device);
    return judge(own, device);
  }

  Image<float> measured;
  Image<std::uint8_t> color;
  DepthKind kind;
  bool noisy;
  Image<float> estimate;
  Image<float> stddev;
};

}  // namespace mendfield::test
