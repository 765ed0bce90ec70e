// YAML, XML and JSON as one kind of tree, so that a calibration reads the same in all three.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mendfield::io {

/// Lower case, with letters and digits only: "Camera_Matrix" and "cameraMatrix" are one key.
std::string plain_word(std::string_view text);

/// The words of a text, which spaces, commas, semicolons and brackets divide. The comma of "0,5" is a decimal
/// point, unless brackets hold just that.
std::vector<std::string> words_of(std::string_view text);

/// Whether the word holds one of these parts, which spaces divide.
bool has_any(std::string_view word, std::string_view parts);

/// A scalar has text, and a map or a list has children. Those of a list have no names.
struct Node {
  /// The first of these keys, given as plain words, that is a child; or null. Throws InvalidInput if it is
  /// given twice.
  [[nodiscard]] const Node* find(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] const Node* find(std::string_view wanted) const;
  [[nodiscard]] const Node& required(std::string_view child_name) const;

  /// The `data` of a matrix as OpenCV and ROS write it, or else the node itself.
  [[nodiscard]] const Node& content() const;
  [[nodiscard]] bool is_map() const {
    return !content().children.empty() && !content().children[0].name.empty();
  }
  [[nodiscard]] bool holds_maps() const { return !is_map() && !children.empty() && children[0].is_map(); }

  /// All numbers of a scalar, of nested lists, or of a matrix. Empty if there is
  /// anything else among them.
  [[nodiscard]] std::vector<double> numbers() const;
  /// As `numbers`, but throws InvalidInput unless there are that many, all finite.
  [[nodiscard]] std::vector<double> numbers(std::size_t count) const;
  [[nodiscard]] double number() const { return numbers(1)[0]; }

  /// A name such as "Camera.fx" becomes two levels.
  Node& add(std::string_view child_name, std::string child_text = {});

  std::string name{};  ///< As written.
  std::string key{};   ///< The name as a plain word.
  std::string text{};
  std::vector<Node> children{};
};

/// Each throws InvalidInput if the text is damaged.
Node parse_json(std::string_view text);
Node parse_xml(std::string_view text);
/// The first document. It may be in OpenCV's dialect.
Node parse_yaml(std::string_view text);
/// YAML need not announce itself. Without nesting, it is read as typed text.
bool is_nested_yaml(std::string_view text);

}  // namespace mendfield::io
