// NumPy's format, versions 1 to 3: a signature, a Python dictionary as text, then the elements.
#include <fmt/ranges.h>

#include <limits>

#include "io/codecs.h"
#include "io/pixels.h"
#include "io/text.h"
#include "mendfield/labels.h"

namespace mendfield::io {
namespace {

constexpr std::string_view kSignature = "\x93NUMPY";
constexpr std::uint32_t kMaxHeaderBytes = 1 << 16;
constexpr std::size_t kMaxAxes = 8;

struct Header {
  ElementType type = ElementType::uint8;  ///< Of the elements' bits, if they need widening.
  char letter = 'u';
  std::size_t size = 1;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// The text from the key's value to the end of the dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(fmt::format("'{}'", key)));
  require(colon != std::string_view::npos, "the NPY header has no '{}'", key);
  return without_spaces(dictionary.substr(colon + 1));
}

/// Such as '<f4': byte order, kind, size.
void parse_type(std::string_view value, Header& header) {
  require(value.starts_with('\''), "the array holds records, and must hold real numbers");
  const std::string_view name = value.substr(1, value.find('\'', 1) - 1);
  header.size = name.size() > 2 ? parse_number<std::size_t>(name.substr(2)).value_or(0) : 0;
  require(header.size > 0 && std::string_view("buif").find(name[1]) != std::string_view::npos,
          "the array's type is '{}', and it must hold real numbers", quotable(name));
  header.big_endian = name[0] == '>';
  header.letter = name[1];
  const bool floating = header.letter == 'f';
  if (floating && header.size == sizeof(long double)) {
    header.type = ElementType::float64;
  } else {
    header.type = element_type(header.letter == 'b' || (floating && header.size == 2) ? 'u' : header.letter,
                               header.size);
  }
}

std::vector<std::int64_t> parse_shape(std::string_view value) {
  require(value.starts_with('(') && value.find(')') != std::string_view::npos, "the NPY header has no shape");
  std::vector<std::int64_t> shape;
  for (value = without_spaces(value.substr(1, value.find(')') - 1)); !value.empty();) {
    std::string_view word = without_spaces(value.substr(0, value.find(',')));
    value = without_spaces(value.substr(std::min(value.find(','), value.size() - 1) + 1));
    if (word.ends_with('L')) word.remove_suffix(1);  // Python 2's long.
    const auto side = parse_number<std::int64_t>(word);
    require(side.has_value(), "'{}' in the NPY header is not a valid size", quotable(word));
    shape.push_back(*side);
  }
  require(!shape.empty() && shape.size() <= kMaxAxes, "the array has {} axes, and must have 1 to {}",
          shape.size(), kMaxAxes);
  return shape;
}

Header read_header(ByteSource& file) {
  std::string start(kSignature.size() + 2, ' ');
  file.read(std::as_writable_bytes(std::span(start)));
  const int version = +start[kSignature.size()];
  require(start.starts_with(kSignature) && version >= 1 && version <= 3, "not an NPY file of version 1 to 3");
  std::uint32_t length = 0;
  file.read(std::as_writable_bytes(std::span(&length, 1)).first(version == 1 ? 2 : 4));
  require(length <= kMaxHeaderBytes, "the NPY header has {} bytes, and the limit is {}", length,
          kMaxHeaderBytes);
  std::string dictionary(length, ' ');
  file.read(std::as_writable_bytes(std::span(dictionary)));
  std::ranges::replace(dictionary, '"', '\'');

  Header header;
  parse_type(value_of(dictionary, "descr"), header);
  header.fortran_order = value_of(dictionary, "fortran_order").starts_with("True");
  header.shape = parse_shape(value_of(dictionary, "shape"));
  return header;
}

/// `stored` has the wanted shape, but its elements lie with the first axis fastest.
Array from_fortran_order(const Array& stored) {
  const auto& shape = stored.shape();
  const auto size = static_cast<std::int64_t>(element_size(stored.type()));
  std::vector<std::int64_t> strides{size};
  for (const std::int64_t side : shape) strides.push_back(strides.back() * side);
  Array packed(stored.type(), shape);
  std::vector<std::int64_t> index(shape.size());
  std::int64_t from = 0;
  for (std::int64_t to = 0; to < strides.back(); to += size) {
    std::copy_n(&stored.bytes()[from], size, &packed.bytes()[to]);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
      from -= strides[axis + 1];
    }
  }
  return packed;
}

/// NumPy's longdouble is the C type of the machine that wrote it, which is taken to be like this one.
void read_long_doubles(ByteSource& file, bool big_endian, std::span<double> values) {
  for (double& value : values) {
    long double stored = 0;
    const auto bytes = std::as_writable_bytes(std::span(&stored, 1));
    file.read(bytes);
    if (big_endian) std::ranges::reverse(bytes);
    value = static_cast<double>(stored);
  }
}

Array read_elements(ByteSource& file, const Header& header) {
  const std::int64_t count = checked_byte_count(ElementType::uint8, header.shape);
  checked_byte_count(header.type, header.shape);
  file.require_left(count * static_cast<std::int64_t>(header.size));
  Array array(header.type, header.shape);
  if (header.size > sizeof(double)) {
    read_long_doubles(file, header.big_endian, array.elements<double>());
  } else {
    file.read(array.bytes());
    if (header.big_endian) swap_bytes(array.bytes(), header.size);
  }
  if (header.letter == 'f' && header.size == 2) array = widen_halves(array);
  if (header.fortran_order) array = from_fortran_order(array);
  return array;
}

}  // namespace

Array decode_npy_array(std::FILE* file) {
  ByteStream stream(file);
  Array array = decode_npy_stream(stream, nullptr);
  require(!array.empty(), "the array is empty: its shape is {}", fmt::join(array.shape(), "x"));
  return array;
}

Array read_npy(const std::filesystem::path& path, ShapeCheck check) {
  const OpenFile file = open_file(path);
  ByteStream stream(file.get());
  return naming_file(path, [&] { return decode_npy_stream(stream, check); });
}

std::vector<std::int64_t> read_npy_shape(const std::filesystem::path& path) {
  const OpenFile file = open_file(path);
  ByteStream stream(file.get());
  return naming_file(path, [&] { return read_header(stream).shape; });
}

Array decode_npy_stream(ByteSource& file, ShapeCheck check) {
  const Header header = read_header(file);
  const auto& shape = header.shape;
  if (shape.size() > 1 && shape[0] == 0) return {header.type, shape};
  require(shape.size() != 2 || shape[0] <= kMaxLabelPixels / std::max<std::int64_t>(shape[1], 1),
          "the image is {}x{} pixels, and the limit is {} pixels", shape.back(), shape[0], kMaxLabelPixels);
  checked_byte_count(header.type, shape);
  if (check != nullptr) check(header.type, shape);
  return read_elements(file, header);
}

ImageFile decode_npy(std::FILE* file) {
  ByteStream stream(file);
  Header header = read_header(stream);
  auto& shape = header.shape;
  const auto is_image = [&] { return shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4); };
  // A network's output keeps its batch and channel axes: 1 x 1 x height x width.
  while (shape.size() > 2 && shape[0] == 1 && !is_image()) shape.erase(shape.begin());
  require(is_image(), "the array's shape is {}, and an image is height x width, or height x width x 1 to 4",
          fmt::join(shape, "x"));
  shape = image_shape(shape[0], shape[1], shape.size() == 3 ? shape[2] : 1);
  return {read_elements(stream, header)};
}

Bytes encode_npy(const ImageFile& image) {
  constexpr std::size_t kAlignment = 64;
  const Array& array = image.pixels;
  std::string dictionary =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}", letter_of(array.type()),
                  element_size(array.type()), fmt::join(array.shape(), ", "));
  const std::size_t other_bytes = kSignature.size() + 5;  // Version, length and the closing newline.
  dictionary.append(-(other_bytes + dictionary.size()) % kAlignment, ' ') += '\n';
  Bytes bytes;
  append(bytes, kSignature);
  append(bytes, std::array<std::uint8_t, 2>{1, 0});
  append(bytes, std::array{static_cast<std::uint16_t>(dictionary.size())});
  append(bytes, dictionary);
  append(bytes, array.bytes());
  return bytes;
}

}  // namespace mendfield::io
