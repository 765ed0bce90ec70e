#include "compute/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "compute/cpu_quota.h"
#include "core/platform.h"
#include "core/scope_exit.h"

namespace mendfield::inline compute {
namespace {

thread_local bool inside_job = false;

/// Marks this thread as working for a job.
struct InsideJob {
  bool before = std::exchange(inside_job, true);
  ~InsideJob() { inside_job = before; }
};

/// The cores that this process may run on, but no more than its CPU quota can keep busy.
int default_threads() {
  static const double quota = std::ceil(cpu_quota().value_or(INFINITY));
  return static_cast<int>(std::min<double>(tbb::info::default_concurrency(), quota));
}

/// In a forked child oneTBB still counts on the parent's workers, and starts none. So the job brings threads
/// of its own. They wait in the arena for a task that never runs, and a thread that waits takes on work.
void run_with_own_threads(int threads, FunctionRef<void()> work) {
  thread_local std::map<int, tbb::task_arena> arenas;
  tbb::task_arena& arena = arenas.try_emplace(threads, threads, /*reserved slots=*/threads).first->second;
  tbb::task_group job;
  tbb::task_handle unfinished = arena.execute([&] { return job.defer([] {}); });
  std::vector<std::thread> helpers;
  const ScopeExit dismiss([&] {
    unfinished = {};
    for (std::thread& helper : helpers) helper.join();
  });
  while (std::ssize(helpers) < threads - 1) helpers.emplace_back([&] { arena.execute([&] { job.wait(); }); });
  arena.execute(work);
}

}  // namespace

void with_threads(int threads, FunctionRef<void()> work) {
  threads = threads == 0 ? default_threads() : std::min(threads, tbb::info::default_concurrency());
  if (inside_job && threads == thread_count()) return work();

  const InsideJob inside;
  if (threads > 1 && platform::is_forked_child()) return run_with_own_threads(threads, work);
  // One arena per calling thread: its reserved slot is always free, so `work` stays on this thread.
  thread_local std::map<int, tbb::task_arena> arenas;
  arenas.try_emplace(threads, threads).first->second.execute(work);
}

int thread_count() { return inside_job ? tbb::this_task_arena::max_concurrency() : default_threads(); }

int thread_index() { return std::max(tbb::this_task_arena::current_thread_index(), 0); }

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t pieces = (count + grain - 1) / grain;
  const auto run = [&](std::int64_t piece) { body(piece * grain, std::min(count, (piece + 1) * grain)); };
  if (pieces <= 1 || thread_count() == 1) {
    for (std::int64_t piece = 0; piece < pieces; ++piece) run(piece);
    return;
  }
  if (!inside_job) return with_threads(0, [&] { parallel_ranges(count, grain, body); });
  const auto run_inside = [&](std::int64_t piece) {
    const InsideJob inside;
    run(piece);
  };
  // Isolation keeps a waiting thread from starting an outer piece, which would reuse its scratch buffers.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::int64_t{0}, pieces, run_inside); });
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
