#include <limits>

#include "io/byte_order.h"
#include "io/codecs.h"
#include "io/pixels.h"
#include "io/tiff_geo.h"

namespace mendfield::io {
namespace {

/// What the tags of the current page say about its samples.
struct TiffPage {
  explicit TiffPage(const Tiff& tiff)
      : height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        channels(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        format(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
        meaning(tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    require_size("the image", height, width);
    require(channels <= 4, "the TIFF has {} channels, and the limit is 4", channels);
    require(format <= SAMPLEFORMAT_VOID, "the TIFF holds complex numbers");
    require(tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) == 1, "the TIFF holds a volume; save it as NPY");
  }

  [[nodiscard]] bool has_halves() const { return format == SAMPLEFORMAT_IEEEFP && bits == 16; }

  /// The narrowest type that holds a sample's bits.
  [[nodiscard]] ElementType type() const {
    const bool floats = format == SAMPLEFORMAT_IEEEFP;
    require(bits == 64 || (floats ? bits == 16 || bits == 32 : bits >= 1 && bits <= 32),
            "the TIFF holds {} of {} bits; save it with 32 or 64", floats ? "floats" : "whole numbers", bits);
    const char letter = format == SAMPLEFORMAT_INT ? 'i' : floats && !has_halves() ? 'f' : 'u';
    return element_type(letter, bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8);
  }

  std::uint32_t height;
  std::uint32_t width;
  int channels;
  int bits;
  int format;
  int meaning;
};

/// Copies `count` samples of `bits` bits each to elements of `size` bytes that lie `stride` apart. Samples of
/// whole bytes come from libtiff in this machine's order; others are packed from the highest bit down.
void unpack_samples(const std::byte* in, int bits, std::int64_t count, std::byte* out, std::ptrdiff_t size,
                    std::ptrdiff_t stride) {
  if (bits == 8 * stride) {
    std::copy_n(in, count * size, out);
  } else if (bits % 8 == 0) {
    for (std::int64_t i = 0; i < count; ++i) std::copy_n(in + i * (bits / 8), bits / 8, out + i * stride);
  } else {
    std::uint64_t pending = 0;
    int held = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      for (; held < bits; held += 8) pending = pending << 8U | std::to_integer<std::uint64_t>(*in++);
      held -= bits;
      const std::uint64_t sample = pending >> held & ((std::uint64_t{1} << bits) - 1);
      std::memcpy(out + i * stride, &sample, size);
    }
  }
}

/// Reads strips or tiles, each of all channels or of one. GDAL's sparse files leave out those without data.
ImageFile read_blocks(const Tiff& tiff, const TiffPage& page) {
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const bool planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const auto block_width = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const auto block_height = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                  : std::min(tiff.field(TIFFTAG_ROWSPERSTRIP, page.height), page.height);
  require_size("a tile", block_height, block_width);
  const std::int64_t interleaved = planar ? 1 : page.channels;
  const std::int64_t row_bytes = (block_width * interleaved * page.bits + 7) / 8;
  const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  ImageFile image{Array(page.type(), image_shape(page.height, page.width, page.channels))};
  const ImageView view = image.pixels;
  Bytes block(block_height * row_bytes);
  std::uint32_t index = 0;
  for (int plane = 0; plane < (planar ? page.channels : 1); ++plane) {
    for (std::uint32_t top = 0; top < page.height; top += block_height) {
      for (std::uint32_t left = 0; left < page.width; left += block_width, ++index) {
        const std::uint32_t rows = std::min(block_height, page.height - top);
        const std::uint32_t columns = std::min(block_width, page.width - left);
        int unreadable = 0;
        if (TIFFGetStrileByteCountWithErr(tiff, index, &unreadable) == 0 && unreadable == 0) {
          if (image.absent.empty()) image.absent.assign(view.height, view.width);
          for (std::uint32_t y = 0; y < rows; ++y) std::fill_n(&image.absent(top + y, left), columns, 1);
          continue;
        }
        tiff.check(read(tiff, index, block.data(), std::ssize(block)) >= rows * row_bytes);
        for (std::uint32_t y = 0; y < rows; ++y) {
          std::byte* out =
              row_of(image.pixels, top + y) + left * view.pixel_stride + plane * view.channel_stride;
          unpack_samples(&block[y * row_bytes], page.bits, columns * interleaved, out, view.channel_stride,
                         planar ? view.pixel_stride : view.channel_stride);
        }
      }
    }
  }
  return image;
}

/// Some programs store 24 bits in the file's byte order, and others in the same way whatever that is.
void settle_order_of_triples(const Tiff& tiff, std::optional<ByteOrder> order, Array& samples) {
  const ByteOrder of_file = TIFFIsBigEndian(tiff) != 0 ? ByteOrder::big : ByteOrder::little;
  if (order ? order == of_file : !looks_byte_swapped(samples, 3)) return;
  const auto bytes = samples.bytes();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint32_t))
    std::swap(bytes[at], bytes[at + 2]);
}

/// From the bits of each sample to its value.
void finish_samples(const TiffPage& page, ImageFile& image) {
  if (page.has_halves()) image.pixels = widen_halves(image.pixels);
  visit_element_type(image.pixels.type(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const int spare = 8 * static_cast<int>(sizeof(T)) - page.bits;
      if (spare == 0) return;
      if (std::is_signed_v<T>) {
        for (T& sample : image.pixels.elements<T>()) sample = static_cast<T>(sample << spare) >> spare;
      } else if (page.meaning != PHOTOMETRIC_PALETTE) {
        image.white = static_cast<int>(std::numeric_limits<T>::max() >> spare);
      }
    }
  });
}

/// A picture of one bit has no values, only black and white. They become 0 and 255, as in a PNG.
void spread_black_and_white(ImageFile& image) {
  const std::uint8_t black = image.inverted ? 1 : 0;
  for (std::uint8_t& sample : image.pixels.elements<std::uint8_t>()) sample = sample == black ? 0 : 255;
  image.white = 0;
  image.inverted = false;
}

void mark_no_data(ImageFile& image) {
  const std::optional<double> stated = image.georeference.nodata;
  if (!stated) return;
  // The largest float, the usual marker, is often written with too few digits.
  constexpr double kLargest = std::numeric_limits<float>::max();
  const bool floats = image.pixels.type() == ElementType::float32 && std::isfinite(*stated);
  const double marker = floats ? static_cast<float>(std::clamp(*stated, -kLargest, kLargest)) : *stated;
  const double slack = floats && std::abs(marker) > kLargest / 2 ? 1e-5 * kLargest : 0;
  mark_absent(image, 0, color_channels(image.pixels), [&](int /*channel*/, double value) {
    return value == marker || std::abs(value - marker) <= slack || (std::isnan(value) && std::isnan(marker));
  });
}

bool has_alpha(const Tiff& tiff) {
  std::uint16_t count = 0;
  std::uint16_t* kinds = nullptr;
  return TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) != 0 && count > 0 &&
         kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED;
}

/// The format asks for 16 bits a colour, but some programs store 8.
std::vector<Rgb> palette_of(const Tiff& tiff, const TiffPage& page) {
  require(page.bits <= 16 && letter_of(page.type()) == 'u' && !page.has_halves(),
          "the TIFF has a palette, but its samples cannot be indices");
  std::array<std::uint16_t*, 3> maps{};
  tiff.check(TIFFGetField(tiff, TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) != 0);
  std::vector<Rgb> palette(std::size_t{1} << page.bits);
  const bool wide = std::ranges::any_of(
      maps, [&](const std::uint16_t* map) { return *std::max_element(map, map + palette.size()) > 255; });
  for (std::size_t i = 0; i < palette.size(); ++i) {
    for (int c = 0; c < 3; ++c) palette[i][c] = maps[c][i] >> (wide ? 8U : 0U);
  }
  return palette;
}

/// libtiff's own conversion, for colours that are not RGB.
Array read_as_rgb(const Tiff& tiff, const TiffPage& page, int orientation) {
  require(page.meaning == PHOTOMETRIC_YCBCR || page.meaning == PHOTOMETRIC_SEPARATED ||
              page.meaning == PHOTOMETRIC_CIELAB,
          "the TIFF's photometric interpretation is {}; save it as grey or RGB", page.meaning);
  Array packed(ElementType::uint32, image_shape(page.height, page.width, 1));
  std::uint32_t* rgba = packed.elements<std::uint32_t>().data();
  // Asked for the file's own orientation, it leaves the pixels as they are stored.
  tiff.check(TIFFReadRGBAImageOriented(tiff, page.width, page.height, rgba, orientation, 1) != 0);
  const auto view = ImageView::packed(reinterpret_cast<const std::uint8_t*>(rgba),
                                      static_cast<int>(page.height), static_cast<int>(page.width), 4);
  return Array(first_channels(view, 3));
}

ImageFile read_page(const Tiff& tiff, std::optional<ByteOrder> order) {
  const TiffPage page(tiff);
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (page.meaning > PHOTOMETRIC_MASK) return {read_as_rgb(tiff, page, orientation), {}, orientation};

  ImageFile image = read_blocks(tiff, page);
  image.georeference = read_geo_tags(tiff);
  // The tags place the pixels as they are stored.
  image.orientation = image.georeference.is_placed() ? ORIENTATION_TOPLEFT : orientation;
  image.inverted = page.meaning == PHOTOMETRIC_MINISWHITE;
  if (page.bits == 24) settle_order_of_triples(tiff, order, image.pixels);
  finish_samples(page, image);
  if (image.absent.empty() && has_alpha(tiff)) mark_transparent(image);
  mark_no_data(image);
  if (page.meaning == PHOTOMETRIC_PALETTE) {
    image.palette = palette_of(tiff, page);
    if (page.channels > 1) image.pixels = Array(first_channels(image.pixels, 1));
  } else if (image.white == 1) {
    spread_black_and_white(image);
  }
  return image;
}

/// A mask page is 0 where the image has no value.
void apply_mask_page(const Tiff& tiff, ImageFile& image) {
  ImageFile mask = read_blocks(tiff, TiffPage(tiff));
  const ImageView view = image.pixels;
  require_plane_like("its mask page", mask.pixels, "the image", view.height, view.width);
  mask.absent = std::move(image.absent);
  mark_absent(mask, 0, 1, [](int /*channel*/, double value) { return value == 0; });
  image.absent = std::move(mask.absent);
}

/// Turns to the picture's page, and returns that of its mask if it has one.
std::optional<tdir_t> turn_to_picture(const Tiff& tiff) {
  std::optional<tdir_t> picture;
  std::optional<tdir_t> mask;
  do {
    const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    if ((kind & FILETYPE_REDUCEDIMAGE) != 0) continue;  // A thumbnail or an overview.
    auto& page = (kind & FILETYPE_MASK) != 0 ? mask : picture;
    require(!page, "the TIFF has several pages; save each image as a file of its own, or the stack as NPY");
    page = TIFFCurrentDirectory(tiff);
  } while (TIFFReadDirectory(tiff) != 0);
  if (!picture) picture = std::exchange(mask, std::nullopt);
  require(picture.has_value(), "the TIFF's pages are only thumbnails, as in a camera's raw file");

  tiff.check(TIFFSetDirectory(tiff, *picture) != 0);
  return mask;
}

}  // namespace

Georeference decode_georeference(std::FILE* file) {
  const Tiff tiff(file);
  turn_to_picture(tiff);
  return read_geo_tags(tiff);
}

ImageFile decode_tiff(std::FILE* file, std::optional<ByteOrder> order) {
  const Tiff tiff(file);
  const std::optional<tdir_t> mask = turn_to_picture(tiff);
  ImageFile image = read_page(tiff, order);
  if (mask) {
    tiff.check(TIFFSetDirectory(tiff, *mask) != 0);
    apply_mask_page(tiff, image);
  }
  return image;
}

}  // namespace mendfield::io
