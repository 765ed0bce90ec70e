// An EXIF block is laid out like a TIFF: a byte order, the offset of a directory, and its entries of 12
// bytes.
#include "io/codecs.h"

namespace mendfield::io {

int exif_orientation(std::span<const std::uint8_t> block) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  constexpr std::uint32_t kShortType = 3;
  constexpr std::uint64_t kEntryBytes = 12;
  // Past the end of a damaged block, every number is 0.
  const auto number = [&](std::uint64_t offset, std::uint64_t bytes) {
    std::uint32_t value = 0;
    for (std::uint64_t i = 0; i < bytes && offset + bytes <= block.size(); ++i) {
      value = value << 8U | block[offset + (block[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0; i < number(directory, 2); ++i) {
    const std::uint64_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag || number(entry + 2, 2) != kShortType) continue;
    const auto code = static_cast<int>(number(entry + 8, 2));
    return code >= 1 && code <= 8 ? code : 1;
  }
  return 1;
}

}  // namespace mendfield::io
