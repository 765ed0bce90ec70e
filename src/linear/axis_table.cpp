#include "linear/axis_table.h"

#include <algorithm>
#include <array>

namespace mendfield::linear {

void AxisTables::upload(Device device, std::span<const AxisMap> maps) {
  std::vector<int> firsts;
  std::vector<float> weights;
  tables_.clear();
  for (const AxisMap& map : maps) {
    int taps = std::min(2, map.inputs());
    for (int i = 0; i < map.outputs(); ++i) taps = std::max(taps, static_cast<int>(map.weights(i).size()));
    tables_.push_back({{}, {}, taps});
    for (int i = 0; i < map.outputs(); ++i) {
      firsts.push_back(std::min(map.first_input(i), map.inputs() - taps));
      weights.resize(weights.size() + taps);
      std::ranges::copy(map.weights(i), weights.end() - taps + (map.first_input(i) - firsts.back()));
    }
  }
  const auto first_bytes = std::as_bytes(std::span(firsts));
  const auto weight_bytes = std::as_bytes(std::span(weights));
  std::vector<std::byte> bytes(first_bytes.size() + weight_bytes.size());
  std::ranges::copy(weight_bytes, std::ranges::copy(first_bytes, bytes.begin()).out);
  const Address<std::byte> uploaded = memory_.upload(device, bytes);

  Address next_first(static_cast<const int*>(uploaded.opaque()));
  Address next_weight(static_cast<const float*>((uploaded + std::ssize(first_bytes)).opaque()));
  for (auto table = tables_.begin(); const AxisMap& map : maps) {
    *table = {next_first, next_weight, table->taps};
    next_first = next_first + map.outputs();
    next_weight = next_weight + std::ptrdiff_t{map.outputs()} * table++->taps;
  }
}

void ImageTables::prepare(Device device, Offset from, Offset to) {
  if (made_for_ == std::tuple(device, from, to)) return;
  made_for_ = {};
  tables_.upload(device, std::array{make_(from.y, to.y), make_(from.x, to.x)});
  made_for_ = {device, from, to};
}

}  // namespace mendfield::linear
