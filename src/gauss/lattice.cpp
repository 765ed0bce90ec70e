#include "gauss/lattice.h"

#include "compute/scratch.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "gauss/simplex.h"

namespace mendfield::gauss {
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
Buffer<VertexKey> place_points(const Tiling& tiling, const FeatureReader& features,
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
  Buffer<VertexKey> keys(lattice.first_slot.back());
  parallel_for(static_cast<int>(slot_keys.size()),
               [&](int i) { std::ranges::copy(slot_keys[i], &keys[lattice.first_slot[i]]); });
  return keys;
}

/// Where a search for a key starts. Each family has a stretch of the table to itself. A tile uses few of
/// them, so they stay in its core's cache.
class TableLayout {
 public:
  explicit TableLayout(std::span<const VertexKey> keys) {
    constexpr std::uint32_t kEntriesPerKey = 3;
    for (const VertexKey key : keys) stretches_[key.family()].length += kEntriesPerKey;
    for (Stretch& stretch : stretches_) stretch.first = std::exchange(size_, size_ + stretch.length);
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint32_t home(VertexKey key) const {
    const auto [first, length] = stretches_[key.family()];
    return first + static_cast<std::uint32_t>(key.hash(32) * length >> 32U);
  }
  /// A search may run on past its stretch, and round the end.
  [[nodiscard]] std::uint32_t after(std::uint32_t at) const { return at + 1 == size_ ? 0 : at + 1; }

 private:
  /// A few spare entries end the searches in a family that has no vertex.
  struct Stretch {
    std::uint32_t first = 0;
    std::uint32_t length = 4;
  };

  std::array<Stretch, kFamilyCount> stretches_;
  std::uint32_t size_ = 0;
};

/// Numbers the distinct keys of all slots in the order of their first slots: the vertices. It is an
/// open-addressing table, which all threads fill at once.
class VertexTable {
 public:
  VertexTable(const VertexKey* slot_keys, int slot_count, int* vertex_of_slot)
      : layout_({slot_keys, slot_keys + slot_count}), table_(layout_.size()), keys_(slot_count + 1) {
    const auto for_each_entry = [&](const auto& update) {
      parallel_ranges(layout_.size(), std::int64_t{8} * kSlotsPerTask,
                      [&](std::int64_t at, std::int64_t end) {
                        for (int& entry : std::span(&table_[at], &table_[end])) update(entry);
                      });
    };
    for_each_entry([](int& entry) { entry = -1; });
    // `vertex_of_slot` holds first each slot's place in the table, then its key's first slot.
    parallel_ranges(slot_count, kSlotsPerTask, [&](std::int64_t slot, std::int64_t end) {
      for (; slot < end; ++slot) {
        __builtin_prefetch(&table_[layout_.home(slot_keys[std::min(slot + kLookAhead, end - 1)])]);
        vertex_of_slot[slot] = static_cast<int>(insert(slot_keys, static_cast<int>(slot)));
      }
    });
    parallel_ranges(slot_count, kSlotsPerTask, [&](std::int64_t slot, std::int64_t end) {
      for (; slot < end; ++slot) vertex_of_slot[slot] = table_[vertex_of_slot[slot]];
    });
    keys_[0] = {0, 0};
    int count = 0;
    for (int slot = 0; slot < slot_count; ++slot) {
      const int first = std::exchange(vertex_of_slot[slot], count);
      vertex_of_slot[slot] = vertex_of_slot[first];
      keys_[count + 1] = slot_keys[slot];
      count += static_cast<int>(first == slot);
    }
    count_ = count;
    for_each_entry([=](int& entry) { entry = vertex_of_slot[std::max(entry, 0)] | (entry >> 31); });
  }

  [[nodiscard]] Neighbours neighbours(std::span<const VertexKey> steps) const {
    Neighbours found{count_, {}, {}};
    while (found.next.size() < steps.size()) found.next.emplace_back(count_);
    parallel_ranges(count_, kBatch, [&](std::int64_t first, std::int64_t end) {
      for (std::size_t axis = 0; axis < steps.size(); ++axis) {
        find_all(std::span(&keys_[first + 1], end - first), steps[axis], &found.next[axis][first]);
      }
    });
    return found;
  }

 private:
  static constexpr int kBatch = 2048;

  /// Returns the key's place in the table. The least slot wins it, whichever thread comes first.
  std::size_t insert(const VertexKey* slot_keys, int slot) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    for (std::uint32_t at = layout_.home(slot_keys[slot]);; at = layout_.after(at)) {
      const std::atomic_ref entry(table_[at]);
      int held = entry.load(kRelaxed);
      while (held < 0 || slot_keys[held] == slot_keys[slot]) {
        if ((held >= 0 && held < slot) || entry.compare_exchange_weak(held, slot, kRelaxed)) return at;
      }
    }
  }

  /// Looks up each key + `step`. All probe at once and without a branch, so that their cache misses overlap.
  void find_all(std::span<const VertexKey> from, VertexKey step, int* vertices) const {
    struct Search {
      int number;
      std::uint32_t place;
    };
    std::array<Search, kBatch> open;  // NOLINT(*-member-init)
    std::size_t open_count = 0;
    const int* const table = table_.data();
    const VertexKey* const keys = &keys_[1];
    for (int i = 0; i < std::ssize(from); ++i) {
      const std::uint32_t place = layout_.home(from[i] + step);
      vertices[i] = table[place];
      open[open_count] = {i, place};
      open_count += table[place] >= 0 ? 1 : 0;
    }
    while (open_count > 0) {
      for (const Search search : std::span(open.data(), std::exchange(open_count, 0))) {
        const int vertex = vertices[search.number];
        const unsigned other_key = keys[vertex] != from[search.number] + step ? 1 : 0;
        open[open_count] = search;
        open_count += other_key & (vertex >= 0 ? 1U : 0U);
      }
      for (auto& [number, place] : std::span(open.data(), open_count)) {
        place = layout_.after(place);
        vertices[number] = table[place];
      }
    }
  }

  TableLayout layout_;
  Buffer<int> table_;       ///< Vertices, or -1.
  Buffer<VertexKey> keys_;  ///< A key for -1, and then the vertices'.
  int count_ = 0;
};

/// A vertex that one tile alone reads and splats needs no row but its own.
void assign_rows(std::span<const int> vertex_of_slot, const Tiling& tiling, Lattice& lattice) {
  const int vertex_count = lattice.vertex_count;
  std::vector<int> next_part(vertex_count);
  for (const int vertex : vertex_of_slot) ++next_part[vertex];
  std::vector<std::uint8_t> is_shared(vertex_count);
  for (const Tile& tile : tiling.tiles()) {
    const auto& vertices = lattice.patches[tile.index].vertices;
    for (const int vertex : std::span(vertices).subspan(lattice.corners_of(tile).slot_count()))
      is_shared[vertex] = 1;
    lattice.patches[tile.index].least_vertex = std::ranges::min(vertices);
    lattice.most_slots = std::max(lattice.most_slots, static_cast<int>(vertices.size()));
  }
  // Which vertices are shared is hard to predict, so these loops write either way and do not branch.
  lattice.shared = Buffer<SharedVertex>(vertex_count + 1);
  int shared_count = 0;
  int part_count = 0;
  for (int vertex = 0; vertex < vertex_count; ++vertex) {
    const int parts = std::exchange(next_part[vertex], part_count);
    const int shared = is_shared[vertex] |= parts > 1 ? 1U : 0U;
    lattice.shared[shared_count] = {vertex, part_count, part_count + parts};
    shared_count += shared;
    part_count += shared * parts;
  }
  lattice.shared_count = shared_count;
  lattice.row_of_slot = Buffer<int>(vertex_of_slot.size());
  lattice.row_of_part = Buffer<int>(part_count + 1);
  int row = vertex_count;
  for (std::size_t slot = 0; slot < vertex_of_slot.size(); ++slot) {
    const int vertex = vertex_of_slot[slot];
    const int shared = is_shared[vertex];
    lattice.row_of_part[part_count + shared * (next_part[vertex]++ - part_count)] = row;
    lattice.row_of_slot[slot] = vertex + shared * (row - vertex);
    row += shared;
  }
  lattice.row_count = row;
}

}  // namespace

Lattice::Lattice(const Tiling& tiling, const FeatureReader& features, AlignedVector<float>* diagonal)
    : corners(features.dimensions() + 1), patches(tiling.tiles().size()) {
  const std::size_t corner_count = tiling.padded_count() * corners;
  slots = Buffer<std::uint16_t>(corner_count);
  weights = Buffer<float>(corner_count);
  const auto steps = axis_steps(features.dimensions());
  const auto slot_keys = place_points(tiling, features, steps, *this);

  Buffer<int> vertex_of_slot(first_slot.back());
  const VertexTable vertices(slot_keys.data(), first_slot.back(), vertex_of_slot.data());
  tiling.parallel([&](const Tile& tile) {
    const int* range = corners_of(tile).first_slot;
    patches[tile.index].vertices.assign(&vertex_of_slot[range[0]], &vertex_of_slot[range[corners]]);
  });

  Neighbours neighbours = vertices.neighbours(steps);
  const bool plane_of_pixels = features.position_only() && features.dimensions() == 2;
  if (plane_of_pixels || diagonal != nullptr) neighbours.add_previous();
  vertex_count = neighbours.vertex_count;
  const std::span<const int> slot_vertices(vertex_of_slot.data(), first_slot.back());
  if (plane_of_pixels) {
    tiling.parallel([&](const Tile& tile) { plan_patch_blur(neighbours, patches[tile.index]); });
    assign_rows(slot_vertices, tiling, *this);
  } else {
    chains.resize(corners);
    parallel_for(1 + corners, [&](int task) {
      if (task == 0) return assign_rows(slot_vertices, tiling, *this);
      chains[task - 1] = plan_blur(neighbours, task - 1);
    });
  }
  if (diagonal != nullptr) *diagonal = own_weights(tiling, *this, neighbours);
}

float Lattice::gain() const { return lattice_gain(corners); }

}  // namespace mendfield::gauss
