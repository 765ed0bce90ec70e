// What a file holds: an array whose element type and number of axes are known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mendfield/error.h"
#include "mendfield/image.h"

namespace mendfield {

/// Bytes of one array that is read from a file: 4 GiB.
inline constexpr std::int64_t kMaxArrayBytes = std::int64_t{1} << 32;

/// Owns its elements, which are packed with the last axis fastest.
class Array {
 public:
  Array() = default;
  /// All zeros. Throws InvalidInput, before it allocates, past kMaxArrayBytes.
  Array(ElementType type, std::vector<std::int64_t> shape);
  /// A packed copy: height x width for one channel, and height x width x channels for more.
  explicit Array(const ImageView& image);

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  /// Throws InvalidInput unless T is the element type.
  template <class T>
  [[nodiscard]] std::span<T> elements() {
    require_type(element_type_of<T>());
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<const T> elements() const {
    require_type(element_type_of<T>());
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// Needs two or three axes. An empty array gives the view that means "not given".
  [[nodiscard]] ImageView view() const;
  operator ImageView() const { return view(); }

  bool operator==(const Array&) const = default;

 private:
  void require_type(ElementType type) const;

  ElementType type_ = ElementType::uint8;
  std::vector<std::int64_t> shape_;
  std::vector<std::byte> bytes_;
};

}  // namespace mendfield
