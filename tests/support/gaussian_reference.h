// Gaussian filters written straight from their definitions, in double precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "core/random.h"
#include "mendfield/filter.h"

namespace mendfield::test {

/// A row per point.
using Matrix = std::vector<std::vector<double>>;

inline Image<float> random_image(int height, int width, int channels, float high, std::uint64_t seed) {
  Image<float> image(height, width, channels);
  Random random(seed);
  for (float& value : image.elements()) value = random.uniform(0, high);
  return image;
}

inline Matrix rows_of(const Image<float>& image) {
  Matrix rows;
  for (auto at = image.elements().begin(); at != image.elements().end(); at += image.channels()) {
    rows.emplace_back(at, at + image.channels());
  }
  return rows;
}

inline double largest_gap(const Matrix& a, const Matrix& b) {
  double gap = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t c = 0; c < a[i].size(); ++c) {
      const double difference = std::abs(a[i][c] - b.at(i).at(c));
      gap = std::isnan(difference) ? INFINITY : std::max(gap, difference);
    }
  }
  return gap;
}

inline double squared_distance(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

inline Matrix product(const Matrix& a, const Matrix& b) {
  Matrix out(a.size(), std::vector<double>(b[0].size()));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      for (std::size_t c = 0; c < b[j].size(); ++c) out[i][c] += a[i][j] * b[j][c];
    }
  }
  return out;
}

inline Matrix gaussian_matrix(const Matrix& features) {
  Matrix kernel(features.size());
  for (std::size_t i = 0; i < features.size(); ++i) {
    for (const auto& other : features)
      kernel[i].push_back(std::exp(-squared_distance(features[i], other) / 2));
  }
  return kernel;
}

inline Matrix normalized(Matrix kernel, const FilterOptions& options) {
  std::vector<double> sums;
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    if (!options.own_term) kernel[i][i] = 0;
    sums.push_back(std::accumulate(kernel[i].begin(), kernel[i].end(), 0.0));
  }
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    for (std::size_t j = 0; j < kernel.size(); ++j) {
      if (options.normalization == Normalization::before) kernel[i][j] /= sums[j];
      if (options.normalization == Normalization::after) kernel[i][j] /= sums[i];
      if (options.normalization == Normalization::symmetric) kernel[i][j] /= std::sqrt(sums[i] * sums[j]);
    }
  }
  return kernel;
}

/// The corners of the permutohedral simplex round a point, by their coordinates, with their weights.
inline std::map<std::vector<int>, double> simplex_of(const std::vector<double>& point) {
  const int n = static_cast<int>(point.size()) + 1;
  std::vector<double> elevated(n);
  for (int j = 1; j < n; ++j) {
    const double scaled = point[j - 1] * n * std::sqrt(2.0 / 3 / (j * (j + 1)));
    for (int i = 0; i < j; ++i) elevated[i] += scaled;
    elevated[j] -= j * scaled;
  }
  std::vector<int> vertex(n);
  for (int i = 0; i < n; ++i) vertex[i] = n * static_cast<int>(std::lround(elevated[i] / n));
  const auto residual = [&](int i) { return elevated[i] - vertex[i]; };
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, residual);
  while (const int excess = std::accumulate(vertex.begin(), vertex.end(), 0)) {
    vertex[excess > 0 ? order.front() : order.back()] += excess > 0 ? -n : n;
    std::ranges::sort(order, {}, residual);
  }
  std::vector<double> sorted = {residual(order.back()) - n};
  for (const int i : order) sorted.push_back(residual(i));
  std::map<std::vector<int>, double> corners;
  for (int k = 0; k < n; ++k) {
    corners[vertex] = (sorted[k + 1] - sorted[k]) / n;
    for (int i = 0; i < n; ++i) vertex[i] += i == order[k] ? 1 - n : 1;
  }
  return corners;
}

inline Matrix lattice_filter(const Matrix& features, const Matrix& values) {
  const int n = static_cast<int>(features[0].size()) + 1;
  const auto add = [](std::vector<double>& sum, double weight, const std::vector<double>& row) {
    sum.resize(row.size());
    for (std::size_t c = 0; c < row.size(); ++c) sum[c] += weight * row[c];
  };
  std::map<std::vector<int>, std::vector<double>> lattice;
  for (std::size_t i = 0; i < features.size(); ++i) {
    for (const auto& [vertex, weight] : simplex_of(features[i])) add(lattice[vertex], weight, values[i]);
  }
  for (int axis = 0; axis < n; ++axis) {
    const auto before = lattice;
    for (auto& [vertex, row] : lattice) {
      for (const int sign : {-1, 1}) {
        auto neighbour = vertex;
        for (int i = 0; i < n; ++i) neighbour[i] += sign * (i == axis ? n - 1 : -1);
        if (before.contains(neighbour)) add(row, 0.5, before.at(neighbour));
      }
    }
  }
  Matrix out(features.size());
  for (std::size_t i = 0; i < features.size(); ++i) {
    for (const auto& [vertex, weight] : simplex_of(features[i])) {
      add(out[i], weight / (1 + std::pow(2.0, 1 - n)), lattice[vertex]);
    }
  }
  return out;
}

}  // namespace mendfield::test
