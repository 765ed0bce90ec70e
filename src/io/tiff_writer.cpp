#include "io/codecs.h"
#include "io/pixels.h"
#include "io/tiff_geo.h"

namespace mendfield::io {
namespace {

void set_color_map(const Tiff& tiff, std::span<const Rgb> palette) {
  std::array<std::array<std::uint16_t, 256>, 3> maps{};
  for (std::size_t i = 0; i < std::min(palette.size(), maps[0].size()); ++i) {
    for (int c = 0; c < 3; ++c) maps[c][i] = palette[i][c] * 257;
  }
  tiff.check(TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) != 0 &&
             TIFFSetField(tiff, TIFFTAG_COLORMAP, maps[0].data(), maps[1].data(), maps[2].data()) != 0);
}

}  // namespace

Bytes encode_tiff(const ImageFile& image) {
  const ImageView view = image.pixels;
  MemoryFile file;
  const Tiff tiff(file);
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
  if (!image.palette.empty() && view.type == ElementType::uint8 && view.channels == 1) {
    set_color_map(tiff, image.palette);
  }
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (view.channels > color_channels(view)) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  write_geo_tags(tiff, image.georeference, view.height, view.width);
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
