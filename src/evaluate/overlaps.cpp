#include "evaluate/overlaps.h"

namespace mendfield::evaluate {

void Overlaps::add(double result, double truth, double pixels) {
  counts_[result].in_result += pixels;
  Counts& wanted = counts_[truth];
  wanted.in_truth += pixels;
  if (result == truth) wanted.in_both += pixels;
}

Overlaps& Overlaps::operator+=(const Overlaps& other) {
  for (const auto& [label, counts] : other.counts_) {
    Counts& sum = counts_[label];
    sum = {sum.in_both + counts.in_both, sum.in_result + counts.in_result, sum.in_truth + counts.in_truth};
  }
  return *this;
}

Overlaps::Counts Overlaps::of(double label) const {
  const auto found = counts_.find(label);
  return found == counts_.end() ? Counts() : found->second;
}

double Overlaps::accuracy() const {
  double right = 0;
  double all = 0;
  for (const auto& [label, counts] : counts_) {
    right += counts.in_both;
    all += counts.in_truth;
  }
  return right / all;
}

double Overlaps::mean_iou(Classes classes) const {
  double sum = 0;
  double count = 0;
  for (const auto& [label, counts] : counts_) {
    if (classes == Classes::of_truth && counts.in_truth == 0) continue;
    if (classes == Classes::of_either_but_0 && label == 0) continue;
    sum += counts.iou();
    ++count;
  }
  return sum / count;
}

}  // namespace mendfield::evaluate
