#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "compute/cuda_status.h"
#include "compute/gpu.h"
#include "core/check.h"

namespace mendfield::inline compute {
namespace {

std::string version_name(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string driver_message() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "device is cuda, and this machine has no NVIDIA driver";
  return fmt::format("the NVIDIA driver is too old: it supports CUDA {}, and this build needs {}",
                     version_name(driver), version_name(CUDART_VERSION));
}

std::string architecture_message() {
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, gpu::current_index());
  return fmt::format("this build has no code for the {0}; build it with -DCMAKE_CUDA_ARCHITECTURES={1}{2}",
                     gpu.name, gpu.major, gpu.minor);
}

std::mutex pools_mutex;
std::map<int, cudaMemPool_t> pools;

/// Fractional virtual GPUs have none, nor have those under Windows' TCC driver.
bool has_pools(int index) noexcept {
  int supported = 0;
  cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, index);
  return supported != 0 && gpu::use_memory_pools;
}

/// A pool of our own, since the settings of the default one belong to the whole process.
cudaMemPool_t pool_of(int index) {
  const std::scoped_lock lock(pools_mutex);
  cudaMemPool_t& pool = pools[index];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, index};
  check_cuda(cudaMemPoolCreate(&pool, &properties));
  std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  return pool;
}

cudaPointerAttributes attributes_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory));
  return attributes;
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  switch (status) {
    case cudaErrorNoDevice:
      throw Error("device is cuda, and the NVIDIA driver finds no GPU");
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
      throw Error(driver_message());
    case cudaErrorNoKernelImageForDevice:
      throw Error(architecture_message());
    case cudaErrorMemoryAllocation:
      throw Error("the GPU's memory is full");
    default:
      throw Error(fmt::format("CUDA failed: {} ({})", cudaGetErrorString(status), cudaGetErrorName(status)));
  }
}

namespace gpu {

void require_usable() { count(); }

int count() {
  int found = 0;
  check_cuda(cudaGetDeviceCount(&found));
  return found;
}

void select(int index) noexcept { cudaSetDevice(index); }

int current_index() {
  int index = 0;
  check_cuda(cudaGetDevice(&index));
  return index;
}

void require_readable(std::string_view name, const void* memory) {
  const cudaPointerAttributes found = attributes_of(memory);
  require(found.type != cudaMemoryTypeUnregistered, "{} is said to be in GPU memory, and is not", name);
  require(found.type != cudaMemoryTypeDevice || found.device == current_index(),
          "{} is on GPU {}, and this thread's current GPU is {}", name, found.device, current_index());
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  const int index = current_index();
  const cudaError_t status = has_pools(index)
                                 ? cudaMallocFromPoolAsync(&memory, bytes, pool_of(index), current_stream())
                                 : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    release_unused();
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total));
    throw Error(full_memory_message(bytes, free, total));
  }
  check_cuda(status);
  return memory;
}

void release(void* memory) noexcept {
  int current = 0;
  // This and the next fail once the process has begun to exit, and then the driver frees everything.
  if (cudaGetDevice(&current) != cudaSuccess) return;
  if (StreamScope::active() && has_pools(current)) {
    cudaFreeAsync(memory, current_stream());
    return;
  }
  cudaPointerAttributes owner{};
  if (cudaPointerGetAttributes(&owner, memory) != cudaSuccess) return;
  if (owner.device != current) select(owner.device);
  cudaDeviceSynchronize();
  has_pools(owner.device) ? cudaFreeAsync(memory, nullptr) : cudaFree(memory);
  if (owner.device != current) select(current);
}

void release_unused() {
  const std::scoped_lock lock(pools_mutex);
  if (pools.empty()) return;
  check_cuda(cudaDeviceSynchronize());
  for (const auto& [index, pool] : pools) {
    if (pool != nullptr) check_cuda(cudaMemPoolTrimTo(pool, 0));
  }
}

void zero(void* memory, std::size_t bytes) {
  check_cuda(cudaMemsetAsync(memory, 0, bytes, current_stream()));
}

void copy(Device from_device, const void* from, Device to_device, void* to, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, current_stream()));
  // The runtime has already staged a source in ordinary memory, but it reads a pinned one later.
  if (to_device == Device::cpu ||
      (from_device == Device::cpu && attributes_of(from).type != cudaMemoryTypeUnregistered)) {
    finish(current_stream());
  }
}

void finish(void* stream) { check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream))); }

}  // namespace gpu
}  // namespace mendfield::inline compute
