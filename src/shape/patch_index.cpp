#include "shape/patch_index.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mendfield::shape {

PatchIndex::PatchIndex(const MaskSet& masks, std::span<const Spot> spots, int size, int step)
    : size_(size),
      step_(step),
      class_count_(masks.class_count()),
      background_(masks.background()),
      entry_count_(static_cast<int>(spots.size())),
      empty_plane_(static_cast<std::uint16_t>(size * size * class_count_)),
      planes_((spots.size() + BitPlane::kEntries - 1) / BitPlane::kEntries * planes_per_block()) {
  parallel_ranges(entry_count_, BitPlane::kEntries, [&](std::size_t first, std::size_t end) {
    BitPlane* block = &planes_[first / BitPlane::kEntries * planes_per_block()];
    for (BitPlane& plane : std::span(block, empty_plane_)) plane.words.fill(~std::uint64_t{0});
    std::vector<std::uint8_t> patch(static_cast<std::size_t>(size) * size);
    for (std::size_t entry = 0; entry < end - first; ++entry) {
      masks.read_patch(spots[first + entry], size, step, patch.data());
      BitPlane* planes = block;
      for (const std::uint8_t label : patch) {
        planes[label].words[entry / 64] ^= std::uint64_t{1} << entry % 64;
        planes += class_count_;
      }
    }
  });
}

Probe PatchIndex::probe(const Canvas& canvas, Pixel centre, FunctionRef<bool(Pixel)> heavy) const {
  Probe probe;
  for (int sample = 0; sample < size_ * size_; ++sample) {
    const Pixel pixel{centre.y + (sample / size_ - size_ / 2) * step_,
                      centre.x + (sample % size_ - size_ / 2) * step_};
    const std::uint8_t label = class_at(canvas, pixel.y, pixel.x);
    if (label == kUnknown) continue;
    (heavy(pixel) ? probe.heavy : probe.light)
        .push_back(
            static_cast<std::uint16_t>(sample * class_count_ + (label == kOutside ? background_ : label)));
  }
  for (auto* list : {&probe.heavy, &probe.light}) {
    while (list->size() % Probe::kGroup != 0) list->push_back(empty_plane_);
  }
  return probe;
}

int PatchIndex::known_samples(const Probe& probe) const {
  const auto real = [&](std::uint16_t plane) { return plane != empty_plane_; };
  return static_cast<int>(std::ranges::count_if(probe.heavy, real) +
                          std::ranges::count_if(probe.light, real));
}

void PatchIndex::search(std::span<Probe> probes, FunctionRef<void(std::size_t, Match)> found) const {
  // A block stays in the first-level cache while a task's probes scan it.
  constexpr int kProbesPerTask = 10;
  parallel_ranges(std::ssize(probes), kProbesPerTask, [&](std::size_t begin, std::size_t end) {
    const BitPlane* block = planes_.data();
    for (int first = 0; first < entry_count_; first += BitPlane::kEntries, block += planes_per_block()) {
      for (std::size_t i = begin; i < end; ++i) {
        if (probes[i].limit < 0) continue;
        scan_block(block, probes[i], [&](int entry, int distance) {
          if (first + entry < entry_count_) found(i, {distance, first + entry});
        });
      }
    }
  });
}

}  // namespace mendfield::shape
