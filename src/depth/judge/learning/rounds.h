// Long parallel work that can be watched and stopped.
#pragma once

#include <algorithm>

#include "compute/job.h"
#include "compute/parallel.h"

namespace mendfield::depth::judging {

/// Calls `body(i)` for each i in [0, count), each on one thread, and reports the progress now and then.
inline void in_rounds(const Job& job, std::string_view stage, int count, FunctionRef<void(int)> body) {
  const int round = 8 * thread_count();
  for (int first = 0; first < count; first += round) {
    job.report(stage, first, count);
    parallel_for(std::min(round, count - first), [&](int i) { with_threads(1, [&] { body(first + i); }); });
  }
}

}  // namespace mendfield::depth::judging
