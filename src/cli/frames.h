// From the files or folders on a command line to a list of frames, each with its own files.
#pragma once

#include <functional>
#include <map>

#include "core/file.h"
#include "core/function_ref.h"
#include "dataset/dataset.h"

namespace mendfield::cli {

/// A file or a folder. Beside a folder of frames, a single file serves every frame.
struct Input {
  dataset::Role role{};
  std::filesystem::path path{};
  dataset::Extensions others{};  ///< What a folder may hold besides images.
};

/// A file or, for a folder of frames, a folder.
struct Output {
  /// Of the files in a folder, such as ".png". If empty: that of --format, or else the first input's.
  std::string extension{};
  std::filesystem::path path{};
  bool nifti = false;  ///< Whether it may be NIfTI. In a folder it then is so for an input that is.
};

/// The first input makes the frames, and the first output is saved last. Empty paths are not given.
struct Files {
  std::vector<const Input*> inputs;
  std::vector<const Output*> outputs;
};

class FrameFiles {
 public:
  /// Empty if it was not given.
  [[nodiscard]] const std::filesystem::path& operator[](const Input& input) const {
    return inputs_.at(&input);
  }
  [[nodiscard]] const std::filesystem::path& operator[](const Output& output) const {
    return outputs_.at(&output);
  }
  template <class Argument>
  [[nodiscard]] bool has(const Argument& argument) const {
    return !(*this)[argument].empty();
  }

  /// The content of one output. Nothing is written unless the whole frame succeeds.
  void set(const Output& output, Bytes bytes) { contents_[&output] = std::move(bytes); }

 private:
  friend class FrameList;

  std::map<const Input*, std::filesystem::path> inputs_;
  std::map<const Output*, std::filesystem::path> outputs_;
  std::map<const Output*, Bytes> contents_;
};

struct PairingOptions {
  std::string extension;  ///< For outputs that have none of their own.
  double max_time_gap = dataset::kMaxTimeGap;
};

/// Stands for the content of the files that a frame's result depends on: its own, and in a video those of the
/// frames before.
using History = std::string;

/// Once it is built, any number of threads may use it.
class FrameList {
 public:
  /// Throws if the request as a whole is wrong. What is wrong with one frame comes from `frame`.
  /// `recipe()` is noted with every output of a folder of frames.
  FrameList(Files files, PairingOptions options, const std::function<std::string()>& recipe = {});

  [[nodiscard]] bool is_folder() const { return is_folder_; }
  [[nodiscard]] std::size_t size() const { return leads_.size(); }
  /// The frame's first input.
  [[nodiscard]] const dataset::DatasetFile& lead(std::size_t index) const { return leads_[index]; }

  /// Of all frames.
  [[nodiscard]] std::vector<std::filesystem::path> input_files() const;

  [[nodiscard]] FrameFiles frame(std::size_t index) const;
  /// The files in the folder `input` that go with no frame, and are of the same sort as those that do.
  [[nodiscard]] std::vector<std::filesystem::path> unpaired(const Input& input) const;
  /// Whether all its outputs exist, and were made from this history. Throws InvalidInput if one was made by
  /// another recipe, or by an unknown one.
  [[nodiscard]] bool is_done(std::size_t index, FunctionRef<History()> history) const;
  void save(const FrameFiles& frame, const History& history) const;
  /// It reads the frame's files.
  [[nodiscard]] History history_with(std::size_t index, const History& before) const;

  /// Removes what a killed run left of these frames' outputs.
  void remove_unfinished(const std::vector<std::size_t>& indices) const;

 private:
  [[nodiscard]] std::filesystem::path output_path(const Output& output, std::size_t index) const;
  void list_inputs();
  void check_outputs();

  Files files_;
  PairingOptions options_;
  std::string recipe_;
  bool is_folder_;
  std::vector<dataset::DatasetFile> leads_;
  std::map<const Input*, dataset::Dataset> datasets_;
  std::map<std::size_t, std::string> clashes_;  ///< Why a frame must not be written.
};

}  // namespace mendfield::cli
