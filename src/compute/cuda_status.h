// For code that calls the CUDA runtime itself.
#pragma once

#include <cuda_runtime_api.h>

#include "compute/gpu.h"

namespace mendfield::inline compute {

/// Throws Error, naming the cause, unless the call succeeded.
void check_cuda(cudaError_t status);

/// Follows every launch of a kernel.
inline void check_launch() {
  gpu::activity().launched();
  check_cuda(cudaGetLastError());
}

/// The job's stream.
inline cudaStream_t current_stream() { return static_cast<cudaStream_t>(gpu::StreamScope::stream()); }

}  // namespace mendfield::inline compute
