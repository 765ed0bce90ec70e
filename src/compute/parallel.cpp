#include "compute/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

namespace mendfield::inline compute {
namespace {

thread_local bool inside_job = false;

}  // namespace

void with_threads(int threads, FunctionRef<void()> work) {
  const int cores = tbb::info::default_concurrency();
  threads = threads == 0 ? cores : std::min(threads, cores);
  if (inside_job && threads == thread_count()) return work();

  // One arena per calling thread: its reserved slot is always free, so `work` stays on this thread.
  thread_local std::map<int, tbb::task_arena> arenas;
  struct Entered {
    bool before = std::exchange(inside_job, true);
    ~Entered() { inside_job = before; }
  } const entered;
  arenas.try_emplace(threads, threads).first->second.execute(work);
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

int thread_index() { return std::max(tbb::this_task_arena::current_thread_index(), 0); }

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t pieces = (count + grain - 1) / grain;
  const auto run = [&](std::int64_t piece) { body(piece * grain, std::min(count, (piece + 1) * grain)); };
  if (pieces <= 1 || thread_count() == 1) {
    for (std::int64_t piece = 0; piece < pieces; ++piece) run(piece);
    return;
  }
  // Isolation keeps a waiting thread from starting an outer piece, which would reuse its scratch buffers.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::int64_t{0}, pieces, run); });
}

void parallel_for(int count, FunctionRef<void(int)> body) {
  parallel_ranges(count, 1, [&](std::int64_t i, std::int64_t /*end*/) { body(static_cast<int>(i)); });
}

void parallel_rows(int height, int width, FunctionRef<void(int)> body) {
  constexpr int kPixelsPerTask = 8192;
  parallel_ranges(height, std::max(1, kPixelsPerTask / std::max(width, 1)),
                  [&](std::int64_t y, std::int64_t end) {
                    for (; y < end; ++y) body(static_cast<int>(y));
                  });
}

double parallel_sum(std::int64_t count, std::int64_t grain,
                    FunctionRef<double(std::int64_t, std::int64_t)> body) {
  constexpr std::int64_t kMaxGroups = 256;
  const std::int64_t pieces = (count + grain - 1) / grain;
  if (pieces <= 1) return count > 0 ? body(0, count) : 0.0;
  const std::int64_t group_size = (pieces + kMaxGroups - 1) / kMaxGroups * grain;
  std::array<double, kMaxGroups> sums{};
  parallel_ranges(count, group_size, [&](std::int64_t begin, std::int64_t end) {
    double sum = 0;
    for (std::int64_t i = begin; i < end; i += grain) sum += body(i, std::min(end, i + grain));
    sums[begin / group_size] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace mendfield::inline compute
