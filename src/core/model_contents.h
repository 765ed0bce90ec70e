// The inside of a Model: a kind, settings and named arrays. Each engine gives them their meaning.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

#include "core/check.h"
#include "mendfield/model.h"

namespace mendfield {

struct Tensor {
  ElementType type = ElementType::float32;
  std::vector<std::int64_t> shape;
  std::vector<std::byte> bytes;
};

class ModelContents {
 public:
  explicit ModelContents(std::string model_kind) : kind(std::move(model_kind)) {}

  template <class T>
  void put(const std::string& name, std::vector<std::int64_t> shape, std::span<const T> values) {
    const auto bytes = std::as_bytes(values);
    tensors[name] = {element_type_of<T>(), std::move(shape), {bytes.begin(), bytes.end()}};
  }

  /// The array of that name. Throws InvalidInput unless it has this type and shape, in which -1 matches any
  /// size, and all of its values are finite.
  [[nodiscard]] const Tensor& tensor(const std::string& name, ElementType type,
                                     const std::vector<std::int64_t>& shape) const;

  /// A copy of the values of `tensor(name, T, shape)`.
  template <class T>
  [[nodiscard]] std::vector<T> get(const std::string& name, const std::vector<std::int64_t>& shape) const {
    const auto& bytes = tensor(name, element_type_of<T>(), shape).bytes;
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// Throws InvalidInput if there is no such setting.
  [[nodiscard]] const std::string& setting(const std::string& name) const;

  /// Throws InvalidInput, naming `job`, unless the model is of this kind.
  void require_kind(std::string_view wanted, std::string_view job) const;

  /// An engine's working form of the model, built once by `Decoded::from(*this)` and then shared.
  template <class Decoded>
  const Decoded& decoded() const {
    const std::scoped_lock lock(decoded_mutex_);
    auto& slot = decoded_[typeid(Decoded)];
    if (!slot) slot = std::make_shared<const Decoded>(Decoded::from(*this));
    return *static_cast<const Decoded*>(slot.get());
  }

  std::string kind;
  /// The earliest format that can hold it. docs/formats.md says what each added.
  int format = 1;
  std::map<std::string, std::string> settings;
  std::map<std::string, Tensor> tensors;

 private:
  mutable std::recursive_mutex decoded_mutex_;
  mutable std::map<std::type_index, std::shared_ptr<const void>> decoded_;
};

}  // namespace mendfield
