#include "linear/axis_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/elements.h"

namespace mendfield::linear {
namespace {

double keys_cubic(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

int end_input(const AxisMap& map, int output) {
  return map.first_input(output) + static_cast<int>(map.weights(output).size());
}

double row_product(const AxisMap& a, int i, const AxisMap& b, int j) {
  double sum = 0;
  const int end = std::min(end_input(a, i), end_input(b, j));
  for (int k = std::max(a.first_input(i), b.first_input(j)); k < end; ++k) {
    sum += double{a.weights(i)[k - a.first_input(i)]} * b.weights(j)[k - b.first_input(j)];
  }
  return sum;
}

}  // namespace

void AxisMap::append(int first_input, std::span<const double> weights) {
  first_inputs_.push_back(first_input);
  for (const double weight : weights) weights_.push_back(static_cast<float>(weight));
  starts_.push_back(weights_.size());
}

void AxisMap::append_sample(double place) {
  place = std::clamp(place, 0.0, inputs_ - 1.0);
  const int before = static_cast<int>(place);
  const std::array weights = {1 - (place - before), place - before};
  append(before, std::span(weights).first(place > before ? 2 : 1));
}

AxisMap AxisMap::area(int coarse, int fine) {
  AxisMap map(fine);
  std::vector<double> row;
  // In units of 1 / (coarse fine) of the axis, every pixel's edges are whole numbers.
  for (std::int64_t begin = 0; begin < std::int64_t{coarse} * fine; begin += fine) {
    row.clear();
    for (std::int64_t edge = begin / coarse * coarse; edge < begin + fine; edge += coarse) {
      row.push_back(static_cast<double>(std::min(edge + coarse, begin + fine) - std::max(edge, begin)) /
                    fine);
    }
    map.append(static_cast<int>(begin / coarse), row);
  }
  return map;
}

AxisMap AxisMap::bicubic(int coarse, int fine) {
  AxisMap map(fine);
  const double ratio = static_cast<double>(fine) / coarse;
  std::vector<double> row;
  for (int i = 0; i < coarse; ++i) {
    const double centre = (i + 0.5) * ratio - 0.5;
    const int first = std::max(0, static_cast<int>(std::ceil(centre - 2 * ratio)));
    const int last = std::min(fine - 1, static_cast<int>(std::floor(centre + 2 * ratio)));
    row.clear();
    for (int k = first; k <= last; ++k) row.push_back(keys_cubic((k - centre) / ratio));
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& weight : row) weight /= total;
    map.append(first, row);
  }
  return map;
}

AxisMap AxisMap::interpolating(int coarse, int fine, int block, bool nearest) {
  AxisMap map(coarse);
  for (int first = 0; first < fine; first += block) {
    const double centre = (first + std::min(first + block, fine)) / 2.0 * coarse / fine - 0.5;
    map.append_sample(nearest ? std::floor(centre + 0.5) : centre);
  }
  return map;
}

AxisMap AxisMap::sampling(int inputs, std::span<const double> places) {
  AxisMap map(inputs);
  map.first_inputs_.reserve(places.size());
  map.starts_.reserve(places.size() + 1);
  map.weights_.reserve(2 * places.size());
  for (const double place : places) map.append_sample(place);
  return map;
}

AxisMap AxisMap::block_means(int inputs, int block) {
  AxisMap map(inputs);
  std::vector<double> row;
  for (int first = 0; first < inputs; first += block) {
    const int count = std::min(block, inputs - first);
    row.assign(count, 1.0 / count);
    map.append(first, row);
  }
  return map;
}

AxisMap AxisMap::starting_inside(int inputs, int outputs) {
  AxisMap map(inputs);
  const auto edge = [&](std::int64_t i) { return static_cast<int>(i * inputs / outputs); };
  std::vector<double> row;
  for (int i = 0; i < outputs; ++i) {
    const int count = std::max(edge(i + 1) - edge(i), 1);
    row.assign(count, 1.0 / count);
    map.append(edge(i), row);
  }
  return map;
}

AxisMap AxisMap::of_blocks(int block) const {
  AxisMap map((inputs_ + block - 1) / block);
  std::vector<double> row;
  for (int i = 0; i < outputs(); ++i) {
    const int first = first_input(i) / block;
    row.assign((end_input(*this, i) - 1) / block - first + 1, 0);
    for (int k = first_input(i); k < end_input(*this, i); ++k)
      row[k / block - first] += weights(i)[k - first_input(i)];
    map.append(first, row);
  }
  return map;
}

AxisMap AxisMap::smoothed(int half_width) const {
  AxisMap map(inputs_);
  std::vector<double> row;
  for (int i = 0; i < outputs(); ++i) {
    const int first = std::max(0, first_input(i) - half_width + 1);
    row.assign(std::min(inputs_, end_input(*this, i) + half_width - 1) - first, 0.0);
    for (int k = first_input(i); k < end_input(*this, i); ++k) {
      const double weight = double{weights(i)[k - first_input(i)]} / half_width / half_width;
      for (int step = 1 - half_width; step < half_width; ++step) {
        const int target = k + step < 0 ? -1 - k - step : std::min(k + step, 2 * inputs_ - 1 - k - step);
        row[target - first] += weight * (half_width - std::abs(step));
      }
    }
    map.append(first, row);
  }
  return map;
}

AxisMap AxisMap::transposed() const {
  AxisMap map(outputs());
  std::vector<double> column;
  int first = 0;
  for (int k = 0; k < inputs_; ++k) {
    while (end_input(*this, first) <= k) ++first;
    column.clear();
    for (int i = first; i < outputs() && first_input(i) <= k; ++i)
      column.push_back(weights(i)[k - first_input(i)]);
    map.append(first, column);
  }
  return map;
}

AxisMap AxisMap::magnitude() const {
  AxisMap map = *this;
  for (float& weight : map.weights_) weight = std::abs(weight);
  return map;
}

void AxisMap::apply(const float* in, float* __restrict out) const {
  const float* weight = weights_.data();
  for (int i = 0; i < outputs(); ++i) {
    const float* input = in + first_input(i);
    float sum = *weight++ * *input++;
    for (const float* end = weights_.data() + starts_[i + 1]; weight != end;) sum += *weight++ * *input++;
    out[i] = sum;
  }
}

Image<float> resampled(const ImageView& image, const AxisMap& rows, const AxisMap& columns) {
  Image<float> result(rows.outputs(), columns.outputs(), image.channels);
  std::vector<float> given(image.width);
  std::vector<float> mixed(image.width);
  std::vector<float> line(result.width());
  for (int y = 0; y < result.height(); ++y) {
    for (int channel = 0; channel < image.channels; ++channel) {
      std::ranges::fill(mixed, 0.0F);
      for (int input = rows.first_input(y); const float weight : rows.weights(y)) {
        read_row(image, input++, channel, given.data());
        for (std::size_t x = 0; x < mixed.size(); ++x) mixed[x] += weight * given[x];
      }
      columns.apply(mixed.data(), line.data());
      float* out = &result(y, 0, channel);
      for (std::size_t x = 0; x < line.size(); ++x) out[x * image.channels] = line[x];
    }
  }
  return result;
}

BandedCholesky::BandedCholesky(const AxisMap& a, const AxisMap& b) : size_(a.outputs()) {
  for (int i = 0; i < size_; ++i) {
    while (i - bandwidth_ > 0 && end_input(b, i - bandwidth_ - 1) > a.first_input(i)) ++bandwidth_;
  }
  lower_.resize(static_cast<std::size_t>(size_) * (bandwidth_ + 1));
  for (int i = 0; i < size_; ++i) {
    const int first = std::max(0, i - bandwidth_);
    for (int j = first; j <= i; ++j) {
      double rest = row_product(a, i, b, j);
      for (int k = first; k < j; ++k) rest -= lower_[at(i, k)] * lower_[at(j, k)];
      lower_[at(i, j)] = j == i ? std::sqrt(rest) : rest / lower_[at(j, j)];
    }
  }
}

void BandedCholesky::solve(float* values, std::ptrdiff_t stride, std::ptrdiff_t step, int count) const {
  const auto eliminate = [&](int target, int source, double entry) {
    float* __restrict to = values + target * stride;
    const float* __restrict from = values + source * stride;
    for (int k = 0; k < count; ++k) to[k * step] -= static_cast<float>(entry) * from[k * step];
  };
  const auto divide = [&](int i) {
    const auto inverse = static_cast<float>(1 / lower_[at(i, i)]);
    for (int k = 0; k < count; ++k) values[i * stride + k * step] *= inverse;
  };
  for (int i = 0; i < size_; ++i) {
    for (int j = std::max(0, i - bandwidth_); j < i; ++j) eliminate(i, j, lower_[at(i, j)]);
    divide(i);
  }
  for (int i = size_ - 1; i >= 0; --i) {
    for (int j = i + 1; j <= std::min(size_ - 1, i + bandwidth_); ++j) eliminate(i, j, lower_[at(j, i)]);
    divide(i);
  }
}

AxisMap BandedCholesky::inverse() const {
  constexpr float kNegligible = 1e-7F;
  // Columns that lie far enough apart do not overlap, so one solve gives them all.
  for (int reach = 16;; reach *= 2) {
    const int sides = std::min(2 * reach + 1, size_);
    std::vector<float> columns(std::size_t{1} * size_ * sides);
    const auto entry = [&](int row, int column) -> float& {
      return columns[std::size_t{1} * row * sides + column % sides];
    };
    for (int i = 0; i < size_; ++i) entry(i, i) = 1;
    solve(columns.data(), sides, 1, sides);
    bool overlaps = false;
    for (int i = reach; sides < size_ && i < size_; ++i)
      overlaps |= std::abs(entry(i, i - reach)) > kNegligible * entry(i, i);
    if (overlaps) continue;

    AxisMap map(size_);
    std::vector<double> row(sides);
    for (int i = 0; i < size_; ++i) {
      const int first = std::clamp(i - reach, 0, size_ - sides);
      for (int k = 0; k < sides; ++k) row[k] = entry(i, first + k);
      map.append(first, row);
    }
    return map;
  }
}

}  // namespace mendfield::linear
