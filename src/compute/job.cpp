#include "compute/job.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compute/device.h"
#include "compute/gpu.h"
#include "compute/parallel.h"
#include "core/check.h"

namespace mendfield::inline compute {
namespace {

/// The value of that name among the first `used` entries; a new one starts at 0.
double& entry(std::vector<NamedValue>& entries, std::size_t& used, std::string_view name) {
  for (std::size_t i = 0; i < used; ++i) {
    if (entries[i].name == name) return entries[i].value;
  }
  if (used == entries.size()) entries.emplace_back();
  NamedValue& fresh = entries[used++];
  fresh.name = name;
  fresh.value = 0;
  return fresh.value;
}

}  // namespace

void Job::run(const RunOptions& options, Summary& summary, FunctionRef<void(Job&)> work,
              std::string_view name) {
  require(options.device == Device::cpu, "device is cuda, and {} has no CUDA path: it runs only on the CPU",
          name);
  run_anywhere(options, summary, work);
}

void Job::run_anywhere(const RunOptions& options, Summary& summary, FunctionRef<void(Job&)> work,
                       std::optional<int> home) {
  require(options.threads >= 0, "threads is {}, and must be positive, or 0 for every core", options.threads);
  require_device(options.device);
  std::optional<gpu::StreamScope> stream;
  if (options.device == Device::cuda) stream.emplace(options.stream, home);
  Job job(options, summary);
  const auto start = job.last_lap_;
  job.stop(StopReason::completed, 0);
  with_threads(options.threads, [&] {
    summary.threads = thread_count();
    try {
      work(job);
    } catch (...) {
      finish(options.device);  // Queued work may still read the caller's arrays.
      throw;
    }
  });
  finish(options.device);
  summary.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  summary.times.resize(job.time_count_);
  summary.figures.resize(job.figure_count_);
  summary.assumptions.resize(job.assumption_count_);
}

void Job::report(std::string_view stage, std::int64_t done, std::int64_t total) const {
  if (options_.progress && !options_.progress({stage, done, total})) throw Cancelled();
}

void Job::lap(std::string_view part) {
  const auto before = std::exchange(last_lap_, Clock::now());
  entry(summary_.times, time_count_, part) += std::chrono::duration<double>(last_lap_ - before).count();
}

void Job::set_figure(std::string_view name, double value) {
  entry(summary_.figures, figure_count_, name) = value;
}

void Job::stop(StopReason reason, std::int64_t iterations) {
  summary_.stop_reason = reason;
  summary_.iterations = iterations;
}

std::string& Job::next_assumption() {
  constexpr std::size_t kRoomForASentence = 200;
  if (assumption_count_ == summary_.assumptions.size()) {
    summary_.assumptions.emplace_back().reserve(kRoomForASentence);
  }
  std::string& sentence = summary_.assumptions[assumption_count_++];
  sentence.clear();
  return sentence;
}

}  // namespace mendfield::inline compute
