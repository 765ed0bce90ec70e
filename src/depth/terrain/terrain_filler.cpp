// Fills heights with a plate whose tension and grain are measured on the map itself. It has no weights.
#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "depth/filler.h"
#include "depth/terrain/plate.h"
#include "depth/terrain/roughness.h"
#include "linear/axis_map.h"

namespace mendfield::depth {
namespace terrain {
namespace {

double root_mean_noise(const Readings& readings) {
  if (!readings.noise) return 0;
  double squares = 0;
  for (int y = 0; y < readings.values.size.y; ++y) {
    for (int x = 0; x < readings.values.size.x; ++x) {
      if (!std::isnan(readings.values(y, x))) squares += std::pow(readings.noise(y, x), 2);
    }
  }
  return std::sqrt(squares / static_cast<double>(readings.survey.range.known));
}

/// A smooth map whose footprints are `coarse`: each round interpolates what they still lack.
Image<float> enlarged(const Image<float>& coarse, Offset size, Footprint footprint) {
  using linear::AxisMap;
  const auto shrinking = footprint == Footprint::bicubic ? AxisMap::bicubic : AxisMap::area;
  const AxisMap rows = AxisMap::interpolating(coarse.height(), size.y, 1, false);
  const AxisMap columns = AxisMap::interpolating(coarse.width(), size.x, 1, false);
  Image<float> knots = coarse;
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds; ++round) {
    const Image<float> seen =
        linear::resampled(linear::resampled(knots, rows, columns), shrinking(coarse.height(), size.y),
                          shrinking(coarse.width(), size.x));
    for_pixels_on_cpu(pixels_of(coarse).size,
                      [&](int y, int x) { knots(y, x) += coarse(y, x) - seen(y, x); });
  }
  return linear::resampled(knots, rows, columns);
}

class TerrainFiller final : public Filler {
 public:
  explicit TerrainFiller(const DepthOptions& options) : footprint_(options.footprint) {
    for (const auto& [name, is_set] : {std::pair("model", options.model.has_value()),
                                       {"the method 'mean'", options.method == Method::mean},
                                       {"sharp edges", options.edges == Edges::sharp},
                                       {"repair", options.repair},
                                       {"the device cuda", options.run.device != Device::cpu}})
      require(!is_set, "kind is height, which does not work with {}", name);
  }

  [[nodiscard]] Habits habits() const override { return {}; }

  void fill(const Fill& task, StageCount& /*stages*/, Job& job) override {
    const Readings& readings = task.readings;
    const ReliefScale scale(readings.values);
    Relief relief(readings.values, scale);
    const Roughness roughness(relief, scale.unit() > 0 ? root_mean_noise(readings) / scale.unit() : 0);
    Plate plate{measure_grain(relief), roughness.tension()};
    if (readings.noise) {
      plate.pull.assign(relief.size().y, relief.size().x);
      for_pixels_on_cpu(relief.size(), [&](int y, int x) {
        if (!relief.is_measured(y, x)) return;
        const double pull = roughness.variance() * std::pow(scale.unit() / readings.noise(y, x), 2);
        plate.pull(y, x) = static_cast<float>(std::clamp(pull, 1e-5, 1e6));
      });
    }
    const linear::SolveReport report = relax(plate, relief, job);
    job.stop(report.converged ? StopReason::converged : StopReason::iteration_limit, report.iterations);
    job.set_figure("tension", plate.tension);
    if (task.photo.given() && !task.is_averaged)
      job.assume("For heights, the photo only sets the result's size.");
    write(task, scale, relief, roughness);
    job.lap("fill");
  }

 private:
  void write(const Fill& task, const ReliefScale& scale, Relief& relief, const Roughness& roughness) const {
    const Offset own = relief.size();
    const Offset size = task.maps.depth.size;
    if (size != own) relief.values = enlarged(relief.values, size, footprint_);
    // One height says nothing about how much they vary.
    const bool is_alone = task.readings.survey.range.known == 1;
    for_pixels_on_cpu(size, [&](int y, int x) {
      const double row = (y + 0.5) * own.y / size.y - 0.5;
      const double column = (x + 0.5) * own.x / size.x - 0.5;
      const bool is_kept = size == own && !task.readings.noise && relief.is_measured(y, x);
      task.maps.depth(y, x) =
          is_kept ? task.readings.values(y, x) : scale.height(row, column, relief.values(y, x));
      if (!task.maps.stddev) return;
      constexpr float kSpanInCoarsePixel = 0.6F;
      const float span = size == own ? relief.span(y, x) : kSpanInCoarsePixel;
      task.maps.stddev(y, x) =
          is_alone && span > 0 ? INFINITY
                               : static_cast<float>(scale.unit()) * roughness.deviation(row, column, span);
    });
  }

  Footprint footprint_;
};

}  // namespace
}  // namespace terrain

std::unique_ptr<Filler> make_terrain_filler(const DepthOptions& options) {
  return std::make_unique<terrain::TerrainFiller>(options);
}

}  // namespace mendfield::depth
