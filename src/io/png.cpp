#include <png.h>
#include <zlib.h>

#include "core/scope_exit.h"
#include "io/codecs.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

void on_png_error(png_structp /*png*/, png_const_charp message) { refuse("the PNG is damaged: {}", message); }
void on_png_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void read_bytes(png_structp png, png_bytep data, std::size_t size) {
  read_exactly(static_cast<std::FILE*>(png_get_io_ptr(png)), std::as_writable_bytes(std::span(data, size)));
}

void write_bytes(png_structp png, png_bytep data, std::size_t size) {
  append(*static_cast<Bytes*>(png_get_io_ptr(png)), std::span(data, size));
}

/// Indices past the stored palette, such as 255 for "ignore", are black.
std::vector<Rgb> palette_of(png_structp png, png_infop info, const Array& indices) {
  png_colorp colors = nullptr;
  int count = 0;
  png_get_PLTE(png, info, &colors, &count);
  std::vector<Rgb> palette(std::max(count, std::ranges::max(indices.elements<std::uint8_t>()) + 1));
  for (int i = 0; i < count; ++i) palette[i] = {colors[i].red, colors[i].green, colors[i].blue};
  return palette;
}

/// A tRNS chunk holds an alpha for each index of a palette, or else the one grey or colour that is
/// transparent.
void apply_transparency_chunk(png_structp png, png_infop info, int stored_bits, ImageFile& image) {
  png_bytep alphas = nullptr;
  int count = 0;
  png_color_16p key = nullptr;
  if (png_get_tRNS(png, info, &alphas, &count, &key) == 0) return;
  if (!image.palette.empty()) {
    mark_absent(image, 0, 1, [&](int /*channel*/, double index) {
      return index < count && alphas[static_cast<int>(index)] == 0;
    });
  } else if (image.pixels.view().channels == 1) {
    const int stretch = stored_bits < 8 ? 255 / ((1 << stored_bits) - 1) : 1;
    mark_absent(image, 0, 1, [&](int /*channel*/, double grey) { return grey == key->gray * stretch; });
  } else {
    const std::array color = {key->red, key->green, key->blue};
    mark_absent(image, 0, 3, [&](int channel, double value) { return value == color.at(channel); });
  }
}

void set_palette(png_structp png, png_infop info, const ImageFile& image) {
  const std::size_t used = std::ranges::max(image.pixels.elements<std::uint8_t>()) + 1;
  std::vector<png_color> colors;
  for (const auto& [red, green, blue] : image.palette) colors.push_back({red, green, blue});
  colors.resize(std::clamp<std::size_t>(colors.size(), used, PNG_MAX_PALETTE_LENGTH));
  png_set_PLTE(png, info, colors.data(), static_cast<int>(colors.size()));
}

}  // namespace

ImageFile decode_png(std::FILE* file) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  const ScopeExit destroy([&] { png_destroy_read_struct(&png, &info, nullptr); });
  if (info == nullptr) throw std::bad_alloc();
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_read_fn(png, file, read_bytes);
  png_read_info(png, info);
  const auto height = png_get_image_height(png, info);
  const auto shape = image_shape(height, png_get_image_width(png, info), png_get_channels(png, info));

  // Gamma and colour profiles are left alone: they would change measurements.
  const bool indexed = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  const int bits = png_get_bit_depth(png, info);
  if (bits < 8) indexed ? png_set_packing(png) : png_set_expand_gray_1_2_4_to_8(png);
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  ImageFile image{Array(bits == 16 ? ElementType::uint16 : ElementType::uint8, shape)};
  for (int pass = 0; pass < passes; ++pass) {
    for (png_uint_32 y = 0; y < height; ++y) {
      png_read_row(png, reinterpret_cast<png_bytep>(row_of(image.pixels, y)), nullptr);
    }
  }
  png_read_end(png, info);
  if (indexed) image.palette = palette_of(png, info, image.pixels);
  apply_transparency_chunk(png, info, bits, image);
  if ((png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0) mark_transparent(image);
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0)
    image.orientation = exif_orientation({exif, exif_size});
  return image;
}

Bytes encode_png(const ImageFile& image) {
  constexpr std::array kColorTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
  const ImageView view = image.pixels;
  const bool indexed = !image.palette.empty() && view.type == ElementType::uint8 && view.channels == 1;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  const ScopeExit destroy([&] { png_destroy_write_struct(&png, &info); });
  if (info == nullptr) throw std::bad_alloc();

  Bytes bytes;
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_write_fn(png, &bytes, write_bytes, [](png_structp /*png*/) {});
  png_set_IHDR(png, info, view.width, view.height, view.type == ElementType::uint16 ? 16 : 8,
               indexed ? PNG_COLOR_TYPE_PALETTE : kColorTypes.at(view.channels - 1), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (indexed) set_palette(png, info, image);
  // With zlib's default search and a choice of filters, saving a frame takes longer than filling it.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, info);
  png_set_swap(png);
  for (int y = 0; y < view.height; ++y) {
    png_write_row(png, reinterpret_cast<png_const_bytep>(element_at(view, y, 0)));
  }
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace mendfield::io
