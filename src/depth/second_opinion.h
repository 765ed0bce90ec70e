// Lets a fill from the trusted measurements decide about those that a judge suspects.
#pragma once

#include <vector>

#include "depth/frame.h"

namespace mendfield::depth {

class SecondOpinion {
 public:
  /// Starts from the readings that the judge found `wrong`, and returns the suspects. If `stddev` is not
  /// empty, the frame is a stereo matcher's. Its errors are then many, and hard to tell from outlines, so the
  /// more of it is wrong, the more of the least sure readings are suspects too.
  const Image<std::uint8_t>& suspect(const Frame& frame, const Image<std::uint8_t>& wrong,
                                     const Image<float>& stddev);

  /// Gives the frame its readings back, and returns the suspects from which `fill` differs.
  const Image<std::uint8_t>& convict(const Image<float>& fill, Frame& frame);

 private:
  void add_least_sure(const Image<float>& stddev, std::int64_t count);

  Image<float> readings_;
  ValueRange range_;
  Image<std::uint8_t> suspects_;
  std::vector<float> doubts_;
};

}  // namespace mendfield::depth
