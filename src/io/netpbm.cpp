// PGM, PPM and PFM: a few words of text, then the samples.
#include <cmath>

#include "io/byte_order.h"
#include "io/codecs.h"
#include "io/pixels.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// Skips white space and comments, and takes one word and the one character that ends it.
std::string next_word(std::FILE* file) {
  constexpr std::size_t kLongestWord = 64;
  std::string word;
  for (int letter = std::getc(file); letter != EOF && word.size() < kLongestWord; letter = std::getc(file)) {
    if (letter == '#') {
      while (letter != '\n' && letter != '\r' && letter != EOF) letter = std::getc(file);
    }
    if (letter != EOF && std::isspace(letter) == 0) {
      word += static_cast<char>(letter);
    } else if (!word.empty()) {
      break;
    }
  }
  require(!word.empty(), "the file is cut short");
  return word;
}

template <class Number>
Number next_number(std::FILE* file, std::string_view name) {
  const std::string word = next_word(file);
  const auto number = parse_number<Number>(word);
  if (!number) refuse("'{}' is not a valid {}", quotable(word), name);
  return *number;
}

std::vector<std::int64_t> next_shape(std::FILE* file, int channels) {
  const auto width = next_number<std::int64_t>(file, "width");
  return image_shape(next_number<std::int64_t>(file, "height"), width, channels);
}

Array read_binary_samples(std::FILE* file, ElementType type, const std::vector<std::int64_t>& shape) {
  const std::int64_t size = checked_byte_count(type, shape);
  // A header that was written as text on Windows ends in CR LF, one character more than the format allows.
  std::fseek(file, -1, SEEK_CUR);
  if (std::getc(file) == '\r' && bytes_left(file) > size) {
    if (const int next = std::getc(file); next != '\n') std::ungetc(next, file);
  }
  require_bytes_left(file, size);
  Array samples(type, shape);
  read_exactly(file, samples.bytes());
  return samples;
}

template <class Sample>
Array read_plain_samples(std::FILE* file, const std::vector<std::int64_t>& shape) {
  require_bytes_left(file, checked_byte_count(ElementType::uint8, shape));
  Array samples(element_type_of<Sample>(), shape);
  for (Sample& sample : samples.elements<Sample>()) sample = next_number<Sample>(file, "sample");
  return samples;
}

constexpr int kUpsideDown = 4;  // As an EXIF orientation.

}  // namespace

ImageFile decode_netpbm(std::FILE* file, std::optional<ByteOrder> order) {
  const std::string magic = next_word(file);
  const bool plain = magic == "P2" || magic == "P3";
  require(plain || magic == "P5" || magic == "P6", "not a PGM or PPM file");
  const auto shape = next_shape(file, magic == "P2" || magic == "P5" ? 1 : 3);
  ImageFile image;
  image.white = next_number<std::uint16_t>(file, "maxval");
  require(image.white > 0, "its maxval is 0");
  const bool wide = image.white > 255;
  if (plain) {
    image.pixels =
        wide ? read_plain_samples<std::uint16_t>(file, shape) : read_plain_samples<std::uint8_t>(file, shape);
  } else {
    image.pixels = read_binary_samples(file, wide ? ElementType::uint16 : ElementType::uint8, shape);
    if (wide && order != ByteOrder::little) swap_bytes(image.pixels.bytes(), 2);
    require(
        !wide || order || !looks_byte_swapped(image.pixels, 2),
        "its samples look little-endian, as in NYU's raw depth, but the format's byte order is big-endian; "
        "say which it is with --byte-order little or big (byte_order in Python)");
  }
  return image;
}

ImageFile decode_pfm(std::FILE* file) {
  const std::string magic = next_word(file);
  require(magic == "Pf" || magic == "PF", "not a PFM file");
  const auto shape = next_shape(file, magic == "Pf" ? 1 : 3);
  // Only the sign counts, as the byte order: Middlebury's -0.003922 is a hint for viewers, not a unit.
  const auto scale = next_number<double>(file, "scale");
  require(std::isfinite(scale) && scale != 0, "its scale is {}, which gives no byte order", scale);
  Array samples = read_binary_samples(file, ElementType::float32, shape);
  if (scale > 0) swap_bytes(samples.bytes(), sizeof(float));
  return {Array(turned(samples, kUpsideDown))};
}

Bytes encode_netpbm(const ImageFile& image) {
  const ImageView view = image.pixels;
  const bool wide = view.type == ElementType::uint16;
  Bytes bytes;
  append(bytes, fmt::format("P{}\n{} {}\n{}\n", view.channels == 1 ? 5 : 6, view.width, view.height,
                            wide ? 65535 : 255));
  append(bytes, image.pixels.bytes());
  if (wide) swap_bytes(std::span(bytes).last(image.pixels.bytes().size()), 2);
  return bytes;
}

Bytes encode_pfm(const ImageFile& image) {
  const ImageView view = image.pixels;
  Bytes bytes;
  append(bytes, fmt::format("P{}\n{} {}\n-1.0\n", view.channels == 1 ? 'f' : 'F', view.width, view.height));
  for (int y = view.height - 1; y >= 0; --y)
    append(bytes, std::span(element_at(view, y, 0), view.row_stride));
  return bytes;
}

}  // namespace mendfield::io
