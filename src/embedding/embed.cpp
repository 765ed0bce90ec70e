#include "embedding/embed.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "compute/parallel.h"
#include "core/check.h"
#include "core/elements.h"
#include "core/random.h"
#include "embedding/landmark_map.h"

namespace mendfield::embedding {
namespace {

/// Floyd's sampling, whose memory does not grow with `count`.
std::vector<std::int64_t> draw_distinct(int count, int wanted, Random random) {
  std::set<std::int64_t> drawn;
  for (int top = count - wanted; top < count; ++top) {
    if (!drawn.insert(random.below(top + 1)).second) drawn.insert(top);
  }
  return {drawn.begin(), drawn.end()};
}

/// Row a of `out` becomes the squared distances from landmark a to `points`.
void read_squared(const Dissimilarity& dissimilarity, std::span<const std::int64_t> landmarks,
                  std::span<const std::int64_t> points, bool squared, std::size_t stride, float* out) {
  // Sums of squares must stay within single precision.
  const float largest = squared ? 1e30F : 1e15F;
  const auto invalid = [largest](float value) { return static_cast<int>(!(value >= 0)) + (value > largest); };
  for (std::size_t a = 0; a < landmarks.size(); ++a) {
    const std::span row(out + a * stride, points.size());
    dissimilarity(static_cast<std::int64_t>(a), points, row);
    int invalid_count = 0;
    for (const float value : row) invalid_count += invalid(value);
    if (invalid_count > 0) {
      const auto bad = std::ranges::find_if(row, invalid);
      refuse("the dissimilarity of points {} and {} is {}, and must be in [0, {:g}]", landmarks[a],
             points[bad - row.begin()], *bad, largest);
    }
    if (squared) continue;
    for (float& value : row) value *= value;
  }
}

struct StressSums {
  double error = 0;
  double total = 0;
};

/// `squared` is as in LandmarkMap::place, and `anchors` are the landmarks' own features.
StressSums measure_stress(const float* squared, std::size_t stride, std::size_t count, const float* features,
                          std::span<const float> anchors, std::size_t dimensions) {
  std::vector<float> planes(dimensions * count);
  for (std::size_t j = 0; j < count; ++j) {
    for (std::size_t k = 0; k < dimensions; ++k) planes[k * count + j] = features[j * dimensions + k];
  }
  std::vector<float> embedded(count);
  std::vector<float> errors(count);
  std::vector<float> totals(count);
  for (std::size_t a = 0; a < anchors.size() / dimensions; ++a, squared += stride) {
    std::ranges::fill(embedded, 0.0F);
    for (std::size_t k = 0; k < dimensions; ++k) {
      const float anchor = anchors[a * dimensions + k];
      const float* plane = &planes[k * count];
      for (std::size_t j = 0; j < count; ++j) embedded[j] += (plane[j] - anchor) * (plane[j] - anchor);
    }
    for (std::size_t j = 0; j < count; ++j) {
      const float error = std::sqrt(squared[j]) - std::sqrt(embedded[j]);
      errors[j] += error * error;
      totals[j] += squared[j];
    }
  }
  return {std::accumulate(errors.begin(), errors.end(), 0.0),
          std::accumulate(totals.begin(), totals.end(), 0.0)};
}

double negative_share(std::span<const double> eigenvalues) {
  double negative = 0;
  double all = 0;
  for (const double value : eigenvalues) {
    negative += std::max(-value, 0.0);
    all += std::abs(value);
  }
  return all > 0 ? negative / all : 0;
}

}  // namespace

std::vector<std::int64_t> choose_landmarks(const Job& job, std::int64_t count, const EmbedOptions& options) {
  // The eigendecomposition takes time cubic in the landmarks.
  constexpr int kMostLandmarks = 4096;
  constexpr int kMostForClassical = 256;
  constexpr int kUsualLandmarks = 80;
  require_size("the set of points", 1, count);
  require(options.explained > 0 && options.explained <= 1, "explained is {}, and must be in (0, 1]",
          options.explained);
  const auto& given = options.landmark_points;
  const std::int64_t wanted =
      given.empty()
          ? std::min<std::int64_t>(
                count, options.landmarks.value_or(count <= kMostForClassical ? count : kUsualLandmarks))
          : std::ssize(given);
  require(wanted >= 1 && wanted <= kMostLandmarks, "there are {} landmarks, and there must be 1 to {}",
          wanted, kMostLandmarks);
  if (options.dimensions) {
    require(*options.dimensions >= 1, "dimensions is {}, and must be positive", *options.dimensions);
    require(*options.dimensions < wanted, "{} dimensions need more than {} landmarks", *options.dimensions,
            wanted);
  }
  for (const std::int64_t point : given) {
    require(point >= 0 && point < count, "landmark {} is not one of the {} points", point, count);
  }
  if (!given.empty()) return given;
  return draw_distinct(static_cast<int>(count), static_cast<int>(wanted), Random(job.seed()));
}

void embed_by_landmarks(Job& job, const PointGrid& grid, const Dissimilarity& dissimilarity,
                        const EmbedOptions& options, Embedding& result) {
  const std::size_t landmarks = result.landmarks.size();
  std::vector<float> squared(landmarks * landmarks);
  read_squared(dissimilarity, result.landmarks, result.landmarks, options.squared, landmarks, squared.data());
  const LandmarkMap map(squared, static_cast<int>(landmarks), options.dimensions, options.explained);
  const std::size_t dimensions = map.dimensions();
  std::vector<float> anchors(landmarks * dimensions);
  map.place(squared.data(), landmarks, landmarks, anchors.data());
  job.lap("landmarks");

  // No power of two, so that the landmarks' rows do not share cache sets.
  constexpr std::int64_t kPointsPerTask = 528;
  constexpr std::int64_t kTasksPerChunk = 15;
  const std::int64_t count = grid.point_count();
  const std::int64_t chunk = std::min(count, kPointsPerTask * kTasksPerChunk);
  squared.resize(landmarks * chunk);
  result.features.assign(grid.rows(), grid.width, map.dimensions());
  std::vector<std::int64_t> points;
  std::vector<StressSums> sums(kTasksPerChunk);
  for (std::int64_t first = 0; first < count; first += chunk) {
    job.report("embedding", first, count);
    points.resize(std::min(chunk, count - first));
    std::iota(points.begin(), points.end(), first);
    read_squared(dissimilarity, result.landmarks, points, options.squared, chunk, squared.data());
    job.lap("dissimilarities");
    parallel_ranges(std::ssize(points), kPointsPerTask, [&](std::int64_t begin, std::int64_t end) {
      float* features = result.features.row(0) + (first + begin) * dimensions;
      map.place(&squared[begin], chunk, end - begin, features);
      const auto [error, total] =
          measure_stress(&squared[begin], chunk, end - begin, features, anchors, dimensions);
      sums[begin / kPointsPerTask].error += error;
      sums[begin / kPointsPerTask].total += total;
    });
    job.lap("placing");
  }

  StressSums all;
  for (const auto [error, total] : sums) all = {all.error + error, all.total + total};
  result.stress = all.total > 0 ? std::sqrt(all.error / all.total) : 0;
  result.eigenvalues = map.eigenvalues();
  result.negative_share = negative_share(result.eigenvalues);
  job.set_figure("landmarks", static_cast<double>(landmarks));
  job.set_figure("dimensions", map.dimensions());
  job.set_figure("stress", result.stress);
  job.set_figure("negative_share", result.negative_share);
}

}  // namespace mendfield::embedding

namespace mendfield {

Embedding embed(std::int64_t count, const Dissimilarity& dissimilarity, const EmbedOptions& options) {
  require(static_cast<bool>(dissimilarity), "the dissimilarity is an empty function");
  Embedding result;
  Job::run(options.run, result.summary, [&](Job& job) {
    result.landmarks = embedding::choose_landmarks(job, count, options);
    const auto from_landmark = [&](std::int64_t a, std::span<const std::int64_t> to, std::span<float> out) {
      dissimilarity(result.landmarks[a], to, out);
    };
    embedding::embed_by_landmarks(job, {1, static_cast<int>(count)}, from_landmark, options, result);
  });
  return result;
}

Embedding embed(const ImageView& matrix, const EmbedOptions& options) {
  require(matrix.height == matrix.width && matrix.channels == 1,
          "the dissimilarities are {} x {} x {}, and must be a square matrix", matrix.height, matrix.width,
          matrix.channels);
  // The matrix may hold more entries than an image may: only the landmarks' rows are read.
  ImageView first_row = matrix;
  first_row.height = 1;
  require_image("the matrix of dissimilarities", first_row);
  const auto read = [&](std::int64_t from, std::span<const std::int64_t> to, std::span<float> out) {
    const auto* row = static_cast<const std::byte*>(matrix.data) + from * matrix.row_stride;
    for (std::size_t k = 0; k < to.size(); ++k) {
      read_elements(row + to[k] * matrix.pixel_stride, matrix.type, 0, 1, &out[k]);
    }
  };
  return embed(matrix.width, read, options);
}

}  // namespace mendfield
