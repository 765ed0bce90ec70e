#include "depth/video/optical_flow.h"

#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "compute/vectorise.h"
#include "depth/video/cell_grid.h"

namespace mendfield::depth {

void OpticalFlow::Plane::assign(int new_height, int new_width) {
  if (height == new_height && width == new_width) return;
  height = new_height;
  width = new_width;
  pixels.assign(height + 2 * kRim, width + 2 * kRim);
}

void OpticalFlow::Plane::fill_rim() {
  for (int y = 0; y < height; ++y) {
    std::fill_n(row(y) - kRim, kRim, row(y)[0]);
    std::fill_n(row(y) + width, kRim, row(y)[width - 1]);
  }
  for (int y = 1; y <= kRim; ++y) {
    std::copy_n(row(0) - kRim, pixels.width(), row(-y) - kRim);
    std::copy_n(row(height - 1) - kRim, pixels.width(), row(height - 1 + y) - kRim);
  }
}

/// A square of the latest picture, which is sought in the earlier one. A change of brightness is no mismatch.
class OpticalFlow::Patch {
 public:
  struct Match {
    Step step;
    float cost = INFINITY;  ///< The sum of squared differences.
    Step slope{};           ///< Half its gradient.
  };

  Patch(const Plane& latest, const Plane& earlier, int top, int left)
      : earlier_(earlier), top_(top), left_(left) {
    Lanes sum_y{}, sum_x{}, yy{}, xy{}, xx{};
    for (int y = 0; y < kPatch; ++y) {
      const float* row = latest.row(top + y) + left;
      const int stride = latest.pixels.width();
      MENDFIELD_INDEPENDENT
      for (int x = 0; x < kPatch; ++x) {
        const float vertical = 0.5F * (row[x + stride] - row[x - stride]);
        const float across = 0.5F * (row[x + 1] - row[x - 1]);
        values_[y][x] = row[x];
        down_[y][x] = vertical;
        across_[y][x] = across;
        sum_y[x] += vertical;
        sum_x[x] += across;
        yy[x] += vertical * vertical;
        xy[x] += vertical * across;
        xx[x] += across * across;
      }
    }
    mean_slope_ = {total(sum_y) / kArea, total(sum_x) / kArea};
    yy_ = total(yy) - kArea * mean_slope_.y * mean_slope_.y + kStiffness;
    xy_ = total(xy) - kArea * mean_slope_.y * mean_slope_.x;
    xx_ = total(xx) - kArea * mean_slope_.x * mean_slope_.x + kStiffness;
  }

  /// The cost includes a pull towards `expected`, which decides where the patch has no texture.
  [[nodiscard]] Match match(Step step, Step expected) const {
    const float y = top_ + step.y + kRim;
    const float x = left_ + step.x + kRim;
    const int stride = earlier_.pixels.width();
    if (!(y >= 0 && x >= 0 && y < earlier_.pixels.height() - kPatch - 1 && x < stride - kPatch - 1))
      return {step};
    const float* row = &earlier_.pixels(static_cast<int>(y), static_cast<int>(x));
    const float lower_share = y - static_cast<int>(y);
    const float right_share = x - static_cast<int>(x);
    Lanes sum{}, squares{}, along_y{}, along_x{};
    for (int line = 0; line < kPatch; ++line, row += stride) {
      MENDFIELD_INDEPENDENT
      for (int i = 0; i < kPatch; ++i) {
        const float upper = row[i] + right_share * (row[i + 1] - row[i]);
        const float lower = row[i + stride] + right_share * (row[i + stride + 1] - row[i + stride]);
        const float difference = upper + lower_share * (lower - upper) - values_[line][i];
        sum[i] += difference;
        squares[i] += difference * difference;
        along_y[i] += difference * down_[line][i];
        along_x[i] += difference * across_[line][i];
      }
    }
    const float offset = total(sum);
    const Step pull{step.y - expected.y, step.x - expected.x};
    return {
        step,
        total(squares) - offset * offset / kArea + kStiffness * lesser(pull.y * pull.y + pull.x * pull.x, 4),
        {total(along_y) - offset * mean_slope_.y + kStiffness * pull.y,
         total(along_x) - offset * mean_slope_.x + kStiffness * pull.x}};
  }

  /// Gauss-Newton steps, for as long as they help.
  [[nodiscard]] Step refine(Match best, Step expected) const {
    const float inverse = 1 / (yy_ * xx_ - xy_ * xy_);
    for (int round = 0; round < 5; ++round) {
      const Step move{(xy_ * best.slope.x - xx_ * best.slope.y) * inverse,
                      (xy_ * best.slope.y - yy_ * best.slope.x) * inverse};
      const Step next{best.step.y + move.y, best.step.x + move.x};
      if (std::abs(move.y) + std::abs(move.x) < 0.1F) return next;
      const Match trial = match(next, expected);
      if (!(trial.cost < best.cost)) break;
      best = trial;
    }
    return best.step;
  }

 private:
  using Lanes = std::array<float, kPatch>;
  static constexpr float kArea = kPatch * kPatch;
  static constexpr float kStiffness = 2 * kArea;  // As much as a texture of 1.4 levels a pixel.

  static float total(const Lanes& a) {
    return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
  }

  const Plane& earlier_;
  int top_, left_;
  std::array<Lanes, kPatch> values_, down_, across_;
  Step mean_slope_;
  float yy_, xy_, xx_;
};

void OpticalFlow::push(int height, int width, FunctionRef<void(int, float*, float*)> add_row) {
  constexpr int kLargestSide = 400;
  constexpr int kSmallestSide = 24;
  std::swap(latest_, earlier_);
  shrink_ = cell_count(std::max(height, width), kLargestSide);
  per_pixel_ = 1.0F / shrink_;
  std::size_t levels = 1;
  while ((std::max(height, width) / shrink_) >> levels >= kSmallestSide / 2) ++levels;
  latest_.resize(levels);

  Plane& finest = latest_[0];
  finest.assign(cell_count(height, shrink_), cell_count(width, shrink_));
  rows_.assign(2 * thread_count(), finest.width * shrink_);
  parallel_rows(finest.height, width * shrink_, [&](int y) {
    float* sums = rows_.row(2 * thread_index());
    std::fill_n(sums, width, 0);
    for (int line = 0; line < shrink_; ++line)
      add_row(std::min(y * shrink_ + line, height - 1), sums, sums + rows_.width());
    std::fill(sums + width, sums + rows_.width(), sums[width - 1]);
    float* out = finest.row(y);
    std::fill_n(out, finest.width, 0);
    for (int column = 0; column < shrink_; ++column) {
      for (int x = 0; x < finest.width; ++x) out[x] += sums[x * shrink_ + column] * (per_pixel_ * per_pixel_);
    }
  });
  finest.fill_rim();
  for (std::size_t level = 1; level < levels; ++level) {
    const Plane& fine = latest_[level - 1];
    Plane& coarse = latest_[level];
    coarse.assign(cell_count(fine.height, 2), cell_count(fine.width, 2));
    for (int y = 0; y < coarse.height; ++y) {
      const float *upper = fine.row(2 * y), *lower = fine.row(2 * y + 1);
      float* out = coarse.row(y);
      for (int x = 0; x < coarse.width; ++x)
        out[x] = 0.25F * (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]);
    }
    coarse.fill_rim();
  }
  const Plane& coarsest = latest_.back();
  float sum = 0;
  for (int y = 0; y < coarsest.height; ++y)
    sum = std::accumulate(coarsest.row(y), coarsest.row(y) + coarsest.width, sum);
  const float mean = sum / static_cast<float>(coarsest.height * coarsest.width);
  brightening_ = mean - std::exchange(mean_, mean);
}

void OpticalFlow::estimate_level(std::size_t level) {
  const Plane& latest = latest_[level];
  const Image<Step>* coarser = level + 1 < steps_.size() ? &steps_[level + 1] : nullptr;
  const auto clamped_at = [](const Image<Step>& steps, int y, int x) {
    return steps(std::clamp(y, 0, steps.height() - 1), std::clamp(x, 0, steps.width() - 1));
  };
  unfiltered_.assign(cell_count(latest.height, kPatch), cell_count(latest.width, kPatch));
  const auto estimate_patch = [&](int y, int x) {
    // The four nearest patches of the coarser level give the expected step, and each is tried itself too,
    // since their mean is wrong beside a moving outline.
    std::array<Step, 4> parents{};
    Step expected;
    for (int i = 0; i < 4 && coarser != nullptr; ++i) {
      const Step parent =
          clamped_at(*coarser, y / 2 + (i / 2) * (y % 2 * 2 - 1), x / 2 + (i % 2) * (x % 2 * 2 - 1));
      const float weight = (i / 2 == 0 ? 0.75F : 0.25F) * (i % 2 == 0 ? 0.75F : 0.25F);
      parents[i] = {2 * parent.y, 2 * parent.x};
      expected = {expected.y + weight * parents[i].y, expected.x + weight * parents[i].x};
    }
    const Patch patch(latest, earlier_[level], y * kPatch, x * kPatch);
    Patch::Match best = patch.match(expected, expected);
    for (const Step step : parents) {
      if (std::abs(step.y - best.step.y) + std::abs(step.x - best.step.x) < 1) continue;
      const Patch::Match trial = patch.match(step, expected);
      if (trial.cost < best.cost) best = trial;
    }
    unfiltered_(y, x) = patch.refine(best, expected);
  };
  parallel_rows(unfiltered_.height(), kPatch * kPatch * unfiltered_.width(), [&](int y) {
    with_wide_vectors([&] {
      for (int x = 0; x < unfiltered_.width(); ++x) estimate_patch(y, x);
    });
  });

  // The median of three rows' medians removes lone wrong matches.
  const auto middle = [](Step a, Step b, Step c) {
    const auto of = [](float p, float q, float r) { return greater(lesser(p, q), lesser(greater(p, q), r)); };
    return Step{of(a.y, b.y, c.y), of(a.x, b.x, c.x)};
  };
  const auto of_row = [&](int y, int x) {
    return middle(clamped_at(unfiltered_, y, x - 1), clamped_at(unfiltered_, y, x),
                  clamped_at(unfiltered_, y, x + 1));
  };
  Image<Step>& steps = steps_[level];
  steps.assign(unfiltered_.height(), unfiltered_.width());
  for (int y = 0; y < steps.height(); ++y) {
    for (int x = 0; x < steps.width(); ++x)
      steps(y, x) = middle(of_row(y - 1, x), of_row(y, x), of_row(y + 1, x));
  }
}

void OpticalFlow::estimate() {
  steps_.resize(latest_.size());
  for (std::size_t level = steps_.size(); level-- > 0;) estimate_level(level);
  const Image<Step>& steps = steps_[0];
  right.assign(steps.height(), steps.width());
  down.assign(steps.height(), steps.width());
  for (std::size_t i = 0; i < steps.elements().size(); ++i) {
    right.elements()[i] = steps.elements()[i].x * shrink_;
    down.elements()[i] = steps.elements()[i].y * shrink_;
  }
}

}  // namespace mendfield::depth
