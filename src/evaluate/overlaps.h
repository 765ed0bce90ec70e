// Intersection over union, for `evaluate_labels` and for training.
#pragma once

#include <map>

namespace mendfield::evaluate {

/// Counts, for each class, the pixels that a result and its truth give it. Several images may be pooled.
class Overlaps {
 public:
  struct Counts {
    double in_both = 0;
    double in_result = 0;
    double in_truth = 0;

    [[nodiscard]] double in_either() const { return in_result + in_truth - in_both; }
    [[nodiscard]] double iou() const { return in_both > 0 ? in_both / in_either() : 0; }
  };

  /// The classes that a mean is over.
  enum class Classes { of_either, of_either_but_0, of_truth };

  void add(double result, double truth, double pixels = 1);
  Overlaps& operator+=(const Overlaps& other);

  /// Zeros for a class that neither has.
  [[nodiscard]] Counts of(double label) const;
  [[nodiscard]] double accuracy() const;
  [[nodiscard]] double mean_iou(Classes classes) const;

 private:
  std::map<double, Counts> counts_;
};

}  // namespace mendfield::evaluate
