#include <libexif/exif-data.h>

#include <memory>

#include "io/codecs.h"

namespace mendfield::io {

int exif_orientation(std::span<const std::uint8_t> block) {
  std::string marked("Exif\0\0", 6);
  marked.append(block.begin(), block.end());
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(marked.data()), marked.size()),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return code >= 1 && code <= 8 ? code : 1;
}

}  // namespace mendfield::io
