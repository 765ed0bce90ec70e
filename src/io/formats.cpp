#include "io/formats.h"

#include <fmt/ranges.h>

#include "io/codecs.h"
#include "io/pixels.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

using namespace std::string_view_literals;
using Decoder = ImageFile (*)(std::FILE*, Content, const ReadOptions&);

template <ImageFile (*decode)(std::FILE*)>
ImageFile plain(std::FILE* file, Content /*wanted*/, const ReadOptions& /*options*/) {
  return decode(file);
}

template <ImageFile (*decode)(std::FILE*, std::optional<ByteOrder>)>
ImageFile ordered(std::FILE* file, Content /*wanted*/, const ReadOptions& options) {
  return decode(file, options.byte_order);
}

ImageFile layered(std::FILE* file, Content wanted, const ReadOptions& options) {
  return decode_exr(file, wanted, options.channel);
}

const std::vector<Format>& formats() {
  using enum ElementType;
  static const std::vector every_type = {uint8, int8,   uint16, int16,   uint32,
                                         int32, uint64, int64,  float32, float64};
  static const std::vector<Format> all = {
      {".png", encode_png, {uint8, uint16}, {1, 2, 3, 4}},
      {".tif", encode_tiff, every_type, {1, 2, 3, 4}},
      {".tiff", encode_tiff, every_type, {1, 2, 3, 4}},
      {".exr", encode_exr, {float32}, {1, 2, 3, 4}},
      {".pfm", encode_pfm, {float32}, {1, 3}},
      {".npy", encode_npy, every_type, {}},
      {".pgm", encode_netpbm, {uint8, uint16}, {1}},
      {".ppm", encode_netpbm, {uint8, uint16}, {3}},
      {".pnm", encode_netpbm, {uint8, uint16}, {1, 3}},
      {".jpg", encode_jpeg, {uint8}, {1, 3}, true},
      {".jpeg", encode_jpeg, {uint8}, {1, 3}, true},
  };
  return all;
}

/// By the first bytes, since data sets do name JPEGs ".png".
Decoder decoder_for(std::FILE* file) {
  static constexpr std::array<std::pair<std::string_view, Decoder>, 14> kSignatures = {{
      {"\x89PNG", plain<decode_png>},
      {"\xFF\xD8\xFF", plain<decode_jpeg>},
      {"II*\0"sv, ordered<decode_tiff>},
      {"MM\0*"sv, ordered<decode_tiff>},
      {"II+\0"sv, ordered<decode_tiff>},
      {"MM\0+"sv, ordered<decode_tiff>},
      {"\x76\x2F\x31\x01", layered},
      {"\x93NUM", plain<decode_npy>},
      {"Pf", plain<decode_pfm>},
      {"PF", plain<decode_pfm>},
      {"P2", ordered<decode_netpbm>},
      {"P3", ordered<decode_netpbm>},
      {"P5", ordered<decode_netpbm>},
      {"P6", ordered<decode_netpbm>},
  }};
  std::string start(4, ' ');
  start.resize(std::fread(start.data(), 1, start.size(), file));
  std::rewind(file);
  require(!start.empty(), "the file is empty");
  for (const auto& [signature, decoder] : kSignatures) {
    if (start.starts_with(signature)) return decoder;
  }
  refuse("not a PNG, JPEG, TIFF, EXR, PFM, PGM, PPM or NPY file");
}

}  // namespace

bool Format::holds(ElementType type) const { return std::ranges::count(types, type) != 0; }

const Format* find_format(const std::filesystem::path& path) {
  const auto found = std::ranges::find(formats(), lowercase(path.extension().string()), &Format::extension);
  return found == formats().end() ? nullptr : &*found;
}

const Format& format_of(const std::filesystem::path& path) {
  if (const Format* format = find_format(path)) return *format;
  std::vector<std::string_view> known;
  for (const Format& format : formats()) known.push_back(format.extension);
  refuse("{}: the extension picks the format, and must be one of {}", path.string(), fmt::join(known, " "));
}

ImageFile read_content(const std::filesystem::path& path, Content wanted, const ReadOptions& options) {
  const OpenFile file = open_file(path);
  return naming_file(path, [&] { return decoder_for(file.get())(file.get(), wanted, options); });
}

Bytes encode_array(const std::filesystem::path& path, Array array, std::span<const Rgb> palette,
                   const Georeference& place) {
  const Format& format = format_of(path);
  return naming_file(path, [&] {
    require(format.channels.empty() ? !array.shape().empty() : !array.empty(), "there is nothing to write");
    require(format.holds(array.type()), "{} cannot hold {}; .tif and .npy can", format.extension,
            name_of(array.type()));
    if (!format.channels.empty()) {
      require(std::ranges::count(format.channels, array.view().channels) != 0,
              "{} cannot hold an image of {} channel(s); .npy can", format.extension, array.view().channels);
    }
    return format.encode(
        {.pixels = std::move(array), .palette = {palette.begin(), palette.end()}, .georeference = place});
  });
}

}  // namespace mendfield::io

namespace mendfield {

ImageFile read_image_file(const std::filesystem::path& path, const ReadOptions& options) {
  return io::read_content(path, io::Content::depth, options);
}

Georeference read_georeference(const std::filesystem::path& path) {
  const OpenFile file = open_file(path);
  return naming_file(path, [&] {
    const bool is_tiff = io::decoder_for(file.get()) == io::ordered<io::decode_tiff>;
    return is_tiff ? io::decode_georeference(file.get()) : Georeference{};
  });
}

Array read_array(const std::filesystem::path& path) {
  const OpenFile file = open_file(path);
  if (naming_file(path, [&] { return io::decoder_for(file.get()); }) != io::plain<io::decode_npy>)
    return read_labels(path).pixels;
  return naming_file(path, [&] { return io::decode_npy_array(file.get()); });
}

void write_image(const std::filesystem::path& path, const ImageView& image, std::span<const Rgb> palette) {
  write_file(path, io::encode_image(path, image, palette));
}

void write_array(const std::filesystem::path& path, const Array& array) {
  write_file(path, io::encode_array(path, array));
}

}  // namespace mendfield
