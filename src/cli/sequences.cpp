#include "cli/sequences.h"

namespace mendfield::cli {
namespace {

/// Pads whole numbers with zeros. The fraction of a time such as 1305031102.175 sorts as it is.
std::string natural_key(const std::string& name) {
  constexpr std::size_t kWidest = 24;
  constexpr std::string_view kDigits = "0123456789";
  std::string key;
  std::size_t done = 0;
  for (std::size_t start = 0; (start = name.find_first_of(kDigits, done)) != std::string::npos;) {
    const std::size_t end = std::min(name.find_first_not_of(kDigits, start), name.size());
    const bool is_fraction = done > 0 && start == done + 1 && name[done] == '.';
    key.append(name, done, start - done)
        .append(is_fraction ? 0 : kWidest - std::min(kWidest, end - start), '0');
    key.append(name, start, end - start);
    done = end;
  }
  return key + name.substr(done);
}

}  // namespace

std::vector<std::vector<std::size_t>> sequences_of(const FrameList& frames) {
  std::map<std::filesystem::path, int> counts;
  for (std::size_t i = 0; i < frames.size(); ++i) ++counts[frames.lead(i).name.parent_path()];
  std::map<std::filesystem::path, std::multimap<std::string, std::size_t>> folders;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::filesystem::path& name = frames.lead(i).name;
    const std::filesystem::path folder = name.parent_path();
    folders[counts[folder] > 1 ? folder : folder.parent_path()].emplace(natural_key(name.generic_string()),
                                                                        i);
  }
  std::vector<std::vector<std::size_t>> sequences;
  for (const auto& [folder, ordered] : folders) {
    std::vector<std::size_t>& sequence = sequences.emplace_back();
    for (const auto& [key, index] : ordered) sequence.push_back(index);
  }
  return sequences;
}

}  // namespace mendfield::cli
