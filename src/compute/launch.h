// How device code runs: on the job's CUDA stream under nvcc, and on Thrust's TBB back end otherwise. Only .cu
// files include this.
#pragma once

#include "compute/device.h"
#include "compute/gpu.h"

#ifdef __CUDACC__
#include "compute/cuda_status.h"
/// Marks a lambda that is a kernel's body: `[=] MENDFIELD_LAMBDA(int i) { ... }`.
#define MENDFIELD_LAMBDA __device__
#else
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/tbb/execution_policy.h>

#include <atomic>
#define MENDFIELD_LAMBDA
#endif

namespace mendfield::inline compute {

#ifdef __CUDACC__

inline constexpr int kLaunchThreads = 256;

/// For a body that says how many blocks should share a multiprocessor, which sets its registers. Left alone,
/// the compiler saves registers by keeping few loads in flight.
template <class Index, class Body>
requires(Body::kResidentBlocks > 0) __global__ void __launch_bounds__(kLaunchThreads, Body::kResidentBlocks)
    for_each_index(Index count, const __grid_constant__ Body body) {
  const auto i = static_cast<std::size_t>(blockIdx.x) * kLaunchThreads + threadIdx.x;
  if (i < static_cast<std::size_t>(count)) body(static_cast<Index>(i));
}

template <class Index, class Body>
__global__ void __launch_bounds__(kLaunchThreads)
    for_each_index(Index count, const __grid_constant__ Body body) {
  const auto i = static_cast<std::size_t>(blockIdx.x) * kLaunchThreads + threadIdx.x;
  if (i < static_cast<std::size_t>(count)) body(static_cast<Index>(i));
}

/// Queues `body(i)` for each i in [0, count), in any order, and does not wait. Neighbouring indices run side
/// by side, so they should touch neighbouring memory. Thrust's own for_each takes far longer to compile.
template <class Index, class Body>
void launch(Index count, const Body& body) {
  if (count <= 0) return;
  const auto blocks = static_cast<unsigned>((count - 1) / kLaunchThreads + 1);
  for_each_index<<<blocks, kLaunchThreads, 0, current_stream()>>>(count, body);
  check_launch();
}

/// Each returns the value before. Only sums of whole numbers are the same in any order.
template <class T>
MENDFIELD_KERNEL T atomic_add(T& target, T value) {
  return atomicAdd(&target, value);
}
template <class T>
MENDFIELD_KERNEL T atomic_min(T& target, T value) {
  return atomicMin(&target, value);
}
template <class T>
MENDFIELD_KERNEL T atomic_max(T& target, T value) {
  return atomicMax(&target, value);
}

#else

template <class Index, class Body>
void launch(Index count, const Body& body) {
  if (count <= 0) return;
  gpu::activity().launched();
  thrust::for_each_n(thrust::tbb::par, thrust::counting_iterator<Index>(0), count, body);
}

template <class T>
T atomic_add(T& target, T value) {
  return std::atomic_ref(target).fetch_add(value);
}
template <class T>
T atomic_min(T& target, T value) {
  const std::atomic_ref shared(target);
  T before = shared.load();
  while (value < before && !shared.compare_exchange_weak(before, value)) continue;
  return before;
}
template <class T>
T atomic_max(T& target, T value) {
  const std::atomic_ref shared(target);
  T before = shared.load();
  while (value > before && !shared.compare_exchange_weak(before, value)) continue;
  return before;
}

#endif

}  // namespace mendfield::inline compute
