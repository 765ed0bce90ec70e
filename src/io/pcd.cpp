// The Point Cloud Library's format: a header of text that lists each point's fields, then the points as text,
// as packed records, or field by field under LZF compression.
#include <map>

#include "io/pixels.h"
#include "io/scans.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// Takes the next line that has any words. There are none at the end of the text.
std::vector<std::string> take_words(std::string_view& text) {
  constexpr std::string_view kSpace = " \t\r";
  std::vector<std::string> words;
  while (words.empty() && !text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    for (std::size_t start = 0, end = 0;
         (start = line.find_first_not_of(kSpace, end)) != std::string_view::npos;) {
      end = line.find_first_of(kSpace, start);
      words.emplace_back(line.substr(start, end - start));
    }
  }
  return words;
}

struct PcdCoordinate {
  ElementType type{};
  std::int64_t word = 0;    ///< In a line of text.
  std::int64_t offset = 0;  ///< In a record.
};

struct PcdHeader {
  std::array<PcdCoordinate, 3> coordinates{};
  std::int64_t words = 0;
  std::int64_t record_size = 0;
  std::int64_t points = 0;
  std::string coding;
};

using PcdEntries = std::map<std::string, std::vector<std::string>>;

PcdEntries take_pcd_entries(std::string_view& text) {
  constexpr std::array<std::string_view, 10> kKeywords = {"VERSION", "FIELDS", "SIZE",      "TYPE",   "COUNT",
                                                          "WIDTH",   "HEIGHT", "VIEWPOINT", "POINTS", "DATA"};
  PcdEntries entries;
  while (!entries.contains("DATA")) {
    const std::vector<std::string> words = take_words(text);
    require(!words.empty(), "the PCD header has no end");
    if (words[0].starts_with('#')) continue;
    require(std::ranges::count(kKeywords, words[0]) != 0, "'{}' is not a keyword of PCD", quotable(words[0]));
    require(words.size() > 1, "{} has no value in the PCD header", words[0]);
    require(entries.try_emplace(words[0], words.begin() + 1, words.end()).second,
            "the PCD header has {} twice", words[0]);
  }
  return entries;
}

std::int64_t pcd_count(const std::string& word) {
  const auto count = parse_number<std::int32_t>(word).value_or(-1);
  require(count >= 0, "'{}' in the PCD header is not a count", quotable(word));
  return count;
}

PcdHeader take_pcd_header(std::string_view& text) {
  PcdEntries entries = take_pcd_entries(text);
  const std::vector<std::string>& names = entries["FIELDS"];
  entries.try_emplace("COUNT", names.size(), "1");
  entries.try_emplace("HEIGHT", 1, "1");
  for (const char* list : {"SIZE", "TYPE", "COUNT"}) {
    require(entries[list].size() == names.size(), "the PCD header has {} FIELDS, and {} values of {}",
            names.size(), entries[list].size(), list);
  }
  for (const char* axis : {"x", "y", "z"})
    require(std::ranges::count(names, axis) == 1, "the points must have one field '{}'", axis);

  PcdHeader header;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::int64_t size = pcd_count(entries["SIZE"][i]);
    const std::int64_t count = pcd_count(entries["COUNT"][i]);
    if (names[i] == "x" || names[i] == "y" || names[i] == "z") {
      const std::string& letter = entries["TYPE"][i];
      require(count == 1 && (letter == "F" || letter == "I" || letter == "U"),
              "the field '{}' must be one number of the type F, I or U", names[i]);
      header.coordinates[names[i][0] - 'x'] = {element_type(lowercase(letter)[0], size), header.words,
                                               header.record_size};
    }
    header.words += count;
    header.record_size += size * count;
    require(header.record_size <= INT32_MAX, "a point of {} bytes is too large", header.record_size);
  }

  require(entries.contains("WIDTH"), "the PCD header has no WIDTH");
  header.points = pcd_count(entries["WIDTH"][0]) * pcd_count(entries["HEIGHT"][0]);
  require(header.points <= INT32_MAX &&
              (!entries.contains("POINTS") || pcd_count(entries["POINTS"][0]) == header.points),
          "POINTS in the PCD header is not WIDTH times HEIGHT");
  header.coding = entries["DATA"][0];
  return header;
}

Image<double> read_pcd_text(const PcdHeader& header, std::string_view text) {
  require(header.points <= std::ssize(text), "the file ends before its {} points", header.points);
  Image<double> points = room_for_points(header.points);
  for (int i = 0; i < points.height(); ++i) {
    const std::vector<std::string> words = take_words(text);
    require(!words.empty(), "the file ends before its {} points", header.points);
    require(std::ssize(words) == header.words, "point {} has {} values, and the header lists {}", i,
            words.size(), header.words);
    for (int axis = 0; axis < 3; ++axis) {
      const std::string& word = words[header.coordinates[axis].word];
      const auto number = parse_number<double>(word);
      if (!number) refuse("'{}' is not a number", quotable(word));
      points(i, axis) = *number;
    }
  }
  require(take_words(text).empty(), "it has more than the {} points of its header", header.points);
  return points;
}

/// In LZF, a control byte's top three bits are 0 before a run of plain bytes. Otherwise they are the length
/// of a copy of earlier output, less 2, and 7 means that the next byte adds to it.
std::string unpack_lzf(std::string_view packed, std::size_t size) {
  const auto take = [&](std::size_t count) {
    require(count <= packed.size(), "the compressed data is damaged");
    return std::exchange(packed, packed.substr(count)).substr(0, count);
  };
  const auto take_byte = [&] { return std::size_t{static_cast<std::uint8_t>(take(1)[0])}; };
  std::string bytes;
  while (!packed.empty() && bytes.size() < size) {
    const std::size_t control = take_byte();
    std::size_t length = control >> 5U;
    if (length == 0) {
      bytes += take(control + 1);
      continue;
    }
    length += 2 + (length == 7 ? take_byte() : 0);
    const std::size_t back = ((control & 31U) << 8U) + take_byte() + 1;
    require(back <= bytes.size(), "the compressed data is damaged");
    for (; length > 0; --length) bytes += bytes[bytes.size() - back];
  }
  require(packed.empty() && bytes.size() == size, "the compressed data is damaged");
  return bytes;
}

Image<double> read_pcd_binary(const PcdHeader& header, std::string_view data, bool by_field) {
  require(header.points * header.record_size <= std::ssize(data), "the file ends before its {} points",
          header.points);
  Image<double> points = room_for_points(header.points);
  for (int axis = 0; axis < 3; ++axis) {
    const auto [type, word, offset] = header.coordinates[axis];
    const std::int64_t first = by_field ? offset * header.points : offset;
    const auto stride = by_field ? static_cast<std::int64_t>(element_size(type)) : header.record_size;
    for (int i = 0; i < points.height(); ++i)
      read_elements(&data[first + i * stride], type, 0, 1, &points(i, axis));
  }
  return points;
}

Image<double> read_pcd_compressed(const PcdHeader& header, std::string_view data) {
  std::array<std::uint32_t, 2> sizes{};
  require(data.size() >= sizeof(sizes), "the file is cut short");
  std::memcpy(sizes.data(), data.data(), sizeof(sizes));
  data.remove_prefix(sizeof(sizes));
  const auto [packed, unpacked] = sizes;
  require(packed <= data.size(), "the file is cut short");
  require(unpacked == header.points * header.record_size, "it packs {} bytes, and its header lists {}",
          unpacked, header.points * header.record_size);
  require_point_count(header.points);
  return read_pcd_binary(header, unpack_lzf(data.substr(0, packed), unpacked), true);
}

}  // namespace

Image<double> decode_pcd(std::span<const std::byte> bytes) {
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  const PcdHeader header = take_pcd_header(rest);
  if (header.points == 0) return room_for_points(0);
  if (header.coding == "ascii") return read_pcd_text(header, rest);
  if (header.coding == "binary") return read_pcd_binary(header, rest, false);
  require(header.coding == "binary_compressed", "'{}' is not a coding of PCD", quotable(header.coding));
  return read_pcd_compressed(header, rest);
}

}  // namespace mendfield::io
