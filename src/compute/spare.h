// Touching new memory can take a quarter of a short job's time, so one job's working memory is kept for the
// next.
#pragma once

#include <atomic>
#include <memory>

namespace mendfield::inline compute {

/// Holds at most one T. Any thread may use it.
template <class T>
class Spare {
 public:
  Spare() = default;
  Spare(Spare&&) = delete;
  ~Spare() { keep(nullptr); }

  /// The one that is kept, or else one made from the arguments.
  template <class... Arguments>
  [[nodiscard]] std::unique_ptr<T> take(const Arguments&... arguments) {
    T* const kept = kept_.exchange(nullptr);
    return kept != nullptr ? std::unique_ptr<T>(kept) : std::make_unique<T>(arguments...);
  }
  void keep(std::unique_ptr<T> used) { used.reset(kept_.exchange(used.release())); }

 private:
  std::atomic<T*> kept_ = nullptr;
};

}  // namespace mendfield::inline compute
