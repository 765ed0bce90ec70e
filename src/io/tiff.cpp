#include <tiffio.h>
#include <unistd.h>

#include <memory>

#include "io/codecs.h"
#include "io/memory_file.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

/// An open TIFF whose messages are kept, where libtiff would print them. The file itself is not closed.
class Tiff {
 public:
  template <class Open>
  explicit Tiff(const Open& open) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning_);
    tiff_.reset(open(options.get()));
    check(tiff_ != nullptr);
  }

  operator TIFF*() const { return tiff_.get(); }

  void check(bool succeeded) const {
    require(succeeded, "the TIFF is damaged or unsupported: {}", error_.data());
  }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = 0) const {
    TIFFGetField(tiff_.get(), tag, &otherwise);
    return otherwise;
  }

 private:
  using Message = std::array<char, 256>;

  static int keep_message(TIFF* /*tiff*/, void* kept, const char* /*part*/, const char* format,
                          va_list values) {
    std::vsnprintf(static_cast<Message*>(kept)->data(), sizeof(Message), format, values);
    return 1;
  }

  Message error_{};
  Message warning_{};
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

/// Copies strips or tiles, each of all channels or of one, into `pixels`.
void read_blocks(const Tiff& tiff, Array& pixels) {
  const ImageView view = pixels;
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const bool planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::uint32_t height = view.height;
  const std::uint32_t width = view.width;
  const auto block_width = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const auto block_height = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                  : std::min(tiff.field(TIFFTAG_ROWSPERSTRIP, height), height);
  Array block(view.type, image_shape(block_height, block_width, planar ? 1 : view.channels));
  const std::ptrdiff_t step = block.view().pixel_stride;
  const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  std::uint32_t index = 0;
  for (int plane = 0; plane < (planar ? view.channels : 1); ++plane) {
    for (std::uint32_t top = 0; top < height; top += block_height) {
      for (std::uint32_t left = 0; left < width; left += block_width) {
        tiff.check(read(tiff, index++, block.bytes().data(), std::ssize(block.bytes())) >= 0);
        const std::uint32_t columns = std::min(block_width, width - left);
        for (std::uint32_t y = 0; y < std::min(block_height, height - top); ++y) {
          const std::byte* in = row_of(block, y);
          std::byte* out = row_of(pixels, top + y) + left * view.pixel_stride + plane * view.channel_stride;
          if (!planar) std::copy_n(in, columns * step, out);
          for (std::uint32_t x = 0; planar && x < columns; ++x) {
            std::copy_n(in + x * step, step, out + x * view.pixel_stride);
          }
        }
      }
    }
  }
}

/// libtiff's own conversion, for what is not plain samples: fewer than 8 bits, YCbCr, CMYK, inverted grey.
Array read_as_rgb(const Tiff& tiff, std::uint32_t height, std::uint32_t width, int channels,
                  int orientation) {
  Array packed(ElementType::uint32, image_shape(height, width, 1));
  std::uint32_t* rgba = packed.elements<std::uint32_t>().data();
  // Asked for the file's own orientation, it leaves the pixels as they are stored.
  tiff.check(TIFFReadRGBAImageOriented(tiff, width, height, rgba, orientation, 1) != 0);
  const auto view = ImageView::packed(reinterpret_cast<const std::uint8_t*>(rgba), static_cast<int>(height),
                                      static_cast<int>(width), 4);
  return Array(first_channels(view, channels));
}

std::vector<Rgb> palette_of(const Tiff& tiff) {
  std::array<std::uint16_t*, 3> maps{};
  tiff.check(TIFFGetField(tiff, TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) != 0);
  std::vector<Rgb> palette(256);
  for (std::size_t i = 0; i < palette.size(); ++i) {
    for (int c = 0; c < 3; ++c) palette[i][c] = maps[c][i] >> 8U;
  }
  return palette;
}

ImageFile read_page(const Tiff& tiff) {
  const auto height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const auto width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const int channels = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const int meaning = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  require(channels <= 4, "the TIFF has {} channels, and the limit is 4", channels);
  require(format <= SAMPLEFORMAT_VOID, "the TIFF holds complex numbers");

  ImageFile image;
  image.orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  const bool indexed = meaning == PHOTOMETRIC_PALETTE && bits == 8 && channels == 1;
  const bool samples = meaning == PHOTOMETRIC_MINISBLACK || meaning == PHOTOMETRIC_RGB ||
                       (meaning == PHOTOMETRIC_MINISWHITE && bits > 8);
  if (bits % 8 != 0 || !(indexed || samples)) {
    image.pixels =
        read_as_rgb(tiff, height, width, meaning <= PHOTOMETRIC_MINISBLACK ? 1 : 3, image.orientation);
    return image;
  }
  const bool halves = format == SAMPLEFORMAT_IEEEFP && bits == 16;
  const char letter = format == SAMPLEFORMAT_INT ? 'i' : format == SAMPLEFORMAT_IEEEFP && !halves ? 'f' : 'u';
  image.pixels = Array(element_type(letter, bits / 8), image_shape(height, width, channels));
  read_blocks(tiff, image.pixels);
  if (halves) image.pixels = widen_halves(image.pixels);
  if (indexed) image.palette = palette_of(tiff);
  return image;
}

TIFF* open_for_writing(MemoryFile& file, TIFFOpenOptions* options) {
  const auto read = [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; };
  const auto write = [](thandle_t handle, void* data, tmsize_t size) {
    static_cast<MemoryFile*>(handle)->write(data, size);
    return size;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int from) -> toff_t {
    auto& memory = *static_cast<MemoryFile*>(handle);
    if (from != SEEK_CUR) memory.position = from == SEEK_END ? memory.bytes.size() : 0;
    return memory.position += offset;
  };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t handle) -> toff_t { return static_cast<MemoryFile*>(handle)->bytes.size(); };
  return TIFFClientOpenExt("", "w", &file, read, write, seek, close, size, nullptr, nullptr, options);
}

}  // namespace

ImageFile decode_tiff(std::FILE* file) {
  lseek(fileno(file), 0, SEEK_SET);
  const Tiff tiff([&](TIFFOpenOptions* options) { return TIFFFdOpenExt(fileno(file), "", "rm", options); });
  ImageFile image = read_page(tiff);
  while (TIFFReadDirectory(tiff) != 0) {
    require((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0,
            "the TIFF has several pages; save each image as a file of its own, or the stack as NPY");
  }
  return image;
}

Bytes encode_tiff(const ImageFile& image) {
  const ImageView view = image.pixels;
  MemoryFile file;
  const Tiff tiff([&](TIFFOpenOptions* options) { return open_for_writing(file, options); });
  const auto set = [&](std::uint32_t tag, auto... values) {
    tiff.check(TIFFSetField(tiff, tag, values...) != 0);
  };
  const char letter = letter_of(view.type);
  set(TIFFTAG_IMAGELENGTH, view.height);
  set(TIFFTAG_IMAGEWIDTH, view.width);
  set(TIFFTAG_SAMPLESPERPIXEL, view.channels);
  set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * view.channel_stride));
  set(TIFFTAG_SAMPLEFORMAT, letter == 'f'   ? SAMPLEFORMAT_IEEEFP
                            : letter == 'i' ? SAMPLEFORMAT_INT
                                            : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, view.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (view.channels > color_channels(view)) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  // Deflate without a predictor: every reader has it.
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set(TIFFTAG_ZIPQUALITY, 1);
  constexpr int kRowsPerStrip = 64;
  set(TIFFTAG_ROWSPERSTRIP, kRowsPerStrip);
  for (int top = 0; top < view.height; top += kRowsPerStrip) {
    auto* strip = const_cast<std::byte*>(element_at(view, top, 0));
    const tmsize_t size = std::min(kRowsPerStrip, view.height - top) * view.row_stride;
    tiff.check(TIFFWriteEncodedStrip(tiff, top / kRowsPerStrip, strip, size) >= 0);
  }
  tiff.check(TIFFWriteDirectory(tiff) != 0);
  return std::move(file.bytes);
}

}  // namespace mendfield::io
