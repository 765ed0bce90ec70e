#include "gauss/lattice.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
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

/// Numbers the distinct keys of all slots in the order of their first slots: the vertices. It is an
/// open-addressing table, which all threads fill at once.
class VertexTable {
 public:
  VertexTable(const VertexKey* slot_keys, int slot_count, int* vertex_of_slot)
      : bits_(std::bit_width(2U * slot_count)), table_(std::size_t{1} << bits_), keys_(slot_count + 1) {
    const auto for_each_entry = [&](const auto& update) {
      parallel_ranges(std::int64_t{1} << bits_, std::int64_t{8} * kSlotsPerTask,
                      [&](std::int64_t at, std::int64_t end) {
                        for (int& entry : std::span(&table_[at], &table_[end])) update(entry);
                      });
    };
    for_each_entry([](int& entry) { entry = -1; });
    // `vertex_of_slot` holds first each slot's place in the table, then its key's first slot.
    parallel_ranges(slot_count, kSlotsPerTask, [&](std::int64_t slot, std::int64_t end) {
      for (; slot < end; ++slot) {
        __builtin_prefetch(&table_[slot_keys[std::min(slot + kLookAhead, end - 1)].hash(bits_)]);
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

  [[nodiscard]] const VertexKey* keys() const { return &keys_[1]; }

  [[nodiscard]] Neighbours neighbours(std::span<const VertexKey> steps) const {
    Neighbours found{count_, {}, {}};
    for (const VertexKey step : steps) {
      int* next = found.next.emplace_back(count_).data();
      parallel_ranges(count_, kBatch, [&](std::int64_t first, std::int64_t end) {
        find_all(std::span(keys() + first, keys() + end), step, next + first);
      });
    }
    return found;
  }

 private:
  static constexpr int kBatch = 2048;

  [[nodiscard]] std::size_t after(std::size_t at) const { return (at + 1) & ((std::size_t{1} << bits_) - 1); }

  /// Returns the key's place in the table. The least slot wins it, whichever thread comes first.
  std::size_t insert(const VertexKey* slot_keys, int slot) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    for (std::size_t at = slot_keys[slot].hash(bits_);; at = after(at)) {
      const std::atomic_ref entry(table_[at]);
      int held = entry.load(kRelaxed);
      while (held < 0 || slot_keys[held] == slot_keys[slot]) {
        if ((held >= 0 && held < slot) || entry.compare_exchange_weak(held, slot, kRelaxed)) return at;
      }
    }
  }

  /// Looks up each key + `step`. All probe at once and without a branch, so that their cache misses overlap.
  void find_all(std::span<const VertexKey> from, VertexKey step, int* vertices) const {
    std::array<int, kBatch> open;  // NOLINT(*-member-init)
    std::size_t open_count = from.size();
    std::iota(open.begin(), open.end(), 0);
    const std::size_t mask = (std::size_t{1} << bits_) - 1;
    for (std::size_t probe = 0; open_count > 0; ++probe) {
      const std::span searches(open.data(), std::exchange(open_count, 0));
      for (const int i : searches) vertices[i] = table_[((from[i] + step).hash(bits_) + probe) & mask];
      for (const int i : searches) {
        const unsigned other_key = keys_[vertices[i] + 1] != from[i] + step ? 1 : 0;
        open[open_count] = i;
        open_count += other_key & (vertices[i] >= 0 ? 1U : 0U);
      }
    }
  }

  unsigned bits_;
  RawArray<int> table_;       ///< Vertices, or -1.
  RawArray<VertexKey> keys_;  ///< A key for -1, and then the vertices'.
  int count_ = 0;
};

/// A vertex that one tile alone reads and splats needs no row but its own.
void assign_rows(std::span<const int> vertex_of_slot, int vertex_count, const Tiling& tiling,
                 Lattice& lattice) {
  std::vector<int> next_row(vertex_count);
  for (const int vertex : vertex_of_slot) ++next_row[vertex];
  std::vector<std::uint8_t> borrowed(vertex_count);
  for (const Tile& tile : tiling.tiles()) {
    const auto& vertices = lattice.patches[tile.index].vertices;
    for (const int vertex : std::span(vertices).subspan(lattice.corners_of(tile).slot_count()))
      borrowed[vertex] = 1;
    lattice.most_slots = std::max(lattice.most_slots, static_cast<int>(vertices.size()));
  }
  lattice.row_count = vertex_count;
  for (int vertex = 0; vertex < vertex_count; ++vertex) {
    const int parts = std::exchange(next_row[vertex], vertex);
    if (parts + borrowed[vertex] == 1) continue;
    next_row[vertex] = lattice.row_count;
    lattice.shared.push_back({vertex, lattice.row_count, lattice.row_count + parts});
    lattice.row_count += parts;
  }
  lattice.row_of_slot = RawArray<int>(vertex_of_slot.size());
  for (std::size_t slot = 0; slot < vertex_of_slot.size(); ++slot) {
    lattice.row_of_slot[slot] = next_row[vertex_of_slot[slot]]++;
  }
}

void plan_patch_blurs(const Neighbours& neighbours, std::vector<Patch>& patches) {
  std::vector<int> first_new = {0};
  for (const Patch& patch : patches)
    first_new.push_back(std::max(first_new.back(), std::ranges::max(patch.vertices) + 1));
  parallel_for(static_cast<int>(patches.size()), [&](int tile) {
    plan_patch_blur(neighbours, first_new[tile], first_new[tile + 1], patches[tile]);
  });
}

}  // namespace

Lattice::Lattice(const Tiling& tiling, const FeatureReader& features, AlignedVector<float>* diagonal)
    : corners(features.dimensions() + 1), patches(tiling.tiles().size()) {
  constexpr std::size_t kMostCorners = std::size_t{1} << 29U;
  const std::size_t corner_count = tiling.padded_count() * corners;
  require(corner_count <= kMostCorners,
          "{} points of {} features have {} simplex corners, and the limit is {}",
          tiling.grid().point_count(), corners - 1, corner_count, kMostCorners);
  slots = RawArray<std::uint16_t>(corner_count);
  weights = RawArray<float>(corner_count);
  const auto steps = axis_steps(features.dimensions());
  const auto slot_keys = place_points(tiling, features, steps, *this);

  RawArray<int> vertex_of_slot(first_slot.back());
  const VertexTable vertices(slot_keys.data(), first_slot.back(), vertex_of_slot.data());
  tiling.parallel([&](const Tile& tile) {
    const int* range = corners_of(tile).first_slot;
    patches[tile.index].vertices.assign(&vertex_of_slot[range[0]], &vertex_of_slot[range[corners]]);
  });

  Neighbours neighbours = vertices.neighbours(steps);
  const bool plane_of_pixels = features.position_only() && features.dimensions() == 2;
  if (plane_of_pixels || diagonal != nullptr) neighbours.add_previous();
  if (plane_of_pixels) {
    plan_patch_blurs(neighbours, patches);
  } else {
    stages = plan_stages(neighbours, vertices.keys());
  }
  assign_rows(std::span(vertex_of_slot.data(), first_slot.back()), neighbours.vertex_count, tiling, *this);
  if (diagonal != nullptr) *diagonal = own_weights(tiling, *this, neighbours);
}

float Lattice::gain() const { return 1 / (1 + std::ldexp(1.0F, 1 - corners)); }

}  // namespace mendfield
