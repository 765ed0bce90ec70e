// On a GPU each thread holds a small block of sums in registers, and neighbouring threads take neighbouring
// pixels.
#include "nn/convolution.h"

#include <algorithm>

#include "compute/launch.h"

#ifdef __CUDACC__
#define MENDFIELD_PRAGMA(text) _Pragma(#text)
#define MENDFIELD_UNROLL_BY(count) MENDFIELD_PRAGMA(unroll count)
#else
#define MENDFIELD_UNROLL_BY(count)
#endif

namespace mendfield::nn {
namespace {

/// Threads that keep a large GPU busy.
constexpr int kEnoughThreads = 1 << 16;

MENDFIELD_KERNEL int lesser(int a, int b) { return a < b ? a : b; }

MENDFIELD_KERNEL std::ptrdiff_t index_of_pixel(const PlaneView& view, const Raster& raster, int pixel) {
  const int row = pixel / raster.width;
  return view.index(0, row / raster.height, row % raster.height, pixel % raster.width);
}

/// A last block of channels that would be short starts earlier, and keeps only what is new.
template <int kPixels, int kOutputs>
struct ConvolveBlock {
  MENDFIELD_KERNEL void operator()(int thread) const {
    const int outputs = kernel.out.channels;
    const int own = thread / spacing * kOutputs;
    const int first = lesser(own, outputs - kOutputs);
    std::ptrdiff_t at[kPixels];
    for (int p = 0; p < kPixels; ++p) {
      at[p] = index_of_pixel(kernel.in, raster, lesser(thread % spacing + p * spacing, pixels - 1));
    }
    float sums[kPixels][kOutputs] = {};
    Address<const float> weights = kernel.weights + first;
    for (int tap = 0; tap < kernel.taps.count; ++tap) {
      Address<float> in =
          kernel.in.first + (kernel.taps.steps[tap].y * kernel.in.pitch + kernel.taps.steps[tap].x);
      MENDFIELD_UNROLL_BY(4)
      for (int channel = 0; channel < kernel.in.channels; ++channel) {
        for (int p = 0; p < kPixels; ++p) {
          const float value = in[at[p]];
          for (int o = 0; o < kOutputs; ++o) sums[p][o] += value * weights[o];
        }
        in = in + kernel.in.channel_stride;
        weights = weights + outputs;
      }
    }
    MENDFIELD_UNROLL_BY(8)
    for (int p = 0; p < kPixels; ++p) {
      if (thread % spacing + p * spacing >= pixels) break;
      const float gain = kernel.mask ? kernel.mask.first[at[p]] : 1;
      MENDFIELD_UNROLL_BY(8)
      for (int o = 0; o < kOutputs; ++o) {
        if (first + o < own) continue;
        float sum = sums[p][o] + (kernel.biases ? kernel.biases[first + o] : 0);
        if (kernel.addend) sum += kernel.addend.first[at[p] + (first + o) * kernel.addend.channel_stride];
        kernel.out.first[at[p] + (first + o) * kernel.out.channel_stride] =
            gain * (sum > 0 ? sum : kernel.leak * sum);
      }
    }
  }

  Convolve kernel;
  Raster raster;
  int pixels;
  int spacing;  ///< Between one thread's pixels.
};

template <int kPixels, int kOutputs>
void launch_blocks(const Convolve& kernel, const Raster& raster) {
  const auto pixels = static_cast<int>(raster.pixel_count());
  const int spacing = (pixels + kPixels - 1) / kPixels;
  launch(spacing * ((kernel.out.channels + kOutputs - 1) / kOutputs),
         ConvolveBlock<kPixels, kOutputs>{kernel, raster, pixels, spacing});
}

constexpr int kSide = 8;
constexpr int kWarp = 32;

/// Sums kSide x kSide weights' gradients over every `parts`-th value of the planes, whose margins hold zeros.
/// The tap after the last stands for the biases.
struct GradientBlock {
  MENDFIELD_KERNEL void operator()(int thread) const {
    const PlaneView& in = kernel.in;
    const PlaneView& by_sums = kernel.by_sums;
    const int part = thread % parts;
    const int first_output = thread / parts % output_blocks * kSide;
    const int first_input = thread / parts / output_blocks % input_blocks * kSide;
    const int tap = thread / parts / output_blocks / input_blocks;
    const bool is_bias = tap == kernel.taps.count;
    const Offset step = is_bias ? Offset{} : kernel.taps.steps[tap];
    Address<float> inputs[kSide];
    Address<float> slopes[kSide];
    for (int k = 0; k < kSide; ++k) {
      inputs[k] = in.first + in.index(lesser(first_input + k, in.channels - 1), 0, step.y, step.x);
      slopes[k] = by_sums.first + lesser(first_output + k, by_sums.channels - 1) * by_sums.channel_stride;
    }
    float sums[kSide][kSide] = {};
    MENDFIELD_UNROLL_BY(2)
    for (int at = part; at < length; at += parts) {
      for (int i = 0; i < kSide; ++i) {
        const float value = is_bias ? 1 : inputs[i][at];
        for (int o = 0; o < kSide; ++o) sums[i][o] += value * slopes[o][at];
      }
    }
    MENDFIELD_UNROLL_BY(8)
    for (int i = 0; i < kSide; ++i) {
      MENDFIELD_UNROLL_BY(8)
      for (int o = 0; o < kSide; ++o) {
        if (first_input + i >= (is_bias ? 1 : in.channels) || first_output + o >= by_sums.channels) continue;
        const std::ptrdiff_t weight =
            (tap * in.channels + first_input + i) * by_sums.channels + first_output + o;
        partial_sums[weight * parts + part] = sums[i][o];
      }
    }
  }

  WeightGradient kernel;
  Address<float> partial_sums;
  int length;
  int parts;
  int input_blocks;
  int output_blocks;
};

}  // namespace

void run_on_gpu(const Convolve& kernel, const Raster& raster) {
  const std::ptrdiff_t sums = raster.pixel_count() * kernel.out.channels;
  if (kernel.out.channels < 8) return launch_blocks<1, 1>(kernel, raster);
  if (sums >= std::ptrdiff_t{32} * kEnoughThreads) return launch_blocks<4, 8>(kernel, raster);
  sums >= std::ptrdiff_t{8} * kEnoughThreads ? launch_blocks<1, 8>(kernel, raster)
                                             : launch_blocks<1, 2>(kernel, raster);
}

void run_on_gpu(const RectifyBackward& kernel, const Raster& raster) {
  launch(static_cast<int>(raster.pixel_count()), [=] MENDFIELD_LAMBDA(int pixel) {
    const std::ptrdiff_t at = index_of_pixel(kernel.out, raster, pixel);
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
  const int weights = (kernel.taps.count * kernel.in.channels + 1) * kernel.by_sums.channels;
  const int input_blocks = (kernel.in.channels + kSide - 1) / kSide;
  const int output_blocks = (kernel.by_sums.channels + kSide - 1) / kSide;
  const int blocks = (kernel.taps.count * input_blocks + 1) * output_blocks;
  const auto length =
      static_cast<int>(kernel.in.index(0, raster.images - 1, raster.height - 1, raster.width));
  const int parts = std::max(1, std::min(kEnoughThreads / blocks, length / 16) / kWarp) * kWarp;
  DeviceBuffer<float> memory;
  const Address<float> sums = memory.uninitialised(Device::cuda, std::size_t{1} * weights * parts);
  launch(blocks * parts, GradientBlock{kernel, sums, length, parts, input_blocks, output_blocks});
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
