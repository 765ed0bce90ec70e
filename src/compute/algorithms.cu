#include "compute/algorithms.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "compute/launch.h"

namespace mendfield::inline compute {
namespace {

#ifdef __CUDACC__
/// Thrust's own temporary memory would make the whole GPU wait at each call.
struct PoolAllocator {
  using value_type = char;
  char* allocate(std::size_t bytes) { return static_cast<char*>(compute::allocate(Device::cuda, bytes)); }
  void deallocate(char* memory, std::size_t /*bytes*/) { release(Device::cuda, memory); }
};

auto policy() { return thrust::cuda::par_nosync(PoolAllocator()).on(current_stream()); }
#else
auto policy() { return thrust::device; }
#endif

template <class T>
T* iterator(Address<T> address) {
  return static_cast<T*>(address.opaque());
}

}  // namespace

void sort_by_key(Address<std::uint64_t> keys, Address<int> values, int count) {
  gpu::activity().launched();
  thrust::stable_sort_by_key(policy(), iterator(keys), iterator(keys + count), iterator(values));
}

void running_sum(Address<std::uint64_t> values, int count) {
  gpu::activity().launched();
  thrust::inclusive_scan(policy(), iterator(values), iterator(values + count), iterator(values));
}

}  // namespace mendfield::inline compute
