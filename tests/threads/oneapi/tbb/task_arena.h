// The few oneTBB calls of src/compute/parallel.cpp on std::thread, for ThreadSanitizer builds. The sanitizer
// cannot see the synchronisation inside a prebuilt libtbb, and would report every parallel loop.
#pragma once

#include <utility>

#include "oneapi/tbb/info.h"

namespace tbb {

struct Place {
  int threads = info::default_concurrency();
  int index = 0;
  bool in_loop = false;
};
inline thread_local Place place;

template <class Work>
auto run_at(Place there, const Work& work) {
  struct Restore {
    Place before;
    ~Restore() { place = before; }
  } const restore{std::exchange(place, there)};
  return work();
}

class task_arena {
 public:
  explicit task_arena(int threads, int /*reserved*/ = 1) : threads_(threads) {}

  template <class Work>
  auto execute(const Work& work) {
    return run_at({.threads = threads_}, work);
  }

 private:
  int threads_;
};

namespace this_task_arena {

inline int max_concurrency() { return place.threads; }
inline int current_thread_index() { return place.index; }

template <class Work>
void isolate(const Work& work) {
  work();
}

}  // namespace this_task_arena
}  // namespace tbb
