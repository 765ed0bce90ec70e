// See task_arena.h. Here every loop starts its own threads, so one that waits has nothing to help with.
#pragma once

namespace tbb {

struct task_handle {};

struct task_group {
  template <class Work>
  task_handle defer(const Work& /*work*/) {
    return {};
  }
  void wait() {}
};

}  // namespace tbb
