#include "dataset/dataset.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include "io/array_files.h"
#include "io/formats.h"
#include "io/text.h"

namespace mendfield::dataset {
namespace {

namespace fs = std::filesystem;

/// Beside "depth_7", "frame_7" is the photo. But "frame_7_depth" is none.
constexpr std::string_view kFrameWord = "frame";

/// The words of all roles, and those that data sets add to the names of only one part of a frame.
const Role& every_word() {
  static const Role all = [] {
    Role words = {"data", "proj", "raw", kFrameWord};
    for (const Role* role :
         {&kDepthRole, &kPhotoRole, &kConfidenceRole, &kMaskRole, &kPriorRole, &kTruthRole}) {
      words.insert(words.end(), role->begin(), role->end());
    }
    return words;
  }();
  return all;
}

constexpr std::string_view kDigits = "0123456789";

/// Without the extension, in one letter case and one Unicode form: macOS writes "é" as "e" and an accent.
std::string plain_name(fs::path name) {
  const std::u8string text = io::with_extension(std::move(name), {}).generic_u8string();
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  // A name need not be UTF-8.
  return size < 0 ? io::lowercase({text.begin(), text.end()}) : std::string(mapped, mapped + size);
}

/// A number may follow a role's word directly, as in "depth0007".
std::vector<std::string> words_of(const fs::path& name) {
  std::string text = plain_name(name);
  std::ranges::replace_if(
      text, [](char letter) { return letter == '/' || letter == '.' || letter == '_' || letter == '-'; },
      ' ');
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    const std::size_t number = word.find_last_not_of(kDigits) + 1;
    const bool joined = number < word.size() && std::ranges::count(every_word(), word.substr(0, number)) != 0;
    if (joined) words.push_back(word.substr(0, number));
    words.push_back(word.substr(joined ? number : 0));
  }
  return words;
}

std::string_view word_of(const Role& role, const fs::path& name) {
  const auto found = std::ranges::find_first_of(role, words_of(name));
  return found == role.end() ? std::string_view{} : *found;
}

/// The word that says most about what a file is, if any does. "groundtruth_depth_7_image_02" is the truth.
std::string_view ruling_word(const fs::path& name) {
  for (const Role* role :
       {&kConfidenceRole, &kMaskRole, &kPriorRole, &kTruthRole, &kDepthRole, &kPhotoRole}) {
    if (const std::string_view word = word_of(*role, name); !word.empty()) return word;
  }
  return {};
}

/// The name's other words, each after a dot.
std::string key_of(const fs::path& name, const Role& role) {
  std::string key;
  for (const std::string& word : words_of(name)) {
    if (std::ranges::count(role, word) == 0) key.append(".").append(word);
  }
  return key;
}

/// ".fr1.1305031102.175304" is the sequence ".fr1" at that time. Seconds since 1970 have nine digits or more,
/// which keeps a frame number such as "scene_1_005" from being taken as a time.
std::optional<std::pair<std::string, double>> time_of(const std::string& key) {
  constexpr std::size_t kFewestDigits = 9;
  const std::size_t point = key.rfind('.');
  if (point == std::string::npos || point == 0) return std::nullopt;
  const std::size_t start = key.rfind('.', point - 1) + 1;
  const auto seconds = io::parse_number<double>(std::string_view(key).substr(start));
  if (!seconds || point - start < kFewestDigits) return std::nullopt;
  return std::pair(key.substr(0, start), *seconds);
}

/// As `key_of`, and without the zeros that pad whole numbers. Those of a fraction, as in "1.05", count.
std::string loose_key_of(const fs::path& name, const Role& ignored) {
  std::string key = key_of(name, ignored);
  const auto is_digit = [](char letter) { return kDigits.find(letter) != std::string_view::npos; };
  const std::string plain = plain_name(name);
  for (std::size_t i = 1; i + 1 < plain.size(); ++i) {
    if (plain[i] == '.' && is_digit(plain[i - 1]) && is_digit(plain[i + 1])) return key;
  }
  if (time_of(key)) return key;
  for (std::size_t at = 0; (at = key.find(".0", at)) != std::string::npos;) {
    if (is_digit(key[at + 2])) {
      key.erase(at + 1, 1);
    } else {
      ++at;
    }
  }
  return key;
}

std::string bare_key_of(const fs::path& name) { return loose_key_of(name, every_word()); }

/// The photos whose names do not say so: a "frame" or a JPEG, beside a file of its name that says that it is
/// something else.
std::set<fs::path> implied_photos(const std::vector<DatasetFile>& files) {
  std::set<std::string> other_parts;
  std::vector<const DatasetFile*> unmarked;
  for (const DatasetFile& file : files) {
    const std::string_view ruling = ruling_word(file.name);
    if (ruling.empty()) {
      unmarked.push_back(&file);
    } else if (std::ranges::count(kPhotoRole, ruling) == 0) {
      other_parts.insert(bare_key_of(file.name));
    }
  }
  std::set<fs::path> photos;
  for (const DatasetFile* file : unmarked) {
    const io::Format* format = io::find_format(file->name);
    if (format != nullptr && (format->lossy || !word_of({kFrameWord}, file->name).empty()) &&
        other_parts.contains(loose_key_of(file->name, {kFrameWord}))) {
      photos.insert(file->name);
    }
  }
  return photos;
}

bool is_within(const fs::path& inner, const fs::path& outer) {
  return std::mismatch(inner.begin(), inner.end(), outer.begin(), outer.end()).second == outer.end();
}

std::vector<fs::path> image_files_below(const fs::path& folder, const std::vector<fs::path>& skipped,
                                        const Extensions& others) try {
  std::vector<fs::path> paths;
  std::vector<fs::path> entered = {canonical(folder)};  // The folders on the way to the entry, without links.
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    std::error_code ignored;
    const auto is_this = [&](const fs::path& other) { return equivalent(entry->path(), other, ignored); };
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (entry->is_directory(ignored)) {
      const fs::path target = canonical(entry->path(), ignored);
      entered.resize(entry.depth() + 1);
      const bool loops =
          std::ranges::any_of(entered, [&](const fs::path& above) { return is_within(above, target); });
      if (hidden || loops || std::ranges::any_of(skipped, is_this)) entry.disable_recursion_pending();
      entered.push_back(target);
    } else if (!hidden && (io::find_format(entry->path()) != nullptr ||
                           std::ranges::any_of(
                               others, [name = io::lowercase(entry->path().filename().string())](
                                           std::string_view ending) { return name.ends_with(ending); }))) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
} catch (const fs::filesystem_error& error) {
  fail_on_file(folder, "list", error.code());
}

}  // namespace

Dataset::Dataset(fs::path folder, const Role& role, const std::vector<fs::path>& skipped,
                 const Extensions& others)
    : folder_(std::move(folder)), role_(role) {
  for (const fs::path& path : image_files_below(folder_, skipped, others)) {
    const fs::path name = path.lexically_relative(folder_);
    files_.push_back({path, name, word_of(role, name)});
  }
  const std::set<fs::path> photos = implied_photos(files_);
  for (DatasetFile& file : files_) {
    if (role == kPhotoRole && photos.contains(file.name)) file.word = kFrameWord;
    marked_ |= !file.word.empty();
  }
  std::erase_if(files_, [&](const DatasetFile& file) {
    return marked_ && file.word.empty() && (photos.contains(file.name) || !ruling_word(file.name).empty());
  });
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const std::string key = key_of(files_[i].name, role);
    by_key_.emplace(key, i);
    const std::string_view ruling = ruling_word(files_[i].name);
    if (ruling.empty() || std::ranges::count(role, ruling) != 0)
      by_bare_key_.emplace(bare_key_of(files_[i].name), i);
    if (const auto time = time_of(key)) by_time_.emplace(*time, i);
  }
}

const DatasetFile* Dataset::best_named(const Index& index, const std::string& key,
                                       const DatasetFile& other) const {
  std::multimap<std::pair<std::ptrdiff_t, bool>, const DatasetFile*> ranked;
  for (auto [match, end] = index.equal_range(key); match != end; ++match) {
    const DatasetFile& file = files_[match->second];
    const auto rank = std::ranges::find(role_, file.word) - role_.begin();
    if (file.path != other.path)
      ranked.emplace(std::pair(rank, plain_name(file.name) != plain_name(other.name)), &file);
  }
  if (ranked.empty()) return nullptr;
  const auto best = ranked.begin();
  if (ranked.count(best->first) > 1) {
    refuse("{}: both {} and {} go with it", other.path.string(), best->second->path.string(),
           std::next(best)->second->path.string());
  }
  return best->second;
}

const DatasetFile* Dataset::nearest_in_time(const std::string& key, double max_time_gap) const {
  const auto time = time_of(key);
  if (!time) return nullptr;
  const auto& [sequence, seconds] = *time;
  const auto nearest = std::min_element(
      by_time_.lower_bound({sequence, seconds - max_time_gap}),
      by_time_.upper_bound({sequence, seconds + max_time_gap}), [&](const auto& a, const auto& b) {
        return std::abs(a.first.second - time->second) < std::abs(b.first.second - time->second);
      });
  return nearest == by_time_.upper_bound({sequence, seconds + max_time_gap}) ? nullptr
                                                                             : &files_[nearest->second];
}

const DatasetFile& Dataset::partner_of(const DatasetFile& other, const Role& other_role,
                                       double max_time_gap) const {
  require(max_time_gap >= 0, "the largest time gap is {}, and must not be negative", max_time_gap);
  const std::string key = key_of(other.name, other_role);
  const DatasetFile* partner = best_named(by_key_, key, other);
  // Two folders may use the very same names, role words and all.
  if (partner == nullptr) partner = best_named(by_key_, key_of(other.name, role_), other);
  if (partner == nullptr) partner = best_named(by_bare_key_, bare_key_of(other.name), other);
  // nnU-Net numbers a scan's channels, and not its labels.
  const std::string first_channel = ".0000";
  if (partner == nullptr) partner = best_named(by_key_, key + first_channel, other);
  if (partner == nullptr && key.ends_with(first_channel) && io::is_nifti_name(other.name))
    partner = best_named(by_key_, key.substr(0, key.size() - first_channel.size()), other);
  if (partner == nullptr) partner = nearest_in_time(key, max_time_gap);
  if (partner != nullptr && partner->path != other.path) return *partner;
  refuse("{}: no file in {} has its name{}", other.path.string(), folder_.string(),
         time_of(key) ? fmt::format(" or a time within {} s", max_time_gap) : "");
}

std::optional<Dataset> photos_beside(const Dataset& depth_maps) {
  if (!depth_maps.marked()) return std::nullopt;
  Dataset photos(depth_maps.folder(), kPhotoRole);
  // "depth_image_1.png" has a photo's word, and is none.
  const auto is_photo = [](const DatasetFile& file) {
    return !file.word.empty() && word_of(kDepthRole, file.name).empty();
  };
  return std::ranges::any_of(photos.files(), is_photo) ? std::optional(std::move(photos)) : std::nullopt;
}

}  // namespace mendfield::dataset
