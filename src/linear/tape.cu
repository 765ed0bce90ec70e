// Plays a tape in one launch.
#include <algorithm>

#include "compute/lanes-inl.h"
#include "linear/tape_kernels.h"

#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

namespace mendfield::linear {
namespace {

namespace lanes = compute::MENDFIELD_LANES::lanes;
using lanes::Lanes, lanes::load_lanes, lanes::mad, lanes::max, lanes::min, lanes::store_lanes;
#include "linear/interpolation-inl.h"

using Pass = Tape::Pass;

template <class Kernel>
MENDFIELD_KERNEL float call(const Kernel& kernel, int y, int x) {
  if constexpr (std::is_void_v<decltype(kernel(y, x))>) {
    kernel(y, x);
    return 0;
  } else {
    return kernel(y, x);
  }
}
MENDFIELD_KERNEL float call(const AtCells<EdgeWeights>& cells, int y, int x) {
  interpolate(cells.kernel, cells.cell(y, x));
  return 0;
}
MENDFIELD_KERNEL float call(const AtCells<CentreWeights>& cells, int y, int x) {
  interpolate(cells.kernel, cells.cell(y, x));
  return 0;
}

/// Runs the pass at every `stride`-th place from `first` on, and adds up what its kernel returns.
template <class Kernel>
MENDFIELD_KERNEL float run_places(const Pass& pass, int first, int stride) {
  const Kernel& kernel = *reinterpret_cast<const Kernel*>(&pass + 1);
  const int width = pass.size.x;
  const int count = pass.size.y * width;
  float sum = 0;
  for (int i = first; i < count; i += stride) sum += call(kernel, i / width, i % width);
  return sum;
}

template <class... Kernels>
MENDFIELD_KERNEL float run_pass(const Pass& pass, int first, int stride, KernelList<Kernels...> /*all*/) {
  float sum = 0;
  int number = pass.kernel;
  (void)((number-- == 0 && (sum = run_places<Kernels>(pass, first, stride), true)) || ...);
  return sum;
}

MENDFIELD_KERNEL const Pass& pass_at(const Tape::Word* words, int position) {
  return *reinterpret_cast<const Pass*>(words + position);
}

MENDFIELD_KERNEL int position_after(const Pass& pass) {
  return pass.kernel < 0 && *pass.flag == (pass.kernel == Pass::kJumpIfSet) ? pass.target : pass.next;
}

#ifdef __CUDACC__

constexpr int kBlockThreads = 1024;
constexpr int kWarpThreads = 32;

/// The first thread gets the sum.
template <class T>
__device__ T sum_over_warp(T value) {
  for (int gap = kWarpThreads / 2; gap > 0; gap /= 2) value += __shfl_down_sync(~0U, value, gap);
  return value;
}

__device__ void wait_for_all_blocks() {
  gridDim.x == 1 ? __syncthreads() : cooperative_groups::this_grid().sync();
}

/// `parts` has a place for each block.
__device__ void sum_over_blocks(float value, double* parts, double* total) {
  __shared__ float by_warp[kBlockThreads / kWarpThreads];
  value = sum_over_warp(value);
  if (threadIdx.x % kWarpThreads == 0) by_warp[threadIdx.x / kWarpThreads] = value;
  __syncthreads();
  if (threadIdx.x < kWarpThreads) {
    const double part = sum_over_warp<double>(by_warp[threadIdx.x]);
    if (threadIdx.x == 0) parts[blockIdx.x] = part;
  }
  wait_for_all_blocks();
  if (blockIdx.x > 0 || threadIdx.x >= kWarpThreads) return;
  double sum = 0;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += kWarpThreads) sum += parts[block];
  sum = sum_over_warp(sum);
  if (threadIdx.x == 0) *total = sum;
}

/// A barrier over all blocks empties their caches, so the tape is read from shared memory if it fits there.
template <bool kShared>
__global__ void __launch_bounds__(kBlockThreads, 1)
    play_tape(const Tape::Word* given, int length, double* parts) {
  extern __shared__ Tape::Word copy[];
  if constexpr (kShared) {
    for (int i = threadIdx.x; i < length; i += kBlockThreads) copy[i] = given[i];
    __syncthreads();
  }
  const Tape::Word* words = kShared ? copy : given;
  // Warps are dealt out to the blocks in turn, so that a pass of middling size uses them all.
  const int rank =
      (threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x) * kWarpThreads + threadIdx.x % kWarpThreads;
  for (int position = 0; position < length;) {
    const Pass& pass = pass_at(words, position);
    if (pass.barrier == Pass::kAll) wait_for_all_blocks();
    if (pass.kernel >= 0 && (!pass.on_one_block || blockIdx.x == 0)) {
      if (pass.barrier == Pass::kBlock) __syncthreads();
      const float sum =
          run_pass(pass, pass.on_one_block ? threadIdx.x : rank,
                   pass.on_one_block ? kBlockThreads : kBlockThreads * gridDim.x, TapeKernels{});
      if (pass.total != nullptr) sum_over_blocks(sum, parts, pass.total);
    }
    position = position_after(pass);
  }
}

int attribute_of_gpu(cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, gpu::current_index()));
  return value;
}

#endif

}  // namespace

#ifdef __CUDACC__

void play_on_gpu(Address<const Tape::Word> words, int length, int most_places) {
  constexpr int kStaticSharedBytes = 1024;
  constexpr int kPlacesPerBlock = 256;
  // A barrier over all blocks needs them all to be running, so there is one for each multiprocessor at most.
  const int blocks =
      most_places <= Pass::kMostPlacesForOneBlock
          ? 1
          : std::min(most_places / kPlacesPerBlock, attribute_of_gpu(cudaDevAttrMultiProcessorCount));
  const int room = attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kStaticSharedBytes;
  const int bytes = length * static_cast<int>(sizeof(Tape::Word));
  const bool fits = bytes <= room && gpu::use_tuned_kernels;
  if (fits)
    check_cuda(cudaFuncSetAttribute(play_tape<true>, cudaFuncAttributeMaxDynamicSharedMemorySize, room));

  DeviceBuffer<double> buffer;
  const void* first = words.opaque();
  void* parts = buffer.uninitialised(Device::cuda, blocks).opaque();
  void* arguments[] = {&first, &length, &parts};
  check_cuda(cudaLaunchCooperativeKernel(fits ? play_tape<true> : play_tape<false>, blocks, kBlockThreads,
                                         arguments, fits ? bytes : 0, current_stream()));
  check_launch();
}

#else

/// Each place runs all passes up to the next barrier before the next place starts, so a barrier that is
/// missing gives wrong results here too.
void play_on_gpu(Address<const Tape::Word> words, int length, int /*most_places*/) {
  gpu::activity().launched();
  const auto* tape = static_cast<const Tape::Word*>(words.opaque());
  for (int position = 0; position < length;) {
    const Pass& first = pass_at(tape, position);
    int end = first.next;
    while (end < length && pass_at(tape, end).barrier == Pass::kNone) end = pass_at(tape, end).next;
    const int count = first.size.y * first.size.x;
    double sum = 0;
    for (int i = 0; i < count; ++i) {
      for (int at = position; at < end; at = pass_at(tape, at).next)
        sum += run_pass(pass_at(tape, at), i, count, TapeKernels{});
    }
    if (first.total != nullptr) *first.total = sum;
    position = first.kernel < 0 ? position_after(first) : end;
  }
}

#endif

}  // namespace mendfield::linear
