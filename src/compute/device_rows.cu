#include "compute/device_rows.h"

namespace mendfield::inline compute {

Rows read_rows(const DeviceImage& image, float scale, float padding, DeviceBuffer<Quad>& buffer) {
  const int count = image.height * image.width;
  const Rows rows = make_rows(buffer, count, quads_for(image.channels));
  launch_table(count, rows.quads, [=] MENDFIELD_LAMBDA(int point, int quad) {
    Quad values;
    for (int lane = 0; lane < 4; ++lane) {
      const int channel = 4 * quad + lane;
      values[lane] = channel < image.channels
                         ? scale * image(point / image.width, point % image.width, channel)
                         : padding;
    }
    rows(point, quad) = values;
  });
  return rows;
}

static void pack_rows(ConstRows rows, int count, int channels, Address<float> out) {
  launch_table(count, channels, [=] MENDFIELD_LAMBDA(int point, int channel) {
    out[std::int64_t{point} * channels + channel] = rows.channel(point, channel);
  });
}

void write_rows(ConstRows rows, int channels, std::span<float> out, Device memory) {
  const auto count = static_cast<int>(out.size() / channels);
  write_output(out, memory, [&](Address<float> packed) { pack_rows(rows, count, channels, packed); });
}

}  // namespace mendfield::inline compute
