// Cheap estimates from the measurements alone, by pushing them up an image pyramid and pulling them down.
#pragma once

#include <vector>

#include "linear/first_guess_kernels.h"
#include "linear/tape.h"

namespace mendfield::linear {

/// Images that halve, rounding up, down to one pixel.
template <class T>
class Pyramid {
 public:
  std::span<const Pixels<T>> lay_out(Device device, Offset size);

 private:
  DeviceBuffer<T> memory_;
  std::vector<Pixels<T>> levels_;
};

/// A value for each 2x2 cell of the measurements.
class PushPull {
 public:
  /// At least one pixel must be known.
  Pixels<const CellGuess> run(Tape& tape, const MeasurementView& measured);

 private:
  Pyramid<CellGuess> guesses_;
};

/// The slope of the surface in each block, from planes fitted wherever one fits and spread from there. It
/// lets a floor run on into a hole that has no far side.
class SlopeField {
 public:
  Pixels<const Slope> run(Tape& tape, const MeasurementView& measured);

 private:
  Pyramid<Moments> moments_;
  Pyramid<Slope> slopes_;
};

/// *count = the number of measurements.
void count_known(Tape& tape, const MeasurementView& measured, double* count);

}  // namespace mendfield::linear
