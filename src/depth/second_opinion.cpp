#include "depth/second_opinion.h"

#include <algorithm>
#include <cmath>

#include "gated/conditions.h"

namespace mendfield::depth {

const Image<std::uint8_t>& SecondOpinion::suspect(const Frame& frame, const Image<std::uint8_t>& wrong,
                                                  const Image<float>& stddev) {
  constexpr double kFalseAlarms = 0.01;  // The most that the judge rejects of a clean map.
  constexpr double kSuspectsPerWrong = 8;
  constexpr double kMostSuspects = 0.3;
  readings_ = frame.values();
  range_ = frame.range;
  suspects_ = wrong;
  const auto known = static_cast<double>(range_.known);
  const double share = static_cast<double>(std::ranges::count(wrong.elements(), 1)) / known - kFalseAlarms;
  const auto count = static_cast<std::int64_t>(known * std::min(kSuspectsPerWrong * share, kMostSuspects));
  if (!stddev.empty() && count > 0) add_least_sure(stddev, count);
  return suspects_;
}

void SecondOpinion::add_least_sure(const Image<float>& stddev, std::int64_t count) {
  const auto values = readings_.elements();
  const auto doubt = [&](std::size_t i) { return stddev.elements()[i] / (std::abs(values[i]) + 1e-30F); };
  doubts_.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) doubts_.push_back(doubt(i));
  }
  std::ranges::nth_element(doubts_, doubts_.begin() + count, std::greater());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (doubt(i) > doubts_[count]) suspects_.elements()[i] = 1;
  }
}

const Image<std::uint8_t>& SecondOpinion::convict(const Image<float>& fill, Frame& frame) {
  const auto values = readings_.elements();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(fill.elements()[i] - values[i]) <= gated::kRepairTolerance * std::abs(values[i]))
      suspects_.elements()[i] = 0;
  }
  std::swap(frame.readings.map.values, readings_);
  frame.range = range_;
  return suspects_;
}

}  // namespace mendfield::depth
