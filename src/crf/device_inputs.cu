#include "crf/device_inputs.h"

#include <cmath>

#include "crf/field.h"
#include "gauss/device_filter.h"

namespace mendfield::crf {
namespace {

/// Whether `test` holds for any of the row's first `labels` values.
template <class Test>
MENDFIELD_KERNEL bool any_label(ConstRows rows, int point, int labels, const Test& test) {
  bool found = false;
  for (int quad = 0; quad < rows.quads; ++quad) {
    const Quad values = rows(point, quad);
    for (int lane = 0; lane < 4; ++lane) found |= 4 * quad + lane < labels && test(values[lane]);
  }
  return found;
}

}  // namespace

DeviceBuffer<Quad> read_logits(const gauss::Tiling& tiling, const DeviceImage& energies) {
  const int labels = energies.channels;
  DeviceBuffer<Quad> buffer;
  const ConstRows logits = read_rows(energies, -1, -INFINITY, buffer);
  const std::optional<int> bad =
      find_first(energies.height * energies.width, [=] MENDFIELD_LAMBDA(int point) {
        return any_label(logits, point, labels, [](float logit) { return !(logit < INFINITY); }) ||
               !any_label(logits, point, labels, [](float logit) { return logit > -INFINITY; });
      });
  if (bad) {
    std::vector<float> row = fetch_row(logits, *bad, labels);
    for (float& value : row) value = std::isnan(value) ? NAN : -value;
    require_energies(row, [&] { return tiling.describe(*bad); });
  }
  return buffer;
}

void write_zero_logits(int count, int labels, Rows logits) {
  launch_table(count, 4 * logits.quads, [=] MENDFIELD_LAMBDA(int point, int label) {
    logits.channel(point, label) = label < labels ? 0 : -INFINITY;
  });
}

Rows read_probabilities(const gauss::Tiling& tiling, std::string_view name, const ImageView& view, int labels,
                        DeviceBuffer<Quad>& buffer) {
  DeviceBuffer<std::byte> copy;
  const Rows rows = read_rows(gauss::device_array(tiling, name, view, labels, copy), 1, 0, buffer);
  const std::optional<int> bad = find_first(view.height * view.width, [=] MENDFIELD_LAMBDA(int point) {
    return any_label(rows, point, labels, [](float value) { return !is_probability(value); });
  });
  if (bad) require_probabilities(fetch_row(rows, *bad, labels), tiling.describe(*bad));
  return rows;
}

DeviceBuffer<int> read_clamps(const gauss::Tiling& tiling, const DeviceImage& image, int labels) {
  const int count = image.height * image.width;
  DeviceBuffer<Quad> values_buffer;
  const ConstRows values = read_rows(image, 1, 0, values_buffer);
  DeviceBuffer<int> buffer;
  const Address<int> clamped = buffer.uninitialised(Device::cuda, count);
  const std::optional<int> bad = find_first(count, [=] MENDFIELD_LAMBDA(int point) {
    const float value = values(point, 0)[0];
    if (!is_clamp(value, labels)) return true;
    clamped[point] = value < 0 ? -1 : static_cast<int>(value);
    return false;
  });
  if (bad) require_clamp(fetch_row(values, *bad, 1)[0], labels, tiling.describe(*bad));
  return buffer;
}

}  // namespace mendfield::crf
