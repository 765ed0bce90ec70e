// The only place that knows how work reaches threads. Work is cut into pieces by its size alone, never by
// the thread count, so results do not depend on the thread count.
#pragma once

#include <cstdint>

#include "core/function_ref.h"

namespace mendfield::inline compute {

/// Runs `work` on this thread, and lends its parallel loops up to `threads` threads; 0 means every core.
void with_threads(int threads, FunctionRef<void()> work);

/// The threads that a parallel loop started here can use.
int thread_count();

/// In [0, thread_count()). Two pieces that run at once never share it, so it can pick a scratch buffer.
int thread_index();

/// Calls `body(begin, end)` for each piece [k grain, (k + 1) grain) of [0, count).
void parallel_ranges(std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t)> body);

/// Calls `body(i)` for each i in [0, count).
void parallel_for(int count, FunctionRef<void(int)> body);

/// Calls `body(y)` for each row, in pieces that are worth a task.
void parallel_rows(int height, int width, FunctionRef<void(int)> body);

/// The sum of `body(begin, end)` over pieces of at most `grain`, added in a fixed order.
double parallel_sum(std::int64_t count, std::int64_t grain,
                    FunctionRef<double(std::int64_t, std::int64_t)> body);

}  // namespace mendfield::inline compute
