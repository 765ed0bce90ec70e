// Learned models. Every kind shares one file format, which docs/formats.md specifies.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mendfield/run.h"

namespace mendfield {

class ModelContents;

/// An immutable model. Copies share their contents, and any number of threads may use one.
class Model {
 public:
  explicit Model(std::shared_ptr<const ModelContents> contents) : contents_(std::move(contents)) {}

  /// "field", "gated", "risk", "shapes" or "labels".
  [[nodiscard]] const std::string& kind() const;
  /// The settings that the model was trained with.
  [[nodiscard]] const std::map<std::string, std::string>& settings() const;
  /// Each stored array's shape, by name.
  [[nodiscard]] std::map<std::string, std::vector<std::int64_t>> shapes() const;

  /// Writes the whole file or, on failure, leaves what was there.
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  static Model from_bytes(std::span<const std::byte> bytes);

  /// For the library's own use.
  [[nodiscard]] const ModelContents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const ModelContents> contents_;
};

struct TrainingResult {
  Model model;
  Summary summary;
};

/// The built-in model of that name or, if there is none, the file at that path.
Model load_model(const std::filesystem::path& name_or_path);

std::vector<std::string> builtin_model_names();

}  // namespace mendfield
