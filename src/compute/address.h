// Memory on the device that a job runs on, which may be the CPU.
#pragma once

#include <cstddef>
#include <type_traits>

namespace mendfield::inline compute {

#ifdef __CUDACC__
/// Marks a function that both host code and kernels call.
#define MENDFIELD_ANYWHERE __host__ __device__
/// Marks a function that only kernels call. nvcc refuses a call from host code.
#define MENDFIELD_KERNEL __device__ __forceinline__
#elif defined(MENDFIELD_SANITIZED)
// With every access checked, a kernel that is inlined whole takes many minutes to compile.
#define MENDFIELD_ANYWHERE
#define MENDFIELD_KERNEL inline
#else
#define MENDFIELD_ANYWHERE
#define MENDFIELD_KERNEL [[gnu::always_inline]] inline
#endif

/// A pointer that host code can move and pass on, but not follow.
template <class T>
class Address {
 public:
  Address() = default;
  MENDFIELD_ANYWHERE explicit Address(T* pointer) : pointer_(pointer) {}
  template <class Other>
  requires std::is_same_v<const Other, T> MENDFIELD_ANYWHERE
  Address(Address<Other> other)  // NOLINT(google-explicit-constructor): adds const
      : pointer_(static_cast<T*>(other.opaque())) {}

  MENDFIELD_ANYWHERE explicit operator bool() const { return pointer_ != nullptr; }
  MENDFIELD_ANYWHERE Address operator+(std::ptrdiff_t count) const { return Address(pointer_ + count); }
  bool operator==(const Address&) const = default;

  /// For the back ends' own calls.
  [[nodiscard]] MENDFIELD_ANYWHERE auto* opaque() const {
    return static_cast<std::conditional_t<std::is_const_v<T>, const void, void>*>(pointer_);
  }

  MENDFIELD_KERNEL T& operator[](std::ptrdiff_t i) const { return pointer_[i]; }

 private:
  T* pointer_ = nullptr;
};

}  // namespace mendfield::inline compute
