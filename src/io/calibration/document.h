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

/// The words of a text, which spaces, commas, semicolons and brackets divide.
std::vector<std::string_view> words_of(std::string_view text);

/// A scalar has text, and a map or a list has children. Those of a list have no names.
struct Node {
  /// The first of these keys, given as plain words, that is a child; or null.
  [[nodiscard]] const Node* find(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] const Node* find(std::string_view wanted) const;

  /// All numbers of a scalar, of nested lists, or of a matrix as OpenCV and ROS write it. Empty if there is
  /// anything else among them.
  [[nodiscard]] std::vector<double> numbers() const;
  /// As `numbers`, but throws InvalidInput unless there are that many.
  [[nodiscard]] std::vector<double> numbers(std::size_t count) const;
  [[nodiscard]] double number() const { return numbers(1)[0]; }

  Node& add(std::string_view child_name, std::string child_text = {});

  std::string name{};  ///< As written.
  std::string key{};   ///< The name as a plain word.
  std::string text{};
  std::vector<Node> children{};
};

/// Each throws InvalidInput if the text is damaged. A key such as "Camera.fx" becomes two levels.
Node parse_json(std::string_view text);
Node parse_xml(std::string_view text);
/// The first document. It may be in OpenCV's dialect.
Node parse_yaml(std::string_view text);

}  // namespace mendfield::io
