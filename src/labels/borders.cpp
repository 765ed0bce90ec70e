#include "labels/borders.h"

#include <cmath>

#include "compute/parallel.h"

namespace mendfield::labels {
namespace {

/// The sums have one more channel than the features: the guide's step between neighbours, border or not.
constexpr int kUsualStep = kBorderFeatures;
constexpr int kBorderSums = kBorderFeatures + 1;

/// The pixels in line with one pixel along one axis. Past the grid's end, the last one repeats.
struct Line {
  [[nodiscard]] std::ptrdiff_t at(int steps) const {
    return pixel + std::clamp(steps, -before, after) * stride;
  }

  std::ptrdiff_t pixel;
  std::ptrdiff_t stride;
  int before;
  int after;
};

constexpr int kNarrow = 3;
constexpr int kSlim = 10;

/// 1 if the label on either side of the line's border has ended `width` pixels away, and otherwise 0.
float ends_within(const std::int16_t* labels, const Line& line, int width) {
  return labels[line.at(-width)] != labels[line.at(0)] || labels[line.at(1 + width)] != labels[line.at(1)]
             ? 1
             : 0;
}

/// Calls `visit(line, axis, x)` for each pixel of a row whose label differs from the next one's along an
/// axis.
template <class Visit>
void for_each_border(const PointGrid& grid, const std::int16_t* labels, int row, const Visit& visit) {
  const Triple corner = GridBox::of_row(grid, row).first;
  const Triple size = GridBox::whole(grid).size;
  const std::array<std::ptrdiff_t, 3> strides = {std::ptrdiff_t{grid.height} * grid.width, grid.width, 1};
  const std::ptrdiff_t first = row * strides[1];
  for (int axis = 0; axis < 3; ++axis) {
    const int end = corner[axis] + 1 == size[axis] ? 0 : grid.width - (axis == 2 ? 1 : 0);
    for (int x = 0; x < end; ++x) {
      if (labels[first + x] == labels[first + x + strides[axis]]) continue;
      const int place = axis == 2 ? x : corner[axis];
      visit(Line{first + x, strides[axis], place, size[axis] - 1 - place}, axis, x);
    }
  }
}

class BorderSums {
 public:
  BorderSums(const LabelProblem& problem, const Image<std::int16_t>& labels, const CellArray& blurred,
             const Image<float>& among_alike)
      : problem_(problem), labels_(labels.row(0)), blurred_(blurred), among_alike_(among_alike) {}

  void add_row(int row, float* sums) {
    const PointGrid& grid = problem_.space.grid();
    std::optional<Enlarger>& slot = blurred_rows_[thread_index()];
    Enlarger& blurred = slot ? *slot : slot.emplace(blurred_, GridBox::whole(grid));
    blurred.seek(row);
    for_each_border(grid, labels_, row, [&](const Line& line, int axis, int x) {
      const auto per_length = static_cast<float>(1 / problem_.space.spacing_along(axis));
      const auto values = crossing(line, blurred, x);
      for (int k = 0; k < kBorderFeatures; ++k) sums[x * kBorderSums + k] += per_length * values[k];
    });

    // One pixel in four is enough for the usual step.
    const int y = row % grid.height;
    if (y % 2 != 0) return;
    const std::ptrdiff_t first = std::ptrdiff_t{row} * grid.width;
    const int down = y + 1 < grid.height ? grid.width : 0;
    for (int x = 0; x + 1 < grid.width; x += 2) {
      sums[x * kBorderSums + kUsualStep] +=
          2 * (guide_step(first + x, first + x + 1) + guide_step(first + x, first + x + down));
    }
  }

 private:
  /// Up to 1, so that padding does not outweigh all else. Depth's relative steps count like the guide's.
  [[nodiscard]] float guide_step(std::ptrdiff_t one, std::ptrdiff_t other) const {
    float step = 0;
    for (const Image<float>* guide : {&problem_.guide.values, &problem_.depth.log_depth}) {
      const std::ptrdiff_t channels = guide->empty() ? 0 : guide->channels();
      const float* values = guide->row(0);
      for (std::ptrdiff_t c = 0; c < channels; ++c) {
        step = std::max(step, std::abs(values[one * channels + c] - values[other * channels + c]));
      }
    }
    return std::min(step, 1.0F);
  }

  /// Of the border between a line's pixel and the next.
  [[nodiscard]] std::array<float, kBorderFeatures> crossing(const Line& line, const Enlarger& blurred,
                                                            int x) const {
    const int here = labels_[line.at(0)];
    const int next = labels_[line.at(1)];
    const auto fall_in = [&](const Image<float>& shares) {
      if (shares.empty()) return 0.0F;
      const float* one = shares.row(0) + line.at(0) * shares.channels();
      const float* other = shares.row(0) + line.at(1) * shares.channels();
      return (one[here] - one[next] + other[next] - other[here]) / 2;
    };
    std::array<float, kBorderFeatures> values{};
    values[kDensity] = 1;
    values[kSharpEdge] = guide_step(line.at(0), line.at(1));
    values[kNearEdge] = guide_step(line.at(-1), line.at(2));
    values[kNarrowness] = ends_within(labels_, line, kNarrow);
    values[kSlimness] = ends_within(labels_, line, kSlim);
    // Half a pixel from a straight border, the blur already favours a side by about this much.
    constexpr float kStraight = 0.08F;
    values[kImbalance] = std::abs(blurred(x, here) - blurred(x, next) - kStraight);
    values[kSteepness] = fall_in(problem_.probabilities);
    values[kAgreement] = fall_in(among_alike_);
    return values;
  }

  const LabelProblem& problem_;
  const std::int16_t* labels_;
  const CellArray& blurred_;
  const Image<float>& among_alike_;
  std::vector<std::optional<Enlarger>> blurred_rows_{static_cast<std::size_t>(thread_count())};
};

/// Each feature spans about -1 to 1.
CellArray features_of(const CellArray& sums) {
  constexpr float kLeastDensity = 3e-4F;
  constexpr float kLeastStep = 3e-3F;
  CellArray features = {Image<float>(sums.values.height(), sums.values.width(), kBorderFeatures), sums.cells,
                        sums.scale};
  parallel_rows(sums.values.height(), sums.values.width(), [&](int y) {
    for (int x = 0; x < sums.values.width(); ++x) {
      const float* sum = &sums.values(y, x);
      float* out = &features.values(y, x);
      const auto mean = [&](int channel) { return sum[channel] / (sum[kDensity] + kLeastDensity); };
      const auto edge = [&](int channel) {
        return std::log((mean(channel) + kLeastStep) / (sum[kUsualStep] + kLeastStep)) / 2;
      };
      out[kDensity] = std::log(sum[kDensity] + 10 * kLeastDensity) / 2 + 1.75F;
      out[kSharpEdge] = std::max(edge(kSharpEdge), -0.5F);
      out[kNearEdge] = std::max(edge(kNearEdge), -0.5F);
      out[kNarrowness] = 2 * mean(kNarrowness) - 0.5F;
      out[kSlimness] = 2 * mean(kSlimness) - 1;
      out[kImbalance] = 4 * mean(kImbalance) - 0.75F;
      out[kSteepness] = 2 * mean(kSteepness) - 1;
      out[kAgreement] = 3 * mean(kAgreement) - 0.5F;
    }
  });
  return features;
}

}  // namespace

Image<std::int16_t> most_probable_labels(const Image<float>& probabilities) {
  Image<std::int16_t> labels(probabilities.height(), probabilities.width());
  parallel_rows(labels.height(), labels.width(), [&](int y) {
    for (int x = 0; x < labels.width(); ++x) {
      labels(y, x) = static_cast<std::int16_t>(largest_of(&probabilities(y, x), probabilities.channels()));
    }
  });
  return labels;
}

void count_borders(const PointGrid& grid, const Image<std::int16_t>& labels, BorderCounts& counts) {
  for (int row = 0; row < grid.rows(); ++row) {
    for_each_border(grid, labels.row(0), row, [&](const Line& line, int /*axis*/, int /*x*/) {
      counts = {counts.all + 1, counts.narrow + ends_within(labels.row(0), line, kNarrow),
                counts.slim + ends_within(labels.row(0), line, kSlim)};
    });
  }
}

BorderDescriptions describe_borders(const LabelProblem& problem, const Image<std::int16_t>& labels,
                                    const CellArray& blurred, const Image<float>& among_alike) {
  constexpr double kNearWidth = 10;
  constexpr double kWideWidth = 36;
  BorderSums sums(problem, labels, blurred, among_alike);
  const CellArray near =
      wide_blur(problem.space, kNearWidth, kBorderSums, [&](int row, float* out) { sums.add_row(row, out); });
  BorderCounts counts = problem.borders.value_or(BorderCounts());
  if (!problem.borders) count_borders(problem.space.grid(), labels, counts);
  const auto overall = [&](double count) {
    return static_cast<float>(std::log(count / (counts.all + 1) + 0.02) + 2);
  };
  return {features_of(near),
          features_of(blurred_further(problem.space, near, kWideWidth)),
          {overall(counts.narrow), overall(counts.slim) - 1}};
}

}  // namespace mendfield::labels
