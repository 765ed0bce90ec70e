// Turns dissimilarities into points whose Euclidean distances match them, so that a Gaussian kernel on the
// points is a kernel on the dissimilarity: classical MDS, landmark MDS and landmark Isomap (de Silva and
// Tenenbaum, 2002).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/filter.h"

namespace mendfield {

struct EmbedOptions {
  /// By default the fewest, up to 16, that hold the share `explained` of the positive eigenvalues.
  std::optional<int> dimensions{};
  double explained = 0.99;
  /// How many are drawn at random. With as many as points this is classical MDS. By default every point
  /// if there are at most 256, and otherwise 80.
  std::optional<int> landmarks{};
  /// The landmarks themselves, in place of a draw.
  std::vector<std::int64_t> landmark_points{};
  /// Whether the dissimilarities are squared distances already. For `embed` only.
  bool squared = false;
  RunOptions run{};
};

struct Embedding {
  /// A channel per dimension, over `PointGrid{1, count}` or the image's grid. It fits `Features::values`.
  Image<float> features;
  std::vector<std::int64_t> landmarks;
  /// Of the landmarks' Gram matrix, largest first.
  std::vector<double> eigenvalues;
  /// The negative eigenvalues' share of the absolute sum: 0 if the dissimilarity is Euclidean.
  double negative_share = 0;
  /// sqrt(sum of (target - embedded)^2 / sum of target^2), over the distances from landmarks to all points.
  double stress = 0;
  Summary summary;
};

/// Writes out[k] = the dissimilarity of the point `from` and the point `to[k]`. It is called on the caller's
/// thread, and only with landmarks as `from`.
using Dissimilarity =
    std::function<void(std::int64_t from, std::span<const std::int64_t> to, std::span<float> out)>;

/// Time is O(count landmarks dimensions), and memory beyond the result does not grow with `count`. Where the
/// two directions between landmarks differ, the smaller counts.
Embedding embed(std::int64_t count, const Dissimilarity& dissimilarity, const EmbedOptions& options = {});
/// From a square matrix.
Embedding embed(const ImageView& matrix, const EmbedOptions& options = {});

/// An undirected edge.
struct Edge {
  std::int32_t from = 0;
  std::int32_t to = 0;
  float length = 0;
};

/// Embeds the lengths of shortest paths through a connected graph, in O(count landmarks) memory.
Embedding isomap(std::int64_t count, std::span<const Edge> edges, const EmbedOptions& options = {});

/// Embeds geodesic distances between pixels. Each pixel is joined to its 8 neighbours, or 26 in a volume,
/// by an edge whose length is the distance between their features.
Embedding isomap(const PointGrid& grid, const Features& features, const EmbedOptions& options = {});

}  // namespace mendfield
