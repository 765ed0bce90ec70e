#include "evaluate/rims.h"

#include <algorithm>
#include <cmath>

#include "evaluate/overlaps.h"

namespace mendfield::evaluate {
namespace {

/// The labels within `band` rows and columns of another label or of the slice's edge, and 0 elsewhere.
Image<float> rims_of(const Image<float>& labels, int slice_height, int band) {
  Image<float> rims = labels;
  for (float& label : rims.elements()) label = std::isnan(label) ? 0 : label;
  // A pixel is inside if a square of one label ends `band` below and to the right of it.
  const int side = 2 * band + 1;
  std::vector<int> full_rows(labels.width());
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0, run = 0; x < labels.width(); ++x) {
      run = x > 0 && labels(y, x) == labels(y, x - 1) ? run + 1 : 1;
      if (y % slice_height == 0 || labels(y, x) != labels(y - 1, x)) full_rows[x] = 0;
      full_rows[x] = run >= side ? full_rows[x] + 1 : 0;
      if (full_rows[x] >= side) rims(y - band, x - band) = 0;
    }
  }
  return rims;
}

}  // namespace

double boundary_iou(const Image<float>& result, const Image<float>& truth, int slices) {
  constexpr double kShareOfDiagonal = 0.005;
  const int height = truth.height() / slices;
  const int band =
      std::max(1, static_cast<int>(std::lrint(kShareOfDiagonal * std::hypot(height, truth.width()))));
  const Image<float> found = rims_of(result, height, band);
  const Image<float> wanted = rims_of(truth, height, band);
  Overlaps overlaps;
  bool any = false;
  for (std::size_t i = 0; i < found.elements().size(); ++i) {
    if (found.elements()[i] == 0 && wanted.elements()[i] == 0) continue;
    overlaps.add(found.elements()[i], wanted.elements()[i]);
    any = true;
  }
  return any ? overlaps.mean_iou(Overlaps::Classes::of_either_but_0) : 1;
}

}  // namespace mendfield::evaluate
