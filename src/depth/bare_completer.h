// The first two steps alone, for what learns from a model's own estimates: the judge.
#pragma once

#include "depth/estimator.h"
#include "depth/staged.h"

namespace mendfield::depth {

class BareCompleter {
 public:
  explicit BareCompleter(DepthOptions options) : options_(std::move(options)), estimator_(options_) {}

  /// `depth` and `stddev`, which is the model's own, at every pixel, and `rejected`. They stand until the
  /// next call.
  const DepthResult& complete(const ImageView& depth, const ImageView& color, const ImageView& prior = {});
  /// Of the last call. They lie on the options' device.
  [[nodiscard]] const Grounds& grounds() const { return grounds_; }

 private:
  DepthOptions options_;
  FrameReader reader_;
  Estimator estimator_;
  Staged<float> depth_, stddev_;
  Staged<std::uint8_t> rejected_;
  DepthResult result_;
  Grounds grounds_;
};

}  // namespace mendfield::depth
