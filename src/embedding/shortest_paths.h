// Dijkstra's algorithm, and the graph of a pixel grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <queue>
#include <span>
#include <vector>

#include "gauss/feature_image.h"

namespace mendfield::embedding {

inline constexpr float kUnreached = std::numeric_limits<float>::infinity();

struct Arc {
  float length;
  std::int32_t to;
};

/// Lowers `distances` to the lengths of the shortest paths from `sources`, whose own distances are set.
/// `graph.for_each_arc(point, visit)` lists a point's arcs. `shortened(from, to)` hears of each improvement.
template <class Graph, class Shortened>
void find_shortest_paths(const Graph& graph, std::span<const std::int32_t> sources,
                         std::span<float> distances, const Shortened& shortened) {
  const auto farther = [](const Arc& a, const Arc& b) { return a.length > b.length; };
  std::priority_queue<Arc, std::vector<Arc>, decltype(farther)> frontier;
  for (const std::int32_t source : sources) frontier.push({distances[source], source});
  while (!frontier.empty()) {
    const Arc path = frontier.top();
    frontier.pop();
    if (path.length > distances[path.to]) continue;
    graph.for_each_arc(path.to, [&](Arc arc) {
      if (path.length + arc.length >= distances[arc.to]) return;
      distances[arc.to] = path.length + arc.length;
      shortened(path.to, arc.to);
      frontier.push({distances[arc.to], arc.to});
    });
  }
}

/// Each pixel is joined to its 8 neighbours, or 26 in a volume, by the distance between their features.
class PixelGraph {
 public:
  PixelGraph(const PointGrid& grid, const Features& features)
      : grid_(grid), features_(gauss::feature_image(grid, features)) {}

  template <class Visit>
  void for_each_arc(std::int32_t point, const Visit& visit) const {
    const int x = point % grid_.width;
    const int y = point / grid_.width % grid_.height;
    const int z = point / grid_.width / grid_.height;
    const float* here = &features_(z * grid_.height + y, x);
    for (int slice = std::max(z - 1, 0); slice < std::min(z + 2, grid_.slices); ++slice) {
      const int top = slice * grid_.height;
      for (int row = top + std::max(y - 1, 0); row < top + std::min(y + 2, grid_.height); ++row) {
        for (int column = std::max(x - 1, 0); column < std::min(x + 2, grid_.width); ++column) {
          const float* there = &features_(row, column);
          float sum = 0;
          for (int k = 0; k < features_.channels(); ++k) sum += (here[k] - there[k]) * (here[k] - there[k]);
          visit(Arc{std::sqrt(sum), row * grid_.width + column});
        }
      }
    }
  }

 private:
  PointGrid grid_;
  Image<float> features_;
};

}  // namespace mendfield::embedding
