#include "io/calibration/document.h"

#include <tinyxml2.h>
#include <yaml.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <sstream>

#include "core/check.h"
#include "core/scope_exit.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

constexpr std::size_t kDeepest = 32;

/// Builds a tree from a parser's events.
class TreeBuilder {
 public:
  TreeBuilder() : open_(1) {}

  void name(std::string next) { name_ = std::move(next); }

  void open() {
    require(open_.size() < kDeepest, "it is nested more than {} levels deep", kDeepest);
    open_.push_back({.name = std::exchange(name_, {})});
  }

  const Node& close() {
    Node closed = std::move(open_.back());
    open_.pop_back();
    name_ = closed.name;
    return add(std::move(closed));
  }

  const Node& add(Node content) {
    Node& node = open_.back().add(std::exchange(name_, {}), std::move(content.text));
    node.children = std::move(content.children);
    return node;
  }

  Node finish() { return open_[0].children.empty() ? Node{} : std::move(open_[0].children[0]); }

 private:
  std::vector<Node> open_;
  std::string name_;
};

class JsonEvents final : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return scalar(""); }
  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(std::to_string(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return scalar(fmt::format("{}", value));
  }
  bool string(string_t& value) override { return scalar(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(string_t& value) override { return tree.name(value), true; }
  bool start_object(std::size_t /*size*/) override { return tree.open(), true; }
  bool start_array(std::size_t /*size*/) override { return tree.open(), true; }
  bool end_object() override { return tree.close(), true; }
  bool end_array() override { return tree.close(), true; }
  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("the JSON is damaged at byte {}, near '{}'", position, quotable(token));
  }

  TreeBuilder tree;

 private:
  bool scalar(std::string text) { return tree.add({.text = std::move(text)}), true; }
};

void add_element(const tinyxml2::XMLElement& element, TreeBuilder& tree) {
  const std::string name = element.Name();
  tree.name(name == "_" ? "" : name);  // OpenCV's tag for an item of a list.
  if (element.FirstChildElement() == nullptr) {
    tree.add({.text = element.GetText() != nullptr ? element.GetText() : ""});
    return;
  }
  tree.open();
  for (const auto* child = element.FirstChildElement(); child != nullptr; child = child->NextSiblingElement())
    add_element(*child, tree);
  tree.close();
}

/// OpenCV starts with "%YAML:1.0" and reads "data:[1, 2]" as a key and a list. Neither is YAML.
std::string standard_yaml(std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::string standard;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(':');
    if (line.starts_with("%YAML")) line.clear();
    if (colon < line.size() && line.find_first_of("\"'#") > colon) line.insert(colon + 1, " ");
    standard += line + '\n';
  }
  return standard;
}

class YamlEvents {
 public:
  /// Returns false at the end of the first document.
  bool take(const yaml_event_t& event) {
    const auto text_of = [](const yaml_char_t* text) {
      return std::string(text != nullptr ? reinterpret_cast<const char*>(text) : "");
    };
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        value({.text = text_of(event.data.scalar.value)}, text_of(event.data.scalar.anchor));
        return true;
      case YAML_ALIAS_EVENT:
        value(copy_of(anchors_[text_of(event.data.alias.anchor)]), "");
        return true;
      case YAML_SEQUENCE_START_EVENT:
        open(false, text_of(event.data.sequence_start.anchor));
        return true;
      case YAML_MAPPING_START_EVENT:
        open(true, text_of(event.data.mapping_start.anchor));
        return true;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        remember(levels_.back().anchor, tree.close());
        levels_.pop_back();
        return true;
      default:
        return event.type != YAML_DOCUMENT_END_EVENT && event.type != YAML_STREAM_END_EVENT;
    }
  }

  TreeBuilder tree;

 private:
  struct Level {
    bool is_map = false;
    std::string anchor{};
    bool has_key = false;
  };

  /// In a map, keys and values take turns.
  bool next_is_key() {
    Level& level = levels_.back();
    return level.is_map && !std::exchange(level.has_key, !level.has_key);
  }

  void value(Node node, const std::string& anchor) {
    if (next_is_key()) return tree.name(node.text);
    remember(anchor, tree.add(std::move(node)));
  }

  void open(bool is_map, std::string anchor) {
    require(!next_is_key(), "the YAML has a list or a map as a key");
    tree.open();
    levels_.push_back({is_map, std::move(anchor)});
  }

  void remember(const std::string& anchor, const Node& node) {
    if (!anchor.empty()) anchors_[anchor] = copy_of(node);
  }

  /// Aliases of aliases grow exponentially, so copies have a budget.
  Node copy_of(const Node& node) {
    charge(node, 0);
    return node;
  }

  void charge(const Node& node, std::size_t depth) {
    copied_ += sizeof(Node) + node.name.size() + node.text.size();
    require(copied_ < 1 << 22 && depth < kDeepest, "the YAML's aliases repeat too much");
    for (const Node& child : node.children) charge(child, depth + 1);
  }

  std::vector<Level> levels_{1};
  std::map<std::string, Node> anchors_;
  std::size_t copied_ = 0;
};

bool collect_numbers(const Node& field, std::vector<double>& numbers) {
  const Node& node = field.content();
  for (const std::string& word : words_of(node.text)) {
    const auto number = parse_number<double>(word);
    if (!number) return false;
    numbers.push_back(*number);
  }
  return std::ranges::all_of(node.children, [&](const Node& item) {
    return item.name.empty() && !(item.text.empty() && item.children.empty()) &&
           collect_numbers(item, numbers);
  });
}

}  // namespace

std::string plain_word(std::string_view text) {
  std::string word = lowercase(std::string(text));
  std::erase_if(word, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return word;
}

std::vector<std::string> words_of(std::string_view text) {
  constexpr std::string_view kDividers = " \n;|[](){}\"'";
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(kDividers); start != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(kDividers, start), text.size());
    std::string cell(text.substr(start, end - start));
    cell.erase(cell.find_last_not_of(',') + 1);
    std::string decimal = cell;
    std::ranges::replace(decimal, ',', '.');
    const bool is_pair = start > 0 && end < text.size() &&
                         (text[start - 1] == '[' || text[start - 1] == '(') &&
                         (text[end] == ']' || text[end] == ')');
    if (is_pair && text[end] == ')' && parse_number<double>(cell))
      cell = fmt::format("({})", cell);  // A spreadsheet's negative.
    std::istringstream parts(!is_pair && !cell.starts_with(',') && parse_number<double>(decimal) ? decimal
                                                                                                 : cell);
    for (std::string word; std::getline(parts, word, ',');) {
      if (!word.empty() && word != "px" && word != "pixels") words.push_back(word);
    }
    start = text.find_first_not_of(kDividers, end);
  }
  return words;
}

bool has_any(std::string_view word, std::string_view parts) {
  const std::size_t end = parts.find(' ');
  return word.find(parts.substr(0, end)) != std::string_view::npos ||
         (end != std::string_view::npos && has_any(word, parts.substr(end + 1)));
}

const Node* Node::find(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view wanted : keys) {
    if (const Node* child = find(wanted)) return child;
  }
  return nullptr;
}

const Node* Node::find(std::string_view wanted) const {
  const auto child = std::ranges::find(children, wanted, &Node::key);
  if (child == children.end()) return nullptr;
  require(std::ranges::count(children, wanted, &Node::key) == 1, "{} is given twice; keep one of them",
          quotable(child->name));
  return &*child;
}

const Node& Node::required(std::string_view child_name) const {
  const Node* child = find(plain_word(child_name));
  if (child == nullptr) refuse("{} is missing", child_name);
  return *child;
}

const Node& Node::content() const {
  // A matrix has its rows, its columns and its type beside its data.
  const Node* data = children.size() <= 6 ? find("data") : nullptr;
  return data != nullptr && !data->is_map() && !data->holds_maps() ? *data : *this;
}

std::vector<double> Node::numbers() const {
  std::vector<double> found;
  return collect_numbers(*this, found) ? found : std::vector<double>{};
}

std::vector<double> Node::numbers(std::size_t count) const {
  std::vector<double> found = numbers();
  require(found.size() == count && std::ranges::all_of(found, [](double n) { return std::isfinite(n); }),
          "{} must be {}", quotable(name), count == 1 ? "a number" : fmt::format("{} numbers", count));
  return found;
}

Node& Node::add(std::string_view child_name, std::string child_text) {
  const std::size_t dot = child_name.find('.');
  Node* parent = this;
  if (dot != std::string_view::npos && dot + 1 < child_name.size()) {
    // The keys of one group stand together, or nearly so, and a search of all would take quadratic time.
    const auto recent = children.end() - std::min<std::ptrdiff_t>(std::ssize(children), 64);
    const auto group = std::ranges::find(recent, children.end(), child_name.substr(0, dot), &Node::name);
    parent = group != children.end() ? &*group : &add(child_name.substr(0, dot));
    child_name.remove_prefix(dot + 1);
  }
  return parent->children.emplace_back(
      Node{std::string(child_name), plain_word(child_name), std::move(child_text)});
}

Node parse_json(std::string_view text) {
  JsonEvents events;
  nlohmann::json::sax_parse(text, &events, nlohmann::json::input_format_t::json, true, true);
  return events.tree.finish();
}

Node parse_xml(std::string_view text) {
  tinyxml2::XMLDocument document;
  document.Parse(text.data(), text.size());
  require(!document.Error() && document.RootElement() != nullptr, "the XML is damaged at line {}",
          document.ErrorLineNum());
  TreeBuilder tree;
  add_element(*document.RootElement(), tree);
  return tree.finish();
}

bool is_nested_yaml(std::string_view text) {
  std::istringstream lines{std::string(text)};
  bool is_open = false;
  for (std::string line; std::getline(lines, line);) {
    line.erase(std::min(line.find('#'), line.size()));
    line.erase(line.find_last_not_of(' ') + 1);
    if (line.empty()) continue;
    const bool is_inner = line[line.find_first_not_of(' ')] == '-'
                              ? line.find("- ") != std::string::npos
                              : line[0] == ' ' && line.find(':') != std::string::npos;
    if (line.starts_with("%YAML") || (is_open && is_inner) || line.find(": {") != std::string::npos ||
        line.find(": !") != std::string::npos)
      return true;
    is_open = line.ends_with(':') || line.find(": &") != std::string::npos;
  }
  return false;
}

Node parse_yaml(std::string_view text) {
  const std::string standard = standard_yaml(text);
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const ScopeExit free_parser([&] { yaml_parser_delete(&parser); });
  yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(standard.data()),
                               standard.size());
  YamlEvents events;
  for (bool goes_on = true; goes_on;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      refuse("the YAML is damaged at line {}: {}", parser.problem_mark.line + 1,
             parser.problem != nullptr ? parser.problem : "out of memory");
    }
    const ScopeExit free_event([&] { yaml_event_delete(&event); });
    goes_on = events.take(event);
  }
  return events.tree.finish();
}

}  // namespace mendfield::io
