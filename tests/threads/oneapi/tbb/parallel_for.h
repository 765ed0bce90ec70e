// See task_arena.h.
#pragma once

#include <future>
#include <vector>

#include "oneapi/tbb/task_arena.h"

namespace tbb {

/// Neighbouring pieces always go to different threads, which is where races are. A nested loop stays on its
/// thread.
template <class Index, class Body>
void parallel_for(Index first, Index last, const Body& body) {
  const Place caller = place;
  const int threads = caller.in_loop ? 1 : caller.threads;
  const auto share = [&](int offset) {
    run_at({caller.threads, caller.index + offset, true}, [&] {
      for (Index i = first + offset; i < last; i += threads) body(i);
    });
  };
  std::vector<std::future<void>> others;
  for (int offset = 1; offset < threads; ++offset)
    others.push_back(std::async(std::launch::async, share, offset));
  share(0);
  for (auto& other : others) other.get();
}

}  // namespace tbb
