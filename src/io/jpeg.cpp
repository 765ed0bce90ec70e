#include <cstdio>  // jpeglib.h needs FILE before it.

#include <jerror.h>
#include <jpeglib.h>

#include <cstdlib>

#include "core/scope_exit.h"
#include "io/codecs.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kQuality = 95;

void on_jpeg_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  refuse("the JPEG is damaged or unsupported: {}", message.data());
}

/// libjpeg only warns about lost data, and paints the rest of the picture grey.
void on_jpeg_message(j_common_ptr codec, int /*level*/) {
  constexpr std::array kLostData = {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC};
  if (std::ranges::count(kLostData, codec->err->msg_code) != 0) on_jpeg_error(codec);
}

jpeg_error_mgr throwing_errors() {
  jpeg_error_mgr errors{};
  jpeg_std_error(&errors);
  errors.error_exit = on_jpeg_error;
  errors.emit_message = on_jpeg_message;
  return errors;
}

int orientation_of(const jpeg_decompress_struct& codec) {
  constexpr std::string_view kSignature("Exif\0\0", 6);
  for (const auto* marker = codec.marker_list; marker != nullptr; marker = marker->next) {
    const std::span<const std::uint8_t> data(marker->data, marker->data_length);
    if (data.size() > kSignature.size() && std::ranges::equal(data.first(kSignature.size()), kSignature)) {
      return exif_orientation(data.subspan(kSignature.size()));
    }
  }
  return 1;
}

}  // namespace

ImageFile decode_jpeg(std::FILE* file) {
  jpeg_error_mgr errors = throwing_errors();
  jpeg_decompress_struct codec{};
  codec.err = &errors;
  jpeg_create_decompress(&codec);
  const ScopeExit destroy([&] { jpeg_destroy_decompress(&codec); });
  jpeg_stdio_src(&codec, file);
  jpeg_save_markers(&codec, kExifMarker, 0xFFFF);
  jpeg_read_header(&codec, TRUE);
  require(codec.num_components == 1 || codec.num_components == 3,
          "the JPEG has {} channels, as CMYK has; save it as grey or RGB", codec.num_components);

  ImageFile image{
      Array(ElementType::uint8, image_shape(codec.image_height, codec.image_width, codec.num_components))};
  image.orientation = orientation_of(codec);
  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(row_of(image.pixels, codec.output_scanline));
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return image;
}

Bytes encode_jpeg(const ImageFile& image) {
  const ImageView view = image.pixels;
  jpeg_error_mgr errors = throwing_errors();
  jpeg_compress_struct codec{};
  codec.err = &errors;
  jpeg_create_compress(&codec);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  const ScopeExit destroy([&] {
    jpeg_destroy_compress(&codec);
    std::free(buffer);
  });
  jpeg_mem_dest(&codec, &buffer, &size);
  codec.image_height = view.height;
  codec.image_width = view.width;
  codec.input_components = view.channels;
  codec.in_color_space = view.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kQuality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  for (int y = 0; y < view.height; ++y) {
    auto* row = reinterpret_cast<JSAMPROW>(const_cast<std::byte*>(element_at(view, y, 0)));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  Bytes bytes;
  append(bytes, std::span(buffer, size));
  return bytes;
}

}  // namespace mendfield::io
