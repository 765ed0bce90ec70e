// The GPU's side of device.h. gpu_cuda.cpp, gpu_absent.cpp and the tests' emulation each define it.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "mendfield/image.h"

namespace mendfield::inline compute::gpu {

/// While it lives, this thread's GPU work is queued on `stream`, a cudaStream_t.
class StreamScope {
 public:
  /// `home` is the GPU that holds the memory to be used. If the thread's current GPU is another, the stream
  /// may be that one's. So the scope waits for it, and uses the default stream of `home`.
  explicit StreamScope(void* stream, std::optional<int> home = {});
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

  /// Whether this thread is inside any scope.
  static bool active();
  /// Outside every scope it is null, which is the default stream.
  static void* stream();

 private:
  void* stream_;
  const StreamScope* outer_;
  std::optional<int> callers_gpu_;
};

/// What this thread has asked of GPUs so far. It needs no GPU to count, and it foretells a short job's time.
struct Activity {
  int launches = 0;  ///< Of kernels, clears and copies to the GPU. A sort or a scan counts as one.
  int waits = 0;     ///< Times that the host stood still until queued work was done.
  bool busy = false;

  void launched() {
    ++launches;
    busy = true;
  }
  void waited() {
    waits += busy ? 1 : 0;
    busy = false;
  }
};
Activity& activity();

/// Tests clear it, to compare a hand-written CUDA kernel with its portable twin.
inline std::atomic<bool> use_tuned_kernels{true};

/// Tests clear it, to allocate as on a GPU that has no memory pools.
inline std::atomic<bool> use_memory_pools{true};

void require_usable();
int count();
/// The number of the GPU that this thread uses.
int current_index();
void select(int index) noexcept;
/// Throws InvalidInput unless this thread's GPU can read the memory.
void require_readable(std::string_view name, const void* memory);

/// From a pool if the GPU has pools, which keeps released memory for later jobs until `release_unused`.
void* allocate(std::size_t bytes);
/// Inside a job it takes effect in the stream's order. Outside it waits for the whole GPU, since the caller
/// may have queued work that reads the memory.
void release(void* memory) noexcept;
void release_unused();
std::string full_memory_message(std::size_t wanted, std::size_t free, std::size_t total);

void zero(void* memory, std::size_t bytes);
void copy(Device from_device, const void* from, Device to_device, void* to, std::size_t bytes);
void finish(void* stream);

}  // namespace mendfield::inline compute::gpu
