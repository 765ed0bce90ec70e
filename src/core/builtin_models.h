// The files in models/, which cmake/EmbedModels.cmake compiles in.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace mendfield::inline core {

struct BuiltinModelFile {
  std::string_view name;
  std::span<const std::byte> bytes;
};

std::vector<BuiltinModelFile> builtin_model_files();

}  // namespace mendfield::inline core
