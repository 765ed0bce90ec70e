// The Gaussian sum itself, over every pair of points.
#include <cmath>
#include <utility>

#include "gauss/device_matrix.h"
#include "gauss/filter.h"

namespace mendfield::gauss {
namespace {

void sum_pairs(const FeaturePlanes& features, bool own_term, const Product& product) {
  const Address<const float> planes = features.values.address();
  const int count = features.count;
  const int dimensions = features.dimensions;
  launch_table(count, product.in.quads, [=] MENDFIELD_LAMBDA(int point, int quad) {
    // Summing in runs keeps the rounding error of a long sum small.
    constexpr int kRun = 256;
    Quad sum{};
    for (int first = 0; first < count; first += kRun) {
      Quad run{};
      for (int other = first; other < count && other < first + kRun; ++other) {
        float distance = 0;
        for (int k = 0; k < dimensions; ++k) {
          const float gap = planes[k * count + point] - planes[k * count + other];
          distance += gap * gap;
        }
        if (distance > kExactReach || (other == point && !own_term)) continue;
        run.add(std::exp(-0.5F * distance), product.input(other, quad));
      }
      sum.add(1, run);
    }
    product.store(point, quad, sum);
  });
}

class ExactMatrix final : public DeviceMatrix {
 public:
  ExactMatrix(FeaturePlanes features, bool own_term) : features_(std::move(features)), own_term_(own_term) {}
  void multiply(const Product& product) const override { sum_pairs(features_, own_term_, product); }

 private:
  FeaturePlanes features_;
  bool own_term_;
};

}  // namespace

std::unique_ptr<DeviceMatrix> make_exact_matrix(FeaturePlanes features, bool own_term) {
  return std::make_unique<ExactMatrix>(std::move(features), own_term);
}

}  // namespace mendfield::gauss
