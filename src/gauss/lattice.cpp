#include "gauss/lattice.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <utility>

#include "core/check.h"
#include "gauss/simplex.h"

namespace mendfield {
namespace {

constexpr int kSlotsPerTask = 8192;
constexpr int kLookAhead = 12;

/// Numbers the distinct keys of one corner of one tile, and moves them to the front of `keys`.
int number_slots(VertexKey* keys, const Tile& tile, int corner, int corners, std::uint16_t* slots) {
  constexpr unsigned kBits = 14;
  constexpr std::uint16_t kEmpty = 0xFFFF;
  static_assert(1U << kBits > kMaxTilePoints);
  std::array<std::uint16_t, 1U << kBits> table;  // NOLINT(*-member-init)
  table.fill(kEmpty);
  std::uint16_t count = 0;
  for (int i = 0; i < tile.count; ++i) {
    const VertexKey key = keys[i];
    std::size_t at = key.hash(kBits);
    // The key is written as a new slot either way. Then the loop mispredicts only on a collision.
    keys[count] = key;
    while (keys[std::min(table[at], count)] != key) at = (at + 1) % table.size();
    const std::uint16_t slot = std::min(table[at], count);
    slots[corner_index(i, corner, corners)] = table[at] = slot;
    count += static_cast<std::uint16_t>(slot == count);
  }
  for (int i = tile.count; i < tile.padded_count(); ++i) slots[corner_index(i, corner, corners)] = 0;
  return count;
}

/// Fills the lattice's corners, and returns every slot's key.
RawArray<VertexKey> place_points(const Tiling& tiling, const FeatureReader& features,
                                 std::span<const VertexKey> steps, Lattice& lattice) {
  const std::size_t corners = steps.size();
  const std::size_t plane_size = tiling.plane_size();
  Scratch<float> planes(plane_size * features.dimensions());
  Scratch<VertexKey> point_keys(plane_size * corners);
  std::vector<std::vector<VertexKey>> slot_keys(tiling.tiles().size() * corners);
  tiling.parallel([&](const Tile& tile) {
    features.read(tile, planes.mine());
    locate_simplices(planes.mine(), plane_size, tile.padded_count(), steps, point_keys.mine(),
                     &lattice.weights[tile.offset * corners]);
    for (int k = 0; k < lattice.corners; ++k) {
      VertexKey* keys = point_keys.mine() + k * plane_size;
      const int count = number_slots(keys, tile, k, lattice.corners, &lattice.slots[tile.offset * corners]);
      slot_keys[tile.index * corners + k].assign(keys, keys + count);
    }
  });

  lattice.first_slot = {0};
  for (const auto& keys : slot_keys) {
    lattice.first_slot.push_back(lattice.first_slot.back() + static_cast<int>(keys.size()));
  }
  RawArray<VertexKey> keys(lattice.first_slot.back());
  parallel_for(static_cast<int>(slot_keys.size()),
               [&](int i) { std::ranges::copy(slot_keys[i], &keys[lattice.first_slot[i]]); });
  return keys;
}

/// Finds the first slot that has a key. An open-addressing table, filled by all threads at once.
class FirstSlots {
 public:
  static constexpr int kNone = -1;

  /// Also writes each slot's first slot to `first_of_slot`.
  FirstSlots(const VertexKey* keys, int count, int* first_of_slot)
      : keys_(keys), bits_(std::bit_width(2U * count)), table_(std::size_t{1} << bits_) {
    parallel_ranges(std::int64_t{1} << bits_, std::int64_t{16} * kSlotsPerTask,
                    [&](std::int64_t at, std::int64_t end) { std::fill(&table_[at], &table_[end], kNone); });
    parallel_ranges(count, kSlotsPerTask, [&](std::int64_t slot, std::int64_t end) {
      for (; slot < end; ++slot) {
        prefetch(keys[std::min(slot + kLookAhead, end - 1)]);
        first_of_slot[slot] = static_cast<int>(insert(static_cast<int>(slot)));
      }
    });
    parallel_ranges(count, kSlotsPerTask, [&](std::int64_t slot, std::int64_t end) {
      for (; slot < end; ++slot) first_of_slot[slot] = table_[first_of_slot[slot]];
    });
  }

  void prefetch(VertexKey key) const { __builtin_prefetch(&table_[key.hash(bits_)]); }

  [[nodiscard]] int find(VertexKey key) const {
    std::size_t at = key.hash(bits_);
    while (table_[at] != kNone && keys_[table_[at]] != key) at = after(at);
    return table_[at];
  }

 private:
  [[nodiscard]] std::size_t after(std::size_t at) const { return (at + 1) & ((std::size_t{1} << bits_) - 1); }

  /// Returns the key's place in the table. The least slot wins it, whichever thread comes first.
  std::size_t insert(int slot) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    for (std::size_t at = keys_[slot].hash(bits_);; at = after(at)) {
      const std::atomic_ref entry(table_[at]);
      int held = entry.load(kRelaxed);
      while (held == kNone || keys_[held] == keys_[slot]) {
        if ((held != kNone && held < slot) || entry.compare_exchange_weak(held, slot, kRelaxed)) return at;
      }
    }
  }

  const VertexKey* keys_;
  unsigned bits_;
  RawArray<int> table_;
};

/// Turns each slot's first slot, in `vertex_of_slot`, into its vertex. Returns each vertex's first slot.
RawArray<int> number_vertices(Lattice& lattice) {
  const int slot_count = lattice.first_slot.back();
  RawArray<int> first_of_vertex(slot_count);
  int count = 0;
  for (int slot = 0; slot < slot_count; ++slot) {
    const int first = std::exchange(lattice.vertex_of_slot[slot], count);
    lattice.vertex_of_slot[slot] = lattice.vertex_of_slot[first];
    first_of_vertex[count] = slot;
    count += static_cast<int>(first == slot);
  }
  lattice.vertex_count = count;
  return first_of_vertex;
}

void assign_rows(Lattice& lattice) {
  const std::span vertices(lattice.vertex_of_slot.data(), lattice.first_slot.back());
  std::vector<int> next_row(lattice.vertex_count);
  for (const int vertex : vertices) ++next_row[vertex];
  lattice.row_count = lattice.vertex_count;
  for (int vertex = 0; vertex < lattice.vertex_count; ++vertex) {
    const int parts = std::exchange(next_row[vertex], vertex);
    if (parts == 1) continue;
    next_row[vertex] = lattice.row_count;
    lattice.shared.push_back({vertex, lattice.row_count, lattice.row_count + parts});
    lattice.row_count += parts;
  }
  lattice.row_of_slot = RawArray<int>(vertices.size());
  for (std::size_t slot = 0; slot < vertices.size(); ++slot) {
    lattice.row_of_slot[slot] = next_row[vertices[slot]]++;
  }
}

/// `next` is each vertex's neighbour along one axis, or -1.
std::vector<Link> link_chains(std::span<const int> next) {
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
  std::vector<Link> links;
  links.reserve(link_count);
  for (int vertex : std::span(heads.data(), head_count)) {
    for (; next[vertex] >= 0; vertex = next[vertex]) links.push_back(2U * vertex + 1);
    links.push_back(2U * vertex);
  }
  return links;
}

}  // namespace

Lattice::Lattice(const Tiling& tiling, const FeatureReader& features) : corners(features.dimensions() + 1) {
  constexpr std::size_t kMostCorners = std::size_t{1} << 29U;
  const std::size_t corner_count = tiling.padded_count() * corners;
  require(corner_count <= kMostCorners,
          "{} points of {} features have {} simplex corners, and the limit is {}",
          tiling.grid().point_count(), corners - 1, corner_count, kMostCorners);
  slots = RawArray<std::uint16_t>(corner_count);
  weights = RawArray<float>(corner_count);
  const auto steps = axis_steps(features.dimensions());
  const auto keys = place_points(tiling, features, steps, *this);
  for (const Tile& tile : tiling.tiles()) most_slots = std::max(most_slots, corners_of(tile).slot_count());

  vertex_of_slot = RawArray<int>(first_slot.back());
  const FirstSlots first_slots(keys.data(), first_slot.back(), vertex_of_slot.data());
  const auto first_of_vertex = number_vertices(*this);

  chains.resize(corners);
  parallel_for(corners + 1, [&](int axis) {
    if (axis == corners) return assign_rows(*this);
    RawArray<int> next(vertex_count);
    parallel_ranges(vertex_count, kSlotsPerTask, [&](std::int64_t vertex, std::int64_t end) {
      for (; vertex < end; ++vertex) {
        first_slots.prefetch(keys[first_of_vertex[std::min(vertex + kLookAhead, end - 1)]] + steps[axis]);
        const int slot = first_slots.find(keys[first_of_vertex[vertex]] + steps[axis]);
        next[vertex] = slot == FirstSlots::kNone ? -1 : vertex_of_slot[slot];
      }
    });
    chains[axis] = link_chains(std::span(next.data(), vertex_count));
  });
}

float Lattice::gain() const { return 1 / (1 + std::ldexp(1.0F, 1 - corners)); }

}  // namespace mendfield
