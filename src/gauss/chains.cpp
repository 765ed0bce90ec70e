#include "gauss/chains.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace mendfield {
namespace {

/// `next` is each vertex's neighbour along one axis, or -1. `part_of(vertex)` names a chain's part by its
/// head.
template <class PartOf>
Chains link_chains(std::span<const int> next, int parts, const PartOf& part_of) {
  // Index 0 takes the writes of vertices that have no neighbour.
  std::vector<std::uint8_t> follows(next.size() + 1);
  for (const int vertex : next) follows[vertex + 1] = 1;
  RawArray<int> heads(next.size());
  std::size_t head_count = 0;
  std::size_t link_count = 0;
  for (std::size_t vertex = 0; vertex < next.size(); ++vertex) {
    const unsigned leads = next[vertex] >= 0 ? 1 : 0;
    heads[head_count] = static_cast<int>(vertex);
    head_count += leads & (follows[vertex + 1] ^ 1U);
    link_count += leads | follows[vertex + 1];
  }

  std::vector<int> end_head(parts + 1);
  for (const int head : std::span(heads.data(), head_count)) ++end_head[part_of(head) + 1];
  std::partial_sum(end_head.begin(), end_head.end(), end_head.begin());
  RawArray<int> sorted(head_count);
  for (const int head : std::span(heads.data(), head_count)) sorted[end_head[part_of(head)]++] = head;

  // Most chains are short, so a loop per chain would mispredict at each. This one has no branch.
  Chains chains{RawArray<Link>(link_count), {0}};
  int link = 0;
  for (int part = 0, head = 0; part < parts; ++part) {
    for (int vertex = -1; head < end_head[part];) {
      const int ended = vertex >> 31;
      vertex = (sorted[head] & ended) | (vertex & ~ended);
      const int leads = next[vertex] >= 0 ? 1 : 0;
      chains.links[link++] = 2U * vertex + leads;
      vertex = next[vertex];
      head += 1 - leads;
    }
    chains.first_link.push_back(link);
  }
  return chains;
}

/// Each vertex's place in a patch, or -1.
class Places {
 public:
  Places(int first_new, int end_new) : first_new_(first_new), new_(end_new - first_new, -1) {}

  int& operator[](int vertex) {
    const auto offset = static_cast<std::size_t>(vertex - first_new_);
    return offset < new_.size() ? new_[offset] : others_.try_emplace(vertex, -1).first->second;
  }

 private:
  int first_new_;
  std::vector<int> new_;
  std::unordered_map<int, int> others_;
};

}  // namespace

void Neighbours::add_previous() {
  previous.resize(next.size());
  parallel_for(static_cast<int>(next.size()), [&](int axis) {
    previous[axis] = RawArray<int>(vertex_count);
    std::fill_n(previous[axis].data(), vertex_count, -1);
    for (int vertex = 0; vertex < vertex_count; ++vertex) {
      if (next[axis][vertex] >= 0) previous[axis][next[axis][vertex]] = vertex;
    }
  });
}

std::vector<BlurStage> plan_stages(const Neighbours& neighbours, const VertexKey* keys) {
  constexpr unsigned kVerticesPerPart = 2048;
  const int axes = static_cast<int>(neighbours.next.size());
  const std::uint64_t count = neighbours.vertex_count;
  const int parts = static_cast<int>(std::min<std::uint64_t>(count / kVerticesPerPart + 1, kFamilyCount));
  std::vector<Chains> all(axes);
  parallel_for(axes, [&](int axis) {
    const std::span next(neighbours.next[axis].data(), count);
    if (!has_families(axes)) {
      all[axis] = link_chains(next, parts, [&](int head) { return head / (count / parts + 1); });
      return;
    }
    const bool early = axis < early_axes(axes);
    all[axis] =
        link_chains(next, parts, [&](int head) { return keys[head].family(early) * parts / kFamilyCount; });
  });

  std::vector<BlurStage> stages;
  for (int axis = 0; axis < axes; ++axis) {
    if (!has_families(axes) || axis == 0 || axis == early_axes(axes)) stages.emplace_back();
    stages.back().push_back(std::move(all[axis]));
  }
  return stages;
}

void plan_patch_blur(const Neighbours& neighbours, int first_new, int end_new, Patch& patch) {
  std::vector<int>& vertices = patch.vertices;
  Places places(first_new, end_new);
  for (std::size_t i = 0; i < vertices.size(); ++i) places[vertices[i]] = static_cast<int>(i);
  // Each axis, from the last to the first, needs the neighbours of what the later ones need.
  for (std::size_t axis = neighbours.next.size(); axis-- > 0;) {
    for (std::size_t i = 0, needed = vertices.size(); i < needed; ++i) {
      for (const int other : {neighbours.next[axis][vertices[i]], neighbours.previous[axis][vertices[i]]}) {
        if (other < 0 || places[other] >= 0) continue;
        places[other] = static_cast<int>(vertices.size());
        vertices.push_back(other);
      }
    }
  }
  vertices.shrink_to_fit();
  std::vector<int> next(vertices.size());
  for (const RawArray<int>& along : neighbours.next) {
    std::ranges::transform(vertices, next.begin(),
                           [&](int vertex) { return along[vertex] < 0 ? -1 : places[along[vertex]]; });
    patch.chains.push_back(link_chains(next, 1, [](int /*head*/) { return 0; }));
  }
}

}  // namespace mendfield
