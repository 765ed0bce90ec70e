// On a GPU each thread holds a small block of sums in registers, and neighbouring threads take neighbouring
// pixels.
#include "nn/convolution.h"

#include <algorithm>
#include <cstdint>

#include "compute/launch.h"
#include "compute/quad.h"

#ifdef __CUDACC__
#define MENDFIELD_PRAGMA(text) _Pragma(#text)
#define MENDFIELD_UNROLL_BY(count) MENDFIELD_PRAGMA(unroll count)
#define MENDFIELD_UNROLL MENDFIELD_PRAGMA(unroll)
#else
#define MENDFIELD_UNROLL
#define MENDFIELD_UNROLL_BY(count)
#endif

namespace mendfield::nn {
namespace {

/// Threads that keep a large GPU busy.
constexpr int kEnoughThreads = 1 << 16;
constexpr int kWarp = 32;

MENDFIELD_KERNEL int lesser(int a, int b) { return a < b ? a : b; }

MENDFIELD_KERNEL Position position_of(const Raster& raster, int pixel) {
  const auto row = static_cast<int>(static_cast<unsigned>(pixel) / static_cast<unsigned>(raster.width));
  const int image = raster.images == 1 ? 0 : row / raster.height;
  return {image, row - image * raster.height, pixel - row * raster.width};
}

/// Within one channel.
MENDFIELD_KERNEL int offset_of(const PlaneView& view, int image, int y, int x) {
  return image * static_cast<int>(view.image_stride) + y * view.pitch + x;
}

/// A thread makes kOutputs channels of kPixels pixels, which lie a warp apart. A warp's threads share their
/// weights, and the warps that follow each other make the other channels of the same pixels, so both come
/// from the nearest cache. A last block of channels that would be short starts earlier, and keeps only what
/// is new. Every shape adds in the same order. `kAligned` says that the weights can be read in fours.
template <int kPixels, int kOutputs, bool kAligned>
struct ConvolveBlock {
  [[maybe_unused]] static constexpr int kResidentBlocks = 2;  ///< 128 registers a thread.
  /// The loads of this many inputs are in flight at once. Small blocks have little else to hide their wait.
  static constexpr int kInputsAtOnce = kPixels > 1 ? 32 / kOutputs : (kOutputs >= 8 ? 8 : 16);

  template <int kInputs>
  MENDFIELD_KERNEL void add(const float*& in, const int (&at)[kPixels], const float*& weights,
                            float (&sums)[kPixels][kOutputs]) const {
    float values[kInputs][kPixels];
    float factors[kInputs][kOutputs];
    MENDFIELD_UNROLL
    for (int i = 0; i < kInputs; ++i, in += kernel.in.channel_stride, weights += columns) {
      MENDFIELD_UNROLL
      for (int p = 0; p < kPixels; ++p) values[i][p] = in[at[p]];
      if constexpr (kAligned) {
        MENDFIELD_UNROLL
        for (int o = 0; o < kOutputs; o += 4) {
          const Quad four = *reinterpret_cast<const Quad*>(weights + o);
          MENDFIELD_UNROLL
          for (int j = 0; j < 4; ++j) factors[i][o + j] = four[j];
        }
      } else {
        MENDFIELD_UNROLL
        for (int o = 0; o < kOutputs; ++o) factors[i][o] = weights[o];
      }
    }
    MENDFIELD_UNROLL
    for (int i = 0; i < kInputs; ++i) {
      MENDFIELD_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        MENDFIELD_UNROLL
        for (int o = 0; o < kOutputs; ++o) sums[p][o] += values[i][p] * factors[i][o];
      }
    }
  }

  MENDFIELD_KERNEL void operator()(int thread) const {
    const int outputs = kernel.out.channels;
    const int warp = thread / kWarp;
    const int own = warp % output_blocks * kOutputs;
    const int first = lesser(own, outputs - kOutputs);
    // To double the size, a thread makes one of the four pixels that each of its own stands for.
    const bool doubles = kernel.scaling == Scaling::up;
    const int quarter = doubles ? warp / output_blocks % 4 : 0;
    const int first_pixel = warp / output_blocks / (doubles ? 4 : 1) * kPixels * kWarp + thread % kWarp;
    const int in_step = kernel.scaling == Scaling::down ? 2 : 1;
    const int out_step = doubles ? 2 : 1;
    int at[kPixels];
    int to[kPixels];
    MENDFIELD_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      const int pixel = first_pixel + p * kWarp;
      const Position place = position_of(smaller, lesser(pixel, pixels - 1));
      const int y = out_step * place.y + quarter / 2;
      const int x = out_step * place.x + quarter % 2;
      at[p] = offset_of(kernel.in, place.image, in_step * place.y, in_step * place.x);
      to[p] = pixel < pixels && y < size.y && x < size.x ? offset_of(kernel.out, place.image, y, x) : -1;
    }

    float sums[kPixels][kOutputs] = {};
    const float* weights = &kernel.weights[quarter * outputs + first];
    MENDFIELD_UNROLL_BY(1)
    for (int tap = 0; tap < kernel.taps.count; ++tap) {
      const float* in =
          &kernel.in.first[kernel.taps.steps[tap].y * kernel.in.pitch + kernel.taps.steps[tap].x];
      int left = kernel.in.channels;
      MENDFIELD_UNROLL_BY(1)
      for (; left >= kInputsAtOnce; left -= kInputsAtOnce) add<kInputsAtOnce>(in, at, weights, sums);
      if constexpr (kInputsAtOnce > 4) {
        MENDFIELD_UNROLL_BY(1)
        for (; left >= 4; left -= 4) add<4>(in, at, weights, sums);
      }
      MENDFIELD_UNROLL_BY(1)
      for (; left > 0; --left) add<1>(in, at, weights, sums);
    }

    // All loads come before the first store, which might change what they read and so would hold them up.
    MENDFIELD_UNROLL
    for (int o = 0; o < kOutputs; ++o) {
      const float bias = kernel.biases ? kernel.biases[first + o] : 0;
      MENDFIELD_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        sums[p][o] += bias;
        if (kernel.addend && to[p] >= 0 && first + o >= own) {
          sums[p][o] += kernel.addend.first[to[p] + (first + o) * kernel.addend.channel_stride];
        }
      }
    }
    float gains[kPixels];
    MENDFIELD_UNROLL
    for (int p = 0; p < kPixels; ++p) gains[p] = kernel.mask && to[p] >= 0 ? kernel.mask.first[to[p]] : 1;
    MENDFIELD_UNROLL
    for (int o = 0; o < kOutputs; ++o) {
      const Address<float> out = kernel.out.first + (first + o) * kernel.out.channel_stride;
      MENDFIELD_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        const float sum = sums[p][o];
        if (to[p] >= 0 && first + o >= own) out[to[p]] = gains[p] * (sum > 0 ? sum : kernel.leak * sum);
      }
    }
  }

  Convolve kernel;
  Raster smaller;  ///< Of the input and the output.
  Offset size;     ///< Of the output.
  int pixels;      ///< Of `smaller`.
  int columns;     ///< Of the weights.
  int output_blocks;
};

template <int kPixels, int kOutputs>
void launch_blocks(const Convolve& kernel, const Raster& raster) {
  const int outputs = kernel.out.channels;
  const int quarters = kernel.scaling == Scaling::up ? 4 : 1;
  const Raster smaller = quarters == 4 ? raster.halved() : raster;
  const Offset size{raster.height, raster.width};
  const auto pixels = static_cast<int>(smaller.pixel_count());
  const int blocks = (outputs + kOutputs - 1) / kOutputs;
  const int threads = (pixels + kPixels * kWarp - 1) / (kPixels * kWarp) * quarters * blocks * kWarp;
  if constexpr (kOutputs % 4 == 0) {
    if (outputs % 4 == 0 && reinterpret_cast<std::uintptr_t>(kernel.weights.opaque()) % sizeof(Quad) == 0) {
      return launch(threads, ConvolveBlock<kPixels, kOutputs, true>{kernel, smaller, size, pixels,
                                                                    quarters * outputs, blocks});
    }
  }
  launch(threads,
         ConvolveBlock<kPixels, kOutputs, false>{kernel, smaller, size, pixels, quarters * outputs, blocks});
}

constexpr int kSide = 8;

/// Sums kSide x kSide weights' gradients over every `parts`-th value of the planes, whose margins hold zeros.
/// If the layer changes the size, it goes over the pixels of the smaller raster instead, and the taps are
/// 2 x 2 pixels of the larger one. The tap after the last stands for the biases.
template <bool kScaled>
struct GradientBlock {
  MENDFIELD_KERNEL void operator()(int thread) const {
    const PlaneView& in = kernel.in;
    const PlaneView& by_sums = kernel.by_sums;
    const int part = thread % parts;
    const int first_output = thread / parts % output_blocks * kSide;
    const int first_input = thread / parts / output_blocks % input_blocks * kSide;
    const int tap = thread / parts / output_blocks / input_blocks;
    const bool is_bias = tap == taps;
    const bool doubles = kScaled && kernel.scaling == Scaling::up;
    const Offset step = is_bias || kScaled ? Offset{} : kernel.taps.steps[tap];
    Address<float> inputs[kSide];
    Address<float> slopes[kSide];
    for (int k = 0; k < kSide; ++k) {
      inputs[k] = in.first + in.index(lesser(first_input + k, in.channels - 1), 0, step.y, step.x);
      slopes[k] = by_sums.first + lesser(first_output + k, by_sums.channels - 1) * by_sums.channel_stride;
    }
    float sums[kSide][kSide] = {};
    // The four pixels that doubling makes share their biases.
    for (int quarter = is_bias ? 0 : tap; quarter <= (is_bias ? (doubles ? 3 : 0) : tap); ++quarter) {
      MENDFIELD_UNROLL_BY(2)
      for (int at = part; at < length; at += parts) {
        int input_at = at;
        int slope_at = at;
        if constexpr (kScaled) {
          const Position place = position_of(raster, at);
          const int fine = offset_of(doubles ? by_sums : in, place.image, 2 * place.y + quarter / 2,
                                     2 * place.x + quarter % 2);
          const int coarse = offset_of(doubles ? in : by_sums, place.image, place.y, place.x);
          input_at = doubles ? coarse : fine;
          slope_at = doubles ? fine : coarse;
        }
        for (int i = 0; i < kSide; ++i) {
          const float value = is_bias ? 1 : inputs[i][input_at];
          for (int o = 0; o < kSide; ++o) sums[i][o] += value * slopes[o][slope_at];
        }
      }
    }
    MENDFIELD_UNROLL_BY(8)
    for (int i = 0; i < kSide; ++i) {
      const int row =
          doubles && !is_bias ? (first_input + i) * taps + tap : tap * in.channels + first_input + i;
      MENDFIELD_UNROLL_BY(8)
      for (int o = 0; o < kSide; ++o) {
        if (first_input + i >= (is_bias ? 1 : in.channels) || first_output + o >= by_sums.channels) continue;
        partial_sums[(std::ptrdiff_t{row} * by_sums.channels + first_output + o) * parts + part] = sums[i][o];
      }
    }
  }

  WeightGradient kernel;
  Raster raster;
  Address<float> partial_sums;
  int taps;
  int length;
  int parts;
  int input_blocks;
  int output_blocks;
};

}  // namespace

void run_on_gpu(const Convolve& kernel, const Raster& raster) {
  // The largest block that leaves enough threads. Larger ones load less for each multiply-add.
  const int outputs = kernel.out.channels;
  const std::ptrdiff_t sums_per_thread = raster.pixel_count() * outputs / kEnoughThreads;
  if (outputs % 16 == 0 && sums_per_thread >= 64) return launch_blocks<4, 16>(kernel, raster);
  if (outputs >= 8 && sums_per_thread >= 16) return launch_blocks<4, 8>(kernel, raster);
  if (outputs >= 8 && sums_per_thread >= 4) return launch_blocks<1, 8>(kernel, raster);
  if (outputs >= 4 && sums_per_thread >= 1) return launch_blocks<1, 4>(kernel, raster);
  launch_blocks<1, 1>(kernel, raster);
}

void run_on_gpu(const RectifyBackward& kernel, const Raster& raster) {
  launch(static_cast<int>(raster.pixel_count()), [=] MENDFIELD_LAMBDA(int pixel) {
    const Position place = position_of(raster, pixel);
    const int at = offset_of(kernel.out, place.image, place.y, place.x);
    const float gain = kernel.mask ? kernel.mask.first[at] : 1;
    for (int channel = 0; channel < kernel.out.channels; ++channel) {
      const std::ptrdiff_t i = at + channel * kernel.out.channel_stride;
      const float slope = kernel.by_out.first[i] * gain * (kernel.out.first[i] > 0 ? 1 : kernel.leak);
      kernel.by_out.first[i] = slope;
      if (kernel.by_addend) kernel.by_addend.first[i] += slope;
    }
  });
}

void run_on_gpu(const WeightGradient& kernel, const Raster& raster) {
  const bool scaled = kernel.scaling != Scaling::same;
  const int taps = scaled ? 4 : kernel.taps.count;
  const int weights = (taps * kernel.in.channels + 1) * kernel.by_sums.channels;
  const int input_blocks = (kernel.in.channels + kSide - 1) / kSide;
  const int output_blocks = (kernel.by_sums.channels + kSide - 1) / kSide;
  const int blocks = (taps * input_blocks + 1) * output_blocks;
  const auto length = static_cast<int>(
      scaled ? raster.pixel_count() : kernel.in.index(0, raster.images - 1, raster.height - 1, raster.width));
  const int parts = std::max(1, std::min(kEnoughThreads / blocks, length / 16) / kWarp) * kWarp;
  DeviceBuffer<float> memory;
  const Address<float> sums = memory.uninitialised(Device::cuda, std::size_t{1} * weights * parts);
  if (scaled) {
    launch(blocks * parts,
           GradientBlock<true>{kernel, raster, sums, taps, length, parts, input_blocks, output_blocks});
  } else {
    launch(blocks * parts,
           GradientBlock<false>{kernel, raster, sums, taps, length, parts, input_blocks, output_blocks});
  }
  launch(weights * kWarp, [=] MENDFIELD_LAMBDA(int i) {
    const Address<float> own = sums + (std::ptrdiff_t{i / kWarp} * parts + i % kWarp);
    float sum = 0;
    for (int part = 0; part < parts; part += kWarp) sum += own[part];
    own[0] = sum;
  });
  const Address<float> by_weights = kernel.by_weights;
  launch(weights, [=] MENDFIELD_LAMBDA(int weight) {
    float sum = 0;
    for (int part = 0; part < kWarp; ++part) sum += sums[std::ptrdiff_t{weight} * parts + part];
    by_weights[weight] += sum;
  });
}

}  // namespace mendfield::nn
