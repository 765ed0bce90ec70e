#include "cli/frames.h"

#include <set>

#include "cli/recipe.h"
#include "cli/run_flags.h"
#include "core/checksum.h"
#include "core/file_notes.h"
#include "io/array_files.h"
#include "io/formats.h"

namespace mendfield::cli {
namespace {

namespace fs = std::filesystem;

bool names_folder(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

/// One spelling for each file, whether or not it exists yet.
fs::path identity_of(const fs::path& path) {
  std::error_code error;
  fs::path resolved = weakly_canonical(absolute(path), error);
  return error ? path : resolved;
}

void require_extension(const Output& output, const fs::path& path) {
  if (output.nifti && io::is_nifti_name(path)) return;
  if (output.extension.empty() || io::find_format("name" + output.extension) != nullptr) {
    io::format_of(path);
  } else {
    require(io::lowercase(path.extension().string()) == output.extension, "{}: its name must end in {}",
            path.string(), output.extension);
  }
}

}  // namespace

FrameList::FrameList(Files files, PairingOptions options, const std::function<std::string()>& recipe)
    : files_(std::move(files)),
      options_(std::move(options)),
      is_folder_(names_folder(files_.inputs[0]->path)) {
  list_inputs();
  check_outputs();
  if (is_folder_ && recipe) recipe_ = recipe();
}

void FrameList::list_inputs() {
  std::vector<fs::path> output_folders;
  for (const Output* output : files_.outputs) output_folders.push_back(output->path);
  for (const Input* input : files_.inputs) {
    if (names_folder(input->path)) {
      const dataset::Dataset& dataset =
          datasets_.try_emplace(input, input->path, input->role, output_folders, input->others).first->second;
      require(!dataset.files().empty(), "{}: the folder holds no image file", input->path.string());
    } else if (!input->path.empty()) {
      open_file(input->path);
    }
  }
  const Input* first = files_.inputs[0];
  require(!first->path.empty(), "the input's name is empty");
  leads_ = is_folder_ ? datasets_.at(first).files()
                      : std::vector<dataset::DatasetFile>{{first->path, first->path.filename(), {}}};
}

std::vector<fs::path> FrameList::input_files() const {
  std::vector<fs::path> paths;
  for (const Input* input : files_.inputs) {
    if (!input->path.empty()) paths.push_back(input->path);
  }
  for (const auto& [input, dataset] : datasets_) {
    for (const dataset::DatasetFile& file : dataset.files()) paths.push_back(file.path);
  }
  return paths;
}

void FrameList::check_outputs() {
  std::map<fs::path, std::string_view> taken;
  for (const fs::path& path : input_files())
    taken[identity_of(path)] = "an input, and inputs are never overwritten";
  for (const Output* output : files_.outputs) {
    if (output->path.empty()) continue;
    if (is_folder_) {
      const auto is_this = [&](const auto& entry) {
        return identity_of(entry.first->path / "") == identity_of(output->path / "");
      };
      require(std::ranges::none_of(datasets_, is_this),
              "{}: it holds inputs, so the outputs need another folder", output->path.string());
      require(
          names_folder(output->path) || (!exists(output->path) && io::find_format(output->path) == nullptr &&
                                         !io::is_nifti_name(output->path)),
          "{}: the input is a folder, so the output must be a folder too", output->path.string());
    } else {
      require_writable(output_path(*output, 0));
    }
    require_extension(*output, output_path(*output, 0));
    for (std::size_t i = 0; i < size(); ++i) {
      const fs::path path = output_path(*output, i);
      const auto [owner, fresh] = taken.try_emplace(identity_of(path), "the name of another output too");
      if (!fresh)
        clashes_.try_emplace(i, fmt::format("cannot write {}: it is {}", path.string(), owner->second));
    }
  }
}

fs::path FrameList::output_path(const Output& output, std::size_t index) const {
  if (output.path.empty() || !(is_folder_ || names_folder(output.path))) return output.path;
  fs::path path = output.path / leads_[index].name;
  if (output.nifti && options_.extension.empty() && io::is_nifti_name(path)) return path;
  if (!output.extension.empty()) return io::with_extension(path, output.extension);
  if (!options_.extension.empty()) return io::with_extension(path, options_.extension);
  const io::Format* format = io::find_format(path);
  return format == nullptr || format->lossy ? io::with_extension(path, ".png") : path;
}

FrameFiles FrameList::frame(std::size_t index) const {
  if (clashes_.contains(index)) throw InvalidInput(clashes_.at(index));
  FrameFiles frame;
  const Input* first = files_.inputs[0];
  for (const Input* input : files_.inputs) {
    frame.inputs_[input] = input == first ? leads_[index].path : input->path;
    if (input == first || !datasets_.contains(input)) continue;
    frame.inputs_[input] =
        datasets_.at(input).partner_of(leads_[index], first->role, options_.max_time_gap).path;
  }
  for (const Output* output : files_.outputs) frame.outputs_[output] = output_path(*output, index);
  return frame;
}

std::vector<fs::path> FrameList::unpaired(const Input& input) const {
  if (!is_folder_ || !datasets_.contains(&input)) return {};
  const dataset::Dataset& files = datasets_.at(&input);
  std::set<const dataset::DatasetFile*> paired;
  std::set<std::string_view> words;
  for (const dataset::DatasetFile& lead : leads_) {
    try {
      const dataset::DatasetFile& partner =
          files.partner_of(lead, files_.inputs[0]->role, options_.max_time_gap);
      paired.insert(&partner);
      words.insert(partner.word);
    } catch (const InvalidInput&) {
      continue;  // `frame` reports it.
    }
  }
  std::vector<fs::path> paths;
  for (const dataset::DatasetFile& file : files.files()) {
    if (!paired.contains(&file) && words.contains(file.word)) paths.push_back(file.path);
  }
  return paths;
}

History FrameList::history_with(std::size_t index, const History& before) const {
  if (!is_folder_ || files_.outputs.empty()) return {};
  std::string text = before;
  try {
    const FrameFiles files = frame(index);
    for (const Input* input : files_.inputs) {
      if (input == files_.inputs[0] || datasets_.contains(input))
        text += fmt::format(" {:08x}", checksum_of_file(files[*input]));
    }
  } catch (const Error&) {
    text += " unread";  // The frame's job reports the cause.
  }
  return fmt::format("from {:08x}", checksum_of(text));
}

// An output's note is its recipe, whose lines each end in a newline, and then its history.
bool FrameList::is_done(std::size_t index, FunctionRef<History()> history) const {
  constexpr std::string_view kAdvice = "give --overwrite to redo the frames, or choose another folder";
  if (files_.outputs.empty() || clashes_.contains(index)) return false;
  bool done = true;
  for (const Output* output : files_.outputs) {
    if (output->path.empty()) continue;
    const fs::path path = output_path(*output, index);
    std::error_code ignored;
    if (!is_regular_file(path, ignored)) {
      done = false;
      continue;
    }
    const std::optional<std::string> note = read_note(path);
    if (!note) refuse("{}: it has no record of the options that made it; {}", path.string(), kAdvice);
    const std::string recipe = note->substr(0, note->rfind('\n') + 1);
    if (recipe != recipe_)
      refuse("{}: it was made {}; {}", path.string(), describe_change(recipe, recipe_), kAdvice);
    done = done && *note == recipe_ + history();
  }
  return done;
}

void FrameList::save(const FrameFiles& frame, const History& history) const {
  for (auto output = files_.outputs.rbegin(); output != files_.outputs.rend(); ++output) {
    if (!frame.has(**output)) continue;
    const fs::path& path = frame[**output];
    std::error_code error;
    if (is_folder_) create_directories(path.parent_path(), error);
    if (error) fail_on_file(path, "write", error);
    const Bytes& content = frame.contents_.at(*output);
    is_folder_ ? write_noted_file(path, content, recipe_ + history) : write_file(path, content);
  }
}

void FrameList::remove_unfinished(const std::vector<std::size_t>& indices) const {
  std::map<fs::path, std::set<fs::path>> names_by_folder;
  for (const Output* output : files_.outputs) {
    for (const std::size_t index : indices) {
      const fs::path path = behind_links(output_path(*output, index));
      names_by_folder[path.parent_path()].insert(short_name_of(path));
    }
  }
  std::error_code ignored;
  for (const auto& [folder, names] : names_by_folder) {
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      const auto target = target_of_unfinished(entry.path());
      if (target && names.contains(target->filename())) fs::remove(entry.path(), ignored);
    }
  }
}

}  // namespace mendfield::cli
