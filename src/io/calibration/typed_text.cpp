// Text without nesting, as people type it or save it from a spreadsheet: labels, each with its values.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

bool is_number(std::string_view word) { return parse_number<double>(word).has_value(); }

/// The words of a line. One that ':' or '=' follows ends with ':'.
std::vector<std::string> marked_words(std::string line) {
  std::vector<std::string> words;
  std::ranges::replace(line, '=', ':');
  std::istringstream parts(line);
  for (std::string part; std::getline(parts, part, ':');) {
    std::ranges::copy(words_of(part), std::back_inserter(words));
    if (!parts.eof() && !words.empty() && !is_number(words.back())) words.back() += ':';
  }
  return words;
}

struct Entry {
  [[nodiscard]] auto field_names() const { return std::ranges::count_if(label, is_field_name); }

  std::vector<std::string> label{};
  std::vector<std::string> values{};
  bool is_list = false;   ///< One pair of brackets holds its values, so they show no rows.
  bool is_block = false;  ///< Its values started on a line of their own.
};

void add_line(const std::string& line, std::vector<Entry>& entries) {
  const std::size_t comment = std::min(line.find_first_of("#%"), line.find("//"));
  std::vector<std::string> words = marked_words(line.substr(0, comment));
  if (words.empty() && comment != std::string::npos) {  // NumPy writes a table's header as a comment.
    const Entry header{words_of(line.substr(comment + 1))};
    if (header.field_names() >= 4 && std::ranges::none_of(header.label, is_number)) entries.push_back(header);
  }
  if (words.empty()) return;
  const auto is_marked = [](const std::string& word) { return word.ends_with(':'); };
  const Entry& open = entries.back();
  const bool is_row =
      open.values.empty() && open.field_names() >= 4 && std::ranges::none_of(words, is_marked);
  const bool is_colmaps = words.size() >= 7 && parse_number<int>(words[0]) && !is_number(words[1]);
  if (is_colmaps && !is_row) return entries.push_back({{words[0]}, {words.begin() + 1, words.end()}});
  if (is_row || is_number(words[0])) {
    const bool is_matrix = open.values.size() >= 3 && std::ranges::all_of(open.values, is_number);
    if (!open.values.empty() && !open.is_block && !is_matrix && !open.is_list) entries.emplace_back();
    entries.back().is_block = true;
  } else {
    entries.emplace_back();
  }
  bool in_label = !entries.back().is_block;
  for (std::string& word : words) {
    in_label = in_label && !is_number(word);
    const bool ends_label = is_marked(word);
    if (ends_label) word.pop_back();
    if (!in_label && (ends_label || is_field_name(word))) {
      entries.emplace_back();
      in_label = true;
    }
    (in_label ? entries.back().label : entries.back().values).push_back(word);
    in_label = in_label && !ends_label;
  }
  if (!entries.back().is_block)
    entries.back().is_list = std::ranges::count(line, '[') == 1 && line.find(';') == std::string::npos;
}

void add_entry(Entry& entry, Node& root) {
  const std::size_t columns = entry.label.size();
  const auto names = entry.field_names();
  const auto are_text = [](const std::string& a, const std::string& b) {
    return !is_number(a) && !is_number(b);
  };
  if (names >= 4 && entry.values.size() > columns)  // A cell of text may have several words.
    entry.values.erase(std::unique(entry.values.begin(), entry.values.end(), are_text), entry.values.end());
  if (columns > 1 && columns == entry.values.size() && (names > 0 || columns == 4)) {
    for (std::size_t i = 0; i < columns; ++i) root.add(entry.label[i], entry.values[i]);
    return;
  }
  const std::string whole = fmt::format("{}", fmt::join(entry.label, " "));
  require(names < 4 || (entry.values.size() == 9 && names == 4),
          "the header '{}' has {} names, and {} values follow; give one row", quotable(whole), columns,
          entry.values.size());
  const bool has_own_name = names == 1 && !is_field_name(whole) && entry.values.size() == 1;
  Node& node = root.add(has_own_name ? *std::ranges::find_if(entry.label, is_field_name) : whole);
  if (!entry.is_list) node.text = fmt::format("{}", fmt::join(entry.values, " "));
  for (std::size_t i = 0; entry.is_list && i < entry.values.size(); ++i) node.add("", entry.values[i]);
}

}  // namespace

Node parse_typed_text(std::string_view text) {
  std::vector<Entry> entries(1);
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) add_line(line, entries);
  Node root;
  for (Entry& entry : entries) {
    const std::string title = fmt::format("{}", fmt::join(entry.label, " "));
    if (!entry.values.empty() || (entry.label.size() == 1 && entry.field_names() == 1)) {
      add_entry(entry, root);
    } else if (entry.label.size() == 2 && plain_word(entry.label[0]).ends_with("model")) {
      root.add(entry.label[0], entry.label[1]);
    }
    const bool is_title = entry.values.empty() || (entry.label.size() > 1 && entry.field_names() == 0);
    if (is_title && !has_any(plain_word(title), "model") &&
        has_any(plain_word(title), "fisheye equidistant omni kannala"))
      root.add("lens_model", title);
  }
  return root;
}

void name_bare_numbers(Node& root) {
  const bool is_named = std::ranges::any_of(root.children, names_camera_or_pose);
  Node* bare = nullptr;
  for (Node& node : root.children) {
    require(!node.name.empty() || node.numbers().size() < 2 ||
                (!is_named && (bare == nullptr || !bare->name.empty())),
            "the numbers '{}' have no name, so no camera is read", quotable(node.text));
    const bool is_candidate = node.name.empty() || node.numbers().size() >= 4;
    if (is_candidate && (bare == nullptr || node.numbers().size() > bare->numbers().size())) bare = &node;
  }
  if (is_named || bare == nullptr) return;
  const std::vector<double> numbers = bare->numbers();
  const std::size_t count = numbers.size();
  for (const Node& other : root.children) {
    require(&other == bare || count < 4 || other.numbers().size() != count,
            "'{}' and '{}' are both {} numbers, so there is no camera or pose to choose; keep one",
            quotable(bare->name), quotable(other.name), count);
  }
  const std::vector<std::string> words = words_of(bare->text);
  const auto odd = std::ranges::find_if(words, [](const std::string& word) {
    return !std::isfinite(parse_number<double>(word).value_or(NAN));
  });
  const bool is_sound = odd == words.end();
  const bool ends_in_quaternion =
      (count == 7 || count == 8) && std::abs(numbers[count - 3]) < 2 && std::abs(numbers[count - 4]) < 2;
  if (ends_in_quaternion || ((count == 12 || count == 16) && !(numbers[0] > 2 && numbers[5] > 2))) {
    bare->key = "pose";
    return;
  }
  // Pixels are about square, unless an image was squeezed.
  const bool is_four = count == 4 && std::abs(std::log2(std::abs(numbers[0] / numbers[1]))) <= 2;
  require(is_sound && (is_four || camera_of_matrix(numbers)),
          "found {} numbers{}, and no camera: name them fx, fy, cx and cy, or give a matrix [fx 0 cx; 0 fy "
          "cy; 0 0 1]",
          is_sound ? count : words.size() - 1, is_sound ? "" : fmt::format(" beside '{}'", quotable(*odd)));
  bare->key = "fxfycxcy";
}

}  // namespace mendfield::io
