#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <sstream>

#include "core/file.h"
#include "io/cloud.h"
#include "io/text.h"

namespace mendfield {
namespace {

constexpr std::int64_t kMaxIntrinsicsBytes = 1 << 16;

struct Line {
  std::vector<double> numbers;
  std::vector<std::string> names;  ///< Those of its words that name a field of Intrinsics.
  std::string other_word;          ///< The last word that is neither.
};

Line split_line(std::string text, bool decimal_commas) {
  static const std::map<std::string, std::string> kNames = {
      {"fx", "fx"},  {"fy", "fy"},  {"cx", "cx"},       {"cy", "cy"},
      {"ppx", "cx"}, {"ppy", "cy"}, {"width", "width"}, {"height", "height"}};
  text.erase(std::min(text.find('#'), text.size()));
  for (char& letter : text) {
    if (letter == ',' && decimal_commas) letter = '.';
    if (std::string_view(",;:=|[](){}\"'").find(letter) != std::string_view::npos) letter = ' ';
  }
  Line line;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const auto number = io::parse_number<double>(word);
    const auto name = kNames.find(io::lowercase(word));
    if (number && std::isfinite(*number)) {
      line.numbers.push_back(*number);
    } else if (name != kNames.end()) {
      line.names.push_back(name->second);
    } else {
      line.other_word = word;
    }
  }
  return line;
}

/// The whole text as one line. Without `titles`, numbers on a line with other words are not data.
Line split_text(std::string text, bool decimal_commas, bool titles) {
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  Line all;
  for (std::string row; std::getline(lines, row);) {
    const Line line = split_line(row, decimal_commas);
    if (!line.other_word.empty()) all.other_word = line.other_word;
    if (!titles && !line.other_word.empty() && line.names.empty()) continue;
    all.numbers.insert(all.numbers.end(), line.numbers.begin(), line.numbers.end());
    all.names.insert(all.names.end(), line.names.begin(), line.names.end());
  }
  return all;
}

/// K = [fx 0 cx; 0 fy cy; 0 0 1] at the top left of a 3x3, 3x4 or 4x4 matrix, or the transpose of a 3x3.
std::optional<Intrinsics> from_matrix(const std::vector<double>& numbers) {
  if (numbers.size() != 9 && numbers.size() != 12 && numbers.size() != 16) return std::nullopt;
  const int columns = numbers.size() == 9 ? 3 : 4;
  const bool transposed = columns == 3 && numbers[2] == 0 && numbers[5] == 0;
  const auto at = [&](int row, int column) {
    return numbers[transposed ? column * 3 + row : row * columns + column];
  };
  if (at(1, 0) != 0 || at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1) return std::nullopt;
  // Below this, skew moves no point by more than about half a pixel.
  require(std::abs(at(0, 1)) <= 1e-3 * std::abs(at(0, 0)),
          "the camera has a skew of {}; rectify the images first", at(0, 1));
  return Intrinsics{at(0, 0), at(1, 1), at(0, 2), at(1, 2)};
}

int side_of(double value) {
  require(value >= 0 && value <= 1e8 && value == std::floor(value), "{} is not a width or a height", value);
  return static_cast<int>(value);
}

std::optional<Intrinsics> from_names(std::map<std::string, double> values) {
  for (const char* name : {"fx", "fy", "cx", "cy"}) {
    if (!values.contains(name)) return std::nullopt;
  }
  return Intrinsics{values["fx"],
                    values["fy"],
                    values["cx"],
                    values["cy"],
                    side_of(values["width"]),
                    side_of(values["height"])};
}

std::optional<Intrinsics> from_line(const Line& line) {
  const auto& [numbers, names, other_word] = line;
  if (names.empty() && numbers.size() == 4) return Intrinsics{numbers[0], numbers[1], numbers[2], numbers[3]};
  if (names.size() != numbers.size()) return from_matrix(numbers);
  std::map<std::string, double> values;
  for (std::size_t i = 0; i < names.size(); ++i) {
    require(values.emplace(names[i], numbers[i]).second, "{} is given twice; keep one camera only", names[i]);
  }
  return from_names(values);
}

Intrinsics from_text(const std::string& text) {
  // A wrong reading has the wrong count of numbers, or lacks the matrix's zeros.
  for (const bool decimal_commas : {false, true}) {
    for (const bool titles : {false, true}) {
      if (const auto intrinsics = from_line(split_text(text, decimal_commas, titles))) return *intrinsics;
    }
  }
  const Line all = split_text(text, false, true);
  refuse("found {} numbers{}, and they are neither fx fy cx cy nor a matrix [fx 0 cx; 0 fy cy; 0 0 1]",
         all.numbers.size(),
         all.other_word.empty() ? "" : fmt::format(" beside '{}'", io::quotable(all.other_word)));
}

Intrinsics from_json(const std::string& text) try {
  using Json = nlohmann::json;
  const Json whole = Json::parse(text, nullptr, true, true);
  const Json& camera = whole.contains("intrinsic") ? whole["intrinsic"] : whole;
  Line line;
  for (const auto& item : camera.items()) {
    const Line key = split_line(item.key(), false);
    if (key.names.size() != 1) continue;
    line.names.push_back(key.names[0]);
    line.numbers.push_back(item.value().get<double>());
  }
  auto intrinsics = camera.contains("intrinsic_matrix")
                        ? from_matrix(camera["intrinsic_matrix"].get<std::vector<double>>())
                        : from_line(line);
  if (!intrinsics) refuse("the JSON has neither Open3D's 3x3 intrinsic_matrix nor fx, fy, cx and cy");
  intrinsics->width = side_of(camera.value("width", 0.0));
  intrinsics->height = side_of(camera.value("height", 0.0));
  return *intrinsics;
} catch (const nlohmann::json::exception& error) {
  refuse("the JSON is damaged: {}", error.what());
}

}  // namespace

void io::require_intrinsics(const Intrinsics& camera) {
  const auto& [fx, fy, cx, cy, width, height] = camera;
  // No pinhole sees 174 degrees; such numbers are in another unit, or had a comma between thousands.
  constexpr double kWidestTangent = 20;
  require(std::isfinite(fx + fy + cx + cy) && fx > 0 && fy > 0 && cx < kWidestTangent * fx &&
              cy < kWidestTangent * fy,
          "fx = {}, fy = {}, cx = {}, cy = {} is no pinhole camera; all four must be in pixels", fx, fy, cx,
          cy);
  require(width >= 0 && height >= 0 && (width == 0) == (height == 0),
          "the intrinsics' size is {}x{}; give both sides or neither", width, height);
}

Intrinsics parse_intrinsics(std::string_view text) {
  require(std::ssize(text) <= kMaxIntrinsicsBytes, "intrinsics have at most {} bytes", kMaxIntrinsicsBytes);
  require(text.find('\0') == std::string_view::npos,
          "it is binary or UTF-16; save the intrinsics as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const Intrinsics intrinsics = text.starts_with('{') || text.starts_with("//")
                                    ? from_json(std::string(text))
                                    : from_text(std::string(text));
  io::require_intrinsics(intrinsics);
  return intrinsics;
}

Intrinsics read_intrinsics(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, kMaxIntrinsicsBytes);
  return naming_file(path, [&] {
    return parse_intrinsics({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

}  // namespace mendfield
