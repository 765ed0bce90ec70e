// PLY: a header of text that lists elements and their properties, then each element's rows.
#include <map>
#include <sstream>

#include "io/pixels.h"
#include "io/scans.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

struct PlyProperty {
  std::string name;
  ElementType type{};
  std::optional<ElementType> length_type{};  ///< Only a list has one.
};

struct PlyElement {
  std::string name;
  std::int64_t count = 0;
  std::vector<PlyProperty> properties{};
};

ElementType ply_type(const std::string& word) {
  using enum ElementType;
  static const std::map<std::string, ElementType> kFirstNames = {
      {"char", int8}, {"uchar", uint8}, {"short", int16},   {"ushort", uint16},
      {"int", int32}, {"uint", uint32}, {"float", float32}, {"double", float64}};
  if (kFirstNames.contains(word)) return kFirstNames.at(word);
  const auto* name = std::ranges::find(kElementNames, word);
  require(name != kElementNames.end(), "'{}' is not a type of PLY", quotable(word));
  return static_cast<ElementType>(name - kElementNames.begin());
}

class PlyReader {
 public:
  explicit PlyReader(std::string_view content) : rest_(content) {
    require(rest_.starts_with("ply"), "it is not a PLY file");
    while (read_header_line()) {
    }
    require(format_ == "ascii" || format_ == "binary_little_endian" || format_ == "binary_big_endian",
            "'{}' is not a format of PLY", quotable(format_));
  }

  Image<double> vertices() {
    for (const PlyElement& element : elements_) {
      // Every row takes at least a byte, so a false count cannot cost much memory or time.
      require(element.count <= std::ssize(rest_), "the file ends before its {} rows of '{}'", element.count,
              quotable(element.name));
      if (element.name == "vertex") return read_vertices(element);
      for (std::int64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
        for (const PlyProperty& property : element.properties) read_property(property);
      }
    }
    refuse("the PLY file has no element 'vertex'");
  }

 private:
  /// Returns false after the last.
  bool read_header_line() {
    const std::size_t end = rest_.find('\n');
    require(end != std::string_view::npos, "the PLY header has no end");
    std::istringstream line{std::string(rest_.substr(0, end))};
    rest_.remove_prefix(end + 1);
    std::array<std::string, 5> words;
    for (std::string& word : words) line >> word;
    constexpr std::array<std::string_view, 8> kKeywords = {"",       "ply",     "comment",  "obj_info",
                                                           "format", "element", "property", "end_header"};
    require(std::ranges::count(kKeywords, words[0]) != 0, "'{}' is not a keyword of PLY", quotable(words[0]));
    if (words[0] == "format") format_ = words[1];
    if (words[0] == "element") {
      const std::int64_t count = parse_number<std::int64_t>(words[2]).value_or(-1);
      require(count >= 0, "'{}' is not a count", quotable(words[2]));
      elements_.push_back({words[1], count});
    }
    if (words[0] == "property") {
      require(!elements_.empty(), "the PLY header has a property before any element");
      elements_.back().properties.push_back(
          words[1] == "list" ? PlyProperty{words[4], ply_type(words[3]), ply_type(words[2])}
                             : PlyProperty{words[2], ply_type(words[1])});
    }
    return words[0] != "end_header";
  }

  Image<double> read_vertices(const PlyElement& element) {
    std::array<std::ptrdiff_t, 3> columns{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::string name(1, "xyz"[axis]);
      const auto found = std::ranges::find(element.properties, name, &PlyProperty::name);
      require(found != element.properties.end() && !found->length_type, "the vertices have no property '{}'",
              name);
      columns[axis] = found - element.properties.begin();
    }
    Image<double> points = room_for_points(element.count);
    std::vector<double> row(element.properties.size());
    for (int i = 0; i < points.height(); ++i) {
      for (std::size_t k = 0; k < row.size(); ++k) row[k] = read_property(element.properties[k]);
      for (int axis = 0; axis < 3; ++axis) points(i, axis) = row[columns[axis]];
      if (format_ != "ascii") continue;
      const std::size_t next = rest_.find_first_not_of(" \t\r");
      require(next == std::string_view::npos || rest_[next] == '\n',
              "vertex {} does not have the {} values that the header lists", i, row.size());
    }
    return points;
  }

  /// Steps over a list, and returns its length.
  double read_property(const PlyProperty& property) {
    if (!property.length_type) return read_value(property.type);
    const double length = read_value(*property.length_type);
    require(length >= 0 && length <= static_cast<double>(rest_.size()), "{} is not the length of a list",
            length);
    for (auto left = static_cast<std::int64_t>(length); left > 0; --left) read_value(property.type);
    return length;
  }

  double read_value(ElementType type) {
    const bool is_text = format_ == "ascii";
    if (is_text) rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const std::size_t size =
        is_text ? std::min(rest_.find_first_of(" \t\r\n"), rest_.size()) : element_size(type);
    require(size > 0 && size <= rest_.size(), "the file ends too soon");
    std::string word(rest_.substr(0, size));
    rest_.remove_prefix(size);
    if (is_text) {
      if (const auto number = parse_number<double>(word)) return *number;
      refuse("'{}' is not a number", quotable(word));
    }
    if (format_ == "binary_big_endian") std::ranges::reverse(word);
    double value = 0;
    read_elements(word.data(), type, 0, 1, &value);
    return value;
  }

  std::string_view rest_;
  std::string format_;
  std::vector<PlyElement> elements_;
};

}  // namespace

Image<double> decode_ply(std::span<const std::byte> bytes) {
  return PlyReader({reinterpret_cast<const char*>(bytes.data()), bytes.size()}).vertices();
}

}  // namespace mendfield::io
