#include "mendfield/model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/builtin_models.h"
#include "core/elements.h"
#include "core/file.h"
#include "core/model_contents.h"
#include "mendfield/limits.h"

namespace mendfield {
namespace {

bool all_finite(const Tensor& tensor) {
  return visit_element_type(tensor.type, [&]<class T>(T value) {
    for (std::size_t at = 0; std::is_floating_point_v<T> && at < tensor.bytes.size(); at += sizeof(T)) {
      std::memcpy(&value, &tensor.bytes[at], sizeof(T));
      if (!std::isfinite(value)) return false;
    }
    return true;
  });
}

const std::map<std::string, Model, std::less<>>& builtin_models() {
  static const auto models = [] {
    std::map<std::string, Model, std::less<>> parsed;
    for (const auto& file : builtin_model_files()) parsed.emplace(file.name, Model::from_bytes(file.bytes));
    return parsed;
  }();
  return models;
}

}  // namespace

const Tensor& ModelContents::tensor(const std::string& name, ElementType type,
                                    const std::vector<std::int64_t>& shape) const {
  const auto found = tensors.find(name);
  require(found != tensors.end(), "the {} model is damaged: it has no array '{}'", kind, name);
  const Tensor& stored = found->second;
  const auto fits = [](std::int64_t size, std::int64_t wanted) { return wanted < 0 || size == wanted; };
  require(stored.type == type && std::ranges::equal(stored.shape, shape, fits),
          "the {} model is damaged: array '{}' has the wrong type or shape ({})", kind, name,
          fmt::join(stored.shape, "x"));
  require(all_finite(stored), "the {} model is damaged: array '{}' holds NaN or inf", kind, name);
  return stored;
}

const std::string& ModelContents::setting(const std::string& name) const {
  const auto found = settings.find(name);
  require(found != settings.end(), "the {} model is damaged: it has no setting '{}'", kind, name);
  return found->second;
}

void ModelContents::require_kind(std::string_view wanted, std::string_view job) const {
  require(kind == wanted, "{} needs a model of kind '{}', and this one is of kind '{}'", job, wanted, kind);
}

const std::string& Model::kind() const { return contents_->kind; }

const std::map<std::string, std::string>& Model::settings() const { return contents_->settings; }

std::map<std::string, std::vector<std::int64_t>> Model::shapes() const {
  std::map<std::string, std::vector<std::int64_t>> shapes;
  for (const auto& [name, tensor] : contents_->tensors) shapes[name] = tensor.shape;
  return shapes;
}

void Model::save(const std::filesystem::path& path) const { write_file(path, to_bytes()); }

Model load_model(const std::filesystem::path& name_or_path) {
  const auto builtin = builtin_models().find(name_or_path.string());
  if (builtin != builtin_models().end()) return builtin->second;
  std::error_code ignored;
  require(name_or_path.has_extension() || name_or_path.has_parent_path() || exists(name_or_path, ignored),
          "'{}' is neither a file nor a built-in model ({})", name_or_path.string(),
          fmt::join(builtin_model_names(), ", "));
  const auto bytes = read_file(name_or_path, kMaxModelBytes);
  try {
    return Model::from_bytes(bytes);
  } catch (const InvalidInput& error) {
    refuse("{}: {}", name_or_path.string(), error.what());
  }
}

std::vector<std::string> builtin_model_names() {
  std::vector<std::string> names;
  for (const auto& file : builtin_model_files()) names.emplace_back(file.name);
  return names;
}

}  // namespace mendfield
