#include <algorithm>
#include <numeric>

#include "compute/parallel.h"
#include "core/check.h"
#include "embedding/embed.h"
#include "embedding/shortest_paths.h"

namespace mendfield {
namespace {

class SparseGraph {
 public:
  SparseGraph(std::int64_t count, std::span<const Edge> edges)
      : first_arc_(count + 1), arcs_(2 * edges.size()) {
    for (const auto& [from, to, length] : edges) {
      require(std::min(from, to) >= 0 && std::max(from, to) < count,
              "the edge from {} to {} leaves the {} points", from, to, count);
      require(length >= 0 && length < embedding::kUnreached, "the edge from {} to {} has the length {}", from,
              to, length);
      ++first_arc_[from];
      ++first_arc_[to];
    }
    std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
    for (const auto& [from, to, length] : edges) {
      arcs_[--first_arc_[from]] = {length, to};
      arcs_[--first_arc_[to]] = {length, from};
    }
  }

  template <class Visit>
  void for_each_arc(std::int32_t point, const Visit& visit) const {
    for (std::size_t arc = first_arc_[point]; arc < first_arc_[point + 1]; ++arc) visit(arcs_[arc]);
  }

 private:
  std::vector<std::size_t> first_arc_;
  std::vector<embedding::Arc> arcs_;
};

template <class Graph>
void embed_graph(Job& job, const PointGrid& grid, const Graph& graph, const EmbedOptions& options,
                 Embedding& result) {
  require(!options.squared, "isomap takes the lengths of edges, not their squares");
  const int landmarks = static_cast<int>(result.landmarks.size());
  std::vector<std::vector<float>> distances(landmarks);
  for (int first = 0, batch = 4 * thread_count(); first < landmarks; first += batch) {
    job.report("shortest paths", first, landmarks);
    parallel_for(std::min(batch, landmarks - first), [&](int i) {
      const auto source = static_cast<std::int32_t>(result.landmarks[first + i]);
      auto& row = distances[first + i];
      row.assign(grid.point_count(), embedding::kUnreached);
      row[source] = 0;
      embedding::find_shortest_paths(graph, {&source, 1}, row, [](int /*from*/, int /*to*/) {});
    });
    const auto unreached = std::ranges::find(distances[first], embedding::kUnreached);
    require(unreached == distances[first].end(), "the graph is not connected: no path joins points {} and {}",
            result.landmarks[first], unreached - distances[first].begin());
  }
  job.lap("shortest paths");
  const auto look_up = [&](std::int64_t a, std::span<const std::int64_t> to, std::span<float> out) {
    std::ranges::transform(to, out.begin(), [&row = distances[a]](std::int64_t point) { return row[point]; });
  };
  embedding::embed_by_landmarks(job, grid, look_up, options, result);
}

}  // namespace

Embedding isomap(std::int64_t count, std::span<const Edge> edges, const EmbedOptions& options) {
  Embedding result;
  Job::run(options.run, result.summary, [&](Job& job) {
    result.landmarks = embedding::choose_landmarks(job, count, options);
    embed_graph(job, {1, static_cast<int>(count)}, SparseGraph(count, edges), options, result);
  });
  return result;
}

Embedding isomap(const PointGrid& grid, const Features& features, const EmbedOptions& options) {
  Embedding result;
  Job::run(options.run, result.summary, [&](Job& job) {
    const embedding::PixelGraph graph(grid, features);
    result.landmarks = embedding::choose_landmarks(job, grid.point_count(), options);
    embed_graph(job, grid, graph, options, result);
  });
  return result;
}

}  // namespace mendfield
