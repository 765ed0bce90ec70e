#include "crf/device_softmax.h"

#include <bit>
#include <cmath>

#include "compute/gpu.h"
#include "compute/launch.h"

namespace mendfield::crf {
namespace {

/// A thread that has a row to itself.
struct Alone {
  MENDFIELD_KERNEL static int size() { return 1; }
  MENDFIELD_KERNEL static int rank() { return 0; }
  MENDFIELD_KERNEL static float max(float value) { return value; }
  MENDFIELD_KERNEL static float sum(float value) { return value; }
};

/// Writes this thread's share of a row, and returns the largest change in that if it is wanted.
template <class Team>
MENDFIELD_KERNEL float softmax_row(const Softmax& task, int point, const Team& team) {
  const int quads = task.logits.quads;
  float most = -INFINITY;
  for (int quad = team.rank(); quad < quads; quad += team.size()) {
    const Quad logits = task.logits(point, quad);
    for (int lane = 0; lane < 4; ++lane) most = std::fmax(most, logits[lane]);
  }
  most = team.max(most);
  float sum = 0;
  for (int quad = team.rank(); quad < quads; quad += team.size()) {
    const Quad logits = task.logits(point, quad);
    for (int lane = 0; lane < 4; ++lane) sum += std::exp(logits[lane] - most);
  }
  const float scale = 1 / team.sum(sum);
  const int held = task.clamped ? task.clamped[point] : -1;
  float change = 0;
  for (int quad = team.rank(); quad < quads; quad += team.size()) {
    Quad values = task.logits(point, quad);
    const Quad before = task.change ? task.probabilities(point, quad) : Quad{};
    for (int lane = 0; lane < 4; ++lane) {
      values[lane] =
          held < 0 ? scale * std::exp(values[lane] - most) : static_cast<float>(4 * quad + lane == held);
      change = std::fmax(change, std::abs(values[lane] - before[lane]));
    }
    task.probabilities(point, quad) = values;
  }
  return change;
}

#ifdef __CUDACC__
/// Neighbouring threads of a warp that share a row, so that their loads coalesce.
struct WarpTeam {
  int threads;  ///< A power of two.

  __device__ int size() const { return threads; }
  __device__ int rank() const { return static_cast<int>(threadIdx.x) & (threads - 1); }
  __device__ unsigned mask() const { return (~0U >> (32 - threads)) << (threadIdx.x % 32 - rank()); }
  __device__ float max(float value) const {
    for (int gap = threads / 2; gap > 0; gap /= 2) value = fmaxf(value, __shfl_xor_sync(mask(), value, gap));
    return value;
  }
  __device__ float sum(float value) const {
    for (int gap = threads / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(mask(), value, gap);
    return value;
  }
};

__global__ void __launch_bounds__(kLaunchThreads) softmax_by_teams(const Softmax task, int team_bits) {
  const auto point = static_cast<int>((std::size_t{blockIdx.x} * kLaunchThreads + threadIdx.x) >> team_bits);
  float change = point < task.count ? softmax_row(task, point, WarpTeam{1 << team_bits}) : 0;
  if (!task.change) return;
  change = WarpTeam{32}.max(change);
  if (threadIdx.x % 32 == 0 && __float_as_int(change) > task.change[0]) {
    atomic_max(task.change[0], __float_as_int(change));
  }
}
#endif

}  // namespace

void softmax_on_device(const Softmax& softmax) {
#ifdef __CUDACC__
  if (gpu::use_tuned_kernels) {
    const int team_bits = std::min<int>(std::bit_width(softmax.logits.quads - 1U), 5);
    const auto blocks =
        static_cast<unsigned>(((std::int64_t{softmax.count} << team_bits) - 1) / kLaunchThreads + 1);
    softmax_by_teams<<<blocks, kLaunchThreads, 0, current_stream()>>>(softmax, team_bits);
    return check_launch();
  }
#endif
  launch(softmax.count, [=] MENDFIELD_LAMBDA(int point) {
    const float change = softmax_row(softmax, point, Alone{});
    if (softmax.change) atomic_max(softmax.change[0], std::bit_cast<int>(change));
  });
}

}  // namespace mendfield::crf
