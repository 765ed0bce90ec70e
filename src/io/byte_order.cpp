#include "io/byte_order.h"

#include <bit>
#include <set>

#include "io/pixels.h"

namespace mendfield::io {
namespace {

/// The mean number of bits in the step between neighbours that differ. Low bits that no sample uses do not
/// count, so 10 bits at the top of 16 are as smooth as they are at the bottom.
double bits_per_step(const std::vector<std::uint32_t>& samples, std::size_t channels, std::size_t width) {
  std::uint32_t used = 0;
  for (const std::uint32_t sample : samples) used |= sample;
  std::int64_t bits = 0;
  std::int64_t steps = 0;
  for (const std::size_t distance : {channels, channels * width}) {
    for (std::size_t i = distance; i < samples.size(); ++i) {
      const auto [low, high] = std::minmax(samples[i], samples[i - distance]);
      bits += std::bit_width((high - low) >> std::countr_zero(used));
      steps += high != low ? 1 : 0;
    }
  }
  return static_cast<double>(bits) / static_cast<double>(steps);
}

}  // namespace

bool looks_byte_swapped(const Array& samples, int bytes) {
  constexpr std::size_t kFewestValues = 8;
  constexpr double kClearLead = 2;  // Bits.
  const ImageView view = samples;
  std::vector<std::uint32_t> values(view.pixel_count() * view.channels);
  read_elements(view.data, view.type, view.channel_stride, std::ssize(values), values.data());
  std::set<std::uint32_t> distinct;
  for (std::size_t i = 0; i < values.size() && distinct.size() < kFewestValues; ++i)
    distinct.insert(values[i]);
  if (distinct.size() < kFewestValues) return false;

  const double as_read = bits_per_step(values, view.channels, view.width);
  for (std::uint32_t& value : values)
    std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)).first(bytes));
  return bits_per_step(values, view.channels, view.width) + kClearLead < as_read;
}

}  // namespace mendfield::io
