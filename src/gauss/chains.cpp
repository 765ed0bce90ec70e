#include "gauss/chains.h"

#include <algorithm>
#include <array>
#include <memory>

#include "compute/parallel.h"

namespace mendfield::gauss {
namespace {

/// `next` is each vertex's neighbour along one axis, or -1.
Chains link_chains(std::span<const int> next, std::size_t chains_per_part) {
  // Index 0 takes the writes of vertices that have no neighbour.
  std::vector<std::uint8_t> follows(next.size() + 1);
  for (const int vertex : next) follows[vertex + 1] = 1;
  Buffer<int> heads(next.size());
  std::size_t head_count = 0;
  std::size_t link_count = 0;
  for (std::size_t vertex = 0; vertex < next.size(); ++vertex) {
    const unsigned leads = next[vertex] >= 0 ? 1 : 0;
    heads[head_count] = static_cast<int>(vertex);
    head_count += leads & (follows[vertex + 1] ^ 1U);
    link_count += leads | follows[vertex + 1];
  }

  // Most chains are short, so a loop per chain would mispredict at each. This one has no branch.
  Chains chains{Buffer<Link>(link_count), {0}};
  Link* const links = chains.links.data();
  int link = 0;
  for (std::size_t head = 0; head < head_count;) {
    const std::size_t end = head + std::min(chains_per_part, head_count - head);
    for (int vertex = -1; head < end;) {
      const int ended = vertex >> 31;
      vertex = (heads[head] & ended) | (vertex & ~ended);
      const int following = next[vertex];
      const int leads = following >= 0 ? 1 : 0;
      links[link++] = 2U * vertex + leads;
      vertex = following;
      head += 1 - leads;
    }
    chains.first_link.push_back(link);
  }
  return chains;
}

/// Each vertex's place in a patch, or -1. A patch's vertices lie in few pages, and only those get memory.
class Places {
 public:
  explicit Places(int vertex_count) : pages_(vertex_count / kPageSize + 1) {}

  int& operator[](unsigned vertex) {
    std::unique_ptr<Page>& page = pages_[vertex / kPageSize];
    if (!page) [[unlikely]] {
      page = std::make_unique_for_overwrite<Page>();
      page->fill(-1);
    }
    return (*page)[vertex % kPageSize];
  }

 private:
  static constexpr unsigned kPageSize = 2048;
  using Page = std::array<int, kPageSize>;

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace

void Neighbours::add_previous() {
  previous.resize(next.size());
  parallel_for(static_cast<int>(next.size()), [&](int axis) {
    previous[axis] = Buffer<int>(vertex_count);
    std::fill_n(previous[axis].data(), vertex_count, -1);
    for (int vertex = 0; vertex < vertex_count; ++vertex) {
      if (next[axis][vertex] >= 0) previous[axis][next[axis][vertex]] = vertex;
    }
  });
}

Chains plan_blur(const Neighbours& neighbours, int axis) {
  constexpr std::size_t kChainsPerPart = 1024;
  return link_chains(std::span(neighbours.next[axis].data(), neighbours.vertex_count), kChainsPerPart);
}

void plan_patch_blur(const Neighbours& neighbours, Patch& patch) {
  std::vector<int>& vertices = patch.vertices;
  Places places(neighbours.vertex_count);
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
  for (const Buffer<int>& along : neighbours.next) {
    std::ranges::transform(vertices, next.begin(),
                           [&](int vertex) { return along[vertex] < 0 ? -1 : places[along[vertex]]; });
    patch.chains.push_back(link_chains(next, next.size()));
  }
}

}  // namespace mendfield::gauss
