// Numbers as people type them, or save them from a spreadsheet.
#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "core/check.h"
#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

struct Words {
  std::vector<double> numbers;
  std::vector<std::string> names;   ///< Those words that name a field of a camera.
  std::vector<std::string> others;  ///< Those that are neither.
  bool may_be_header = false;       ///< A line has four other words, which may say what four numbers are.
  bool skipped_values = false;      ///< A line that was taken for a title has several numbers.
};

Words split_line(std::string text, bool decimal_commas) {
  static const std::set<std::string> kNames = {"fx", "fy", "cx", "cy", "ppx", "ppy", "width", "height",
                                               "k1", "k2", "k3", "k4", "k5",  "k6",  "p1",    "p2"};
  text.erase(std::min(text.find('#'), text.size()));
  for (char& letter : text) {
    if (letter == ',' && decimal_commas) letter = '.';
    if (letter == ':' || letter == '=') letter = ' ';
  }
  Words line;
  for (const std::string_view word : words_of(text)) {
    const double number = parse_number<double>(word).value_or(NAN);
    const std::string name = plain_word(word.substr(word.rfind('.') + 1));
    if (std::isfinite(number)) {
      line.numbers.push_back(number);
    } else {
      (kNames.contains(name) ? line.names : line.others).emplace_back(kNames.contains(name) ? name : word);
    }
  }
  return line;
}

/// With `titles`, the numbers on a line that has other words and no names are not data.
Words split_text(std::string_view text, bool decimal_commas, bool titles) {
  std::istringstream lines{std::string(text)};
  Words all;
  for (std::string row; std::getline(lines, row);) {
    const Words line = split_line(row, decimal_commas);
    all.others.insert(all.others.end(), line.others.begin(), line.others.end());
    const bool is_title = !line.others.empty() && line.names.empty();
    // A label for each number, or for the row, says that they are something else.
    all.may_be_header = all.may_be_header || (is_title && line.numbers.empty() && line.others.size() == 4) ||
                        (is_title && !titles && !line.numbers.empty() &&
                         (line.numbers.size() != 4 || line.others.size() > 1));
    all.skipped_values = all.skipped_values || (titles && is_title && line.numbers.size() >= 4);
    if (titles && is_title) continue;
    all.numbers.insert(all.numbers.end(), line.numbers.begin(), line.numbers.end());
    all.names.insert(all.names.end(), line.names.begin(), line.names.end());
  }
  return all;
}

/// Four numbers without names are fx, fy, cx and cy only if nothing speaks against it. Pixels are about
/// square, unless an image was squeezed; beside words that we do not know, they must be.
bool are_bare_intrinsics(const Words& words) {
  if (!words.names.empty() || words.numbers.size() != 4 || words.may_be_header) return false;
  const auto [less, more] = std::minmax({std::abs(words.numbers[0]), std::abs(words.numbers[1])});
  return more <= (words.others.empty() ? 4 : 1.1) * less;
}

bool read_words(const Words& words, Calibration& out) {
  const std::vector<double>& numbers = words.numbers;
  if (words.skipped_values) return false;
  if (!words.names.empty() && words.names.size() == numbers.size()) {
    Node fields;
    for (std::size_t i = 0; i < numbers.size(); ++i)
      fields.add(words.names[i], fmt::format("{}", numbers[i]));
    return read_named_fields(fields, out);
  }
  const bool may_be_pose = numbers.size() == 12 || numbers.size() == 16;
  if (may_be_pose && std::abs(numbers[0]) < 2 && std::abs(numbers[5]) < 2) {
    out.lone_pose = pose_of_matrix(numbers);
    return true;
  }
  const auto camera = are_bare_intrinsics(words) ? Intrinsics{numbers[0], numbers[1], numbers[2], numbers[3]}
                                                 : camera_of_matrix(numbers);
  if (camera) out.sensors.push_back({"camera", SensorRole::other, {*camera}});
  return camera.has_value();
}

}  // namespace

void read_typed_numbers(std::string_view text, Calibration& out) {
  // A wrong reading has the wrong count of numbers, or lacks the matrix's zeros.
  for (const bool decimal_commas : {false, true}) {
    for (const bool titles : {true, false}) {
      if (read_words(split_text(text, decimal_commas, titles), out)) return;
    }
  }
  const Words all = split_text(text, false, false);
  refuse(
      "found {} numbers{}, and no camera: name them fx, fy, cx and cy, or give a matrix [fx 0 cx; 0 fy cy; 0 "
      "0 1]",
      all.numbers.size(), all.others.empty() ? "" : fmt::format(" beside '{}'", quotable(all.others.back())));
}

}  // namespace mendfield::io
