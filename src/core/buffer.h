// Working memory that is kept from one use to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace mendfield {

/// Aligned, untyped memory that only ever grows.
class Storage {
 public:
  /// The content is unspecified afterwards.
  void reserve(std::size_t bytes);
  /// Sets the first `bytes` to zero, on all threads.
  void zero(std::size_t bytes);
  [[nodiscard]] void* data() const { return memory_.get(); }

 private:
  struct Release {
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Release> memory_;
  std::size_t capacity_ = 0;
};

/// Unlike a vector, it can grow without writing to its elements.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T* uninitialised(std::size_t count) {
    storage_.reserve(count * sizeof(T));
    return data();
  }
  T* zeroed(std::size_t count) {
    uninitialised(count);
    storage_.zero(count * sizeof(T));
    return data();
  }
  [[nodiscard]] T* data() const { return static_cast<T*>(storage_.data()); }

 private:
  Storage storage_;
};

}  // namespace mendfield
