// One call into the library: its threads, its progress reports and its summary.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <iterator>
#include <string_view>

#include "core/function_ref.h"
#include "mendfield/run.h"

namespace mendfield::inline compute {

/// Only the thread that called `Job::run` may use the job.
class Job {
 public:
  /// Checks `options`, runs `work` with the threads asked for, and fills `summary`. It overwrites the
  /// summary's entries in place, so a summary that is used again needs no new memory.
  /// It refuses every device but the CPU, with a message that gives the job's `name`.
  static void run(const RunOptions& options, Summary& summary, FunctionRef<void(Job&)> work,
                  std::string_view name = __builtin_FUNCTION());
  /// As `run`, for work that runs on whichever `device()` is. It ends when the device has done that work.
  /// Work that keeps GPU memory between jobs names that GPU as its `home`.
  static void run_anywhere(const RunOptions& options, Summary& summary, FunctionRef<void(Job&)> work,
                           std::optional<int> home = {});

  /// Tells the caller, and throws Cancelled if the caller wants to stop.
  void report(std::string_view stage, std::int64_t done, std::int64_t total) const;

  /// Adds the time since the last lap, or since the start, to this part of the job. It does not wait for
  /// a GPU, whose time goes to the next part that does.
  void lap(std::string_view part);
  void set_figure(std::string_view name, double value);
  void stop(StopReason reason, std::int64_t iterations);

  template <class... Args>
  void assume(fmt::format_string<Args...> sentence, Args&&... args) {
    fmt::format_to(std::back_inserter(next_assumption()), sentence, std::forward<Args>(args)...);
  }

  [[nodiscard]] std::uint64_t seed() const { return options_.seed; }
  [[nodiscard]] Device device() const { return options_.device; }

 private:
  using Clock = std::chrono::steady_clock;

  Job(const RunOptions& options, Summary& summary) : options_(options), summary_(summary) {}
  std::string& next_assumption();

  const RunOptions& options_;
  Summary& summary_;
  Clock::time_point last_lap_ = Clock::now();
  std::size_t time_count_ = 0;
  std::size_t figure_count_ = 0;
  std::size_t assumption_count_ = 0;
};

}  // namespace mendfield::inline compute
