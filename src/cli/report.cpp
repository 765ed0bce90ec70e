#include "cli/report.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace mendfield::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8. In ASCII, none of them can steer a terminal.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json object_of(const std::vector<NamedValue>& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) {
    const bool count = std::abs(value) < 0x1p53 && value == std::floor(value);
    object[name] = count ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  return object;
}

Json object_of(const Summary& summary) {
  return {{"stop_reason", to_string(summary.stop_reason)},
          {"iterations", summary.iterations},
          {"threads", summary.threads},
          {"seconds", summary.seconds},
          {"times", object_of(summary.times)},
          {"figures", object_of(summary.figures)},
          {"assumptions", summary.assumptions}};
}

template <class Describe>
Json list_frames(const BatchReport& report, const Describe& describe) {
  Json frames = Json::array();
  for (const FrameReport& frame : report.frames) {
    Json entry = {{"input", frame.input}};
    entry.update(frame.error.empty() ? describe(frame.summary) : Json{{"error", frame.error}});
    frames.push_back(std::move(entry));
  }
  return frames;
}

}  // namespace

std::string to_json(const Summary& summary) { return text_of(object_of(summary)); }

std::string to_json(const BatchReport& report) {
  return text_of(
      {{"done", report.done},
       {"skipped", report.skipped},
       {"failed", report.failed},
       {"seconds", report.seconds},
       {"frames", list_frames(report, [](const Summary& summary) { return object_of(summary); })}});
}

std::string to_json(const Model& model) {
  return text_of({{"kind", model.kind()}, {"settings", model.settings()}, {"arrays", model.shapes()}});
}

std::string scores_to_json(const BatchReport& report, const std::vector<NamedValue>& means,
                           const std::vector<std::string>& without_result) {
  return text_of(
      {{"mean", object_of(means)},
       {"failed", report.failed},
       {"without_result", without_result},
       {"frames", list_frames(report, [](const Summary& summary) { return object_of(summary.figures); })}});
}

}  // namespace mendfield::cli
