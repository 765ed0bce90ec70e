// What the commands print as JSON.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mendfield/model.h"

namespace mendfield::cli {

struct FrameReport {
  std::size_t index = 0;  ///< In the list of frames.
  std::string input;
  std::string error{};  ///< Empty if the frame succeeded.
  Summary summary{};
};

struct BatchReport {
  std::int64_t done = 0;
  std::int64_t skipped = 0;  ///< Finished by an earlier run.
  std::int64_t failed = 0;
  double seconds = 0;
  std::vector<FrameReport> frames{};
  std::map<std::string, double> totals{};  ///< Each figure's sum over the frames.
};

/// Each text ends in a newline.
std::string to_json(const Summary& summary);
std::string to_json(const BatchReport& report);
std::string to_json(const Model& model);

/// The frames' figures as their scores, and the truths that have no result.
std::string scores_to_json(const BatchReport& report, const std::vector<NamedValue>& means,
                           const std::vector<std::string>& without_result);

}  // namespace mendfield::cli
