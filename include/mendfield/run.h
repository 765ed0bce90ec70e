// What every job takes (`RunOptions`) and what every job reports (`Summary`).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mendfield/image.h"

namespace mendfield {

struct Progress {
  std::string_view stage;
  std::int64_t done = 0;
  std::int64_t total = 0;  ///< An upper bound if the stage can converge early.
};

struct RunOptions {
  /// 0 uses every core. The result does not depend on it.
  int threads = 0;
  Device device = Device::cpu;
  std::uint64_t seed = 0;
  /// Called on the caller's thread. Returning false makes the job throw `Cancelled`.
  std::function<bool(const Progress&)> progress{};
  /// The cudaStream_t on which a job on the GPU is queued; null is the default stream. The job runs on the
  /// calling thread's current GPU, and its work is done when it returns.
  void* stream = nullptr;
};

/// Jobs keep the GPU memory that they have finished with, for the next job. This gives it back.
void release_gpu_memory();

enum class StopReason {
  converged,        ///< The method's own test passed.
  completed,        ///< The method has a fixed amount of work, and did it.
  iteration_limit,  ///< The limit came before the test passed. The result is usable, but less exact.
};

std::string_view to_string(StopReason reason);

struct NamedValue {
  std::string name;
  double value = 0;
};

struct Summary {
  StopReason stop_reason = StopReason::completed;
  std::int64_t iterations = 0;  ///< The method's outer steps: stages, sweeps or updates.
  int threads = 0;
  double seconds = 0;
  std::vector<NamedValue> times;         ///< Seconds by part of the job.
  std::vector<NamedValue> figures;       ///< Counts and diagnostics, such as "filled_pixels".
  std::vector<std::string> assumptions;  ///< What was assumed about the input, in sentences.

  [[nodiscard]] std::optional<double> figure(std::string_view name) const;
};

}  // namespace mendfield
