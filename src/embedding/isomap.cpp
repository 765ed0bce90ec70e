#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

#include "core/check.h"
#include "core/parallel.h"
#include "embedding/embed.h"
#include "gauss/features.h"
#include "gauss/raw_array.h"

namespace mendfield {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();

class Graph {
 public:
  Graph(std::int64_t count, std::span<const Edge> edges) : first_arc_(count + 1), arcs_(2 * edges.size()) {
    for (const auto& [from, to, length] : edges) {
      require(std::min(from, to) >= 0 && std::max(from, to) < count,
              "the edge from {} to {} leaves the {} points", from, to, count);
      require(length >= 0 && length < kUnreached, "the edge from {} to {} has the length {}", from, to,
              length);
      ++first_arc_[from];
      ++first_arc_[to];
    }
    std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
    for (const auto& [from, to, length] : edges) {
      arcs_[--first_arc_[from]] = {length, to};
      arcs_[--first_arc_[to]] = {length, from};
    }
  }

  /// Dijkstra's algorithm.
  [[nodiscard]] std::vector<float> distances_from(std::int64_t source) const {
    std::vector<float> distances(first_arc_.size() - 1, kUnreached);
    const auto farther = [](const Arc& a, const Arc& b) { return a.length > b.length; };
    std::priority_queue<Arc, std::vector<Arc>, decltype(farther)> frontier;
    frontier.push({0, static_cast<std::int32_t>(source)});
    distances[source] = 0;
    while (!frontier.empty()) {
      const auto [distance, point] = frontier.top();
      frontier.pop();
      if (distance > distances[point]) continue;
      for (std::size_t arc = first_arc_[point]; arc < first_arc_[point + 1]; ++arc) {
        const auto [length, to] = arcs_[arc];
        if (distance + length >= distances[to]) continue;
        distances[to] = distance + length;
        frontier.push({distances[to], to});
      }
    }
    return distances;
  }

 private:
  struct Arc {
    float length;
    std::int32_t to;
  };
  std::vector<std::size_t> first_arc_;
  std::vector<Arc> arcs_;
};

void embed_graph(Job& job, const PointGrid& grid, std::span<const Edge> edges, const EmbedOptions& options,
                 Embedding& result) {
  require(!options.squared, "isomap takes the lengths of edges, not their squares");
  const Graph graph(grid.point_count(), edges);
  const int landmarks = static_cast<int>(result.landmarks.size());
  std::vector<std::vector<float>> distances(landmarks);
  for (int first = 0, batch = 4 * thread_count(); first < landmarks; first += batch) {
    job.report("shortest paths", first, landmarks);
    parallel_for(std::min(batch, landmarks - first),
                 [&](int a) { distances[first + a] = graph.distances_from(result.landmarks[first + a]); });
    const auto unreached = std::ranges::find(distances[first], kUnreached);
    require(unreached == distances[first].end(), "the graph is not connected: no path joins points {} and {}",
            result.landmarks[first], unreached - distances[first].begin());
  }
  job.lap("shortest paths");
  const auto look_up = [&](std::int64_t a, std::span<const std::int64_t> to, std::span<float> out) {
    std::ranges::transform(to, out.begin(), [&row = distances[a]](std::int64_t point) { return row[point]; });
  };
  embed_by_landmarks(job, grid, look_up, options, result);
}

Image<float> read_features(const Tiling& tiling, const Features& features) {
  const FeatureReader reader(tiling, features);
  Image<float> all(tiling.grid().rows(), tiling.grid().width, reader.dimensions());
  Scratch<float> scratch(tiling.plane_size() * reader.dimensions());
  tiling.parallel([&](const Tile& tile) {
    float* planes = scratch.mine();
    reader.read(tile, planes);
    tiling.for_each_row(tile, [&](int row, int at) {
      for (int k = 0; k < all.channels(); ++k) {
        for (int x = 0; x < tile.width; ++x)
          all(row, tile.x + x, k) = planes[k * tiling.plane_size() + at + x];
      }
    });
  });
  return all;
}

std::vector<Edge> neighbour_edges(const PointGrid& grid, const Image<float>& features) {
  const auto distance = [&](const float* a, const float* b) {
    float sum = 0;
    for (int k = 0; k < features.channels(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
    return std::sqrt(sum);
  };
  std::vector<Edge> edges;
  // Of the 27 offsets in a cube, those after the centre name each pair of neighbours once.
  for (int offset = 14; offset < 27; ++offset) {
    const int dz = offset / 9 - 1;
    const int dy = offset / 3 % 3 - 1;
    const int dx = offset % 3 - 1;
    for (int row = 0; row < grid.rows() - dz * grid.height; ++row) {
      const int y = row % grid.height + dy;
      if (y < 0 || y >= grid.height) continue;
      const int other = row + dz * grid.height + dy;
      for (int x = std::max(0, -dx); x < std::min(grid.width, grid.width - dx); ++x) {
        edges.push_back({row * grid.width + x, other * grid.width + x + dx,
                         distance(&features(row, x), &features(other, x + dx))});
      }
    }
  }
  return edges;
}

}  // namespace

Embedding isomap(std::int64_t count, std::span<const Edge> edges, const EmbedOptions& options) {
  Embedding result;
  Job::run(options.run, result.summary, [&](Job& job) {
    result.landmarks = choose_landmarks(job, count, options);
    embed_graph(job, {1, static_cast<int>(count)}, edges, options, result);
  });
  return result;
}

Embedding isomap(const PointGrid& grid, const Features& features, const EmbedOptions& options) {
  Embedding result;
  Job::run(options.run, result.summary, [&](Job& job) {
    const Tiling tiling(grid);
    result.landmarks = choose_landmarks(job, grid.point_count(), options);
    embed_graph(job, grid, neighbour_edges(grid, read_features(tiling, features)), options, result);
  });
  return result;
}

}  // namespace mendfield
