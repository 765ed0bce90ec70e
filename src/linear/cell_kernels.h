// What a GPU does for one cell or pixel where the CPU runs the SIMD loops of kernels.h and grid.h.
#pragma once

#include <cmath>

#include "compute/pixels.h"
#include "linear/kernels.h"
#include "linear/program.h"

namespace mendfield::linear {

/// Calls a kernel with the index of the cell in row y and column x.
template <class Kernel>
struct AtCells {
  int origin;
  int pitch;
  Kernel kernel;

  [[nodiscard]] MENDFIELD_KERNEL int cell(int y, int x) const { return origin + y * pitch + x; }
  MENDFIELD_KERNEL auto operator()(int y, int x) const { return kernel(cell(y, x)); }
};

/// Its terms follow it in memory.
struct StepWithTerms {
  Step step;
  int term_count;

  MENDFIELD_KERNEL void operator()(int i) const {
    const float centre = step.form == Form::difference ? step.centre[i] : 1;
    const float scale = step.scale != nullptr ? step.scale[i] : 1;
    float sum = step.base != nullptr ? step.base[i] * centre : 0;
    if (step.form == Form::product) {
      sum = add_terms(sum, [=](const Term& term) { return term.a[i] * term.b[i]; });
    } else if (step.form == Form::triple) {
      sum = add_terms(sum, [=](const Term& term) { return term.a[i] * term.b[i] * term.c[i]; });
    } else if (step.form == Form::difference) {
      sum = add_terms(sum, [=](const Term& term) { return term.a[i] * (centre - term.b[i]); });
    } else if (step.form == Form::scaled) {
      sum = add_terms(sum, [=](const Term& term) { return term.a[i] * term.factor; });
    } else {
      sum = add_terms(sum, [=](const Term& term) { return std::fabs(term.a[i]); });
    }
    step.out[i] = sum * scale;
  }

  /// A pass takes as long as its chain of loads, so those of several terms are issued before any is used.
  template <class Value>
  [[nodiscard]] MENDFIELD_KERNEL float add_terms(float sum, const Value& value) const {
    constexpr int kTogether = 9;
    const auto* terms = reinterpret_cast<const Term*>(this + 1);
    for (int first = 0; first < term_count; first += kTogether) {
      std::array<float, kTogether> values{};
      for (int k = 0; k < kTogether; ++k)
        values[k] = value(terms[first + k < term_count ? first + k : first]);
      for (int k = 0; k < kTogether; ++k) sum += first + k < term_count ? values[k] : 0;
    }
    return sum;
  }
};

/// A constant, times a number on the device if there is one.
struct Factor {
  float constant;
  const float* variable = nullptr;

  [[nodiscard]] MENDFIELD_KERNEL float value() const {
    return variable != nullptr ? constant * *variable : constant;
  }
};

// These three work on vectors of one channel.

/// y = a x + b y. A factor of 0 leaves its vector out, even if that holds NaN.
struct Blend {
  std::ptrdiff_t part_size;
  Factor a;
  const float* x;
  Factor b;
  float* y;

  MENDFIELD_KERNEL void operator()(int i) const {
    const float of_x = a.value();
    const float of_y = b.value();
    std::array<float, kParts> sums{};
    for (int part = 0; part < kParts; ++part) {
      const float added = x[part * part_size + i];
      const float kept = y[part * part_size + i];
      sums[part] = (of_x == 0 ? 0 : of_x * added) + (of_y == 0 ? 0 : of_y * kept);
    }
    for (int part = 0; part < kParts; ++part) y[part * part_size + i] = sums[part];
  }
};

struct Dot {
  std::ptrdiff_t part_size;
  const float* a;
  const float* b;

  MENDFIELD_KERNEL float operator()(int i) const {
    float sum = 0;
    for (int part = 0; part < kParts; ++part) sum += a[part * part_size + i] * b[part * part_size + i];
    return sum;
  }
};

/// As `masked_reciprocal`, in place.
struct Reciprocal {
  std::ptrdiff_t part_size;
  const float* mask;
  float* x;

  MENDFIELD_KERNEL void operator()(int i) const {
    std::array<float, kParts> results{};
    for (int part = 0; part < kParts; ++part)
      results[part] = mask[part * part_size + i] / std::fmax(std::fabs(x[part * part_size + i]), kTiny);
    for (int part = 0; part < kParts; ++part) x[part * part_size + i] = results[part];
  }
};

struct StorePixels {
  Grid grid;
  Pixels<const float> pixels;
  float* plane;

  MENDFIELD_KERNEL void operator()(int y, int x) const { plane[grid.index(y, x)] = pixels(y, x); }
};

struct LoadPixels {
  Grid grid;
  const float* plane;
  Pixels<float> pixels;

  MENDFIELD_KERNEL void operator()(int y, int x) const { pixels(y, x) = plane[grid.index(y, x)]; }
};

struct FillPixels {
  Grid grid;
  float value;
  float* plane;

  MENDFIELD_KERNEL void operator()(int y, int x) const { plane[grid.index(y, x)] = value; }
};

}  // namespace mendfield::linear
