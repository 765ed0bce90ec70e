// The surface of least energy: the sum over pixels of
//
//   w (trace(M H M H) + tension g^T M g) + pull (z - measured)^2,
//
// where g and H are the first and second differences of z, and w and M are the pixel's grain.
#pragma once

#include "compute/job.h"
#include "depth/terrain/relief.h"
#include "linear/solver.h"

namespace mendfield::depth::terrain {

struct Plate {
  Image<float> grain;  ///< As `measure_grain` gives it.
  double tension = 0;
  Image<float> pull{};  ///< Empty if the measurements are exact.
};

/// Replaces the relief's values in its voids or, with `pull`, everywhere.
linear::SolveReport relax(const Plate& plate, Relief& relief, Job& job);

}  // namespace mendfield::depth::terrain
