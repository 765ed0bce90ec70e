#include "cli/recipe.h"

#include <fmt/ranges.h>

#include <array>
#include <set>
#include <sstream>

#include "core/checksum.h"

namespace mendfield::cli {
namespace {

constexpr std::array kOptionsOfTheRun = {"--device",    "--format", "--jobs",  "--json",
                                         "--overwrite", "--quiet",  "--shard", "--threads"};

std::string lasting_value(const GivenOption& option, const std::filesystem::path& outputs) {
  const std::filesystem::path path = option.value;
  std::error_code ignored;
  if (option.form.ends_with("PATH") || option.form == "TEXT") {
    if (is_regular_file(path, ignored))
      return fmt::format("(a file with checksum {:08x})", checksum_of_file(path));
  }
  if (option.form != "PATH" || !is_directory(path, ignored)) return option.value;
  return proximate(absolute(path), absolute(outputs), ignored).generic_string();
}

std::set<std::string> lines_of(const std::string& text) {
  std::set<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

}  // namespace

std::uint32_t checksum_of_file(const std::filesystem::path& path) {
  const OpenFile file = open_file(path);
  std::uint32_t sum = kChecksumOfNothing;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get()))
    sum = checksum_of({block.data(), size}, sum);
  return sum;
}

std::string recipe_of(const std::vector<GivenOption>& options, const Files& files) {
  std::set<std::string> lines;
  for (const GivenOption& option : options) {
    const auto is_value = [&](const Output* output) { return output->path == option.value; };
    const bool is_output = option.form == "PATH" && std::ranges::any_of(files.outputs, is_value);
    const bool is_default = option.form.ends_with('=' + option.value);
    if (is_output || is_default || std::ranges::count(kOptionsOfTheRun, option.name) != 0) continue;
    lines.insert(option.form.empty() ? option.name
                                     : option.name + ' ' + lasting_value(option, files.outputs[0]->path));
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string describe_change(const std::string& before, const std::string& now) {
  const auto only_in = [](const std::string& text, const std::string& other) {
    std::vector<std::string> lines;
    std::ranges::set_difference(lines_of(text), lines_of(other), std::back_inserter(lines));
    return fmt::format("{}", fmt::join(lines, " "));
  };
  const std::string dropped = only_in(before, now);
  const std::string added = only_in(now, before);
  if (dropped.empty()) return "without " + added;
  return added.empty() ? "with " + dropped : fmt::format("with {}, not {}", dropped, added);
}

}  // namespace mendfield::cli
